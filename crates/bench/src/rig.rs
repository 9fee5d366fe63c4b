//! One loopback simulator, and what a command does to it.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use stackfleet_sim::{Call, Origin, SetSnapshot};
use stackfleet_testkit::SimServer;
use tempfile::TempDir;

use crate::Result;
use crate::fleet::{SampleSet, write_manifest};
use crate::process::{self, Usage};

pub struct Rig {
    pub server: SimServer,
    project: TempDir,
    pauses: Arc<Mutex<Pauses>>,
}

/// What one command cost.
pub struct Cost {
    pub usage: Usage,
    pub calls: Vec<Call>,
    pub operations: usize,
    /// A cell that is deployed twice counts twice.
    pub cells_touched: usize,
    /// From the start to the end of each operation, on the simulator's clock.
    pub rollout: Duration,
    /// The real time from each write to the next call.
    pub paused: Duration,
}

#[derive(Default)]
struct Pauses {
    last_write: Option<Instant>,
    total: Duration,
}

impl Cost {
    pub fn calls_of(&self, action: &str) -> usize {
        self.calls.iter().filter(|call| call.action == action).count()
    }
}

impl Rig {
    pub fn start() -> Result<Self> {
        let (server, pauses) = (SimServer::start(), Arc::<Mutex<Pauses>>::default());
        let shared = pauses.clone();
        server.after_call("*", move |_, call| {
            let mut pauses = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let paused = pauses.last_write.map(|write| write.elapsed()).unwrap_or_default();
            *pauses = Pauses { last_write: call.is_write().then(Instant::now), total: pauses.total + paused };
        });
        Ok(Self { server, project: TempDir::new()?, pauses })
    }

    pub fn run(&self, command: &Command, exit_code: i32) -> Result<Cost> {
        let take_pauses = || std::mem::take(&mut *self.pauses.lock().unwrap_or_else(PoisonError::into_inner));
        let operations = || self.server.stack_set_names().into_iter().flat_map(|set| self.server.operations(&set));
        let earlier: BTreeSet<String> = operations().map(|operation| operation.id).collect();
        self.server.clear_logs();
        take_pauses();
        let usage = process::measure(command, exit_code)?;
        let lengths: Vec<Duration> = operations()
            .filter(|operation| operation.origin == Origin::Client && !earlier.contains(&operation.id))
            .map(|operation| Ok(operation.ended.ok_or("an operation still runs")?.duration_since(operation.created)?))
            .collect::<Result<_>>()?;
        Ok(Cost {
            usage,
            calls: self.server.calls(),
            operations: lengths.len(),
            cells_touched: self.server.deployment_count(),
            rollout: lengths.iter().sum(),
            paused: take_pauses().total,
        })
    }

    /// Runs stackfleet on these fleets, with no cache.
    pub fn stackfleet(&self, fleets: &[SampleSet], arguments: &[&str], exit_code: i32) -> Result<Cost> {
        let cache = self.project.path().join(".stackfleet");
        if cache.exists() {
            std::fs::remove_dir_all(cache)?;
        }
        self.stackfleet_with_cache(fleets, arguments, exit_code)
    }

    /// Runs stackfleet with the cache that its last run left.
    pub fn stackfleet_with_cache(&self, fleets: &[SampleSet], arguments: &[&str], exit_code: i32) -> Result<Cost> {
        write_manifest(self.project.path(), fleets)?;
        let mut command = self.server.command(std::env::current_exe()?.with_file_name("stackfleet"));
        self.run(command.args(arguments).current_dir(self.project.path()), exit_code)
    }

    /// Fails unless the fleets end as declared.
    pub fn apply(&self, fleets: &[SampleSet]) -> Result<Cost> {
        let cost = self.stackfleet(fleets, &["apply", "--yes", "--allow-delete"], 0)?;
        for fleet in fleets {
            if let Some((account, region)) = fleet.wrong_cells(&self.set(fleet)?).first() {
                return Err(format!("apply left {} wrong in {account} {region}", fleet.name).into());
            }
        }
        Ok(cost)
    }

    /// Fails if the plan has changes.
    pub fn plan_no_change(&self, fleets: &[SampleSet]) -> Result<Cost> {
        self.stackfleet(fleets, PLAN, 0)
    }

    /// A file of the project.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(std::fs::read(self.project.path().join(name))?)
    }

    pub fn set(&self, fleet: &SampleSet) -> Result<SetSnapshot> {
        Ok(self.server.stack_set(&fleet.name).ok_or_else(|| format!("there is no set {}", fleet.name))?)
    }
}

/// Exits 0 for no change, and 2 for changes.
pub const PLAN: &[&str] = &["plan", "--detailed-exitcode"];
