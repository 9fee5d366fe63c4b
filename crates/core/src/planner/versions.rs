//! What operation ids show of values that cannot be read back.
//!
//! A declared version is a promise that AWS holds that value. Where the ids cannot show it, the value is due: it is sent
//! once, and that operation's id records it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::input::SetInput;
use crate::model::{CellStatus, Digest, OperationAction};
use crate::operation_id::{OperationId, ValueLevel, VersionTag, Versions, versions_fit};
use crate::reading::shows_versions;
use crate::resolve::{DesiredSet, Wanted, declared_versions};

/// The version of a set's parameter that AWS holds.
///
/// Each of our operations repeats the set's versions, so the newest that has the tag tells, unless something since may have
/// replaced the value: a definition of ours without the tag, or any update by another tool. AWS does not say whether such
/// an update was of the set or only of instances.
///
/// Say `TOKEN` had version 3, was renamed `API_TOKEN`, and is now named `TOKEN` again. The old ids still say 3, but the
/// definition in between sent another variable's value, so `TOKEN` is sent again.
pub(super) fn recorded_version(input: &SetInput<'_>, tag: VersionTag) -> Option<u32> {
    if let Some(sent) = input.work_left.and_then(|left| left.done.versions.get(&tag)) {
        return Some(*sent);
    }
    for entry in &input.observed?.history {
        match OperationId::parse(&entry.id).map(|id| id.record) {
            Some(record) if record.kind.is_definition() || record.versions.contains_key(&tag) => {
                return record.versions.get(&tag).copied();
            }
            None if entry.action == OperationAction::Update => return None,
            _ => {}
        }
    }
    None
}

/// Whether an operation that keeps the cells' overrides can also keep their versions on record.
///
/// Its one id takes the place of each cell's own, so it can vouch only for what holds of them all, and only for as much
/// as it has room for. If it cannot, the versioned overrides are sent along with the change, or they would be due again as
/// soon as it had ended.
pub(super) fn can_carry_versions(input: &SetInput<'_>) -> bool {
    let desired = input.desired;
    let mut all: Versions =
        desired.overrides.iter().flat_map(|values| declared_versions(values, ValueLevel::Override)).collect();
    if all.is_empty() {
        return true;
    }
    all.extend(declared_versions(&desired.parameters, ValueLevel::Parameter));
    let cells = input.observed.iter().flat_map(|observed| &observed.cells);
    let mut reached = cells.filter(|(cell, state)| !desired.is_to_go(cell) && input.stuck(cell, Some(state)).is_none());
    versions_fit(&all)
        && !has_rival_variables(desired)
        && reached.all(|(cell, state)| match desired.declared(cell).map(|own| &desired.overrides[own.overrides]) {
            Some(wanted) if declared_versions(wanted, ValueLevel::Override).next().is_none() => true,
            Some(wanted) => state.status == CellStatus::Current && shows_versions(wanted, state),
            // Another owner's hidden value may go by the same tag.
            None => state.overrides.as_ref().is_some_and(|live| live.values().all(Option::is_some)),
        })
}

/// Whether one override comes from different variables in different cells. An id with the versions of both would not say
/// which a cell holds, and one that moved from the staging target to production's would keep the staging secret.
pub(super) fn has_rival_variables(desired: &DesiredSet) -> bool {
    let sources = desired.overrides.iter().flatten().filter_map(|(key, value)| match value {
        Wanted::Hidden(hidden) => Some((key, hidden.variable.as_ref()?)),
        _ => None,
    });
    BTreeSet::from_iter(sources).into_iter().tuple_windows().any(|(one, next)| one.0 == next.0)
}

/// AWS may turn each character that is not ASCII into `?`, so that an edit of only those would not show. They are therefore
/// recorded like a version: a digest of them all, in the definition's template, values, description and tags.
pub(super) fn text_version(desired: &DesiredSet) -> Option<(VersionTag, u32)> {
    let definition = desired.spec.deployed_definition()?;
    let tags = definition.tags.iter().flatten().flat_map(|(key, value)| [key.as_str(), value]);
    let values = desired.parameters.values().filter_map(Wanted::visible);
    let texts = desired.template.as_ref().map(|template| template.body()).into_iter().chain(values);
    let texts = texts.chain(definition.description.as_deref()).chain(tags).filter(|text| !text.is_ascii());
    let characters: String = texts.flat_map(str::chars).filter(|c| !c.is_ascii() && *c != '\u{feff}').collect();
    (!characters.is_empty()).then(|| (VersionTag::TEXT, (Digest::default().add(characters).short() >> 32) as u32))
}
