//! The checks that take more than one set.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{OutputSpec, PermissionModel, SetName, SetSpec};
use stackfleet_core::resolve::dependency_order;

use super::Context;
use super::set::{DeclaredSet, template_of};
use crate::item::{Item, Span};
use crate::reader::{Reader, nearest, suggest};

/// `entries` also has the sets that were too faulty to read.
pub fn check(context: &Context, entries: &[Item], sets: Vec<DeclaredSet>) -> Vec<SetSpec> {
    let reader = context.reader;
    let declared: BTreeSet<&str> = entries.iter().map(|entry| &*entry.key).collect();
    let specs: BTreeMap<&SetName, &SetSpec> = sets.iter().map(|set| (&set.spec.name, &set.spec)).collect();
    let require = |name: &SetName, place: &Span| {
        let is_unsure = || declared.iter().any(|set| !context.needs.ssm.is_empty() && context.needs.may_stand_in(set));
        if !declared.contains(name.as_str()) && !reader.has_given_up() && !is_unsure() {
            let similar = nearest(name.as_str(), declared.iter().copied().take(200));
            let hint = format!(
                "{}for a set that is owned elsewhere, declare it with `ownership: attached` and `targets: []`",
                similar.map(|similar| format!("did you mean `{similar}`? Or, ")).unwrap_or_default()
            );
            reader.error(place, format!("this manifest declares no stack set {name}"), hint);
        }
    };
    for set in &sets {
        set.depends_on.iter().for_each(|(name, place)| require(name, place));
        for (output, place) in &set.outputs {
            require(&output.stack_set, place);
            if let Some(producer) = specs.get(&output.stack_set).filter(|_| !set.spec.is_absent()) {
                check_output(context, output, producer, place);
            }
        }
    }
    check_default_parameters(reader, &sets);

    let (places, specs): (Vec<_>, Vec<_>) = sets.into_iter().map(|set| (set.place, set.spec)).unzip();
    if let Err(cycle) = dependency_order(&specs) {
        let place = places.into_iter().find(|place| place.place() == cycle.place);
        reader.report(&place.unwrap_or_else(|| Span::whole("")), cycle);
    }
    specs
}

fn check_output(context: &Context, output: &OutputSpec, producer: &SetSpec, place: &Span) {
    let (reader, name) = (context.reader, &producer.name);
    if producer.is_absent() {
        let hint = "give a value of its own here first, or keep that set";
        return reader.error(place, format!("stack set {name} is `absent`, so it will have no outputs"), hint);
    }
    // A macro can add outputs.
    if let Some(names) = template_of(producer).filter(|template| !template.uses_transform()).map(|t| t.output_names())
        && !names.contains(output.key.as_str())
    {
        let hint = match names.is_empty() {
            true => "add it to the template's Outputs".to_owned(),
            false => suggest(&output.key, names.iter().copied(), "its outputs are"),
        };
        reader.error(place, format!("the template of {name} has no output {:?}", output.key), hint);
    }
    let model = producer.ownership.definition.as_ref().and_then(|definition| definition.permission_model);
    if model == Some(PermissionModel::ServiceManaged) && context.admin.read_role.is_none() {
        let account = output.account.as_ref().map_or("each account".to_owned(), |account| format!("account {account}"));
        let message = format!("{name} is service-managed, so reading its outputs in {account} needs a role");
        reader.error(place, message, "set admin.read_role to the name of a role in that account that you may assume");
    }
}

/// A default that fits some templates is left out of the others. One that fits none is a slip.
fn check_default_parameters(reader: &Reader, sets: &[DeclaredSet]) {
    let given =
        sets.iter().filter_map(|set| set.spec.ownership.definition.as_ref()).flat_map(|each| each.parameters.keys());
    let mut accounted_for: BTreeSet<&str> = given.map(String::as_str).collect();
    for item in sets
        .iter()
        .flat_map(|set| &set.unused_defaults)
        .filter(|item| accounted_for.insert(&item.key) && !reader.has_given_up())
    {
        let known =
            sets.iter().filter_map(|set| template_of(&set.spec)).flat_map(|template| template.parameters().keys());
        let hint = match nearest(&item.key, known.map(String::as_str).take(1000)) {
            Some(similar) => format!("did you mean {similar}?"),
            None => "remove it from defaults".to_owned(),
        };
        reader.error(&item.key_place, format!("no set's template has a parameter {:?}", item.key), hint);
    }
}
