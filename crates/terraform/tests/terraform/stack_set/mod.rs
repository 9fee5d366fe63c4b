//! `stackfleet_stack_set`.

mod guards;
mod hidden_values;
mod moving_in;
mod rollouts;
mod sharing;
mod size;

use crate::project::*;

const CREATE_SET: &str = "CreateStackSet";
const UPDATE_SET: &str = "UpdateStackSet";
const DELETE_SET: &str = "DeleteStackSet";
const ADDRESS: &str = "stackfleet_stack_set.main";
const SERVICE_MANAGED: &str = "permission_model = \"SERVICE_MANAGED\"\nauto_deployment { enabled = true }\n";

/// The resource `main`, with the template in template.yaml.
fn stack_set(arguments: &str) -> String {
    format!(
        "resource \"stackfleet_stack_set\" \"main\" {{\nname = {SET:?}\ntemplate_body = file(\"template.yaml\")\n{arguments}\n}}\n"
    )
}

fn target(accounts: &[impl AsRef<str>], regions: &[impl AsRef<str>], more: &str) -> String {
    format!("target {{\n{}{more}\n}}\n", cells_of(accounts, regions))
}

fn ou_target(ous: &[&str]) -> String {
    format!("target {{\nous = {ous:?}\nregions = [{R1:?}]\n}}\n")
}

/// A, B and C are in /Apps/X, and D is in /Apps/Y.
fn prepare(project: &Project) {
    project.write("template.yaml", TEMPLATE);
    for (account, name, ou) in [(A, "canary", "X"), (B, "payments", "X"), (C, "search", "X"), (D, "media", "Y")] {
        project.aws.add_account(account, name, &format!("/Apps/{ou}")).unwrap();
    }
}

/// It replaces the topic.
fn edit_template(project: &Project) {
    project.write("template.yaml", &TEMPLATE.replace("{DisplayName:", "{TopicName: renamed, DisplayName:"));
}

fn value_in(project: &Project, account: &str, key: &str) -> String {
    project.set().cell(account, R1).unwrap().stack.as_ref().unwrap().parameters[key].clone()
}
