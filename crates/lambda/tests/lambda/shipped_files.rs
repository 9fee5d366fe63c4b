use std::collections::BTreeSet;
use std::process::Command;

use serde_json::json;
use stackfleet_sim::CellFailure;
use stackfleet_testkit::{repository_root, set_offline_environment, tool};

use crate::organizations::service_managed;
use crate::stack::*;

fn succeeds(command: &mut Command) -> String {
    let output = command.current_dir(repository_root()).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout
}

#[test]
fn the_templates_pass_cfn_lint() {
    let stack = Stack::without_sets();
    let mut lint = Command::new(tool("cfn-lint"));
    set_offline_environment(&mut lint, stack.sim.endpoint());
    let templates = ["cloudformation/stackfleet-lambda.yaml", "cloudformation/account.yaml"];
    succeeds(lint.args(["--include-checks", "I", "--template"]).args(templates));
}

#[test]
fn the_functions_role_allows_exactly_the_calls_that_it_makes() {
    let stack = service_managed(false);
    stack.sim.fail_cells(CellFailure::new("Topic quota exceeded").once());
    let id = stack.create(&level("strict")).failed("quota");
    stack.delete(&id, &level("strict")).succeeded();
    let id = stack.create(&level("strict")).succeeded();
    stack.update(&id, &level("strict"), &properties(json!({}))).succeeded();
    // An account directly under the root, a set that targets the root, and a rename that is rolled back.
    stack.sim.add_account("333333333333", "loner", "/").unwrap();
    let at_root = properties(json!({"AccountId": "333333333333", "Adopt": true}));
    let id = stack.create(&at_root).succeeded();
    stack.sim.create_ou_instances("logs", &["/"], &["us-west-2"]).unwrap();
    stack.rename_to("Renamed");
    stack.delete(&stack.create(&at_root).succeeded(), &at_root).succeeded();
    stack.rename_to("Logs");
    stack.delete(&id, &at_root).succeeded();
    let mut needed: BTreeSet<_> = stack.sim.calls().iter().map(|call| call.iam_action()).collect();
    // Anyone may ask who they are, and AWS itself checks a delegate's registration.
    needed.remove("sts:GetCallerIdentity");
    needed.insert("organizations:ListDelegatedAdministrators".into());

    let template = std::fs::read_to_string(repository_root().join("cloudformation/stackfleet-lambda.yaml")).unwrap();
    let items = template.lines().filter_map(|line| line.trim().strip_prefix("- "));
    let allowed = items.filter(|item| item.starts_with("cloudformation:") || item.starts_with("organizations:"));
    assert_eq!(allowed.map(String::from).collect::<BTreeSet<_>>(), needed);
}

#[test]
fn the_package_holds_an_executable_bootstrap() {
    let directory = tempfile::tempdir().unwrap();
    // The real binary is large in a debug build, and any executable shows what is done with it.
    let (binary, package) = ("/bin/sh", directory.path().join("function.zip"));
    succeeds(Command::new("scripts/package-lambda").args(["--binary", binary, "--out"]).arg(&package));
    let list = "import sys, zipfile\nfor i in zipfile.ZipFile(sys.argv[1]).infolist():\n \
                print(i.filename, oct(i.external_attr >> 16), i.file_size)";
    let listed = succeeds(Command::new(tool("python")).args(["-c", list]).arg(&package));
    assert_eq!(listed.trim(), format!("bootstrap 0o100755 {}", std::fs::metadata(binary).unwrap().len()));
}
