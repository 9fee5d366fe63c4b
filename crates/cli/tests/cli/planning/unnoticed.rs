//! Changes that could be lost, or go too far, with nothing said.

use std::time::Duration;

use stackfleet_testkit::sim::{AccountState, Behaviour, DEFAULT_SPEED, Faults};

use crate::harness::*;

const BOTH: &str = "{accounts: [@a, @b], regions: [r1]}";
const USES_OUTPUT: &str = "{output: {stack_set: keys, account: @a, region: r1, key: Level}}";

fn with_output_and_secret() -> Project {
    let project = Project::with_tree(&[("/X", "a b")]);
    let template =
        template(1).replace("Resources:", "  Token: {Type: String, NoEcho: true, Default: none}\nResources:");
    project.write("template.yaml", template);
    project
}

#[test]
fn drift_detection_records_no_version_on_cells_that_lack_it() {
    let mut project = with_output_and_secret();
    let target = |version| {
        format!("{{accounts: [@a, @b], regions: [r1], overrides: {{Token: {{env: TOKEN, version: {version}}}}}}}")
    };
    project.environment.insert("TOKEN", "old-secret".into());
    project.declare_short(SELF_MANAGED, &target(1));
    project.converge();
    project.environment.insert("TOKEN", "new-secret".into());
    project.declare_short(SELF_MANAGED, &target(2));
    project.run(&format!("apply --yes --accounts {}", id("a"))).succeeds();
    project.run(&format!("drift --accounts {}", id("a"))).succeeds();
    project.converge();
    assert_eq!(project.deployed_value("b", "Token"), "new-secret");
}

#[test]
fn a_changed_output_reaches_a_hidden_parameter_and_a_hidden_override() {
    let project = with_output_and_secret();
    let targets = format!(
        "{{accounts: [@a], regions: [r1]}}, {{accounts: [@b], regions: [r1], overrides: {{Token: {USES_OUTPUT}}}}}"
    );
    for level in ["first-level", "second-level"] {
        let (producer, consumer) =
            (format!("parameters: {{Level: {level}}}"), format!("parameters: {{Token: {USES_OUTPUT}}}"));
        project.declare_short_sets(&[("keys", &producer, BOTH), (SET, &consumer, &targets)]);
        project.converge();
        assert_eq!([project.deployed_value("a", "Token"), project.deployed_value("b", "Token")], [level; 2]);
    }
}

#[test]
fn a_stack_whose_output_is_in_use_is_not_destroyed_alone() {
    let project = with_output_and_secret();
    project.declare_short_sets(&[
        ("keys", SELF_MANAGED, BOTH),
        (SET, &format!("parameters: {{Level: {USES_OUTPUT}}}"), BOTH),
    ]);
    project.converge();
    project.run("destroy keys --yes --allow-delete").fails().shows("output Level").writes_nothing();
    project.run(&format!("destroy {SET} --yes --allow-delete")).succeeds();
    project.run("destroy keys --yes --allow-delete").succeeds();
}

#[test]
fn an_empty_saved_plan_fails_if_a_cell_has_gone_since() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(SELF_MANAGED, BOTH);
    project.converge();
    project.run("plan --out saved.json").succeeds();
    project.aws.delete_instance(SET, &id("b"), R1).unwrap();
    project.run("apply --yes --plan saved.json").fails().shows(&id("b")).writes_nothing();
}

#[test]
fn an_owner_of_the_root_leaves_another_owners_empty_ou_armed() {
    let project = Project::with_tree(&[("/X", "a"), ("/Empty", "")]);
    project.declare_short(
        &format!("{AUTO_DEPLOYING}, ownership: shared"),
        "{ous: [/], exclude_ous: [/Empty], regions: [r1]}",
    );
    project.converge();
    project.write_short(
        "guest.yaml",
        &format!("stack_sets:\n  {SET}: {{ownership: attached, targets: [{{ous: [/Empty], regions: [r2]}}]}}"),
    );
    project.converge_with("-f guest.yaml");
    project.assert_settled("");
}

#[test]
fn a_protected_set_keeps_a_target_that_is_no_longer_declared() {
    let project = Project::with_tree(&[("/X", "a"), ("/Empty", "")]);
    let keys = format!("{SERVICE_MANAGED}, protect: true");
    project.declare_short(&keys, "{ous: [/X, /Empty], regions: [r1]}");
    project.converge();
    project.declare_short(&keys, "{ous: [/X], regions: [r1]}");
    project.assert_settled("").shows("protect");
}

#[test]
fn a_detach_retains_the_stack_even_if_its_account_reopens_meanwhile() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(SERVICE_MANAGED, BOTH);
    project.converge();
    project.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    project.declare_short(SERVICE_MANAGED, "{accounts: [@a], regions: [r1]}");
    let mut readings = 0;
    project.aws.before_call("ListStackSetOperations", move |aws, _| {
        readings += 1;
        if readings == 2 {
            aws.set_account_state(&id("b"), AccountState::Active).unwrap();
            aws.set_overrides(SET, &id("a"), R1, &[]).unwrap();
        }
    });
    project.run("apply --yes --allow-delete --detach-stuck").succeeds();
    assert_eq!(project.app().retained_stacks.len(), 1);
}

