//! The set `app`, with a template that comes in editions, declared by account ids.

use stackfleet_testkit::sim::{SetSnapshot, Simulator};

use super::Project;

/// The set that most tests declare.
pub const SET: &str = "app";

pub const A: &str = "300000000001";
pub const B: &str = "300000000002";
pub const C: &str = "300000000003";
pub const R1: &str = "us-east-1";
pub const R2: &str = "eu-west-1";
pub const REGIONS: [&str; 17] = [
    R1,
    R2,
    "us-east-2",
    "us-west-1",
    "us-west-2",
    "ca-central-1",
    "sa-east-1",
    "eu-west-2",
    "eu-west-3",
    "eu-central-1",
    "eu-north-1",
    "ap-south-1",
    "ap-northeast-1",
    "ap-northeast-2",
    "ap-northeast-3",
    "ap-southeast-1",
    "ap-southeast-2",
];

/// Editions differ in a property that updates in place.
pub fn template(edition: u32) -> String {
    format!(
        "Parameters:
  Level: {{Type: String, Default: basic}}
Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: !Sub edition-{edition}-${{Level}}
Outputs:
  Level: {{Value: !Ref Level}}
"
    )
}

/// The first three are A, B and C.
pub fn accounts(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("3{number:011}")).collect()
}

fn list(items: &[impl AsRef<str>]) -> String {
    format!("{:?}", items.iter().map(AsRef::as_ref).collect::<Vec<_>>())
}

pub fn target(accounts: &[impl AsRef<str>], regions: &[&str]) -> String {
    format!("{{accounts: {}, regions: {}}}", list(accounts), list(regions))
}

pub fn target_at_level(accounts: &[impl AsRef<str>], regions: &[&str], level: &str) -> String {
    format!("{{accounts: {}, regions: {}, overrides: {{Level: {level}}}}}", list(accounts), list(regions))
}

/// An entry of `stack_sets`, with `keys` as further lines.
pub fn set(name: &str, targets: &[String], keys: &[&str]) -> String {
    let keys: String = keys.iter().map(|line| format!("    {line}\n")).collect();
    format!("  {name}:\n    template: template.yaml\n    targets: [{}]\n{keys}", targets.join(", "))
}

/// What an instance's stack really has for a parameter.
pub fn stack_parameter(aws: &Simulator, set: &str, account: &str, region: &str, key: &str) -> String {
    aws.stack_set(set).unwrap().cell(account, region).unwrap().stack.as_ref().unwrap().parameters[key].clone()
}

impl Project {
    /// With the first edition in template.yaml, and no manifest.
    pub fn new() -> Self {
        let project = Self::empty();
        project.edit_template(1);
        project
    }

    /// With `app` deployed, and the logs cleared.
    pub fn deployed(targets: &[String], keys: &[&str]) -> Self {
        let project = Self::new();
        project.declare(targets, keys);
        project.apply().succeeds();
        project.aws.clear_logs();
        project
    }

    pub fn edit_template(&self, edition: u32) {
        self.write("template.yaml", template(edition));
    }

    /// Writes a manifest with `app` alone.
    pub fn declare(&self, targets: &[String], keys: &[&str]) {
        self.declare_sets(&[set(SET, targets, keys)]);
    }

    pub fn declare_sets(&self, sets: &[String]) {
        self.write_manifest(&format!("version: 1\nstack_sets:\n{}", sets.concat()));
    }

    pub fn app(&self) -> SetSnapshot {
        self.aws.stack_set(SET).expect("the set exists")
    }

    /// The account of each instance of `app` whose stack runs this edition.
    pub fn on_edition(&self, edition: u32) -> Vec<String> {
        let cells = self.app().cells.into_iter();
        let runs_it = |template_body: &str| template_body == template(edition);
        cells
            .filter(|(_, cell)| cell.stack.as_ref().is_some_and(|stack| runs_it(&stack.template)))
            .map(|(key, _)| key.0)
            .collect()
    }
}
