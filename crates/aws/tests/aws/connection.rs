use std::net::TcpListener;
use std::time::Duration;

use stackfleet_aws::{AssumeRole, Aws, Connection, StaticCredentials};
use stackfleet_core::model::ErrorKind;
use stackfleet_engine::cloud::{StackSets, Support};
use stackfleet_sim::Simulator;

use crate::support::*;

fn keys() -> Option<StaticCredentials> {
    let session_token = Some("hunter2".into());
    Some(StaticCredentials { access_key_id: "hunter2".into(), secret_access_key: "hunter2".into(), session_token })
}

fn role() -> Vec<AssumeRole> {
    vec![AssumeRole {
        role_arn: format!("arn:aws:iam::{A}:role/deploy"),
        session_name: Some("pipeline".into()),
        external_id: Some("hunter2".into()),
        duration: Some(Duration::from_secs(900)),
        ..AssumeRole::default()
    }]
}

#[test]
fn secrets_cannot_be_printed() {
    let connection = Connection { credentials: keys(), assume_roles: role(), ..Connection::default() };
    assert!(!format!("{connection:?}").contains("hunter2"));
}

#[tokio::test(start_paused = true)]
async fn a_role_is_assumed_once_and_renewed_before_it_expires() {
    let sim = Simulator::new();
    let aws = Aws::connect(Connection { assume_roles: role(), ..connection(&sim) }).await.unwrap();
    assert_eq!(aws.identity().await.unwrap().account.to_string(), A);
    aws.identity().await.unwrap();
    aws.list_sets().await.unwrap();
    let actions = || sim.calls().into_iter().map(|call| call.action).collect::<Vec<_>>();
    assert_eq!(actions(), ["AssumeRole", "GetCallerIdentity", "ListStackSets"]);
    let call = &sim.calls()[0];
    let sent = ["RoleSessionName", "ExternalId", "DurationSeconds"].map(|field| call.text(field).unwrap());
    assert_eq!(sent, ["pipeline", "hunter2", "900"]);
    tokio::time::sleep(Duration::from_secs(700)).await;
    aws.list_sets().await.unwrap();
    assert_eq!(actions()[3..], ["AssumeRole", "ListStackSets"]);
}

#[tokio::test(start_paused = true)]
async fn a_role_that_cannot_be_assumed_is_named() {
    let sim = Simulator::new();
    sim.remove_role(A, "deploy").unwrap();
    let aws = Aws::connect(Connection { assume_roles: role(), ..connection(&sim) }).await.unwrap();
    let error = aws.identity().await.unwrap_err().to_string();
    assert!(error.starts_with("AssumeRole for arn:aws:iam::") && error.contains("trusts them"), "{error}");
    assert_eq!(sim.call_count(), 1);
}

#[tokio::test]
async fn bad_settings_are_refused_before_any_call() {
    let sim = Simulator::new();
    let refusal = async |connection| Aws::connect(connection).await.unwrap_err().to_string();
    assert!(refusal(Connection { region: None, ..connection(&sim) }).await.contains("set AWS_REGION"));
    let endpoint_url = Some("127.0.0.1:1".into());
    assert!(refusal(Connection { endpoint_url, ..connection(&sim) }).await.contains("not an http or https address"));

    let directory = tempfile::tempdir().unwrap();
    let damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    for (name, contents) in [("missing", None), ("empty", Some("")), ("damaged", Some(damaged))] {
        let path = directory.path().join(name);
        contents.inspect(|contents| std::fs::write(&path, contents).unwrap());
        let bundle = Connection { ca_bundle: Some(path), http_client: None, credentials: keys(), ..connection(&sim) };
        assert!(refusal(bundle).await.contains("cannot use the CA bundle"), "{name}");
    }
}

#[tokio::test]
async fn an_endpoint_that_refuses_connections_fails_soon() {
    // Bound but not listening, so that the port stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let endpoint_url = Some(format!("http://{}", socket.local_addr().unwrap()));
    let connection =
        Connection { region: Some(region("us-east-1")), endpoint_url, credentials: keys(), ..Connection::default() };
    let error = Aws::connect(connection).await.unwrap().identity().await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::NoAnswer);
    let text = error.to_string();
    assert!(
        text.contains("cannot reach AWS") && text.contains("AWS_ENDPOINT_URL") && !text.contains("hunter2"),
        "{text}"
    );
}

#[tokio::test]
async fn a_custom_endpoint_gets_s3_requests_in_path_style() {
    let sim = Simulator::new();
    sim.put_object("templates", "a b.yaml", "text");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let endpoint_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    tokio::spawn(sim.clone().serve(tokio::net::TcpListener::from_std(listener).unwrap()));
    let aws =
        Aws::connect(Connection { endpoint_url, http_client: None, credentials: keys(), ..connection(&sim) }).await;
    let aws = aws.unwrap();
    assert_eq!(aws.read_object("https://templates.s3.amazonaws.com/a+b.yaml", 4).await.unwrap(), b"text");
    aws.write_object("templates", "c.yaml", "more").await.unwrap();
    assert_eq!(sim.object("templates", "c.yaml").unwrap(), b"more");
}
