use std::path::{Path, PathBuf};

use stackfleet_core::model::{DefinitionSpec, Piece, SetSpec, ValueSpec};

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
        _ => panic!("an import writes no such value"),
    }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
