//! Where resources that share a set learn of each other. `instances::hand_over` has the rules.
//!
//! Terraform runs one process of a provider configuration for a whole plan, and another for a whole apply. It never
//! says which calls are still to come, so each wait here for another resource has a limit.

mod ledger;
mod owners;

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

pub use self::ledger::Cells;
use self::ledger::Ledger;
pub use self::owners::Owners;

/// Resources that Terraform starts together reach the provider well within this of each other.
const QUIET: Duration = Duration::from_secs(1);
/// A resource's plan follows its refresh at once, or never, as with `-refresh-only`.
const REFRESH_TO_PLAN: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Board {
    /// By the set's id.
    ledgers: BTreeMap<String, Ledger>,
    plans_under_way: usize,
    last_plan_ended: Option<Instant>,
}

#[derive(Default)]
pub struct Claims(watch::Sender<Board>);

/// A plan that is under way until this is dropped.
pub struct Planning<'a>(&'a Claims);

impl Drop for Planning<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|board| {
            board.plans_under_way -= 1;
            board.last_plan_ended = Some(Instant::now());
        });
    }
}

impl Claims {
    /// No other resource reads or writes the ledger meanwhile.
    pub fn with<T: Default>(&self, set_id: &str, act: impl FnOnce(&mut Ledger) -> T) -> T {
        let mut result = T::default();
        self.0.send_modify(|board| result = act(board.ledgers.entry(set_id.to_owned()).or_default()));
        result
    }

    /// `held` is what the resource's refresh found.
    pub fn begin_plan(&self, set_id: &str, held: &Cells) -> Planning<'_> {
        self.0.send_modify(|board| board.plans_under_way += 1);
        self.with(set_id, |ledger| ledger.note_planning(held));
        Planning(self)
    }

    /// Ends a refresh: waits for the plans of the resources that were refreshed earlier and hold any of `held` too.
    pub async fn await_other_holders(&self, set_id: &str, held: &Cells) {
        let (place, is_shared) = self.with(set_id, |ledger| (ledger.note_refreshed(held), ledger.is_shared(held)));
        if is_shared {
            let has_begun = |board: &Board| board.ledgers.get(set_id).is_none_or(|it| !it.awaits_plan(place, held));
            let _ = timeout(REFRESH_TO_PLAN, self.until(has_begun)).await;
            self.until(|board| board.plans_under_way == 0).await;
        }
    }

    /// Waits until the resources that Terraform started along with a call made at `since` have been planned.
    pub async fn await_quiet(&self, since: Instant) {
        loop {
            self.until(|board| board.plans_under_way == 0).await;
            let end = self.0.borrow().last_plan_ended.map_or(since, |ended| ended.max(since)) + QUIET;
            if end <= Instant::now() {
                return;
            }
            sleep_until(end).await;
        }
    }

    async fn until(&self, holds: impl FnMut(&Board) -> bool) {
        // It fails only once the sender is gone, and that is `self`.
        let _ = self.0.subscribe().wait_for(holds).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_delete_waits_for_a_slow_plan_that_begins_just_after_it() {
        let (claims, began) = (Claims::default(), Instant::now());
        let plan = async {
            tokio::time::sleep(QUIET / 2).await;
            let _planning = claims.begin_plan("set", &Cells::new());
            tokio::time::sleep(QUIET * 60).await;
        };
        let delete = async {
            claims.await_quiet(began).await;
            began.elapsed()
        };
        assert!(tokio::join!(plan, delete).1 > QUIET * 60);
    }
}
