//! `import --from-terraform`.

use serde_json::json;
use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{EcsService, NewSet};

use crate::harness::*;

const FORMAT_3: &str = include_str!("../../../../import/tests/fixtures/terraform/format-3.tfstate");
const FORMAT_4: &str = include_str!("../../../../import/tests/fixtures/terraform/format-4.tfstate");

/// What the two states describe. `network` also has a cell of someone else's.
fn deployed_by_terraform() -> SimServer {
    let aws = organization();
    aws.create_set(NewSet::new("logs", TOKEN_TEMPLATE).parameters(&[("Token", "state-secret")])).unwrap();
    aws.create_instances("logs", &[1, 2].map(account), &["eu-west-1"], &[("Token", "state-secret")]).unwrap();
    aws.create_set(NewSet::new("network", TOKEN_TEMPLATE)).unwrap();
    aws.create_instances("network", &[1, 7].map(account), &THREE_REGIONS[..2], &[("Level", "strict")]).unwrap();
    aws.add_ecs_service(
        EcsService::new("prod", "web").strategy("spread", Some(ZONE)).strategy("binpack", Some("memory")),
    );
    aws.add_ecs_service(EcsService::new("prod", "worker").strategy("spread", Some("host")));
    aws
}

fn import(aws: &SimServer, state: &str) -> Run {
    let project = Project::on(aws);
    project.write("terraform.tfstate", state);
    let run = project.import("--from-terraform terraform.tfstate");
    assert_eq!(project.read("terraform.tfstate"), state);
    run.never_shows("state-secret").never_shows("prod/other")
}

#[test]
fn an_old_state_with_one_and_with_several_strategies_takes_the_live_order() {
    let run = import(&deployed_by_terraform(), FORMAT_3);
    let in_order = format!("- {{type: spread, field: \"{ZONE}\"}}\n      - {{type: binpack, field: memory}}");
    run.prints(&in_order)
        .prints("- {type: spread, field: instanceId}")
        .prints("  logs:\n    template:")
        .says("prod/web: the state does not hold the order");
}

#[test]
fn instances_of_a_set_outside_the_state_are_attached_and_sensitive_values_stay_unprinted() {
    let aws = deployed_by_terraform();
    aws.set_overrides("logs", &account(1), "eu-west-1", &[("Label", "state-secret")]).unwrap();
    let run = import(&aws, FORMAT_4);
    run.prints("  network:\n    ownership: attached")
        .prints("Label: {previous: true}")
        .never_shows(&account(7))
        .never_shows("prod/web: the state");
}

#[test]
fn a_set_with_other_owners_is_shared_and_what_is_gone_is_noted() {
    let aws = deployed_by_terraform();
    aws.create_instances("logs", &[account(7)], &["eu-west-1"], &[]).unwrap();
    aws.delete_set("network").unwrap();
    aws.add_ecs_service(EcsService::new("prod", "web").fargate());
    let run = import(&aws, FORMAT_4);
    run.prints("ownership: shared")
        .never_prints(&account(7))
        .never_prints("network")
        .never_prints("prod/web")
        .says("no stack set network")
        .says("prod/web runs on Fargate");
}

#[test]
fn instances_that_target_an_ou_in_another_region_import_as_that_ou() {
    let aws = organization();
    let there = aws.in_region("eu-west-1");
    there.create_set(NewSet::new("audit", TOKEN_TEMPLATE).service_managed(true)).unwrap();
    there.create_ou_instances("audit", &["/Workloads/Test", "/Security", "/Empty"], &THREE_REGIONS[..1]).unwrap();
    let targets = json!([{"organizational_unit_ids": [aws.ou_id("/Workloads/Test")]}]);
    let attributes = json!({"stack_set_name": "audit", "region": "eu-west-1", "regions": [THREE_REGIONS[0]], "deployment_targets": targets});
    let resource = json!({"mode": "managed", "type": "aws_cloudformation_stack_instances", "instances": [{"attributes": attributes}]});
    let run = import(&aws, &json!({"version": 4, "resources": [resource]}).to_string());
    run.prints("region: eu-west-1")
        .prints("ownership: attached")
        .prints("- ous: [/Workloads/Test]\n")
        .never_prints("/Security")
        .never_prints("/Empty");
}

#[test]
fn a_state_that_cannot_be_used_is_an_error_with_no_manifest() {
    let aws = SimServer::start();
    let project = Project::on(&aws);
    project.write("cut.tfstate", &FORMAT_4[..FORMAT_4.len() / 2]);
    project.write("other-account.tfstate", FORMAT_4);
    for (name, words) in [("gone", "cannot read"), ("cut", "not valid JSON"), ("other-account", "no stack set logs")] {
        let run = project.run(&format!("import --from-terraform {name}.tfstate")).fails().says(words).says("hint");
        assert!(run.stdout.is_empty() && !run.stderr.contains("state-secret"));
    }
}
