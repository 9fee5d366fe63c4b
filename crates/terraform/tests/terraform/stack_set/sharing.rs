//! Other resources on the same set, and the data sources.

use serde_json::{Value, json};

use super::*;

on_both_tools!(
    a_resource_that_is_renamed_or_replaced_keeps_or_rebuilds_its_set,
    other_resources_have_instances_only_beside_a_shared_set,
    auto_deployment_keeps_the_order_that_is_given,
    data_sources_give_instances_and_outputs,
    hashicorp_aws_reads_and_grows_the_organization,
    a_target_follows_direct_members_and_enabled_regions,
);

fn a_resource_that_is_renamed_or_replaced_keeps_or_rebuilds_its_set(project: Project) {
    prepare(&project);
    let fleet = target(&[A], &[R1], "");
    project.change_to(&stack_set(&fleet));
    project
        .run(&["apply", "-auto-approve", "-replace", ADDRESS])
        .exits(0)
        .did(&[DELETE, DELETE_SET, CREATE_SET, CREATE], 2);
    project.configure(&stack_set(&format!("{fleet}lifecycle {{ create_before_destroy = true }}")));
    project
        .run(&["apply", "-auto-approve", "-replace", ADDRESS])
        .exits(0)
        .says("left to another resource")
        .wrote_nothing();
    // Whether it is handed over or refused depends on which resource Terraform plans first.
    project.configure(&stack_set(&fleet).replace("\"main\"", "\"renamed\"")).apply().wrote_nothing();
    project.assert_cells(&[(A, R1)]);
}

fn other_resources_have_instances_only_beside_a_shared_set(project: Project) {
    prepare(&project);
    let other = |accounts: &[&str]| {
        resource("other", &(cells_of(accounts, &[R1]) + "depends_on = [stackfleet_stack_set.main]"))
    };
    let shared = |accounts: &[&str]| stack_set(&(target(accounts, &[R1], "") + "ownership = \"shared\""));
    project.change_to(&(shared(&[A]) + &other(&[B, C])));
    project
        .configure(&(stack_set(&target(&[A], &[R1], "")) + &other(&[B, C])))
        .plan()
        .exits(1)
        .says("another declares");
    project.change_to(&(shared(&[A, B]) + &other(&[C]))).wrote_nothing();

    edit_template(&project);
    let attached = format!(
        "resource \"stackfleet_stack_set\" \"guest\" {{\nname = {ADDRESS}.name\nownership = \"attached\"\n{}}}\n",
        target(&[D], &[R1], "")
    );
    project.change_to(&(shared(&[A, B]) + &other(&[C]) + &attached)).did(&[UPDATE_SET, CREATE], 4);
    project.destroy();
    assert!(project.aws.stack_set(SET).is_none());
}

fn auto_deployment_keeps_the_order_that_is_given(project: Project) {
    prepare(&project);
    let first = stack_set(SERVICE_MANAGED).replace("\"main\"", "\"first\"").replace(SET, "first");
    let with = |more: &str| {
        first.clone()
            + &stack_set(&SERVICE_MANAGED.replace("{ enabled = true }", &format!("{{\nenabled = true\n{more}\n}}")))
    };
    let order = || {
        project.aws.call("DescribeStackSet", json!({"StackSetName": SET})).unwrap()["StackSet"]["AutoDeployment"]
            .to_string()
    };
    project.change_to(&with("depends_on_stack_sets = [stackfleet_stack_set.first.arn]"));
    assert!(order().contains("stackset/first:"), "{}", order());
    project.change_to(&with("")).did(&[UPDATE_SET], 0);
    assert!(!order().contains("first"), "{}", order());
}

fn data_sources_give_instances_and_outputs(project: Project) {
    prepare(&project);
    project.write(
        "template.yaml",
        &format!("{TEMPLATE}Outputs:\n  Place: {{Value: !Sub '${{AWS::AccountId}} ${{Level}}'}}\n"),
    );
    let sources = format!(
        r#"data "stackfleet_stack_instances" "all" {{ stack_set_name = {ADDRESS}.id }}
        data "stackfleet_stack_outputs" "some" {{
          stack_set_name = {ADDRESS}.id
          regions = ["{R2}"]
        }}
        output "all" {{ value = [data.stackfleet_stack_instances.all.instances[*].account_id, data.stackfleet_stack_outputs.some.outputs] }}
        "#
    );
    project.change_to(&(stack_set(&target(&[A, B], &[R1, R2], "")) + &sources));
    let all: Value = serde_json::from_str(&project.run(&["output", "-json", "all"]).stdout).unwrap();
    let place = |account: &str| json!({"Place": format!("{account} basic")});
    assert_eq!(all, json!([[A, A, B, B], {R2: {A: place(A), B: place(B)}}]));
    project.aws.remove_role(B, "AWSCloudFormationStackSetExecutionRole").unwrap();
    project.plan().exits(1).says("the outputs of 1 stack cannot be read").never_says("admin.read_role");
}

fn a_target_follows_direct_members_and_enabled_regions(project: Project) {
    prepare(&project);
    project.aws.add_account("500000000001", "direct", "/Top").unwrap();
    project.aws.add_account("500000000002", "below", "/Top/Below").unwrap();
    let with = |regions: &str| stack_set(&format!("target {{\nous = [\"/Top\"]\nnested = false\n{regions}\n}}\n"));
    for (regions, words) in [
        (format!("regions = [\"all\", \"{R1}\"]"), "not one of a list"),
        (format!("regions = [\"{R1}\"]\nexclude_regions = [\"{R1}\"]"), "leaves this target no region"),
    ] {
        project.configure(&with(&regions)).plan().exits(1).says(words);
    }
    project.change_to(&with(&format!("regions = [\"all\"]\nexclude_regions = [\"{R2}\"]")));
    let set = project.set();
    assert!(set.cell("500000000001", R1).is_some() && set.cell("500000000001", R2).is_none());
    assert_eq!(set.cells.len(), 16);
    for account in [&project.aws.management_account(), "500000000001"] {
        project.aws.set_enabled_regions(account, &["af-south-1"]).unwrap();
    }
    project.converge().did(&[CREATE], 1);
}

fn hashicorp_aws_reads_and_grows_the_organization(project: Project) {
    prepare(&project);
    let organization = r#"data "aws_organizations_organization" "this" {}
        resource "aws_organizations_organizational_unit" "lab" {
          name = "Lab"
          parent_id = data.aws_organizations_organization.this.roots[0].id
          tags = { kind = "research" }
        }
        "#;
    let target = format!(
        "target {{\naccounts = data.aws_organizations_organization.this.non_master_accounts[*].id\nregions = [\"{R1}\"]\n}}\n"
    );
    project.change_to(&(stack_set(&target) + organization));
    assert_eq!(project.set().cells.len(), project.aws.accounts().len() - 1);
    assert!(project.aws.ou_id("/Lab").is_some());
    project.destroy();
    assert!(project.aws.ou_id("/Lab").is_none());
}
