//! Profiles whose credentials only the AWS CLI can get.

use crate::harness::*;

const CONFIG: &str = "\
[profile console]
login_session = arn:aws:iam::111111111111:user/someone
[profile keys]
aws_access_key_id = testing
aws_secret_access_key = testing
mfa_serial = arn:aws:iam::111111111111:mfa/someone
[profile guarded]
role_arn = arn:aws:iam::111111111111:role/admin
source_profile = keys
mfa_serial = arn:aws:iam::111111111111:mfa/someone
[profile after-console]
role_arn = arn:aws:iam::111111111111:role/admin
source_profile = console
[profile after-guarded]
role_arn = arn:aws:iam::111111111111:role/admin
source_profile = guarded
";

fn project() -> Project {
    let mut project = Project::new();
    project.declare(&[target(&[A], &[R1])], &[]);
    project.write("config", CONFIG);
    project.environment.insert("AWS_CONFIG_FILE", project.path("config").display().to_string());
    project
}

#[test]
fn the_hint_gives_the_command_that_exports_the_credentials() {
    let project = project();
    let (login, mfa) = ("`aws login`", "mfa_serial");
    for (profile, cause) in [("console", login), ("after-console", login), ("guarded", mfa), ("after-guarded", mfa)] {
        let mut by_variable = project.command("plan");
        by_variable.env("AWS_PROFILE", profile).env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
        for run in [project.run_command(&mut by_variable), project.run(&format!("plan --profile {profile}"))] {
            let export = format!("aws configure export-credentials --profile {profile} --format env");
            run.fails().says(cause).says(&export).never_says("cargo");
        }
    }
    assert_eq!(project.aws.call_count(), 0);
}

#[test]
fn exported_credentials_work_while_the_variable_still_names_the_profile() {
    let project = project();
    for profile in ["console", "guarded"] {
        project.run_command(project.command("plan").env("AWS_PROFILE", profile)).succeeds();
    }
}

#[test]
fn mfa_serial_means_nothing_without_a_role() {
    project().run("plan --profile keys").succeeds();
}
