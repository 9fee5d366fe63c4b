//! The calls that create the set, or change one of its settings.

use super::sequence::Sequence;
use crate::operation_id::{OperationKind, ValueLevel};
use crate::plan::{Api, Call, CallStep, DefinitionCall, Phase, SetChange, SetWrite};

pub(super) fn add_creation(sequence: &mut Sequence<'_>) {
    sequence.versions = sequence.definition.parameters.versions_after.clone();
    let write = sequence.definition.new_set(sequence.input).map(SetWrite::CreateSet);
    let step = CallStep::untargeted(
        Api::CreateStackSet,
        Phase::Deploy,
        write,
        sequence.record(OperationKind::Definition),
        "the set does not exist".into(),
    );
    sequence.calls.push(CallStep { change: Some(SetChange::Creation), ..step });
}

/// Settings go before everything else, unless one needs another set to be deployed first.
pub(super) fn add_settings(sequence: &mut Sequence<'_>) {
    let has_deletes = !sequence.calls.is_empty();
    let mut position = 0;
    for (change, setting) in &sequence.definition.settings {
        let access = sequence.definition.live_access.clone();
        let write = setting.clone().map(|setting| SetWrite::Operation(Call::UpdateSetting { setting, access }));
        let phase = if has_deletes && write.is_ok() { Phase::Delete } else { Phase::Deploy };
        let reason = format!("{} changes, which needs a call of its own", sequence.definition.summary(*change));
        let record = sequence.keeping_record(OperationKind::Setting, sequence.existing_cells());
        let step = CallStep {
            change: Some(*change),
            ..CallStep::untargeted(Api::UpdateStackSet, phase, write, record, reason)
        };
        if phase == Phase::Delete {
            sequence.calls.insert(position, step);
            position += 1;
        } else {
            sequence.calls.push(step);
        }
    }
}

/// CreateStackSet has no operation id. So a new set that gets no cell needs an update, only to record its versions.
pub(super) fn add_record_of_versions(sequence: &mut Sequence<'_>) {
    let has_versions = sequence.versions.keys().any(|tag| tag.level == ValueLevel::Parameter);
    if has_versions && sequence.calls.len() == 1 && sequence.makes(SetChange::Creation) {
        let write = sequence.definition.call(sequence.input).map(|definition| {
            let definition = DefinitionCall { permission_model: None, ..definition };
            SetWrite::Operation(Call::UpdateSet { definition, address: None })
        });
        let (record, reason) = (sequence.record(OperationKind::Definition), "records the versions of hidden values");
        sequence.calls.push(CallStep::untargeted(Api::UpdateStackSet, Phase::Deploy, write, record, reason.into()));
    }
}
