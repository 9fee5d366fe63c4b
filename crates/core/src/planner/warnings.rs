//! What the reader of a plan should know, though nothing stops it.

use std::collections::BTreeSet;

use super::definition::Propagation;
use super::hidden::UncomparedSecrets;
use super::preview::Preview;
use super::removal::EarlierDeletes;
use super::sequence::Sequence;
use crate::diagnostic::{Message, Notice, Place, Remedy, WarningCode, count, some_of};
use crate::model::{
    AccountId, Cell, CellStatus, OuTarget, Preferences, Region, RegionConcurrency, Target, is_known_region,
    may_be_disabled,
};
use crate::pace::{Load, Pace};
use crate::plan::{Argument, Cause, CellAction, SetChange};
use crate::resolve::template_warnings;

const MAX_AUTO_DEPLOYMENT_DEPENDENCIES: usize = 10;

struct Warnings<'a> {
    sequence: &'a Sequence<'a>,
    notices: Vec<Notice>,
}

pub(super) fn collect_warnings(
    sequence: &Sequence<'_>,
    preview: &Preview,
    uncompared: &UncomparedSecrets,
    preferences: &Preferences,
    earlier: &EarlierDeletes,
) -> Vec<Notice> {
    let desired = sequence.input.desired;
    let mut warnings = Warnings { sequence, notices: Vec::new() };
    if let Some(running) = sequence.input.observed.and_then(|observed| observed.running()) {
        warnings.add(
            WarningCode::OperationRunning,
            format!(
                "operation {} is under way, so this is a moving picture; apply waits for it if it is in the way",
                running.id
            ),
        );
    }
    warnings.cells_left_alone();
    warnings.idle_selections();
    warnings.removal();
    if earlier.is_incomplete {
        let message = "an earlier run may have left these deletes unfinished, and its results cannot be read without \
                       cloudformation:ListStackSetOperationResults; apply reads them, and passes that run's gates first";
        warnings.add(WarningCode::EarlierDeletesUnknown, message);
    }
    warnings.unknown_effects(preview);
    warnings.hidden_values(uncompared);
    warnings.empty_hidden_values();
    warnings.ou_targets();
    warnings.pace(preferences);
    warnings.limits_of_aws();
    if sequence.definition.has_unproved_text {
        let message = Message::new("text that is not ASCII is not compared, since AWS shows `?` for it; ");
        warnings.add(
            WarningCode::ValueNotCompared,
            message.then(Remedy::ResendHidden).then(" sends it, and ends the doubt"),
        );
    }
    for problem in &desired.unresolved {
        let message = format!("a value is not compared, since it cannot be had: {}", problem.message);
        warnings.add(WarningCode::ValueNotCompared, message);
    }
    if let (Some(template), Some(_)) = (&desired.template, desired.spec.deployed_definition()) {
        warnings.notices.extend(template_warnings(&desired.spec.name, desired.model, template));
        warnings.notices.extend(Notice::of_template(&desired.spec.name, template));
    }
    warnings.notices
}

