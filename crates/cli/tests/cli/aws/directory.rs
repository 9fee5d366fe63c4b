//! Names, paths, tags and lists of accounts, resolved through Organizations.

use std::collections::BTreeSet;

use stackfleet_testkit::sim::{Failure, Faults, Service};

use crate::harness::*;

const APPLY: &str = "apply --yes --allow-delete";

/// Deployed to `a` and `b`, so that a misreading of the directory would delete something.
fn deployed_fleet(model: &str) -> Project {
    let project = Project::with_tree(&[("/X", "a"), ("/X/Y", "b"), ("/Z", "c")]);
    project.declare_short(model, "{ous: [/X], regions: [r1]}");
    project.converge();
    project
}

#[test]
fn account_ids_on_a_self_managed_set_need_no_organizations_permission() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(SELF_MANAGED, "{accounts: [@a, @b], exclude_accounts: [@b], regions: [r1]}");
    let runs =
        [project.converge(), project.run("status").succeeds(), project.run("destroy --yes --allow-delete").succeeds()];
    assert_eq!(runs[0].deployed(), ["create a r1"]);
    assert!(runs.iter().flat_map(|run| &run.calls).all(|call| call.service != Service::Organizations));
}

#[test]
fn ids_and_names_select_the_same_cells() {
    for model in [SELF_MANAGED, SERVICE_MANAGED] {
        let project = Project::with_tree(&[("/X/Y", "a"), ("/Z", "b c")]);
        project.declare_short(model, "{ous: [/X/Y], accounts: [b], regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["create a r1", "create b r1"]);
        project.declare_short(
            model,
            &format!("{{ous: [{}], accounts: [@b], regions: [r1]}}", project.aws.ou_id("/X/Y").unwrap()),
        );
        project.assert_settled("");
    }
}

#[test]
fn account_tags_narrow_a_target_or_search_the_whole_organization() {
    for model in [SELF_MANAGED, SERVICE_MANAGED] {
        let project = Project::with_tree(&[("/X", "a b"), ("/Y", "c")]);
        for (account, tier) in [("a", "prod"), ("b", "test"), ("c", "prod")] {
            project.aws.tag_account(&id(account), "tier", tier).unwrap();
        }
        project.declare_short(model, "{ous: [/X], account_tags: {tier: prod}, regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["create a r1"]);
        project.declare_short(model, "{account_tags: {tier: prod}, regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["create c r1"]);
        project.aws.untag_account(&id("a"), "tier").unwrap();
        assert_eq!(project.converge().deployed(), ["delete a r1"]);
    }
}

#[test]
fn accounts_come_from_a_text_or_csv_file_and_an_empty_file_deletes_nothing() {
    for model in [SELF_MANAGED, SERVICE_MANAGED] {
        let project = Project::with_tree(&[("/X", "a b c")]);
        project.write("accounts.txt", format!("{}\n{}\n", id("a"), id("b")));
        project.declare_short(model, "{accounts_file: accounts.txt, regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["create a r1", "create b r1"]);
        project.write("accounts.csv", format!("Account ID,Owner\r\n{},ops\r\n{},data\r\n", id("b"), id("c")));
        project.declare_short(model, "{accounts_file: accounts.csv, regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["create c r1", "delete a r1"]);
        project.write("accounts.csv", "");
        project.run(APPLY).fails().writes_nothing().shows("accounts.csv");
    }
}

#[test]
fn a_name_or_path_that_matches_nothing_stops_the_run_before_any_write() {
    for model in [SELF_MANAGED, SERVICE_MANAGED] {
        let project = deployed_fleet(model);
        let mistakes = [
            ("ous: [/Typo]", "/Typo"),
            ("ous: [/X/Typo]", "/X/Typo"),
            ("ous: [ou-abcd-00000000]", "ou-abcd-00000000"),
            ("accounts: [nobody]", "nobody"),
            ("ous: [/], exclude_accounts: [nobody]", "nobody"),
            ("ous: [/], exclude_ous: [/Typo]", "/Typo"),
        ];
        for (selection, named) in mistakes {
            let wrong = format!("{{{selection}, regions: [r1]}}");
            project.declare_short_sets(&[("another", model, "{ous: [/Z], regions: [r1]}"), (SET, model, &wrong)]);
            project.run(APPLY).fails().writes_nothing().shows(named).shows("stackfleet.yaml:4");
        }
    }
}

#[test]
fn a_name_that_two_accounts_share_stops_the_run_and_lists_both() {
    let project = deployed_fleet(SERVICE_MANAGED);
    project.aws.add_account(&id("d"), "a", "/Z").unwrap();
    project.declare_short(SERVICE_MANAGED, "{accounts: [a], regions: [r1]}");
    project.run(APPLY).fails().writes_nothing().shows(&id("a")).shows(&id("d"));
}

#[test]
fn a_directory_read_that_fails_halfway_stops_the_run_before_any_write() {
    for model in [SELF_MANAGED, SERVICE_MANAGED] {
        let project = deployed_fleet(model);
        project.edit_template(2);
        for action in ["ListAccountsForParent", "ListOrganizationalUnitsForParent"] {
            let denied = Failure::error("AccessDeniedException", "You don't have permissions to access this resource.");
            project.aws.clear_faults();
            project.aws.fail_calls(action, 1, usize::MAX, denied);
            let run = project.run(APPLY).fails().writes_nothing().shows(action);
            assert!(run.calls_of(action).iter().any(|call| call.accepted), "the read should have begun");
        }
    }
}

#[test]
fn empty_and_short_pages_of_the_directory_delete_nothing() {
    let project = deployed_fleet(SERVICE_MANAGED);
    project.aws.set_faults(Faults { seed: 1, empty_pages: 0.4, short_pages: 0.5, ..Faults::default() });
    project.run(APPLY).succeeds().writes_nothing();
}

#[test]
fn the_tree_is_read_once_for_all_sets_and_only_as_far_as_needed() {
    let project = Project::with_tree(&[("/X", "a"), ("/X/Y", "b"), ("/Z/Deep", "c")]);
    let target = "{ous: [/X], regions: [r1]}";
    project.declare_short_sets(&[("one", SELF_MANAGED, target), ("two", SERVICE_MANAGED, target)]);
    let run = project.run("plan").succeeds();
    let reads = run.calls.iter().filter(|call| call.service == Service::Organizations);
    let reads: Vec<String> = reads.map(|call| format!("{} {}", call.action, call.input)).collect();
    assert_eq!(reads.iter().collect::<BTreeSet<_>>().len(), reads.len(), "{reads:#?}");
    let elsewhere = project.aws.ou_id("/Z/Deep").unwrap();
    assert!(!reads.iter().any(|read| read.contains(&elsewhere)), "{reads:#?}");
}
