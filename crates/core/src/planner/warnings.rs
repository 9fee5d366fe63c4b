//! What the reader of a plan should know, though nothing stops it.

use std::collections::BTreeSet;

use super::definition::Rollout;
use super::hidden::Doubts;
use super::preview::Preview;
use super::sequence::Sequence;
use super::step::Part;
use crate::terms::CLI;
use crate::words::{count, some_of};
use crate::{
    AccountId, Amount, Cause, Cell, CellAction, CellStatus, ConcurrencyMode, Notice, OuTarget, Plan, Preferences,
    RegionConcurrency, check,
};

struct Warnings<'a> {
    sequence: &'a Sequence<'a>,
    notices: Vec<Notice>,
}

pub(super) fn collect(
    sequence: &Sequence<'_>,
    preview: &Preview,
    doubts: &Doubts,
    preferences: &Preferences,
) -> Vec<Notice> {
    let desired = sequence.input.desired;
    let mut warnings = Warnings { sequence, notices: Vec::new() };
    if let Some(running) = sequence.input.observed.and_then(|observed| observed.running()) {
        warnings.add(
            "operation_running",
            format!("operation {} is under way, so this is a moving picture; apply waits for it", running.id),
        );
    }
    warnings.cells_left_alone();
    warnings.idle_selections();
    warnings.removal();
    warnings.unknown_effects(preview);
    warnings.hidden_values(doubts);
    warnings.ou_targets();
    warnings.pace(preferences);
    let template = desired.template.as_ref().filter(|_| desired.owns_definition() && !desired.spec.absent);
    warnings
        .notices
        .extend(template.and_then(|template| check::template_warnings(&desired.spec.name, desired.model, template)));
    warnings.notices
}

/// A narrowed run that meets no cell would otherwise pass for one with nothing to do.
pub fn nothing_selected(plan: &Plan) -> Option<Notice> {
    let is_narrowed = !plan.options.accounts.is_empty() || !plan.options.regions.is_empty();
    let first =
        plan.stack_sets.first().filter(|_| is_narrowed && plan.stack_sets.iter().all(|set| set.cells.is_empty()))?;
    let message = "--accounts and --regions match no instance of any set in the run".into();
    Some(Notice { code: "selects_nothing".into(), subject: first.name.to_string(), message })
}

