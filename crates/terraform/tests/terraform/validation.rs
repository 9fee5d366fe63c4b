//! `validate` finds bad arguments with no AWS call, and points at each.

use serde_json::Value;

use crate::placement::placement;
use crate::project::*;

on_both_tools!(each_bad_argument_is_reported_on_its_line);

/// Arguments, the words of the line that is pointed at, and words of the error.
const CASES: &[(&str, &str, &str)] = &[
    ("accounts = [012345678901]", "accounts", "leading zeros"),
    ("accounts = []", "accounts", "empty"),
    ("accounts = [\"222222222222\", null]", "accounts", "null"),
    ("regions = [\"europe\"]", "regions", "not a region"),
    ("regions = []", "regions", "empty"),
    ("region = \"us-east\"", "region", "not a region"),
    ("call_as = \"ADMIN\"", "call_as", "SELF or DELEGATED_ADMIN"),
    ("timeouts {\ncreate = \"30\"\n}", "create", "not a duration"),
    ("deployment_targets {\n}", "deployment_targets", "selects no account"),
    ("deployment_targets {\norganizational_unit_ids = [\"Prod\"]\n}", "organizational_unit_ids", "not the id"),
    ("deployment_targets {\naccounts_url = \"list.csv\"\n}", "accounts_url", "s3://"),
    ("accounts = [\"222222222222\"]\ndeployment_targets {\naccounts_url = \"s3://a/b\"\n}", "accounts =", "both"),
    ("deployment_targets {\naccounts = [\"222222222222\"]\naccounts_url = \"s3://a/b\"\n}", "accounts =", "both"),
    (
        "deployment_targets {\naccounts_url = \"s3://a/b\"\naccount_filter_type = \"DIFFERENCE\"\n}",
        "filter",
        "none is given",
    ),
    (
        "deployment_targets {\norganizational_unit_ids = [\"r-ab12\"]\naccount_filter_type = \"ALL\"\n}",
        "filter",
        "UNION",
    ),
    (
        "deployment_targets {\norganizational_unit_ids = [\"r-ab12\"]\naccount_filter_type = \"INTERSECTION\"\n}",
        "filter",
        "selects nothing",
    ),
    ("operation_preferences {\nmax_concurrent_count = 0\n}", "max_concurrent_count", "from 1"),
    ("operation_preferences {\nmax_concurrent_count = 1.1\n}", "max_concurrent_count", "whole number"),
    ("operation_preferences {\nfailure_tolerance_percentage = 101\n}", "percentage", "0 to 100"),
    ("operation_preferences {\nfailure_tolerance_count = 1\nfailure_tolerance_percentage = 1\n}", "count", "both"),
    ("operation_preferences {\nconcurrency_mode = \"soft\"\n}", "concurrency_mode", "SOFT_FAILURE_TOLERANCE"),
    ("operation_preferences {\nregion_order = [\"moon\"]\n}", "region_order", "not a region"),
];

fn each_bad_argument_is_reported_on_its_line(project: Project) {
    let mut cases: Vec<_> =
        CASES.iter().map(|(arguments, line, words)| (resource("NAME", arguments), *line, *words)).collect();
    let ecs = |strategies: &[_], more| placement(strategies, more).replacen("\"web\"", "\"NAME\"", 1);
    cases.extend([
        (resource("NAME", "").replace(SET, "my_set"), "stack_set_name", "contains '_'"),
        (ecs(&[("distinctInstance", None)], ""), "type", "under placement_constraints"),
        (ecs(&[("binpack", Some("disk"))], ""), "field", "cpu or memory"),
        (ecs(&[("random", None); 6], ""), "", "ECS allows 5"),
        (ecs(&[], "placement_constraints { type = \"memberOf\" }"), "", "needs an expression"),
    ]);
    for (index, (configuration, ..)) in cases.iter().enumerate() {
        project.write(&format!("case{index}.tf"), &configuration.replace("NAME", &format!("case{index}")));
    }
    let report: Value = serde_json::from_str(&project.run(&["validate", "-json"]).exits(1).stdout).unwrap();
    for (index, (configuration, line, words)) in cases.iter().enumerate() {
        let is_here = |found: &&Value| found["range"]["filename"] == format!("case{index}.tf");
        let found: Vec<_> = report["diagnostics"].as_array().unwrap().iter().filter(is_here).collect();
        let [error] = found[..] else { panic!("{configuration} gave {found:#?}") };
        let holds = |value: &Value, words| value.as_str().unwrap().contains(words);
        assert!(
            holds(&error["snippet"]["code"], line) && holds(&error["detail"], words),
            "{configuration} gave {error:#}"
        );
    }
    assert_eq!(project.aws.call_count(), 0);
}
