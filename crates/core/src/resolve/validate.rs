//! The checks of a declaration that need no AWS call.

use stackfleet_template::{Remark, RemarkKind, Template};

use crate::diagnostic::{Message, Notice, Problem, Remedy, WarningCode, number};
use crate::model::{
    Admin, DefinitionSpec, MASK, MAX_INLINE_TEMPLATE_BYTES, PermissionModel, SetName, SetSpec, TemplateSource,
    ValueSpec,
};

const MAX_VALUE_BYTES: usize = 4096;

/// The part of a set's declaration that is at fault, so that a front end can point at it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultSubject {
    Template,
    /// A parameter that is left out.
    Parameters,
    Parameter(String),
    Override {
        target: usize,
        key: String,
    },
    Capabilities,
}

/// Checks parameters, overrides and capabilities against the set's template.
pub fn check_against_template(spec: &SetSpec, template: &Template) -> Vec<(FaultSubject, Problem)> {
    let mut faults = Vec::new();
    if let Some(definition) = &spec.ownership.definition {
        for (key, value) in &definition.parameters {
            faults.extend(
                check_value(template, key, value).err().map(|problem| (FaultSubject::Parameter(key.clone()), problem)),
            );
        }
        faults
            .extend(missing_parameters(spec, definition, template).map(|problem| (FaultSubject::Parameters, problem)));
        faults.extend(missing_capabilities(definition, template).map(|problem| (FaultSubject::Capabilities, problem)));
    }
    for (index, target) in spec.targets.iter().enumerate() {
        for (key, value) in &target.overrides {
            let subject = || FaultSubject::Override { target: index, key: key.clone() };
            faults.extend(check_value(template, key, value).err().map(|problem| (subject(), problem)));
        }
    }
    faults
}

fn check_value(template: &Template, key: &str, value: &ValueSpec) -> Result<(), Problem> {
    let Some(parameter) = template.parameters().get(key) else {
        let known: Vec<&str> = template.parameters().keys().map(String::as_str).collect();
        let hint = match known.iter().find(|known| known.eq_ignore_ascii_case(key)) {
            Some(similar) => format!("did you mean {similar}?"),
            None if known.is_empty() => "it takes no parameters: remove this one".to_owned(),
            None => format!("its parameters are {}", known.join(", ")),
        };
        return Err(Problem::new(format!("the template has no parameter {key:?}")).hint(hint));
    };
    match value {
        ValueSpec::Env { version: Some(_), .. } if !parameter.no_echo => {
            Err(Problem::new(format!("parameter {key} has a version, but it is not hidden"))
                .hint("mark it NoEcho in the template, or remove the version: its value is compared as it is"))
        }
        ValueSpec::Env { value: Some(text), .. } if parameter.no_echo && text.expose().trim().is_empty() => Ok(()),
        ValueSpec::Text(text) | ValueSpec::Env { value: Some(text), .. } => check_text(template, key, text.expose()),
        _ => Ok(()),
    }
}

/// Checks one value for a parameter that the template has.
pub fn check_text(template: &Template, key: &str, text: &str) -> Result<(), Problem> {
    let Some(parameter) = template.parameters().get(key) else { return Ok(()) };
    if parameter.no_echo && text == MASK {
        return Err(Problem::new(format!("parameter {key} is {MASK}, which is how AWS masks a hidden value")).hint(
            Message::new("give the real value").or(Remedy::KeepPreviousValue, " to keep the one that AWS holds"),
        ));
    }
    if text.len() > MAX_VALUE_BYTES {
        return Err(Problem::new(format!(
            "parameter {key} is longer than AWS's limit of {} bytes",
            number(MAX_VALUE_BYTES)
        ))
        .hint("shorten it, or split it over several parameters"));
    }
    parameter.check(text).map_err(|fault| {
        Problem::new(format!("parameter {key} {fault}")).hint("change the value, or the template's rule for it")
    })
}

fn missing_parameters(
    spec: &SetSpec,
    definition: &DefinitionSpec,
    template: &Template,
) -> impl Iterator<Item = Problem> {
    let required = template.parameters().iter().filter(|(_, parameter)| parameter.default.is_none());
    required.filter(|(key, _)| !definition.parameters.contains_key(*key)).map(|(key, _)| {
        let overridden = spec.targets.iter().any(|target| target.overrides.contains_key(key));
        Problem::new(format!("parameter {key} has no value and no default")).hint(if overridden {
            "AWS needs a value for the set even when every instance overrides it: add one under parameters"
        } else {
            "add it under parameters"
        })
    })
}

fn missing_capabilities(definition: &DefinitionSpec, template: &Template) -> impl Iterator<Item = Problem> {
    let missing = definition.capabilities.iter().flat_map(|given| template.missing_capabilities(given));
    missing.map(missing_capability)
}

pub(crate) fn missing_capability(needed: &str) -> Problem {
    Problem::new(format!("the template needs {needed}")).hint("add it to capabilities")
}

/// A template too large to send inline needs a bucket.
pub fn check_template_size(spec: &SetSpec, admin: &Admin) -> Result<(), Problem> {
    match spec.ownership.definition.as_ref().map(|definition| &definition.template) {
        Some(TemplateSource::Body(template))
            if template.body().len() > MAX_INLINE_TEMPLATE_BYTES && admin.template_bucket.is_none() =>
        {
            Err(Problem::new(format!(
                "the template has {} bytes, and AWS takes at most {} inline",
                number(template.body().len()),
                number(MAX_INLINE_TEMPLATE_BYTES)
            ))
            .hint(
                Message::new("set ")
                    .then(Remedy::TemplateBucket)
                    .then(" to an S3 bucket for the upload, or use template_url"),
            ))
        }
        _ => Ok(()),
    }
}

pub fn template_warnings(name: &SetName, model: PermissionModel, template: &Template) -> Option<Notice> {
    let unsupported = template.uses_transform() || template.has_nested_stacks();
    let message = "the template has a transform or a nested stack, which AWS refuses on a service-managed set unless the \
                   set has a custom execution role";
    (model == PermissionModel::ServiceManaged && unsupported)
        .then(|| Notice::new(WarningCode::ServiceManagedTransform, name, message))
}

impl Notice {
    /// The warnings of what CloudFormation will read otherwise than the template's author probably does.
    pub fn of_template(subject: impl ToString, template: &Template) -> Vec<Self> {
        let notice = |Remark { kind, position, message }: &Remark| {
            let code = match kind {
                RemarkKind::BareValueAltered => WarningCode::BareValueAltered,
                RemarkKind::NotUnicode => WarningCode::FileNotUnicode,
                RemarkKind::RepeatedKey => WarningCode::RepeatedKey,
            };
            let place = match (template.file(), position) {
                (Some(file), Some(at)) => format!("{file}:{}:{}", at.line, at.column),
                (None, Some(at)) => format!("{at} of the template"),
                (file, None) => file.unwrap_or("the template").to_owned(),
            };
            Self::new(code, subject.to_string(), format!("{place}: {message}"))
        };
        template.remarks().iter().map(notice).collect()
    }
}
