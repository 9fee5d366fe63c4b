use stackfleet_manifest::Inputs;

use crate::support::*;

const TARGETS: &str = "targets: [{accounts: ['111111111111'], regions: [us-east-1]}]";

#[test]
fn every_fault_is_reported_once_in_order_with_its_place_and_fix() {
    let manifest = "\
version: 1
defaults:
  preferences: {max_concurent: 5}
stack_sets:
  a:
    template: t.yaml
    parameters: {Levle: x, Size: big}
    targets:
      - accounts: [12345678901]
        region: us-east-1
  b:
    template: t.yaml
";
    assert_eq!(
        errors(manifest),
        "\
m.yaml:3:17: unknown key `max_concurent` in preferences
  hint: did you mean `max_concurrent`?
m.yaml:7:18: the template has no parameter \"Levle\"
  hint: did you mean Level?
m.yaml:7:34: parameter Size must be a number, not \"big\"
  hint: change the value, or the template's rule for it
m.yaml:9:20: account id \"12345678901\" has 11 digits, not 12
  hint: it may have lost its leading zeros: write all 12 digits, in quotes
m.yaml:10:9: unknown key `region` in a target
  hint: did you mean `regions`?
m.yaml:11:3: stack set b has no `targets`
  hint: list its accounts and regions under `targets`; `targets: []` says that it has no instances"
    );
}

/// Each line is a key of a set that is sound otherwise, and the one error that it must give.
#[test]
fn a_faulty_key_gives_one_error_on_its_line() {
    let cases = "\
ownership: mine => the choices are full, shared, attached
state: absnet => did you mean `absent`?
regions: [us-east-1] => it is a key of a target
template_url: s3://b/k => not both
description: '' => is empty
managed_execution: maybe => neither true nor false
protect: => has no value
capabilities: [CAPABILITY_NAMED] => did you mean `CAPABILITY_NAMED_IAM`?
tags: {owner: ''} => AWS takes 1 to 256
tags: {'aws:x': y} => reserved
tags: [a] => must be a map
auto_deployment: {enabled: true} => only a service-managed set
administration_role_arn: Admin => not the ARN of a role
execution_role_name: 'arn:aws:iam::111111111111:role/X' => not the ARN
depends_on: [b] => `ownership: attached` and `targets: []`
depends_on: [a] => a -> a
parameters: {Level: } => has no value
parameters: {Level: !Ref X} => no YAML tags
parameters: {Level: {evn: X}} => did you mean `env`?
parameters: {Level: {env: X, previous: true}} => keep one
parameters: {Level: {env: X, default: y}} => does not go with `env`
parameters: {Level: {env: X, version: 1}} => it is not hidden
parameters: {Token: {env: X, version: 0}} => 1 or more
parameters: {Token: '****'} => {previous: true}
parameters: {Level: {previous: false}} => can only be true
parameters: {Level: {account_tag: x}} => only in overrides
parameters: {Level: 'x${account.id}'} => only in the text of an override
parameters: {Level: {output: {stack_set: b, account: x, region: us-east-1, key: K}}} => `ownership: attached`
preferences: {max_concurrent: 0} => cannot be zero
preferences: {max_concurrent: 0%} => cannot be zero
preferences: {failure_tolerance: 101%} => up to 100
hold: [{reason: x}] => names no instance
hold: [{accounts: []}] => `accounts` is empty
waves: [{accounts: []}] => `accounts` is empty
waves: [{percent: 0}, {percent: 5}] => from 1 to 100
waves: [{percnt: 5}, {percent: 50}] => did you mean `percent`?
waves: [{percent: 25}, {percent: 25}] => cumulative
waves: [{regions: [us-east-1]}, {accounts: [x], regions: [us-east-1]}] => narrower wave first
waves: [{regions: [eu-west-1]}] => selects no instance
waves: [{accounts: ['222222222222']}] => selects no instance
waves: [{account_tags: {}}] => `account_tags` is empty
waves: [{account_tags: {a: b}}, {account_tags: {a: b, c: d}}] => narrower wave first
waves: [{alarms: []}] => `alarms` is empty
waves: [{alarms: [{account: x}]}] => needs the key `name`
waves: [{alarms: [{name: a, region: us-east}]}] => region
waves: [{alarms: ['arn:aws:cloudwatch:us-east-1:111111111111:alarm:a:b']}] => not by its ARN
waves: [{bake: 5m, check_every: 1m}] => no `check` to run
waves: [{check: [a], check_every: 1m}] => add a bake
waves: [{check: [a], bake: 5m, check_every: 0s}] => cannot be zero
on_failure: rolback => rollback
waves: [{bake: 5}] => not a duration
waves: [{check: ./test.sh --quick}] => no shell";
    for (key, wanted) in cases.lines().map(|case| case.split_once(" => ").unwrap()) {
        let errors = errors(&one_set(&["template: t.yaml", TARGETS, key]));
        let place = if wanted == "a -> a" { "m.yaml:3:" } else { "m.yaml:6:" };
        assert!(errors.starts_with(place) && errors.contains(wanted) && errors.lines().count() == 2, "{key}\n{errors}");
    }
}

