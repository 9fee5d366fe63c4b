//! `stackfleet selftest`: tries on a real account what stackfleet assumes about AWS.

mod clean_up;
mod lab;
mod probes;
mod questions;
mod reading;
mod report;
mod template;
#[cfg(test)]
mod tests;

use stackfleet_aws::Connection;
use stackfleet_core::call::Access;
use stackfleet_core::{AccountId, CallAs, OuId, Problem, Problems, Region, SetName};
use stackfleet_engine::cloud::SharedCloud;
use tokio_util::sync::CancellationToken;

use self::lab::Lab;
use self::probes::organization::{self, Member};
use self::probes::{Group, Site};
use self::questions::Question;
use self::report::{Answers, Report};
use crate::args::{TextOrJson, parse};
use crate::context::Context;
use crate::{Exit, output, signals};

#[derive(clap::Args)]
pub struct Args {
    /// Two regions for the stacks, such as us-east-1,us-west-2
    #[arg(long, value_name = "REGION", value_delimiter = ',', value_parser = parse::<Region>)]
    #[arg(required_unless_present = "clean_up")]
    regions: Vec<Region>,
    /// The account that gets the self-managed stacks; by default the caller's own
    #[arg(long, value_name = "ID", value_parser = parse::<AccountId>)]
    account: Option<AccountId>,
    /// Also probe service-managed sets, with one stack in one account under this organizational unit
    #[arg(long, value_name = "ID", value_parser = parse::<OuId>)]
    ou: Option<OuId>,
    /// In place of AWSCloudFormationStackSetAdministrationRole
    #[arg(long, value_name = "ARN")]
    administration_role_arn: Option<String>,
    /// In place of AWSCloudFormationStackSetExecutionRole
    #[arg(long, value_name = "NAME")]
    execution_role_name: Option<String>,
    /// Probe nothing; remove the sets of a self-test that was killed
    #[arg(long, conflicts_with_all = ["regions", "account", "ou", "administration_role_arn", "execution_role_name", "format"])]
    clean_up: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// The report's format
    #[arg(long, default_value = "text", ignore_case = true)]
    format: TextOrJson,
}

/// A group of probes, and the name of its set.
type Trial = (SetName, Group);

pub async fn run(args: Args, context: &Context) -> Result<Exit, Problems> {
    let cloud = context.connect(Connection::default()).await?;
    let caller = cloud.identity().await?.account;
    let home = format!("account {caller}, {}", cloud.region());
    if args.clean_up {
        return remove_leftovers(&cloud, &home, args.yes).await;
    }
    let trials = trials(groups(&args, &cloud, caller).await?)?;
    let sets: String = trials.iter().map(|(name, group)| format!("  {name}: {}\n", group.describe())).collect();
    output::note(&format!(
        "The self-test creates these stack sets in {home}, experiments on them, and deletes them:\n{sets}\
         Each stack holds one AWS::CloudFormation::WaitConditionHandle, which costs nothing."
    ));
    ask("Create them?", args.yes)?;

    let cancel = CancellationToken::new();
    let names: Vec<String> = trials.iter().map(|(name, _)| name.to_string()).collect();
    let advice = format!("Any of {} may be left. `stackfleet selftest --clean-up` removes them.", names.join(", "));
    signals::cancel_on_signal(cancel.clone(), move || advice.clone());
    let report = probe(&cloud, &trials, &cancel, output::note).await;
    match args.format {
        TextOrJson::Text => output::print(&report.text())?,
        TextOrJson::Json => output::print_json(&report)?,
    }
    let exit = if report.passed() { Exit::Done } else { Exit::Failed };
    Problems::check(report.errors).map(|()| exit)
}

async fn groups(args: &Args, cloud: &SharedCloud, caller: AccountId) -> Result<Vec<Group>, Problem> {
    let regions = <[Region; 2]>::try_from(args.regions.clone()).ok().filter(|[first, second]| first != second);
    let regions = regions.ok_or_else(|| {
        Problem::new("the self-test needs two different regions").hint("write --regions us-east-1,us-west-2")
    })?;
    let mut groups = Vec::new();
    if cloud.call_as() == CallAs::Own {
        let access = Access {
            administration_role_arn: args.administration_role_arn.clone(),
            execution_role_name: args.execution_role_name.clone(),
            ..Access::default()
        };
        let site = Site { account: args.account.unwrap_or(caller), regions: regions.clone(), access };
        groups.extend([Group::Main(site.clone()), Group::Failing(site)]);
    } else if args.account.is_some() || args.administration_role_arn.is_some() || args.execution_role_name.is_some() {
        let problem = Problem::new(
            "--account and the role flags are for self-managed sets, which a delegated administrator cannot probe",
        );
        return Err(problem.hint("leave them out: the account is chosen from under --ou"));
    }
    if let Some(ou) = &args.ou {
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
async fn probe(cloud: &SharedCloud, trials: &[Trial], cancel: &CancellationToken, say: fn(&str)) -> Report {
    let (mut answers, mut errors, mut left_behind) = (Answers::default(), Vec::new(), Vec::new());
    if !trials.iter().any(|(_, group)| matches!(group, Group::Organization(_))) {
        answers.skip(organization::QUESTIONS, "needs --ou");
    }
    if !trials.iter().any(|(_, group)| matches!(group, Group::Main(_))) {
        let others = Question::ALL.iter().copied().filter(|question| !organization::QUESTIONS.contains(question));
        answers.skip(&others.collect::<Vec<_>>(), "needs a self-managed set");
    }
    for (name, group) in trials {
        let lab = Lab::new(cloud, name.clone(), cancel.clone(), say);
        errors.extend(group.probe(&lab, &mut answers).await.err());
        if let Err(problem) = clean_up::remove(cloud, name, say).await {
            errors.push(problem.at(name.as_str()));
            left_behind.push(name.to_string());
        }
        if cancel.is_cancelled() {
            break;
        }
    }
    if cancel.is_cancelled() && !errors.contains(&lab::interrupted()) {
        errors.push(lab::interrupted());
    }
    Report::new(answers, errors, left_behind)
}

async fn remove_leftovers(cloud: &SharedCloud, home: &str, yes: bool) -> Result<Exit, Problems> {
    let names = clean_up::leftovers(cloud).await?;
    if names.is_empty() {
        return output::print(&format!("No self-test has left a stack set in {home}.\n")).map(|()| Exit::Done);
    }
    let list: String = names.iter().map(|name| format!("  {name}\n")).collect();
    output::note(&format!("Self-tests have left these stack sets in {home}:\n{list}"));
    ask("Delete them, with their stacks?", yes)?;
    let mut problems = Vec::new();
    for name in &names {
        match clean_up::remove(cloud, name, output::note).await {
            Ok(()) => output::print(&format!("Deleted {name}.\n"))?,
            Err(problem) => problems.push(problem.at(name.as_str())),
        }
    }
    Problems::check(problems).map(|()| Exit::Done)
}

fn ask(question: &str, yes: bool) -> Result<(), Problem> {
    if !yes && !output::can_ask() {
        Err(Problem::new("there is no terminal to ask on, so nothing was changed").hint("add --yes"))
    } else if yes || output::confirm(question) {
        Ok(())
    } else {
        Err(Problem::new("the answer was not yes, so nothing was changed"))
    }
}
