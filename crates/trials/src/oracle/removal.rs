//! What a removal has deleted so far. It lasts, through any edits, until a delete leaves nothing that could yet go.

use stackfleet_sim::ResultStatus;

use super::{Expectation, Goal, LeftAlone, expect};
use crate::declaration::Key;
use crate::record::{Deletion, History, Truth, key};

/// Those of the history's runs, whose operations must have ended.
pub fn deletions(history: &History) -> Vec<Deletion> {
    let writes = history.runs.iter().flat_map(|run| run.writes.iter().map(move |write| (run, write)));
    let deletions = writes.filter(|(_, write)| write.action == "DeleteStackInstances").map(|(run, write)| {
        let succeeded = history.made_by(write).filter(|done| done.result == ResultStatus::Succeeded);
        let gone: Vec<Key> = succeeded.map(key).collect();
        let is_last = yet_to_go(&expect(&run.command, &write.before, write.set)).all(|key| gone.contains(key));
        Deletion { set: write.set, time: write.before.time, gone, is_last }
    });
    deletions.filter(|deletion| !deletion.gone.is_empty()).collect()
}

/// Instances that are held or outside the run are among them; those that AWS cannot delete are not.
fn yet_to_go(expectation: &Expectation) -> impl Iterator<Item = &Key> {
    let instances = expectation.instances.iter().filter(|(_, one)| one.goal == Goal::Gone && !one.is_suspended);
    instances.filter(|(_, one)| one.left_alone != Some(LeftAlone::Inoperable)).map(|(key, _)| key)
}

/// By the removal under way, or by the last one if no other has begun.
pub fn removed(history: &History, truth: &Truth, set: usize, expectation: &Expectation) -> Vec<Key> {
    // No other can begin with instances that are held.
    let is_over = yet_to_go(expectation).all(|key| expectation.instances[key].left_alone == Some(LeftAlone::Held));
    let earlier = history.deletions.iter().rev().filter(|one| one.set == set && one.time < truth.time);
    let removal = earlier.enumerate().take_while(|(age, one)| !one.is_last || (*age == 0 && is_over));
    let is_still_gone = |key: &&Key| !expectation.instances.contains_key(*key) && expectation.declared.may_delete(key);
    removal.flat_map(|(_, one)| &one.gone).filter(is_still_gone).cloned().collect()
}
