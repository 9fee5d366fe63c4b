//! Imports, moves from the real hashicorp/aws, and states of earlier releases.

use std::fs;

use crate::organizations::{organize, targets};
use crate::project::*;

on_both_tools!(
    an_import_deletes_nothing_until_it_has_been_applied,
    an_import_of_ou_targets_generates_a_configuration_that_fits,
    resources_move_from_hashicorp_aws_without_an_operation,
    a_state_of_version_1_keeps_its_scope,
    a_state_of_version_2_keeps_its_scope_and_its_account,
);

const IMPORT: &str = "import {\nto = stackfleet_stack_instances.main\nid = \"audit\"\n}\n";

fn an_import_deletes_nothing_until_it_has_been_applied(project: Project) {
    project.create_set();
    project.aws.create_instances(SET, &[A, B, C], &[R1, R2], &[("Level", "one"), ("Token", "a-secret")]).unwrap();
    let overrides = r#"parameter_overrides = { Level = "one", Token = sensitive("a-secret") }"#;

    project.configure(&grid(&[A, B], &[R1, R2], overrides));
    project.run(&["import", "stackfleet_stack_instances.main", "nothing"]).exits(1).says("no stack set nothing");
    project.run(&["import", "stackfleet_stack_instances.main", SET]).exits(0);
    project.destroy().says("0 to delete").wrote_nothing();

    project
        .change_to(&(grid(&[A, B], &[R1, R2], overrides) + IMPORT))
        .says("0 to create, 0 to update, 0 to delete")
        .wrote_nothing();
    project.change_to(&grid(&[A], &[R1, R2], overrides)).did(&[DELETE], 2);
    project.assert_cells(&[(A, R1), (A, R2), (C, R1), (C, R2)]);

    // A new resource over cells that already match needs no import.
    let second = resource("second", &(cells_of(&[C], &[R1, R2]) + overrides));
    project.change_to(&(grid(&[A], &[R1, R2], overrides) + &second)).wrote_nothing();
}

fn an_import_of_ou_targets_generates_a_configuration_that_fits(project: Project) {
    let (x, _) = organize(&project, true);
    project.aws.create_ou_instances(SET, &[&x], &[R1, R2]).unwrap();
    project.configure(IMPORT);
    project.run(&["plan", "-generate-config-out=generated.tf"]).exits(0);
    project.converge().wrote_nothing();
    fs::remove_file(project.path("generated.tf")).unwrap();
    project.change_to(&resource("main", &targets(&[&x], ""))).did(&[DELETE], 3);
}

fn resources_move_from_hashicorp_aws_without_an_operation(project: Project) {
    let (x, _) = organize(&project, true);
    // Separate sets, since hashicorp/aws waits ten seconds for each operation, and these can then overlap.
    for name in ["many", "single"] {
        project.aws.create_set(stackfleet_sim::NewSet::new(name, TEMPLATE)).unwrap();
    }
    // hashicorp/aws 6.46.0 ignores top-level `accounts`, and deploys to the caller's account instead.
    let many = format!(
        r#"stack_set_name = "many"
        regions = ["{R1}", "{R2}"]
        deployment_targets {{ accounts = ["{A}", "{B}"] }}
        parameter_overrides = {{ Level = "one", Token = "a-secret" }}
        operation_preferences {{ max_concurrent_count = 1 }}"#
    );
    let by_ou = format!("stack_set_name = {SET:?}\n{}", targets(&[&x], ""));
    let single = |name: &str, account: &str| {
        format!(
            r#"resource "aws_cloudformation_stack_set_instance" "{name}" {{
              stack_set_name = "single"
              account_id = "{account}"
              stack_set_instance_region = "{R3}"
            }}
            "#
        )
    };
    project.write("aws.tf", "provider \"aws\" {}\n");
    // Someone else's cell, which hashicorp/aws lists in its state all the same.
    project.aws.create_instances("many", &[C], &[R1], &[]).unwrap();
    project.configure(&format!(
        "resource \"aws_cloudformation_stack_instances\" \"many\" {{\n{many}\n}}\n\
         resource \"aws_cloudformation_stack_instances\" \"by_ou\" {{\n{by_ou}\n}}\n{}{}",
        single("first", A),
        single("second", B),
    ));
    project.apply().exits(0);
    assert!(project.state_of("many")["attributes"]["stack_instance_summaries"].to_string().contains(C));

    let new = |name: &str, arguments: &str| {
        format!("resource \"stackfleet_stack_instances\" \"{name}\" {{\n{arguments}\n}}\n")
    };
    let moved = |from: &str, to: &str| {
        format!("moved {{\nfrom = aws_cloudformation_{from}\nto = stackfleet_stack_instances.{to}\n}}\n")
    };
    let folded = format!("stack_set_name = \"single\"\n{}", cells_of(&[A, B], &[R3]));
    let resources = [new("many", &many), new("by_ou", &by_ou), new("folded", &folded)].concat();
    let moves = [
        moved("stack_instances.many", "many"),
        moved("stack_instances.by_ou", "by_ou"),
        moved("stack_set_instance.first", "folded"),
        "removed {\nfrom = aws_cloudformation_stack_set_instance.second\nlifecycle { destroy = false }\n}\n".to_owned(),
    ];
    project
        .configure(&(resources.clone() + &moves.concat()))
        .apply()
        .exits(0)
        .says("3 changed, 0 destroyed")
        .wrote_nothing();

    fs::remove_file(project.path("aws.tf")).unwrap();
    project.configure(&resources).plan().exits(0);
    project.destroy().did(&[DELETE; 3], 9);
    assert_eq!(project.aws.stack_set("many").unwrap().cell_keys(), [(C, R1)]);
}

/// The fixture was written by release 0.1.0, for A and B in R1 and one ECS service.
fn a_state_of_version_1_keeps_its_scope(project: Project) {
    keeps_its_scope(&project, include_str!("../fixtures/state-v1.json"));
}

/// The same resources, with version 2 of the private data.
fn a_state_of_version_2_keeps_its_scope_and_its_account(mut project: Project) {
    let fixture = include_str!("../fixtures/state-v2.json");
    keeps_its_scope(&project, fixture);
    project.write("terraform.tfstate", fixture);
    project.aws.add_account(D, "other", "/").unwrap();
    project.act_as(D);
    project.plan().exits(1).says("stack set audit is in account").says("ECS service prod/web is in account");
}

fn keeps_its_scope(project: &Project, fixture: &str) {
    project.create_set();
    project.aws.create_instances(SET, &[A, B, C], &[R1], &[("Level", "one")]).unwrap();
    project.aws.add_ecs_service(stackfleet_sim::EcsService::new("prod", "web").strategy("spread", Some("host")));
    let with = |accounts: &[&str]| {
        grid(accounts, &[R1], "parameter_overrides = { Level = \"one\" }")
            + &crate::placement::placement(&[("spread", Some("host"))], "")
    };

    project.write("terraform.tfstate", &fixture.replace("\"schema_version\": 1", "\"schema_version\": 2"));
    project.configure(&with(&[A, B])).plan().exits(1).says("version");
    project.write("terraform.tfstate", fixture);
    project.plan().exits(0);
    project.change_to(&with(&[A])).did(&[DELETE], 1);
    project.assert_cells(&[(A, R1), (C, R1)]);
}
