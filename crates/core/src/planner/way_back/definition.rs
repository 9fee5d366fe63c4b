//! The definition that a run replaces, as a declaration.

use std::collections::BTreeMap;

use stackfleet_template::Template;

use crate::model::{DefinitionSpec, ObservedSet, Role, TemplateSource, ValueSpec};
use crate::operation_id::VersionTag;
use crate::plan::Field;
use crate::planner::definition::{DefinitionDiff, Propagation};
use crate::planner::input::SetInput;
use crate::planner::versions::{recorded_version, text_version};
use crate::resolve::{Wanted, is_no_echo};

#[derive(Default)]
pub(super) struct EarlierDefinition {
    /// `None` if no field that the run changes can be put back.
    pub spec: Option<DefinitionSpec>,
    /// The set keeps a hidden parameter that the run has sent.
    pub keeps_new_secret: bool,
}

/// `Err` says why it must not be sent at all. The settings are left out, since they reach no cell.
pub(super) fn earlier_definition(
    input: &SetInput<'_>,
    diff: &DefinitionDiff,
    not_restored: &mut Vec<String>,
) -> Result<EarlierDefinition, String> {
    let (Some(observed), Some(declared), Some(new)) =
        (input.observed, input.desired.spec.deployed_definition(), &input.desired.template)
    else {
        return Ok(EarlierDefinition::default());
    };
    if diff.propagation == Propagation::None {
        return Ok(EarlierDefinition::default());
    }
    let (live, reader) = (&observed.definition, EchoReader::new(input));
    let mut spec = DefinitionSpec {
        capabilities: Some(live.capabilities.clone()),
        administration_role_arn: Some(role(live.administration_role_arn.as_deref())),
        execution_role_name: Some(role(live.execution_role_name.as_deref())),
        // Whatever the set goes back to was uploaded when it was deployed.
        assets: Vec::new(),
        managed_execution: None,
        auto_deployment: None,
        ..declared.clone()
    };
    let mut old = new;
    if diff.template_changes {
        let readable = observed.template.as_ref().filter(|old| old.body() == live.template_body);
        old = readable.ok_or("the template that AWS returns cannot be read")?;
        reader.trust("template", old.body())?;
        spec.template = TemplateSource::Body(old.clone());
    }
    let lost_secrets;
    (spec.parameters, lost_secrets) = earlier_parameters(input, diff, observed, (old, new), &reader)?;
    not_restored
        .extend(lost_secrets.iter().map(|key| format!("the hidden parameter {key}, which AWS does not return")));
    if diff.differing.iter().any(|field| matches!(field, Field::Tag(_))) {
        live.settable_tags().try_for_each(|(key, value)| reader.trust("tags", key).and(reader.trust("tags", value)))?;
        spec.tags = Some(live.settable_tags().map(|(key, value)| (key.clone(), value.clone())).collect());
    }
    let mut restores_description = false;
    if diff.differing.contains(&Field::Description) {
        // A description cannot be cleared, and a wrong one is not worth giving up the rest for.
        match live.description.as_ref().filter(|text| !text.is_empty() && reader.trust("", text).is_ok()) {
            Some(text) => (spec.description, restores_description) = (Some(text.clone()), true),
            None => not_restored.push("the description".to_owned()),
        }
    }
    let is_restored = |field: &Field| match field {
        Field::Parameter(key) => !lost_secrets.contains(key),
        Field::Description => restores_description,
        _ => true,
    };
    let spec = diff.differing.iter().any(is_restored).then_some(spec);
    Ok(EarlierDefinition { spec, keeps_new_secret: !lost_secrets.is_empty() })
}

fn role(live: Option<&str>) -> Role {
    live.filter(|name| !name.is_empty()).map_or(Role::Default, |name| Role::Named(name.to_owned()))
}

/// With the hidden ones that the run replaces.
fn earlier_parameters(
    input: &SetInput<'_>,
    diff: &DefinitionDiff,
    observed: &ObservedSet,
    (old, new): (&Template, &Template),
    reader: &EchoReader,
) -> Result<(BTreeMap<String, ValueSpec>, Vec<String>), String> {
    let (mut parameters, mut lost_secrets) = (BTreeMap::new(), Vec::new());
    for (key, live) in observed.definition.parameters.iter().filter(|(key, _)| old.parameters().contains_key(*key)) {
        let stays = new.parameters().contains_key(key);
        let is_replaced = diff.differing.contains(&Field::Parameter(key.clone()))
            || diff.parameters.uncompared.reset_to_default.contains(key);
        let value = match live {
            // The plan would show it too, among the changes on the way back.
            Some(_) if is_no_echo(new, key) => {
                return Err(format!(
                    "the new template hides the parameter {key}, and the old one would show its value"
                ));
            }
            _ if stays && !is_replaced => as_declared(input.desired.parameters.get(key)),
            Some(text) => reader.trust(&format!("parameter {key}"), text).map(|()| ValueSpec::text(text))?,
            None if stays => {
                lost_secrets.push(key.clone());
                ValueSpec::Previous
            }
            None => return Err(format!("the old template needs the hidden parameter {key}, which the new one drops")),
        };
        parameters.insert(key.clone(), value);
    }
    Ok((parameters, lost_secrets))
}

/// For a value that the run leaves as it is. A hidden one keeps its version, so that the ids go on recording that.
pub(super) fn as_declared(wanted: Option<&Wanted>) -> ValueSpec {
    match wanted {
        Some(Wanted::Visible(text)) => ValueSpec::text(text),
        Some(Wanted::Hidden(hidden)) => match (&hidden.variable, hidden.version) {
            (Some(name), version @ Some(_)) if version != hidden.deployed_version => {
                ValueSpec::Env { name: name.clone(), value: hidden.value.clone(), version }
            }
            _ => ValueSpec::Previous,
        },
        _ => ValueSpec::Previous,
    }
}

/// AWS may show `?` for a character that is not ASCII. Sent back, that would change stacks that the run never reached.
struct EchoReader {
    may_be_garbled: bool,
}

impl EchoReader {
    fn new(input: &SetInput<'_>) -> Self {
        let had_such_text = recorded_version(input, VersionTag::TEXT).is_some();
        Self { may_be_garbled: had_such_text || text_version(input.desired).is_some() }
    }

    fn trust(&self, what: &str, echo: &str) -> Result<(), String> {
        if self.may_be_garbled && echo.is_ascii() && echo.contains('?') {
            return Err(format!("AWS shows `?` in the old {what}, which may stand for text that is not ASCII"));
        }
        Ok(())
    }
}
