use std::time::Duration;

use crate::support::*;

fn create(sim: &Simulator) -> Option<u16> {
    query(sim, "CreateStackInstances", &format!("Accounts.member.1={A}&Regions.member.1={R1}"))
        .map(|(status, _)| status)
}

#[test]
fn a_lost_reply_is_applied_and_a_dropped_or_refused_request_is_not() {
    for (failure, status, applied) in [
        (Failure::LostReply, None, true),
        (Failure::LostReplyAs500, Some(500), true),
        (Failure::Dropped, None, false),
        (Failure::Throttled, Some(400), false),
        (Failure::error("StaleRequestException", "stale"), Some(409), false),
    ] {
        let sim = empty_set();
        sim.fail_nth_call("CreateStackInstances", 1, failure.clone());
        assert_eq!(
            (create(&sim), set(&sim).is_busy(), sim.writes()[0].accepted),
            (status, applied, applied),
            "{failure:?}"
        );
    }
}

#[test]
fn only_the_chosen_call_fails() {
    let sim = empty_set();
    sim.fail_nth_call("DescribeStackSet", 2, Failure::Throttled);
    assert_eq!([(); 3].map(|()| query(&sim, "DescribeStackSet", "").unwrap().0), [200, 400, 200]);
    assert_eq!(sim.calls()[1].error.as_deref(), Some("Throttling"));
}

#[test]
fn a_seed_repeats_a_run_and_faulty_pages_still_list_each_cell_once() {
    let run = |seed| {
        let sim = fleet(&numbered(250), &[R1]);
        let rates =
            Faults { throttling: 0.2, lost_replies: 0.1, short_pages: 0.5, empty_pages: 0.3, ..Faults::default() };
        sim.set_faults(Faults { seed, ..rates });
        let (mut listed, mut form) = (Vec::new(), String::new());
        loop {
            let Some((200, xml)) = query(&sim, "ListStackInstances", &form) else { continue };
            listed.extend(elements(&xml, "Account").into_iter().map(str::to_owned));
            let Some(token) = elements(&xml, "NextToken").pop() else { break };
            form = format!("NextToken={token}");
        }
        assert_eq!(listed, numbered(250), "seed {seed}");
        sim.calls()
    };
    assert_eq!(run(1), run(1));
    assert!((2..10).map(run).filter(|calls| *calls != run(1) && calls.len() > 3).count() > 4);
}

#[test]
fn eventually_consistent_reads_lag_and_strongly_consistent_ones_do_not() {
    let sim = empty_set();
    sim.set_faults(Faults { stale_reads: 1.0, stale_for: Duration::from_secs(600), ..Faults::default() });
    switch(&sim, |aws| aws.instance_reads_can_lag = true);
    create(&sim);
    sim.settle();
    let form = format!("OperationId={}", sim.operations(SET)[0].id);
    let seen = |action| elements(&query(&sim, action, &form).unwrap().1, "Status").pop().map(str::to_owned);
    let lagging = ["ListStackSetOperations", "ListStackSetOperationResults", "ListStackInstances"];
    assert_eq!(seen("DescribeStackSetOperation").as_deref(), Some("SUCCEEDED"));
    assert_eq!(lagging.map(seen), [None, Some("RUNNING".into()), None]);
    sim.advance(Duration::from_secs(600));
    assert_eq!(lagging.map(|action| seen(action).unwrap()), ["SUCCEEDED", "SUCCEEDED", "CURRENT"]);
}

#[test]
fn a_rival_keeps_the_set_busy_and_changes_no_stack() {
    for seed in 0..4 {
        let sim = fleet(&[B], &[R1]);
        let before = cell(&sim, B, R1).stack;
        sim.set_faults(Faults { seed, rival_operations: 1.0, ..Faults::default() });
        assert_eq!(create(&sim), Some(409));
        sim.settle();
        assert_eq!(cell(&sim, B, R1).stack, before);
    }
}

#[test]
fn a_hook_acts_just_before_a_call() {
    let sim = empty_set();
    sim.before_call("CreateStackInstances", |sim, call| sim.delete_set(call.text("StackSetName").unwrap()).unwrap());
    assert_eq!(create(&sim), Some(404));
    assert_eq!(sim.calls()[0].iam_action(), "cloudformation:CreateStackInstances");
}

#[test]
fn malformed_requests_are_refused() {
    let sim = empty_set();
    let deep = format!("{}=1", ["a"; 500].join("."));
    for form in ["NextToken=nonsense", "MaxResults=0", "Filters=&Filters.member.1.Name=x", &deep] {
        assert_eq!(query(&sim, "ListStackInstances", form).unwrap().0, 400, "{form}");
    }
    assert_eq!(send(&sim, "ecs", "DescribeServices", "[[").unwrap().0, 400);
    assert_eq!(sim.handle(&http::Request::default()).unwrap().status(), 403);
}
