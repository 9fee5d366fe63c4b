//! A case for every warning and refusal that the core gives, each with a near miss.

mod refusals;
mod warnings;

use std::collections::BTreeSet;

use crate::builder::{Finding, Plan, Run, all_codes};

pub struct Case {
    code: &'static str,
    /// A run that gives the code.
    raised: Run,
    /// A run much like it that does not.
    near_miss: Run,
}

fn case(code: &'static str, raised: Run, near_miss: Run) -> Case {
    Case { code, raised, near_miss }
}

/// A code has one case for each way that it comes about.
fn cases() -> impl Iterator<Item = (Case, fn(&Plan) -> Vec<Finding>)> {
    let with = |findings: fn(&Plan) -> Vec<Finding>| move |case| (case, findings);
    warnings::cases()
        .into_iter()
        .map(with(Plan::warnings))
        .chain(refusals::cases().into_iter().map(with(Plan::refusals)))
}

/// Only reading a manifest gives these, so their cases are in that crate.
const OF_THE_MANIFEST: [&str; 5] = [
    "account_line_skipped",
    "deprecated_placement_strategy",
    "file_not_unicode",
    "unknown_reference",
    "unused_variable",
];
/// Only applying gives this one, so its case is in `rollout::halts`.
const OF_AN_APPLY: &str = "halted_with_auto_deployment";

#[test]
fn every_code_has_a_case() {
    let with_case = cases().map(|(case, _)| case.code).chain(OF_THE_MANIFEST).chain([OF_AN_APPLY]);
    assert_eq!(with_case.map(String::from).collect::<BTreeSet<_>>(), all_codes());
}

#[test]
fn each_case_gives_its_code_and_its_near_miss_does_not() {
    for (Case { code, raised, near_miss }, findings) in cases() {
        for (run, is_expected) in [(raised, true), (near_miss, false)] {
            let plan = run.plan();
            let is_given = findings(&plan).iter().any(|finding| finding.code == code);
            assert_eq!(is_given, is_expected, "{code}, in this plan:\n{}", plan.text());
        }
    }
}

#[test]
fn the_flag_that_a_refusal_names_lifts_it() {
    for Case { code, raised, .. } in refusals::cases() {
        let refusal = raised.plan().refusals().into_iter().find(|refusal| refusal.code == code).unwrap();
        if let Some(flag) = refusal.flag {
            assert!(!raised.flag(&flag).plan().refusal_codes().contains(&refusal.code), "{flag} leaves {code}");
        }
    }
}

#[test]
fn each_code_says_what_is_wrong_and_what_to_do() {
    let mut lines = Vec::new();
    for (case, findings) in cases() {
        for finding in findings(&case.raised.plan()).into_iter().filter(|finding| finding.code == case.code) {
            lines.push(format!("{} [{}]: {}", finding.code, finding.subject, finding.message));
            lines.extend(finding.hint.map(|hint| format!("    hint: {hint}")));
            lines.extend(finding.flag.map(|flag| format!("    flag: {flag}")));
        }
    }
    insta::assert_snapshot!(lines.join("\n"));
}
