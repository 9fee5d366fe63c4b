//! One cell's declared overrides against those that it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::hidden::{Rotation, UncomparedSecrets, rotation};
use super::input::SetInput;
use crate::model::{CellStatus, Detail, ObservedCell, OtherOverrides, Values};
use crate::operation_id::{OperationId, ValueLevel, Versions};
use crate::resolve::{Wanted, WantedValues};

#[derive(Debug, Default)]
pub(super) struct Comparison {
    /// The full list that the cell should hold. `Previous` is left only for values that are hidden, or may be garbled.
    pub wanted: WantedValues,
    pub differs: bool,
    pub pending: bool,
    /// The hidden values that must be sent rather than kept.
    pub send: BTreeSet<String>,
    /// The keys that the cell does not override yet.
    pub added: Vec<String>,
}

impl Comparison {
    /// Whether a deployment that keeps the cell's overrides would leave them wrong.
    pub fn needs_list(&self) -> bool {
        self.differs || self.pending || !self.send.is_empty()
    }
}

/// How far a cell's hidden values can be trusted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing<'a> {
    Missing,
    /// With its last operation, if that can matter.
    Current(Option<&'a str>),
    Waiting,
    Failed,
}

/// The declared overrides by index, the held ones, and their standing.
type Case<'a> = (usize, Option<&'a Arc<Values>>, Standing<'a>);

/// Compares each distinct case once.
pub(super) struct Comparer<'a> {
    input: &'a SetInput<'a>,
    versioned: Vec<bool>,
    /// The run sends every versioned value, since its change of the set would take their versions off the record.
    pub resends_versions: bool,
    /// The run sends a new definition.
    pub changes_definition: bool,
    known: BTreeMap<Case<'a>, Rc<Comparison>>,
    pub uncompared: UncomparedSecrets,
    /// Keys that are to keep a previous value which some cell does not have.
    pub nothing_to_keep: BTreeSet<String>,
}

impl<'a> Comparer<'a> {
    pub fn new(input: &'a SetInput<'a>, uncompared: UncomparedSecrets) -> Self {
        let has_version = |value: &Wanted| matches!(value, Wanted::Hidden(hidden) if hidden.version.is_some());
        let versioned = input.desired.overrides.iter().map(|wanted| wanted.values().any(has_version)).collect();
        Self {
            input,
            versioned,
            resends_versions: false,
            changes_definition: false,
            known: BTreeMap::new(),
            uncompared,
            nothing_to_keep: BTreeSet::new(),
        }
    }

    pub fn compare(&mut self, declared: usize, state: Option<&'a ObservedCell>) -> Rc<Comparison> {
        let standing = match state {
            None => Standing::Missing,
            Some(state) if state.status == CellStatus::Current => {
                Standing::Current(state.last_operation.as_deref().filter(|_| self.versioned[declared]))
            }
            Some(state) if state.detail == Detail::Pending && state.stack_id.is_some() => Standing::Waiting,
            Some(_) => Standing::Failed,
        };
        let key = (declared, state.and_then(|state| state.overrides.as_ref()), standing);
        if let Some(comparison) = self.known.get(&key) {
            return comparison.clone();
        }
        let mut comparison = self.work_out(declared, key.1.map_or(&Values::new(), |live| live), standing);
        // Overrides that were not read may be anything.
        comparison.differs |= state.is_some() && key.1.is_none();
        self.known.entry(key).or_insert(Rc::new(comparison)).clone()
    }

    fn work_out(&mut self, declared: usize, live: &Values, standing: Standing<'_>) -> Comparison {
        let desired = self.input.desired;
        let mut result = Comparison { wanted: desired.overrides[declared].clone(), ..Comparison::default() };
        for key in
            live.keys().filter(|key| desired.has_parameter(key) && !desired.overrides[declared].contains_key(*key))
        {
            if desired.spec.ownership.other_overrides == OtherOverrides::Kept {
                result.wanted.insert(key.clone(), Wanted::Previous);
            } else {
                result.differs = true;
            }
        }
        // AWS may drop an override whose parameter has gone. What is left would match no id, and only an id can vouch for
        // text that AWS may garble, so the list is sent along.
        result.differs |= self.changes_definition
            && live.keys().any(|key| !desired.has_parameter(key))
            && result.wanted.values().filter_map(Wanted::visible).any(|text| !text.is_ascii());
        let recorded = match standing {
            Standing::Current(id) => id.and_then(OperationId::parse).map(|id| id.record.versions).unwrap_or_default(),
            _ => Versions::new(),
        };
        for (key, value) in &mut result.wanted {
            let live = live.get(key);
            if live.is_none() {
                result.added.push(key.clone());
                result.differs = true;
            }
            match (&*value, live) {
                (Wanted::Previous, None) => drop(self.nothing_to_keep.insert(key.clone())),
                (Wanted::Previous, Some(Some(text))) if !desired.is_hidden(key) && !text.contains('?') => {
                    *value = Wanted::Visible(text.clone())
                }
                (Wanted::Previous, _) => {}
                (Wanted::Pending(_), _) => result.pending = true,
                (Wanted::Visible(text), _) => result.differs |= live.and_then(Option::as_ref) != Some(text),
                (Wanted::Hidden(hidden), _) => {
                    let tag = hidden.tagged_version(ValueLevel::Override, key).map(|(tag, _)| tag);
                    let version = tag.and_then(|tag| recorded.get(&tag).copied());
                    let rotation = rotation(hidden, version);
                    let in_doubt = standing == Standing::Failed || (standing == Standing::Waiting && tag.is_some());
                    if live != Some(&None)
                        || in_doubt
                        || (self.resends_versions && tag.is_some() && rotation != Rotation::Behind)
                        || self.input.resends(ValueLevel::Override, key, hidden)
                    {
                        result.send.insert(key.clone());
                    } else {
                        self.uncompared.add(key, rotation);
                        result.send.extend(rotation.is_due().then(|| key.clone()));
                    }
                }
            }
        }
        result
    }
}
