//! Deletes come first, dependents before their dependencies; then deployments, dependencies first.

use crate::declaration::SETS;
use crate::oracle::expect;
use crate::record::{History, Phase, Run, key};

pub fn judge(history: &History, run: &Run) {
    let command = &run.command;
    let mut latest = Phase::Delete;
    for write in &run.writes {
        let Some(phase) = history.made_by(write).next().map(|done| Phase::of(done.kind)) else { continue };
        let id = &write.operation_id;
        assert!(phase >= latest, "a delete came after a deployment: {id:?}");
        latest = phase;
        for other in command.sets_in_run() {
            let goes_first = match phase {
                Phase::Delete => command.depends(other, write.set),
                Phase::Deploy => command.depends(write.set, other),
            };
            let is_early = goes_first && expect(command, &write.before, other).has_due(phase);
            assert!(!is_early, "a set went ahead of one that must go first: {id:?} before {}", SETS[other]);
        }
        // This also keeps a dependency's stack under a dependent's that has become INOPERABLE during the run.
        if phase == Phase::Delete && command.sets.len() > 1 {
            let instances = expect(command, &write.before, write.set).instances;
            let kept: Vec<_> = history.made_by(write).map(key).filter(|key| instances[key].due.is_none()).collect();
            assert!(kept.is_empty(), "a stack went that should have been kept: {id:?}: {kept:?}");
        }
    }
}
