//! Why a plan must not be applied as it stands.

use std::collections::BTreeSet;

use super::definition::Rollout;
use super::preview::Preview;
use super::sequence::Sequence;
use super::step::Part;
use crate::desired::{WantedValues, versions};
use crate::operation_id::{Level, Versions, versions_fit};
use crate::words::{count, some_of};
use crate::{CellAction, CellStatus, Refusal, check};

pub(super) fn collect(sequence: &Sequence<'_>, preview: &Preview, nothing_to_keep: &BTreeSet<String>) -> Vec<Refusal> {
    let Sequence { input, definition, cells, .. } = sequence;
    let (desired, options) = (input.desired, input.options);
    let mut refusals = Vec::new();
    let mut refuse = |code: &str, message: String, hint: &str, flag: Option<&str>| {
        let subject = desired.spec.name.to_string();
        refusals.push(Refusal { code: code.into(), subject, message, hint: hint.into(), flag: flag.map(String::from) });
    };

    let deletes = cells.tasks.iter().filter(|task| task.action == CellAction::Delete).count();
    let deletes_set = sequence.steps.iter().any(|step| step.part == Some(Part::Deletion));
    if desired.spec.protect && (deletes > 0 || deletes_set) {
        let what = if deletes_set { "it".to_owned() } else { count(deletes, "instance") };
        refuse(
            "protected",
            format!("the set is protected, and the plan deletes {what}"),
            "if that is meant, remove `protect: true`",
            None,
        );
    } else if !preview.dangers.is_empty() && !options.allow_replace {
        let message = format!("the set is protected, and the change {}", some_of(&preview.dangers));
        refuse("protected_resources", message, "if that is meant, add --allow-replace", Some("--allow-replace"));
    }
    if !desired.run.is_everything()
        && input.observed.is_some()
        && !definition.changes.is_empty()
        && !options.update_definition
    {
        refuse(
            "narrowed_definition",
            "the run is narrowed, and it would change the definition of the whole set".into(),
            "add --update-definition to change it and deploy only the chosen instances, or drop --accounts and --regions",
            Some("--update-definition"),
        );
    }
    let has_stacks = cells.tasks.iter().any(|task| task.deploys() && task.state.is_some());
    if definition.rollout == Rollout::Untracked
        && has_stacks
        && (sequence.has_waves || cells.swept_along > 0)
        && !options.all_at_once
    {
        let message = format!(
            "AWS does not track which instances have a change of {}, so it must reach all at once, past any waves, holds and narrowing",
            definition.summary(Part::Definition)
        );
        refuse(
            "all_at_once",
            message,
            "add --all-at-once, or make it together with a change of template or parameters",
            Some("--all-at-once"),
        );
    }
    let is_outdated = |cell| input.state(cell).is_some_and(|state| state.status == CellStatus::Outdated);
    let waits = cells.bystanders.iter().any(|cell| is_outdated(cell))
        || (sequence.has_waves && cells.tasks.iter().any(|task| task.deploys() && is_outdated(task.cell)));
    if waits && definition.settings.iter().any(|(part, _)| *part == Part::ManagedExecution) && !options.all_at_once {
        let message = "a change of managed_execution may deploy to every instance, and some wait for the definition behind a wave, a hold or narrowing";
        refuse("all_at_once", message.into(), "finish the rollout first, or add --all-at-once", Some("--all-at-once"));
    }
    if deletes > 0 && !desired.spec.absent && !desired.unknown_tags.is_empty() {
        let message = format!(
            "the plan deletes instances, and no account that account_tags chooses from has the tag {}",
            some_of(&desired.unknown_tags)
        );
        refuse(
            "unknown_tag",
            message,
            "check the tag's spelling, or remove the target if its instances are to go",
            None,
        );
    }
    if sequence.lacks_carrier {
        refuse(
            "no_target_for_definition",
            "AWS deploys a new definition to at least one existing instance, and none may be deployed first".into(),
            "put an existing instance that is not held into the first wave, and within --accounts and --regions",
            None,
        );
    }
    if let Some(wave) = cells.skipped_wave {
        let message = format!(
            "wave {} is not finished, and this run would pass it by, since its instances are held or outside --accounts and --regions",
            wave + 1
        );
        refuse("wave_skipped", message, "apply that wave's instances first, or add --no-waves", Some("--no-waves"));
    }
    if !nothing_to_keep.is_empty() {
        let message = format!(
            "the override {} is to keep its previous value, but some instances have none",
            some_of(nothing_to_keep)
        );
        refuse("no_previous_value", message, "give it a value, such as {env: NAME}", None);
    }
    if let (true, Err(problem)) = (definition.template_changes, check::template_size(&desired.spec, input.admin)) {
        refuse("template_too_large", problem.message, &problem.hint.unwrap_or_default(), None);
    }
    let fits = |overrides: &WantedValues| {
        versions_fit(
            &versions(&desired.parameters, Level::Parameter)
                .chain(versions(overrides, Level::Override))
                .collect::<Versions>(),
        )
    };
    if !desired.overrides.iter().chain([&WantedValues::new()]).all(fits) {
        let message = "an operation id has no room for the versions of so many hidden values".into();
        refuse(
            "too_many_versions",
            message,
            "give at most eight hidden values a version, and keep the versions small",
            None,
        );
    }
    refusals
}
