//! Imports, moves from the real hashicorp/aws, and stored states.

use std::fs;

use stackfleet_sim::NewSet;

use super::*;

on_both_tools!(
    an_uneven_set_generates_an_exact_configuration,
    a_set_moves_from_hashicorp_aws_without_an_operation,
    a_state_of_version_1_keeps_its_instances_and_its_closed_gate,
);

fn an_uneven_set_generates_an_exact_configuration(project: Project) {
    prepare(&project);
    let set =
        NewSet::new(SET, TEMPLATE).parameters(&[("Level", "${odd}"), ("Token", "a-secret")]).tags(&[("team", "a")]);
    project.aws.create_set(set.service_managed(true).managed_execution()).unwrap();
    project.aws.create_ou_instances(SET, &["/Apps/X"], &[R1, R2]).unwrap();
    project.aws.create_ou_instances(SET, &["/Apps/Y"], &[R3]).unwrap();
    project.aws.delete_instance(SET, C, R2).unwrap();
    project.aws.set_overrides(SET, A, R1, &[("Level", "one"), ("Token", "b-secret")]).unwrap();
    project.aws.set_overrides(SET, D, R3, &[("Level", "")]).unwrap();

    project.configure(&format!("import {{\nto = {ADDRESS}\nid = {SET:?}\n}}\n"));
    project.run(&["plan", "-generate-config-out=generated.tf"]).exits(0).says("1 to import, 0 to add, 0 to change");
    let generated = fs::read_to_string(project.path("generated.tf")).unwrap();
    assert!(generated.contains("/Apps/X") && !generated.contains("-secret"), "{generated}");
    project.converge().wrote_nothing();
    project.aws.set_overrides(SET, D, R3, &[]).unwrap();
    project.converge().did(&[UPDATE], 1);
}

fn a_set_moves_from_hashicorp_aws_without_an_operation(project: Project) {
    prepare(&project);
    let tagging = |provider: &str| {
        format!("provider {provider:?} {{\ndefault_tags {{ tags = {{ owner = \"platform\" }} }}\n}}\n")
    };
    project.write("providers.tf", &(tagging("aws") + &tagging("stackfleet")));
    let arguments = "parameters = { Token = \"a-secret\" }\ntags = { team = \"a\" }\ndescription = \"Audit\"\n";
    project
        .configure(&stack_set(arguments).replace("stackfleet_stack_set", "aws_cloudformation_stack_set"))
        .apply()
        .exits(0);
    project.aws.create_instances(SET, &[A, B], &[R1], &[]).unwrap();

    let moved = format!("moved {{\nfrom = aws_cloudformation_stack_set.main\nto = {ADDRESS}\n}}\n");
    let with = |accounts: &[&str]| stack_set(&(target(accounts, &[R1], "") + arguments));
    project.configure(&(with(&[A, B]) + &moved)).apply().exits(0).says("0 destroyed").wrote_nothing();
    project.write("providers.tf", &tagging("stackfleet"));
    project.configure(&with(&[A, B])).plan().exits(0);
    project.change_to(&with(&[A])).did(&[DELETE], 1);
    assert_eq!(Vec::from_iter(project.set().tags.into_keys()), ["owner", "team"]);
}

/// The fixture's last apply ended at the closed gate of its only wave. Its other resource has `short_plan`.
fn a_state_of_version_1_keeps_its_instances_and_its_closed_gate(project: Project) {
    prepare(&project);
    let with = |accounts: &[&str], others: &[&str]| {
        stack_set(
            &(target(accounts, &[R1], "") + "ownership = \"shared\"\nwave { check = [\"test\", \"-e\", \"good\"] }"),
        ) + &resource(
            "other",
            &(cells_of(others, &[R1]) + "short_plan = true\ndepends_on = [stackfleet_stack_set.main]"),
        )
    };
    project.create_set();
    project.aws.create_instances(SET, &[A, B, C, D], &[R1], &[]).unwrap();
    project.write("terraform.tfstate", include_str!("../../fixtures/state-set-v1.json"));
    project.configure(&with(&[A, B], &[C, D])).apply().exits(1).says("test ended").wrote_nothing();
    project.write("good", "");
    project.converge().wrote_nothing();
    project.destroy().did(&[DELETE, DELETE, DELETE_SET], 4);
}
