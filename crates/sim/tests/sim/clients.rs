//! A client that we did not write reads the simulator's replies.

use stackfleet_testkit::{SimServer, tool};

use crate::support::*;

#[test]
fn boto3_drives_every_service() {
    let sim = SimServer::sample();
    sim.remove_role("200000000102", "reader").unwrap();
    sim.fail_nth_call("CreateStackInstances", 1, Failure::LostReply);
    sim.register_type("Acme::Thing::Widget", r#"{"handlers": {"create": {}}}"#);
    let output = sim.command(tool("python")).args(["-c", include_str!("drive_with_boto3.py")]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let creates = sim.calls_of("CreateStackInstances");
    assert_eq!(creates[0].text("OperationId"), creates[1].text("OperationId"), "the lost reply was retried");
    assert_eq!(sim.stack_set("as-delegate").unwrap().cells.len(), 41);
    assert_eq!(sim.ecs_service("prod", "web").unwrap().forced_deployments, 1);
}
