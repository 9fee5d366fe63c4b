//! What changes, in which cells, and why.

use stackfleet_template::{CellGroup, Disposal, Replacement, ResourceChange, Schemas, preview};

use crate::support::*;

#[test]
fn a_bucket_of_one_region_is_replaced_there_alone() {
    let changes = edit(
        "Conditions: {IsHome: !Equals [!Ref AWS::Region, eu-west-1]}
Resources:
  Logs:
    Type: AWS::S3::Bucket
    Condition: IsHome
    Properties: {BucketName: !Sub '«logs|audit»-${AWS::AccountId}'}",
    );
    let expected = serde_json::json!([{
        "logical_id": "Logs", "type": "AWS::S3::Bucket", "action": "modify", "replacement": "yes", "instances": 3,
        "cause": "template", "old_resource": "deleted", "iam": false,
        "properties": [{"path": "BucketName", "old": "logs-${AWS::AccountId}", "new": "audit-${AWS::AccountId}",
                        "replacement": "yes", "cause": "template"}],
        "cells": [{"accounts": [C, A, B], "regions": [EU]}],
    }]);
    assert_eq!(serde_json::to_value(&changes).unwrap(), expected);
    assert_eq!(serde_json::from_value::<Vec<ResourceChange>>(expected).unwrap(), changes);
}

const LEVELS: &str = "Parameters: {Level: {Type: String, Default: basic}}
Conditions: {IsStrict: !Equals [!Ref Level, strict]}
Resources:
  Setting: {Type: AWS::SSM::Parameter, Properties: {Value: !Ref Level}}
  Alarm: {Type: AWS::SNS::Topic, Condition: IsStrict}
  Group: {Type: AWS::Logs::LogGroup, Properties: {RetentionInDays: !If [IsStrict, 365, !Ref AWS::NoValue]}}
  Bystander: {Type: AWS::S3::Bucket}";

#[test]
fn an_override_changes_only_its_users_in_only_its_cells() {
    let overridden = CellGroup { new: known(&[("Level", "strict")]), ..grid(&[B], &[US]) };
    let changes = edit_in(LEVELS, &[grid(&[A], &[US, EU]), overridden]);
    assert_eq!(summary(&changes), ["modifies Group No x1", "modifies Setting No x1", "adds Alarm No x1"]);
    let causes: Vec<_> = changes.iter().map(|change| change.cause.as_str()).collect();
    assert_eq!(causes, ["condition IsStrict", "parameter Level", "condition IsStrict"]);
    assert!(changes.iter().all(|change| cells(change) == [format!("{B} x {US}")]));
    assert_eq!(changes[0].properties[0].old, None);
}

#[test]
fn cells_that_differ_only_in_values_share_an_entry() {
    let groups = [(A, "x"), (B, "y")]
        .map(|(account, level)| CellGroup { new: known(&[("Level", level)]), ..grid(&[account], &[US]) });
    let changes = edit_in(LEVELS, &groups);
    assert_eq!(summary(&changes), ["modifies Setting No x2"]);
    assert!(changes[0].properties[0].varies);
}

#[test]
fn an_override_that_stays_is_filled_in_only_where_it_decides_something() {
    let text = "Transform: AWS::LanguageExtensions
Parameters: {P: {Type: String}}
Resources: {Q: {Type: AWS::SQS::Queue, UpdateReplacePolicy: !Ref P, Properties: {QueueName: !Sub '«a|b»-${P}'}}}";
    let group = |(account, value)| CellGroup {
        old: known(&[("P", value)]),
        new: known(&[("P", value)]),
        ..grid(&[account], &[US])
    };
    let changes = edit_in(text, &[(A, "Retain"), (B, "Delete")].map(group));
    let found: Vec<_> =
        changes.iter().map(|change| (change.old_resource, change.properties[0].new.as_deref())).collect();
    assert_eq!(found, [(Some(Disposal::Deleted), Some("b-${P}")), (Some(Disposal::Retained), Some("b-${P}"))]);
}

