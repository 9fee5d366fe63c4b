use std::collections::BTreeSet;
use std::time::Duration;

use stackfleet_core::diagnostic::WarningCode;
use stackfleet_core::model::*;
use stackfleet_document::Node;
use stackfleet_manifest::{Builtins, Inputs, Manifest, json_schema, parse_duration};

use crate::support::*;

#[test]
fn version_1_loads_with_every_value_in_its_place() {
    let organization = Organization { id: "o-abcdefghij".into(), management_account: "011111111111".parse().unwrap() };
    let inputs = Inputs {
        env: [("AUDIT_TOKEN".into(), "t0ken".into())].into(),
        builtins: Builtins { partition: Some("aws-us-gov".into()), organization: Some(organization) },
        ..Inputs::default()
    };
    let manifest = Manifest::load(&fixture("v1/stackfleet.yaml"), &inputs).unwrap();
    assert_eq!(manifest.call_as, CallAs::Own);
    assert_eq!(texts(manifest.region), ["us-east-1"]);
    assert_eq!(manifest.directory, fixture("v1"));
    assert_eq!(texts(manifest.warnings.iter().map(|notice| &notice.code)), ["deprecated_placement_strategy"]);
    let admin = &manifest.request.admin;
    assert_eq!(texts(admin.account), ["011111111111"]);
    assert_eq!(admin.template_bucket.as_deref(), Some("templates-prod"));
    assert_eq!((admin.read_role.as_deref(), admin.max_accounts_per_operation), (Some("OutputReader"), Some(500)));

    let [key, audit, network, alarms, retired] = &manifest.request.sets[..] else { panic!() };
    let role = |name: &str| Some(Role::Named(name.into()));
    assert_eq!(definition(key).administration_role_arn, role("arn:aws-us-gov:iam::011111111111:role/Admin"));
    assert_eq!(definition(key).execution_role_name, role("Execution"));
    assert_eq!(definition(key).description.as_deref(), Some("The key for logs"));
    assert!(
        key.protect
            && definition(key).managed_execution == Some(true)
            && matches!(key.ownership.delete_scope, DeleteScope::Everything)
    );

    let defined = definition(audit);
    assert_eq!(defined.permission_model, Some(PermissionModel::ServiceManaged));
    assert_eq!(defined.auto_deployment, Some(AutoDeployment { enabled: true, retain_stacks_on_account_removal: true }));
    assert_eq!(texts(defined.capabilities.iter().flatten()), ["CAPABILITY_NAMED_IAM"]);
    assert_eq!(defined.tags, Some([("owner".into(), "security".into()), ("stage".into(), "prod".into())].into()));
    assert_eq!(
        texts(audit.values().map(|(key, value)| format!("{key}={}", shown(value)))),
        [
            "KeyArn=<output Arn of key in security us-east-1>",
            "Label=<previous>",
            "Level=basic",
            "Token=<AUDIT_TOKEN Some(\"t0ken\") Some(7)>",
            "Trusted=o-abcdefghij,011111111111",
            "Budget=<tag budget Some(\"1.10\")>",
            "Label=<name> (<id>)",
            "Level=strict",
        ]
    );
    assert_eq!(texts(audit.dependencies()), ["key", "network"]);
    let [by_ou, listed] = &audit.targets[..] else { panic!() };
    assert_eq!(
        texts(by_ou.ous.iter().chain(&by_ou.exclude_ous)),
        ["/Workloads", "ou-ab12-cd34ef56", "/Workloads/Retired"]
    );
    assert_eq!(by_ou.account_tags, [("audited".into(), "yes".into())].into());
    assert_eq!(texts(&by_ou.exclude_accounts), ["sandbox-7"]);
    assert_eq!(texts(&by_ou.regions), ["us-east-1", "eu-west-1"]);
    assert_eq!(texts(&listed.accounts), ["payments", "012345678901", "333333333333", "044444444444"]);
    let hold = &audit.holds[0];
    assert_eq!(format!("{} {} {}", hold.accounts[0], hold.regions[0], hold.reason), "legacy eu-west-1 broken SCP");
    let preferences = Preferences {
        max_concurrent: Some(Amount::Percent(25)),
        failure_tolerance: Some(Amount::Count(2)),
        concurrency_mode: Some(ConcurrencyMode::Soft),
        region_concurrency: Some(RegionConcurrency::Sequential),
        region_order: by_ou.regions.iter().rev().cloned().collect(),
    };
    assert_eq!(audit.preferences, preferences);
    let [canary, quarter] = &audit.waves[..] else { panic!() };
    assert_eq!(
        format!("{} {} {}", canary.accounts[0], canary.ous[0], canary.regions[0]),
        "canary /Workloads/Test eu-west-1"
    );
    assert_eq!((canary.bake, canary.check.join(" ")), (Duration::from_secs(300), "./smoke-test.sh --quick".into()));
    assert_eq!((quarter.percent, quarter.tolerate), (Some(25), 2));

    assert!(network.ownership.definition.is_none() && network.targets[0].regions.is_empty());
    assert!(matches!(
        (&network.ownership.delete_scope, &alarms.ownership.delete_scope),
        (DeleteScope::SelectedAccounts, DeleteScope::SelectedAccounts)
    ));
    assert!(matches!(&definition(alarms).template, TemplateSource::Url(url) if url == "s3://templates/alarms.yaml"));
    assert!(retired.is_absent() && retired.retain_stacks && retired.ownership.definition.is_some());

    let [web, worker] = &manifest.request.services[..] else { panic!() };
    assert_eq!((web.id.name(), texts(&web.id.region)), ("prod/web".into(), vec!["eu-west-1".into()]));
    assert_eq!(texts(web.strategies.iter().flatten().map(|each| &each.kind)), ["spread", "binpack"]);
    assert_eq!(texts(web.constraints.iter().flatten().map(|each| &each.kind)), ["distinctInstance", "memberOf"]);
    assert!(web.force_new_deployment && !worker.force_new_deployment && worker.constraints.is_none());
    assert_eq!(worker.strategies, Some(vec![Strategy::new("random", None).unwrap()]));
}

