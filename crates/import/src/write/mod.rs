//! Writes the manifest of what already runs, such that its plan is empty. Nothing here does I/O.

pub(crate) mod cover;
pub(crate) mod definition;
pub(crate) mod layers;
mod selections;
pub(crate) mod set;
pub(crate) mod target;
pub(crate) mod yaml;

use std::collections::BTreeSet;
use std::fmt::Display;

use stackfleet_core::model::{CallAs, MAX_INLINE_TEMPLATE_BYTES, Placement, Region, ServiceId, SetName};

use self::cover::Tree;
pub use self::definition::custom_administration_role;
pub use self::selections::exact_targets;
use self::yaml::{Yaml, flow_map, scalar};
use crate::live::{Live, short_name};

#[derive(Debug, Default)]
pub struct Imported {
    pub manifest: String,
    /// Each path, relative to the manifest, and its text.
    pub templates: Vec<(String, String)>,
    /// What the user should know before the first plan.
    pub notes: Vec<String>,
}

impl Imported {
    pub(crate) fn note(&mut self, set: &SetName, note: impl Display) {
        self.notes.push(format!("{set}: {note}"));
    }

    pub(crate) fn note_size(&mut self, set: &SetName, template: &str, live: &Live) {
        if template.len() > MAX_INLINE_TEMPLATE_BYTES && live.template_bucket.is_none() {
            self.note(
                set,
                "its template is too large to send inline: a run that must send it needs admin.template_bucket",
            );
        }
    }
}

/// A manifest's start, which ends within its `defaults`.
pub(crate) fn head(live: &Live) -> Yaml {
    let mut yaml = Yaml::default();
    yaml.line(0, "version: 1");
    yaml.line(0, "admin:");
    yaml.entry(1, "region", live.region.as_str());
    yaml.entry(1, "account", &live.account.to_string());
    if live.call_as == CallAs::DelegatedAdmin {
        yaml.entry(1, "call_as", "delegated_admin");
    }
    live.template_bucket.iter().for_each(|bucket| yaml.entry(1, "template_bucket", bucket));
    yaml.line(0, "defaults:");
    yaml.line(1, "refuse: [will_fail]");
    yaml
}

pub fn write(live: &Live) -> Imported {
    let (mut imported, mut yaml) = (Imported::default(), head(live));
    let tree = Tree::new(&live.directory);
    for (index, set) in live.sets.iter().enumerate() {
        yaml.line(0, if index == 0 { "\nstack_sets:" } else { "" });
        set::write(&mut yaml, &mut imported, live, &tree, set);
    }
    let dependencies: BTreeSet<_> = live.sets.iter().flat_map(set::dependencies).collect();
    for name in dependencies.iter().filter(|name| live.sets.iter().all(|set| set.name != **name)) {
        yaml.line(0, "");
        yaml.line(1, "# Owned elsewhere, and named here for depends_on.");
        yaml.line(1, &format!("{}: {{ownership: attached, targets: []}}", scalar(name.as_str())));
    }
    for (index, (id, placement)) in live.services.iter().enumerate() {
        yaml.line(0, if index == 0 { "\necs_services:" } else { "" });
        service(&mut yaml, id, placement, &live.region);
    }
    Imported { manifest: yaml.into_text(), ..imported }
}

fn service(yaml: &mut Yaml, id: &ServiceId, placement: &Placement, home: &Region) {
    yaml.key(1, &format!("{}/{}", short_name(&id.cluster), short_name(&id.service)));
    id.region.iter().filter(|region| *region != home).for_each(|region| yaml.entry(2, "region", region.as_str()));
    let rule = |kind: &str, key: &str, detail: &Option<String>| {
        flow_map([("type", kind)].into_iter().chain(detail.as_deref().map(|detail| (key, detail))))
    };
    let strategies = placement.ordered_placement_strategy.iter().map(|each| rule(&each.kind, "field", &each.field));
    let constraints =
        placement.placement_constraints.iter().map(|each| rule(&each.kind, "expression", &each.expression));
    yaml.block_list(2, "ordered_placement_strategy", strategies.collect());
    yaml.block_list(2, "placement_constraints", constraints.collect());
}