#[test]
fn created_and_deleted_cells_list_what_exists_in_them() {
    let (template, groups, schemas) = (parse(LEVELS), [grid(&[A], &[US, EU])], Schemas::bundled());
    let created = preview(None, Some(&template), &groups, &schemas).unwrap();
    assert_eq!(summary(&created), ["adds Bystander No x2", "adds Group No x2", "adds Setting No x2"]);
    let deleted = preview(Some(&template), None, &groups, &schemas).unwrap();
    assert_eq!(summary(&deleted), ["removes Bystander No x2", "removes Group No x2", "removes Setting No x2"]);
    assert_eq!(preview(None, Some(&template), &[], &schemas).unwrap(), []);
}

#[test]
fn replacement_spreads_through_references() {
    let changes = edit(
        "Resources:
  Association: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {SubnetId: !GetAtt Subnet.SubnetId}}
  Note: {Type: AWS::SSM::Parameter, Properties: {Value: !Sub 'in ${Subnet}'}}
  NoteReader: {Type: AWS::SQS::Queue, Properties: {QueueName: !Ref Note}}
  Ordered: {Type: AWS::SQS::Queue, DependsOn: Vpc}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc}}
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.«0|1».0.0/16}}",
    );
    assert_eq!(
        summary(&changes),
        ["replaces Association Yes x6", "replaces Subnet Yes x6", "replaces Vpc Yes x6", "modifies Note No x6"]
    );
    assert_eq!(changes[1].cause, "Vpc is replaced");
}

#[test]
fn a_possible_change_spreads_as_a_possibility() {
    let changes = edit(
        "Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {InstanceTenancy: «default|dedicated»}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc}}
  Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: «a|b»}}}
  Server: {Type: AWS::EC2::Instance, Properties: {LaunchTemplate: {Version: !GetAtt Launch.LatestVersionNumber}}}",
    );
    assert_eq!(
        summary(&changes),
        [
            "may replace Server Maybe x6",
            "may replace Subnet Maybe x6",
            "may replace Vpc Maybe x6",
            "modifies Launch No x6"
        ]
    );
}

#[test]
fn what_can_hurt_comes_first_with_its_policy() {
    let changes = edit(
        "Resources:
  «Old|New»: {Type: AWS::SQS::Queue, DeletionPolicy: RetainExceptOnCreate}
  «Db: {Type: AWS::RDS::DBCluster}|»
  Kept: {Type: AWS::S3::Bucket, UpdateReplacePolicy: «Delete|Retain», Properties: {BucketName: «a|b»}}
  Lost: {Type: AWS::S3::Bucket, DeletionPolicy: Retain, Properties: {BucketName: «c|d»}}
  Role: {Type: AWS::IAM::Role, Properties: {Description: «a|b»}}
  Key: {Type: AWS::KMS::Key, Properties: {KeyPolicy: {Statement: [{Action: «a|b»}]}}}
  Guarded: {Type: AWS::SNS::Topic, DeletionPolicy: «Delete|Retain»}",
    );
    let found: Vec<_> =
        changes.iter().map(|change| (change.logical_id.as_str(), change.old_resource, change.iam)).collect();
    let expected = [
        ("Lost", Some(Disposal::Deleted), false),
        ("Db", Some(Disposal::Snapshot), false),
        ("Kept", Some(Disposal::Retained), false),
        ("Old", Some(Disposal::Retained), false),
        ("Key", None, true),
        ("Role", None, true),
        ("Guarded", None, false),
        ("New", None, false),
    ];
    assert_eq!(found, expected);
    assert_eq!(changes.iter().filter(|change| change.is_destructive()).count(), 4);
}

