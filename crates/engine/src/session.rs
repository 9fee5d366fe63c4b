//! What every part of the engine works with.

use stackfleet_core::report::Event;

use crate::cache::Cache;
use crate::clock::Clock;
use crate::cloud::SharedCloud;
use crate::host::Host;
use crate::read::TemplateReader;

pub(crate) struct Session {
    pub cloud: SharedCloud,
    pub host: Host,
    pub clock: Clock,
    pub cache: Cache,
    pub templates: TemplateReader,
}

impl Session {
    pub fn new(cloud: SharedCloud, host: Host) -> Self {
        let (clock, cache) = (Clock::new(&host), Cache::new(host.cache_dir.clone()));
        Self { cloud, host, clock, cache, templates: TemplateReader::default() }
    }

    pub fn announce(&self, event: Event) {
        if let Some(progress) = &self.host.progress {
            progress(event);
        }
    }
}
