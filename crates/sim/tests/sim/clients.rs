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

#[test]
fn a_chunked_upload_to_a_virtual_host_can_be_used_as_a_list_of_accounts() {
    let sim = empty_set();
    sim.create_bucket("my.lists");
    let request = http::Request::put("https://my.lists.s3.us-east-1.amazonaws.com/all.csv?x-id=PutObject")
        .header("authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/s3/aws4_request")
        .header("content-encoding", "aws-chunked")
        .body(
            format!("d\r\n{A},\r\nd;chunk-signature=0\r\n{B}\n\r\n0\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n").into(),
        );
    assert_eq!(sim.handle(&request.unwrap()).unwrap().status(), 200);
    let targets = json!({"AccountsUrl": "https://s3.us-east-1.amazonaws.com/my.lists/all.csv"});
    call(&sim, "CreateStackInstances", json!({"DeploymentTargets": targets, "Regions": [R1]})).unwrap();
    assert_eq!(set(&sim).cell_keys(), [(A, R1), (B, R1)]);
}
