//! CloudFormation reads YAML 1.1, and takes the last of two equal keys.

use stackfleet_template::{RemarkKind, Template};

use crate::support::*;

fn queue(name: &str) -> String {
    format!("Resources:\n  Q:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: {name}\n")
}

fn remarks(template: &Template) -> Vec<&str> {
    template.remarks().iter().map(|remark| remark.message.as_str()).collect()
}

#[test]
fn quotes_are_a_change_where_the_bare_value_is_altered() {
    for (typed, read) in [
        ("012345670123", "1402433619"),
        ("00", "0"),
        ("-0x1F", "-31"),
        ("0b101", "5"),
        ("1_000", "1000"),
        ("+4420", "4420"),
        ("22:22", "1342"),
        ("1:30.5", "90.5"),
        ("1.10", "1.1"),
        (".5", "0.5"),
        ("1.5e+3", "1500.0"),
        ("NO", "false"),
        ("on", "true"),
    ] {
        let (bare, quoted) = (parse(&queue(typed)), parse(&queue(&format!("'{typed}'"))));
        assert!(!bare.same_meaning(&quoted) && bare.digest() != quoted.digest(), "{typed}");
        assert!(bare.same_meaning(&parse(&queue(&format!("'{read}'")))), "{typed}");
        assert!(remarks(&bare)[0].contains(&format!("{typed} as {read}:")) && quoted.remarks().is_empty(), "{typed}");
        let changes = edit(&queue(&format!("«{typed}|'{typed}'»")));
        assert_eq!(summary(&changes), ["replaces Q Yes x6"]);
        assert_eq!(changes[0].properties[0].old.as_deref(), Some(read));
    }
}

#[test]
fn quotes_are_no_change_where_it_is_read_as_typed() {
    let alike = "0 80 -1 1.0 0.25 true y 2012-10-17 1.2.3 10.0.0.0/8 03:00 1:60 0x 0o7 . _1 e3 123456789012";
    for typed in alike.split(' ').chain(["9".repeat(50).as_str()]) {
        let (bare, quoted) = (parse(&queue(typed)), parse(&queue(&format!("'{typed}'"))));
        assert!(bare.same_meaning(&quoted) && bare.digest() == quoted.digest() && bare.remarks().is_empty(), "{typed}");
    }
    assert!(parse(&queue("!Sub 010")).same_meaning(&parse(&queue("{Fn::Sub: '010'}"))));
    assert!(parse(&queue("!!str 010")).same_meaning(&parse(&queue("'010'"))));
}

#[test]
fn a_capital_true_is_the_boolean_and_keeps_its_digest() {
    let [capital, quoted, plain] = ["True", "'True'", "true"].map(|name| parse(&queue(name)));
    assert!(capital.same_meaning(&plain) && !capital.same_meaning(&quoted) && capital.remarks().is_empty());
    assert_eq!(capital.digest(), quoted.digest());
}

#[test]
fn quotes_around_a_value_that_readers_disagree_on_may_be_a_change() {
    for typed in ["012345678901", "1e3"] {
        assert!(remarks(&parse(&queue(typed)))[0].contains("may read"));
        assert_eq!(summary(&edit(&queue(&format!("«{typed}|'{typed}'»")))), ["may replace Q Unknown x6"]);
        assert!(edit(&format!("Description: «a|b»\n{}", queue(typed))).is_empty());
    }
}

#[test]
fn defaults_mappings_and_conditions_are_read_alike() {
    for (sections, name) in [
        ("Parameters: {P: {Type: String, Default: «010|'010'»}}", "!Ref P"),
        ("Mappings: {M: {k: {v: «010|'010'»}}}", "!FindInMap [M, k, v]"),
        ("Conditions: {C: !Equals [«010|'010'», '8']}", "!If [C, a, b]"),
        ("Mappings: {M: {012345678901: {v: «a|b»}}}", "!FindInMap [M, 012345678901, v]"),
        ("Conditions: {C: !Equals [012345678901, '«012345678901|x»']}", "!If [C, a, b]"),
        ("Conditions: {No: !Equals [a, «a|b»]}", "!If [No, a, b]"),
        ("Mappings: {M: {Yes: {v: «a|b»}}}", "!FindInMap [M, 'Yes', v]"),
    ] {
        assert_eq!(summary(&edit(&format!("{sections}\n{}", queue(name)))), ["replaces Q Yes x6"], "{sections}");
    }
    let [bare, quoted] = sides("Resources: {}\nMappings: {M: {«010|'010'»: {v: a}}}").map(|text| parse(&text));
    assert_eq!((quoted.changed_sections(&bare), bare.remarks().len()), (vec!["Mappings".to_owned()], 1));
}

#[test]
fn a_hidden_default_is_warned_of_but_not_quoted() {
    let template = parse("Resources: {}\nParameters: {Pin: {Type: String, NoEcho: yes, Default: 0777}}");
    let [remark] = remarks(&template)[..] else { panic!("{:?}", template.remarks()) };
    assert!(!remark.contains("777") && !remark.contains("511"));
}

#[test]
fn the_last_of_two_equal_keys_counts() {
    let template = parse(&queue("a\n      QueueName: b"));
    assert!(template.same_meaning(&parse(&queue("b"))));
    assert_eq!(template.remarks()[0].kind, RemarkKind::RepeatedKey);
    assert!(remarks(&template)[0].contains("`QueueName` is also on line 5"));
}