impl Warnings<'_> {
    fn add(&mut self, code: &str, message: String) {
        self.notices.push(Notice {
            code: code.into(),
            subject: self.sequence.input.desired.spec.name.to_string(),
            message,
        });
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
                    "held",
                    if reason.is_empty() { format!("on hold: {held}") } else { format!("on hold: {held}: {reason}") },
                );
            }
        }
        let detach = format!("; {} removes such instances and retains their stacks", CLI.detach_stuck);
        if let Some(suspended) = self.describe(with(Cause::Suspended).map(|task| task.cell)) {
            let detach = if with(Cause::Suspended).any(|task| task.state.is_some()) { detach.as_str() } else { "" };
            self.add(
                "suspended_account",
                format!("left alone, since the account is suspended or closed: {suspended}{detach}"),
            );
        }
        if let Some(inoperable) = self.describe(with(Cause::Inoperable).map(|task| task.cell)) {
            self.add("inoperable", format!("INOPERABLE, and left alone: {inoperable}{detach}"));
        }
        if let Some(waiting) = self.describe(with(Cause::AwaitingDefinition).map(|task| task.cell)) {
            self.add(
                "awaiting_definition",
                format!("OUTDATED, and left for the definition's owner to roll out: {waiting}"),
            );
        }
        let comes_back = |cell: &&Cell| {
            input.desired.declared(cell).is_some() && input.directory.is_active(cell.account) != Some(false)
        };
        if let Some(declared) = self.describe(with(Cause::Detached).map(|task| task.cell).filter(comes_back)) {
            self.add(
                "detached_still_declared",
                format!("detached but still declared, so the next apply tries to create them again: {declared}"),
            );
        }
        if input.desired.management_account_left_out {
            self.add(
                "management_account",
                "the management account is left out: AWS deploys no service-managed stack to it".into(),
            );
        }
    }

    /// These may be meant, or mistyped.
    fn idle_selections(&mut self) {
        let input = self.sequence.input;
        let desired = input.desired;
        for place in &desired.empty_tag_targets {
            self.add("selects_nothing", format!("the account_tags of the target at {place} select no account"));
        }
        if !desired.idle_exclusions.is_empty() {
            let ids = some_of(&desired.idle_exclusions);
            self.add("selects_nothing", format!("excluded, but selected by no target in the first place: {ids}"));
        }
        let cells = || desired.cells.keys().chain(input.observed.iter().flat_map(|observed| observed.cells.keys()));
        for (hold, (area, _)) in desired.spec.holds.iter().zip(&desired.holds) {
            if !cells().any(|cell| area.contains(cell)) {
                self.add("selects_nothing", format!("the hold at {} matches no instance of the set", hold.place));
            }
        }
    }

    fn removal(&mut self) {
        let Sequence { input, cells, definition, steps, .. } = self.sequence;
        let (desired, Some(observed)) = (input.desired, input.observed) else { return };
        let deletes = cells.tasks.iter().filter(|task| task.action == CellAction::Delete).count();
        if desired.spec.absent
            && desired.owns_definition()
            && !steps.iter().any(|step| step.part == Some(Part::Deletion))
        {
            let left = count(observed.cells.len() - deletes, "instance");
            self.add(
                "set_kept",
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
                self.add("deletion_policy_not_applied", message);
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
            self.add("old_template_unknown", message);
        }
        let overridden = cells
            .tasks
            .iter()
            .filter(|task| task.action == CellAction::Update && task.cause == Cause::OverridesChanged);
        let outdated = overridden.filter(|task| task.state.is_some_and(|state| state.status != CellStatus::Current));
        if let (Rollout::None, Some(outdated)) = (definition.rollout, self.describe(outdated.map(|task| task.cell))) {
            self.add(
                "ships_pending_definition",
                format!("changing overrides also deploys the set's pending definition to {outdated}"),
            );
        }
    }

    fn hidden_values(&mut self, doubts: &Doubts) {
        let cases = [
            (
                &doubts.unversioned,
                "hidden_not_compared",
                "not compared, since AWS does not return hidden values",
                format!("{} sends them", CLI.resend_hidden),
            ),
            (
                &doubts.unrecorded,
                "hidden_version_unknown",
                "not compared, since the history no longer shows a version",
                format!("{} sends them and records their versions", CLI.resend_hidden),
            ),
            (
                &doubts.behind,
                "hidden_version_lower",
                "not sent, since AWS holds a higher version",
                format!("raise the version, or use {} to go back", CLI.resend_hidden),
            ),
            (
                &doubts.reset_to_default,
                "hidden_takes_default",
                "hidden and not declared, so set to the new template's default",
                format!("{} keeps what AWS holds", CLI.previous),
            ),
        ];
        for (keys, code, what, remedy) in cases.into_iter().filter(|(keys, ..)| !keys.is_empty()) {
            self.add(code, format!("{what}: {}; {remedy}", some_of(keys)));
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
                "target_left_armed",
                format!(
                    "AWS keeps targeting {left}, since removing that target would delete instances that stay{effect}"
                ),
            );
        }
        if !targets.protected.is_empty() {
            let left = list(targets.protected.iter().collect());
            self.add(
                "target_left_armed",
                format!("AWS keeps targeting {left}, since removing that target is a delete, which `protect` forbids"),
            );
        }
        if !auto.enabled || spec.absent || input.desired.cells.is_empty() && input.desired.ou_targets.is_empty() {
            return;
        }
        let is_filtered = |target: &crate::Target| {
            !target.exclude_accounts.is_empty()
                || !target.exclude_ous.is_empty()
                || !target.account_tags.is_empty()
                || target.only_accounts.is_some()
        };
        let parents: BTreeSet<OuTarget> = input
            .desired
            .cells
            .iter()
            .filter_map(|(cell, declared)| Some(OuTarget { ou: declared.ou.clone()?, region: cell.region.clone() }))
            .collect();
        let wider: Vec<&OuTarget> = parents.iter().filter(|parent| !targets.is_declared(parent)).collect();
        if !wider.is_empty() {
            let message = format!(
                "auto-deployment ignores lists of accounts: any account that joins {} gets a stack, which the next apply removes if it is not declared",
                list(wider)
            );
            self.add("auto_deployment_ignores_filter", message);
        } else if spec.targets.iter().any(|target| !target.ous.is_empty() && is_filtered(target)) {
            let message = "auto-deployment ignores exclusions and filters: any account that joins a targeted OU gets a stack, which the next apply removes if it is not declared";
            self.add("auto_deployment_ignores_filter", message.into());
        }
        if spec.targets.iter().any(|target| !target.overrides.is_empty()) {
            let message = "auto-deployment gives an account that joins the set's own values and no overrides; the next apply sets them";
            self.add("auto_deployment_ignores_overrides", message.into());
        }
        if spec.protect && !auto.retain_stacks_on_account_removal {
            let message = "the set is protected, but auto-deployment deletes the stacks of an account that leaves; set retain_stacks_on_account_removal";
            self.add("auto_deployment_deletes_protected", message.into());
        }
        if !spec.preferences.region_order.is_empty() {
            self.add(
                "auto_deployment_ignores_region_order",
                "auto-deployment does not follow region_order for accounts that join".into(),
            );
        }
    }

    fn pace(&mut self, preferences: &Preferences) {
        let widest =
            self.sequence.steps.iter().flat_map(|step| crate::budget::count_by_region(&step.cells).into_values()).max();
        let Some(accounts) = widest else { return };
        let asked = preferences.max_concurrent.map_or(1, |amount| amount.of(accounts).min(accounts));
        let allowed = preferences.failure_tolerance.unwrap_or(Amount::Count(0)).of(accounts) + 1;
        if preferences.concurrency_mode != Some(ConcurrencyMode::Soft) && asked > allowed {
            let message = format!(
                "max_concurrent asks for {} at a time, but strict mode runs only failure_tolerance + 1, here {allowed}; set {}, or raise failure_tolerance",
                count(asked, "account"),
                CLI.soft_mode
            );
            self.add("concurrency_limited_by_tolerance", message);
        }
        if preferences.region_concurrency == Some(RegionConcurrency::Parallel) && !preferences.region_order.is_empty() {
            self.add("region_order_ignored", format!("region_order has no effect with {}", CLI.parallel_regions));
        }
    }
}
