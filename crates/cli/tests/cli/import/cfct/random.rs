//! However an entry and its live set have come apart, the plan is empty. `IMPORT_SEEDS` asks for a longer run.

use fastrand::Rng;
use stackfleet_testkit::sim::{AccountState, CellFailure};

use super::*;

const ENTRIES: usize = 12;
const ACCOUNTS: [&str; 5] = ["a", "b", "c", "d", "e"];
const KEYS: [&str; 3] = ["One", "Two", "Hidden"];
const LIVE_VALUES: [&str; 6] = ["", "true", "a,b", "core", "strict, very", "hunter-token"];
const WRITTEN_VALUES: [&str; 9] = [
    "0",
    "yes",
    "[a, b]",
    "'$[alfred_ssm_/org/team]'",
    "'$[alfred_ssm_/org/token]'",
    "'$[alfred_ssm_/published]'",
    "'a, $[alfred_ssm_/org/level]'",
    "'a, $[alfred_ssm_/org/token]'",
    "'$[alfred_genpass_]'",
];

fn some<'a>(rng: &mut Rng, items: &[&'a str], least: usize) -> Vec<&'a str> {
    let count = rng.usize(least..=items.len().min(3));
    rng.choose_multiple(items.iter().copied(), count)
}

/// Deploys a set, and gives an entry that has little to do with it.
fn entry(project: &Project, rng: &mut Rng, name: &str) -> String {
    let written = Vec::from_iter(some(rng, &KEYS, 0).into_iter().map(|key| (key, rng.choice(WRITTEN_VALUES).unwrap())));
    // A secret is live only where its entry may have put it.
    let live = KEYS.map(|key| {
        let is_plain =
            written.iter().any(|(name, value)| *name == key && !value.contains("token") && !value.contains("genpass"));
        (key, *rng.choice(&LIVE_VALUES[..LIVE_VALUES.len() - usize::from(is_plain)]).unwrap())
    });
    if rng.u8(..4) == 0 {
        project.aws.fail_cells(CellFailure::new("quota").set(&format!("{PREFIX}{name}")).once());
    }
    deploy(project, name, &live, &some(rng, &ACCOUNTS, 1).join(" "), &some(rng, &[R1, R2], 1));
    if rng.u8(..4) == 0 {
        project.write(&format!("config/{name}.yaml"), template_with(&KEYS[..rng.usize(..3)]));
    }
    let parameters = Vec::from_iter(
        written.iter().map(|(key, value)| format!("{{parameter_key: {key}, parameter_value: {value}}}")),
    );
    format!(
        "  - {{name: {name}, resource_file: {name}.yaml, deploy_method: stack_set, parameters: [{}], regions: {:?}, \
         deployment_targets: {{accounts: {:?}, organizational_units: {:?}}}, \
         export_outputs: [{{name: /published, value: '$[output_Home]'}}]}}\n",
        parameters.join(", "),
        some(rng, &[R1, R2], 0),
        some(rng, &["a", "C", "e", "management", "nobody"], 0),
        some(rng, &["Prod", "Prod:Eu", "Security", "Legacy", "Root", "Eu"], 0),
    )
}

#[test]
fn any_configuration_imports_to_no_change() {
    for seed in 0..std::env::var("IMPORT_SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        eprintln!("seed {seed}");
        let (project, mut rng) = (landing_zone(), Rng::with_seed(seed));
        let entries = String::from_iter((0..ENTRIES).map(|index| entry(&project, &mut rng, &format!("set-{index}"))));
        project.write("config/manifest.yaml", format!("region: us-east-1\nversion: 2021-03-15\nresources:\n{entries}"));
        if rng.bool() {
            project.aws.set_account_state(&id(rng.choice(ACCOUNTS).unwrap()), AccountState::Suspended).unwrap();
        }
        project.import(IMPORT).never_shows("hunter");
    }
}
