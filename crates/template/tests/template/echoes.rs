//! AWS may answer in another spelling than it was sent.

use stackfleet_template::{Parameter, Schemas, preview_as_written};

use crate::support::*;

fn parameter(declaration: &str) -> Parameter {
    parse(&format!("Resources: {{}}\nParameters: {{P: {{{declaration}}}}}")).parameters()["P"].clone()
}

#[test]
fn a_value_may_come_back_respelled() {
    for (kind, sent, shown, expected) in [
        ("CommaDelimitedList", "a , b", "a,b", true),
        ("CommaDelimitedList", "a, é", "a,?", true),
        ("CommaDelimitedList", "a b", "ab", false),
        ("CommaDelimitedList", "a,b", "a,b,", false),
        ("CommaDelimitedList", "007", "7", false),
        ("List<Number>", "080, 1.50", "80,1.5", true),
        ("String", "a, b", "a,b", false),
        ("String", "Zürich", "Z?rich", true),
        ("String", "Zürich", "Z??rich", true),
        ("String", "Zurich", "Z?rich", false),
        ("String", "Z?rich", "Zürich", false),
        ("String", "1.0", "1", false),
        ("Number", "1.0", "1", true),
        ("Number", "1.00", "1.0", true),
        ("Number", "007", "7", true),
        ("Number", "-.50", "-0.5", true),
        ("Number", "1e3", "1000", true),
        ("Number", "7", "007", false),
        ("Number", "100", "1", false),
        ("Number", "12345678901234567890", "12345678901234567891", false),
    ] {
        assert_eq!(parameter(&format!("Type: {kind}")).may_echo_as(sent, shown), expected, "{kind} {sent} as {shown}");
    }
}

#[test]
fn a_default_is_known_in_any_of_its_spellings() {
    for (declaration, shown, expected) in [
        ("Type: String, Default: 012345670123", "1402433619", true),
        ("Type: String, Default: 012345670123", "012345670123", true),
        ("Type: String, Default: '012345670123'", "1402433619", false),
        ("Type: String, Default: 012345678901", "1.2345678901E10", true),
        ("Type: String, Default: 1.10", "1.1", true),
        ("Type: String, Default: Zürich", "Z?rich", true),
        ("Type: CommaDelimitedList, Default: 'a, b'", "a,b", true),
        ("Type: Number, Default: '1.0'", "1", true),
        ("Type: String", "", false),
    ] {
        assert_eq!(parameter(declaration).is_default(shown), expected, "{declaration} as {shown}");
    }
}

fn queues(names: &[&str]) -> String {
    let queue = |(index, name)| format!("  Q{index}: {{Type: AWS::SQS::Queue, Properties: {{QueueName: {name}}}}}\n");
    format!("Description: «old|new»\nResources:\n{}", names.iter().enumerate().map(queue).collect::<String>())
}

#[test]
fn a_garbled_old_template_shows_only_the_real_edits() {
    let names = [
        "'«Z?rich|Zürich»'",
        "'«??|東京»'",
        "'«??|大阪»'",
        "!Select [«0|1», [«|x, »'«K??ln|Köln»']]",
        "'«Gen?ve|Genf»'",
    ];
    assert_eq!(summary(&edit(&queues(&names))), ["replaces Q4 Yes x6"]);
    // An old text that keeps its accents was not garbled.
    assert_eq!(edit(&queues(&["é", "'«Z?rich|Zürich»'"])).len(), 1);
}

#[test]
fn between_two_files_a_question_mark_is_itself() {
    let [old, new] = sides(&queues(&["'«Z?rich|Zürich»'"]).replace("«old|new»", "same")).map(|text| parse(&text));
    let changes = preview_as_written(Some(&old), Some(&new), &[grid(&[A], &[US])], &Schemas::bundled());
    assert_eq!(summary(&changes.unwrap()), ["replaces Q0 Yes x1"]);
    assert!(new.may_hide_edit(&old) && !new.may_hide_edit(&new));
}

#[test]
fn an_old_value_that_is_an_echo_replaces_nothing() {
    for (declaration, old, new, changes) in [
        ("Type: String", "Z?rich", Some("Zürich"), 0),
        ("Type: String", "Z?rich", Some("Zürich 2"), 1),
        ("Type: Number", "7", Some("007"), 0),
        ("Type: String", "7", Some("007"), 1),
        ("Type: String, Default: '«Z?rich|Zürich»'", "Z?rich", None, 0),
        ("Type: String, Default: 010", "8", None, 0),
        ("Type: String, Default: «010|'010'»", "8", None, 1),
    ] {
        let mut group = grid(&[A], &[US]);
        (group.old, group.new) = (known(&[("P", old)]), known(new.map(|new| ("P", new)).as_slice()));
        let template = format!("Parameters: {{P: {{{declaration}}}}}\n{}", queues(&["!Ref P"]));
        assert_eq!(edit_in(&template, &[group]).len(), changes, "{declaration}: {old} to {new:?}");
    }
}
