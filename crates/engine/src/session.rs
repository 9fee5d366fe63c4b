//! What every part of the engine works with.

use std::time::Duration;

use stackfleet_core::report::Event;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::assets::AssetStore;
use crate::cache::Cache;
use crate::clock::Clock;
use crate::cloud::SharedCloud;
use crate::host::Host;
use crate::read::{MemberReader, OutputReader, TemplateReader};

pub(crate) struct Session {
    pub cloud: SharedCloud,
    pub host: Host,
    pub clock: Clock,
    pub cache: Cache,
    pub templates: TemplateReader,
    pub members: MemberReader,
    pub outputs: OutputReader,
    pub assets: AssetStore,
    /// The last estimate for the whole run, and when it was made.
    time_left: watch::Sender<Option<(Duration, Instant)>>,
}

impl Session {
    pub fn new(cloud: SharedCloud, host: Host) -> Self {
        let (clock, cache) = (Clock::new(&host), Cache::new(host.cache_dir.clone()));
        let (templates, members, outputs, assets, time_left) = Default::default();
        Self { cloud, host, clock, cache, templates, members, outputs, assets, time_left }
    }

    pub fn set_time_left(&self, left: Duration) {
        self.time_left.send_replace(Some((left, Instant::now())));
    }

    /// `None` once the estimate is overrun.
    pub fn time_left(&self) -> Option<Duration> {
        self.time_left.borrow().and_then(|(left, at)| left.checked_sub(at.elapsed()))
    }

    pub fn announce(&self, event: Event) {
        if let Some(progress) = &self.host.progress {
            progress(event);
        }
    }
}
