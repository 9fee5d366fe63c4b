//! Writes the manifest for a configuration. Nothing here does I/O.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{Cell, ObservedDefinition, PermissionModel, SetName};
use stackfleet_template::Template;

use super::accounts::Meant;
use super::targets::write_targets;
use super::values::{Choice, Chooser, Published, Shared};
use super::{BASELINE_SET, Entry, Findings, Origin, Sources};
use crate::live::{Live, LiveSet};
use crate::write::cover::Tree;
use crate::write::definition::{write_live_template, write_settings, write_tags};
use crate::write::yaml::{Yaml, scalar};
use crate::write::{Imported, head, set};

struct Writer<'a> {
    live: &'a Live,
    findings: &'a Findings<'a>,
    partition: &'a str,
    shared: Shared<'a>,
    yaml: Yaml,
    imported: Imported,
    /// CfCT deploys one set after another.
    previous: Option<&'a SetName>,
}

pub(crate) fn write(live: &Live, findings: &Findings, partition: &str) -> Imported {
    let shared = Shared { ssm: &findings.ssm, published: BTreeMap::new(), variables: BTreeMap::new() };
    let (yaml, imported, previous) = Default::default();
    let mut writer = Writer { live, findings, partition, shared, yaml, imported, previous };
    for (entry, sources) in findings.configuration.entries.iter().zip(&findings.sources) {
        writer.entry(entry, sources);
    }
    let Writer { shared, yaml: sets, mut imported, previous, .. } = writer;
    if findings.baseline.is_none() && previous.is_some() {
        let note = format!("there is no set {BASELINE_SET}, so every active member account counts as enrolled");
        imported.notes.push(note);
    }

    let mut yaml = head(live);
    yaml.line(1, "preferences: {max_concurrent: 100%, failure_tolerance: 10%, region_concurrency: parallel}");
    yaml.map(0, "vars_from_ssm", shared.variables.iter().map(|(variable, name)| (variable.as_str(), scalar(name))));
    previous.iter().for_each(|_| yaml.line(0, "\nstack_sets:"));
    Imported { manifest: yaml.into_text() + &sets.into_text(), ..imported }
}

impl<'a> Writer<'a> {
    fn entry(&mut self, entry: &'a Entry, sources: &Sources) {
        let (name, directory) = (&entry.set, &self.live.directory);
        let live = self.live.sets.iter().find(|set| set.name == *name);
        if let Some(why) = obstacle(sources).filter(|_| live.is_none()) {
            return self.imported.note(name, format!("it is left out, since {why}; mend that, and import again"));
        }
        self.previous.iter().for_each(|_| self.yaml.line(0, ""));
        let previous = self.previous.replace(name);
        let is_usual = |set: &&LiveSet| set.observed.definition.permission_model == PermissionModel::SelfManaged;
        if let Some(set) = live.filter(|set| !is_usual(set)) {
            self.imported
                .note(name, "it is service-managed, so it is written from AWS alone, and its entry is not used");
            return set::write(&mut self.yaml, &mut self.imported, self.live, &Tree::new(directory), set);
        }

        self.yaml.key(1, name.as_str());
        let template = self.template(name, sources, live);
        let new = self.new_definition();
        let definition = live.map_or(&new, |set| &set.observed.definition);
        write_settings(&mut self.yaml, definition, self.live.account);
        let mut notes = self.parameters(name, sources, template, live);
        write_tags(&mut self.yaml, definition);
        self.yaml.list(2, "depends_on", previous.map(SetName::as_str));

        let deployed = live.iter().flat_map(|set| set.observed.cells.keys()).map(|cell| cell.account).collect();
        let meant = Meant::of(entry, self.findings, directory, &deployed);
        notes.extend(meant.notes.iter().cloned());
        notes.extend(write_targets(&mut self.yaml, directory, (&meant, &entry.regions), live));
        notes.extend(self.publish(entry, &meant, template, live));
        notes.into_iter().for_each(|note| self.imported.note(name, note));
    }

