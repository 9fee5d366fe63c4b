//! How a gate's alarms are to be read.

use std::sync::Arc;

use super::input::SetInput;
use super::outputs::read_role;
use crate::diagnostic::{Message, Refusal, RefusalCode};
use crate::model::Role;
use crate::plan::{Gate, GateAlarms, Phase};

const ALARM_TYPES: [&str; 2] = ["AWS::CloudWatch::Alarm", "AWS::CloudWatch::CompositeAlarm"];

/// `index` counts the waves from 0.
pub(super) fn gate_alarms(input: &SetInput<'_>, phase: Phase, index: usize) -> GateAlarms {
    let desired = input.desired;
    let live = input.observed.and_then(|observed| observed.definition.execution_role_name.as_deref());
    let execution_role = match desired.spec.deployed_definition().and_then(|it| it.execution_role_name.as_ref()) {
        Some(Role::Named(name)) => Some(name.as_str()),
        Some(Role::Default) => None,
        None => live,
    };
    let mut templates = input.observed.iter().flat_map(|observed| &observed.template).chain(&desired.template);
    GateAlarms {
        declared: desired.wave_alarms.get(index).cloned().unwrap_or_default(),
        role: read_role(input.admin, &desired.spec.name, desired.model, execution_role).ok(),
        own_account: input.identity.account,
        go_with_stacks: phase == Phase::Delete
            && templates.any(|template| ALARM_TYPES.iter().any(|kind| template.has_resource_of_type(kind))),
    }
}

/// Such a gate could never open, and would say so only once its wave was deployed.
pub(super) fn no_role_for_alarms(input: &SetInput<'_>, gates: &[Arc<Gate>]) -> Option<Refusal> {
    let lacks_role = |gate: &&Arc<Gate>| {
        let GateAlarms { declared, role, own_account, .. } = &gate.alarms;
        role.is_none() && declared.iter().any(|alarm| alarm.account != Some(*own_account))
    };
    let wave = gates.iter().find(lacks_role)?.wave;
    let message = format!("the alarms of wave {wave} cannot be read without a role, since the set is service-managed");
    let hint = Message::name_a_read_role("cloudwatch:DescribeAlarms");
    Some(Refusal::new(RefusalCode::NoReadRole, &input.desired.spec.name, message, hint))
}