#[test]
fn a_target_that_would_delete_by_accident_is_refused() {
    let cases = "\
{regions: [us-east-1]} => selects no account
{exclude_accounts: [x], regions: [us-east-1]} => selects no account
{accounts: [], regions: [us-east-1]} => `accounts` is empty
{accounts: , regions: [us-east-1]} => `accounts` has no value
{accounts: [''], regions: [us-east-1]} => `accounts` is empty
{ous: [], account_tags: {a: b}, regions: [us-east-1]} => `ous` is empty
{ous: [/], account_tags: {}, regions: [us-east-1]} => `account_tags` is empty
{accounts_file: [], regions: [us-east-1]} => `accounts_file` is empty
{accounts_file: gone.txt, regions: [us-east-1]} => cannot read gone.txt
{accounts: [x]} => needs the key `regions`
{accounts: [x], regions: []} => `regions` is empty
{accounts: [x], regions: [us-east-1a]} => not a region
{ous: [Workloads], regions: [us-east-1]} => a path from the root
{accounts: [1.23457E+11], regions: [us-east-1]} => rewritten as a number
{accounts: [x], regions: [us-east-1], overrides: {Size: {account_tag: a, default: big}}} => must be a number
~ => selects no account";
    for (target, wanted) in cases.lines().map(|case| case.split_once(" => ").unwrap()) {
        assert_holds(&errors(&one_set(&["template: t.yaml", &format!("targets: [{target}]")])), &["m.yaml:5:", wanted]);
    }
    assert_holds(&errors(&one_set(&["template: t.yaml", "targets:"])), &["`targets` has no value"]);
    assert_holds(&errors(&one_set(&["ownership: shared", "state: absent"])), &["has no `targets`"]);
}

#[test]
fn keys_must_fit_the_ownership_and_the_permission_model() {
    let attached = errors(&one_set(&["ownership: attached", "template: t.yaml", "tags: {a: b}", TARGETS]));
    assert_holds(&attached, &["m.yaml:5:5: `template` is part of", "m.yaml:6:5: `tags` is part of"]);
    let service = |key| errors(&one_set(&["template: t.yaml", "permission_model: service_managed", key, TARGETS]));
    assert_holds(&service("execution_role_name: X"), &["m.yaml:6:5: a service-managed set takes no"]);
    assert_holds(
        &service("auto_deployment: {enabled: false, retain_stacks_on_account_removal: true}"),
        &["needs `enabled"],
    );
    let delegated = one_set(&["template: t.yaml", TARGETS]) + "admin: {call_as: delegated_admin}";
    assert_holds(&errors(&delegated), &["stack set a is self-managed"]);
    assert_holds(&errors(&one_set(&[TARGETS])), &["m.yaml:3:3: stack set a has no template"]);
}

#[test]
fn the_template_is_checked_against_the_set() {
    let project = Project::new();
    let errors = |keys: &[&str]| project.errors(&one_set(keys), &Inputs::default());
    project.write("role.yaml", "Parameters: {P: {Type: String}}\nResources: {R: {Type: AWS::IAM::Role}}");
    let only_overridden =
        errors(&["template: role.yaml", "targets: [{accounts: x, regions: us-east-1, overrides: {P: 1}}]"]);
    assert_holds(
        &only_overridden,
        &["m.yaml:3:3: parameter P has no value", "even when every instance", "needs CAPABILITY_IAM"],
    );
    project.write("broken.yaml", "Resources:\n  R: [");
    assert_holds(&errors(&["template: broken.yaml", TARGETS]), &["broken.yaml:2:"]);
    project.write("large.yaml", format!("{TEMPLATE}#{}", "x".repeat(60_000)));
    let large = project.draft(one_set(&["template: large.yaml", TARGETS]), &Inputs::default()).unwrap();
    assert_holds(&large.check_template_sizes().unwrap_err().to_string(), &["m.yaml:3:3", "admin.template_bucket"]);
}

