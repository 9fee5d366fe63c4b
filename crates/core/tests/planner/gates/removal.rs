//! A removal that an earlier run left unfinished meets the same gates again.

use super::{NONE, canary, fleet, raised};
use crate::builder::{Deployed, Plan, Sequel, Set, app, change, deployed, set, wave};

const MORE: Option<Sequel> = Some(Sequel::MoreDeletes);
const OTHER_CALLS: Option<Sequel> = Some(Sequel::OtherCalls);
const LAST: Option<Sequel> = Some(Sequel::Nothing);
/// The first release's ids do not say what was to follow.
const UNSAID: Option<Sequel> = None;

fn in_two_regions() -> Deployed {
    deployed(app("a b c", "us eu"))
}

fn delete_gates(before: Deployed, after: Set) -> Vec<String> {
    only_delete_gates(&change(before, after).plan())
}

fn only_delete_gates(plan: &Plan) -> Vec<String> {
    plan.gates().iter().filter_map(|gate| gate.strip_prefix("app/gate/delete/")).map(String::from).collect()
}

#[test]
fn each_deletes_id_says_what_is_to_follow_it() {
    let sequels = |after| {
        let ids = change(in_two_regions(), after).plan().operation_ids();
        Vec::from_iter(ids.iter().filter_map(|id| id.strip_prefix("sf1-del-0-0-")).map(String::from))
    };
    assert_eq!(sequels(canary(fleet(), "a")), ["n2", "n0"]);
    assert_eq!(sequels(canary(raised(), "a")), ["n2", "n1"]);
    assert_eq!(sequels(canary(fleet(), "a").hold("c", "eu")), ["n2", "n2"]);
}

#[test]
fn the_canary_that_is_gone_still_guards_the_remaining_deletes() {
    let plan = change(in_two_regions().deleted("a:eu", 1, MORE), canary(fleet(), "a")).plan();
    assert_eq!(only_delete_gates(&plan), ["1: a:eu"]);
    assert_eq!(plan.steps()[1], "app/call/0 (DeleteStackInstances) after app/gate/delete/1");
}

#[test]
fn the_deletes_of_several_runs_add_up() {
    let before = in_two_regions().deleted("a:eu", 1, MORE).deleted("b:eu", 2, MORE);
    assert_eq!(delete_gates(before, canary(canary(fleet(), "a"), "b")), ["1: a:eu", "2: b:eu"]);
}

#[test]
fn another_tools_operation_does_not_hide_the_removal() {
    let before = in_two_regions().deleted("a:eu", 1, MORE).touched_by_another_tool("a:us b:us b:eu");
    assert_eq!(delete_gates(before, canary(fleet(), "a")), ["1: a:eu"]);
}

#[test]
fn an_instance_that_is_declared_again_is_no_part_of_the_removal() {
    assert_eq!(delete_gates(in_two_regions().deleted("a:eu", 1, MORE), canary(fleet().on("a", "eu"), "a")), NONE);
}

#[test]
fn a_percentage_selects_the_accounts_that_it_did_in_the_first_run() {
    let four = || deployed(app("a b c d", "us"));
    let absent = || set("app").absent().wave(wave("").percent(50).check("./smoke"));
    assert_eq!(delete_gates(four(), absent()), ["1: a:us b:us"]);
    assert_eq!(delete_gates(four().deleted("a:us b:us", 1, MORE), absent()), ["1: a:us b:us"]);
}

#[test]
fn a_finished_removal_leaves_no_gate() {
    let before = in_two_regions().deleted("a:eu", 1, MORE).deleted("b:eu c:eu", 1, LAST);
    assert_eq!(delete_gates(before.clone(), canary(fleet(), "a")), NONE);
    assert_eq!(delete_gates(before, canary(raised(), "a")), NONE);
}

#[test]
fn a_finished_removal_is_no_part_of_the_next() {
    let before = deployed(app("a b c", "us eu ap")).deleted("a:ap", 1, MORE).deleted("b:ap c:ap", 1, LAST);
    assert_eq!(delete_gates(before, canary(fleet(), "a")), ["1: a:eu"]);
}

