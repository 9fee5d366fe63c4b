//! Importing what AWS holds.

use serde_json::json;
use stackfleet_testkit::sim::{AccountState, EcsService, Failure, NewSet, Simulator, access_key_for};
use stackfleet_testkit::{Moto, SimServer};

use crate::harness::*;

fn set(name: &str) -> NewSet {
    NewSet::new(name, TOKEN_TEMPLATE).parameters(&[("Level", "strict"), ("Token", "hunter2")])
}

fn uneven_with_overrides(aws: &Simulator, name: &str) {
    aws.delete_instance(name, &account(2), THREE_REGIONS[1]).unwrap();
    aws.create_instances(name, &[account(10)], &THREE_REGIONS[2..], &[("Label", "${var.x} 1.10")]).unwrap();
    aws.set_overrides(name, &account(3), THREE_REGIONS[0], &[("Level", "basic"), ("Token", "hunter2")]).unwrap();
}

#[test]
fn a_self_managed_set_with_uneven_regions_and_mixed_overrides_imports_to_no_change() {
    let aws = organization();
    let custom =
        set("logs").tags(&[("owner", "no")]).managed_execution().with("Description", json!("Logs: all of them"));
    aws.create_set(custom.with("ExecutionRoleName", json!("Deploy"))).unwrap();
    aws.create_instances("logs", &[1, 2, 3, 7].map(account), &THREE_REGIONS[..2], &[]).unwrap();
    uneven_with_overrides(&aws, "logs");
    aws.clear_logs();

    let project = Project::on(&aws);
    let run = project.import("logs");
    run.prints("execution_role_name: Deploy")
        .prints("Token: {previous: true}")
        .prints("# app-10")
        .never_shows("hunter2")
        .never_shows("****")
        .never_shows("administration_role_arn")
        .never_shows("- ous:")
        .never_shows("Label: none");
    assert_eq!(project.read("templates/logs.yaml"), TOKEN_TEMPLATE);
    project.run("apply --yes").succeeds();
    project.assert_no_write();
}

#[test]
fn a_service_managed_set_imports_by_ou_to_no_change() {
    for auto_deployment in [false, true] {
        let aws = organization();
        aws.create_set(set("audit").service_managed(auto_deployment)).unwrap();
        aws.create_ou_instances("audit", &["/Workloads", "/Empty"], &THREE_REGIONS[..2]).unwrap();
        uneven_with_overrides(&aws, "audit");
        let run = Project::on(&aws).import("audit");
        run.prints("permission_model: service_managed")
            .prints("/Empty")
            .prints("/Workloads")
            .prints("exclude_accounts")
            .never_shows("hunter2")
            .never_shows("role")
            .never_shows(&account(5));
    }
}

#[test]
fn what_was_imported_can_be_changed_and_keeps_its_hidden_values() {
    let aws = organization();
    aws.create_set(set("logs")).unwrap();
    aws.create_instances("logs", &[account(1)], &THREE_REGIONS[..1], &[("Token", "override")]).unwrap();
    aws.create_instances("logs", &[account(2)], &THREE_REGIONS[..1], &[]).unwrap();
    let project = Project::on(&aws);
    let manifest = project.import("logs").stdout;
    project.write_manifest(&format!("{}          Label: new\n", manifest.replace("Level: strict", "Level: basic")));
    project.apply_and_settle("");
    let value = |number, key| stack_parameter(&aws, "logs", &account(number), THREE_REGIONS[0], key);
    assert_eq!(
        [value(1, "Token"), value(2, "Token"), value(1, "Label"), value(2, "Level")],
        ["override", "hunter2", "new", "basic"]
    );
}

#[test]
fn a_delegated_administrator_finds_its_sets() {
    let aws = organization();
    aws.add_delegated_administrator(&account(10)).unwrap();
    aws.create_set(set("audit").service_managed(true)).unwrap();
    aws.create_ou_instances("audit", &["/"], &THREE_REGIONS[..2]).unwrap();
    let mut project = Project::on(&aws);
    project.environment.insert("AWS_ACCESS_KEY_ID", access_key_for(&account(10)));
    project.run("import audit").fails().says("no stack set audit").says("--call-as delegated_admin");
    for what in ["audit", "--all"] {
        let run = project.import(&format!("{what} --call-as delegated_admin"));
        run.prints("call_as: delegated_admin").prints("- ous: [/]\n        regions: [eu-west-1, us-east-1]\n");
    }
}