#[test]
fn outputs_are_checked_against_their_producer() {
    let errors = |producer: &str, key: &str| {
        let value =
            format!("parameters: {{Level: {{output: {{stack_set: b, account: x, region: us-east-1, key: {key}}}}}}}");
        errors(
            &(one_set(&["template: t.yaml", TARGETS, &value])
                + &format!("  b: {{template: t.yaml, targets: [], {producer}}}")),
        )
    };
    assert_holds(&errors("", "ARN"), &["m.yaml:6:25: the template of b has no output \"ARN\"", "did you mean `Arn`?"]);
    assert_holds(&errors("permission_model: service_managed", "Arn"), &["account x", "admin.read_role"]);
    assert_holds(&errors("state: absent", "Arn"), &["b is `absent`"]);
    assert_holds(&errors("depends_on: a", "Arn"), &["a -> b -> a"]);
}

#[test]
fn a_default_parameter_that_no_template_takes_is_a_slip() {
    let manifest = one_set(&["template: t.yaml", TARGETS]) + "defaults: {parameters: {Levl: x}}";
    assert_holds(
        &errors(&manifest),
        &["m.yaml:6:25: no set's template has a parameter \"Levl\"", "did you mean Level?"],
    );
}

#[test]
fn no_error_quotes_a_value_that_may_be_hidden() {
    let values = [
        "hunter2-too-long",
        "!hunter2",
        "{hunter2: x}",
        "[{hunter2: x}]",
        "{env: $hunter2}",
        "[hunter2, hunter2]",
        "{env: LONG}",
    ];
    let inputs = Inputs { env: [("LONG".into(), "hunter2-too-long".into())].into(), ..Inputs::default() };
    for value in values {
        let errors = Project::new()
            .errors(&one_set(&["template: t.yaml", TARGETS, "parameters:", &format!("  Token: {value}")]), &inputs);
        assert!(errors.starts_with("m.yaml:7:") && !errors.contains("hunter2"), "{errors}");
    }
}

#[test]
fn a_file_that_is_no_version_1_manifest_gets_one_error() {
    let cases = [
        ("", "holds nothing"),
        ("- a", "holds a list"),
        (TEMPLATE, "a CloudFormation template"),
        ("stack_sets: {}", "needs the key `version`"),
        ("version: 2\nnew_key: 1", "upgrade stackfleet"),
        ("version: one", "write `version: 1`"),
        ("version: 1\nstack_sets:\n  vpc: {}\n  vpc: {}", "m.yaml:4:3: duplicate key `vpc`, first given at line 3"),
        ("version: 1\nstack_sets: {my_set: {state: absent}}", "contains '_'"),
    ];
    for (manifest, wanted) in cases {
        let errors = errors(manifest);
        assert!(errors.contains(wanted) && errors.lines().count() == 2, "{errors}");
    }
}

#[test]
fn faults_of_ecs_services_show_offline() {
    let cases = "\
web: {} => such as prod/web
prod/web: {ordered_placement_strategy: [{type: distinctInstance}]} => placement_constraints
prod/web: {ordered_placement_strategy: [{type: binpack, field: disk}]} => cpu or memory
prod/web: {ordered_placement_strategy: [{type: random, field: host}]} => takes no field
prod/web: {ordered_placement_strategy: [&r {type: random}, *r, *r, *r, *r, *r]} => ECS allows 5
prod/web: {ordered_placement_strategy: } => has no value
prod/web: {ordered_placement_strategy: [], placement_strategy: []} => both are given
prod/web: {placement_constraints: [{type: memberOf}]} => needs an expression";
    for (service, wanted) in cases.lines().map(|case| case.split_once(" => ").unwrap()) {
        assert_holds(&errors(&format!("version: 1\necs_services:\n  {service}")), &["m.yaml:3:", wanted]);
    }
}

#[test]
fn refuse_takes_only_the_codes_of_warnings() {
    let faults = errors(&one_set(&["template: t.yaml", TARGETS, "refuse: [will_fial, protected, everything]"]));
    assert_holds(
        &faults,
        &["m.yaml:6:14: \"will_fial\" is not the code of a warning\n  hint: did you mean `will_fail`?"],
    );
    assert_holds(&faults, &["the code of a refusal", "write one such as will_fail"]);
    assert_holds(&errors("version: 1\ndefaults: {refuse: [will_fial]}\n"), &["m.yaml:2:21: "]);
}

#[test]
fn a_sets_own_refuse_replaces_the_default() {
    let set = |name, keys| format!("  {name}: {{template: t.yaml, {TARGETS}, {keys}}}\n");
    let sets = [set("a", ""), set("b", "refuse: wide-delete"), set("c", "refuse: []")].concat();
    let request = load(&format!("version: 1\ndefaults: {{refuse: [will_fail]}}\nstack_sets:\n{sets}")).request;
    assert_eq!(
        Vec::from_iter(request.sets.iter().map(|set| texts(&set.refuse).concat())),
        ["will_fail", "wide_delete", ""]
    );
    assert_eq!(texts(&request.default_refuse), ["will_fail"]);
}
