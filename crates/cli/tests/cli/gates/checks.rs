//! A check that records what it is given, and fails or waits when a test says so.

use serde_json::Value;

use crate::harness::*;

/// A wave's key.
pub const CHECK: &str = "check: [./check.sh]";

/// Like a real check, it fails only if it is given a bad instance: a gate that gives it none would open.
const SCRIPT: &str = r#"cat "$STACKFLEET_CELLS_FILE" >> checks.json
echo checking
while [ -e wait ]; do sleep 0.05; done
! grep -qs -f "bad-$STACKFLEET_PHASE" "$STACKFLEET_CELLS_FILE""#;

/// An organization of these accounts in `/X`, with the check's script and nothing deployed.
pub fn with_accounts(names: &str) -> Project {
    let project = Project::with_tree(&[("/X", names)]);
    project.write_script("check.sh", SCRIPT);
    project.write("checks.json", "");
    project
}

/// With `targets` deployed, and no waves yet.
pub fn deployed_to(names: &str, targets: &str) -> Project {
    let project = with_accounts(names);
    project.declare_short(SELF_MANAGED, targets);
    project.converge();
    project
}

/// `phase` is `delete` or `deploy`.
pub fn fail_checks_of(project: &Project, phase: &str, account: &str) {
    project.write(&format!("bad-{phase}"), id(account));
}

pub fn pass_checks(project: &Project, phase: &str) {
    std::fs::remove_file(project.path(&format!("bad-{phase}"))).unwrap();
}

/// Starts an apply, and runs `meanwhile` while its first check waits.
pub fn apply_and_during_the_check(project: &Project, meanwhile: impl FnOnce()) -> Run {
    project.write("wait", "");
    let mut apply = project.start("apply --yes --format json");
    apply.wait_for_text("check | checking");
    meanwhile();
    std::fs::remove_file(project.path("wait")).unwrap();
    apply.finish()
}

/// The checks that have run since the last call, such as `deploy 1: a r1, b r1`.
pub fn take_checks(project: &Project) -> Vec<String> {
    let text = project.read("checks.json");
    project.write("checks.json", "");
    let describe = |check: Value| {
        let name = |cell: &Value| short_name(cell["account"].as_str().unwrap(), cell["region"].as_str().unwrap());
        let mut cells: Vec<String> = check["cells"].as_array().unwrap().iter().map(name).collect();
        cells.sort();
        format!("{} {}: {}", check["phase"].as_str().unwrap(), check["wave"], cells.join(", "))
    };
    serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).map(describe).collect()
}
