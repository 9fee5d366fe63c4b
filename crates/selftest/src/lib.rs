//! Tries on a real account what stackfleet assumes about AWS.
//!
//! Internal to stackfleet: this API may change in any release.

pub mod clean_up;
mod probe_set;
mod probes;
mod questions;
mod reading;
mod report;
mod template;
#[cfg(test)]
mod tests;

use stackfleet_core::diagnostic::{Place, Problem};
use stackfleet_core::model::{AccountId, CallAs, OuId, Region, SetName};
use stackfleet_core::plan::Access;
use stackfleet_engine::cloud::SharedCloud;
use tokio_util::sync::CancellationToken;

use self::probe_set::ProbeSet;
pub use self::probes::Group;
use self::probes::Site;
use self::probes::organization::{self, Member};
use self::questions::Question;
use self::report::Answers;
pub use self::report::Report;

/// Where the self-test may put its stacks. Each field is the flag of the same name.
pub struct Settings {
    pub regions: Vec<Region>,
    pub account: Option<AccountId>,
    pub ou: Option<OuId>,
    pub administration_role_arn: Option<String>,
    pub execution_role_name: Option<String>,
}

/// A group of probes, and the name of its set.
pub type Trial = (SetName, Group);

/// Chooses the sets that [`probe`] will create. It only reads.
pub async fn prepare(settings: &Settings, cloud: &SharedCloud, caller: AccountId) -> Result<Vec<Trial>, Problem> {
    trials(groups(settings, cloud, caller).await?)
}

async fn groups(settings: &Settings, cloud: &SharedCloud, caller: AccountId) -> Result<Vec<Group>, Problem> {
    let regions = <[Region; 2]>::try_from(settings.regions.clone()).ok().filter(|[first, second]| first != second);
    let regions = regions.ok_or_else(|| {
        Problem::new("the self-test needs two different regions").hint("write --regions us-east-1,us-west-2")
    })?;
    let mut groups = Vec::new();
    if cloud.call_as() == CallAs::Own {
        let access = Access {
            administration_role_arn: settings.administration_role_arn.clone(),
            execution_role_name: settings.execution_role_name.clone(),
            ..Access::default()
        };
        let site = Site { account: settings.account.unwrap_or(caller), regions: regions.clone(), access };
        groups.extend([Group::Main(site.clone()), Group::Failing(site.clone()), Group::Spellings(site)]);
    } else if settings.account.is_some()
        || settings.administration_role_arn.is_some()
        || settings.execution_role_name.is_some()
    {
        let problem = Problem::new(
            "--account and the role flags are for self-managed sets, which a delegated administrator cannot probe",
        );
        return Err(problem.hint("leave them out: the account is chosen from under --ou"));
    }
    if let Some(ou) = &settings.ou {
        groups.push(Group::Organization(Member::find(cloud, ou, &regions[0]).await?));
    }
    if groups.is_empty() {
        return Err(Problem::new("a delegated administrator can probe only service-managed sets")
            .hint("add --ou, or leave out --call-as"));
    }
    Ok(groups)
}

/// The names are random, so the clean-up can never meet a set that someone else made.
fn trials(groups: Vec<Group>) -> Result<Vec<Trial>, Problem> {
    let run = fastrand::u32(..);
    let named = |group: Group| Ok((format!("{}{run:08x}-{}", clean_up::PREFIX, group.label()).parse()?, group));
    groups.into_iter().map(named).collect()
}

/// Each set is removed as soon as its probes end, however they end.
pub async fn probe(cloud: &SharedCloud, trials: &[Trial], cancel: &CancellationToken, say: fn(&str)) -> Report {
    let (mut answers, mut errors, mut left_behind) = (Answers::default(), Vec::new(), Vec::new());
    if !trials.iter().any(|(_, group)| matches!(group, Group::Organization(_))) {
        answers.skip(organization::QUESTIONS, "needs --ou");
    }
    if !trials.iter().any(|(_, group)| matches!(group, Group::Main(_))) {
        let others = Question::ALL.iter().copied().filter(|question| !organization::QUESTIONS.contains(question));
        answers.skip(&others.collect::<Vec<_>>(), "needs a self-managed set");
    }
    for (name, group) in trials {
        let probe_set = ProbeSet::new(cloud, name.clone(), cancel.clone(), say);
        errors.extend(group.probe(&probe_set, &mut answers).await.err());
        if let Err(problem) = clean_up::remove(cloud, name, say).await {
            errors.push(problem.at(Place::stack_set(name.as_str())));
            left_behind.push(name.to_string());
        }
        if cancel.is_cancelled() {
            break;
        }
    }
    if cancel.is_cancelled() && !errors.contains(&probe_set::interrupted()) {
        errors.push(probe_set::interrupted());
    }
    Report::new(answers, errors, left_behind)
}
