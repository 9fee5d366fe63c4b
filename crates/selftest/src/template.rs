//! The template that the self-test deploys. A wait condition handle is only an address, and costs nothing.

/// Tells the self-test's sets from any other.
pub const MARK: &str = "Made by stackfleet selftest";

pub const LEVEL: &str = "Level";
pub const EXTRA: &str = "Extra";
pub const TOKEN: &str = "Token";
pub const DEFAULT: &str = "default";

pub fn first() -> String {
    with_parameters(&[LEVEL, EXTRA])
}

/// Lacks [`EXTRA`].
pub fn second() -> String {
    with_parameters(&[LEVEL])
}

fn with_parameters(names: &[&str]) -> String {
    let lines = |line: fn(&str) -> String| names.iter().map(|name| line(name)).collect::<String>();
    let parameters = lines(|name| format!("  {name}: {{Type: String, Default: {DEFAULT}}}\n"));
    // CloudFormation may take a change of a parameter that nothing uses for no change.
    let outputs = lines(|name| format!("  {name}: {{Value: !Ref {name}}}\n"));
    // The accent is there to be read back.
    format!(
        "Description: {MARK}, café\n\
         Parameters:\n{parameters}  {TOKEN}: {{Type: String, Default: {DEFAULT}, NoEcho: true}}\n\
         Resources:\n  Nothing: {{Type: \"AWS::CloudFormation::WaitConditionHandle\"}}\n\
         Outputs:\n{outputs}"
    )
}
