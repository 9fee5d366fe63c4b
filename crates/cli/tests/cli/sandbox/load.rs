//! Shaping the sandbox from a file.

use super::FILE;
use crate::harness::*;

const LAB: &str = "organization:
  /: [{name: root, id: 012345678901, management: true}]
  /Research/Lab: [{name: genomics, id: \"300000000001\", tags: {env: prod}}, {name: imaging}, optics]
  /Research/Empty:
";

fn load(project: &Project, text: &str) -> Run {
    project.write("scenario.yaml", text);
    project.run("sandbox load scenario.yaml")
}

fn lab(keys: &str) -> Project {
    let project = Project::new();
    load(&project, LAB).succeeds().prints("4 accounts");
    project.declare_short(keys, "{ous: [/Research], regions: [r1]}");
    let admin = "admin: {account: '012345678901', read_role: Reader}\n";
    project.write_manifest(&(project.read("stackfleet.yaml") + admin));
    project.run("--sandbox apply --yes").succeeds().shows("3 created");
    project
}

#[test]
fn the_organization_is_replaced_or_added_to_and_auto_deployment_follows() {
    let project = lab(AUTO_DEPLOYING);
    load(&project, LAB).succeeds();
    project.run("--sandbox plan").prints("No changes. Checked 3 instances");
    load(&project, "add_accounts: {/Research/Empty: [late], /Elsewhere: [optics]}").succeeds().prints("5 accounts");
    project.run("--sandbox status").prints("late").never_prints("optics");
    project.run("--sandbox plan").prints("No changes. Checked 3 instances");
    load(&project, "organization: {/Research/Lab: [genomics, {name: imaging, state: suspended}]}").prints("3 accounts");
    project.run("--sandbox status").never_prints("late");
    project.declare_short(AUTO_DEPLOYING, "{ous: [/Workloads], regions: [r1]}");
    project.run("--sandbox plan").fails().says("holds: Research");
}

#[test]
fn a_failure_lasts_until_it_is_lifted_and_lets_a_rollback_through() {
    let project = lab(&format!("{SELF_MANAGED}, on_failure: rollback, waves: [{{accounts: [genomics]}}]"));
    load(&project, "failures: [{accounts: [imaging], reason: denied by an SCP}]").succeeds();
    project.edit_template(2);
    for _ in 0..2 {
        project.run("--sandbox apply --yes").fails().shows("denied by an SCP").shows("rolled back");
        project.run("--sandbox status").prints("3 CURRENT");
    }
    load(&project, "failures: [{ous: [/Research], stack_sets: [app], times: 1}]").succeeds();
    project.run("--sandbox apply --yes").fails();
    project.run("--sandbox apply --yes").succeeds();
}

#[test]
fn an_alarm_fires_during_the_bake() {
    let project = lab(SELF_MANAGED);
    project.declare_short(
        "waves: [{accounts: [genomics], bake: 1h, alarms: [errors]}]",
        "{ous: [/Research], regions: [r1]}",
    );
    project.edit_template(2);
    load(&project, "alarms: [{name: errors, accounts: [genomics], after: 20m}]").succeeds();
    project.run("--sandbox apply --yes").fails().says("bakes").shows("errors");
    project.run("--sandbox status").prints("1 CURRENT");
    load(&project, "alarms: []").succeeds();
    project.run("--sandbox apply --yes").succeeds();
}

#[test]
fn drift_and_ssm_values_show() {
    let project = lab(SELF_MANAGED);
    let drift = "drift: [{accounts: [optics], resource: Topic, property: DisplayName, value: by-hand}]";
    load(&project, drift).succeeds();
    project.run("--sandbox drift --detailed-exitcode").exits(2).prints("optics").prints("by-hand");
    load(
        &project,
        "drift: []\nssm: [{name: /level, value: [a, b]}, {name: /key, value: hush-hush, type: SecureString}]",
    )
    .succeeds();
    project.run("--sandbox drift --detailed-exitcode").succeeds();
    project.declare_short("parameters: {Level: {ssm: /level}}", "{ous: [/Research], regions: [r1]}");
    project.run("--sandbox plan").prints("a,b");
    load(&project, "ssm: {/level: high, /key: hush-again}").succeeds();
    project.run("--sandbox plan").prints("high");
    assert_lacks(&project.read(FILE), "hush");
}

#[test]
fn a_mistake_names_its_place_and_changes_nothing() {
    let project = lab(SELF_MANAGED);
    let before = project.read(FILE);
    for (text, words) in [
        ("failures: [{accounts: [imagin]}]", "no account in the sandbox is named"),
        ("failures: [{acounts: [imaging]}]", "did you mean `accounts`"),
        ("failures: [{accounts: []}]", "is empty"),
        ("failures: [{regions: [eu-wset-1]}]", "eu-wset-1"),
        ("failures: [{ous: [/Nowhere]}]", "no account in /Nowhere"),
        ("organization: {Lab: [a]}", "not the path of an OU"),
        ("organization: {/A: [x], /B: [x]}", "listed twice"),
        ("organization: {/A: [{name: x, id: 123}]}", "12 digits"),
        ("organization: {/A: [name:x]}", "space after the colon"),
        ("drift: [{stack_sets: [other]}]", "no stack there"),
        ("drift: [{resource: Queue}]", "they have Topic"),
        ("alarms: [{name: errors, after: soon}]", "soon"),
        ("ssm: [{name: /level}]", "needs the key `value`"),
        ("failures: [{accounts: [imaging]", ""),
    ] {
        load(&project, &format!("add_accounts: {{/New: [fresh]}}\n{text}"))
            .fails()
            .says("scenario.yaml:2:")
            .says(words);
        assert_eq!(project.read(FILE), before, "{text}");
    }
    load(&project, "").fails().says("empty");
    project.run("sandbox load missing.yaml").fails().says("missing.yaml");
}

#[test]
fn a_scenario_of_version_1_loads() {
    let project = lab(SELF_MANAGED);
    load(&project, include_str!("../fixtures/scenario-v1.yaml")).succeeds().prints("5 accounts");
    project.run("--sandbox drift").prints("by-hand");
    project.declare_short("parameters: {Level: {ssm: /level}}", "{ous: [/Research], regions: [r1]}");
    project.run("--sandbox apply --yes").fails().shows("high").shows("denied by an SCP");
}
