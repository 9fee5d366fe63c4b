//! Writes one set.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{count, some_of};
use stackfleet_core::model::{Cell, CellStatus, ObservedCell, PermissionModel, SetName};

use super::Imported;
use super::cover::Tree;
use super::definition::{write_live_template, write_settings, write_tags};
use super::layers::{PREVIOUS, layers};
use super::selections::{STRANDED, Selections};
use super::target::{write_accounts, write_target};
use super::yaml::{Yaml, scalar};
use crate::live::{Live, LiveSet};

/// The sets that AWS auto-deploys before this one.
pub fn dependencies(set: &LiveSet) -> BTreeSet<SetName> {
    let arns = set.observed.definition.auto_deployment_after.iter().filter(|_| !set.share.leaves_definition);
    arns.filter_map(|arn| SetName::from_reference(arn).ok()).collect()
}

pub fn write(yaml: &mut Yaml, imported: &mut Imported, live: &Live, tree: &Tree, set: &LiveSet) {
    let mut writer = SetWriter { yaml, imported, live, tree, set };
    writer.yaml.key(1, set.name.as_str());
    if set.share.leaves_definition {
        writer.yaml.entry(2, "ownership", "attached");
    } else {
        set.share.part.iter().for_each(|_| writer.yaml.entry(2, "ownership", "shared"));
        writer.definition();
    }
    writer.cells();
}

struct SetWriter<'a> {
    yaml: &'a mut Yaml,
    imported: &'a mut Imported,
    live: &'a Live,
    tree: &'a Tree<'a>,
    set: &'a LiveSet,
}

impl SetWriter<'_> {
    fn note(&mut self, note: impl std::fmt::Display) {
        self.imported.note(&self.set.name, note);
    }

    fn is_service_managed(&self) -> bool {
        self.set.observed.definition.permission_model == PermissionModel::ServiceManaged
    }

    fn definition(&mut self) {
        let (set, definition) = (self.set, &self.set.observed.definition);
        write_live_template(self.yaml, self.imported, set);
        self.imported.note_size(&set.name, &definition.template_body, self.live);
        write_settings(self.yaml, definition, self.live.account);
        let parameters = definition.parameters.iter().filter(|(key, _)| set.takes(key));
        let parameters =
            parameters.filter_map(|(key, value)| Some((key.as_str(), self.parameter(key, value.as_deref())?)));
        let parameters: Vec<_> = parameters.collect();
        self.yaml.map(2, "parameters", parameters);
        write_tags(self.yaml, definition);
        self.yaml.list(2, "depends_on", dependencies(set).iter().map(SetName::as_str));
    }

    /// `None` for a parameter at its default.
    fn parameter(&self, key: &str, value: Option<&str>) -> Option<String> {
        let declared = self.set.observed.template.as_ref().and_then(|template| template.parameters().get(key));
        match value {
            Some(value) if declared.is_some_and(|each| !each.no_echo && each.is_default(value)) => None,
            Some(value) if !self.set.is_hidden(key) => Some(scalar(value)),
            _ => Some(PREVIOUS.to_owned()),
        }
    }

    fn cells(&mut self) {
        let (selections, directory) = (Selections::of(self.set, self.tree), self.tree.directory);
        self.targets(&selections);
        if !selections.stranded.is_empty() {
            self.yaml.key(2, "hold");
            self.yaml.start_element();
            write_accounts(self.yaml, directory, "accounts", &selections.stranded);
            self.yaml.entry(4, "reason", STRANDED);
        }

        let is_unfinished = |(cell, state): &&(&Cell, &ObservedCell)| {
            state.status == CellStatus::Outdated && directory.is_active(cell.account) != Some(false)
        };
        let unfinished: Vec<_> = selections.cells.iter().filter(is_unfinished).map(|(cell, _)| cell).collect();
        if !unfinished.is_empty() {
            let cells = count(unfinished.len(), "instance");
            self.note(format!("a plan may show {cells} that AWS has not brought up to date: {}", some_of(unfinished)));
        }
    }

    fn targets(&mut self, selections: &Selections) {
        let (states, base) = (&selections.cells, &selections.base);
        if !self.is_service_managed() && base.iter().any(|(selection, _)| !selection.ous.is_empty()) {
            self.note(
                "it is written by the OUs that its accounts fill, so later plans follow accounts that join or leave",
            );
        }

        let (layers, directory) = (layers(states.len(), &self.set.overrides_of(states)), self.tree.directory);
        self.yaml.line(2, if base.is_empty() { "targets: []" } else { "targets:" });
        base.iter().for_each(|block| write_target(self.yaml, directory, block, &layers.shared));
        for (overrides, cells) in &layers.on_top {
            selections.layer(cells).iter().for_each(|block| write_target(self.yaml, directory, block, overrides));
        }
    }
}
