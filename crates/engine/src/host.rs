//! What the engine is given by the process that it runs in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use stackfleet_core::report::Event;
use stackfleet_core::rollout::Check;
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct Host {
    /// The time by AWS's clock. Waits use tokio's.
    pub clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    /// Operation ids are made of it and a counter, so a run with the same nonce finds its own operations.
    pub nonce: u64,
    /// Asks AWS to stop our operations, waits for them, and starts no other.
    pub cancel: CancellationToken,
    /// Counted from the engine's creation. An operation that is running then is left running.
    pub timeout: Option<Duration>,
    /// `None` also saves the calls that live counts cost.
    pub progress: Option<Arc<dyn Fn(Event) + Send + Sync>>,
    pub checks: Option<Arc<dyn Checks>>,
    /// Where the cache of overrides is kept; `None` keeps it in memory.
    pub cache_dir: Option<PathBuf>,
}

impl Default for Host {
    fn default() -> Self {
        Self {
            clock: Arc::new(SystemTime::now),
            nonce: fastrand::u64(..),
            cancel: CancellationToken::new(),
            timeout: None,
            progress: None,
            checks: None,
            cache_dir: None,
        }
    }
}

#[async_trait]
pub trait Checks: Send + Sync {
    /// `Err` says how the check failed. The future is dropped if the run is cancelled or times out.
    async fn run(&self, check: &Check) -> Result<(), String>;
}
