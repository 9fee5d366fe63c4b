//! `stackfleet_ecs_service_placement`.

use stackfleet_sim::EcsService;

use crate::project::*;

on_both_tools!(
    strategies_keep_their_order_and_change_in_place,
    a_service_is_imported_and_bad_ones_are_refused,
    a_removed_block_is_cleared_on_the_same_service_alone,
    the_deprecated_block_is_another_name,
    a_replaced_service_gets_its_placement_back_in_the_same_apply,
);

type Rule<'a> = (&'a str, Option<&'a str>);

const ZONE: Rule = ("spread", Some("attribute:ecs.availability-zone"));
const HOST: Rule = ("spread", Some("host"));
const MEMORY: Rule = ("binpack", Some("memory"));
const RANDOM: Rule = ("random", None);
const DISTINCT: &str = "placement_constraints { type = \"distinctInstance\" }\n";
const UPDATE_SERVICE: &[&str] = &["UpdateService"];

/// The resource `web`, for the service prod/web.
pub fn placement(strategies: &[Rule], more: &str) -> String {
    let block = |(kind, field): &Rule| {
        let field = field.map(|field| format!("field = {field:?}\n")).unwrap_or_default();
        format!("ordered_placement_strategy {{\ntype = {kind:?}\n{field}}}\n")
    };
    let blocks: String = strategies.iter().map(block).collect();
    format!(
        "resource \"stackfleet_ecs_service_placement\" \"web\" {{\ncluster = \"prod\"\nservice = \"web\"\n{blocks}{more}\n}}\n"
    )
}

fn service(strategies: &[Rule]) -> EcsService {
    strategies.iter().fold(EcsService::new("prod", "web"), |service, (kind, field)| service.strategy(kind, *field))
}

fn strategies_keep_their_order_and_change_in_place(project: Project) {
    let live = || project.aws.ecs_service("prod", "web").unwrap();
    project.aws.add_ecs_service(service(&[]).constraint("memberOf", Some("attribute:tier == web")));

    let created =
        project.change_to(&placement(&[ZONE, HOST, RANDOM], "")).says("running tasks stay").did(UPDATE_SERVICE, 0);
    assert_eq!(created.writes[0].input["placementStrategy"][2], serde_json::json!({"type": "random"}));
    assert_eq!(live().strategies, service(&[ZONE, HOST, RANDOM]).strategies);
    assert_eq!(live().constraints.len(), 1, "constraints are not managed without a block");

    let forced = format!("{DISTINCT}force_new_deployment = true");
    project.change_to(&placement(&[MEMORY, ZONE], &forced)).says("binpack comes before").did(UPDATE_SERVICE, 0);
    assert_eq!((live().constraints, live().forced_deployments), (vec![("distinctInstance".to_owned(), None)], 1));
    project.change_to(&placement(&[ZONE, MEMORY], DISTINCT)).never_says("must be replaced").did(UPDATE_SERVICE, 0);

    project.aws.add_ecs_service(service(&[MEMORY, ZONE]).constraint("distinctInstance", None));
    project.converge().did(UPDATE_SERVICE, 0);
    project.change_to(&placement(&[ZONE, MEMORY], "")).did(UPDATE_SERVICE, 0);
    project.destroy().wrote_nothing();
    assert_eq!(live(), EcsService { region: "us-east-1".into(), ..service(&[ZONE, MEMORY]) });
}

fn a_service_is_imported_and_bad_ones_are_refused(project: Project) {
    project.configure(&placement(&[HOST, MEMORY], DISTINCT));
    project.apply().exits(1).says("does not create services").wrote_nothing();
    project.aws.add_ecs_service(service(&[]).fargate());
    project.plan().exits(1).says("Fargate");
    project.aws.add_ecs_service(service(&[]).daemon());
    project.plan().exits(1).says("DAEMON");

    project.aws.add_ecs_service(service(&[HOST, MEMORY]).constraint("distinctInstance", None));
    project.run(&["import", "stackfleet_ecs_service_placement.web", "web"]).exits(1).says("CLUSTER/SERVICE");
    project.run(&["import", "stackfleet_ecs_service_placement.web", "prod/web"]).exits(0);
    project.plan().exits(0);
    project.aws.add_ecs_service(EcsService { inactive: true, ..service(&[]) });
    project.plan().exits(2).says("1 to add");
}

fn a_removed_block_is_cleared_on_the_same_service_alone(project: Project) {
    let constraints = |name| project.aws.ecs_service("prod", name).unwrap().constraints.len();
    let known_after_apply = |name: &str, run: u32, more: &str| {
        let source =
            format!("resource \"terraform_data\" \"name\" {{\ninput = {name:?}\ntriggers_replace = {run}\n}}\n");
        source + &placement(&[ZONE], more).replace("service = \"web\"", "service = terraform_data.name.output")
    };
    project.aws.add_ecs_service(service(&[]));
    project.aws.add_ecs_service(EcsService::new("prod", "api").constraint("distinctInstance", None));
    project.change_to(&known_after_apply("web", 1, DISTINCT));
    project.change_to(&known_after_apply("web", 2, ""));
    assert_eq!(constraints("web"), 0);

    project.change_to(&known_after_apply("web", 3, DISTINCT));
    project.change_to(&known_after_apply("api", 4, "")).did(UPDATE_SERVICE, 0);
    assert_eq!([constraints("web"), constraints("api")], [1, 1]);
}

fn the_deprecated_block_is_another_name(project: Project) {
    project.aws.add_ecs_service(service(&[]));
    let ordered = placement(&[MEMORY, RANDOM, HOST], "force_new_deployment = true");
    let deprecated = ordered.replace("ordered_", "");
    project.change_to(&deprecated).says("deprecated").did(UPDATE_SERVICE, 0);
    assert_eq!(project.aws.ecs_service("prod", "web").unwrap().strategies, service(&[MEMORY, RANDOM, HOST]).strategies);
    project.change_to(&ordered).wrote_nothing();
    project.change_to(&deprecated).wrote_nothing();
    project.configure(&ordered.replacen("ordered_", "", 1)).plan().exits(1).says("both are given");
    project.change_to(&placement(&[], "")).did(UPDATE_SERVICE, 0);
}

fn a_replaced_service_gets_its_placement_back_in_the_same_apply(project: Project) {
    project.aws.add_ecs_service(EcsService::new("prod", "other"));
    let aws = r#"resource "aws_ecs_service" "service" {
          name = "web"
          cluster = "prod"
          task_definition = "web:3"
          lifecycle { ignore_changes = [ordered_placement_strategy, placement_constraints] }
        }
        "#;
    let ours =
        placement(&[ZONE, MEMORY], DISTINCT).replace("service = \"web\"", "service = aws_ecs_service.service.id");
    project.configure(&(aws.to_owned() + &ours)).apply().exits(0).did(&["CreateService", "UpdateService"], 0);
    let replaced = project.run(&["apply", "-auto-approve", "-replace", "aws_ecs_service.service"]).exits(0);
    assert!(replaced.writes.iter().any(|call| call.action == "CreateService"));
    let live = project.aws.ecs_service("prod", "web").unwrap();
    assert_eq!((live.strategies, live.constraints.len()), (service(&[ZONE, MEMORY]).strategies, 1));
    project.plan().exits(0);
}
