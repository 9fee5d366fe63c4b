//! CloudFormation checks a delegated administrator on every call, and that check can fail for a moment.

use stackfleet_testkit::sim::access_key_for;

use crate::harness::*;

#[test]
fn one_failed_check_ends_no_run() {
    for nth in 1.. {
        let mut project = Project::with_tree(&[("/X", "a"), ("/Tools", "d")]);
        project.aws.add_delegated_administrator(&id("d")).unwrap();
        project.environment.insert("AWS_ACCESS_KEY_ID", access_key_for(&id("d")));
        project.declare_short(SERVICE_MANAGED, "{ous: [/X], regions: [r1]}");
        project.write_manifest(&(project.read("stackfleet.yaml") + "admin: {call_as: delegated_admin}"));
        project.aws.fail_nth_delegate_check(nth);
        let run = project.apply().succeeds();
        assert_eq!(run.deployed(), ["create a r1"]);
        if !run.calls.iter().any(|call| call.error.as_deref() == Some("ValidationError")) {
            assert!(nth > 3, "only {nth} calls were tried");
            break;
        }
    }
}
