use crate::support::*;

fn describe(sim: &Simulator) -> Value {
    call(sim, "DescribeStackSet", json!({})).unwrap()["StackSet"].take()
}

#[test]
fn describing_echoes_defaults_and_masks_hidden_values() {
    let sim = Simulator::new();
    sim.create_set(NewSet::new(SET, TEMPLATE).parameters(&[("Token", "s3cret")])).unwrap();
    let described = describe(&sim);
    let shown: Vec<_> = described["Parameters"].as_array().unwrap().iter().map(|p| &p["ParameterValue"]).collect();
    assert_eq!(shown, ["basic", "1", "****"]);
    assert_eq!(described["TemplateBody"], TEMPLATE);
    assert_eq!(described["ExecutionRoleName"], "AWSCloudFormationStackSetExecutionRole");
    assert_eq!((set(&sim).parameters["Token"].as_str(), set(&sim).operations.len()), ("s3cret", 0));
}

#[test]
fn bad_definitions_are_refused() {
    let sim = Simulator::new();
    let role = "Resources: {Role: {Type: AWS::IAM::Role, Properties: {RoleName: audit}}}";
    let needs_value = format!("Parameters: {{Key: {{Type: String}}}}\n{BARE_TEMPLATE}");
    let transform = format!("Transform: AWS::Serverless-2016-10-31\n{BARE_TEMPLATE}");
    let base = || NewSet::new(SET, TEMPLATE);
    for (request, expected) in [
        (NewSet::new("7up", TEMPLATE), "at 'stackSetName'"),
        (NewSet::new(SET, role).with("Capabilities", json!(["CAPABILITY_IAM"])), "[CAPABILITY_NAMED_IAM]"),
        (NewSet::new(SET, &needs_value), "Parameters: [Key] must have values"),
        (NewSet::new(SET, "Resources: ["), "Template format error"),
        (NewSet::new(SET, &format!("{TEMPLATE}#{}", "x".repeat(51_200))), "at 'templateBody'"),
        (NewSet::new(SET, &transform).service_managed(false), "not supported by SERVICE_MANAGED"),
        (base().with("TemplateURL", json!("https://b.s3.amazonaws.com/k")), "Exactly one of TemplateBody"),
        (base().with("Description", json!("")), "at 'description'"),
        (base().tags(&[("owner", "")]), "tags.member.value"),
        (base().with("AutoDeployment", json!({"Enabled": true})), "AutoDeployment is not supported"),
        (base().with("PermissionModel", json!("SERVICE_MANAGED")), "AutoDeployment is required"),
        (base().with("CallAs", json!("DELEGATED_ADMIN")), "Account used is not a delegated administrator"),
    ] {
        let error = sim.create_set(request).unwrap_err().to_string();
        assert!(error.contains(expected), "expected {expected:?} in {error:?}");
    }
    assert!(sim.stack_set_names().is_empty());
}

#[test]
fn a_name_is_unique_in_its_region_and_a_token_makes_creating_repeatable() {
    let sim = Simulator::new();
    let request = || NewSet::new(SET, TEMPLATE).with("ClientRequestToken", json!("once"));
    let id = sim.create_set(request()).unwrap();
    assert_eq!(sim.create_set(request()).unwrap(), id);
    assert_eq!(sim.create_set(NewSet::new(SET, TEMPLATE)).unwrap_err().code, "NameAlreadyExistsException");
    assert_ne!(sim.in_region(R2).create_set(request()).unwrap(), id);
}

#[test]
fn a_deleted_set_is_described_only_by_id() {
    let sim = empty_set();
    let id = set(&sim).id;
    sim.delete_set(SET).unwrap();
    assert_refused(&sim, "DescribeStackSet", json!({}), "StackSet baseline not found");
    assert_eq!(sim.call("DescribeStackSet", json!({"StackSetName": id})).unwrap()["StackSet"]["Status"], "DELETED");
    assert_eq!(sim.call("ListStackSets", json!({"Status": "ACTIVE"})).unwrap()["Summaries"], json!([]));
}

#[test]
fn a_targeted_template_leaves_the_rest_outdated_until_an_instance_update_ships_it() {
    let sim = fleet(&[A, B], &[R1]);
    call(&sim, "UpdateStackSet", json!({"TemplateBody": BARE_TEMPLATE, "Accounts": [A], "Regions": [R1]})).unwrap();
    assert_eq!((statuses(&sim), set(&sim).is_busy()), (vec!["SUCCEEDED", "PENDING"], false));
    assert_eq!(&*cell(&sim, B, R1).stack.unwrap().template, TEMPLATE);
    sim.set_overrides(SET, B, R1, &[]).unwrap();
    assert_eq!(&*cell(&sim, B, R1).stack.unwrap().template, BARE_TEMPLATE);
}