#[test]
fn all_takes_every_set_of_the_region_and_every_service_with_placement() {
    let aws = organization();
    let there = aws.in_region("eu-west-1");
    aws.create_set(set("elsewhere")).unwrap();
    there.create_set(NewSet::new("bare", r#"{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}"#)).unwrap();
    there.create_set(set("logs")).unwrap();
    there.add_ecs_service(EcsService::new("prod", "web").strategy("spread", Some("host")));
    there.add_ecs_service(EcsService::new("prod", "api").fargate());
    let project = Project::on(&aws);
    let run = project.import("--all --admin-region eu-west-1");
    run.prints("region: eu-west-1")
        .prints("templates/bare.json")
        .prints("  logs:")
        .prints("targets: []")
        .prints("prod/web")
        .never_prints("elsewhere")
        .never_prints("prod/api");

    aws.fail_every_call("ListClusters", Failure::error("AccessDeniedException", "no"));
    project.import("--all").shows("elsewhere").shows("ECS services are left out");
}

#[test]
fn the_order_of_auto_deployment_is_kept_with_or_without_the_earlier_set() {
    let aws = organization();
    aws.create_set(set("keys").service_managed(true)).unwrap();
    let after_keys = json!({"Enabled": true, "DependsOn": [aws.stack_set("keys").unwrap().arn]});
    aws.create_set(set("logs").service_managed(true).with("AutoDeployment", after_keys)).unwrap();
    for what in ["keys logs", "logs"] {
        Project::on(&aws).import(what).prints("depends_on: [keys]");
    }
}

#[test]
fn accounts_that_were_suspended_or_moved_import_to_no_change() {
    let aws = organization();
    aws.set_account_state(&account(1), AccountState::Suspended).unwrap();
    aws.create_set(set("audit").service_managed(false)).unwrap();
    aws.create_ou_instances("audit", &["/Workloads"], &THREE_REGIONS[..1]).unwrap();
    aws.set_account_state(&account(2), AccountState::Suspended).unwrap();
    aws.move_account(&account(3), "/Security").unwrap();
    aws.move_account(&account(10), "/Workloads").unwrap();
    aws.remove_account(&account(4)).unwrap();
    Project::on(&aws).import("audit");
}

#[test]
fn only_a_service_managed_set_needs_the_organization() {
    let aws = organization();
    aws.create_set(set("logs")).unwrap();
    aws.create_instances("logs", &(1..=6).map(account).collect::<Vec<_>>(), &THREE_REGIONS, &[]).unwrap();
    aws.create_set(set("audit").service_managed(true)).unwrap();
    let project = Project::on(&aws);
    project.import("logs").shows("ous: [/Workloads/Prod]").shows("follow accounts that join or leave");

    aws.fail_every_call("ListAccountsForParent", Failure::error("AccessDeniedException", "no"));
    project.import("logs").shows("listed by id").shows(&account(6));
    assert!(project.run("import audit").fails().stdout.is_empty() && !project.path("templates/audit.yaml").exists());
}

#[test]
fn no_file_is_overwritten_and_nothing_is_written_on_an_error() {
    let aws = organization();
    aws.create_set(set("a")).unwrap();
    aws.create_set(set("b")).unwrap();
    let project = Project::on(&aws);
    project.write("templates/b.yaml", "mine");
    for (arguments, words) in [
        ("a b", "b.yaml exists"),
        ("a c prod/web", "no active ECS service prod/web"),
        ("", "NAME"),
        ("a --all", "--all"),
    ] {
        let run = project.run(&format!("import {arguments}")).fails().says(words);
        assert!(run.stdout.is_empty() && !project.path("templates/a.yaml").exists());
    }
    assert_eq!(project.read("templates/b.yaml"), "mine");
    project.write("templates/b.yaml", TOKEN_TEMPLATE.replace('\n', "\r\n"));
    project.import("a b");
}

#[test]
fn a_large_template_imports_with_its_bucket() {
    let aws = organization();
    let url = aws.put_object("templates", "large.yaml", format!("{TOKEN_TEMPLATE}# {}\n", "x".repeat(60_000)));
    aws.call("CreateStackSet", json!({"StackSetName": "large", "TemplateURL": url})).unwrap();
    let project = Project::on(&aws);
    project.import("large").says("admin.template_bucket");
    project.import("large --template-bucket templates");
}

/// moto has no organization here, and shows hidden values in clear where AWS masks them.
#[test]
fn a_set_on_moto_imports_to_no_change() {
    let moto = Moto::start();
    let target = "{accounts: ['123456789012'], regions: [us-east-1, eu-west-1]}";
    let set = format!("{{template: t.yaml, parameters: {{Level: strict, Token: hunter2}}, targets: [{target}]}}");
    let project = Project::with_manifest(&SimServer::start(), &format!("version: 1\nstack_sets: {{logs: {set}}}"))
        .using_moto(&moto);
    // moto makes up a topic name that it then refuses.
    project.write("t.yaml", TOKEN_TEMPLATE.replace("DisplayName", "TopicName"));
    project.run("apply --yes").succeeds();
    let run = project.import("logs");
    run.prints("Level: strict")
        .prints("Token: {previous: true}")
        .prints("regions: [eu-west-1, us-east-1]")
        .never_shows("hunter2");
}
