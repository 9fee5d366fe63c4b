//! The switches for what AWS does not document, each turned both ways.

use crate::support::*;

/// Runs a scenario with a switch on, then off. It gives whether it saw what the switch promises.
fn assert_switches(field: fn(&mut Behaviour) -> &mut bool, scenario: impl Fn(&Simulator) -> bool) {
    for on in [true, false] {
        let sim = fleet(&[A, B], &[R1]);
        switch(&sim, |aws| *field(aws) = on);
        assert_eq!(scenario(&sim), on);
    }
}

fn update(sim: &Simulator, mut input: Value) -> Result<Value, ApiError> {
    input["OperationId"] = json!("update");
    input["UsePreviousTemplate"] = json!(input.get("TemplateBody").is_none());
    call(sim, "UpdateStackSet", input)
}

fn after_update(sim: &Simulator, input: Value) -> CellSnapshot {
    update(sim, input).unwrap();
    cell(sim, B, R1)
}

#[test]
fn what_moves_the_last_operation_id() {
    let has_moved = |sim: &Simulator, input| after_update(sim, input).last_operation_id == "update";
    let elsewhere = json!({"TemplateBody": BARE_TEMPLATE, "Accounts": [A], "Regions": [R1]});
    assert_switches(|aws| &mut aws.last_operation_moves_when_marked, |sim| has_moved(sim, elsewhere.clone()));
    assert_switches(|aws| &mut aws.last_operation_moves_on_no_op, |sim| has_moved(sim, json!({})));
    assert_switches(
        |aws| &mut aws.last_operation_moves_when_cancelled,
        |sim| {
            sim.fail_cells(CellFailure::new("no"));
            has_moved(sim, json!({}))
        },
    );
}

#[test]
fn what_marks_cells_outdated() {
    let marks = |sim: &Simulator, key: &str, value: Value| {
        after_update(sim, json!({key: value, "Accounts": [A], "Regions": [R1]})).status == CellStatus::Outdated
    };
    assert_switches(
        |aws| &mut aws.identical_definition_marks_outdated,
        |sim| marks(sim, "TemplateBody", json!(TEMPLATE)),
    );
    assert_switches(
        |aws| &mut aws.tag_change_marks_outdated,
        |sim| marks(sim, "Tags", json!([{"Key": "k", "Value": "v"}])),
    );
}

#[test]
fn what_an_update_makes_of_missing_and_odd_fields() {
    assert_switches(|aws| &mut aws.empty_targets_mean_all, |sim| update(sim, json!({"Accounts": []})).is_ok());
    assert_switches(
        |aws| &mut aws.strict_region_order,
        |sim| update(sim, json!({"OperationPreferences": {"RegionOrder": [R2, R1]}})).is_err(),
    );
    assert_switches(
        |aws| &mut aws.managed_execution_change_deploys,
        |sim| update(sim, json!({"ManagedExecution": {"Active": true}})).is_ok() && sim.deployment_count() == 2,
    );
    let set_then_omit = |sim: &Simulator| {
        let parameters = json!([{"ParameterKey": "Size", "ParameterValue": "5"}]);
        update(sim, json!({"Description": "d", "Parameters": parameters})).unwrap();
        call(sim, "UpdateStackSet", json!({"UsePreviousTemplate": true})).unwrap();
        set(sim)
    };
    assert_switches(|aws| &mut aws.omitted_parameters_are_kept, |sim| set_then_omit(sim).parameters["Size"] == "5");
    assert_switches(|aws| &mut aws.omitted_description_is_cleared, |sim| set_then_omit(sim).description.is_none());
}

