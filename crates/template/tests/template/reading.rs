use stackfleet_template::Template;

use crate::support::parse;

fn with_value(value: &str) -> Template {
    parse(&format!("Resources:\n  R:\n    Type: A::B::C\n    Properties:\n      P: {value}\n"))
}

#[test]
fn spelling_is_no_change() {
    for (a, b) in [
        ("!Ref X", r#"{"Ref": "X"}"#),
        ("!GetAtt A.Outputs.B", r#"{"Fn::GetAtt": ["A", "Outputs.B"]}"#),
        ("!GetAtt [A, Outputs, B]", r#"{"Fn::GetAtt": "A.Outputs.B"}"#),
        ("!GetAZs", r#"{"Fn::GetAZs": ""}"#),
        ("!If [C, !Sub '${A}', !Condition D]", r#"{"Fn::If": ["C", {"Fn::Sub": "${A}"}, {"Condition": "D"}]}"#),
        ("{b: 1, a: 2012-10-17} # note", r#"{"a": "2012-10-17", "b": "1"}"#),
        ("|\r\n        x\r\n        y\r", r#""x\ny\n""#),
        ("[&x {a: 1}, {<<: *x, b: 2}]", "[{a: 1}, {a: 1, b: 2}]"),
    ] {
        assert!(with_value(a).same_meaning(&with_value(b)), "{a} against {b}");
    }
}

#[test]
fn values_are_compared_in_full() {
    for (a, b) in [
        ("'1.10'", "1.1"),
        ("010", "10"),
        ("12345678901234567890123", "12345678901234567890124"),
        ("!Ref X", "X"),
        ("[a, b]", "[b, a]"),
        ("[ab, c]", "[a, bc]"),
        ("null", "'null'"),
        ("[]", "{}"),
    ] {
        assert!(!with_value(a).same_meaning(&with_value(b)), "{a} against {b}");
    }
}

#[test]
fn an_echo_may_have_lost_its_accents() {
    let ours = with_value("café 😀");
    for echo in ["café 😀", "caf? ?", "caf? ??", "'caf?? ????'"] {
        assert!(ours.matches_echo(&with_value(echo)), "{echo}");
    }
    assert!(!ours.matches_echo(&with_value("cafè 😀")));
    assert!(!with_value("cafe").matches_echo(&with_value("caf?")));
    let ours = with_value("à demain");
    assert!(ours.matches_echo_text(&ours.body().replace('à', "?")));
}

#[test]
fn capabilities_follow_the_resources() {
    for (text, expected) in [
        ("Resources: {R: {Type: AWS::S3::Bucket}}", ""),
        ("Resources: {R: {Type: AWS::IAM::Policy, Properties: {PolicyName: p}}}", "CAPABILITY_IAM"),
        (
            "Resources: {R: {Type: AWS::IAM::Role, Properties: {RoleName: r}}, U: {Type: AWS::IAM::User}}",
            "CAPABILITY_NAMED_IAM",
        ),
        ("Resources: {Fn::Transform: {Name: AWS::Include}}", "CAPABILITY_AUTO_EXPAND"),
        (
            "Transform: AWS::LanguageExtensions\nResources: {Fn::ForEach::L: [X, [a], {'R${X}': {Type: AWS::IAM::Role}}]}",
            "CAPABILITY_AUTO_EXPAND CAPABILITY_IAM",
        ),
    ] {
        assert_eq!(Vec::from_iter(parse(text).required_capabilities()).join(" "), expected, "{text}");
    }
    assert!(parse("Resources: {R: {Type: AWS::IAM::Role}}").missing_capabilities(["CAPABILITY_NAMED_IAM"]).is_empty());
}

#[test]
fn parameters_check_their_values_and_keep_secrets() {
    let template = parse(
        "Resources: {}
Parameters:
  Flag: {Type: String, Default: True, AllowedValues: [True, False]}
  Days: {Type: Number, MinValue: 1, MaxValue: 30}
  Ports: {Type: List<Number>}
  Name: {Type: String, MaxLength: 2}
  Key: {Type: String, NoEcho: 'true', Default: hunter2, AllowedValues: [hunter2]}",
    );
    for (name, value, expected) in [
        ("Flag", "true", None),
        ("Flag", "si", Some(r#"must be one of "True", "False", not "si""#)),
        ("Days", "1.5", None),
        ("Days", "31", Some(r#"must be at most 30, not "31""#)),
        ("Days", "NaN", Some(r#"must be a number, not "NaN""#)),
        ("Ports", "80, x", Some(r#"must be a number, not "x""#)),
        ("Name", "éé", None),
        ("Name", "abc", Some(r#"must be at most 2 characters long, not "abc""#)),
        ("Key", "guess", Some("must be one of its AllowedValues")),
    ] {
        assert_eq!(template.parameters()[name].check(value).err().as_deref(), expected);
    }
    assert!(template.parameters()["Flag"].is_default("true"));
    assert!(!format!("{template:?} {:?}", template.parameters()).contains("hunter2"));
}

#[test]
fn faults_name_their_place() {
    for (text, expected) in [
        ("", "line 1, column 1: the template has no Resources"),
        ("Resources:\n  - A", "line 2, column 3: Resources must be a map, but is a list"),
        ("Resources:\n  A: {}", "line 2, column 3: resource `A` has no Type"),
        ("Resources: {}\nParameters: {P: x}", "line 2, column 14: parameter `P` has no Type"),
        ("Resources: !ref X", "line 1, column 12: unknown tag"),
        ("Parameters: {P: {NoEcho: true, Default: !hunter2 }}", "line 1, column 41: unknown tag"),
    ] {
        assert_eq!(Template::parse(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn changed_policies_and_sections_are_listed() {
    let old = parse("Resources: {A: {Type: T}, B: {Type: T}, Db: {Type: AWS::RDS::DBCluster}}");
    let new = parse(
        "Outputs: {O: {Value: x}}
Resources:
  A: {Type: T, DeletionPolicy: Delete}
  B: {Type: T, DeletionPolicy: Retain}
  Db: {Type: AWS::RDS::DBCluster, DeletionPolicy: Delete}
  New: {Type: T, DeletionPolicy: Retain}",
    );
    assert_eq!(new.deletion_policy_changes(&old), ["B", "Db"]);
    assert_eq!(new.changed_sections(&old), ["Outputs", "Resources"]);
    assert_eq!(Vec::from_iter(new.output_names()), ["O"]);
}

#[test]
fn the_digest_that_names_an_upload_stays() {
    assert_eq!(
        parse("Resources: {}").body_digest(),
        "9c7d0d4d2461731635aa2496e7678f7698ee9201857f99f77e2f67cf0105e892"
    );
}
