//! A hidden value stays hidden in whatever form AWS quotes it, and in the cache.

use stackfleet_testkit::sim::{CellFailure, Failure};

use crate::harness::*;

/// A value, and how AWS may quote it. Every form has `hunter` in it.
const FORMS: [(&str, &str); 6] = [
    ("hunter-whole", "hunter-whole"),
    ("first-item,hunter-item", "hunter-item"),
    ("first-item, hunter-spaced", "[first-item, hunter-spaced]"),
    ("  hunter-trimmed\n", "hunter-trimmed"),
    ("hunter\"quoted\\and\nbroken", r#"hunter\"quoted\\and\nbroken"#),
    ("hunter-Zürich", "hunter-Z?rich"),
];

/// The value goes by turns to the set and to an override. `test` gets the reason that AWS is to give.
fn for_each_form(test: impl Fn(&Project, &str)) {
    for (index, (value, quoted)) in FORMS.into_iter().enumerate() {
        let mut project = Project::with_tree(&[("/X", "a")]);
        project
            .write("template.yaml", TOKEN_TEMPLATE.replace("Token: {Type: String", "Token: {Type: CommaDelimitedList"));
        project.environment.insert("TOKEN", value.into());
        let mut values = ["{Token: {env: TOKEN}}", "{}"];
        values.rotate_left(index % 2);
        let [parameters, overrides] = values;
        let target = format!("{{accounts: [@a], regions: [r1], overrides: {overrides}}}");
        project.declare_short(&format!("parameters: {parameters}"), &target);
        test(&project, &format!("Value {quoted} is not welcome"));
    }
}

#[track_caller]
fn assert_masks(project: &Project, line: &str) {
    project
        .run_command(project.command(line).env("STACKFLEET_LOG", "trace"))
        .shows("is not welcome")
        .never_shows("hunter");
}

#[test]
fn in_apply_and_status() {
    for_each_form(|project, reason| {
        project.aws.fail_cells(CellFailure::new(reason));
        for line in
            ["apply --yes", "apply --yes --format json", "status -v", "status --format json", "status --format html"]
        {
            assert_masks(project, line);
        }
        project.run("plan --destroy --format json").succeeds().never_shows("hunter");
    });
}

#[test]
fn in_destroy_and_the_status_after_it() {
    for_each_form(|project, reason| {
        project.converge();
        project.aws.fail_cells(CellFailure::new(reason));
        assert_masks(project, "destroy --yes --allow-delete --format json");
        assert_masks(project, "status --format json");
        project.run("destroy --yes --allow-delete --verbose").never_shows("hunter");
    });
}

#[test]
fn in_the_status_of_an_instance_that_is_no_longer_declared() {
    for_each_form(|project, reason| {
        project.aws.fail_cells(CellFailure::new(reason));
        project.apply().fails();
        project.write_manifest(&project.read("stackfleet.yaml").replace(R1, R2));
        assert_masks(project, "status --format json");
    });
}

#[test]
fn in_a_call_that_is_refused() {
    for_each_form(|project, reason| {
        project.converge();
        for (line, action) in [
            ("drift", "DetectStackSetDrift"),
            ("drift --format json", "DetectStackSetDrift"),
            ("apply --yes --redeploy", "UpdateStackInstances"),
            ("destroy --yes --allow-delete", "DeleteStackInstances"),
        ] {
            project.aws.fail_every_call(action, Failure::error("ValidationError", reason));
            assert_masks(project, line);
        }
    });
}

#[test]
fn the_cache_loses_an_override_whose_parameter_becomes_hidden() {
    let is_cached = |project: &Project| {
        let holds_it = |file| std::fs::read_to_string(file).unwrap().contains("hunter");
        files_under(&project.path(".stackfleet")).iter().any(holds_it)
    };
    for line in ["apply --yes", "plan", "status"] {
        let project = Project::with_tree(&[("/X", "a b")]);
        project.write("template.yaml", TOKEN_TEMPLATE.replace("NoEcho: true, ", ""));
        project.declare_short(SELF_MANAGED, "{accounts: [@a, @b], regions: [r1], overrides: {Token: hunter-cached}}");
        project.converge();
        project.run("status --refresh full").succeeds();
        assert!(is_cached(&project));
        project.write("template.yaml", TOKEN_TEMPLATE);
        project.run(line).succeeds().never_shows("hunter");
        assert!(!is_cached(&project), "after {line}");
    }
}

#[test]
fn in_what_a_check_prints() {
    let mut project = Project::with_tree(&[("/X", "a b")]);
    project.write("template.yaml", TOKEN_TEMPLATE);
    project.environment.insert("TOKEN", "hunter7".into());
    let keys = "parameters: {Token: {env: TOKEN}}, waves: [{accounts: [@a], check: [printenv, TOKEN]}]";
    project.declare_short(keys, "{accounts: [@a, @b], regions: [r1]}");
    project.apply().succeeds().shows("check | ****").never_shows("hunter");
}
