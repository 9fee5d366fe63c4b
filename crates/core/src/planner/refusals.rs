//! Why a plan must not be applied as it stands.

use std::collections::BTreeSet;

use super::alarms::no_role_for_alarms;
use super::definition::Propagation;
use super::gates::PlannedGates;
use super::preview::Preview;
use super::sequence::Sequence;
use crate::diagnostic::{Message, Notice, Refusal, RefusalCode, Remedy, count, some_of};
use crate::model::{CellStatus, Region, partition_of};
use crate::operation_id::{ValueLevel, versions_fit};
use crate::plan::{Cause, Phase, SetChange, refusals_under_way};
use crate::resolve::{WantedValues, check_template_size, declared_versions};

const IF_MEANT: &str = "if that is meant, add ";

pub(super) fn collect_refusals(
    sequence: &Sequence<'_>,
    preview: &Preview,
    gates: &PlannedGates,
    nothing_to_keep: &BTreeSet<String>,
    warnings: &[Notice],
) -> Vec<Refusal> {
    let refusals = [
        protection(sequence, preview),
        narrowed_definition(sequence),
        untracked_change(sequence),
        managed_execution(sequence),
        unknown_tag(sequence),
        no_target_for_definition(sequence),
        gates.skipped.map(|(phase, wave)| wave_skipped(sequence, phase, wave)),
        no_role_for_alarms(sequence.input, &gates.gates),
        no_previous_value(sequence, nothing_to_keep),
        template_too_large(sequence),
        too_many_versions(sequence),
        other_partition(sequence),
    ];
    // A first plan's warnings are refused once those of the whole run are in.
    let input = sequence.input;
    let refused = input.under_way().map(|_| refusals_under_way(&input.desired.spec, input.options, warnings));
    refusals.into_iter().flatten().chain(refused.into_iter().flatten()).collect()
}

fn refusal(
    sequence: &Sequence<'_>,
    code: RefusalCode,
    message: impl Into<String>,
    hint: impl Into<Message>,
) -> Refusal {
    Refusal::new(code, &sequence.input.desired.spec.name, message, hint)
}

fn protection(sequence: &Sequence<'_>, preview: &Preview) -> Option<Refusal> {
    let (deletes, deletes_set) = (sequence.cells.deletes(), sequence.makes(SetChange::Deletion));
    if sequence.input.desired.spec.protect && (deletes > 0 || deletes_set) {
        let what = if deletes_set { "it".to_owned() } else { count(deletes, "instance") };
        let message = format!("the set is protected, and the plan deletes {what}");
        let hint = Message::new("if that is meant, remove ").then(Remedy::Protection);
        return Some(refusal(sequence, RefusalCode::Protected, message, hint));
    }
    (!preview.dangers.is_empty() && !sequence.input.options.waivers.allow_replace).then(|| {
        let message = format!("the set is protected, and the change {}", some_of(&preview.dangers));
        refusal(sequence, RefusalCode::ProtectedResources, message, IF_MEANT).lifted_by(Remedy::AllowReplace, "")
    })
}

fn narrowed_definition(sequence: &Sequence<'_>) -> Option<Refusal> {
    let input = sequence.input;
    let changes_set = input.observed.is_some() && !sequence.definition.changes.is_empty();
    (changes_set && !input.desired.run.is_everything() && !input.options.waivers.update_definition).then(|| {
        let message = "the run is narrowed, and it would change the definition of the whole set";
        refusal(sequence, RefusalCode::NarrowedDefinition, message, "add ").lifted_by(
            Remedy::UpdateDefinition,
            " to change it and deploy only the chosen instances, or drop --accounts and --regions",
        )
    })
}

fn untracked_change(sequence: &Sequence<'_>) -> Option<Refusal> {
    let Sequence { input, definition, cells, .. } = sequence;
    let applies = definition.propagation == Propagation::Untracked
        && cells.tasks.iter().any(|task| task.deploys() && task.state.is_some())
        && (input.has_waves() || cells.swept_along > 0);
    (applies && !input.options.waivers.all_at_once).then(|| {
        let message = format!(
            "AWS does not track which instances have a change of {}, so it must reach all at once, past any waves, holds and narrowing",
            definition.summary(SetChange::Definition)
        );
        refusal(sequence, RefusalCode::AllAtOnce, message, "add ")
            .lifted_by(Remedy::AllAtOnce, ", or make it together with a change of template or parameters")
    })
}

fn managed_execution(sequence: &Sequence<'_>) -> Option<Refusal> {
    let Sequence { input, cells, .. } = sequence;
    let is_outdated = |cell| input.state(cell).is_some_and(|state| state.status == CellStatus::Outdated);
    let some_wait = || {
        cells.untouched.iter().any(|cell| is_outdated(cell))
            || (input.has_waves() && cells.tasks.iter().any(|task| task.deploys() && is_outdated(task.cell)))
    };
    (sequence.makes(SetChange::ManagedExecution) && some_wait() && !input.options.waivers.all_at_once).then(|| {
        let message = "a change of managed_execution may deploy to every instance, and some wait for the definition behind a wave, a hold or narrowing";
        refusal(sequence, RefusalCode::AllAtOnce, message, "finish the rollout first, or add ").lifted_by(Remedy::AllAtOnce, "")
    })
}

