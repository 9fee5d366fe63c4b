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

pub const LIST: &str = "List";
pub const NUMBER: &str = "Number";
pub const TEXT: &str = "Text";
pub const BARE: &str = "Bare";
pub const OCTAL: &str = "010";

/// Has a parameter of each kind that AWS may respell.
pub fn spellings() -> String {
    format!(
        "Description: {MARK}\n\
         Parameters:\n  {LIST}: {{Type: CommaDelimitedList}}\n  {NUMBER}: {{Type: Number}}\n  {TEXT}: {{Type: String}}\n  \
         {BARE}: {{Type: String, Default: {OCTAL}}}\n  {LEVEL}: {{Type: String, Default: {DEFAULT}}}\n\
         Resources:\n  Nothing: {{Type: \"AWS::CloudFormation::WaitConditionHandle\"}}\n\
         Outputs:\n  {TEXT}: {{Value: !Ref {TEXT}}}\n  {LEVEL}: {{Value: !Ref {LEVEL}}}\n"
    )
}

/// [`spellings`] under the transform that builds parameter values into the template.
pub fn transformed() -> String {
    format!("Transform: AWS::LanguageExtensions\n{}", spellings())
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