#[test]
fn a_mistyped_tag_key_deletes_nothing() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.aws.tag_account(&id("a"), "environment", "prod").unwrap();
    project.declare_short(SELF_MANAGED, "{ous: [/X], account_tags: {environment: prod}, regions: [r1]}");
    project.converge();
    project.declare_short(SELF_MANAGED, "{ous: [/X], account_tags: {enviroment: prod}, regions: [r1]}");
    project.run("apply --yes --allow-delete").fails().shows("has the tag enviroment").writes_nothing();
}

#[test]
fn a_hold_or_a_narrowing_that_matches_nothing_is_pointed_out() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(SELF_MANAGED, BOTH);
    project.converge();
    project.run("plan --regions sa-east-1").succeeds().shows("match no instance");
    project.declare_short("hold: [{accounts: [@z], reason: mistyped}]", BOTH);
    project.assert_warns("selects_nothing");
}

#[test]
fn a_guests_deletes_are_weighed_against_the_whole_set() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.declare_short("ownership: shared", "");
    project.converge();
    project.aws.create_instances(SET, &["a", "b", "c", "d", "e"].map(id), &REGIONS[..11], &[]).unwrap();
    project.write_short(
        "guest.yaml",
        &format!("stack_sets:\n  {SET}: {{ownership: attached, targets: [{{accounts: [@a], regions: []}}]}}"),
    );
    assert_eq!(project.converge_with("-f guest.yaml").deployed().len(), 11);
}

#[test]
fn a_canarys_id_proves_nothing_of_a_cell_that_it_only_marked_outdated() {
    let project = Project::with_tree(&[("/X", "a b")]);
    let behaviour = Behaviour {
        last_operation_moves_when_marked: true,
        last_operation_moves_on_no_op: false,
        ..Behaviour::default()
    };
    project.aws.set_behaviour(behaviour);
    let host = "{accounts: [@a], regions: [r1]}";
    project.declare_short("ownership: shared", host);
    project.converge();
    project.aws.create_instances(SET, &[id("b")], &[R1], &[("Level", "meddled")]).unwrap();
    project.declare_short("ownership: shared, parameters: {Level: high}, waves: [{accounts: [@a]}]", host);
    project.converge();
    assert!(project.app().cell(&id("b"), R1).unwrap().last_operation_id.starts_with("sf1-def-"));

    let guest = "ownership: attached, targets: [{accounts: [@b], regions: [r1]}]";
    project.write_short("guest.yaml", &format!("stack_sets:\n  {SET}: {{{guest}}}"));
    assert_eq!(project.converge_with("-f guest.yaml").deployed(), ["update b r1"]);
    assert_eq!(project.deployed_value("b", "Level"), "high");
}

#[test]
fn a_mistyped_exclusion_is_pointed_out() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(SELF_MANAGED, "{ous: [/X], exclude_accounts: [@b], regions: [r1]}");
    assert_eq!(project.warnings(), NOTHING);
    project.declare_short(SELF_MANAGED, "{ous: [/X], exclude_accounts: [@z], regions: [r1]}");
    project.assert_warns("selects_nothing");
}

#[test]
fn an_override_set_a_moment_ago_is_seen_though_the_listing_lags() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(SELF_MANAGED, BOTH);
    project.converge();
    project.aws.set_behaviour(Behaviour { instance_reads_can_lag: true, ..Behaviour::default() });
    let stale_for = Duration::from_millis(500).mul_f64(DEFAULT_SPEED);
    let lagging = move || Faults { stale_reads: 1.0, stale_for, ..Faults::default() };
    // The history shows the rival's operation at once, and only the listing lags.
    let mut is_first = true;
    project.aws.before_call("ListStackSetOperations", move |aws, _| {
        aws.set_faults(lagging());
        if std::mem::take(&mut is_first) {
            aws.set_overrides(SET, &id("b"), R1, &[("Level", "meddled")]).unwrap();
        }
        aws.clear_faults();
    });
    project.aws.before_call("ListStackInstances", move |aws, _| aws.set_faults(lagging()));
    project.aws.after_call("ListStackInstances", |aws, _| aws.clear_faults());
    let plan = project.plan("");
    assert_eq!(plan["stack_sets"][0]["instances"]["update"], 1);
    assert_eq!(plan["stack_sets"][0]["operations"][0]["accounts"][0], id("b"));
}

#[test]
fn a_targeted_updates_results_settle_the_cells_that_still_carry_its_id() {
    let project = Project::with_tree(&[("/X", "a b c d e f g h i j k l m n o p q r s t")]);
    project
        .declare_short("hold: [{accounts: [@t], regions: [r1, r2], reason: later}]", "{ous: [/X], regions: [r1, r2]}");
    project.converge();
    project.aws.create_instances(SET, &[id("t")], &[R1], &[]).unwrap();
    project.edit_template(2);
    assert_eq!(project.converge().actions(), ["UpdateStackSet"]);
    project.aws.set_overrides(SET, &id("a"), R1, &[("Level", "meddled")]).unwrap();
    project.forget_cache();

    let run = project.run("plan --format json").succeeds();
    assert_eq!(run.json()["stack_sets"][0]["instances"]["update"], 1);
    assert_eq!(run.calls_of("ListStackSetOperationResults").len(), 1);
    assert!(run.calls_of("DescribeStackInstance").len() <= 2);
    assert!(project.run("plan").calls_of("ListStackSetOperationResults").is_empty(), "the cache keeps the answer");
}