#[test]
fn the_version_1_fixture_uses_every_key_of_its_time() {
    fn keys(node: &Node, found: &mut BTreeSet<String>) {
        node.as_list().unwrap_or_default().iter().for_each(|each| keys(each, found));
        for entry in node.as_map().unwrap_or_default() {
            found.insert(entry.key.to_string());
            keys(&entry.value, found);
        }
    }
    let mut used = BTreeSet::new();
    keys(
        &stackfleet_document::parse(&std::fs::read_to_string(fixture("v1/stackfleet.yaml")).unwrap()).unwrap(),
        &mut used,
    );
    let schema = json_schema();
    let sections = schema["$defs"].as_object().unwrap().values().chain([&schema]);
    let known: Vec<_> =
        sections.filter_map(|section| section["properties"].as_object()).flat_map(|each| each.keys()).collect();
    assert!(known.len() > 60);
    // The fixture is an earlier release's, so a key that came later has tests of its own.
    assert_eq!(
        texts(known.into_iter().filter(|key| !used.contains(*key))),
        [
            "asset_bucket_prefix",
            "name",
            "on_failure",
            "parameter_file",
            "refuse",
            "exclude_regions",
            "nested",
            "account_id",
            "deployed_version",
            "ssm",
            "check_every",
            "vars_from_ssm"
        ]
    );
}

#[test]
fn what_is_left_out_has_its_documented_meaning() {
    let own = load(&one_set(&["template: t.yaml", "targets: []"]));
    let own = definition(&own.request.sets[0]);
    assert_eq!((&own.tags, &own.capabilities), (&Some([].into()), &Some([].into())));
    assert_eq!((&own.administration_role_arn, &own.execution_role_name), (&Some(Role::Default), &Some(Role::Default)));
    assert_eq!(own.permission_model, Some(PermissionModel::SelfManaged));
    assert!(own.description.is_none() && own.managed_execution.is_none() && own.auto_deployment.is_none());

    let service = load(&one_set(&["template: t.yaml", "permission_model: service_managed", "targets: []"]));
    let service = definition(&service.request.sets[0]);
    assert_eq!(service.auto_deployment, Some(AutoDeployment::default()));
    assert!(service.administration_role_arn.is_none() && service.execution_role_name.is_none());
    assert!(load("version: 1").request.sets.is_empty());
}

#[test]
fn a_value_is_its_text_as_typed() {
    let cases = [
        ("1.10", "1.10"),
        ("010", "010"),
        ("yes", "yes"),
        ("''", ""),
        ("' a '", " a "),
        ("[a, 1.0]", "a,1.0"),
        ("[]", ""),
    ];
    for (typed, text) in cases {
        let manifest = load(&one_set(&["template: t.yaml", "targets: []", &format!("parameters: {{Level: {typed}}}")]));
        assert_eq!(shown(&definition(&manifest.request.sets[0]).parameters["Level"]), text);
    }
}

