use stackfleet_core::diagnostic::WarningCode;
use stackfleet_manifest::{Inputs, Needs};

use crate::support::*;

fn flags(vars: &[(&str, &str)]) -> Inputs {
    Inputs {
        vars: vars.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
        ..Inputs::default()
    }
}

fn with_level(vars: &str, value: &str) -> String {
    one_set(&["template: t.yaml", "targets: []", &format!("parameters: {{Level: '{value}'}}")])
        + &format!("vars: {{{vars}}}")
}

fn level(project: &Project, manifest: &str, inputs: &Inputs) -> String {
    shown(&definition(&project.load(manifest, inputs).unwrap().request.sets[0]).parameters["Level"])
}

#[test]
fn only_our_own_references_are_substituted() {
    let cases = [
        ("${var.a}-${var.a}", "1.10-1.10"),
        ("${var.list}", "x,y"),
        ("<${var.list}>", "<x,y>"),
        ("${var.nested}", "1.10/${var.a}"),
        ("$${var.a} $$${var.a} $$ $", "${var.a} $${var.a} $$ $"),
        (
            "${AWS::Region} ${aws:username} ${org.other} ${ ${var.a",
            "${AWS::Region} ${aws:username} ${org.other} ${ ${var.a",
        ),
        ("${Outer${var.a}}", "${Outer1.10}"),
    ];
    for (typed, wanted) in cases {
        let manifest = with_level("a: 1.10, list: [x, y], nested: '${var.a}/$${var.a}'", typed);
        assert_eq!(level(&Project::new(), &manifest, &Inputs::default()), wanted);
    }
}

#[test]
fn files_override_the_manifest_and_flags_override_files() {
    let project = Project::new();
    let manifest = with_level("a: m, b: m, c: m, d: m", "${var.a} ${var.b} ${var.c} ${var.d}");
    let var_files =
        vec![project.write("1.yaml", "{b: one, c: one, d: one}"), project.write("2.yaml", "{c: two, d: two}")];
    let inputs = Inputs { var_files, ..flags(&[("d", "early"), ("d", "[$${x}, ${var.a}]")]) };
    assert_eq!(level(&project, &manifest, &inputs), "m one two [$${x}, ${var.a}]");
}

#[test]
fn a_variable_can_be_a_list_a_part_of_one_a_map_or_a_key() {
    let manifest = "
version: 1
vars: {stage: test, more: [eu-west-1], tags: {owner: x}}
stack_sets:
  ${var.stage}-logs:
    template: t.yaml
    tags: ${var.tags}
    targets: [{accounts: '${var.accounts}', regions: [us-east-1, '${var.more}']}]
";
    for more in ["eu-west-2, eu-west-3", "[eu-west-2, eu-west-3]"] {
        let inputs = flags(&[("accounts", "012345678901,payments"), ("more", more), ("tags", "{owner: y}")]);
        let set = Project::new().load(manifest, &inputs).unwrap().request.sets.remove(0);
        assert_eq!(set.name.as_str(), "test-logs");
        assert_eq!(texts(&set.targets[0].accounts), ["012345678901", "payments"]);
        assert_eq!(texts(&set.targets[0].regions), ["us-east-1", "eu-west-2", "eu-west-3"]);
        assert_eq!(definition(&set).tags, Some([("owner".into(), "y".into())].into()));
    }
    for empty in ["", "[]"] {
        assert_holds(
            &Project::new().errors(manifest, &flags(&[("accounts", empty)])),
            &["m.yaml:8:26: `accounts` is empty"],
        );
    }
}

#[test]
fn a_variable_that_cannot_be_substituted_is_an_error() {
    let cases = [
        ("stage: x", "${var.stag}", "did you mean `stage`?"),
        ("a: ~", "${var.a}", "--var a=VALUE"),
        ("a: '${var.b}', b: 'x${var.a}'", "${var.a}", "a -> b -> a"),
        ("a: {b: c}", "x${var.a}", "cannot stand within text"),
    ];
    for (vars, typed, wanted) in cases {
        let errors = errors(&with_level(vars, typed));
        assert!(errors.contains(wanted) && errors.lines().count() == 2, "{errors}");
    }
}

#[test]
fn a_misspelt_variable_is_an_error_as_a_flag_and_a_warning_in_a_file() {
    let (project, manifest) = (Project::new(), with_level("stage: prod", "${var.stage}"));
    let errors = project.errors(&manifest, &flags(&[("stag", "hunter2")]));
    assert_eq!(
        errors,
        "--var stag: the manifest neither declares nor uses the variable `stag`\n  hint: did you mean `stage`?"
    );
    let inputs = Inputs { var_files: vec![project.write("v.yaml", "stag: test")], ..Inputs::default() };
    assert_eq!(project.load(&manifest, &inputs).unwrap().warnings[0].code, WarningCode::UnusedVariable);
}

#[test]
fn a_fault_in_a_variable_file_is_placed_there() {
    let project = Project::new();
    let manifest = one_set(&["template: t.yaml", "targets: [{accounts: x, regions: '${var.regions}'}]"]);
    for (text, wanted) in [
        ("regions:\n  - us-east-1\n  - europe", "v.yaml:3:5: \"europe\""),
        ("regions = 1", "v.yaml:1:1: variables must be a map"),
    ] {
        let inputs = Inputs { var_files: vec![project.write("v.yaml", text)], ..Inputs::default() };
        assert_holds(&project.errors(&manifest, &inputs), &[wanted]);
    }
}

#[test]
fn built_ins_that_are_not_given_are_asked_for_and_not_judged() {
    let needs = |keys: &[&str]| {
        let (project, manifest) = (Project::new(), one_set(keys) + "vars: {unused: '${org.id}'}");
        let needs = project.draft(&manifest, &Inputs::default()).unwrap().resolved().err();
        assert_eq!(project.load(&manifest, &Inputs::default()).is_ok(), needs.is_none());
        needs.unwrap_or_default()
    };
    assert_eq!(needs(&["template: t.yaml", "targets: []"]), Needs::default());
    assert_eq!(needs(&["template: ${partition}.yaml", "targets: []"]), Needs { partition: true, ..Needs::default() });
    let keys = [
        "template: t.yaml",
        "parameters: {Token: '${org.id}'}",
        "targets: [{accounts: '${org.management_account}', regions: us-east-1}]",
        "waves: [{accounts: '111111111111'}]",
    ];
    assert_eq!(needs(&keys), Needs { organization: true, ..Needs::default() });
}

#[test]
fn a_flag_that_crosses_the_limit_on_expansion_is_named() {
    let manifest = one_set(&["template: t.yaml", "targets: []", "description: '${var.long}'"]);
    let inputs = Inputs { vars: vec![("long".into(), "x".repeat(33 << 20))], ..Inputs::default() };
    assert_holds(&Project::new().errors(&manifest, &inputs), &["variables expand the manifest to more than"]);
}
