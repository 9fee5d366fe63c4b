//! Seeing the fleet as it stands.

use stackfleet_testkit::sim::CellFailure;

use crate::harness::*;

/// The words of each line, so that the columns' widths do not matter.
fn rows(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn status_is_one_table_of_effective_values() {
    let project = Project::with_tree(&[("/X", "a b c")]);
    let targets = "{ous: [/X], regions: [r1]}, {accounts: [a], regions: [r1], overrides: {Level: strict}}, \
                   {accounts: [b], regions: [r1], overrides: {Level: lax}}";
    project.declare_short(SELF_MANAGED, targets);
    project.converge();
    let rows = rows(&project.run("status").succeeds().writes_nothing().stdout);
    for (account, value) in [("a", "strict*"), ("b", "lax*"), ("c", "basic")] {
        let row = format!("CURRENT 1 {account} ({}) × us-east-1 Level={value}", id(account));
        assert!(rows.contains(&row), "no row {row:?}");
    }
}

#[test]
fn status_lists_every_targeted_ou_even_an_empty_one() {
    let project = Project::with_tree(&[("/X", "a"), ("/Y", "")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1]}");
    project.converge();
    project.run("status").succeeds().shows("/X, /Y × us-east-1");
}

#[test]
fn status_gives_the_reason_for_a_failure() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short("preferences: {failure_tolerance: 1}", "{ous: [/X], regions: [r1]}");
    project.aws.fail_cells(CellFailure::new("Denied by a service control policy").account(&id("b")));
    project.run("apply --yes").fails();
    let run = project.run("status").shows("Denied by a service control policy");
    assert!(rows(&run.stdout).contains(&format!("FAILED 1 b ({}) × us-east-1", id("b"))));
}

#[test]
fn drift_names_the_account_whose_resource_was_edited_by_hand() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    project.converge();
    project.aws.mark_drifted(SET, &id("a"), R1).unwrap();
    project.run("drift --detailed-exitcode").exits(2).shows(&id("a")).never_shows(&id("b"));
    project.run("status").shows("1 DRIFTED");
    project.assert_settled("");
}

#[test]
fn escape_sequences_from_aws_reach_no_terminal() {
    let project = Project::with_tree(&[("/X", "")]);
    project.aws.add_account(&id("a"), "prod\u{1b}[2J\u{202e}", "/X").unwrap();
    project.declare_short(SELF_MANAGED, "{ous: [/X], regions: [r1]}");
    project.aws.fail_cells(CellFailure::new("no\u{9b}2J\nerror: forged"));
    for command in ["plan", "apply --yes", "status"] {
        let run = project.run(command).shows("prod\\u{1b}[2J");
        run.never_shows("\u{1b}").never_shows("\u{9b}").never_shows("\u{202e}").never_shows("\nerror: forged");
    }
}
