//! The (OU, region) targets of a service-managed set. One account gets a stack, if AWS honours the filter.

use std::collections::{BTreeSet, VecDeque};

use stackfleet_core::diagnostic::{Problem, count};
use stackfleet_core::model::{AccountId, AutoDeployment, Cell, OuId, OuTarget, PermissionModel, Preferences, Region};
use stackfleet_core::plan::{
    Access, AccountFilter, Address, Arguments, AutoDeploymentCall, Call, DefinitionCall, NewSet, Setting, TemplateCall,
};
use stackfleet_engine::cloud::SharedCloud;

use super::{CHOSEN, definition};
use crate::probe_set::{ProbeSet, arguments};
use crate::questions::Question::{self, *};
use crate::reading::{Reading, describe_answer, describe_values};
use crate::report::Answers;
use crate::template::{self, LEVEL};

pub const QUESTIONS: &[Question] = &[
    AutoDeploymentChangesAlone,
    FilterNarrowsCreate,
    ReportsDirectParent,
    FilteredCreateArmsTarget,
    FilteredDeleteDisarmsEmptyTarget,
    UnfilteredDeleteDisarms,
    DeleteDisarmsNestedTargets,
];

/// An account somewhere under `ou`.
pub struct Member {
    pub ou: OuId,
    pub parent: OuId,
    pub account: AccountId,
    pub region: Region,
}

impl Member {
    /// Prefers an account in a nested OU, which answers two more questions.
    pub async fn find(cloud: &SharedCloud, ou: &OuId, region: &Region) -> Result<Self, Problem> {
        let management = cloud.organization().await?.management_account;
        let (mut waiting, mut seen) = (VecDeque::from([ou.clone()]), BTreeSet::new());
        let mut found = None;
        while let Some(parent) = waiting.pop_front().filter(|parent| seen.insert(parent.clone())) {
            let members = cloud.child_accounts(&parent).await?.into_iter();
            let usable = members.filter(|(id, account)| account.active && *id != management).map(|(id, _)| id).min();
            if let Some(account) = usable {
                found = Some(Self { ou: ou.clone(), parent: parent.clone(), account, region: region.clone() });
                if parent != *ou {
                    break;
                }
            }
            waiting.extend(cloud.child_ous(&parent).await?.into_iter().map(|(id, _)| id));
        }
        found.ok_or_else(|| Problem::new(format!("{ou} holds no active member account")).hint("choose another --ou"))
    }

    /// The member alone, by way of `ou`.
    fn filtered(&self, ou: &OuId) -> Address {
        let (accounts, regions) = (vec![self.account], vec![self.region.clone()]);
        Address::Ous { ous: vec![ou.clone()], filter: AccountFilter::Intersection, accounts, regions }
    }

    fn create(&self, ou: &OuId) -> Call {
        Call::CreateInstances { address: self.filtered(ou), overrides: Arguments::new() }
    }

    fn unfiltered_delete(&self) -> Call {
        let (ous, regions) = (vec![self.ou.clone()], vec![self.region.clone()]);
        let address = Address::Ous { ous, filter: AccountFilter::None, accounts: Vec::new(), regions };
        Call::DeleteInstances { address, retain_stacks: false }
    }

    /// Whether AWS lists the target, and that in words.
    async fn is_armed(&self, probe_set: &ProbeSet, ou: &OuId) -> Result<(bool, String), Problem> {
        let targets = probe_set.cloud.list_armed(probe_set.set()).await?;
        let is_armed = targets.contains(&OuTarget { ou: ou.clone(), region: self.region.clone() });
        Ok((is_armed, format!("AWS lists {}", count(targets.len(), "target"))))
    }
}