impl Warnings<'_> {
    fn add(&mut self, code: WarningCode, message: impl Into<Message>) {
        self.notices.push(Notice::new(code, &self.sequence.input.desired.spec.name, message));
    }

    /// Such as `3 cells in 111111111111 (legacy)`; `None` if there are none.
    fn describe<'c>(&self, cells: impl Iterator<Item = &'c Cell>) -> Option<String> {
        let accounts: Vec<AccountId> = cells.map(|cell| cell.account).collect();
        let label = |id: &AccountId| match self.sequence.input.directory.accounts.get(id) {
            Some(account) => format!("{id} ({})", account.name),
            None => id.to_string(),
        };
        let labels = some_of(BTreeSet::from_iter(&accounts).into_iter().map(label));
        (!accounts.is_empty()).then(|| format!("{} in {labels}", count(accounts.len(), "instance")))
    }

    fn cells_left_alone(&mut self) {
        let Sequence { input, cells, .. } = self.sequence;
        let with = |cause| cells.tasks.iter().filter(move |task| task.cause == cause);
        for (area, reason) in &input.desired.holds {
            if let Some(held) =
                self.describe(with(Cause::Held).map(|task| task.cell).filter(|cell| area.contains(cell)))
            {
                self.add(
                    WarningCode::Held,
                    if reason.is_empty() { format!("on hold: {held}") } else { format!("on hold: {held}: {reason}") },
                );
            }
        }
        let detach =
            Message::new("; ").then(Remedy::DetachStuck).then(" removes such instances and retains their stacks");
        if let Some(suspended) = self.describe(with(Cause::Suspended).map(|task| task.cell)) {
            let detach = if with(Cause::Suspended).any(|task| task.state.is_some()) {
                detach.clone()
            } else {
                Message::default()
            };
            self.add(
                WarningCode::SuspendedAccount,
                Message::new(format!("left alone, since the account is suspended or closed: {suspended}")).then(detach),
            );
        }
        if let Some(inoperable) = self.describe(with(Cause::Inoperable).map(|task| task.cell)) {
            self.add(
                WarningCode::Inoperable,
                Message::new(format!("INOPERABLE, and left alone: {inoperable}")).then(detach.clone()),
            );
        }
        if let Some(disabled) = self.describe(with(Cause::RegionDisabled).map(|task| task.cell)) {
            let regions = some_of(BTreeSet::from_iter(with(Cause::RegionDisabled).map(|task| &task.cell.region)));
            let message =
                format!("left alone, since the account or the administrator has not enabled {regions}: {disabled}");
            let exists = with(Cause::RegionDisabled).any(|task| task.state.is_some());
            self.add(WarningCode::RegionDisabled, Message::new(message).then(if exists { detach } else { "".into() }));
        }
        if let Some(waiting) = self.describe(with(Cause::AwaitingDefinition).map(|task| task.cell)) {
            self.add(
                WarningCode::AwaitingDefinition,
                format!("OUTDATED, and left for the definition's owner to roll out: {waiting}"),
            );
        }
        let comes_back = |cell: &&Cell| {
            input.desired.declared(cell).is_some() && input.directory.is_active(cell.account) != Some(false)
        };
        if let Some(declared) = self.describe(with(Cause::Detached).map(|task| task.cell).filter(comes_back)) {
            self.add(
                WarningCode::DetachedStillDeclared,
                format!("detached but still declared, so the next apply tries to create them again: {declared}"),
            );
        }
        if input.desired.management_account_left_out {
            self.add(
                WarningCode::ManagementAccount,
                "the management account is left out: AWS deploys no service-managed stack to it",
            );
        }
    }

    /// These may be meant, or mistyped.
    fn idle_selections(&mut self) {
        let input = self.sequence.input;
        let desired = input.desired;
        if crate::reading::is_read_narrowly(&desired.spec, input.options) {
            return;
        }
        let at = |place: &Option<Place>| place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        for place in &desired.empty_tag_targets {
            self.add(
                WarningCode::SelectsNothing,
                format!("the account_tags of the target{} select no account", at(place)),
            );
        }
        if !desired.idle_exclusions.is_empty() {
            let ids = some_of(&desired.idle_exclusions);
            self.add(
                WarningCode::SelectsNothing,
                format!("excluded, but selected by no target in the first place: {ids}"),
            );
        }
        let cells = || desired.selected.keys().chain(input.observed.iter().flat_map(|observed| observed.cells.keys()));
        for (hold, (area, _)) in desired.spec.holds.iter().zip(&desired.holds) {
            if !cells().any(|cell| area.contains(cell)) {
                self.add(
                    WarningCode::SelectsNothing,
                    format!("the hold{} matches no instance of the set", at(&hold.place)),
                );
            }
        }
    }

    fn removal(&mut self) {
        let Sequence { input, cells, definition, .. } = self.sequence;
        let (desired, Some(observed)) = (input.desired, input.observed) else { return };
        let deletes = cells.deletes();
        if desired.spec.removes_set() && !self.sequence.makes(SetChange::Deletion) {
            let left = count(observed.cells.len() - deletes, "instance");
            self.add(
                WarningCode::SetKept,
                format!("the set itself stays, since the run is narrowed or {left} of it will remain"),
            );
        }
        if let (Some(new), Some(old), true) =
            (&desired.template, &observed.template, deletes > 0 && definition.template_changes)
        {
            let changed = new.deletion_policy_changes(old);
            if !changed.is_empty() && !desired.spec.retain_stacks {
                let message = format!(
                    "the DeletionPolicy of {} changes, but the instances that go are deleted first, under the old one; apply the template by itself first if they should have the new",
                    some_of(changed)
                );
                self.add(WarningCode::DeletionPolicyNotApplied, message);
            }
        }
    }

    fn unknown_effects(&mut self, preview: &Preview) {
        let Sequence { cells, definition, .. } = self.sequence;
        if preview.unknown > 0 {
            let message = format!(
                "the resource changes in {} are unknown: they are OUTDATED, or their old template is no longer known",
                count(preview.unknown, "instance")
            );
            self.add(WarningCode::OldTemplateUnknown, message);
        }
        let overridden = cells
            .tasks
            .iter()
            .filter(|task| task.action == CellAction::Update && task.cause == Cause::OverridesChanged);
        let outdated = overridden.filter(|task| task.state.is_some_and(|state| state.status != CellStatus::Current));
        if let (Propagation::None, Some(outdated)) =
            (definition.propagation, self.describe(outdated.map(|task| task.cell)))
        {
            self.add(
                WarningCode::ShipsPendingDefinition,
                format!("changing overrides also deploys the set's pending definition to {outdated}"),
            );
        }
    }

    fn hidden_values(&mut self, uncompared: &UncomparedSecrets) {
        let cases = [
            (
                &uncompared.unversioned,
                WarningCode::HiddenNotCompared,
                "not compared, since AWS does not return hidden values",
                Message::new(Remedy::ResendHidden).then(" sends them"),
            ),
            (
                &uncompared.unrecorded,
                WarningCode::HiddenVersionUnknown,
                "sent once more, since nothing shows which version AWS holds",
                Message::new("this run records their versions"),
            ),
            (
                &uncompared.undeclared,
                WarningCode::HiddenNotCompared,
                "hidden and not declared, so AWS may hold another value than the default until the template changes",
                Message::new("declare its value").or(Remedy::KeepPreviousValue, " keeps what AWS holds"),
            ),
            (
                &uncompared.behind,
                WarningCode::HiddenVersionLower,
                "not sent, since AWS holds a higher version",
                Message::new("raise the version, or use ").then(Remedy::ResendHidden).then(" to go back"),
            ),
            (
                &uncompared.reset_to_default,
                WarningCode::HiddenTakesDefault,
                "hidden and not declared, so set to the new template's default",
                Message::new(Remedy::KeepPreviousValue).then(" keeps what AWS holds"),
            ),
        ];
        for (keys, code, what, remedy) in cases.into_iter().filter(|(keys, ..)| !keys.is_empty()) {
            self.add(code, Message::new(format!("{what}: {}; ", some_of(keys))).then(remedy));
        }
    }

    /// An empty `{env: …}` is an error. A value that arrives as text may be meant to be empty, so it is sent.
    fn empty_hidden_values(&mut self) {
        let Some(template) = &self.sequence.input.desired.template else { return };
        let needs_text = |key: &String| {
            template.parameters().get(key).is_some_and(|found| found.no_echo && found.default.as_deref() != Some(""))
        };
        let sent = self.sequence.calls.iter().filter_map(|step| step.write.as_ref().ok()?.arguments()).flatten();
        let empty: BTreeSet<&String> = sent
            .filter(|(key, sent)| matches!(sent, Argument::Value(text) if text.expose().is_empty()) && needs_text(key))
            .map(|(key, _)| key)
            .collect();
        if !empty.is_empty() {
            let message = format!(
                "hidden and sent empty, as CI gives a secret that is not defined: {}; unless that is meant, define it",
                some_of(empty)
            );
            self.add(WarningCode::HiddenValueEmpty, message);
        }
    }

    fn ou_targets(&mut self) {
        let Sequence { input, targets, definition, .. } = self.sequence;
        let spec = &input.desired.spec;
        let list = |targets: Vec<&OuTarget>| {
            some_of(
                targets.into_iter().map(|target| format!("{} in {}", input.directory.label(&target.ou), target.region)),
            )
        };
        let auto = definition.auto_deployment;
        if !targets.left_armed.is_empty() {
            let effect =
                if auto.enabled { "; accounts that join there get a stack, which the next apply removes" } else { "" };
            let left = list(targets.left_armed.iter().collect());
            self.add(
                WarningCode::TargetLeftArmed,
                format!(
                    "AWS keeps targeting {left}, since removing that target would delete instances that stay{effect}"
                ),
            );
        }
        if !targets.protected.is_empty() {
            let left = list(targets.protected.iter().collect());
            self.add(
                WarningCode::TargetLeftArmed,
                format!("AWS keeps targeting {left}, since removing that target is a delete, which `protect` forbids"),
            );
        }
        if !auto.enabled || (input.desired.declared_cells().is_empty() && input.desired.declared_targets().is_empty()) {
            return;
        }
        let is_filtered = |target: &Target| {
            !target.exclude_accounts.is_empty()
                || !target.exclude_ous.is_empty()
                || !target.account_tags.is_empty()
                || target.only_accounts.is_some()
                || target.direct_members_only
        };
        let parents: BTreeSet<OuTarget> = input
            .desired
            .selected
            .iter()
            .filter_map(|(cell, declared)| Some(OuTarget { ou: declared.ou.clone()?, region: cell.region.clone() }))
            .collect();
        let wider: Vec<&OuTarget> = parents.iter().filter(|parent| !targets.is_declared(parent)).collect();
        if !wider.is_empty() {
            let message = format!(
                "auto-deployment ignores lists of accounts: any account that joins {} gets a stack, which the next apply removes if it is not declared",
                list(wider)
            );
            self.add(WarningCode::AutoDeploymentIgnoresFilter, message);
        } else if spec.targets.iter().any(|target| !target.ous.is_empty() && is_filtered(target)) {
            let message = "auto-deployment ignores exclusions and filters: any account that joins a targeted OU gets a stack, which the next apply removes if it is not declared";
            self.add(WarningCode::AutoDeploymentIgnoresFilter, message);
        }
        let follows_regions = || spec.targets.iter().filter(|target| target.all_regions && !target.ous.is_empty());
        let opt_in = follows_regions().flat_map(|target| target.possible_regions(&input.directory.regions));
        let is_armed = |region: &&Region| targets.armed.iter().any(|armed| armed.region == **region);
        let opt_in = some_of(BTreeSet::from_iter(opt_in.filter(|region| may_be_disabled(region)).filter(is_armed)));
        if !opt_in.is_empty() {
            let message = format!(
                "auto-deployment does not ask which regions are enabled: it fails in {opt_in} for an account that joins without them"
            );
            self.add(WarningCode::AutoDeploymentIgnoresFilter, message);
        }
        if spec.targets.iter().any(|target| !target.overrides.is_empty()) {
            let message = "auto-deployment gives an account that joins the set's own values and no overrides; the next apply sets them";
            self.add(WarningCode::AutoDeploymentIgnoresOverrides, message);
        }
        if spec.protect && !auto.retain_stacks_on_account_removal {
            let message = "the set is protected, but auto-deployment deletes the stacks of an account that leaves; set retain_stacks_on_account_removal";
            self.add(WarningCode::AutoDeploymentDeletesProtected, message);
        }
        if !spec.preferences.region_order.is_empty() {
            self.add(
                WarningCode::AutoDeploymentIgnoresRegionOrder,
                "auto-deployment does not follow region_order for accounts that join",
            );
        }
    }

    /// AWS may have opened the region, or raised the quota.
    fn limits_of_aws(&mut self) {
        let Sequence { input, definition, .. } = self.sequence;
        let is_listed_by_aws = |region| input.directory.regions.administrator.iter().any(|all| all.contains(region));
        let new_regions = self.sequence.new_regions().into_iter();
        let unknown = some_of(new_regions.filter(|region| !is_known_region(region) && !is_listed_by_aws(*region)));
        if !unknown.is_empty() {
            let message = format!(
                "this release knows no region {unknown}; unless it is new, the rollout fails there, so check its spelling"
            );
            self.add(WarningCode::UnknownRegion, message);
        }
        let dependencies = definition.sent_dependencies(input.desired);
        if dependencies > MAX_AUTO_DEPLOYMENT_DEPENDENCIES {
            let message = format!(
                "auto-deployment is to come after {dependencies} sets, and AWS refuses more than {MAX_AUTO_DEPLOYMENT_DEPENDENCIES} unless that quota was raised; name only the last set of each chain in depends_on"
            );
            self.add(WarningCode::AutoDeploymentDependencyLimit, message);
        }
    }

    fn pace(&mut self, preferences: &Preferences) {
        let calls = &self.sequence.calls;
        if calls.iter().all(|call| call.cells.is_empty()) {
            return;
        }
        let loads: Vec<Load> = calls.iter().map(Load::of).collect();
        if let Some((asked, allowed)) = Pace::new(preferences, &loads).narrowed_by_tolerance() {
            let message = format!(
                "max_concurrent asks for {} at a time, but strict mode runs only failure_tolerance + 1, here {allowed}; set ",
                count(asked, "account")
            );
            self.add(
                WarningCode::ConcurrencyLimitedByTolerance,
                Message::new(message).then(Remedy::SoftMode).then(", or raise failure_tolerance"),
            );
        }
        if preferences.region_concurrency == Some(RegionConcurrency::Parallel) && !preferences.region_order.is_empty() {
            self.add(
                WarningCode::RegionOrderIgnored,
                Message::new("region_order has no effect with ").then(Remedy::ParallelRegions),
            );
        }
    }
}