#[test]
fn what_reads_hide() {
    assert_switches(
        |aws| &mut aws.masks_hidden_overrides,
        |sim| {
            sim.set_overrides(SET, A, R1, &[("Token", "s3cret")]).unwrap();
            let input = json!({"StackInstanceAccount": A, "StackInstanceRegion": R1});
            !call(sim, "DescribeStackInstance", input).unwrap().to_string().contains("s3cret")
        },
    );
    assert_switches(
        |aws| &mut aws.mangles_non_ascii,
        |sim| {
            sim.replace_template(SET, &format!("{TEMPLATE}# café")).unwrap();
            call(sim, "DescribeStackSet", json!({})).unwrap().to_string().contains("caf?")
        },
    );
}

#[test]
fn whether_a_deleted_stack_comes_back() {
    assert_switches(
        |aws| &mut aws.recreates_deleted_stack,
        |sim| {
            sim.delete_member_stack(SET, B, R1).unwrap();
            assert_eq!(cell(sim, B, R1).status, CellStatus::Current);
            after_update(sim, json!({})).stack.is_some()
        },
    );
}

#[test]
fn whether_drift_detection_blocks() {
    assert_switches(
        |aws| &mut aws.drift_detection_blocks,
        |sim| {
            start(sim, "DetectStackSetDrift", json!({}));
            update(sim, json!({})).is_err()
        },
    );
}

#[test]
fn what_happens_to_an_inoperable_target() {
    use InoperableTarget::{Fails, RefusedWhole, Skipped};
    for (choice, failed_cells) in [(Skipped, Some(0)), (Fails, Some(1)), (RefusedWhole, None)] {
        let sim = fleet(&[A, B], &[R1]);
        switch(&sim, |aws| aws.inoperable_target = choice);
        sim.make_inoperable(SET, A, R1).unwrap();
        let accepted = sim.create_instances(SET, &[A, B], &[R1], &[]).ok();
        assert_eq!(accepted.map(|_| sim.operations(SET)[1].failed_cells), failed_cells);
        assert_eq!(cell(&sim, A, R1).status, CellStatus::Inoperable);
    }
}

#[test]
fn how_filters_and_moves_affect_targets() {
    let targeted = |sim: &Simulator| {
        sim.delete_set(SET).unwrap();
        sim.add_account(C, "c", "/X").unwrap();
        sim.create_set(NewSet::new(SET, TEMPLATE).service_managed(false)).unwrap();
        sim.create_instances(SET, &[C], &[R1], &[]).unwrap();
        set(sim)
    };
    let delete_ou = |sim: &Simulator| {
        let targets = json!({"OrganizationalUnitIds": [sim.ou_id("/X")]});
        call(sim, "DeleteStackInstances", json!({"DeploymentTargets": targets, "Regions": [R1], "RetainStacks": false}))
    };
    assert_switches(|aws| &mut aws.filtered_create_arms_target, |sim| !targeted(sim).armed_targets.is_empty());
    assert_switches(
        |aws| &mut aws.filtered_delete_disarms_empty_target,
        |sim| {
            targeted(sim);
            sim.delete_instance(SET, C, R1).unwrap();
            set(sim).armed_targets.is_empty()
        },
    );
    assert_switches(
        |aws| &mut aws.delete_disarms_nested_targets,
        |sim| {
            targeted(sim);
            sim.add_ou("/X/Inner").unwrap();
            sim.create_ou_instances(SET, &["/X/Inner"], &[R1]).unwrap();
            delete_ou(sim).unwrap();
            set(sim).armed_targets.is_empty()
        },
    );
    assert_switches(
        |aws| &mut aws.disarmed_ou_stays_listed,
        |sim| {
            targeted(sim);
            delete_ou(sim).unwrap();
            call(sim, "DescribeStackSet", json!({})).unwrap()["StackSet"]["OrganizationalUnitIds"] != json!([])
        },
    );
    assert_switches(
        |aws| &mut aws.reported_ou_reaches_moved_account,
        |sim| {
            targeted(sim);
            sim.move_account(C, "/Y").unwrap();
            delete_ou(sim).unwrap();
            set(sim).cells.is_empty()
        },
    );
}
