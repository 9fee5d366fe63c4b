//! The placement of ECS services.

use stackfleet_testkit::sim::{Behaviour, EcsService, Simulator};
use stackfleet_testkit::{Moto, SimServer, tool};

use crate::harness::*;

const BY_ZONE: &str = "{type: spread, field: 'attribute:ecs.availability-zone'}";
const BY_HOST: &str = "{type: spread, field: host}";
const BY_MEMORY: &str = "{type: binpack, field: MEMORY}";
const BY_CPU: &str = "{type: binpack, field: cpu}";
const RANDOM: &str = "{type: random}";

fn web(keys: &str) -> String {
    format!("version: 1\necs_services:\n  prod/web: {{{keys}}}\n")
}

fn ordered(strategies: &[&str]) -> String {
    format!("ordered_placement_strategy: [{}]", strategies.join(", "))
}

fn with_web(service: EcsService, keys: &str) -> (SimServer, Project) {
    let aws = SimServer::start();
    aws.add_ecs_service(service);
    let project = Project::with_manifest(&aws, &web(keys));
    (aws, project)
}

fn plain() -> EcsService {
    EcsService::new("prod", "web")
}

fn live(aws: &Simulator, name: &str) -> Vec<String> {
    aws.ecs_service("prod", name).unwrap().strategies.into_iter().map(|(kind, field)| field.unwrap_or(kind)).collect()
}

#[test]
fn every_order_of_up_to_five_strategies_round_trips() {
    let strategies =
        [(BY_ZONE, ZONE), (BY_HOST, "instanceId"), (BY_MEMORY, "MEMORY"), (BY_CPU, "CPU"), (RANDOM, "random")];
    let mut orders: Vec<Vec<(&str, &str)>> = vec![Vec::new()];
    let mut next = 0;
    while let Some(order) = orders.get(next).cloned() {
        orders
            .extend(strategies.iter().filter(|each| !order.contains(each)).map(|each| [&order[..], &[*each]].concat()));
        next += 1;
    }
    assert_eq!(orders.len(), 326);
    let aws = SimServer::start();
    let mut manifest = "version: 1\necs_services:\n".to_owned();
    for (index, order) in orders.iter().enumerate() {
        aws.add_ecs_service(EcsService::new("prod", &format!("s{index}")).strategy("spread", Some("attribute:old")));
        manifest +=
            &format!("  prod/s{index}: {{{}}}\n", ordered(&order.iter().map(|each| each.0).collect::<Vec<_>>()));
    }
    let project = Project::with_manifest(&aws, &manifest);
    assert_eq!(project.apply_and_settle("").actions(), ["UpdateService"; 326]);
    for (index, order) in orders.iter().enumerate() {
        assert_eq!(live(&aws, &format!("s{index}")), order.iter().map(|each| each.1).collect::<Vec<_>>());
    }
    assert_eq!(project.import("--all").stdout.matches("prod/s").count(), 325);
}

#[test]
fn a_swap_is_one_update_that_moves_tasks_only_on_request() {
    let (aws, project) = with_web(plain(), &ordered(&[BY_ZONE, BY_MEMORY]));
    project.apply_and_settle("");
    project.write_manifest(&web(&ordered(&[BY_MEMORY, BY_ZONE])));
    assert_eq!(project.plan("")["warnings"][0]["code"], "binpack_before_zone_spread");
    project.run("plan").succeeds().prints("prod/web").prints("force_new_deployment");
    assert_eq!(project.apply_and_settle("").actions(), ["UpdateService"]);
    assert_eq!(
        (live(&aws, "web"), aws.ecs_service("prod", "web").unwrap().forced_deployments),
        (vec!["MEMORY".into(), ZONE.into()], 0)
    );

    project.write_manifest(&web(&(ordered(&[BY_ZONE, BY_MEMORY]) + ", force_new_deployment: true")));
    assert_eq!(project.apply_and_settle("").actions(), ["UpdateService"]);
    assert_eq!(project.apply_and_settle("").actions(), NOTHING);
    assert_eq!(aws.ecs_service("prod", "web").unwrap().forced_deployments, 1);
}

#[test]
fn no_field_is_sent_for_random() {
    let (aws, project) = with_web(plain(), &ordered(&[BY_ZONE, BY_HOST, RANDOM]));
    project.apply_and_settle("");
    assert_eq!(aws.calls_of("UpdateService")[0].input["placementStrategy"][2], serde_json::json!({"type": "random"}));
}

#[test]
fn a_key_left_out_is_not_managed_an_empty_list_clears_and_constraints_are_a_set() {
    let service = plain()
        .strategy("random", None)
        .constraint("memberOf", Some("attribute:a == b"))
        .constraint("distinctInstance", None);
    let both = "placement_constraints: [{type: distinctInstance}, {type: memberOf, expression: attribute:a == b}]";
    let (aws, project) = with_web(service, both);
    assert_eq!(project.apply_and_settle("").actions(), NOTHING);
    project.write_manifest(&web("placement_constraints: []"));
    project.apply_and_settle("");
    assert!(aws.ecs_service("prod", "web").unwrap().constraints.is_empty() && live(&aws, "web") == ["random"]);
    project.write_manifest(&web(&ordered(&[])));
    project.apply_and_settle("");
    assert!(live(&aws, "web").is_empty());
}