#[test]
fn the_presence_of_a_template_marks_cells_but_a_tag_change_does_not() {
    let sim = fleet(&[A, B], &[R1]);
    let tags = json!([{"Key": "owner", "Value": "security"}]);
    let input = json!({"UsePreviousTemplate": true, "Tags": tags, "Accounts": [A], "Regions": [R1]});
    call(&sim, "UpdateStackSet", input).unwrap();
    let passed_over = cell(&sim, B, R1);
    assert_eq!((passed_over.status, passed_over.stack.unwrap().tags), (CellStatus::Current, values(&[])));

    call(&sim, "UpdateStackSet", json!({"TemplateBody": TEMPLATE, "Accounts": [A], "Regions": [R1]})).unwrap();
    assert_eq!(cell(&sim, B, R1).status, CellStatus::Outdated);
}

#[test]
fn an_update_is_stored_even_if_its_operation_fails() {
    let sim = fleet(&[A], &[R1]);
    sim.fail_cells(CellFailure::new("no"));
    call(&sim, "UpdateStackSet", json!({"TemplateBody": BARE_TEMPLATE})).unwrap();
    assert_eq!((last_status(&sim), set(&sim).template.as_str()), (OperationStatus::Failed, BARE_TEMPLATE));
}

#[test]
fn an_update_keeps_some_omitted_fields_and_resets_others() {
    let sim = Simulator::new();
    let request = NewSet::new(SET, TEMPLATE).parameters(&[("Level", "strict")]).tags(&[("owner", "security")]);
    let request = request
        .with("Description", json!("kept"))
        .with("ExecutionRoleName", json!("exec"))
        .with("AdministrationRoleARN", json!("arn:aws:iam::111111111111:role/admin"));
    sim.create_set(request).unwrap();
    sim.create_instances(SET, &[A], &[R1], &[("Size", "2")]).unwrap();
    call(&sim, "UpdateStackSet", json!({"UsePreviousTemplate": true})).unwrap();

    let after = set(&sim);
    assert_eq!((after.description.as_deref(), after.execution_role_name.as_str()), (Some("kept"), "exec"));
    assert_eq!((after.tags.len(), cell(&sim, A, R1).overrides.len()), (1, 1));
    assert_eq!(after.parameters["Level"], "basic");
    assert!(after.administration_role_arn.ends_with("role/AWSCloudFormationStackSetAdministrationRole"));
    call(&sim, "UpdateStackSet", json!({"UsePreviousTemplate": true, "Tags": []})).unwrap();
    assert!(set(&sim).tags.is_empty());
}

#[test]
fn managed_execution_changes_in_a_call_of_its_own_that_deploys_nothing() {
    let sim = fleet(&[A], &[R1]);
    let active = json!({"Active": true});
    let together = json!({"ManagedExecution": active, "TemplateBody": TEMPLATE});
    assert_refused(&sim, "UpdateStackSet", together, "Cannot update ManagedExecution while updating");
    call(&sim, "UpdateStackSet", json!({"ManagedExecution": active, "UsePreviousTemplate": true})).unwrap();
    assert!(set(&sim).managed_execution && sim.deployments().is_empty());
}

#[test]
fn an_update_that_changes_nothing_still_deploys_everywhere() {
    let sim = fleet(&[A, B], &[R1]);
    sim.replace_template(SET, TEMPLATE).unwrap();
    assert_eq!(sim.deployments().iter().map(|done| done.changed).collect::<Vec<_>>(), [false, false]);
}

#[test]
fn an_override_whose_parameter_has_gone_is_dropped_or_kept() {
    for keeps in [true, false] {
        let sim = empty_set();
        switch(&sim, |aws| aws.keeps_orphan_overrides = keeps);
        sim.create_instances(SET, &[A], &[R1], &[("Level", "strict")]).unwrap();
        sim.replace_template(SET, BARE_TEMPLATE).unwrap();
        assert_eq!(cell(&sim, A, R1).overrides.len(), usize::from(keeps));
    }
}

#[test]
fn outputs_follow_each_cells_account_region_and_overrides() {
    let template = r#"
Parameters: {Level: {Type: String, Default: basic}}
Conditions: {Strict: !Equals [!Ref Level, strict]}
Resources:
  Key: {Type: AWS::KMS::Key}
  Bucket: {Type: AWS::S3::Bucket, Properties: {BucketName: !Sub "logs-${AWS::AccountId}"}}
Outputs:
  KeyArn: {Value: !GetAtt Key.Arn}
  Where: {Value: !Join [/, [!Sub "${Bucket.Arn}", !If [Strict, !Ref AWS::Region, any]]]}
  OnlyStrict: {Condition: Strict, Value: yes}
"#;
    let sim = Simulator::bare(&Sample::govcloud());
    let region = "us-gov-east-1";
    sim.create_set(NewSet::new(SET, template)).unwrap();
    sim.create_instances(SET, &[A, B], &[region], &[]).unwrap();
    sim.set_overrides(SET, B, region, &[("Level", "strict")]).unwrap();

    let (basic, strict) = (sim.outputs(SET, A, region).unwrap(), sim.outputs(SET, B, region).unwrap());
    assert!(basic["KeyArn"].starts_with(&format!("arn:aws-us-gov:kms:{region}:{A}:key/")));
    assert_eq!(basic["Where"], format!("arn:aws-us-gov:s3:::logs-{A}/any"));
    assert_eq!(strict["Where"], format!("arn:aws-us-gov:s3:::logs-{B}/{region}"));
    assert_eq!((basic.len(), strict.len()), (2, 3));
}
