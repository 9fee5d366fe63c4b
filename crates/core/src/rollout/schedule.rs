//! The order between sets: which parts of a run may start, given the steps that have ended.

use std::collections::BTreeMap;

use crate::model::SetName;
use crate::plan::{Phase, Step, StepId};

/// What the run itself starts. Within a phase, a set orders its own steps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Start {
    Phase(SetName, Phase),
    Step(StepId),
}

/// A start, with a set that had to go first and did not end well.
pub(super) type Ready = (Start, Option<SetName>);

#[derive(Default)]
pub(super) struct Schedule {
    /// Each with how many steps it still waits for.
    starts: Vec<(Ready, usize)>,
    waiting_for: BTreeMap<StepId, Vec<usize>>,
}

impl Schedule {
    pub fn new(steps: &[Step]) -> Self {
        let mut schedule = Self::default();
        let mut awaited: Vec<&StepId> = Vec::new();
        for step in steps {
            let is_own = |id: &&StepId| id.set().is_some() && id.set() == step.id.set();
            awaited.extend(step.waits_for.iter().filter(|id| !is_own(id)));
            // A set's steps in one phase stand together, so all that they wait for is known at the phase's end.
            let start = match &step.id {
                StepId::Call(..) | StepId::Gate(..) => continue,
                StepId::End(set, phase) => Start::Phase(set.clone(), *phase),
                StepId::Upload(_)
                | StepId::AssetUpload(..)
                | StepId::AllUploads
                | StepId::AllDeletes
                | StepId::Service(_) => Start::Step(step.id.clone()),
            };
            schedule.starts.push(((start, None), awaited.len()));
            for id in awaited.drain(..) {
                schedule.waiting_for.entry(id.clone()).or_default().push(schedule.starts.len() - 1);
            }
        }
        schedule
    }

    /// Those that wait for nothing.
    pub fn first(&self) -> Vec<Ready> {
        self.starts.iter().filter(|(_, unmet)| *unmet == 0).map(|(ready, _)| ready.clone()).collect()
    }

    /// Gives those that waited for nothing else.
    pub fn end(&mut self, id: &StepId, blamed: Option<&SetName>) -> Vec<Ready> {
        let mut freed = Vec::new();
        for index in self.waiting_for.remove(id).unwrap_or_default() {
            let (ready, unmet) = &mut self.starts[index];
            ready.1 = ready.1.take().or(blamed.cloned());
            *unmet -= 1;
            freed.extend((*unmet == 0).then(|| ready.clone()));
        }
        freed
    }
}