    /// Gives the template that the set is to have, if it can be read.
    fn template<'t>(
        &mut self,
        name: &SetName,
        sources: &'t Sources,
        live: Option<&'t LiveSet>,
    ) -> Option<&'t Template> {
        let (origin, own) = (&sources.template_origin, sources.template.as_ref());
        let is_live =
            |set: &&LiveSet| own.is_ok_and(|own| own.matches_echo_text(&set.observed.definition.template_body));
        if let Some(set) = live.filter(|set| !is_live(set)) {
            let copy = write_live_template(&mut self.yaml, &mut self.imported, set);
            let why = own.err().cloned().unwrap_or_else(|| format!("{} differs from the live template", origin.name()));
            self.imported.note(name, format!("{why}; the live one is written to {copy}"));
            self.imported.note_size(name, &set.observed.definition.template_body, self.live);
            return set.observed.template.as_deref();
        }
        match (origin, own) {
            (Origin::Path(path), _) => {
                self.yaml.entry(2, "template", path);
                own.iter().for_each(|own| self.imported.note_size(name, own.body(), self.live));
            }
            (Origin::Url(url), _) => {
                // Without its signature, if it has one: stackfleet reads it with its own credentials.
                self.yaml.entry(2, "template_url", if url.contains("Signature=") { origin.name() } else { url });
                own.err()
                    .iter()
                    .for_each(|why| self.imported.note(name, format!("{why}, so its values are not checked")));
            }
        }
        own.ok()
    }

    /// What CfCT gives a set that it creates.
    fn new_definition(&self) -> ObservedDefinition {
        let (partition, account) = (self.partition, self.live.account);
        ObservedDefinition {
            administration_role_arn: Some(format!(
                "arn:{partition}:iam::{account}:role/service-role/AWSControlTowerStackSetRole"
            )),
            execution_role_name: Some("AWSControlTowerExecution".to_owned()),
            capabilities: ["CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"].map(String::from).into(),
            tags: [("AWS_Solutions".to_owned(), "CustomControlTowerStackSet".to_owned())].into(),
            ..ObservedDefinition::default()
        }
    }

    /// Gives the notes.
    fn parameters(
        &mut self,
        set: &SetName,
        sources: &Sources,
        template: Option<&Template>,
        live: Option<&LiveSet>,
    ) -> Vec<String> {
        let (nothing, live) = (BTreeMap::new(), live.map(|set| &set.observed.definition.parameters));
        let meant = sources.values.as_ref().unwrap_or(&nothing);
        let keys: BTreeSet<&String> = match template {
            Some(template) => template.parameters().keys().collect(),
            None => live.map_or(meant.keys().collect(), |live| live.keys().collect()),
        };
        let mut notes = Vec::from_iter(sources.values.as_ref().err().cloned());
        let strays = meant.keys().filter(|key| !keys.contains(key));
        notes
            .extend(strays.map(|key| format!("parameter {key} is left out, since the template has none of that name")));
        let file = match (&sources.parameter_file, &sources.filed) {
            (Some(Origin::Path(path)), Some(filed)) if filed.keys().all(|key| keys.contains(key)) => {
                Some((path, filed))
            }
            (Some(other), _) => {
                notes.push(format!(
                    "{} cannot serve as a parameter_file, so later edits of it are not followed",
                    other.name()
                ));
                None
            }
            (None, _) => None,
        };

        let mut chooser = Chooser { shared: &mut self.shared, set, template, live, notes };
        let (mut written, mut file_gives_any) = (Vec::new(), false);
        for key in keys {
            let filed = file.and_then(|(_, filed)| filed.get(key)?.as_ref());
            let choice = match chooser.choose(key, meant.get(key).map(Vec::as_slice)) {
                Choice::AsMeant(text) if filed != Some(&text) => chooser.inline(key, &text),
                choice => choice,
            };
            match choice {
                Choice::AsMeant(_) => file_gives_any = true,
                Choice::Written(value) => written.push((key.as_str(), value)),
                Choice::Default => {}
            }
        }
        file.iter().filter(|_| file_gives_any).for_each(|(path, _)| self.yaml.entry(2, "parameter_file", path));
        self.yaml.map(2, "parameters", written);
        chooser.notes
    }

    /// Offers the entry's exports to those after it, and gives the notes.
    fn publish(
        &mut self,
        entry: &Entry,
        meant: &Meant,
        template: Option<&Template>,
        live: Option<&LiveSet>,
    ) -> Vec<String> {
        let directory = &self.live.directory;
        let mut accounts = match live {
            Some(set) => set.observed.cells.keys().map(|cell| cell.account).collect(),
            None => meant.accounts(directory),
        };
        accounts.retain(|id| directory.is_active(*id) != Some(false));
        let cell = accounts.first().zip(entry.regions.first()).map(|(account, region)| Cell::new(*account, region));
        let outputs = template.map(Template::output_names).unwrap_or_default();
        let mut notes = Vec::new();
        for export in &entry.exports {
            let (parameter, output) = (&export.parameter, &export.output);
            notes.push(format!(
                "its output {output} is no longer published: nothing refreshes the SSM parameter {parameter}"
            ));
            self.shared.published.remove(parameter);
            if let Some((key, cell)) = outputs.iter().find(|key| key.eq_ignore_ascii_case(output)).zip(cell.clone()) {
                let published = Published {
                    value: self.findings.outputs.get(&entry.set).and_then(|outputs| outputs.get(*key)).cloned(),
                    set: entry.set.clone(),
                    key: (*key).to_owned(),
                    is_only_account: accounts.len() == 1,
                    is_live: live.is_some(),
                    cell,
                };
                self.shared.published.insert(parameter.clone(), published);
            }
        }
        notes
    }
}

/// Why nothing can be written for an entry whose set is not live. An object in S3 may be there by the time of the plan.
fn obstacle(sources: &Sources) -> Option<&String> {
    let is_address = |url: &str| url.chars().all(|c| c.is_ascii_graphic() && !"<>[]{}$".contains(c));
    let may_appear = matches!(&sources.template_origin, Origin::Url(url) if is_address(url));
    sources.template.as_ref().err().filter(|_| !may_appear).or(sources.values.as_ref().err())
}
