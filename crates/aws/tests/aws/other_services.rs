use stackfleet_core::model::{Cell, ErrorKind, Placement, ServiceId, Strategy};
use stackfleet_core::plan::{ServicePlan, SetAction};
use stackfleet_engine::cloud::{Organizations, Services, Support};
use stackfleet_sim::{AccountState, EcsService, Faults, Simulator};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn the_organization_is_read_through_empty_pages() {
    let sim = Simulator::sample();
    sim.add_account(A, "closed", "/Old").unwrap();
    sim.set_account_state(A, AccountState::Suspended).unwrap();
    sim.tag_account(A, "team", "none").unwrap();
    sim.set_faults(Faults { empty_pages: 0.5, ..Faults::default() });
    let (aws, account) = (connect(&sim).await, cell().account);
    assert_eq!(aws.organization().await.unwrap().management_account.to_string(), sim.management_account());
    assert_eq!(aws.all_accounts().await.unwrap().len(), sim.accounts().len());
    let old = aws.parent(A).await.unwrap().unwrap();
    assert!(aws.child_ous(&aws.root().await.unwrap()).await.unwrap().contains(&(old.clone(), "Old".into())));
    let described = aws.account(account).await.unwrap().unwrap();
    assert!(!described.active);
    assert_eq!(aws.child_accounts(&old).await.unwrap(), [(account, described)]);
    assert_eq!(aws.account_tags(account).await.unwrap()["team"], "none");
    let stranger = "999999999999";
    assert_eq!((aws.parent(stranger).await, aws.account(stranger.parse().unwrap()).await), (Ok(None), Ok(None)));
}

#[tokio::test(start_paused = true)]
async fn placement_is_normalized_and_only_the_changed_list_is_sent() {
    let sim = Simulator::new();
    let service = EcsService::new("prod", "web").strategy("binpack", Some("cpu")).constraint("distinctInstance", None);
    sim.add_ecs_service(service);
    sim.add_ecs_service(EcsService::new("prod", "api").fargate());
    let aws = connect(&sim).await;
    let [api, id] = aws.list_services().await.unwrap().try_into().unwrap();
    assert!(aws.describe_service(&api).await.unwrap().unwrap().fargate);
    let before = aws.describe_service(&id).await.unwrap().unwrap().placement;
    assert_eq!(before.ordered_placement_strategy, [Strategy::new("binpack", Some("cpu")).unwrap()]);

    let after = Placement { ordered_placement_strategy: vec![], ..before.clone() };
    let (name, action) = (id.name(), SetAction::Update);
    let plan = ServicePlan { name, id: id.clone(), action, before, after, force_new_deployment: false };
    aws.update_service(&plan).await.unwrap();
    assert_eq!(
        sim.writes()[0].input,
        serde_json::json!({"cluster": "prod", "service": "web", "placementStrategy": []})
    );

    for missing in [
        ServiceId { cluster: "other".into(), ..id.clone() },
        ServiceId { service: "other".into(), ..id.clone() },
        ServiceId { region: Some(region(REGION)), ..id },
    ] {
        assert_eq!(aws.describe_service(&missing).await, Ok(None));
    }
}

#[tokio::test(start_paused = true)]
async fn an_object_is_written_and_read_back_within_its_limit() {
    let sim = Simulator::new();
    sim.create_bucket("templates");
    let aws = connect(&sim).await;
    let url = aws.write_object("templates", "a/b c.yaml", "text").await.unwrap();
    assert_eq!(url, "https://templates.s3.us-east-1.amazonaws.com/a/b%20c.yaml");
    assert_eq!(aws.read_object(&url, 4).await.unwrap(), b"text");
    assert!(aws.read_object(&url, 3).await.unwrap_err().problem.message.contains("larger than 3 bytes"));
    assert!(aws.read_object("s3://templates/other", 4).await.unwrap_err().problem.message.contains("NoSuchKey"));
}

#[tokio::test(start_paused = true)]
async fn a_bucket_in_another_region_is_followed_there() {
    let (requests, aws) = Scripted::connect(|uri| {
        if uri.contains("eu-west-1") {
            return reply(200, "");
        }
        let mut moved = reply(301, "<Error><Code>PermanentRedirect</Code></Error>");
        moved.headers_mut().insert("x-amz-bucket-region", "eu-west-1");
        moved
    })
    .await;
    let url = aws.write_object("templates", "key", "text").await.unwrap();
    assert_eq!(url, "https://templates.s3.eu-west-1.amazonaws.com/key");
    aws.read_object("s3://templates/key", 9).await.unwrap();
    aws.read_object(&url, 9).await.unwrap();
    assert_eq!(requests.uris.lock().unwrap().len(), 4, "only the first request is redirected");
}

#[tokio::test(start_paused = true)]
async fn outputs_are_read_with_one_session_for_each_account() {
    let (sim, aws) = one_cell().await;
    sim.create_instances("logs", &[A], &["us-west-2"], &[]).unwrap();
    let set = sim.stack_set("logs").unwrap();
    let outputs = async |code: &str, role: &str| {
        let stack_id = set.cell(A, code).unwrap().stack_id().unwrap();
        aws.stack_outputs(&Cell::new(cell().account, &region(code)), stack_id, role).await
    };
    assert_eq!(outputs(REGION, "reader").await.unwrap().unwrap()["Level"], "strict");
    assert_eq!(outputs("us-west-2", "reader").await.unwrap().unwrap()["Level"], "basic");
    assert_eq!(sim.calls_of("AssumeRole").len(), 1);
    sim.delete_member_stack("logs", A, REGION).unwrap();
    assert_eq!(outputs(REGION, "reader").await, Ok(None));
    sim.remove_role(A, "gone").unwrap();
    assert_eq!(outputs(REGION, "gone").await.unwrap_err().kind, ErrorKind::Denied);
}

#[tokio::test(start_paused = true)]
async fn a_type_is_described_if_the_registry_has_it() {
    let (sim, aws) = one_cell().await;
    sim.register_type("Acme::Thing::One", "{}");
    assert_eq!(aws.describe_type("Acme::Thing::One").await.unwrap().unwrap().schema, "{}");
    assert_eq!(aws.describe_type("Acme::Thing::Two").await, Ok(None));
}
