use crate::support::*;

#[test]
fn create_is_an_upsert_that_redeploys_and_overwrites_overrides() {
    let sim = fleet(&[A], &[R1]);
    sim.set_overrides(SET, A, R1, &[("Level", "strict")]).unwrap();
    let stack = cell(&sim, A, R1).stack.unwrap().id;
    sim.clear_logs();
    sim.create_instances(SET, &[A, B], &[R1], &[("Size", "2")]).unwrap();

    let mut kinds: Vec<_> = sim.deployments().into_iter().map(|done| (done.account, done.kind)).collect();
    kinds.sort();
    assert_eq!(kinds, [(A.into(), DeploymentKind::Update), (B.into(), DeploymentKind::Create)]);
    assert_eq!(cell(&sim, A, R1).overrides, values(&[("Size", "2")]));
    assert_eq!(cell(&sim, A, R1).stack.unwrap().id, stack);
}

#[test]
fn omitted_overrides_are_kept_and_an_empty_list_clears_them() {
    let sim = fleet(&[A], &[R1]);
    sim.set_overrides(SET, A, R1, &[("Level", "strict"), ("Size", "2")]).unwrap();
    let update = |form: &str| {
        let form = format!("Accounts.member.1={A}&Regions.member.1={R1}{form}");
        assert_eq!(query(&sim, "UpdateStackInstances", &form).unwrap().0, 200);
        sim.settle();
        cell(&sim, A, R1).overrides
    };
    assert_eq!(update("").len(), 2);
    let keep_one = "&ParameterOverrides.member.1.ParameterKey=Size&ParameterOverrides.member.1.UsePreviousValue=true";
    assert_eq!(update(keep_one), values(&[("Size", "2")]));
    assert_eq!(update("&ParameterOverrides="), values(&[]));
    assert_eq!(cell(&sim, A, R1).stack.unwrap().parameters["Size"], "1");
}

#[test]
fn an_update_that_names_one_missing_cell_is_refused_whole() {
    let sim = fleet(&[A], &[R1, R2]);
    sim.create_instances(SET, &[B], &[R1], &[]).unwrap();
    let input = json!({"Accounts": [A, B], "Regions": [R1, R2], "TemplateBody": BARE_TEMPLATE});
    assert_refused(&sim, "UpdateStackInstances", input.clone(), "StackInstanceNotFoundException");
    assert_refused(&sim, "UpdateStackSet", input, "StackInstanceNotFoundException");
}

#[test]
fn a_delete_of_a_missing_cell_is_refused_or_skipped() {
    let sim = fleet(&[A], &[R1]);
    let input = json!({"Accounts": [A, B], "Regions": [R1], "RetainStacks": false});
    switch(&sim, |aws| aws.refuses_delete_of_missing_cell = true);
    assert_refused(&sim, "DeleteStackInstances", input.clone(), "StackInstanceNotFoundException");
    switch(&sim, |aws| aws.refuses_delete_of_missing_cell = false);
    call(&sim, "DeleteStackInstances", input).unwrap();
    assert!(set(&sim).cells.is_empty());
}

#[test]
fn bad_requests_for_instances_are_refused() {
    let sim = fleet(&[A], &[R1]);
    let with = |key: &str, value: Value| {
        let mut input = json!({"Accounts": [A], "Regions": [R1]});
        input[key] = value;
        input
    };
    let overriding = |key, value| with("ParameterOverrides", json!([{"ParameterKey": key, "ParameterValue": value}]));
    for (input, expected) in [
        (with("Accounts", json!(["12345678901"])), "at 'accounts' failed to satisfy constraint"),
        (with("Regions", json!(["us-gov-west-1"])), "Region us-gov-west-1 is not supported"),
        (with("DeploymentTargets", json!({"Accounts": [B]})), "Exactly one of Accounts or DeploymentTargets"),
        (with("OperationId", json!("has_underscore")), "at 'operationId'"),
        (overriding("Nope", "1"), "Parameters: [Nope] do not exist in the template"),
        (overriding("Size", "10"), "must be a number not greater than 9"),
        (
            with("OperationPreferences", json!({"MaxConcurrentCount": 1, "MaxConcurrentPercentage": 1})),
            "Exactly one of MaxConcurrentCount or MaxConcurrentPercentage",
        ),
    ] {
        assert_refused(&sim, "CreateStackInstances", input, expected);
    }
    assert_refused(&sim, "DeleteStackInstances", with("Accounts", json!([A])), "retainStacks");
}

