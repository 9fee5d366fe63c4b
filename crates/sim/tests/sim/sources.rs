//! SSM parameters and enabled regions.

use serde_json::{Value, json};
use stackfleet_sim::{NewSsmParameter, Simulator, SsmType};

use crate::support::*;

fn get_parameters(sim: &Simulator, names: &[&str], decrypt: bool) -> (u16, Value) {
    let request = json!({"Names": names, "WithDecryption": decrypt});
    let (status, reply) = send(sim, "ssm", "AmazonSSM.GetParameters", &request.to_string()).unwrap();
    (status, serde_json::from_str(&reply).unwrap())
}

fn fails_in(sim: &Simulator, account: &str, region: &str) -> bool {
    sim.create_instances(SET, &[account], &[region], &[]).unwrap();
    cell(sim, account, region).stack.is_none()
}

#[test]
fn parameters_have_versions_and_a_secure_one_is_decrypted_only_when_asked() {
    let (sim, kind) = (Simulator::new(), SsmType::SecureString);
    let put =
        |region, value, version| sim.put_ssm_parameter(NewSsmParameter { region, name: "/a", kind, value, version });
    assert_eq!([put(R1, "one", Some(7)), put(R1, "two", None), put(R2, "far", None)], [7, 8, 1]);

    let (_, reply) = get_parameters(&sim, &["/a", "/a:7", "/a:9", "/A"], true);
    assert_eq!([&reply["Parameters"][0]["Value"], &reply["Parameters"][1]["Value"]], ["two", "one"]);
    assert_eq!(reply["InvalidParameters"], json!(["/A", "/a:9"]));
    assert_ne!(get_parameters(&sim, &["/a"], false).1["Parameters"][0]["Value"], "two");
    assert_eq!(get_parameters(&sim, &["/a"; 11], true).0, 400);
}

#[test]
fn nothing_deploys_to_a_region_that_is_not_enabled() {
    let sim = empty_set();
    sim.set_enabled_regions(A, &["eu-south-1"]).unwrap();
    assert_eq!(["af-south-1", "eu-south-1", R1].map(|region| fails_in(&sim, A, region)), [true, false, false]);
}

#[test]
fn a_sandbox_file_keeps_both() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("sandbox.json"), include_str!("fixtures/sandbox-v1-sources.json")).unwrap();
    Simulator::open_sandbox(directory.path()).unwrap().save().unwrap();
    let sim = Simulator::open_sandbox(directory.path()).unwrap();
    assert_eq!(get_parameters(&sim, &["/platform/log-level"], false).1["Parameters"][0]["Value"], "INFO");
    sim.create_set(stackfleet_sim::NewSet::new(SET, TEMPLATE)).unwrap();
    assert_eq!(["af-south-1", "eu-south-1"].map(|region| fails_in(&sim, "200000000101", region)), [false, true]);
}
