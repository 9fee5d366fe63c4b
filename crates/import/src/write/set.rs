//! Writes one set.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{count, some_of};
use stackfleet_core::model::{
    AccountId, Cell, CellStatus, ObservedCell, OuId, OuTarget, PermissionModel, Region, SetName,
};

use super::Imported;
use super::cover::{Block, Rules, Tree, cover};
use super::definition::{write_live_template, write_settings, write_tags};
use super::layers::{PREVIOUS, layers};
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
        let (set, directory) = (self.set, self.tree.directory);
        let is_ours = |cell: &Cell| set.share.part.as_ref().is_none_or(|part| part.accounts.contains(&cell.account));
        // A service-managed set cannot declare an account that has left the organization.
        let has_left = |cell: &Cell| self.is_service_managed() && !directory.accounts.contains_key(&cell.account);
        let (stranded, cells): (Vec<_>, Vec<_>) =
            set.observed.cells.iter().filter(|(cell, _)| is_ours(cell)).partition(|(cell, _)| has_left(cell));
        self.targets(&cells);
        if !stranded.is_empty() {
            self.yaml.key(2, "hold");
            self.yaml.start_element();
            write_accounts(self.yaml, directory, "accounts", &stranded.iter().map(|(cell, _)| cell.account).collect());
            self.yaml.entry(4, "reason", "no longer in the organization");
        }

        let is_unfinished = |(cell, state): &&(&Cell, &ObservedCell)| {
            state.status == CellStatus::Outdated && directory.is_active(cell.account) != Some(false)
        };
        let unfinished: Vec<_> = cells.iter().filter(is_unfinished).map(|(cell, _)| cell).collect();
        if !unfinished.is_empty() {
            let cells = count(unfinished.len(), "instance");
            self.note(format!("a plan may show {cells} that AWS has not brought up to date: {}", some_of(unfinished)));
        }
    }

    fn targets(&mut self, states: &[(&Cell, &ObservedCell)]) {
        let (part, directory) = (self.set.share.part.as_ref(), self.tree.directory);
        let is_ours = |ou: &OuId| part.is_none_or(|part| directory.lineage(ou).any(|above| part.ous.contains(above)));
        let armed: BTreeSet<_> = self.set.observed.armed.iter().filter(|target| is_ours(&target.ou)).cloned().collect();
        let service_managed = self.is_service_managed();
        let may_name = |ou: &OuId, region: &Region| {
            let is_armed = |above: &OuId| armed.contains(&OuTarget { ou: above.clone(), region: region.clone() });
            is_ours(ou) && (!service_managed || directory.lineage(ou).any(is_armed))
        };
        let rules = Rules { tree: self.tree, armed: &armed, may_name: &may_name, passed_over: &self.passed_over() };
        let base = cover(&states.iter().map(|(cell, _)| (*cell).clone()).collect(), &rules);
        if !service_managed && base.iter().any(|(selection, _)| !selection.ous.is_empty()) {
            self.note(
                "it is written by the OUs that its accounts fill, so later plans follow accounts that join or leave",
            );
        }

        let layers = layers(states.len(), &self.set.overrides_of(states));
        self.yaml.line(2, if base.is_empty() { "targets: []" } else { "targets:" });
        base.iter().for_each(|block| write_target(self.yaml, directory, block, &layers.shared));

        // A layer must not select accounts, present or future, that the targets below it do not.
        let is_declared = |ou: &OuId, region: &Region| {
            let names = |(selection, regions): &Block| {
                regions.contains(region) && directory.lineage(ou).any(|above| selection.ous.contains(above))
            };
            base.iter().any(names)
        };
        let rules = Rules { armed: &BTreeSet::new(), may_name: &is_declared, ..rules };
        for (overrides, cells) in &layers.on_top {
            cover(cells, &rules).iter().for_each(|block| write_target(self.yaml, directory, block, overrides));
        }
    }

    fn passed_over(&self) -> BTreeSet<AccountId> {
        let directory = self.tree.directory;
        let with_cells: BTreeSet<_> = self.set.observed.cells.keys().map(|cell| cell.account).collect();
        let inactive = directory.accounts.iter().filter(|(_, account)| !account.active).map(|(id, _)| *id);
        let management = directory.management_account().filter(|_| self.is_service_managed());
        inactive.chain(management).filter(|account| !with_cells.contains(account)).collect()
    }
}
