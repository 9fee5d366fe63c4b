//! Telling the run's own changes to a set from anyone else's.

use std::collections::BTreeSet;

use super::halting::Halting;
use crate::diagnostic::{Problem, some_of};
use crate::model::{ObservedSet, OperationAction, OperationSummary};
use crate::operation_id::OperationKind;
use crate::plan::{CallStep, SetChange};
use crate::planner::{SetInput, definition_fingerprint, differing_fields};
use crate::reading::RECENT_OPERATIONS;
use crate::report::HaltKind;

pub(super) struct Lookout {
    /// The definition and the history that the present calls were planned on.
    pub head: Option<ObservedSet>,
    /// The fingerprint of the definition that AWS should hold; `None` when it should be the declared one.
    expected_definition: Option<String>,
    pub set_id: Option<String>,
    /// The run's operations that have ended, oldest first.
    ended: Vec<OperationSummary>,
    /// And those that have not, oldest first.
    running: Vec<String>,
}

impl Lookout {
    pub fn new(observed: Option<&ObservedSet>) -> Self {
        Self {
            head: observed.map(ObservedSet::head),
            expected_definition: Some(definition_fingerprint(observed)),
            set_id: observed.map(|observed| observed.definition.id.clone()),
            ended: Vec::new(),
            running: Vec::new(),
        }
    }

    pub fn history(&self) -> &[OperationSummary] {
        self.head.as_ref().map_or(&[], |head| &head.history)
    }

    /// AWS has accepted the call; `id` is that of its operation, or of the set that it created.
    pub fn record_start(&mut self, call: &CallStep, id: Option<&String>) {
        match call.change {
            Some(SetChange::Creation | SetChange::Deletion) => self.set_id = id.cloned(),
            _ => self.running.extend(id.cloned()),
        }
        if matches!(call.change, Some(SetChange::Creation | SetChange::Definition | SetChange::Deletion)) {
            self.expected_definition = None;
        }
    }

    pub fn record_end(&mut self, operation: &OperationSummary) {
        self.running.retain(|id| *id != operation.id);
        self.ended.push(operation.clone());
    }

    /// The newest operation that the run knows of.
    pub fn last_operation(&self) -> Option<&str> {
        let unlisted = self.ended.last().filter(|own| !self.history().iter().any(|entry| entry.id == own.id));
        self.running.last().or(unlisted.or(self.history().first()).map(|entry| &entry.id)).map(String::as_str)
    }

    /// Whether `history` holds an operation that the plan does not account for.
    pub fn has_foreign_operation(&self, history: &[OperationSummary]) -> bool {
        self.unknown(history).next().is_some()
    }

    /// Whether one of those is an update by another tool.
    pub fn has_foreign_update(&self, history: &[OperationSummary]) -> bool {
        self.unknown(history)
            .any(|entry| entry.action == OperationAction::Update && OperationKind::of(&entry.id).is_none())
    }

    fn unknown<'a>(&'a self, history: &'a [OperationSummary]) -> impl Iterator<Item = &'a OperationSummary> {
        let seen = self.history().iter().chain(&self.ended).filter(|entry| entry.status.is_final());
        let known: BTreeSet<&String> = seen.map(|entry| &entry.id).chain(&self.running).collect();
        history.iter().take(RECENT_OPERATIONS).filter(move |entry| !known.contains(&entry.id))
    }

    /// The listing lags, and may not show the run's last operations yet.
    pub fn add_own_operations(&self, history: &mut Vec<OperationSummary>) {
        for own in self.ended.iter().rev().take(RECENT_OPERATIONS / 10).rev() {
            if !history.iter().any(|entry| entry.id == own.id) {
                let place = history.iter().position(|entry| entry.created <= own.created).unwrap_or(history.len());
                history.insert(place, own.clone());
            }
        }
    }

    pub fn is_definition_as_read(&self, observed: Option<&ObservedSet>) -> bool {
        self.expected_definition.as_ref().is_none_or(|expected| *expected == definition_fingerprint(observed))
    }

    /// Halts if someone else has changed the definition, unless to the very one that we declare.
    pub fn check_definition(&mut self, input: &SetInput<'_>) -> Result<(), Halting> {
        let (spec, found) = (&input.desired.spec, definition_fingerprint(input.observed));
        let found_id = input.observed.map(|observed| observed.definition.id.clone());
        let what = match input.observed {
            _ if self.expected_definition.as_ref() == Some(&found) => None,
            None => (!spec.is_absent()).then(|| "deleted the set".to_owned()),
            Some(_) if spec.deployed_definition().is_none() || (self.set_id.is_some() && self.set_id != found_id) => {
                Some("changed the set's definition".to_owned())
            }
            Some(_) => {
                let fields = differing_fields(input)?;
                (!fields.is_empty()).then(|| format!("changed the set's definition ({})", some_of(fields)))
            }
        };
        if let Some(what) = what {
            let problem = Problem::new(format!("someone else has {what}, so this run starts no other operation"));
            return Err(Halting::new(
                HaltKind::DefinitionChanged,
                problem.hint("find out whose change that is, then plan again"),
            ));
        }
        (self.expected_definition, self.set_id) = (Some(found), found_id);
        Ok(())
    }
}
