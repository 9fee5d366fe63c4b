//! Making sure, before every operation, that the plan still fits what AWS holds.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use stackfleet_core::planner::{self, Part, Step, definition_fingerprint};
use stackfleet_core::report::{Event, HaltKind};
use stackfleet_core::words::some_of;
use stackfleet_core::{Directory, ObservedSet, OperationSummary, Problem, Problems};

use super::rollout::Rollout;
use crate::directory::DirectoryReader;
use crate::fleet::history_depth;
use crate::observe::READ_LAG;
use crate::waiting::{RECENT_OPERATIONS, Stop};

/// How old a reading of an OU's accounts may be when a call names the OU with no list of them.
const MEMBERSHIP_LIFETIME: Duration = Duration::from_secs(60);

impl Rollout<'_> {
    /// The newest operation that this run knows of.
    pub fn last_operation(&self) -> Option<&OperationSummary> {
        let history = self.fleet.observed().map_or(&[][..], |observed| &observed.history);
        let unlisted = self.own_operations.last().filter(|own| !history.iter().any(|entry| entry.id == own.id));
        unlisted.or(history.first())
    }

    /// Whether `history` holds an operation that the plan does not account for.
    pub fn has_news(&self, history: &[OperationSummary]) -> bool {
        let seen = self.fleet.observed().into_iter().flat_map(|observed| &observed.history).chain(&self.own_operations);
        let known: BTreeSet<&str> = seen.filter(|entry| entry.status.is_final()).map(|entry| &*entry.id).collect();
        history.iter().take(RECENT_OPERATIONS).any(|entry| !known.contains(&*entry.id))
    }

    async fn read_head(&self, depth: usize) -> Result<Option<ObservedSet>, Stop> {
        let held = self.fleet.observed().and_then(|observed| observed.template.as_ref());
        let known =
            if self.approval.allows(Part::Definition) { held } else { self.fleet.reading.template.as_ref().or(held) };
        Ok(self.engine.read_head(self.name(), known, depth).await?)
    }

    /// False if it had to plan again.
    pub async fn is_fresh(&mut self, index: usize) -> Result<bool, Stop> {
        // Managed execution queues our call behind an operation that the history does not show yet, where AWS would
        // otherwise refuse it. So the last look comes a while after the reading.
        if self.fleet.observed().is_some_and(|observed| observed.definition.managed_execution) {
            self.engine.pause(READ_LAG.saturating_sub(self.directory_read.elapsed())).await?;
        }
        let head = self.read_head(RECENT_OPERATIONS).await?;
        let has_news = head.as_ref().is_some_and(|head| self.has_news(&head.history));
        let was_expected =
            self.expected_definition.as_ref().is_none_or(|expected| *expected == definition_fingerprint(head.as_ref()));
        if !has_news && was_expected {
            self.check_definition(head.as_ref())?;
            if !self.membership_changed(&self.steps[index]).await? {
                return Ok(true);
            }
        }
        self.engine.emit(Event::Replanning { set: self.name().clone() });
        self.plan_again(true).await?;
        Ok(false)
    }

    async fn membership_changed(&self, step: &Step) -> Result<bool, Stop> {
        if !step.is_open_ended() || self.directory_read.elapsed() < MEMBERSHIP_LIFETIME {
            return Ok(false);
        }
        let earlier = &self.fleet.directory;
        let mut reader = DirectoryReader::keeping_constants(earlier);
        for ou in &step.operation.ous {
            reader.read_subtree(&*self.engine.cloud, ou.clone()).await?;
        }
        Ok(step.operation.ous.iter().any(|ou| reader.directory.members(ou) != earlier.members(ou)))
    }

    /// Stops if someone else has changed the definition, unless to the very one that we declare.
    pub fn check_definition(&mut self, observed: Option<&ObservedSet>) -> Result<(), Stop> {
        let found = definition_fingerprint(observed);
        if self.expected_definition.as_ref() != Some(&found) {
            let spec = &self.fleet.reading.spec;
            let is_same_set = self
                .outcome
                .stack_set_id
                .as_ref()
                .is_none_or(|id| observed.is_some_and(|observed| observed.definition.id == *id));
            let what = match observed {
                None if spec.absent => None,
                None => Some("someone else has deleted the set".to_owned()),
                Some(_) if spec.absent || spec.definition.is_none() || !is_same_set => {
                    Some("someone else has changed the set's definition".to_owned())
                }
                Some(_) => {
                    let input = planner::Input {
                        observed,
                        ..self.fleet.input(self.run, &self.run.request.options, Some(&self.approval))
                    };
                    let fields = planner::differing_fields(&input)?;
                    (!fields.is_empty())
                        .then(|| format!("someone else has changed the set's definition ({})", some_of(fields)))
                }
            };
            if let Some(what) = what {
                let problem = Problem::new(format!("{what}, so this run starts no other operation"));
                return Err(Stop::new(
                    HaltKind::DefinitionChanged,
                    problem.hint("find out whose change that is, then plan again"),
                ));
            }
        }
        self.expected_definition = Some(found);
        self.outcome.stack_set_id = observed.map(|observed| observed.definition.id.clone());
        Ok(())
    }

    /// Other clients' operations may follow accounts that moved, so after any the organization is read again too.
    pub async fn read_set(&mut self, with_directory: bool, when_idle: bool) -> Result<(), Stop> {
        let mut observed = loop {
            match self.read_head(history_depth(&self.fleet.reading.spec)).await? {
                Some(head) if when_idle && head.running().is_some() => {
                    self.engine.wait_until_idle(self.name()).await?;
                }
                head => break head,
            }
        };
        let has_news = observed.as_ref().is_some_and(|observed| self.has_news(&observed.history));
        if let Some(history) = observed.as_mut().map(|observed| &mut observed.history) {
            // The listing lags, and may not show our own last operations yet.
            for own in self.own_operations.iter().rev().take(RECENT_OPERATIONS / 10).rev() {
                if !history.iter().any(|entry| entry.id == own.id) {
                    let place = history.iter().position(|entry| entry.created <= own.created).unwrap_or(history.len());
                    history.insert(place, own.clone());
                }
            }
        }
        self.fleet.reading.observed = observed;
        if (with_directory || has_news) && *self.fleet.directory != Directory::default() {
            let mut reader = DirectoryReader::keeping_constants(&self.fleet.directory);
            self.engine
                .finish_readings(self.run, std::slice::from_mut(&mut self.fleet.reading), &mut reader, false)
                .await?;
            reader.keep_others(&self.fleet.directory);
            (self.fleet.directory, self.directory_read) = (Arc::new(reader.directory), reader.started);
        } else {
            self.engine.list(&mut self.fleet.reading, &self.fleet.directory, false).await?;
        }
        Ok(())
    }

    /// Waits until the set is idle, reads it, and plans what is left of the approval.
    pub async fn plan_again(&mut self, with_directory: bool) -> Result<(), Stop> {
        // The next step may be another, which must not be taken for a repeat of the unanswered one.
        self.sequence += u32::from(self.unanswered.take().is_some());
        self.read_set(with_directory, true).await?;
        let options = &self.run.request.options;
        let observed = self.fleet.reading.observed.take();
        let checked = self.check_definition(observed.as_ref());
        self.fleet.reading.observed = observed;
        checked?;
        self.fleet.resolve_again(options)?;
        let planned = self.engine.plan_fleet(self.run, &mut self.fleet, options, Some(&self.approval), false).await?;
        Problems::check(planned.refusals.iter().map(Problem::from).collect())?;
        self.steps = planned.steps;
        Ok(())
    }
}
