//! The provider's lines in Terraform's log.

use stackfleet_sim::NewSet;

use crate::project::*;

on_both_tools!(the_log_names_each_call_and_no_hidden_value);

fn the_log_names_each_call_and_no_hidden_value(mut project: Project) {
    project.aws.create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    project.configure(&grid(&[A], &[R1], r#"parameter_overrides = { Token = sensitive("the-secret") }"#));
    project.set_variable("TF_LOG", "error");
    project.plan().exits(2).never_says("AWS call");

    project.set_variable("TF_LOG_PROVIDER", "JSON");
    let run = project.run(&["apply", "-auto-approve"]).exits(0).never_says("the-secret");
    run.says("[DEBUG] AWS call").says("CreateStackInstances").says("request_id=");

    project.set_variable("TF_LOG_PROVIDER", "loud");
    project.plan().exits(0).says("[WARN] provider.terraform-provider-stackfleet: [WARN] TF_LOG_PROVIDER is \"loud\"");
}
