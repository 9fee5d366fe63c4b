//! The simulated AWS of one trial, what is declared for it, and what has happened in it.

use std::sync::Arc;
use std::time::Duration;

use stackfleet_aws::{Aws, Connection};
use stackfleet_engine::{Checks, Engine, Host};
use stackfleet_sim::{Behaviour, Call, MANAGEMENT_ACCOUNT, Simulator, Timing};
use tempfile::TempDir;

use crate::declaration::{Command, Flags, Set, account_id};
use crate::record::History;
use crate::request::request;

pub struct World {
    pub sim: Simulator,
    pub sets: Vec<Set>,
    pub history: History,
    /// Those since the history's first run, for a failure's report.
    pub calls: Vec<Call>,
    /// The source of nonces and jitter, apart from the draws so that a scenario needs none.
    processes: fastrand::Rng,
    cache: TempDir,
}

impl World {
    pub fn new(seed: u64, behaviour: Behaviour) -> Self {
        let sim = Simulator::new();
        sim.set_behaviour(behaviour);
        // Short operations need few polls, which is most of a trial's cost.
        let [operation_start, cell, cell_spread, operation_end, latency] =
            [100, 200, 100, 20, 10].map(Duration::from_millis);
        sim.set_timing(Timing { operation_start, cell, cell_spread, operation_end, latency });
        let (processes, cache) = (fastrand::Rng::with_seed(!seed), TempDir::new().unwrap());
        Self { sim, sets: Vec::new(), history: History::default(), calls: Vec::new(), processes, cache }
    }

    pub fn accounts(&self) -> Vec<String> {
        self.sim.accounts().into_iter().map(|account| account.id).filter(|id| id != MANAGEMENT_ACCOUNT).collect()
    }

    pub fn add_account(&self, ou: &str) {
        let id = account_id(self.accounts().len());
        self.sim.add_account(&id, &format!("account-{id}"), ou).unwrap();
    }

    pub fn command(&self, owner: usize, flags: Flags) -> Command {
        Command { sets: self.sets.clone(), owner, flags, given: self.sim.now() }
    }

    /// A new process: it shares nothing with the last but, if it uses that, the cache on disk.
    pub async fn engine(&mut self, uses_cache: bool, checks: Option<Arc<dyn Checks>>) -> Engine {
        let connection = Connection {
            region: Some("us-east-1".parse().unwrap()),
            http_client: Some(self.sim.http_client()),
            seed: Some(self.processes.u64(..)),
            ..Connection::default()
        };
        let sim = self.sim.clone();
        let host = Host {
            clock: Arc::new(move || sim.now()),
            nonce: self.processes.u64(..),
            cache_dir: uses_cache.then(|| self.cache.path().to_owned()),
            checks,
            ..Host::default()
        };
        Engine::new(Arc::new(Aws::connect(connection).await.unwrap()), host)
    }

    /// Only its effect on later runs matters here: it takes over each instance's last operation.
    pub async fn detect_drift(&mut self, owner: usize) {
        let request = request(&self.command(owner, Flags::default()));
        let _ = self.engine(true, None).await.drift(&request).await;
        self.collect_logs();
    }

    /// Moves the simulator's logs into the history, and gives the calls that were new.
    pub fn collect_logs(&mut self) -> Vec<Call> {
        let calls = self.sim.calls();
        self.history.deployments.extend(self.sim.deployments());
        self.calls.extend(calls.clone());
        self.sim.clear_logs();
        calls
    }

    /// The declarations may change only after this.
    pub fn forget_runs(&mut self) {
        self.history.runs.clear();
        self.calls.clear();
    }

    pub fn cache_text(&self) -> String {
        let files = std::fs::read_dir(self.cache.path()).unwrap();
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    }
}
