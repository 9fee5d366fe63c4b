//! CfCT's manifest, in either of its versions.

use std::path::{Path, PathBuf};

use stackfleet_core::diagnostic::{Place, Problem};
use stackfleet_core::model::{Region, SetName};
use stackfleet_document::{Decoded, Error, Node};

pub(crate) const SET_PREFIX: &str = "CustomControlTower-";
const FILE_NAMES: [&str; 2] = ["manifest.yaml", "custom-control-tower-configuration/manifest.yaml"];

/// What one version calls things.
struct Keys {
    version: &'static str,
    entries: &'static str,
    template: &'static str,
    accounts: &'static [&'static str],
    ous: &'static [&'static str],
    exports: &'static str,
}

const FIRST: Keys = Keys {
    version: "2020-01-01",
    entries: "cloudformation_resources",
    template: "template_file",
    accounts: &["deploy_to_account"],
    ous: &["deploy_to_ou"],
    exports: "ssm_parameters",
};
const SECOND: Keys = Keys {
    version: "2021-03-15",
    entries: "resources",
    template: "resource_file",
    accounts: &["deployment_targets", "accounts"],
    ous: &["deployment_targets", "organizational_units"],
    exports: "export_outputs",
};
/// An entry's keys in both. CfCT reads neither `description` nor `depends_on`.
const COMMON_KEYS: [&str; 7] =
    ["name", "description", "depends_on", "deploy_method", "parameter_file", "parameters", "regions"];

pub struct Configuration {
    /// The default for its entries.
    pub region: Option<Region>,
    /// The manifest's, which its paths are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) is_first_version: bool,
    /// The stack sets, in the order that CfCT deploys them.
    pub(crate) entries: Vec<Entry>,
    pub(crate) notes: Vec<String>,
}

pub(crate) struct Entry {
    pub set: SetName,
    pub template: String,
    pub parameter_file: Option<String>,
    pub parameters: Vec<(String, Node)>,
    pub accounts: Vec<Node>,
    pub ous: Vec<Node>,
    pub regions: Vec<Region>,
    pub exports: Vec<Export>,
}

/// An output that CfCT copies to SSM.
pub(crate) struct Export {
    pub parameter: String,
    /// In any case.
    pub output: String,
}

impl Configuration {
    /// `path` is the configuration's folder, or its manifest.
    pub fn load(path: &Path) -> Result<Self, Problem> {
        let file = manifest_at(path)?;
        let contents = Decoded::read(&file).map_err(|error| {
            Problem::new(format!("cannot read {}: {error}", file.display())).hint("name the configuration's folder")
        })?;
        let folder = file.parent().unwrap_or(Path::new(""));
        let read = stackfleet_document::parse(&contents.text).and_then(|root| Self::read(&root, folder));
        let mut configuration = read.map_err(|Error { position, message, hint, .. }| {
            Problem::new(message).hint(hint).at(Place::position(file.display(), position.line, position.column))
        })?;
        configuration.notes.extend(contents.warning().map(|warning| format!("{}: {warning}", file.display())));
        if folder.join("add-on").is_dir() {
            let note = "the bundles under add-on/ are not read: import the sets that they made by name";
            configuration.notes.push(note.to_owned());
        }
        Ok(configuration)
    }

    fn read(root: &Node, folder: &Path) -> Result<Self, Error> {
        let keys = [&FIRST, &SECOND].into_iter().find(|keys| text(root, "version") == Some(keys.version));
        let keys = keys.ok_or_else(|| {
            let hint = format!("its `version` must be {} or {}", FIRST.version, SECOND.version);
            let position = root.get("version").unwrap_or(root).position;
            Error::new(position, "this is not a manifest of Customizations for Control Tower", hint)
        })?;
        let mut configuration = Self {
            region: text(root, "region").and_then(|region| region.parse().ok()),
            folder: folder.to_owned(),
            is_first_version: keys.version == FIRST.version,
            entries: Vec::new(),
            notes: Vec::new(),
        };
        configuration.note_top_level(root, keys);
        for policy in list(root, &["organization_policies"]) {
            configuration.note_policy(policy, "scp");
        }
        for node in list(root, &[keys.entries]) {
            let name = required(node, "name")?;
            match required(node, "deploy_method")?.to_ascii_lowercase().as_str() {
                "stack_set" => configuration.add_entry(name, node, root, keys)?,
                method @ ("scp" | "rcp") => configuration.note_policy(node, method),
                method => configuration.notes.push(format!("{name} is left out: CfCT has no deploy_method {method:?}")),
            }
        }
        Ok(configuration)
    }

