//! Plays CloudFormation for one stack.

use std::cell::Cell;

use serde_json::{Value, json};
use stackfleet_sim::{NewSet, SetSnapshot};
use stackfleet_testkit::SimServer;

use crate::runtime::{FUNCTION_ARN, Lambda};

pub const A: &str = "012345678901";
pub const B: &str = "222222222222";
pub const REGION: &str = "eu-west-1";
pub const TEMPLATE: &str = "
Parameters:
  Level: {Type: String, Default: basic}
  Token: {Type: String, Default: none, NoEcho: true}
Resources:
  Topic: {Type: 'AWS::SNS::Topic'}
";

pub struct Stack {
    pub lambda: Lambda,
    pub sim: SimServer,
    requests: Cell<u32>,
    logical_id: Cell<&'static str>,
}

/// B's cell of `logs`, with `changes` laid over it.
pub fn properties(changes: Value) -> Value {
    let mut all = json!({"ServiceToken": FUNCTION_ARN, "StackSetName": "logs", "AccountId": B, "Region": REGION});
    all.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    all
}

pub fn level(level: &str) -> Value {
    properties(json!({"ParameterOverrides": {"Level": level}}))
}

impl Stack {
    pub fn without_sets() -> Self {
        let sim = SimServer::start();
        Self { lambda: Lambda::start(sim.endpoint()), sim, requests: Cell::new(0), logical_id: Cell::new("Logs") }
    }

    /// Beside the self-managed set `logs`, which holds A.
    pub fn new() -> Self {
        let stack = Self::without_sets();
        stack.sim.create_set(NewSet::new("logs", TEMPLATE)).unwrap();
        stack.sim.create_instances("logs", &[A], &[REGION], &[]).unwrap();
        stack
    }

    /// Later events are about the resource with this logical id.
    pub fn rename_to(&self, logical_id: &'static str) {
        self.logical_id.set(logical_id);
    }

    pub fn event(&self, kind: &str, properties: &Value) -> Value {
        self.requests.set(self.requests.get() + 1);
        json!({
            "RequestType": kind,
            "RequestId": format!("request-{}", self.requests.get()),
            "StackId": "arn:aws:cloudformation:us-east-1:111111111111:stack/account/1",
            "LogicalResourceId": self.logical_id.get(),
            "ResourceType": "Custom::StackInstance",
            "ServiceToken": FUNCTION_ARN,
            "ResponseURL": self.lambda.response_url(),
            "ResourceProperties": properties,
        })
    }

    pub fn later_event(&self, kind: &str, id: &str, properties: &Value) -> Value {
        let mut event = self.event(kind, properties);
        event["PhysicalResourceId"] = json!(id);
        event
    }

    pub fn send(&self, event: &Value) -> Reply {
        self.lambda.invoke(event);
        self.only_reply(event)
    }

    pub fn only_reply(&self, event: &Value) -> Reply {
        let answers = self.lambda.answers();
        assert_eq!(answers.len(), 1, "{}", self.lambda.log());
        for field in ["StackId", "RequestId", "LogicalResourceId"] {
            assert_eq!(answers[0][field], event[field]);
        }
        Reply(answers[0].clone())
    }

    pub fn create(&self, properties: &Value) -> Reply {
        self.send(&self.event("Create", properties))
    }

    pub fn update(&self, id: &str, old: &Value, new: &Value) -> Reply {
        let mut event = self.later_event("Update", id, new);
        event["OldResourceProperties"] = old.clone();
        self.send(&event)
    }

    pub fn delete(&self, id: &str, properties: &Value) -> Reply {
        let reply = self.send(&self.later_event("Delete", id, properties));
        assert_eq!(reply.0["PhysicalResourceId"], id);
        reply
    }

    pub fn set(&self) -> SetSnapshot {
        self.sim.stack_set("logs").unwrap()
    }

    pub fn accounts(&self) -> Vec<String> {
        self.set().cells.into_keys().map(|(account, _)| account).collect()
    }

    /// One of B's overrides.
    pub fn overridden(&self, key: &str) -> Option<String> {
        self.set().cell(B, REGION).unwrap().overrides.get(key).cloned()
    }

    /// The writes that AWS accepted.
    pub fn writes(&self) -> Vec<String> {
        self.sim.writes().into_iter().filter(|call| call.accepted).map(|call| call.action).collect()
    }
}

pub struct Reply(pub Value);

impl Reply {
    /// Gives the physical id.
    #[track_caller]
    pub fn succeeded(&self) -> String {
        assert_eq!(self.0["Status"], "SUCCESS", "{}", self.0);
        self.id()
    }

    /// Gives the physical id.
    #[track_caller]
    pub fn failed(&self, reason: &str) -> String {
        assert_eq!(self.0["Status"], "FAILED", "{}", self.0);
        assert!(self.0["Reason"].as_str().unwrap().contains(reason), "{}", self.0);
        self.id()
    }

    fn id(&self) -> String {
        let id = self.0["PhysicalResourceId"].as_str().unwrap();
        assert!((1..=1024).contains(&id.len()));
        id.to_owned()
    }
}
