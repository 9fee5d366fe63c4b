//! One entry of `stack_sets`.

use stackfleet_core::diagnostic::Notice;
use stackfleet_core::model::{
    DeleteScope, OnFailure, OtherOverrides, OutputSpec, Ownership, Presence, SetName, SetSpec, TemplateSource,
    ValueSpec,
};
use stackfleet_core::resolve::{FaultSubject, check_against_template, check_text, template_warnings};
use stackfleet_template::Template;

use super::values::Values;
use super::{Context, OwnershipKey, definition, refuse, rollout, targets};
use crate::item::{Item, Span};
use crate::keys::SET;
use crate::reader::{Fields, nearest};

/// A set, with the places of what it says about other sets.
pub struct DeclaredSet {
    pub spec: SetSpec,
    pub place: Span,
    pub depends_on: Vec<(SetName, Span)>,
    pub outputs: Vec<(OutputSpec, Span)>,
    /// The parameters in `defaults` that this set's template does not take.
    pub unused_defaults: Vec<Item>,
}

pub fn read(context: &Context, item: &Item) -> Option<DeclaredSet> {
    let reader = context.reader;
    let name: Option<SetName> = reader.accept(&item.key_place, item.key.parse());
    let fields = reader.fields(item, &SET)?;
    let ownership = match fields.get("ownership").map(|_| fields.choice("ownership")) {
        None | Some(Some("full")) => OwnershipKey::Full,
        Some(Some("shared")) => OwnershipKey::Shared,
        Some(Some(_)) => OwnershipKey::Attached,
        // Which keys fit depends on it.
        Some(None) => return None,
    };
    let absent = fields.choice("state") == Some("absent");
    let deletes_everything = absent && ownership == OwnershipKey::Full;

    let (definition, parameters) = if ownership == OwnershipKey::Attached {
        definition::refuse(reader, &fields);
        Default::default()
    } else {
        let (definition, parameters) = definition::read(context, item, &fields, absent);
        (Some(definition), parameters)
    };
    if fields.lacks("targets") && !deletes_everything {
        let hint = "list its accounts and regions under `targets`; `targets: []` says that it has no instances";
        reader.error(&item.key_place, format!("stack set {} has no `targets`", item.key.escape_debug()), hint);
    }
    let read_targets = fields.get("targets").map(|item| targets::all(context, item, ownership));
    let targets_are_whole = read_targets.as_ref().is_some_and(|read| read.is_whole);
    let (targets, overrides) = read_targets.map(|read| (read.targets, read.overrides)).unwrap_or_default();
    let waves = fields.get("waves").and_then(|item| rollout::waves(reader, item)).unwrap_or_default();
    // Other owners' cells, and cells that are only deleted, are in waves too, and cannot be seen from here.
    if ownership == OwnershipKey::Full && !absent && targets_are_whole && !context.needs.organization {
        rollout::check_waves_select(reader, &waves, &targets);
    }
    let depends_on = depends_on(context, item, &fields).unwrap_or_default();

    let delete_scope =
        if ownership == OwnershipKey::Full { DeleteScope::Everything } else { DeleteScope::SelectedAccounts };
    let spec = SetSpec {
        place: item.key_place.place(),
        presence: if absent { Presence::Absent } else { Presence::Present },
        ownership: Ownership { definition, delete_scope, other_overrides: OtherOverrides::Cleared },
        targets,
        holds: fields.get("hold").and_then(|item| targets::holds(reader, item)).unwrap_or_default(),
        preferences: fields.get("preferences").and_then(|item| rollout::preferences(reader, item)).unwrap_or_default(),
        waves: waves.into_iter().map(|(wave, _)| wave).collect(),
        depends_on: depends_on.iter().map(|(name, _)| name.clone()).collect(),
        retain_stacks: fields.boolean("retain_stacks").unwrap_or(false),
        protect: fields.boolean("protect").unwrap_or(false),
        refuse: refuse::codes(reader, fields.get("refuse")),
        on_failure: if fields.choice("on_failure") == Some("rollback") { OnFailure::Rollback } else { OnFailure::Halt },
        is_way_back: false,
        name: name?,
    };
    if let Some(template) = template_of(&spec) {
        check_template(
            context,
            &spec,
            template,
            &Places { set: item, fields: &fields, parameters: &parameters, overrides: &overrides },
        );
    }
    let outputs = [&parameters].into_iter().chain(&overrides).flat_map(Values::outputs).collect();
    Some(DeclaredSet {
        spec,
        place: item.key_place.clone(),
        depends_on,
        outputs,
        unused_defaults: parameters.not_applied,
    })
}

pub fn template_of(spec: &SetSpec) -> Option<&Template> {
    match &spec.ownership.definition.as_ref()?.template {
        TemplateSource::Body(template) => Some(template),
        _ => None,
    }
}

fn depends_on(context: &Context, set: &Item, fields: &Fields) -> Option<Vec<(SetName, Span)>> {
    let (reader, item) = (context.reader, fields.get("depends_on")?);
    let mut names: Vec<(SetName, Span)> =
        reader.each_or_none(item, |each| Some((reader.parse(each)?, each.place.clone())))?;
    // `defaults` may put one set before all the others.
    names.retain(|(name, _)| !(item.inherited && name.as_str() == &*set.key));
    Some(names)
}

struct Places<'a> {
    set: &'a Item,
    fields: &'a Fields<'a>,
    parameters: &'a Values,
    overrides: &'a [Values],
}

impl Places<'_> {
    fn key(&self, name: &str) -> &Span {
        &self.fields.own(name).unwrap_or(self.set).key_place
    }
}

fn check_template(context: &Context, spec: &SetSpec, template: &Template, places: &Places) {
    let reader = context.reader;
    for (subject, problem) in check_against_template(spec, template) {
        let value = match &subject {
            FaultSubject::Parameter(key) => places.parameters.read.get(key),
            FaultSubject::Override { target, key } => {
                places.overrides.get(*target).and_then(|values| values.read.get(key))
            }
            _ => None,
        };
        match (value, subject) {
            (Some((_, item)), _) if !template.parameters().contains_key(&*item.key) => {
                let problem = match nearest(&item.key, template.parameters().keys().map(String::as_str)) {
                    Some(similar) => problem.hint(format!("did you mean {similar}?")),
                    None => problem,
                };
                reader.report(&item.key_place, problem);
            }
            (Some((_, item)), _) if item.is_provisional() => {}
            (Some((_, item)), _) => reader.report(&item.place, problem),
            (None, FaultSubject::Capabilities) => reader.report(places.key("capabilities"), problem),
            (None, FaultSubject::Parameters) if places.parameters.is_partial => {}
            (None, FaultSubject::Parameters) => reader.report(places.key("parameters"), problem),
            (None, _) => reader.report(places.key("template"), problem),
        }
    }
    for (key, (value, item)) in places.overrides.iter().flat_map(|values| &values.read) {
        if let (ValueSpec::AccountTag { default: Some(default), .. }, false) = (value, item.is_provisional()) {
            reader.accept(&item.place, check_text(template, key, default.expose()));
        }
    }
    let model =
        spec.ownership.definition.as_ref().and_then(|definition| definition.permission_model).unwrap_or_default();
    let of_model = template_warnings(&spec.name, model, template);
    of_model.into_iter().chain(Notice::of_template(&spec.name, template)).for_each(|notice| reader.warn(notice));
}
