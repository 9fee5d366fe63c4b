//! Other clients act on the sandbox.

use rustix::process::Signal;
use serde_json::{Value, json};
use stackfleet_testkit::tool;

use crate::harness::*;

/// With its address.
pub fn start(project: &Project) -> (Process, String) {
    let mut server = project.start("sandbox serve --port 0");
    server.wait_for_text("Point a client");
    let address = server.so_far().stdout.trim().to_owned();
    (server, address)
}

const CLIENT: &str = r#"
import json, sys, boto3
organizations = boto3.client("organizations")
def refusal(call, **arguments):
    try:
        call(**arguments)
    except organizations.exceptions.ClientError as error:
        return error.response["Error"]["Code"]
root = organizations.list_roots()["Roots"][0]["Id"]
top = {ou["Name"]: ou["Id"] for ou in organizations.list_organizational_units_for_parent(ParentId=root)["OrganizationalUnits"]}
lab = organizations.create_organizational_unit(ParentId=top["Security"], Name="Lab")["OrganizationalUnit"]["Id"]
request = organizations.create_account(AccountName="late", Email="late@example.com")["CreateAccountStatus"]
account = organizations.describe_create_account_status(CreateAccountRequestId=request["Id"])["CreateAccountStatus"]["AccountId"]
organizations.move_account(AccountId=account, SourceParentId=root, DestinationParentId=lab)
organizations.tag_resource(ResourceId=account, Tags=[{"Key": "a", "Value": "1"}, {"Key": "b", "Value": "2"}])
organizations.untag_resource(ResourceId=account, TagKeys=["a"])
organizations.close_account(AccountId="200000000501")
json.dump([
    organizations.list_tags_for_resource(ResourceId=account)["Tags"],
    organizations.describe_account(AccountId="200000000501")["Account"]["Status"],
    organizations.create_account(AccountName="again", Email="late@example.com")["CreateAccountStatus"]["FailureReason"],
    refusal(organizations.move_account, AccountId=account, SourceParentId=root, DestinationParentId=top["Sandbox"]),
    refusal(organizations.create_organizational_unit, ParentId=top["Security"], Name="Lab"),
    refusal(organizations.delete_organizational_unit, OrganizationalUnitId=lab),
    refusal(organizations.close_account, AccountId="111111111111"),
], sys.stdout)
"#;

#[test]
fn a_new_account_is_deployed_to_and_kept() {
    let mut project = Project::new();
    let keys = format!("{AUTO_DEPLOYING}, waves: [{{accounts: [audit], bake: 5h}}]");
    project.declare_short(&keys, "{ous: [/Security], regions: [r1]}");
    project.run("--sandbox apply --yes").succeeds();
    let (server, address) = start(&project);
    project.environment.insert("AWS_ENDPOINT_URL", address);
    project.run("--sandbox plan").fails().says("another stackfleet process");

    let answers = project.run_command(project.program(tool("python")).args(["-c", CLIENT])).succeeds().json();
    let expected = json!([
        [{"Key": "b", "Value": "2"}],
        "SUSPENDED",
        "EMAIL_ALREADY_EXISTS",
        "SourceParentNotFoundException",
        "DuplicateOrganizationalUnitException",
        "OrganizationalUnitNotEmptyException",
        "ConstraintViolationException",
    ]);
    assert_eq!(answers, expected);
    project.run("plan").prints("No changes. Checked 4 instances");
    // The five hours of the rehearsal are in the past, so this waits for no bake.
    project.declare_short(&keys, "{ous: [/Security, /Infrastructure], regions: [r1]}");
    project.run("apply --yes").succeeds().shows("4 created");

    server.signal(Signal::KILL);
    server.finish();
    project.run("--sandbox plan").prints("No changes. Checked 8 instances");
    let history: Value = project.run("--sandbox history app --format json").json();
    assert!(history["operations"].as_array().unwrap().iter().all(|operation| operation["status"] == "SUCCEEDED"));
}
