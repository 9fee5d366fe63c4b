//! Cells, warnings and remedies in Terraform's terms.

use stackfleet_core::diagnostic::{Notice, Problem, Remedy, WarningCode, Wording, count, number};
use stackfleet_core::model::{Cell, Rectangle, partition};
use stackfleet_core::plan::SetPlan;

use crate::claims::Cells;
use crate::plugin::Diagnostics;

/// How many rectangles of one kind, and how many names of one rectangle, are spelled out.
const SHOWN: usize = 20;

pub fn counts(set: &SetPlan) -> String {
    let [create, update, delete] = [set.instances.create, set.instances.update, set.instances.delete].map(number);
    format!("{create} to create, {update} to update, {delete} to delete")
}

pub fn cell_list<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> String {
    rectangles(&partition(cells))
}

pub fn rectangles(all: &[Rectangle]) -> String {
    let line = |rectangle: &Rectangle| format!("- {} in {}", listed(&rectangle.accounts), listed(&rectangle.regions));
    let more: usize = all.iter().skip(SHOWN).map(Rectangle::size).sum();
    let rest = (more > 0).then(|| format!("- and {} more", number(more)));
    all.iter().take(SHOWN).map(line).chain(rest).collect::<Vec<_>>().join("\n")
}

pub fn listed(items: &[impl ToString]) -> String {
    let shown = items.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {} more", number(more)),
    }
}

/// The warnings that call for action even when nothing changes. The rest would only repeat on every plan.
const STANDING: [WarningCode; 4] = [
    WarningCode::OperationRunning,
    WarningCode::SuspendedAccount,
    WarningCode::Inoperable,
    WarningCode::AwaitingDefinition,
];

/// Remedies as the arguments of `stackfleet_stack_set`, which has the most.
pub fn wording(remedy: Remedy) -> Option<String> {
    let words = match remedy {
        Remedy::MaxDeletes(count) => return Some(format!("max_deletes = {count}")),
        Remedy::Allow(code) => return Some(format!("allow = [\"{code}\"]")),
        Remedy::AllowReplace => "allow_replace = true",
        Remedy::AllAtOnce => "all_at_once = true",
        Remedy::NoWaves => "no_waves = true",
        Remedy::DetachStuck => "detach_stuck = true",
        Remedy::ResendHidden => "a change of their values in the configuration",
        Remedy::HoldFailingAccounts => "put the failing accounts in a hold block",
        Remedy::KeepPreviousValue => "list its key in keep_parameters or keep_overrides",
        Remedy::SoftMode => "concurrency_mode = \"SOFT_FAILURE_TOLERANCE\"",
        Remedy::ParallelRegions => "region_concurrency_type = \"PARALLEL\"",
        Remedy::TemplateBucket => "template_bucket",
        Remedy::ReadRole => "name a role in read_role",
        Remedy::ReadRoleSetting => "read_role",
        Remedy::Protection => "`protect = true`",
        Remedy::ShowEvents => return None,
        // No resource meets these, or they hold as they are.
        Remedy::AllowDelete | Remedy::UpdateDefinition | Remedy::RunAgain => return Some(remedy.on_command_line()),
    };
    Some(words.to_owned())
}

pub fn standing(notices: &[Notice]) -> impl Iterator<Item = &Notice> {
    notices.iter().filter(|notice| STANDING.contains(&notice.code))
}

pub fn pass_on<'a>(notices: impl IntoIterator<Item = &'a Notice>, wording: Wording, diagnostics: &mut Diagnostics) {
    for notice in notices {
        let summary = format!("Stack set {}: {}", notice.subject, notice.code.to_string().replace('_', " "));
        diagnostics.warn(summary, notice.message.text(wording));
    }
}

/// For cells that a `stackfleet_stack_set` and another resource disagree on.
pub fn refuse_contested(cells: &Cells) -> Result<(), Problem> {
    if cells.is_empty() {
        return Ok(());
    }
    let (how_many, which) = (count(cells.len(), "stack instance"), cell_list(cells));
    Err(Problem::new(format!("one resource would delete {how_many} that another declares:\n{which}")).hint(
        "a stackfleet_stack_set that shares its set needs ownership = \"shared\", or no target block; to retire a \
         resource and keep its instances, use a `moved` block, or `removed` with destroy = false",
    ))
}
