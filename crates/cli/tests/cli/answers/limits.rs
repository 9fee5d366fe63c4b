//! What AWS would refuse midway is named before any write.

use stackfleet_testkit::sim::EcsService;

use crate::harness::*;

#[test]
fn eleven_auto_deploying_dependencies_are_warned_of() {
    let (project, target) = (Project::with_tree(&[("/X", "a")]), "{ous: [/X], regions: [r1]}");
    for count in [10, 11] {
        let names = Vec::from_iter((0..count).map(|number| format!("base-{number}")));
        let keys = format!("{AUTO_DEPLOYING}, depends_on: [{}]", names.join(", "));
        let mut sets = Vec::from_iter(names.iter().map(|name| (name.as_str(), AUTO_DEPLOYING, target)));
        sets.push((SET, &keys, target));
        project.declare_short_sets(&sets);
        assert_eq!(project.warnings().contains(&"auto_deployment_dependency_limit".to_owned()), count == 11);
    }
}

#[test]
fn an_unknown_region_is_warned_of_but_may_be_a_new_one() {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1, "eu-west-9"])], &[]);
    project.assert_warns("unknown_region");
    project.aws.add_region("eu-west-9");
    assert_eq!(project.converge().deployed().len(), 2);
}

#[test]
fn a_region_of_another_partition_is_refused() {
    let project = Project::new();
    for region in ["cn-north-1", "us-gov-west-1"] {
        project.declare(&[target(&[A], &[R1, region])], &[]);
        project.run("plan --format json").prints("other_partition");
        project.assert_refuses("apply --yes", &["partition", region]);
    }
}

#[test]
fn managed_instances_take_constraints_but_no_strategies() {
    let project = Project::new();
    project.aws.add_ecs_service(EcsService::new("prod", "web").managed_instances());
    let declare = |keys: &str| {
        project.declare(&[target(&[A], &[R1])], &[]);
        project.write_manifest(&format!("{}ecs_services:\n  prod/web: {{{keys}}}\n", project.read("stackfleet.yaml")));
    };
    declare("ordered_placement_strategy: [{type: random}]");
    project.assert_refuses("apply --yes", &["prod/web", "Managed Instances"]);
    declare("placement_constraints: [{type: distinctInstance}]");
    project.converge();
}
