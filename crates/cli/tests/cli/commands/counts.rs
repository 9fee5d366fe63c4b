//! The numbers in a plan and an outcome are AWS's.

use stackfleet_testkit::sim::{Behaviour, InoperableTarget};

use crate::harness::*;

#[test]
fn present_is_the_whole_sets_count_for_an_attached_manifest() {
    let project = Project::deployed(&[target(&accounts(4), &[R1])], &[]);
    for targets in [String::new(), target(&[A], &[R1]), target(&["300000000009"], &[R2])] {
        project
            .write_manifest(&format!("version: 1\nstack_sets:\n  app: {{ownership: attached, targets: [{targets}]}}"));
        assert_eq!(project.plan("")["stack_sets"][0]["present"], 4, "with {targets}");
        project.run("plan --out plan.json").succeeds();
        let saved: serde_json::Value = serde_json::from_str(&project.read("plan.json")).unwrap();
        assert_eq!(saved["stack_sets"][0]["present"], 4, "with {targets}");
    }
    project.run("apply --yes --plan plan.json").succeeds();
    assert_eq!(project.app().cells.len(), 5);
}

#[test]
fn present_is_the_whole_sets_count_in_a_narrowed_plan() {
    let project = Project::deployed(&[target(&[A, B], &[R1, R2])], &[]);
    for flags in [format!("--accounts {A}"), format!("--regions {R2}")] {
        assert_eq!(project.plan(&flags)["stack_sets"][0]["present"], 4, "with {flags}");
    }
}

#[test]
fn an_instance_that_aws_skips_is_not_counted_as_updated() {
    for (accounts, updated) in [(&[A][..], 0), (&[A, B], 1)] {
        let project = Project::deployed(&[target(accounts, &[R1])], &[]);
        project.aws.set_behaviour(Behaviour { inoperable_target: InoperableTarget::Skipped, ..Behaviour::default() });
        project.declare(&[target_at_level(accounts, &[R1], "strict")], &[]);
        project.aws.before_call("UpdateStackInstances", |aws, _| aws.make_inoperable(SET, A, R1).unwrap());
        let run = project.run("apply --yes --format json");
        assert_eq!(run.timeline.len(), updated);
        assert_eq!(run.json()["stack_sets"][0]["instances"]["update"], updated);
        run.never_says(&format!("{} updated", updated + 1));
    }
}

#[test]
fn an_account_that_leaves_its_ou_just_before_the_call_is_not_counted() {
    for (action, count, before, after) in [
        ("CreateStackInstances", "create", "", "{ous: [/X], regions: [r1]}"),
        (
            "UpdateStackInstances",
            "update",
            "{ous: [/X], regions: [r1]}",
            "{ous: [/X], regions: [r1], overrides: {Level: strict}}",
        ),
    ] {
        let project = Project::with_tree(&[("/X", "a b"), ("/Y", "")]);
        project.aws.set_behaviour(Behaviour { reported_ou_reaches_moved_account: false, ..Behaviour::default() });
        project.declare_short(SERVICE_MANAGED, before);
        project.converge();
        project.declare_short(SERVICE_MANAGED, after);
        project.aws.before_call(action, |aws, _| aws.move_account(&id("a"), "/Y").unwrap());
        let run = project.run("apply --yes --format json");
        assert_eq!(run.deployed(), [format!("{count} b r1")]);
        assert_eq!(run.json()["stack_sets"][0]["instances"][count], 1);
    }
}
