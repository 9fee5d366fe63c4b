//! Writes one set.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{count, some_of};
use stackfleet_core::model::{
    AccountId, Cell, CellStatus, MAX_INLINE_TEMPLATE_BYTES, ObservedCell, OuId, PermissionModel, Region, SetName,
};
use stackfleet_core::planner::{DEFAULT_ADMINISTRATION_ROLE, DEFAULT_EXECUTION_ROLE};

use super::Imported;
use super::cover::{Block, Tree};
use super::layers::{Overrides, PREVIOUS, layers};
use super::selections::{STRANDED, Selections, ou_reference};
use super::yaml::{Yaml, comment, scalar};
use crate::live::{Live, LiveSet};

/// Longer lists of accounts go several to a line, without their names.
const MAX_NAMED_ACCOUNTS: usize = 20;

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
        writer.template();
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
        self.imported.notes.push(format!("{}: {note}", self.set.name));
    }

    fn is_service_managed(&self) -> bool {
        self.set.observed.definition.permission_model == PermissionModel::ServiceManaged
    }

    fn template(&mut self) {
        let body = &self.set.observed.definition.template_body;
        let extension = if body.trim_start().starts_with('{') { "json" } else { "yaml" };
        let path = format!("templates/{}.{extension}", self.set.name);
        self.yaml.entry(2, "template", &path);
        if self.set.observed.template.is_none() {
            self.note(format!("AWS returned a template that cannot be read: replace {path} with your own copy"));
        } else if body.contains("??") {
            self.note(format!("AWS returns non-ASCII text as question marks: compare {path} with your own copy"));
        }
        if body.len() > MAX_INLINE_TEMPLATE_BYTES && self.live.template_bucket.is_none() {
            self.note("its template is too large to send inline: set admin.template_bucket before you plan");
        }
        self.imported.templates.push((path, body.clone()));
    }

    fn definition(&mut self) {
        let definition = &self.set.observed.definition;
        if let Some(description) = definition.description.as_deref().filter(|text| !text.is_empty()) {
            self.yaml.entry(2, "description", description);
        }
        if self.is_service_managed() {
            self.yaml.entry(2, "permission_model", "service_managed");
            if definition.auto_deployment.enabled {
                let retains = definition.auto_deployment.retain_stacks_on_account_removal;
                let retain = if retains { ", retain_stacks_on_account_removal: true" } else { "" };
                self.yaml.line(2, &format!("auto_deployment: {{enabled: true{retain}}}"));
            }
        } else {
            let default_role = format!(":iam::{}:role/{DEFAULT_ADMINISTRATION_ROLE}", self.live.account);
            let custom = definition.administration_role_arn.iter().filter(|arn| !arn.ends_with(&default_role));
            custom.for_each(|arn| self.yaml.entry(2, "administration_role_arn", arn));
            let custom = definition.execution_role_name.iter().filter(|name| *name != DEFAULT_EXECUTION_ROLE);
            custom.for_each(|name| self.yaml.entry(2, "execution_role_name", name));
        }
        if definition.managed_execution {
            self.yaml.line(2, "managed_execution: true");
        }
        self.yaml.list(2, "capabilities", &definition.capabilities);
        let parameters = definition.parameters.iter().filter(|(key, _)| self.set.takes(key));
        let parameters =
            parameters.filter_map(|(key, value)| Some((key.as_str(), self.parameter(key, value.as_deref())?)));
        let parameters: Vec<_> = parameters.collect();
        self.yaml.map(2, "parameters", parameters);
        let tags = definition.tags.iter().filter(|(key, _)| !key.starts_with("aws:"));
        self.yaml.map(2, "tags", tags.map(|(key, value)| (key.as_str(), scalar(value))));
        self.yaml.list(2, "depends_on", dependencies(self.set).iter().map(SetName::as_str));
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
            self.accounts("accounts", &selections.stranded);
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

        let mut values = Vec::new();
        for (cell, state) in states {
            for (key, value) in state.overrides.as_deref().into_iter().flatten().filter(|(key, _)| self.set.takes(key))
            {
                values.push((*cell, key.as_str(), value.as_deref().filter(|_| !self.set.is_hidden(key))));
            }
        }
        let layers = layers(states.len(), &values);
        self.yaml.line(2, if base.is_empty() { "targets: []" } else { "targets:" });
        base.iter().for_each(|block| self.target(block, &layers.shared));
        for (overrides, cells) in &layers.on_top {
            selections.layer(cells).iter().for_each(|block| self.target(block, overrides));
        }
    }

    fn target(&mut self, (selection, regions): &Block, overrides: &Overrides) {
        let directory = self.tree.directory;
        let labels = |ous: &BTreeSet<OuId>| {
            ous.iter().map(|ou| ou_reference(directory, ou).to_string()).collect::<BTreeSet<_>>()
        };
        self.yaml.start_element();
        self.yaml.list(4, "ous", labels(&selection.ous));
        self.accounts("accounts", &selection.accounts);
        self.yaml.list(4, "exclude_ous", labels(&selection.exclude_ous));
        self.accounts("exclude_accounts", &selection.exclude_accounts);
        self.yaml.list(4, "regions", regions.iter().map(Region::as_str));
        self.yaml.map(4, "overrides", overrides.clone());
    }

    /// By id, since names can change and need not be unique.
    fn accounts(&mut self, key: &str, accounts: &BTreeSet<AccountId>) {
        let name = |id: &AccountId| self.tree.directory.accounts.get(id).map(|account| comment(&account.name));
        if accounts.len() > MAX_NAMED_ACCOUNTS || accounts.iter().all(|id| name(id).is_none()) {
            return self.yaml.list(4, key, accounts.iter().map(AccountId::to_string));
        }
        let elements = accounts.iter().map(|id| format!("\"{id}\"{}", name(id).unwrap_or_default()));
        self.yaml.block_list(4, key, elements.collect());
    }
}