pub async fn probe(probe_set: &ProbeSet, member: &Member, answers: &mut Answers) -> Result<(), Problem> {
    let definition =
        definition(TemplateCall::Body(template::first().into()), arguments(&[(LEVEL, CHOSEN)]), &Access::default());
    let tags = Some([("stackfleet-selftest".to_owned(), "yes".to_owned())].into());
    probe_set
        .create(&NewSet {
            definition: DefinitionCall { permission_model: Some(PermissionModel::ServiceManaged), tags, ..definition },
            managed_execution: None,
            auto_deployment: Some(AutoDeploymentCall { settings: AutoDeployment::default(), after: BTreeSet::new() }),
        })
        .await?;
    auto_deployment_alone(probe_set, answers).await?;

    probe_set.run(&member.create(&member.ou)).await?;
    let reading = probe_set.cell_once(&Cell::new(member.account, &member.region), Reading::is_current).await?;
    let cells = probe_set.cells().await?.len();
    answers.record(FilterNarrowsCreate, cells <= 1, format!("the set has {}", count(cells, "instance")));
    if cells > 1 {
        answers.skip(QUESTIONS, "a filtered create reached other accounts");
        return Ok(());
    }
    if member.parent == member.ou {
        answers.skip(&[ReportsDirectParent, DeleteDisarmsNestedTargets], "needs an account in an OU below --ou");
    } else {
        let reported = reading.cell.ou.as_ref();
        let observed = format!("the instance reports {}", reported.map_or("no OU", OuId::as_str));
        answers.record(ReportsDirectParent, reported == Some(&member.parent), observed);
    }

    let (is_armed, observed) = member.is_armed(probe_set, &member.ou).await?;
    answers.record(FilteredCreateArmsTarget, is_armed, observed);
    if is_armed {
        disarming(probe_set, member, answers).await?;
    }
    answers.skip(QUESTIONS, "a filtered create armed no target to try it on");
    Ok(())
}

/// Turns it on and off again while the set has no target, so that it can deploy nowhere.
async fn auto_deployment_alone(probe_set: &ProbeSet, answers: &mut Answers) -> Result<(), Problem> {
    let turn = |enabled| {
        let settings = AutoDeployment { enabled, ..AutoDeployment::default() };
        let setting = Setting::AutoDeployment(AutoDeploymentCall { settings, after: BTreeSet::new() });
        Call::UpdateSetting { setting, access: Access::default() }
    };
    let before = probe_set.definition().await?;
    let started = probe_set.attempt(&probe_set.new_id(), &turn(true), &Preferences::default()).await?;
    match &started {
        Ok(id) => probe_set.succeed(id).await?,
        Err(_) => answers.record(AutoDeploymentChangesAlone, false, describe_answer(&started)),
    }
    let after = probe_set.definition().await?;
    if started.is_ok() {
        let is_kept = (&before.parameters, &before.tags) == (&after.parameters, &after.tags);
        let (parameters, tags) = (describe_values(&after.parameters), count(after.tags.len(), "tag"));
        let observed = format!("the set's parameters are {parameters}, and it has {tags}");
        answers.record(AutoDeploymentChangesAlone, is_kept && after.auto_deployment.enabled, observed);
    }
    if after.auto_deployment.enabled {
        probe_set.run(&turn(false)).await?;
    }
    Ok(())
}

async fn disarming(probe_set: &ProbeSet, member: &Member, answers: &mut Answers) -> Result<(), Problem> {
    probe_set.run(&Call::DeleteInstances { address: member.filtered(&member.ou), retain_stacks: false }).await?;
    let (is_armed, observed) = member.is_armed(probe_set, &member.ou).await?;
    answers.record(FilteredDeleteDisarmsEmptyTarget, !is_armed, observed);
    if !is_armed {
        probe_set.run(&member.create(&member.ou)).await?;
    }
    let mut has_nested_target = false;
    if member.parent != member.ou {
        probe_set.run(&member.create(&member.parent)).await?;
        has_nested_target = member.is_armed(probe_set, &member.parent).await?.0;
    }

    probe_set.run(&member.unfiltered_delete()).await?;
    let (is_armed, observed) = member.is_armed(probe_set, &member.ou).await?;
    answers.record(UnfilteredDeleteDisarms, !is_armed, observed);
    if has_nested_target {
        let (is_armed, observed) = member.is_armed(probe_set, &member.parent).await?;
        answers.record(DeleteDisarmsNestedTargets, !is_armed, observed);
    }
    Ok(())
}
