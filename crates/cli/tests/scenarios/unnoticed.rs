//! Changes that could be lost, or go too far, with nothing said.

use std::time::Duration;

use stackfleet_testkit::sim::{AccountState, Behaviour, DEFAULT_SPEED, Faults};

use crate::fleet::{AUTO_DEPLOYING, Fleet, NOTHING, R1, SELF_MANAGED, SERVICE_MANAGED, SET, TEMPLATE, id};

const BOTH: &str = "{accounts: [@a, @b], regions: [r1]}";
const USES_OUTPUT: &str = "{output: {stack_set: keys, account: @a, region: r1, key: Level}}";

fn with_output_and_secret() -> Fleet {
    let fleet = Fleet::new(&[("/X", "a b")]);
    let template = TEMPLATE.replace("Resources:", "  Token: {Type: String, NoEcho: true, Default: none}\nResources:");
    fleet.write("template.yaml", &format!("{template}Outputs:\n  Level: {{Value: !Ref Level}}\n"));
    fleet
}

#[test]
fn drift_detection_records_no_version_on_cells_that_lack_it() {
    let mut fleet = with_output_and_secret();
    let target = |version| {
        format!("{{accounts: [@a, @b], regions: [r1], overrides: {{Token: {{env: TOKEN, version: {version}}}}}}}")
    };
    fleet.environment.insert("TOKEN", "old-secret".into());
    fleet.declare(SELF_MANAGED, &target(1));
    fleet.converge();
    fleet.environment.insert("TOKEN", "new-secret".into());
    fleet.declare(SELF_MANAGED, &target(2));
    fleet.run(&format!("apply --yes --accounts {}", id("a"))).succeeds();
    fleet.run(&format!("drift --accounts {}", id("a"))).succeeds();
    fleet.converge();
    assert_eq!(fleet.deployed_value("b", "Token"), "new-secret");
}

#[test]
fn a_changed_output_reaches_a_hidden_parameter_and_a_hidden_override() {
    let fleet = with_output_and_secret();
    let targets = format!(
        "{{accounts: [@a], regions: [r1]}}, {{accounts: [@b], regions: [r1], overrides: {{Token: {USES_OUTPUT}}}}}"
    );
    for level in ["first-level", "second-level"] {
        let (producer, consumer) =
            (format!("parameters: {{Level: {level}}}"), format!("parameters: {{Token: {USES_OUTPUT}}}"));
        fleet.declare_sets(&[("keys", &producer, BOTH), (SET, &consumer, &targets)]);
        fleet.converge();
        assert_eq!([fleet.deployed_value("a", "Token"), fleet.deployed_value("b", "Token")], [level; 2]);
    }
}

#[test]
fn a_stack_whose_output_is_in_use_is_not_destroyed_alone() {
    let fleet = with_output_and_secret();
    fleet.declare_sets(&[("keys", SELF_MANAGED, BOTH), (SET, &format!("parameters: {{Level: {USES_OUTPUT}}}"), BOTH)]);
    fleet.converge();
    fleet.run("destroy keys --yes --allow-delete").fails().says("output Level").writes_nothing();
    fleet.run(&format!("destroy {SET} --yes --allow-delete")).succeeds();
    fleet.run("destroy keys --yes --allow-delete").succeeds();
}

#[test]
fn an_empty_saved_plan_fails_if_a_cell_has_gone_since() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(SELF_MANAGED, BOTH);
    fleet.converge();
    fleet.run("plan --out saved.json").succeeds();
    fleet.aws.delete_instance(SET, &id("b"), R1).unwrap();
    fleet.run("apply --yes --plan saved.json").fails().says(&id("b")).writes_nothing();
}

#[test]
fn an_owner_of_the_root_leaves_another_owners_empty_ou_armed() {
    let fleet = Fleet::new(&[("/X", "a"), ("/Empty", "")]);
    fleet.declare(&format!("{AUTO_DEPLOYING}, ownership: shared"), "{ous: [/], exclude_ous: [/Empty], regions: [r1]}");
    fleet.converge();
    fleet.manifest(
        "guest.yaml",
        &format!("stack_sets:\n  {SET}: {{ownership: attached, targets: [{{ous: [/Empty], regions: [r2]}}]}}"),
    );
    fleet.converge_with("-f guest.yaml");
    fleet.assert_settled("");
}

#[test]
fn a_protected_set_keeps_a_target_that_is_no_longer_declared() {
    let fleet = Fleet::new(&[("/X", "a"), ("/Empty", "")]);
    let keys = format!("{SERVICE_MANAGED}, protect: true");
    fleet.declare(&keys, "{ous: [/X, /Empty], regions: [r1]}");
    fleet.converge();
    fleet.declare(&keys, "{ous: [/X], regions: [r1]}");
    fleet.assert_settled("").says("protect");
}

#[test]
fn a_detach_retains_the_stack_even_if_its_account_reopens_meanwhile() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(SERVICE_MANAGED, BOTH);
    fleet.converge();
    fleet.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    fleet.declare(SERVICE_MANAGED, "{accounts: [@a], regions: [r1]}");
    let mut readings = 0;
    fleet.aws.before_call("ListStackSetOperations", move |aws, _| {
        readings += 1;
        if readings == 2 {
            aws.set_account_state(&id("b"), AccountState::Active).unwrap();
            aws.set_overrides(SET, &id("a"), R1, &[]).unwrap();
        }
    });
    fleet.run("apply --yes --allow-delete --detach-stuck").succeeds();
    assert_eq!(fleet.set().retained_stacks.len(), 1);
}

