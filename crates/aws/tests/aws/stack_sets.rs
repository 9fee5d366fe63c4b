use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use stackfleet_aws::{Aws, Connection, StaticCredentials};
use stackfleet_core::model::ErrorKind;
use stackfleet_core::model::*;
use stackfleet_core::plan::*;
use stackfleet_core::plan::{
    Access, Address, Argument, AutoDeploymentCall, Call, DefinitionCall, NewSet, TemplateCall,
};
use stackfleet_core::reading::CellFilter;
use stackfleet_engine::cloud::StackSets;
use stackfleet_sim::{CellFailure, Simulator, access_key_for};

use crate::support::*;

fn definition(template: TemplateCall) -> DefinitionCall {
    let parameters = BTreeMap::new();
    DefinitionCall {
        template,
        description: None,
        parameters,
        tags: None,
        permission_model: None,
        access: Access::default(),
    }
}

async fn run(sim: &Simulator, aws: &Aws, id: &str, call: Call) -> Value {
    assert_eq!(aws.start("logs", id, &call, &Preferences::default()).await.unwrap(), id);
    sim.settle();
    sim.writes().pop().unwrap().input
}

#[tokio::test(start_paused = true)]
async fn omitted_overrides_are_kept_and_an_empty_list_clears_them() {
    let (sim, aws) = one_cell().await;
    let overrides = async || aws.describe_cell("logs", &cell()).await.unwrap().unwrap().1;
    let sent = run(&sim, &aws, "keep", Call::UpdateInstances { address: address(), overrides: None }).await;
    assert_eq!((sent.get("ParameterOverrides"), sent.get("OperationPreferences")), (None, None));
    assert_eq!(overrides().await, [("Level".into(), Some("strict".into())), ("Token".into(), None)].into());

    let previous = Some([("Token".to_owned(), Argument::Previous)].into());
    run(&sim, &aws, "previous", Call::UpdateInstances { address: address(), overrides: previous }).await;
    assert_eq!(sim.stack_set("logs").unwrap().cell(A, REGION).unwrap().overrides["Token"], "hunter2");

    let sent = run(&sim, &aws, "clear", Call::CreateInstances { address: address(), overrides: BTreeMap::new() }).await;
    assert_eq!(sent["ParameterOverrides"], json!([]));
    assert!(overrides().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn omitted_tags_are_kept_and_an_empty_list_removes_them() {
    let (sim, aws) = one_cell().await;
    let tags = async || aws.describe_set("logs").await.unwrap().unwrap().tags;
    let same = definition(TemplateCall::Previous);
    let sent = run(&sim, &aws, "keep", Call::UpdateSet { definition: same.clone(), address: None }).await;
    assert_eq!((sent.get("Accounts"), sent.get("Regions"), tags().await.len()), (None, None, 1));
    let definition = DefinitionCall { tags: Some(BTreeMap::new()), ..same };
    run(&sim, &aws, "clear", Call::UpdateSet { definition, address: None }).await;
    assert!(tags().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_call_with_an_empty_list_of_targets_is_never_sent() {
    let (sim, aws) = one_cell().await;
    let ous = |filter, accounts| Address::Ous {
        ous: vec!["r-ab12".parse().unwrap()],
        filter,
        accounts,
        regions: vec![cell().region],
    };
    for address in [
        Address::Accounts { accounts: vec![], regions: vec![cell().region] },
        Address::Accounts { accounts: vec![cell().account], regions: vec![] },
        ous(AccountFilter::Intersection, vec![]),
        ous(AccountFilter::None, vec![cell().account]),
    ] {
        let call = Call::DeleteInstances { address, retain_stacks: false };
        assert_eq!(aws.start("logs", "id", &call, &Preferences::default()).await.unwrap_err().kind, ErrorKind::Refused);
    }
    assert_eq!(sim.call_count(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_delegated_administrator_says_so_on_every_call_of_a_sets_life() {
    let sim = Simulator::new();
    sim.add_account(A, "payments", "/Prod").unwrap();
    sim.add_delegated_administrator("222222222222").unwrap();
    let ou: OuId = sim.ou_id("/Prod").unwrap().parse().unwrap();
    let key = access_key_for("222222222222");
    let credentials =
        Some(StaticCredentials { access_key_id: key, secret_access_key: "x".into(), session_token: None });
    let aws =
        Aws::connect(Connection { call_as: CallAs::DelegatedAdmin, credentials, ..connection(&sim) }).await.unwrap();

    let settings = AutoDeployment { enabled: true, retain_stacks_on_account_removal: true };
    let set = NewSet {
        definition: DefinitionCall {
            permission_model: Some(PermissionModel::ServiceManaged),
            ..definition(TemplateCall::Body(TEMPLATE.into()))
        },
        managed_execution: Some(true),
        auto_deployment: Some(AutoDeploymentCall { settings, after: Default::default() }),
    };
    let id = aws.create_set(&"logs".parse().unwrap(), &set, "token").await.unwrap();
    let observed = aws.describe_set("logs").await.unwrap().unwrap();
    assert_eq!((&observed.id, observed.auto_deployment, observed.managed_execution), (&id, settings, true));
    assert_eq!(observed.parameters["Token"], None);

    let address = Address::Ous {
        ous: vec![ou.clone()],
        filter: AccountFilter::None,
        accounts: vec![],
        regions: vec![cell().region],
    };
    let sent =
        run(&sim, &aws, "a", Call::CreateInstances { address: address.clone(), overrides: BTreeMap::new() }).await;
    assert_eq!(sent["DeploymentTargets"], json!({"OrganizationalUnitIds": [ou], "AccountFilterType": "NONE"}));
    assert_eq!(aws.list_armed("logs").await.unwrap(), [OuTarget { ou: ou.clone(), region: cell().region }]);
    assert_eq!(aws.list_cells("logs", &CellFilter::default()).await.unwrap()[0].1.ou, Some(ou));
    assert_eq!(aws.list_sets().await.unwrap().len(), 1);
    run(&sim, &aws, "b", Call::DetectDrift).await;
    run(&sim, &aws, "c", Call::DeleteInstances { address, retain_stacks: false }).await;
    let history = aws.list_operations("logs", 10).await.unwrap();
    assert_eq!(history.iter().map(|operation| &*operation.id).collect::<Vec<_>>(), ["c", "b", "a"]);
    aws.delete_set("logs").await.unwrap();
    assert_eq!((aws.describe_set("logs").await, aws.describe_set(&id).await), (Ok(None), Ok(None)));
    assert!(sim.calls().iter().all(|call| call.text("CallAs") == Some("DELEGATED_ADMIN")));
}

#[tokio::test(start_paused = true)]
async fn preferences_go_as_given_and_a_failed_cell_is_read_back() {
    let (sim, aws) = one_cell().await;
    sim.fail_cells(CellFailure::new("no such role"));
    let preferences = Preferences {
        max_concurrent: Some(Amount::Percent(25)),
        failure_tolerance: Some(Amount::Count(0)),
        concurrency_mode: Some(ConcurrencyMode::Soft),
        region_concurrency: Some(RegionConcurrency::Sequential),
        region_order: vec![cell().region],
    };
    aws.start("logs", "id", &Call::UpdateInstances { address: address(), overrides: None }, &preferences)
        .await
        .unwrap();
    sim.settle();
    let expected = json!({
        "MaxConcurrentPercentage": "25", "FailureToleranceCount": "0", "ConcurrencyMode": "SOFT_FAILURE_TOLERANCE",
        "RegionConcurrencyType": "SEQUENTIAL", "RegionOrder": [REGION],
    });
    assert_eq!(sim.writes()[0].input["OperationPreferences"], expected);
    let operation = aws.describe_operation("logs", "id").await.unwrap().unwrap();
    assert_eq!((operation.status, operation.failed_cells), (OperationStatus::Failed, Some(1)));
    let failed = aws.list_results("logs", "id", Some(Detail::Failed)).await.unwrap();
    assert_eq!((&failed[0].cell, failed[0].reason.as_deref()), (&cell(), Some("no such role")));
    assert_eq!(aws.list_results("logs", "id", Some(Detail::Running)).await, Ok(vec![]));
    assert_eq!(aws.describe_operation("logs", "other").await, Ok(None));
    assert_eq!(aws.describe_cell("logs", &Cell::new(cell().account, &region("us-west-2"))).await, Ok(None));
}

#[tokio::test(start_paused = true)]
async fn a_listing_shares_its_repeated_texts_across_pages() {
    let (sim, aws) = one_cell().await;
    let accounts: Vec<_> = (1..=150).map(|number| format!("{number:012}")).collect();
    sim.create_instances("logs", &accounts, &["us-west-2"], &[]).unwrap();
    let cells = aws.list_cells("logs", &CellFilter { account: None, region: Some(region("us-west-2")) }).await.unwrap();
    assert_eq!((cells.len(), sim.call_count()), (150, 2));
    let (first, last) = (&cells[0], &cells[149]);
    assert!(std::ptr::eq(first.0.region.as_str(), last.0.region.as_str()));
    assert!(Arc::ptr_eq(first.1.last_operation.as_ref().unwrap(), last.1.last_operation.as_ref().unwrap()));
}

#[tokio::test(start_paused = true)]
async fn unknown_statuses_are_kept_but_a_malformed_cell_fails_the_listing() {
    let list = async |result| {
        Scripted::answering("ListStackInstances", result).await.list_cells("logs", &CellFilter::default()).await
    };
    let cells = list(
        "<Summaries><member><Account>012345678901</Account><Region>eu-west-1</Region><Status>NEW</Status>\
         <DriftStatus>NEW</DriftStatus><OrganizationalUnitId/><StackId/></member></Summaries>",
    );
    let (_, cell) = cells.await.unwrap().remove(0);
    assert_eq!((cell.status, cell.detail, cell.drift), (CellStatus::Unknown, Detail::Unknown, Drift::Unknown));
    assert_eq!((cell.ou, cell.stack_id), (None, None));

    let error = list("<Summaries><member><Region>eu-west-1</Region></member></Summaries>").await.unwrap_err();
    assert!(error.problem.message.contains("has no account"), "{error}");
    let error = list("<Summaries/><NextToken>again</NextToken>").await.unwrap_err();
    assert!(error.problem.message.contains("in a circle"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn operations_come_newest_first_whatever_order_aws_uses() {
    let oldest_first = "<Summaries>\
        <member><OperationId>old</OperationId><CreationTimestamp>2026-01-01T00:00:00Z</CreationTimestamp></member>\
        <member><OperationId>new</OperationId><CreationTimestamp>2026-01-02T00:00:00Z</CreationTimestamp></member>\
        </Summaries>";
    let aws = Scripted::answering("ListStackSetOperations", oldest_first).await;
    assert_eq!(aws.list_operations("logs", 1).await.unwrap()[0].id, "new");
}
