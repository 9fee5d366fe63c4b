use std::collections::BTreeMap;

use bytes::Bytes;
pub use serde_json::{Value, json};
pub use stackfleet_sim::*;

pub const A: &str = "000000000001";
pub const B: &str = "000000000002";
pub const C: &str = "000000000003";
pub const R1: &str = "us-east-1";
pub const R2: &str = "eu-west-1";
pub const SET: &str = "baseline";

pub const TEMPLATE: &str = "
Parameters:
  Level: {Type: String, Default: basic}
  Size: {Type: Number, Default: 1, MaxValue: 9}
  Token: {Type: String, Default: none, NoEcho: true}
Resources:
  Topic: {Type: AWS::SNS::Topic}
";
pub const BARE_TEMPLATE: &str = "Resources: {Queue: {Type: AWS::SQS::Queue}}";

/// A self-managed set with these cells, all CURRENT, and empty logs.
pub fn fleet(accounts: &[impl AsRef<str>], regions: &[&str]) -> Simulator {
    let sim = empty_set();
    sim.create_instances(SET, accounts, regions, &[]).unwrap();
    sim.clear_logs();
    sim
}

pub fn empty_set() -> Simulator {
    let sim = Simulator::new();
    sim.create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    sim
}

pub fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{number:012}")).collect()
}

fn named(mut input: Value) -> Value {
    input["StackSetName"] = json!(SET);
    input
}

pub fn call(sim: &Simulator, action: &str, input: Value) -> Result<Value, ApiError> {
    sim.call(action, named(input))
}

pub fn start(sim: &Simulator, action: &str, input: Value) -> String {
    sim.start(action, named(input)).unwrap()["OperationId"].as_str().unwrap().to_owned()
}

#[track_caller]
pub fn assert_refused(sim: &Simulator, action: &str, input: Value, expected: &str) {
    let before = sim.stack_set(SET);
    let error = call(sim, action, input).unwrap_err().to_string();
    assert!(error.contains(expected), "expected {expected:?} in {error:?}");
    assert_eq!(sim.stack_set(SET), before, "a refusal must change nothing");
}

pub fn switch(sim: &Simulator, edit: impl FnOnce(&mut Behaviour)) {
    let mut behaviour = sim.behaviour();
    edit(&mut behaviour);
    sim.set_behaviour(behaviour);
}

pub fn set(sim: &Simulator) -> SetSnapshot {
    sim.stack_set(SET).unwrap()
}

pub fn cell(sim: &Simulator, account: &str, region: &str) -> CellSnapshot {
    set(sim).cell(account, region).unwrap().clone()
}

pub fn statuses(sim: &Simulator) -> Vec<&'static str> {
    set(sim).cells.values().map(|cell| cell.detailed_status.as_str()).collect()
}

pub fn last_status(sim: &Simulator) -> OperationStatus {
    sim.operations(SET).last().unwrap().status
}

pub fn values(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect()
}

/// What a client sees: the status and body, or `None` when the connection is lost.
pub fn send(sim: &Simulator, service: &str, target: &str, body: &str) -> Option<(u16, String)> {
    let request = http::Request::post("/")
        .header("authorization", format!("AWS4-HMAC-SHA256 Credential=testing/20260101/{R1}/{service}/aws4_request"))
        .header("x-amz-target", target)
        .body(Bytes::from(body.to_owned()));
    let response = sim.handle(&request.unwrap()).ok()?;
    Some((response.status().as_u16(), String::from_utf8(response.body().to_vec()).unwrap()))
}

pub fn query(sim: &Simulator, action: &str, form: &str) -> Option<(u16, String)> {
    send(sim, "cloudformation", "", &format!("Action={action}&StackSetName={SET}&{form}"))
}

pub fn elements<'a>(xml: &'a str, name: &str) -> Vec<&'a str> {
    xml.split(&format!("<{name}>")).skip(1).map(|rest| rest.split('<').next().unwrap()).collect()
}
