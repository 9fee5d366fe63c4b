//! `parameter_file`.

use crate::harness::*;

const KEYS: &str = "parameter_file: values.json";
const ONE: &str = "{accounts: [@a], regions: [r1]}";

fn with_file(contents: impl AsRef<[u8]>) -> Project {
    let project = Project::with_tree(&[("/X", "a")]);
    project.write("template.yaml", TOKEN_TEMPLATE);
    project.write("values.json", contents);
    project.declare_short(KEYS, ONE);
    project
}

#[test]
fn every_shape_gives_the_same_values() {
    let list = r#"[{"ParameterKey": "Level", "ParameterValue": "1.10"}, {"ParameterKey": "Label", "ParameterValue": "${a}=b"}]"#;
    let project = with_file(list);
    project.converge();
    assert_eq!([project.deployed_value("a", "Level"), project.deployed_value("a", "Label")], ["1.10", "${a}=b"]);
    for shape in [
        &format!("\u{feff}{}\r\n", list.replace(", ", ",\r\n\t")),
        r#"["Level=1.10", "Label=${a}=b"]"#,
        r#"{"Level": 1.10, "Label": "${a}=b"}"#,
        r#"{"Parameters": {"Level": "1.10", "Label": "${a}=b"}}"#,
        "Level: 1.10\nLabel: ${a}=b\n",
        r#"[{"ParameterKey": "Level", "UsePreviousValue": true}, "Label=${a}=b"]"#,
    ] {
        project.write("values.json", shape);
        project.assert_settled("");
    }
}

#[test]
fn the_sets_own_values_win_and_a_hidden_one_is_not_shown() {
    let project = with_file(r#"{"Level": "filed", "Label": "filed", "Token": "hunter2"}"#);
    project.declare_short(&format!("{KEYS}, parameters: {{Label: own}}"), ONE);
    project.converge().never_shows("hunter2");
    assert_eq!(["Level", "Label", "Token"].map(|key| project.deployed_value("a", key)), ["filed", "own", "hunter2"]);
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    let project = with_file("");
    for (contents, words) in [
        ("", "has no parameters"),
        (r#"[{"ParameterKey": "Level"}]"#, "has no ParameterValue"),
        (r#"["Level=a", "Level=b"]"#, "given twice"),
        (r#"{"Levle": "a"}"#, "Levle"),
        (r#"[{"ParameterKey": "Level", "#, "hint:"),
    ] {
        project.write("values.json", contents);
        project.assert_refuses("apply --yes", &["values.json:1:", words]);
    }
    project.declare_short("parameter_file: gone.json", ONE);
    project.assert_refuses("apply --yes", &["gone.json"]);
}

#[test]
fn a_saved_plan_is_stale_once_the_file_has_changed() {
    let project = with_file(r#"["Level=one"]"#);
    project.run("plan --out plan.json").succeeds();
    project.write("values.json", r#"["Level=two"]"#);
    project.assert_refuses("apply --yes --plan plan.json", &["no longer holds"]);
}
