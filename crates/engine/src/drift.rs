//! AWS's drift detection.

use futures::future::join_all;
use stackfleet_core::call::Call;
use stackfleet_core::operation_id::OperationId;
use stackfleet_core::planner::{drift_record, no_such_set};
use stackfleet_core::report::{DriftReport, Halt, SetDrift};
use stackfleet_core::{
    Amount, Api, Cell, ConcurrencyMode, Drift, FORMAT_VERSION, OperationStatus, Preferences, Problem, Problems,
    RegionConcurrency, Request,
};

use crate::cloud::ErrorKind;
use crate::fleet::Run;
use crate::prepare::{PlannedFleet, Prepared};
use crate::progress::Watcher;
use crate::waiting::Stop;
use crate::{Engine, failures};

/// How often other clients may get their operation in ahead of ours.
const ATTEMPTS: u32 = 20;

impl Engine {
    /// AWS checks a whole set at a time; the report keeps to the run's accounts and regions.
    pub async fn drift(&self, request: &Request) -> Result<DriftReport, Problems> {
        let request = Request { services: Vec::new(), ..request.clone() };
        let Prepared { plan, run, mut sets, .. } = self.survey(&request, true).await?;
        sets.retain(|set| set.fleet.observed().is_some() || !set.fleet.reading.spec.absent);
        let stack_sets = join_all(sets.into_iter().map(|set| self.drift_of(&run, set))).await;
        Ok(DriftReport { format_version: FORMAT_VERSION, stack_sets, names: plan.names })
    }

    async fn drift_of(&self, run: &Run, mut set: PlannedFleet) -> SetDrift {
        let name = set.fleet.name().clone();
        let mut drift =
            SetDrift { name, in_sync: 0, drifted: Vec::new(), unknown: Vec::new(), failures: Vec::new(), error: None };
        drift.error = self
            .detect(run, &mut set, &mut drift)
            .await
            .err()
            .map(|stop| Halt::from(stop).problem.at(drift.name.as_str()));
        drift
    }

    async fn detect(
        &self,
        run: &Run,
        PlannedFleet { fleet, planned }: &mut PlannedFleet,
        drift: &mut SetDrift,
    ) -> Result<(), Stop> {
        let observed = fleet.observed().ok_or_else(|| no_such_set(fleet.name()).hint("apply it first"))?;
        let cells: Vec<Cell> = observed.cells.keys().cloned().collect();
        if cells.is_empty() {
            return Ok(());
        }
        let id = OperationId {
            nonce: self.host.nonce,
            sequence: OperationId::first_sequence(fleet.name()),
            record: drift_record(&fleet.input(run, &run.request.options, None))?,
            after: OperationId::link(observed.history.first().map(|operation| &*operation.id)),
        };

        let preferences = for_looking(&planned.plan.preferences);
        let mut attempt = 0;
        let id = loop {
            self.check_interrupted()?;
            attempt += 1;
            match self.start(fleet.name().as_str(), &id.to_string(), &Call::DetectDrift, &preferences).await {
                Err(error) if matches!(error.kind, ErrorKind::Busy | ErrorKind::Quota) && attempt < ATTEMPTS => {
                    self.back_off(attempt).await?;
                    self.wait_until_idle(fleet.name()).await?;
                }
                started => break started?,
            }
        };
        let mut watcher = Watcher::begin(self, fleet, Api::DetectStackSetDrift, &id, None, &cells);
        let operation = self.watch(fleet, &id, &mut watcher).await?;
        let mut results = self.results(fleet, &operation).await?;
        watcher.finish(self, &operation, &results);

        self.list(&mut fleet.reading, &fleet.directory, true).await?;
        let spec = &fleet.reading.spec;
        let concerns_us = |cell: &Cell| {
            fleet.desired.run.contains(cell) && (spec.definition.is_some() || fleet.desired.cells.contains_key(cell))
        };
        for (cell, state) in
            fleet.observed().iter().flat_map(|observed| &observed.cells).filter(|(cell, _)| concerns_us(cell))
        {
            match state.drift {
                Drift::Drifted if results.is_done(cell) => drift.drifted.push(cell.clone()),
                Drift::InSync if results.is_done(cell) => drift.in_sync += 1,
                _ => drift.unknown.push(cell.clone()),
            }
        }
        results.failed.retain(|cell, _| concerns_us(cell));
        drift.failures = failures::group(&results.failed);
        if operation.status != OperationStatus::Succeeded {
            let reason = fleet.redact(operation.reason.as_deref().unwrap_or("it failed or was stopped"));
            return Err(Problem::new(format!("drift detection did not finish: {reason}")).hint("run it again").into());
        }
        Ok(())
    }
}

/// Looking changes nothing, so no failure stops it, and it goes at full speed unless a pace is declared.
fn for_looking(declared: &Preferences) -> Preferences {
    Preferences {
        max_concurrent: declared.max_concurrent.or(Some(Amount::Percent(100))),
        failure_tolerance: Some(Amount::Percent(100)),
        concurrency_mode: declared.concurrency_mode.or(Some(ConcurrencyMode::Soft)),
        region_concurrency: declared.region_concurrency.or(Some(RegionConcurrency::Parallel)),
        region_order: Vec::new(),
    }
}