#[test]
fn the_gate_of_the_last_deletes_stands_while_the_deployments_behind_it_have_not_begun() {
    let before = deployed(fleet().on("a", "eu")).deleted("a:eu", 1, OTHER_CALLS);
    assert_eq!(delete_gates(before.clone(), canary(raised(), "a")), ["1: a:eu"]);
    assert_eq!(delete_gates(before.after_adding_a_parameter(), canary(raised(), "a")), NONE);
}

#[test]
fn the_gate_of_the_last_deletes_stands_before_the_deletion_of_the_set() {
    let before = deployed(app("a", "us")).deleted("a:us", 1, OTHER_CALLS);
    let steps = change(before, canary(app("a", "us"), "a")).destroy().plan().steps();
    assert_eq!(steps[1], "app/call/0 (DeleteStackSet) after app/gate/delete/1");
}

#[test]
fn the_gate_of_a_dependents_last_deletes_stands_before_those_of_its_dependency() {
    let before = deployed(app("a", "us eu")).deleted("a:eu", 1, LAST);
    let run = change(before, canary(app("a", "us"), "a").depends_on("network"));
    let plan = run.change(set("network").on("a", "us eu"), set("network").on("a", "us")).plan();
    assert_eq!(only_delete_gates(&plan), ["1: a:eu"]);
    assert!(plan.steps().contains(&"network/call/0 (DeleteStackInstances) after app/end/delete".to_owned()));
}

#[test]
fn on_a_shared_set_another_owners_finished_removal_does_not_end_ours() {
    let before = in_two_regions().deleted("a:eu", 1, MORE).deleted("c:eu", 2, LAST);
    assert_eq!(delete_gates(before, canary(app("a b", "us").attached(), "a")), ["1: a:eu"]);
}

#[test]
fn on_a_shared_set_another_owners_unfinished_removal_is_not_gated() {
    let before = in_two_regions().deleted("c:eu", 1, MORE);
    assert_eq!(delete_gates(before, canary(app("a b", "us").attached(), "a c")), ["1: a:eu"]);
}

#[test]
fn on_a_shared_set_our_own_finished_removal_is_no_part_of_the_next() {
    let before = deployed(app("a b c", "us eu ap")).deleted("a:ap", 1, MORE).deleted("b:ap", 1, LAST);
    assert_eq!(delete_gates(before, canary(app("a b", "us").attached(), "a")), ["1: a:eu"]);
}

#[test]
fn deletes_whose_ids_say_nothing_are_gated_if_the_last_run_made_them() {
    let before = deployed(app("a b c", "us eu ap")).deleted("a:ap b:ap c:ap", 1, UNSAID).deleted("a:eu", 2, UNSAID);
    assert_eq!(delete_gates(before.clone(), canary(fleet(), "a")), ["1: a:eu"]);
    assert_eq!(delete_gates(before.after_adding_a_parameter(), canary(fleet(), "a")), NONE);
}

#[test]
fn deletes_whose_ids_say_nothing_leave_no_gate_once_nothing_is_left_to_delete() {
    assert_eq!(delete_gates(in_two_regions().deleted("a:eu b:eu c:eu", 1, UNSAID), canary(raised(), "a")), NONE);
}

#[test]
fn deletes_whose_ids_say_nothing_take_no_place_in_a_percentage() {
    let before = deployed(app("a b c d", "us")).deleted("a:us b:us", 1, UNSAID);
    assert_eq!(delete_gates(before, set("app").absent().wave(wave("").percent(50))), ["1: c:us"]);
}

#[test]
fn a_run_without_waves_reads_no_earlier_results() {
    let before = in_two_regions().deleted("a:eu", 1, MORE).denying_results();
    assert!(change(before, canary(fleet(), "a")).flag("--no-waves").plan().warnings().is_empty());
}
