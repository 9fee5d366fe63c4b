use std::fs;
use std::path::{Path, PathBuf};

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{DefinitionSpec, Piece, SetSpec, ValueSpec};
use stackfleet_manifest::{Draft, Inputs, Manifest};
use tempfile::TempDir;

pub const TEMPLATE: &str = "
Parameters:
  Level: {Type: String, Default: basic}
  Size: {Type: Number, Default: 1}
  Token: {Type: String, NoEcho: true, Default: '', MaxLength: 8}
Resources:
  Topic: {Type: AWS::SNS::Topic}
Outputs:
  Arn: {Value: !Ref Topic}
";

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

/// A folder with `t.yaml`, a template.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("t.yaml", TEMPLATE);
        project
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn load(&self, manifest: impl AsRef<[u8]>, inputs: &Inputs) -> Result<Manifest, Problems> {
        Manifest::load(&self.write("m.yaml", manifest), inputs)
    }

    pub fn draft(&self, manifest: impl AsRef<[u8]>, inputs: &Inputs) -> Result<Draft, Problems> {
        Draft::load(&self.write("m.yaml", manifest), inputs)
    }

    /// With paths relative to the folder.
    pub fn errors(&self, manifest: &str, inputs: &Inputs) -> String {
        let problems = self.draft(manifest, inputs).map(drop).expect_err(manifest);
        assert!(problems.0.iter().all(|problem| problem.hint.is_some()), "{problems}");
        problems.to_string().replace(&format!("{}/", self.0.path().display()), "")
    }
}

pub fn load(manifest: &str) -> Manifest {
    Project::new().load(manifest, &Inputs::default()).unwrap_or_else(|problems| panic!("{problems}"))
}

pub fn errors(manifest: &str) -> String {
    Project::new().errors(manifest, &Inputs::default())
}

/// A manifest whose one set, `a`, has these keys, the first of them on line 4.
pub fn one_set(keys: &[&str]) -> String {
    format!("version: 1\nstack_sets:\n  a:\n    {}\n", keys.join("\n    "))
}

pub fn definition(set: &SetSpec) -> &DefinitionSpec {
    set.ownership.definition.as_ref().unwrap()
}

pub fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

pub fn shown(value: &ValueSpec) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.expose().to_owned(),
        Piece::AccountId => "<id>".to_owned(),
        Piece::AccountName => "<name>".to_owned(),
    };
    match value {
        ValueSpec::Text(text) => text.expose().to_owned(),
        ValueSpec::PerAccount(pieces) => pieces.iter().map(piece).collect(),
        ValueSpec::Previous => "<previous>".to_owned(),
        ValueSpec::Output(output) => match output.of(None) {
            Some(output) => format!("<{output}>"),
            None => format!("<own output {} of {}>", output.key, output.stack_set),
        },
        ValueSpec::Ssm(value) => format!("<ssm {}>", value.name),
        ValueSpec::AccountId(account) => format!("<id of {account}>"),
        ValueSpec::Env { name, value, version } => {
            format!("<{name} {:?} {version:?}>", value.as_ref().map(|v| v.expose()))
        }
        ValueSpec::AccountTag { key, default } => format!("<tag {key} {:?}>", default.as_ref().map(|v| v.expose())),
    }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