    fn note_top_level(&mut self, root: &Node, keys: &Keys) {
        const DELETION: &str = "enable_stack_set_deletion";
        if text(root, DELETION).is_some_and(|flag| ["true", "yes", "on"].contains(&&*flag.to_ascii_lowercase())) {
            self.notes.push(format!(
                "{DELETION} is true: set it to false before you remove any entry, or CfCT deletes that set's stacks"
            ));
        }
        let known = ["version", "region", DELETION, "organization_policies", keys.entries];
        self.notes
            .extend(unknown_keys(root, &known).map(|key| format!("`{key}` is no key of this version, and is ignored")));
    }

    fn note_policy(&mut self, node: &Node, kind: &str) {
        let (name, kind) = (text(node, "name").unwrap_or("with no name"), kind.to_uppercase());
        self.notes.push(format!(
            "the policy {name} ({kind}) does not carry over, since it is no stack set: it needs another home"
        ));
    }

    fn add_entry(&mut self, name: &str, node: &Node, root: &Node, keys: &Keys) -> Result<(), Error> {
        let Ok(set) = format!("{SET_PREFIX}{name}").parse::<SetName>() else {
            self.notes.push(format!("{name} is left out: AWS takes only letters, digits and hyphens in a set's name"));
            return Ok(());
        };
        let mut notes = Vec::new();
        let known = [&COMMON_KEYS[..], &[keys.template, keys.accounts[0], keys.ous[0], keys.exports]].concat();
        notes
            .extend(unknown_keys(node, &known).map(|key| format!("`{key}` is no key of this version, and is ignored")));
        if let Some(earlier) = self.entries.iter().position(|entry| entry.set == set) {
            self.entries.remove(earlier);
            notes.push("it has several entries, which undo each other; the last is taken".to_owned());
        }

        let mut regions = Vec::new();
        let own_regions = Some(list(node, &["regions"])).filter(|own| !own.is_empty());
        for written in own_regions.unwrap_or(list(root, &["region"])).iter().map(|it| it.as_str().unwrap_or_default()) {
            match written.trim().parse() {
                Ok(region) => regions.extend((!regions.contains(&region)).then_some(region)),
                Err(_) => notes.push(format!("{written:?} is not a region, and is left out")),
            }
        }
        let parameter = |item: &Node| {
            let missing = || Error::new(item.position, "this parameter has no parameter_value", "add one");
            let key = required(item, "parameter_key")?.to_owned();
            Ok((key, item.get("parameter_value").cloned().ok_or_else(missing)?))
        };
        let mut parameters = list(node, &["parameters"]).iter().map(parameter).collect::<Result<Vec<_>, Error>>()?;
        let mut parameter_file = text(node, "parameter_file").map(String::from);
        if parameter_file.is_some() && !parameters.is_empty() {
            (parameter_file, parameters) = Default::default();
            notes.push(
                "it has both parameter_file and parameters, so CfCT uses neither, and neither is taken".to_owned(),
            );
        }
        let export = |item: &Node| {
            let value = required(item, "value")?;
            let output = value.strip_prefix("$[output_").and_then(|rest| rest.strip_suffix(']')).unwrap_or(value);
            Ok(Export { parameter: required(item, "name")?.to_owned(), output: output.to_owned() })
        };
        self.notes.extend(notes.into_iter().map(|note| format!("{set}: {note}")));
        self.entries.push(Entry {
            template: required(node, keys.template)?.to_owned(),
            accounts: list(node, keys.accounts).to_vec(),
            ous: list(node, keys.ous).to_vec(),
            exports: list(node, &[keys.exports]).iter().map(export).collect::<Result<_, Error>>()?,
            set,
            parameter_file,
            parameters,
            regions,
        });
        Ok(())
    }
}

fn manifest_at(path: &Path) -> Result<PathBuf, Problem> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) && path.is_file() {
        return Err(Problem::new(format!("{} is a zip", path.display())).hint("unpack it, and name its folder"));
    }
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    FILE_NAMES.iter().map(|name| path.join(name)).find(|file| file.is_file()).ok_or_else(|| {
        Problem::new(format!("{} has no manifest.yaml", path.display()))
            .hint("name the folder that holds it, or the file itself")
    })
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    Some(node.get(key)?.as_str()?.trim()).filter(|text| !text.is_empty())
}

fn required<'a>(node: &'a Node, key: &str) -> Result<&'a str, Error> {
    let missing = || Error::new(node.position, format!("this entry has no {key}"), "add it, or check the indentation");
    text(node, key).ok_or_else(missing)
}

/// One value stands for a list of one.
fn list<'a>(node: &'a Node, path: &[&str]) -> &'a [Node] {
    let found = path.iter().try_fold(node, |node, key| node.get(key)).filter(|found| !found.is_null());
    found.map_or(&[], |found| found.as_list().unwrap_or(std::slice::from_ref(found)))
}

fn unknown_keys<'a>(node: &'a Node, known: &'a [&str]) -> impl Iterator<Item = &'a str> {
    node.as_map().unwrap_or_default().iter().map(|entry| &*entry.key).filter(|key| !known.contains(key))
}
