//! What AWS reports of a failed create, its other spellings, and its refusals before any operation.

use std::time::Duration;

use crate::support::*;

const EXECUTION_ROLE: &str = "AWSCloudFormationStackSetExecutionRole";

fn instance(sim: &Simulator, account: &str) -> Value {
    let input = json!({"StackInstanceAccount": account, "StackInstanceRegion": R1});
    call(sim, "DescribeStackInstance", input).unwrap()["StackInstance"].take()
}

fn described(sim: &Simulator) -> Value {
    call(sim, "DescribeStackSet", json!({})).unwrap()["StackSet"].take()
}

#[test]
fn only_a_create_that_failed_on_a_resource_reports_a_stack_id() {
    let sim = empty_set();
    sim.fail_cells(CellFailure::new("no").once());
    call(&sim, "CreateStackInstances", json!({"Accounts": [A, B], "Regions": [R1]})).unwrap();
    sim.remove_role(C, EXECUTION_ROLE).unwrap();
    sim.create_instances(SET, &[C], &[R1], &[]).unwrap();
    assert_eq!(statuses(&sim), ["FAILED", "CANCELLED", "FAILED"]);
    assert_eq!([A, B, C].map(|account| instance(&sim, account)["StackId"].is_string()), [true, false, false]);
    assert_eq!(cell(&sim, A, R1).stack, None);

    let failed = instance(&sim, A)["StackId"].take();
    sim.create_instances(SET, &[A], &[R1], &[]).unwrap();
    assert_ne!(instance(&sim, A)["StackId"], failed);
}

#[test]
fn a_missing_administration_role_has_its_own_reason_and_a_new_role_fails_for_a_while() {
    let (sim, role) = (empty_set(), "AWSCloudFormationStackSetAdministrationRole");
    sim.pause();
    let attempt = || sim.create_instances(SET, &[A], &[R1], &[]).map(|_| cell(&sim, A, R1).reason).unwrap();
    sim.remove_role(MANAGEMENT_ACCOUNT, role).unwrap();
    assert!(attempt().unwrap().ends_with("role with trust relationship to CloudFormation service."));
    sim.create_role(MANAGEMENT_ACCOUNT, role, Duration::from_secs(60)).unwrap();
    sim.advance(Duration::from_secs(59));
    assert!(attempt().is_some());
    sim.advance(Duration::from_secs(1));
    assert_eq!(attempt(), None);
}

#[test]
fn values_are_reported_in_another_spelling_but_deployed_as_sent() {
    type Switch = fn(&mut Behaviour) -> &mut bool;
    let cases: [(Switch, &str, &str, &str); 4] = [
        (|aws| &mut aws.trims_list_values, "CommaDelimitedList", "a b, c", "a b,c"),
        (|aws| &mut aws.mangles_non_ascii_values, "String", "Zürich, 007", "Z?rich, 007"),
        (|aws| &mut aws.respells_numbers, "Number", "01.50", "1.5"),
        (|aws| &mut aws.respells_numbers, "List<Number>", "007, 10", "7, 10"),
    ];
    for ((field, kind, sent, respelled), on) in cases.into_iter().flat_map(|case| [(case, true), (case, false)]) {
        let sim = Simulator::new();
        switch(&sim, |aws| *field(aws) = on);
        let template = format!("Parameters: {{Value: {{Type: {kind}}}}}\n{BARE_TEMPLATE}");
        sim.create_set(NewSet::new(SET, &template).parameters(&[("Value", sent)])).unwrap();
        sim.create_instances(SET, &[A], &[R1], &[("Value", sent)]).unwrap();
        let expected = if on { respelled } else { sent };
        assert_eq!(described(&sim)["Parameters"][0]["ParameterValue"], expected);
        assert_eq!(instance(&sim, A)["ParameterOverrides"][0]["ParameterValue"], expected);
        assert_eq!(cell(&sim, A, R1).stack.unwrap().parameters["Value"], sent);
    }
}

