//! NoEcho values: plain, versioned and write-only.

use std::fs;

use stackfleet_sim::CellFailure;

use super::*;

on_both_tools!(
    a_write_only_value_is_in_no_file_and_rotates_by_its_version,
    a_plain_hidden_value_is_sent_until_it_has_arrived
);

fn a_write_only_value_is_in_no_file_and_rotates_by_its_version(mut project: Project) {
    prepare(&project);
    let with = |version: u32, staging: &[&str], prod: &[&str]| {
        let own = |name: &str| {
            format!(
                "name = {name:?}\noverrides_wo = {{ Token = \"${{var.token}}-{name}\" }}\noverride_versions = {{ Token = 1 }}"
            )
        };
        let targets =
            [target(&[A], &[R1], ""), target(staging, &[R1], &own("staging")), target(prod, &[R1], &own("prod"))];
        let values = format!("parameters_wo = {{ Token = var.token }}\nparameter_versions = {{ Token = {version} }}");
        "variable \"token\" { ephemeral = true }\n".to_owned() + &stack_set(&(targets.concat() + &values))
    };
    project.set_variable("TF_VAR_token", "first-secret");
    project.change_to(&with(1, &[B, C], &[D])).never_says("-secret");
    project.change_to(&with(1, &[B], &[C, D])).did(&[UPDATE], 1);
    assert_eq!(
        [A, B, C].map(|account| value_in(&project, account, "Token")),
        ["", "-staging", "-prod"].map(|end| format!("first-secret{end}"))
    );

    project.set_variable("TF_VAR_token", "second-secret");
    project.plan().exits(0);
    project.aws.fail_cells(CellFailure::new("second-secret is refused").account(A).once());
    project.configure(&with(2, &[B], &[C, D])).apply().exits(1).says("is refused").never_says("-secret");
    project.plan().exits(2);
    let stored = project.run(&["show", "-json", "saved.tfplan"]).stdout
        + &fs::read_to_string(project.path("terraform.tfstate")).unwrap();
    assert!(!stored.contains("-secret"));
    project.converge().never_says("-secret");
    assert_eq!(value_in(&project, A, "Token"), "second-secret");
}

fn a_plain_hidden_value_is_sent_until_it_has_arrived(project: Project) {
    prepare(&project);
    let with = |token: &str, accounts: &[&str]| {
        stack_set(&format!("{}parameters = {{ Token = sensitive({token:?}) }}", target(accounts, &[R1], "")))
    };
    project.change_to(&with("first-secret", &[A]));
    project.change_to(&with("first-secret", &[A, B])).did(&[CREATE], 1);
    project.aws.fail_nth_call(UPDATE_SET, 1, stackfleet_sim::Failure::error("ValidationError", "second-secret is bad"));
    project.configure(&with("second-secret", &[A, B])).apply().exits(1).says("**** is bad").never_says("-secret");
    project.converge().never_says("-secret").did(&[UPDATE_SET], 2);
    assert_eq!(value_in(&project, B, "Token"), "second-secret");
}
