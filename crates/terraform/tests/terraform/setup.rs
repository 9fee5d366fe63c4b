//! Installing and configuring the provider.

use std::fs;
use std::process::Command;

use serde_json::Value;
use stackfleet_sim::{MANAGEMENT_ACCOUNT, NewSet, access_key_for};
use stackfleet_testkit::repository_root;

use crate::project::*;

on_both_tools!(
    the_installed_provider_is_found_and_its_schema_is_documented,
    the_provider_block_chooses_the_connection,
    an_aws_block_can_be_copied
);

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
    for (kind, folder, count) in [("resource_schemas", "resources", 3), ("data_source_schemas", "data-sources", 2)] {
        let all = provider[kind].as_object().unwrap();
        assert_eq!(all.len(), count);
        for (name, schema) in all {
            assert_documented(&schema["block"], &format!("{folder}/{}.md", name.trim_start_matches("stackfleet_")));
        }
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

fn an_aws_block_can_be_copied(mut project: Project) {
    project.aws.in_region(R3).create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    [B, C].iter().for_each(|account| project.aws.add_account(account, account, "/").unwrap());
    let decoy = stackfleet_testkit::SimServer::start();
    project.set_variable("AWS_ENDPOINT_URL", decoy.endpoint());
    project.write("config", "[profile ci]\noutput = json\n");
    project
        .write("credentials", &format!("[ci]\naws_access_key_id = {}\naws_secret_access_key = x\n", access_key_for(B)));
    project.write("token", "a-token\n");
    let provider = |more: &str| {
        let endpoints = ["cloudformation", "organizations", "sts", "iam"]
            .map(|name| format!("{name} = {:?}\n", project.aws.endpoint()));
        let usual = r#"profile = "ci"
            region = "eu-west-3"
            shared_config_files = ["~/config"]
            shared_credentials_files = ["credentials"]
            skip_credentials_validation = true"#;
        project.write(
            "provider.tf",
            &format!("provider \"stackfleet\" {{\n{usual}\nendpoints {{\n{}}}\n{more}\n}}", endpoints.concat()),
        );
    };
    let role = |block: &str, account: &str, more: &str| {
        format!("{block} {{\nrole_arn = \"arn:aws:iam::{account}:role/deploy\"\n{more}\n}}\n")
    };
    let last = role("assume_role", MANAGEMENT_ACCOUNT, "");
    let tagged = "source_identity = \"pipeline\"\ntags = { team = \"platform\" }\ntransitive_tag_keys = [\"team\"]";

    provider(&(role("assume_role", C, tagged) + &last));
    let created = project.change_to(&grid(&[A], &[R1], "")).did(&[CREATE], 1);
    assert_eq!((&*created.writes[0].account, &*created.writes[0].region), (MANAGEMENT_ACCOUNT, R3));
    let assumed = project.aws.calls_of("AssumeRole");
    assert_eq!(
        (&*assumed[0].account, &*assumed[1].account, assumed[0].text("SourceIdentity")),
        (B, C, Some("pipeline"))
    );
    assert_eq!(
        (&assumed[0].input["Tags"][0]["Value"], assumed[0].texts("TransitiveTagKeys")),
        (&"platform".into(), vec!["team"])
    );

    provider(&(role("assume_role_with_web_identity", C, "web_identity_token_file = \"token\"") + &last));
    project.plan().exits(0);
    assert_eq!(project.aws.calls_of("AssumeRoleWithWebIdentity")[0].text("WebIdentityToken"), Some("a-token"));
    assert_eq!(project.aws.calls_of("AssumeRole")[0].account, C);

    provider(&format!("forbidden_account_ids = [{B:?}]"));
    project.plan().exits(1).says("forbidden_account_ids");
    // The SDK calls no address of ours as if it were a FIPS endpoint.
    provider("use_fips_endpoint = true");
    project.plan().exits(1).says("FIPS");
    provider(&format!("{last}max_retries = 1"));
    project.aws.fail_every_call("DescribeStackSet", stackfleet_sim::Failure::Throttled);
    project.plan().exits(1).says("failed 2 times");
    fs::remove_file(project.path("credentials")).unwrap();
    project.plan().exits(1).says("cannot read the shared AWS file credentials");
    assert_eq!(decoy.call_count(), 0);
}