#[test]
fn a_policy_counts_also_as_text_and_inside_a_list() {
    let changes = edit(
        r#"Resources:
  Key: {Type: AWS::KMS::Key, Properties: {KeyPolicy: '{"Statement": [{"Principal": "«a|*»"}]}'}}
  Listed: {Type: AWS::Serverless::Function, Properties: {Policies: [{Statement: [{Action: «a|b»}]}]}}"#,
    );
    assert_eq!(changes.iter().map(|change| change.iam).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn an_unquoted_boolean_default_decides_a_condition_as_cloudformation_reads_it() {
    for default in ["True", "yes", "true"] {
        let changes = edit(&format!(
            "Parameters: {{P: {{Type: String, Default: {default}}}}}
Conditions: {{Wanted: !Equals [!Ref P, 'true']}}
Resources: {{B: {{Type: AWS::S3::Bucket, Condition: Wanted, Properties: {{BucketName: «a|b»}}}}}}"
        ));
        assert_eq!(summary(&changes), ["replaces B Yes x6"], "{default}");
    }
}

#[test]
fn a_resource_put_under_an_undecidable_condition_may_be_removed() {
    let changes = edit(
        "Parameters: {P: {Type: 'AWS::SSM::Parameter::Value<String>', Default: name}}
Conditions: {Wanted: !Equals [!Ref P, a]}
Resources: {B: {Type: AWS::S3::Bucket«|, Condition: Wanted»}}",
    );
    assert_eq!(summary(&changes), ["may remove B Unknown x6"]);
    assert!(changes[0].is_destructive());
}

#[test]
fn nested_pointers_match_in_both_directions() {
    let mut schemas = Schemas::bundled();
    assert!(!schemas.knows("Acme::Db::Table"));
    assert!(schemas.add_schema("Acme::Db::Table", "{}", false).is_err());
    let schema = r#"{"properties": {}, "createOnlyProperties": ["/properties/Store/Key", "/properties/Disks/*/Kind", "/properties/Name"]}"#;
    schemas.add_schema("Acme::Db::Table", schema, false).unwrap();
    schemas.add_schema("Acme::Db::Fixed", schema, true).unwrap();
    for (kind, properties, path, expected) in [
        ("Table", "Store: {Key: «a|b»}", "Store.Key", Replacement::Yes),
        ("Table", "Store: {Key: a, Size: «1|2»}", "Store.Size", Replacement::No),
        ("Table", "«|Store: {Key: a}»", "Store", Replacement::Yes),
        ("Table", "«|Store: {Size: 1}»", "Store", Replacement::No),
        ("Table", "Name: {Part: [«a|b»]}", "Name.Part[0]", Replacement::Yes),
        ("Table", "NameSuffix: «a|b»", "NameSuffix", Replacement::No),
        ("Table", "Disks: [{Kind: a, Size: «1|2»}]", "Disks[0].Size", Replacement::No),
        ("Table", "Disks: [{Kind: a}, «|{Kind: b},» {Kind: c}]", "Disks[1]", Replacement::Yes),
        ("Fixed", "Size: «1|2»", "Size", Replacement::Yes),
    ] {
        let [old, new] = sides(&format!("Resources: {{R: {{Type: Acme::Db::{kind}, Properties: {{{properties}}}}}}}"))
            .map(|text| parse(&text));
        let changes = preview(Some(&old), Some(&new), &[grid(&[A], &[US])], &schemas).unwrap();
        let paths: Vec<_> = changes[0].properties.iter().map(|property| property.path.as_str()).collect();
        assert_eq!((paths, changes[0].replacement), (vec![path], expected), "{properties}");
    }
}

#[test]
fn a_place_written_out_is_no_change_in_that_place() {
    let queue = |name| {
        edit(&format!("Resources: {{Q: {{Type: AWS::SQS::Queue, Properties: {{QueueName: !Sub 'q-{name}'}}}}}}"))
    };
    assert_eq!(cells(&queue("«us-east-1|${AWS::Region}»")[0]), [format!("{C},{A},{B} x {EU}")]);
    assert_eq!(cells(&queue("«012345678901|${AWS::AccountId}»")[0]), [format!("{A},{B} x {EU},{US}")]);
    assert_eq!(cells(&queue("«012345${AWS::NoValue}678901|${AWS::AccountId}»")[0]), [format!("{A},{B} x {EU},{US}")]);
    assert_eq!(queue("«aws|${AWS::Partition}»"), []);
}

#[test]
fn a_mapping_by_account_reaches_the_accounts_whose_entry_changes() {
    let changes = edit(
        "Mappings: {Names: {012345678901: {Queue: «a|b»}, 111111111111: {Queue: c}, «222222222222|333333333333»: {Queue: d}}}
Resources: {Q: {Type: AWS::SQS::Queue, Properties: {QueueName: !FindInMap [Names, !Ref AWS::AccountId, Queue]}}}",
    );
    assert_eq!(summary(&changes), ["replaces Q Yes x2", "may replace Q Unknown x2"]);
    assert_eq!((cells(&changes[0]), changes[0].cause.as_str()), (vec![format!("{C} x {EU},{US}")], "mapping Names"));
    assert_eq!(
        changes[1].unknown,
        ["Mappings has no entry Names/${AWS::AccountId}/Queue, so the deployment will fail"]
    );
}

#[test]
fn a_new_type_is_a_replacement_and_a_new_order_of_dependencies_is_nothing() {
    assert_eq!(summary(&edit("Resources: {R: {Type: AWS::«SQS::Queue|SNS::Topic»}}")), ["replaces R Yes x6"]);
    assert_eq!(
        edit("Resources: {A: {Type: T}, B: {Type: T«|, Properties: {}»}, R: {Type: T, DependsOn: [«A, B|B, A»]}}"),
        []
    );
}

#[test]
fn a_long_value_is_shown_around_its_difference() {
    let filler = "é".repeat(5000);
    let changes = edit(&format!("Resources: {{R: {{Type: T, Properties: {{Code: {filler}«old|new»{filler}}}}}}}"));
    let shown = changes[0].properties[0].new.as_ref().unwrap();
    assert!(shown.contains("énewé") && shown.chars().count() == 2002, "{shown}");
}

#[test]
fn the_largest_template_is_previewed() {
    let padding = "x".repeat(1900);
    let mut text = "Resources:\n  R500: {Type: AWS::SQS::Queue, Properties: {QueueName: «a|b»}}\n".to_owned();
    for index in 1..500 {
        let next = index + 1;
        text += &format!(
            "  R{index:03}: {{Type: AWS::SQS::Queue, Properties: {{QueueName: !Sub '${{R{next:03}}}{padding}'}}}}\n"
        );
    }
    let changes = edit(&text);
    assert_eq!(changes.iter().filter(|change| change.replacement == Replacement::Yes).count(), 500);
}

#[test]
fn a_whole_stack_shows_what_lies_deep_in_its_properties() {
    let template = parse(
        r#"
Resources:
  Broken: {Type: T, Properties: {A: [x, {B: y, C: !Ref Nowhere}]}}
  Member: {Type: AWS::RDS::DBInstance, Properties: {DBClusterIdentifier: main}}
  Policy: {Type: T, Properties: {A: [{B: {Statement: []}}]}}
  Text: {Type: T, Properties: {A: {B: '{"Statement": []}'}}}"#,
    );
    let of = |old, new, id: &str| {
        let changes = stackfleet_template::preview(old, new, &[grid(&[A], &[US])], &Default::default()).unwrap();
        changes.into_iter().find(|change| change.logical_id == id).unwrap()
    };
    assert!(of(None, Some(&template), "Broken").unknown[0].contains("Nowhere"));
    assert!(of(None, Some(&template), "Policy").iam && of(None, Some(&template), "Text").iam);
    assert_eq!(of(Some(&template), None, "Member").old_resource, Some(stackfleet_template::Disposal::Deleted));
}