#[test]
fn a_bare_default_may_be_read_as_a_number() {
    let numbers = [("012345670123", "1402433619"), ("1.10", "1.1"), ("22:22", "1342"), ("0x1F", "31"), ("1_0", "10")];
    let texts = ["0", "089", "1.2.3", "1e3", "10:70"].map(|text| (text, text));
    for (typed, read) in numbers.into_iter().chain(texts).chain([("'010'", "010")]) {
        let sim = Simulator::new();
        switch(&sim, |aws| aws.converts_bare_defaults = true);
        let template = format!("Parameters:\n  Value:\n    Type: String\n    Default: {typed}\n{BARE_TEMPLATE}");
        sim.create_set(NewSet::new(SET, &template)).unwrap();
        assert_eq!(set(&sim).parameters["Value"], read);
    }
}

#[test]
fn a_reused_template_may_keep_old_values_under_language_extensions() {
    for keeps in [true, false] {
        let (sim, template) = (Simulator::new(), format!("Transform: AWS::LanguageExtensions{TEMPLATE}"));
        switch(&sim, |aws| aws.previous_template_keeps_old_values = keeps);
        sim.create_set(NewSet::new(SET, &template)).unwrap();
        sim.create_instances(SET, &[A], &[R1], &[]).unwrap();
        let level_after = |mut input: Value| {
            input["Parameters"] = json!([{"ParameterKey": "Level", "ParameterValue": "new"}]);
            input["Capabilities"] = json!(["CAPABILITY_AUTO_EXPAND"]);
            call(&sim, "UpdateStackSet", input).unwrap();
            assert_eq!(set(&sim).parameters["Level"], "new");
            cell(&sim, A, R1).stack.unwrap().parameters["Level"].clone()
        };
        assert_eq!(level_after(json!({"UsePreviousTemplate": true})), if keeps { "basic" } else { "new" });
        assert_eq!(level_after(json!({"TemplateBody": template})), "new");
    }
}

#[test]
fn the_last_of_two_equal_keys_counts() {
    let sim = Simulator::new();
    let template = format!("Parameters: {{Value: {{Type: String, Default: a, Default: b}}}}\n{BARE_TEMPLATE}");
    sim.create_set(NewSet::new(SET, &template)).unwrap();
    assert_eq!(set(&sim).parameters["Value"], "b");
}

#[test]
fn a_region_must_exist_in_the_callers_partition() {
    let sim = empty_set();
    for region in ["eu-west-9", "eu-wset-1", "cn-north-1", "us-gov-west-1"] {
        assert_refused(&sim, "CreateStackInstances", json!({"Accounts": [A], "Regions": [region]}), "not supported");
    }
    sim.add_region("eu-west-9");
    sim.create_instances(SET, &[A], &["eu-west-9"], &[]).unwrap();
}

#[test]
fn a_template_url_must_not_name_another_region_than_its_buckets() {
    let sim = empty_set();
    sim.create_bucket_in("far", R2);
    let wrong = sim.put_object("far", "t", TEMPLATE);
    assert_refused(&sim, "UpdateStackSet", json!({"TemplateURL": wrong}), "specified endpoint");
    for url in [&wrong.replace(R1, R2), "https://far.s3.amazonaws.com/t"] {
        call(&sim, "UpdateStackSet", json!({"TemplateURL": url})).unwrap();
    }
}

#[test]
fn a_set_has_at_most_ten_dependencies_and_an_omitted_list_may_keep_them() {
    for keeps in [true, false] {
        let sim = Simulator::new();
        switch(&sim, |aws| aws.omitted_depends_on_is_kept = keeps);
        let create = |name: &str| sim.create_set(NewSet::new(name, TEMPLATE).service_managed(true)).unwrap();
        let arns = Vec::from_iter((0..11).map(|number| sim.stack_set(&create(&format!("s{number}"))).unwrap().arn));
        create(SET);
        let after = |arns: Option<&[String]>| json!({"UsePreviousTemplate": true, "AutoDeployment": {"Enabled": true, "DependsOn": arns}});
        assert_refused(&sim, "UpdateStackSet", after(Some(&arns)), "at most 10");
        for (sent, held) in [(Some(&arns[..10]), 10), (None, if keeps { 10 } else { 0 }), (Some(&[]), 0)] {
            call(&sim, "UpdateStackSet", after(sent)).unwrap();
            assert_eq!(set(&sim).auto_deployment.unwrap().depends_on.len(), held);
        }
    }
}