#[test]
fn a_failed_create_leaves_an_instance_without_a_stack_that_blocks_deleting_the_set() {
    for takes_overrides in [true, false] {
        let sim = empty_set();
        switch(&sim, |aws| aws.failed_cell_takes_overrides = takes_overrides);
        sim.fail_cells(CellFailure::new("denied by an SCP").once());
        sim.create_instances(SET, &[A], &[R1], &[("Level", "strict")]).unwrap();

        let failed = cell(&sim, A, R1);
        assert_eq!((failed.status, failed.detailed_status), (CellStatus::Outdated, DetailedStatus::Failed));
        assert_eq!((failed.stack, failed.reason.as_deref()), (None, Some("denied by an SCP")));
        assert_eq!(failed.overrides.len(), usize::from(takes_overrides));
        assert_eq!(last_status(&sim), OperationStatus::Succeeded, "the tolerance was not exceeded");
        assert_refused(&sim, "DeleteStackSet", json!({}), "StackSetNotEmptyException");

        call(&sim, "UpdateStackSet", json!({"UsePreviousTemplate": true})).unwrap();
        assert_eq!(cell(&sim, A, R1).status, CellStatus::Current);
    }
}

#[test]
fn a_failed_delete_leaves_an_inoperable_cell_that_only_retaining_removes() {
    let sim = fleet(&[A, B], &[R1]);
    sim.fail_cells(CellFailure::new("termination protection").account(A).once());
    sim.delete_instance(SET, A, R1).unwrap();
    sim.replace_template(SET, BARE_TEMPLATE).unwrap();
    sim.delete_instance(SET, A, R1).unwrap();
    assert_eq!(statuses(&sim), ["INOPERABLE", "SUCCEEDED"]);
    assert_eq!(&*cell(&sim, A, R1).stack.unwrap().template, TEMPLATE);

    call(&sim, "DeleteStackInstances", json!({"Accounts": [A], "Regions": [R1], "RetainStacks": true})).unwrap();
    assert_eq!((set(&sim).cell_keys(), set(&sim).retained_stacks.len()), (vec![(B, R1)], 1));
}

#[test]
fn a_retained_stack_can_be_imported_again() {
    let sim = fleet(&[A], &[R1]);
    let stack = cell(&sim, A, R1).stack.unwrap();
    call(&sim, "DeleteStackInstances", json!({"Accounts": [A], "Regions": [R1], "RetainStacks": true})).unwrap();
    call(&sim, "ImportStacksToStackSet", json!({"StackIds": [stack.id]})).unwrap();
    assert_eq!((cell(&sim, A, R1).stack, set(&sim).retained_stacks), (Some(stack), vec![]));
}

#[test]
fn drift_detection_finds_an_edit_and_moves_the_last_operation_id() {
    let sim = fleet(&[A, B], &[R1]);
    sim.mark_drifted(SET, B, R1).unwrap();
    call(&sim, "DetectStackSetDrift", json!({"OperationId": "drift"})).unwrap();

    let seen: Vec<_> = set(&sim).cells.into_values().map(|cell| (cell.drift, cell.last_operation_id)).collect();
    assert_eq!(seen, [(DriftStatus::InSync, "drift".into()), (DriftStatus::Drifted, "drift".into())]);
    let described = call(&sim, "DescribeStackSet", json!({})).unwrap();
    assert_eq!(described["StackSet"]["StackSetDriftDetectionDetails"]["DriftedStackInstancesCount"], 1);
    assert!(sim.deployments().is_empty());
}

#[test]
fn listing_pages_and_filters_and_has_no_overrides() {
    let sim = fleet(&numbered(120), &[R1, R2]);
    sim.fail_cells(CellFailure::new("no").account(C).region(R2));
    let failed = sim.set_overrides(SET, C, R2, &[("Level", "strict")]).unwrap();
    let count = |mut input: Value| {
        let mut total = 0;
        loop {
            let page = call(&sim, "ListStackInstances", input.clone()).unwrap();
            let summaries = page["Summaries"].as_array().unwrap();
            assert!(summaries.len() <= 100 && summaries.iter().all(|cell| cell.get("ParameterOverrides").is_none()));
            total += summaries.len();
            input["NextToken"] = page["NextToken"].clone();
            if page["NextToken"].is_null() {
                return total;
            }
        }
    };
    assert_eq!(count(json!({})), 240);
    assert_eq!(count(json!({"StackInstanceRegion": R1})), 120);
    assert_eq!(count(json!({"StackInstanceAccount": B, "MaxResults": 1})), 2);
    assert_eq!(count(json!({"Filters": [{"Name": "DETAILED_STATUS", "Values": "FAILED"}]})), 1);
    assert_eq!(count(json!({"Filters": [{"Name": "LAST_OPERATION_ID", "Values": failed}]})), 1);
}

#[test]
fn one_operation_fills_a_set_to_its_quota() {
    let sim = empty_set();
    sim.set_logging(false);
    let regions: Vec<String> = (1..=20).map(|number| format!("us-east-{number}")).collect();
    regions.iter().for_each(|region| sim.add_region(region));
    sim.create_instances(SET, &numbered(5_000), &regions, &[]).unwrap();
    assert_eq!(sim.deployment_count(), 100_000);
    let error = sim.create_instances(SET, &[A], &[R2], &[]).unwrap_err();
    assert_eq!(error.code, "LimitExceededException");
}
