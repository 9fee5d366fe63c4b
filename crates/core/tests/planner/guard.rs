//! The guards on deleting.

use crate::builder::{Organization, Run, Set, deployed_in, numbered_accounts, set};

const NONE: [&str; 0] = [];

fn in_accounts(name: &str, count: usize) -> Set {
    set(name).on(&numbered_accounts(count), "us")
}

/// Under `--yes`, each set goes from one number of instances to another.
fn shrinking(sets: &[(&str, usize, usize)]) -> Run {
    let organization = Organization::default().place(&numbered_accounts(60), "/Many");
    let mut run = Run::default().flag("--yes");
    for &(name, before, after) in sets {
        run = run.change(deployed_in(&organization, in_accounts(name, before)), in_accounts(name, after));
    }
    run.organization(organization)
}

fn allowed(sets: &[(&str, usize, usize)]) -> Run {
    shrinking(sets).flag("--allow-delete")
}

#[test]
fn any_delete_needs_consent() {
    assert_eq!(shrinking(&[("app", 2, 1)]).plan().refusal_codes(), ["deletes"]);
    assert_eq!(allowed(&[("app", 2, 1)]).plan().refusal_codes(), NONE);
}

#[test]
fn a_mass_delete_is_more_than_ten_instances_and_more_than_a_fifth() {
    assert_eq!(allowed(&[("app", 10, 0)]).plan().refusal_codes(), NONE);
    assert_eq!(allowed(&[("app", 55, 44)]).plan().refusal_codes(), NONE);
    assert_eq!(allowed(&[("app", 54, 43)]).plan().refusal_codes(), ["mass_delete"]);
}

#[test]
fn a_mass_delete_is_weighed_for_each_set() {
    assert_eq!(allowed(&[("app", 8, 0), ("network", 8, 0)]).plan().refusal_codes(), NONE);
}

#[test]
fn the_stated_number_must_cover_the_deletes_of_all_sets() {
    let run = || allowed(&[("app", 11, 0), ("network", 3, 1)]);
    assert_eq!(run().plan().refusals()[0].flag.as_deref(), Some("--max-deletes 13"));
    assert_eq!(run().flag("--max-deletes 12").plan().refusal_codes(), ["mass_delete"]);
    assert_eq!(run().flag("--max-deletes 13").plan().refusal_codes(), NONE);
}

#[test]
fn the_stated_number_is_no_consent_by_itself() {
    assert_eq!(shrinking(&[("app", 11, 0)]).flag("--max-deletes 11").plan().refusal_codes(), ["deletes"]);
}

#[test]
fn the_guards_refusals_follow_the_plans_own_and_are_not_in_its_json() {
    let plan = Run::default().change(set("app").on("a", "us"), set("app").protect()).flag("--yes").plan();
    assert_eq!(plan.refusal_codes(), ["protected", "deletes"]);
    assert_eq!(plan.json["refusals"].as_array().unwrap().len(), 1);
}

#[test]
fn no_flag_lifts_protection() {
    let run = Run::default().change(set("app").on("a", "us"), set("app").protect());
    let plan = run.flag("--allow-delete").flag("--max-deletes 9").flag("--allow-replace").plan();
    assert_eq!(plan.refusal_codes(), ["protected"]);
}