fn unknown_tag(sequence: &Sequence<'_>) -> Option<Refusal> {
    let desired = sequence.input.desired;
    (!desired.unknown_tags.is_empty() && !desired.spec.is_absent() && sequence.cells.deletes() > 0).then(|| {
        let tags = some_of(&desired.unknown_tags);
        let message =
            format!("the plan deletes instances, and no account that account_tags chooses from has the tag {tags}");
        let hint = "check the tag's spelling, or remove the target if its instances are to go";
        refusal(sequence, RefusalCode::UnknownTag, message, hint)
    })
}

fn no_target_for_definition(sequence: &Sequence<'_>) -> Option<Refusal> {
    if sequence.no_definition_target && sequence.definition.propagation == Propagation::Untracked {
        let Sequence { input, cells, definition, .. } = sequence;
        let disabled = cells.untouched.iter().filter(|cell| input.stuck(cell, None) == Some(Cause::RegionDisabled));
        if disabled.clone().next().is_some() {
            let message = format!(
                "a change of {} must reach every instance at once, and would fail where the region is not enabled: {}",
                definition.summary(SetChange::Definition),
                some_of(disabled)
            );
            let hint = Message::new("make it together with a change of template or parameters")
                .or(Remedy::DetachStuck, " to drop those instances");
            return Some(refusal(sequence, RefusalCode::NoTargetForDefinition, message, hint));
        }
        let message = format!(
            "only {} turns out to change, which must reach every instance at once, and so more than were approved",
            sequence.definition.summary(SetChange::Definition)
        );
        return Some(refusal(
            sequence,
            RefusalCode::NoTargetForDefinition,
            message,
            "plan again, and review the new plan",
        ));
    }
    let message = "AWS deploys a new definition to at least one existing instance, and none may be deployed first";
    let hint = "put an existing instance that is not held into the first wave, and within --accounts and --regions";
    sequence.no_definition_target.then(|| refusal(sequence, RefusalCode::NoTargetForDefinition, message, hint))
}

fn wave_skipped(sequence: &Sequence<'_>, phase: Phase, wave: usize) -> Refusal {
    let (work, also) = if phase == Phase::Delete { ("deleted", "") } else { ("deployed", "being removed, ") };
    let message = format!(
        "wave {wave} is not finished, and this run would pass it by: none of its instances can be {work}, since they are \
         held, suspended, INOPERABLE, {also}or outside --accounts and --regions"
    );
    let hint = "apply that wave's instances first, put one that can go ahead into the wave, or add ";
    refusal(sequence, RefusalCode::WaveSkipped, message, hint).lifted_by(Remedy::NoWaves, "")
}

fn no_previous_value(sequence: &Sequence<'_>, keys: &BTreeSet<String>) -> Option<Refusal> {
    (!keys.is_empty()).then(|| {
        let message =
            format!("the override {} is to keep its previous value, but some instances have none", some_of(keys));
        refusal(sequence, RefusalCode::NoPreviousValue, message, "give it a value, such as {env: NAME}")
    })
}

fn template_too_large(sequence: &Sequence<'_>) -> Option<Refusal> {
    let input = sequence.input;
    let problem =
        check_template_size(&input.desired.spec, input.admin).err().filter(|_| sequence.definition.sends_template)?;
    Some(refusal(sequence, RefusalCode::TemplateTooLarge, problem.message, problem.hint.unwrap_or_default()))
}

fn too_many_versions(sequence: &Sequence<'_>) -> Option<Refusal> {
    let desired = sequence.input.desired;
    let fits = |overrides: &WantedValues| {
        let all = declared_versions(&desired.parameters, ValueLevel::Parameter)
            .chain(declared_versions(overrides, ValueLevel::Override));
        versions_fit(&all.collect())
    };
    (!desired.overrides.iter().chain([&WantedValues::new()]).all(fits)).then(|| {
        let message = "an operation id has no room for the versions of so many hidden values";
        let hint = "give at most seven hidden values a version, and keep the versions below 36";
        refusal(sequence, RefusalCode::TooManyVersions, message, hint)
    })
}

fn other_partition(sequence: &Sequence<'_>) -> Option<Refusal> {
    let own = &sequence.input.identity.partition;
    let foreign: Vec<&Region> =
        sequence.new_regions().into_iter().filter(|region| partition_of(region) != own).collect();
    (!foreign.is_empty()).then(|| {
        let message = format!("the set is in the partition {own}, and cannot deploy to {}", some_of(foreign));
        let hint = "remove those regions; another partition needs a set of its own, made with its own credentials";
        refusal(sequence, RefusalCode::OtherPartition, message, hint)
    })
}
