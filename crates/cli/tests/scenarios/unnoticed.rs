//! Changes that could be lost, or go too far, with nothing said.

use stackfleet_testkit::sim::AccountState;

use crate::fleet::{AUTO_DEPLOYING, Fleet, R1, SELF_MANAGED, SERVICE_MANAGED, SET, TEMPLATE, id};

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
    fleet.run("plan --regions sa-east-1").succeeds().says("match no cell");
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
