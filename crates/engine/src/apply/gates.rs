//! What stands between one wave and the next: its failures, its bake and its check.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use stackfleet_core::operation_id::Kind;
use stackfleet_core::planner::Phase;
use stackfleet_core::report::{Event, HaltKind};
use stackfleet_core::terms::CLI;
use stackfleet_core::words::count;
use stackfleet_core::{Cell, CellAction, FORMAT_VERSION, OperationAction, Problem, Rectangle, Wave};

use super::rollout::Rollout;
use crate::Check;
use crate::waiting::{RECENT_OPERATIONS, Stop};

impl Rollout<'_> {
    /// A percentage of what a halted delete has left is other cells than before, so the gates are passed before they go.
    pub async fn repeat_interrupted_gate(&mut self) -> Result<(), Stop> {
        let last = self
            .history()
            .filter_map(|operation| Kind::of(&operation.id))
            .find(|kind| !matches!(kind, Kind::Drift | Kind::Setting));
        let was_deleting = last == Some(Kind::Delete);
        let spec = &self.fleet.reading.spec;
        let last_percentage = spec.waves.iter().rposition(|wave| wave.percent.is_some());
        // While the deleted accounts are still declared, the percentage counts them and so stays put.
        let declared: BTreeSet<_> = self.fleet.desired.cells.keys().map(|cell| cell.account).collect();
        let deleted =
            self.plan.changes().filter(|group| group.action == CellAction::Delete).flat_map(|group| &group.rectangles);
        let loses_accounts =
            deleted.flat_map(|rectangle| &rectangle.accounts).any(|account| !declared.contains(account));
        if let (true, true, Some(index)) = (was_deleting, loses_accounts, last_percentage) {
            for number in 1..=index + 1 {
                self.pass_gate(Phase::Delete, number).await?;
            }
        }
        Ok(())
    }

    fn history(&self) -> impl Iterator<Item = &stackfleet_core::OperationSummary> {
        self.own_operations.iter().rev().chain(self.fleet.observed().into_iter().flat_map(|observed| &observed.history))
    }

    pub async fn pass_gate(&mut self, phase: Phase, number: usize) -> Result<(), Stop> {
        let Some(wave) = self.plan.waves.get(number - 1) else { return Ok(()) };
        let failed = self.failures_by_wave.get(&number).copied().unwrap_or_default();
        if failed > wave.tolerate {
            let problem = Problem::new(format!(
                "{} failed in wave {number}, which tolerates {}",
                count(failed, "instance"),
                wave.tolerate
            ));
            return Err(Stop::new(
                HaltKind::GateFailed,
                problem.hint(format!("mend the cause{}, then apply again", CLI.or_hold)),
            ));
        }
        let cells = self.cells_to_check(phase, wave);
        // A wave with nothing to delete may be one whose deletes an earlier run finished.
        let guards_deletes = phase == Phase::Delete
            && self.has_steps(phase)
            && self.history().any(|operation| operation.action == OperationAction::Delete);
        if cells.is_empty() && !guards_deletes {
            return Ok(());
        }
        let has_dependents = self.run.request.sets.iter().any(|set| set.dependencies().contains(self.name()));
        if !wave.check.is_empty() || !self.steps.is_empty() || (has_dependents && phase == Phase::Deploy) {
            self.bake(phase, wave, &cells).await?;
        }
        if !wave.check.is_empty() {
            self.check(phase, wave, cells).await?;
        }
        Ok(())
    }

    /// The wave's deleted cells, or those that should now be as declared.
    fn cells_to_check(&self, phase: Phase, wave: &Wave) -> Vec<Cell> {
        let cells_of =
            |rectangles: &[Rectangle]| -> BTreeSet<Cell> { rectangles.iter().flat_map(Rectangle::cells).collect() };
        let mut cells = cells_of(if phase == Phase::Deploy { &wave.gated } else { &wave.rectangles });
        if phase == Phase::Delete {
            let deletes = self.plan.changes().filter(|group| group.action == CellAction::Delete);
            cells = deletes.flat_map(|group| group.cells()).filter(|cell| cells.contains(cell)).collect();
        }
        cells.into_iter().filter(|cell| !self.failed.contains_key(cell)).collect()
    }

    async fn bake(&self, phase: Phase, wave: &Wave, cells: &[Cell]) -> Result<(), Stop> {
        let bake = Duration::from_secs(wave.bake_seconds);
        if bake.is_zero() {
            return Ok(());
        }
        let Some(ended) = self.wave_end(phase, wave, cells).await? else { return Ok(()) };
        let left = bake.saturating_sub((self.engine.host.clock)().duration_since(ended).unwrap_or_default());
        if !left.is_zero() {
            self.engine.emit(Event::Baking { set: self.name().clone(), wave: wave.number, left });
            self.engine.pause(left).await?;
        }
        Ok(())
    }

    /// When the last operation on the wave's cells ended; `None` if that was before the history begins.
    async fn wave_end(&self, phase: Phase, wave: &Wave, cells: &[Cell]) -> Result<Option<SystemTime>, Stop> {
        let now = (self.engine.host.clock)();
        let end = |operation: &stackfleet_core::OperationSummary| operation.ended.unwrap_or(now);
        if self.last_wave == Some((phase, wave.number)) {
            return Ok(self.own_operations.last().map(end));
        }
        if phase == Phase::Delete {
            return Ok(self.history().find(|operation| operation.action == OperationAction::Delete).map(end));
        }
        let Some(observed) = self.fleet.observed() else { return Ok(None) };
        let ids: BTreeSet<&str> =
            cells.iter().filter_map(|cell| observed.cells.get(cell)?.last_operation.as_deref()).collect();
        let mut latest = None;
        for id in ids {
            // Drift detection takes a cell's last operation over; the deployment before it is then the latest possible.
            let from_there = &observed.history[observed.history.iter().take_while(|entry| entry.id != id).count()..];
            let ended = if from_there.is_empty() && observed.history.len() < RECENT_OPERATIONS {
                self.engine.cloud.describe_operation(self.name().as_str(), id).await?.as_ref().map(end)
            } else {
                from_there.iter().find(|entry| entry.action != OperationAction::DetectDrift).map(end)
            };
            latest = latest.max(ended);
        }
        Ok(latest)
    }

    async fn check(&self, phase: Phase, wave: &Wave, cells: Vec<Cell>) -> Result<(), Stop> {
        let (set, number) = (self.name().clone(), wave.number);
        let phase = if phase == Phase::Delete { "delete" } else { "deploy" };
        let check = Check {
            format_version: FORMAT_VERSION,
            stack_set: set.clone(),
            wave: number,
            phase,
            cells,
            command: wave.check.clone(),
        };
        self.engine.emit(Event::Checking { set: set.clone(), wave: number, command: wave.check.clone() });
        let result = match &self.engine.host.checks {
            Some(checks) => self.engine.unless_interrupted(checks.run(&check)).await?,
            None => Err("this front end runs no checks".to_owned()),
        };
        if let Err(how) = result {
            self.engine.check_interrupted()?;
            let problem = Problem::new(format!("the check of wave {number} failed: {how}"))
                .hint("mend the change and apply again, which runs the check again; to roll back, apply the old template with --no-waves");
            return Err(Stop::new(HaltKind::GateFailed, problem));
        }
        self.engine.emit(Event::CheckPassed { set, wave: number });
        Ok(())
    }
}
