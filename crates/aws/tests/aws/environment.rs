//! What a connection takes from the environment. Each case runs in a process of its own, so that it can have one.

use std::process::Command;

use stackfleet_aws::{Aws, Connection};
use stackfleet_engine::cloud::Support;
use stackfleet_sim::{MANAGEMENT_ACCOUNT, Simulator, access_key_for};
use stackfleet_testkit::SimServer;

use crate::support::*;

#[tokio::test]
#[ignore = "the other tests of this module run it as their child process"]
async fn print_identity() {
    let connection = match std::env::var("TEST_CONNECTION").as_deref() {
        Ok("usual") => Connection::default(),
        Ok("injected") => connection(&Simulator::new()),
        Ok(profile) => Connection { profile: Some(profile.into()), ..Connection::default() },
        Err(_) => return,
    };
    match Aws::connect(connection).await {
        Ok(aws) => println!("{:?} in {}", aws.identity().await, aws.region()),
        Err(problem) => println!("{problem}"),
    }
}

fn child(server: &SimServer, connection: &str) -> Command {
    let mut command = server.command(std::env::current_exe().unwrap());
    command.args(["environment::print_identity", "--ignored", "--nocapture"]).env("TEST_CONNECTION", connection);
    command
}

#[track_caller]
fn assert_prints(command: &mut Command, texts: &[&str]) {
    let printed = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(texts.iter().all(|text| printed.contains(text)) && !printed.contains("hunter2"), "{printed}");
}

#[test]
fn what_is_missing_is_named_with_the_variable_to_set() {
    let server = SimServer::start();
    let mut half_a_key = child(&server, "usual");
    half_a_key.env_remove("AWS_ACCESS_KEY_ID").env("AWS_SECRET_ACCESS_KEY", "hunter2");
    assert_prints(&mut half_a_key, &["Refused", "no usable AWS credentials", "AWS_PROFILE"]);
    assert_prints(
        child(&server, "usual").env_remove("AWS_REGION").env_remove("AWS_DEFAULT_REGION"),
        &["set AWS_REGION"],
    );
    assert_prints(child(&server, "usual").env("AWS_MAX_ATTEMPTS", "many"), &["AWS_MAX_ATTEMPTS is"]);
    assert_eq!(server.call_count(), 0);
}

#[test]
fn a_named_profile_wins_over_keys_in_the_environment_and_never_falls_back_to_them() {
    let (server, config) = (SimServer::start(), tempfile::NamedTempFile::new().unwrap());
    let key = access_key_for(A);
    std::fs::write(&config, format!("[profile prod]\naws_access_key_id={key}\naws_secret_access_key=hunter2\n"))
        .unwrap();
    assert_prints(child(&server, "usual").env("AWS_CONFIG_FILE", config.path()), &["Ok(", MANAGEMENT_ACCOUNT]);
    assert_prints(child(&server, "prod").env("AWS_CONFIG_FILE", config.path()), &["Ok(", A]);
    assert_prints(child(&server, "prdo").env("AWS_CONFIG_FILE", config.path()), &["no usable AWS credentials", "prdo"]);
}

#[test]
fn an_injected_client_ignores_the_environment() {
    let server = SimServer::start();
    let misleading = [
        ("AWS_ACCESS_KEY_ID", access_key_for(A)),
        ("AWS_REGION", "eu-west-1".into()),
        ("AWS_PROFILE", "missing".into()),
        ("AWS_CA_BUNDLE", "missing".into()),
        ("AWS_MAX_ATTEMPTS", "many".into()),
    ];
    assert_prints(child(&server, "injected").envs(misleading), &["Ok(", MANAGEMENT_ACCOUNT, "in us-east-1"]);
    assert_eq!(server.call_count(), 0);
}