#[test]
fn a_mistyped_tag_key_deletes_nothing() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.aws.tag_account(&id("a"), "environment", "prod").unwrap();
    fleet.declare(SELF_MANAGED, "{ous: [/X], account_tags: {environment: prod}, regions: [r1]}");
    fleet.converge();
    fleet.declare(SELF_MANAGED, "{ous: [/X], account_tags: {enviroment: prod}, regions: [r1]}");
    fleet.run("apply --yes --allow-delete").fails().says("has the tag enviroment").writes_nothing();
}

#[test]
fn a_hold_or_a_narrowing_that_matches_nothing_is_pointed_out() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(SELF_MANAGED, BOTH);
    fleet.converge();
    fleet.run("plan --regions sa-east-1").succeeds().says("match no instance");
    fleet.declare("hold: [{accounts: [@z], reason: mistyped}]", BOTH);
    fleet.assert_warns("selects_nothing");
}

#[test]
fn a_guests_deletes_are_weighed_against_the_whole_set() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let regions: Vec<String> = (1..=11).map(|number| format!("eu-west-{number}")).collect();
    fleet.declare("ownership: shared", "");
    fleet.converge();
    fleet.aws.create_instances(SET, &["a", "b", "c", "d", "e"].map(id), &regions, &[]).unwrap();
    fleet.manifest(
        "guest.yaml",
        &format!("stack_sets:\n  {SET}: {{ownership: attached, targets: [{{accounts: [@a], regions: []}}]}}"),
    );
    assert_eq!(fleet.converge_with("-f guest.yaml").deployed.len(), 11);
}

#[test]
fn a_canarys_id_proves_nothing_of_a_cell_that_it_only_marked_outdated() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    let behaviour = Behaviour {
        last_operation_moves_when_marked: true,
        last_operation_moves_on_no_op: false,
        ..Behaviour::default()
    };
    fleet.aws.set_behaviour(behaviour);
    let host = "{accounts: [@a], regions: [r1]}";
    fleet.declare("ownership: shared", host);
    fleet.converge();
    fleet.aws.create_instances(SET, &[id("b")], &[R1], &[("Level", "meddled")]).unwrap();
    fleet.declare("ownership: shared, parameters: {Level: high}, waves: [{accounts: [@a]}]", host);
    fleet.converge();
    assert!(fleet.set().cell(&id("b"), R1).unwrap().last_operation_id.starts_with("sf1-def-"));

    let guest = "ownership: attached, targets: [{accounts: [@b], regions: [r1]}]";
    fleet.manifest("guest.yaml", &format!("stack_sets:\n  {SET}: {{{guest}}}"));
    assert_eq!(fleet.converge_with("-f guest.yaml").deployed, ["update b r1"]);
    assert_eq!(fleet.deployed_value("b", "Level"), "high");
}

#[test]
fn a_mistyped_exclusion_is_pointed_out() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(SELF_MANAGED, "{ous: [/X], exclude_accounts: [@b], regions: [r1]}");
    assert_eq!(fleet.warnings(), NOTHING);
    fleet.declare(SELF_MANAGED, "{ous: [/X], exclude_accounts: [@z], regions: [r1]}");
    fleet.assert_warns("selects_nothing");
}

#[test]
fn an_override_set_a_moment_ago_is_seen_though_the_listing_lags() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(SELF_MANAGED, BOTH);
    fleet.converge();
    fleet.aws.set_behaviour(Behaviour { instance_reads_can_lag: true, ..Behaviour::default() });
    let stale_for = Duration::from_millis(500).mul_f64(DEFAULT_SPEED);
    let lagging = move || Faults { stale_reads: 1.0, stale_for, ..Faults::default() };
    // The history shows the rival's operation at once, and only the listing lags.
    let mut is_first = true;
    fleet.aws.before_call("ListStackSetOperations", move |aws, _| {
        aws.set_faults(lagging());
        if std::mem::take(&mut is_first) {
            aws.set_overrides(SET, &id("b"), R1, &[("Level", "meddled")]).unwrap();
        }
        aws.clear_faults();
    });
    fleet.aws.before_call("ListStackInstances", move |aws, _| aws.set_faults(lagging()));
    fleet.aws.after_call("ListStackInstances", |aws, _| aws.clear_faults());
    let plan = fleet.plan("");
    assert_eq!(plan["stack_sets"][0]["instances"]["update"], 1);
    assert_eq!(plan["stack_sets"][0]["operations"][0]["accounts"][0], id("b"));
}

#[test]
fn a_targeted_updates_results_settle_the_cells_that_still_carry_its_id() {
    let fleet = Fleet::new(&[("/X", "a b c d e f g h i j k l m n o p q r s t")]);
    fleet.declare("hold: [{accounts: [@t], regions: [r1, r2], reason: later}]", "{ous: [/X], regions: [r1, r2]}");
    fleet.converge();
    fleet.aws.create_instances(SET, &[id("t")], &[R1], &[]).unwrap();
    fleet.edit_template();
    assert_eq!(fleet.converge().actions(), ["UpdateStackSet"]);
    fleet.aws.set_overrides(SET, &id("a"), R1, &[("Level", "meddled")]).unwrap();
    fleet.forget_cache();

    let run = fleet.run("plan --format json").succeeds();
    assert_eq!(run.json()["stack_sets"][0]["instances"]["update"], 1);
    assert_eq!(run.calls_of("ListStackSetOperationResults").len(), 1);
    assert!(run.calls_of("DescribeStackInstance").len() <= 2);
    assert!(fleet.run("plan").calls_of("ListStackSetOperationResults").is_empty(), "the cache keeps the answer");
}