#[test]
fn the_deprecated_spelling_keeps_its_order_and_renaming_it_is_no_change() {
    let keys = ordered(&[BY_ZONE, BY_HOST]);
    let (aws, project) = with_web(plain(), &keys.replace("ordered_", ""));
    project.run("apply --yes").succeeds().shows("deprecated");
    assert_eq!(live(&aws, "web"), [ZONE, "instanceId"]);
    project.write_manifest(&web(&keys));
    project.assert_settled("").never_shows("deprecated");
}

#[test]
fn an_order_that_zone_rebalancing_may_refuse_is_pointed_out_and_a_refusal_reported() {
    let (aws, project) = with_web(EcsService { zone_rebalancing: true, ..plain() }, &ordered(&[BY_HOST, BY_ZONE]));
    aws.set_behaviour(Behaviour { ecs_rebalancing_refuses_other_orders: true, ..Behaviour::default() });
    assert_contains(&project.plan("")["warnings"].to_string(), "zone_rebalancing");
    project.run("apply --yes").fails().shows("Rebalancing needs the first placement strategy");
    project.write_manifest(&web(&ordered(&[BY_ZONE, BY_CPU])));
    assert_eq!(project.apply_and_settle("").actions(), ["UpdateService"]);
}

#[test]
fn services_share_a_plan_with_sets_and_may_be_in_other_regions() {
    let service = EcsService { region: "eu-west-1".into(), ..plain() };
    let keys = ordered(&[BY_ZONE]) + ", region: eu-west-1";
    let (_, project) = with_web(service, "");
    project.write_manifest(&(web(&keys) + "stack_sets: {logs: {template: t.yaml, targets: []}}"));
    let plan = project.plan("");
    assert_eq!([&plan["stack_sets"][0]["action"], &plan["ecs_services"][0]["action"]], ["create", "update"]);
    assert_eq!(project.apply_and_settle("prod/web").actions(), ["UpdateService"]);
    assert_eq!(project.apply_and_settle("").actions(), ["CreateStackSet"]);
    project.run("status").succeeds().prints("prod/web").prints(ZONE);
    assert_eq!(project.run("destroy --yes --allow-delete").succeeds().actions(), ["DeleteStackSet"]);
}

#[test]
fn what_ecs_would_refuse_stops_the_run_before_any_write() {
    let by_provider = EcsService { launch_type: None, capacity_providers: vec!["FARGATE_SPOT".into()], ..plain() };
    let cases = [
        (plain().fargate(), ordered(&[BY_ZONE]), "Fargate"),
        (by_provider, "placement_constraints: [{type: distinctInstance}]".into(), "Fargate"),
        (plain().daemon(), ordered(&[BY_ZONE]), "DAEMON"),
        (plain(), ordered(&[BY_ZONE, BY_HOST, BY_MEMORY, BY_CPU, RANDOM, RANDOM]), "ECS allows 5"),
        (plain(), ordered(&["{type: one_task_per_host}"]), "distinctInstance"),
        (plain(), ordered(&["{type: binpack, field: disk}"]), "cpu or memory"),
        (plain(), ordered(&[]) + ", placement_strategy: []", "both are given"),
        (EcsService { inactive: true, ..plain() }, ordered(&[BY_ZONE]), "does not exist"),
        (EcsService::new("prod", "other"), ordered(&[BY_ZONE]), "does not exist"),
        (EcsService::new("other", "web"), ordered(&[BY_ZONE]), "does not exist"),
    ];
    for (service, keys, words) in cases {
        let (_, project) = with_web(service, "");
        project.write_manifest(&(web(&keys) + "stack_sets: {logs: {template: t.yaml, targets: []}}"));
        project.assert_refuses("apply --yes", &["stackfleet.yaml:3:", words]);
    }
}

#[test]
fn moto_s_ecs_agrees() {
    let moto = Moto::start();
    let boto3 = |script: &str| {
        let script = format!("import boto3\necs = boto3.client('ecs')\n{script}");
        let output = moto.command(tool("python")).args(["-c", &script]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    boto3(
        "ecs.create_cluster(clusterName='prod')
ecs.register_task_definition(family='web', containerDefinitions=[{'name': 'web', 'image': 'web', 'memory': 128}])
ecs.create_service(cluster='prod', serviceName='web', taskDefinition='web', desiredCount=0, launchType='EC2')",
    );
    let project = Project::with_manifest(&SimServer::start(), &web(&ordered(&[BY_ZONE, BY_MEMORY]))).using_moto(&moto);
    project.run("apply --yes").succeeds();
    project.assert_settled("");
    project.write_manifest(&web(&ordered(&[BY_MEMORY, BY_ZONE])));
    project.run("plan --detailed-exitcode").exits(2);
    project.run("apply --yes").succeeds();
    let read = "print(*[s['type'] for s in ecs.describe_services(cluster='prod', services=['web'])['services'][0]['placementStrategy']])";
    assert_eq!(boto3(read).trim(), "binpack spread");
    project.import("prod/web").prints("- {type: binpack, field: memory}");
    project.write_manifest(&web(&ordered(&[BY_ZONE])).replace("prod/web", "prod/gone"));
    project.run("plan").fails().says("prod/gone does not exist");
}
