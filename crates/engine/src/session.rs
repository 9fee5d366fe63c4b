//! What every part of the engine works with.

use stackfleet_core::report::Event;

use crate::cache::Cache;
use crate::clock::Clock;
use crate::cloud::SharedCloud;
use crate::host::Host;

pub(crate) struct Session {
    pub cloud: SharedCloud,
    pub host: Host,
    pub clock: Clock,
    pub cache: Cache,
}

impl Session {
    pub fn new(cloud: SharedCloud, host: Host) -> Self {
        Self { cloud, clock: Clock::new(&host), cache: Cache::new(host.cache_dir.clone()), host }
    }

    pub fn announce(&self, event: Event) {
        if let Some(progress) = &self.host.progress {
            progress(event);
        }
    }
}
