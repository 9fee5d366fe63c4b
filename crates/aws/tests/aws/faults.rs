use std::collections::BTreeMap;
use std::time::Duration;

use stackfleet_core::model::Preferences;
use stackfleet_core::plan::Call;
use stackfleet_core::reading::CellFilter;
use stackfleet_engine::cloud::{Organizations, StackSets};
use stackfleet_sim::{Failure, Faults, Simulator, Timing};
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::support::*;

/// Gives the time and outcome of every attempt.
async fn read_through_a_storm(seed: u64, reads: usize) -> Vec<(std::time::SystemTime, Option<String>)> {
    let (sim, aws) = one_cell().await;
    let accounts: Vec<_> = (1..=250).map(|number| format!("{number:012}")).collect();
    sim.create_instances("logs", &accounts, &[REGION], &[]).unwrap();
    let pages = Faults { short_pages: 0.3, empty_pages: 0.3, ..Faults::default() };
    sim.set_faults(Faults { seed, throttling: 0.2, lost_replies: 0.1, dropped_requests: 0.1, ..pages });
    assert_eq!(aws.list_cells("logs", &CellFilter::default()).await.unwrap().len(), 251, "seed {seed}");
    let mut tasks = JoinSet::new();
    for aws in vec![aws; reads] {
        tasks.spawn(async move { aws.describe_cell("logs", &cell()).await });
    }
    for read in tasks.join_all().await {
        assert!(matches!(read, Ok(Some(_))), "seed {seed}: {read:?}");
    }
    sim.calls().into_iter().map(|call| (call.time, call.error)).collect()
}

#[tokio::test(start_paused = true)]
async fn thousands_of_calls_survive_throttling_lost_replies_and_empty_pages() {
    let attempts = read_through_a_storm(7, 2000).await;
    assert!(attempts.iter().filter(|(_, error)| error.is_some()).count() > 500);
}

#[tokio::test(start_paused = true)]
async fn equal_seeds_give_equal_attempts() {
    assert_eq!(read_through_a_storm(3, 50).await, read_through_a_storm(3, 50).await);
}

#[tokio::test(start_paused = true)]
async fn a_write_whose_reply_is_lost_happens_once() {
    let (sim, aws) = one_cell().await;
    sim.fail_nth_call("DeleteStackInstances", 1, Failure::LostReply);
    let call = Call::DeleteInstances { address: address(), retain_stacks: false };
    aws.start("logs", "once", &call, &Preferences::default()).await.unwrap();
    sim.settle();
    assert_eq!(sim.writes().iter().map(|call| call.text("OperationId")).collect::<Vec<_>>(), [Some("once"); 2]);
    assert_eq!(sim.operations("logs").len(), 2);

    sim.fail_nth_call("DeleteStackSet", 1, Failure::LostReplyAs500);
    aws.delete_set("logs").await.unwrap();
    assert!(sim.stack_set("logs").is_none());
}

#[tokio::test(start_paused = true)]
async fn calls_go_concurrently_within_a_bound() {
    let (sim, aws) = one_cell().await;
    sim.set_timing(Timing { latency: Duration::from_millis(100), ..sim.timing() });
    let mut tasks = JoinSet::new();
    for aws in vec![aws; 96] {
        tasks.spawn(async move { aws.describe_set("logs").await.unwrap() });
    }
    tasks.join_all().await;
    let mut by_moment = BTreeMap::new();
    sim.calls().iter().for_each(|call| *by_moment.entry(call.time).or_insert(0) += 1);
    assert_eq!(by_moment.into_values().collect::<Vec<_>>(), [24; 4]);
}

#[tokio::test(start_paused = true)]
async fn organizations_is_paced_once_it_has_throttled() {
    let sim = Simulator::new();
    let aws = connect(&sim).await;
    sim.fail_nth_call("ListRoots", 1, Failure::Throttled);
    let start = Instant::now();
    for _ in 0..10 {
        aws.root().await.unwrap();
    }
    assert_eq!(start.elapsed().as_secs(), 9);
}
