//! AWS may answer in another spelling than it was sent.

use stackfleet_template::Parameter;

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
