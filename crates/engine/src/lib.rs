//! Resolves, observes, guards, executes and confirms. All deciding is the planner's.
//!
//! Internal to stackfleet: this API may change in any release.

mod apply;
mod cache;
pub mod cloud;
mod directory;
mod drift;
mod failures;
mod fan_out;
mod fleet;
mod host;
mod left_out;
mod links;
pub mod logging;
mod observe;
mod operation;
mod prepare;
mod progress;
mod status;
mod stop;
mod waiting;

use tokio::time::Instant;

use self::cache::Cache;
use self::cloud::SharedCloud;
pub use self::host::{Check, Checks, Host};
pub use self::prepare::Prepared;

/// One run. Its operation ids start from the host's nonce, so a second apply needs a second engine.
pub struct Engine {
    cloud: SharedCloud,
    host: Host,
    deadline: Option<Instant>,
    cache: Cache,
}

impl Engine {
    pub fn new(cloud: SharedCloud, host: Host) -> Self {
        let deadline = host.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { cloud, deadline, cache: Cache::new(host.cache_dir.clone()), host }
    }
}

/// Servers run the engine on several threads. This fails to compile if one of its futures is not `Send`.
fn _futures_are_send(
    engine: &Engine,
    request: &stackfleet_core::Request,
    prepared: Prepared,
    set: &stackfleet_core::SetName,
) {
    fn send(_: impl Send) {}
    send(engine.plan_saved(request, prepared.plan()));
    send(engine.apply(prepared, stackfleet_core::guard::Consent::default()));
    send((engine.status(request, true), engine.drift(request), engine.outputs(request, set), engine.stop(set)));
    send((engine.read_live(set), engine.whole_directory()));
}
