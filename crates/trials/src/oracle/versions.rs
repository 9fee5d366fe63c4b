//! Whether a hidden value's version is on record. One that is not may be sent again, though AWS holds the value.

use std::time::SystemTime;

use stackfleet_sim::{CellSnapshot, OperationAction, Origin, SetSnapshot};

/// Someone else's update voids the record. One that begins after `given` may be too late for the run to see.
pub fn shows_parameter(live: &SetSnapshot, given: SystemTime) -> bool {
    let mut newest_first = live.operations.iter().rev();
    let verdict = newest_first.find_map(|one| match (one.origin, one.action) {
        (Origin::Outside, OperationAction::Update) if one.created <= given => Some(false),
        _ => has_field(&one.id, 'p').then_some(true),
    });
    verdict.unwrap_or(false)
}

pub fn shows_override(cell: &CellSnapshot) -> bool {
    has_field(&cell.last_operation_id, 'o')
}

fn has_field(id: &str, letter: char) -> bool {
    id.starts_with("sf1-") && id.split('-').skip(4).any(|field| field.starts_with(letter))
}
