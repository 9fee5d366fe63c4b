//! Stopping whatever runs on a set, from any process.

use stackfleet_core::planner::no_such_set;
use stackfleet_core::report::Event;
use stackfleet_core::{OperationStatus, OperationSummary, Problems, SetName};

use crate::Engine;
use crate::cloud::ErrorKind;
use crate::waiting::RECENT_OPERATIONS;

impl Engine {
    /// Gives the operations that were running or queued, as they ended. Cells under way finish, and nothing is undone.
    pub async fn stop(&self, set: &SetName) -> Result<Vec<OperationSummary>, Problems> {
        self.cloud.describe_set(set.as_str()).await?.ok_or_else(|| no_such_set(set))?;
        let mut ended = Vec::new();
        loop {
            // Newest first, so that a queued operation does not start when the one before it ends.
            let mut unfinished = self.history(set.as_str(), RECENT_OPERATIONS).await?;
            unfinished.retain(|operation| !operation.status.is_final());
            for operation in unfinished.iter().filter(|operation| operation.status != OperationStatus::Stopping) {
                self.emit(Event::Stopping { set: set.clone(), operation_id: operation.id.clone() });
                match self.cloud.stop(set.as_str(), &operation.id).await {
                    // It has just ended, or is queued and gets its turn below.
                    Err(error) if error.kind == ErrorKind::Refused => {}
                    other => other?,
                }
            }
            let Some(oldest) = unfinished.last() else { return Ok(ended) };
            ended.push(self.wait_for(set, oldest).await?);
            for other in unfinished.iter().rev().skip(1) {
                ended.extend(
                    self.cloud
                        .describe_operation(set.as_str(), &other.id)
                        .await?
                        .filter(|fresh| fresh.status.is_final()),
                );
            }
        }
    }
}