#[test]
fn defaults_merge_key_by_key_and_apply_only_where_they_fit() {
    let project = Project::new();
    project.write("bare.yaml", "Resources: {Topic: {Type: AWS::SNS::Topic}}");
    let manifest = "
version: 1
defaults:
  template: t.yaml
  parameters: {Level: strict, Token: {env: A}}
  execution_role_name: Deploy
  auto_deployment: {enabled: true, retain_stacks_on_account_removal: true}
  depends_on: [own]
  targets: []
stack_sets:
  own: {parameters: {Token: {previous: true}}}
  service: {template: bare.yaml, permission_model: service_managed, auto_deployment: {enabled: false}}
  remote: {template_url: 's3://b/k'}
  attached: {ownership: attached}
";
    let sets = project.load(manifest, &Inputs::default()).unwrap().request.sets;
    let [own, service, remote, attached] = &sets[..] else { panic!() };
    assert_eq!(texts(definition(own).parameters.values().map(shown)), ["strict", "<previous>"]);
    assert!(own.depends_on.is_empty() && definition(own).auto_deployment.is_none());
    assert!(definition(service).parameters.is_empty() && definition(service).execution_role_name.is_none());
    assert_eq!(definition(service).auto_deployment, Some(AutoDeployment::default()));
    assert!(matches!(definition(remote).template, TemplateSource::Url(_)));
    assert!(attached.ownership.definition.is_none() && texts(&attached.depends_on) == ["own"]);
}

#[test]
fn other_spellings_read_like_the_plain_ones() {
    let read = |keys: &[&str]| {
        let mut set = load(&one_set(keys)).request.sets.remove(0);
        set.targets.iter_mut().for_each(|target| target.place = None);
        format!("{:?} {:?} {:?}", set.ownership.definition, set.targets, set.preferences)
    };
    let plain = read(&[
        "template: t.yaml",
        "permission_model: service_managed",
        "managed_execution: true",
        "capabilities: [CAPABILITY_IAM]",
        "preferences: {concurrency_mode: soft, max_concurrent: 25%}",
        "targets: [{accounts: ['012345678901'], regions: [us-east-1]}]",
    ]);
    for (model, account) in [("SERVICE_MANAGED", "012345678901"), ("service-managed", "0123-4567-8901")] {
        let other = read(&[
            "<<: {template: '.\\t.yaml', managed_execution: Yes}",
            &format!("permission_model: {model}"),
            "capabilities: capability_iam",
            "preferences: {concurrency_mode: SOFT_FAILURE_TOLERANCE, max_concurrent: 25 %}",
            &format!("targets: {{accounts: {account}, regions: [US-EAST-1, us-east-1]}}"),
        ]);
        assert_eq!(other, plain);
    }
}

#[test]
fn an_absent_set_needs_no_template_file() {
    let manifest = load(&one_set(&["state: absent", "template: gone.yaml", "parameters: {Any: 1}"]));
    assert!(manifest.request.sets[0].is_absent());
}

#[test]
fn a_transform_on_a_service_managed_set_is_a_warning() {
    let project = Project::new();
    project.write("sam.yaml", format!("Transform: AWS::Serverless-2016-10-31{TEMPLATE}"));
    let keys = [
        "template: sam.yaml",
        "permission_model: service_managed",
        "capabilities: CAPABILITY_AUTO_EXPAND",
        "targets: []",
    ];
    assert_eq!(
        project.load(one_set(&keys), &Inputs::default()).unwrap().warnings[0].code,
        WarningCode::ServiceManagedTransform
    );
}

#[test]
fn durations_take_seconds_minutes_and_hours() {
    for (text, seconds) in [
        ("90s", 90),
        ("5M", 300),
        ("1h30m", 5400),
        ("1h 30m", 5400),
        ("0", 0),
        ("30m1h", 5400),
        ("1m1m", 120),
        (" +5 s ", 5),
        ("8760h", 31_536_000),
    ] {
        assert_eq!(parse_duration(text).unwrap().as_secs(), seconds);
    }
    for bad in [
        "",
        "5",
        "m",
        "1.5h",
        "-1s",
        "5ms",
        "1d",
        "99999999h",
        "5m3",
        "53",
        "1w",
        "8761h",
        "5min",
        "PT5M",
        "5m ago",
        "1h, 5m",
        "01:30:00",
        "5é",
    ] {
        let hint = parse_duration(bad).expect_err(bad).hint;
        assert_eq!(hint.unwrap().to_string(), "write a whole number and s, m or h, such as 90s or 1h30m");
    }
}

#[test]
fn a_wave_takes_tags_alarms_and_a_repeated_check() {
    let waves = "waves: [{account_tags: {ring: 0}, alarms: errors, bake: 1h, check: [a], check_every: 1m}, \
                 {account_tags: {ring: 1}, alarms: [5xx, {name: all, account: monitoring, region: eu-west-1}]}]";
    let manifest = load(&one_set(&["template: t.yaml", "targets: []", "on_failure: rollback", waves]));
    let set = &manifest.request.sets[0];
    assert_eq!((set.on_failure, set.waves[0].check_every), (OnFailure::Rollback, Some(Duration::from_secs(60))));
    assert_eq!(set.waves[1].account_tags["ring"], "1");
    assert_eq!(texts(set.waves.iter().flat_map(|wave| &wave.alarms)), ["errors", "5xx", "all in monitoring eu-west-1"]);
}
