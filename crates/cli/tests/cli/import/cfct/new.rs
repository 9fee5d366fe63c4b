//! Where the sets are not live, the manifest creates what CfCT would have.

use super::*;

#[test]
fn it_creates_the_same_sets_in_the_same_order() {
    let theirs = landing_zone();
    deploy_the_configuration(&theirs);
    let ours = landing_zone();
    ours.copy_in(&theirs.path(""));
    put_what_was_generated(&ours);

    let run = ours.run(&format!("import {IMPORT}")).succeeds().says("not live").never_shows("hunter");
    ours.write_manifest(&run.stdout);
    let run = ours.converge();
    let names = ["hub", "odd", "filed", "everywhere"].map(|name| format!("{PREFIX}{name}"));
    assert_eq!(Vec::from_iter(run.calls_of("CreateStackSet").iter().filter_map(|it| it.text("StackSetName"))), names);
    for name in &names {
        let [ours, theirs] = [&ours, &theirs].map(|project| project.aws.stack_set(name).unwrap());
        assert_eq!(
            (&ours.template, &ours.parameters, &ours.tags),
            (&theirs.template, &theirs.parameters, &theirs.tags)
        );
        assert_eq!(ours.cell_keys(), theirs.cell_keys());
    }
    // Roles and capabilities too: its manifest changes nothing of theirs, but for what AWS hides.
    theirs.write_manifest(&ours.read("stackfleet.yaml"));
    theirs.assert_settled(&format!("{PREFIX}hub {PREFIX}everywhere"));
}

#[test]
fn a_hidden_value_is_not_copied_and_an_entry_with_no_template_is_named() {
    let project = landing_zone();
    one_entry(
        &project,
        "parameters: [{parameter_key: Hidden, parameter_value: hunter2}], deployment_targets: {accounts: [a]}",
    );
    project.run(&format!("import {IMPORT}")).succeeds().says("CustomControlTower-one: it is left out");
    project.write("config/one.yaml", template_with(&["Hidden"]));
    project.run(&format!("import {IMPORT}")).succeeds().prints("{env: ONE_HIDDEN}").never_shows("hunter2");
}

#[test]
fn what_is_no_configuration_is_refused_before_any_call() {
    let project = Project::empty();
    project.write("config/readme.txt", "");
    project.write("ours/manifest.yaml", "version: 1\n");
    project.write("broken/manifest.yaml", "version: 2021-03-15\nresources:\n  - resource_file: a\n");
    for (folder, words) in [
        ("config", "has no manifest.yaml"),
        ("gone", "cannot read gone"),
        ("ours", "2021-03-15"),
        ("broken", "manifest.yaml:3:5"),
    ] {
        assert!(project.run(&format!("import --from-cfct {folder}")).fails().says(words).calls.is_empty());
    }
    project.write_manifest(CONFIGURATION);
    project.assert_refuses("validate", &["--from-cfct"]);
}
