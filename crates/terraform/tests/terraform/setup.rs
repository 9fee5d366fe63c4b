//! Installing and configuring the provider.

use std::fs;
use std::process::Command;

use serde_json::Value;
use stackfleet_sim::{MANAGEMENT_ACCOUNT, NewSet, access_key_for};
use stackfleet_testkit::repository_root;

use crate::project::*;

on_both_tools!(the_installed_provider_is_found_and_its_schema_is_documented, the_provider_block_chooses_the_connection);

fn the_installed_provider_is_found_and_its_schema_is_documented(project: Project) {
    let mut install = Command::new(repository_root().join("scripts/install-provider"));
    assert!(install.args(["--binary", PROVIDER]).env("HOME", project.path("")).output().unwrap().status.success());
    // The default mirror needs no CLI configuration.
    project.write("cli.tfrc", "");
    project.run(&["init"]).exits(0);

    let run = project.run(&["providers", "schema", "-json"]).exits(0);
    let schemas: Value = serde_json::from_str(&run.stdout).unwrap();
    let provider = &schemas["provider_schemas"]["registry.terraform.io/stackfleet/stackfleet"];
    assert_documented(&provider["provider"]["block"], "index.md");
    let resources = provider["resource_schemas"].as_object().unwrap();
    assert_eq!(resources.len(), 2);
    for (name, schema) in resources {
        assert_documented(&schema["block"], &format!("resources/{}.md", name.trim_start_matches("stackfleet_")));
    }
}

fn assert_documented(block: &Value, page: &str) {
    let text = fs::read_to_string(repository_root().join("docs/terraform").join(page)).unwrap();
    for (name, inner) in ["attributes", "block_types"].iter().filter_map(|kind| block[kind].as_object()).flatten() {
        assert!(text.contains(&format!("`{name}`")), "{page} does not mention {name}");
        assert_documented(&inner["block"], page);
    }
}

fn the_provider_block_chooses_the_connection(mut project: Project) {
    project.aws.in_region(R3).create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    project.aws.add_account(B, "deployer", "/").unwrap();
    let profile = format!("[profile deployer]\naws_access_key_id = {}\naws_secret_access_key = x\n", access_key_for(B));
    project.write("aws-config", &profile);
    project.set_variable("AWS_CONFIG_FILE", project.path("aws-config").to_str().unwrap());
    let decoy = stackfleet_testkit::SimServer::start();
    project.set_variable("AWS_ENDPOINT_URL", decoy.endpoint());
    let provider = |more: &str| {
        let endpoint = project.aws.endpoint();
        project.write(
            "provider.tf",
            &format!("provider \"stackfleet\" {{\nregion = {R3:?}\nendpoint = {endpoint:?}\n{more}\n}}"),
        );
    };

    let role = format!("arn:aws:iam::{MANAGEMENT_ACCOUNT}:role/deploy");
    provider(&format!("profile = \"deployer\"\nassume_role {{\nrole_arn = {role:?}\nexternal_id = \"ticket\"\n}}"));
    let created = project.change_to(&grid(&[A], &[R1], "")).did(&[CREATE], 1);
    assert_eq!((&*created.writes[0].account, &*created.writes[0].region), (MANAGEMENT_ACCOUNT, R3));
    let assumed = &project.aws.calls_of("AssumeRole")[0];
    assert_eq!((&*assumed.account, assumed.text("ExternalId")), (B, Some("ticket")));

    let keys = format!("access_key = {:?}\nsecret_key = \"x\"", access_key_for(B));
    provider(&format!("{keys}\nallowed_account_ids = [{MANAGEMENT_ACCOUNT:?}]"));
    project.plan().exits(1).says(&format!("the credentials are for account {B}"));
    provider("access_key = \"half\"\nassume_role {\nrole_arn = \"deploy\"\n}");
    project.plan().exits(1).says("secret_key is missing").says("not the ARN of a role");

    // While any of its arguments is unknown, the provider does not fall back on the environment's credentials.
    provider("profile = terraform_data.later.output");
    project.write("later.tf", "resource \"terraform_data\" \"later\" { input = \"deployer\" }");
    project.plan().exits(2);
    assert_eq!((project.aws.call_count(), decoy.call_count()), (0, 0));
}
