//! Seeing the fleet as it stands.

use stackfleet_testkit::sim::CellFailure;

use crate::fleet::*;

/// The words of each line, so that the columns' widths do not matter.
fn rows(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn status_is_one_table_of_effective_values() {
    let fleet = Fleet::new(&[("/X", "a b c")]);
    let targets = "{ous: [/X], regions: [r1]}, {accounts: [a], regions: [r1], overrides: {Level: strict}}, \
                   {accounts: [b], regions: [r1], overrides: {Level: lax}}";
    fleet.declare(SELF_MANAGED, targets);
    fleet.converge();
    let rows = rows(&fleet.run("status").succeeds().writes_nothing().stdout);
    for (account, value) in [("a", "strict*"), ("b", "lax*"), ("c", "basic")] {
        let row = format!("CURRENT 1 {account} ({}) × us-east-1 Level={value}", id(account));
        assert!(rows.contains(&row), "no row {row:?}");
    }
}

#[test]
fn status_lists_every_targeted_ou_even_an_empty_one() {
    let fleet = Fleet::new(&[("/X", "a"), ("/Y", "")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1]}");
    fleet.converge();
    fleet.run("status").succeeds().says("/X, /Y × us-east-1");
}

#[test]
fn status_gives_the_reason_for_a_failure() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare("preferences: {failure_tolerance: 1}", "{ous: [/X], regions: [r1]}");
    fleet.aws.fail_cells(CellFailure::new("Denied by a service control policy").account(&id("b")));
    fleet.run("apply --yes").fails();
    let run = fleet.run("status").says("Denied by a service control policy");
    assert!(rows(&run.stdout).contains(&format!("FAILED 1 b ({}) × us-east-1", id("b"))));
}

#[test]
fn drift_names_the_account_whose_resource_was_edited_by_hand() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    fleet.converge();
    fleet.aws.mark_drifted(SET, &id("a"), R1).unwrap();
    assert_eq!(fleet.run("drift --detailed-exitcode").says(&id("a")).never_says(&id("b")).code, 2);
    fleet.run("status").says("1 DRIFTED");
    fleet.assert_settled("");
}

#[test]
fn escape_sequences_from_aws_reach_no_terminal() {
    let fleet = Fleet::new(&[("/X", "")]);
    fleet.aws.add_account(&id("a"), "prod\u{1b}[2J\u{202e}", "/X").unwrap();
    fleet.declare(SELF_MANAGED, "{ous: [/X], regions: [r1]}");
    fleet.aws.fail_cells(CellFailure::new("no\u{9b}2J\nerror: forged"));
    for command in ["plan", "apply --yes", "status"] {
        let run = fleet.run(command).says("prod\\u{1b}[2J");
        run.never_says("\u{1b}").never_says("\u{9b}").never_says("\u{202e}").never_says("\nerror: forged");
    }
}
