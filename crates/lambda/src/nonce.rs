//! The mark that a request leaves in its operation ids. With no state of our own, it is how a duplicate or handed-over
//! event finds its operation, and how a resource proves that it made an instance. It is stored in AWS: never change it.

use sha2::{Digest, Sha256};
use stackfleet_core::model::Cell;
use stackfleet_core::operation_id::OperationId;

use crate::event::Event;

#[derive(Clone, Copy)]
pub enum Step {
    /// Only ever for an instance that was seen to be missing.
    Create = 0,
    Update = 1,
    Delete = 2,
}

/// What an adopter says to the resource that created its instance.
#[derive(Clone, Copy)]
pub enum Mark {
    Holds,
    LetsGo,
}

impl Mark {
    fn bits(self, cell: &Cell) -> u64 {
        let word = match self {
            Self::Holds => "holds",
            Self::LetsGo => "lets go",
        };
        u64::from(digest(word, &format!("{} {}", cell.account, cell.region)) >> 4)
    }
}

/// From the top: 30 bits for the resource, 2 for the step, and 32 for the request.
///
/// A mark must be told from other tools' random nonces by a resource that does not know who made it. It has 28 bits for
/// what it says of which cell, 18 for the resource, and 18 for the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nonce(pub u64);

impl Nonce {
    pub fn new(event: &Event, step: Step) -> Self {
        let resource = digest(&event.stack_id, &event.logical_resource_id) & !0b11;
        Self(u64::from(resource | step as u32) << 32 | u64::from(digest(&event.stack_id, &event.request_id)))
    }

    pub fn marking(event: &Event, mark: Mark, cell: &Cell) -> Self {
        let [resource, request] =
            [&event.logical_resource_id, &event.request_id].map(|part| u64::from(digest(&event.stack_id, part) >> 14));
        Self(mark.bits(cell) << 36 | resource << 18 | request)
    }

    /// `None` for an operation that stackfleet did not start.
    pub fn of(operation_id: &str) -> Option<Self> {
        OperationId::parse(operation_id).map(|id| Self(id.nonce))
    }

    pub fn is(self, mark: Mark, cell: &Cell) -> bool {
        self.0 >> 36 == mark.bits(cell)
    }

    /// The resource that made a mark.
    pub fn marker(self) -> u64 {
        self.0 >> 18 & ((1 << 18) - 1)
    }

    /// True of every resource's create or update, and of half of all other nonces.
    pub fn may_deploy(self) -> bool {
        self.0 >> 32 & 0b11 <= Step::Update as u64
    }

    pub fn marks(self, operation_id: &str) -> bool {
        OperationId::parse(operation_id).is_some_and(|id| id.nonce == self.0)
    }

    /// Whether the operation is the same step of the same resource, in this request or another.
    pub fn marks_in_any_request(self, operation_id: &str) -> bool {
        OperationId::parse(operation_id).is_some_and(|id| id.nonce >> 32 == self.0 >> 32)
    }
}

fn digest(stack_id: &str, part: &str) -> u32 {
    let hash = Sha256::digest(format!("{stack_id}\n{part}"));
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn marks_stay_as_aws_has_stored_them() {
        let event = json!({"ResponseURL": "", "StackId": "stack", "RequestId": "request", "LogicalResourceId": "Logs"});
        let cell = Cell::new("012345678901".parse().unwrap(), &"eu-west-1".parse().unwrap());
        let marks = [Mark::Holds, Mark::LetsGo].map(|mark| Nonce::marking(&Event::read(&event).unwrap(), mark, &cell));
        assert_eq!(marks, [Nonce(0xc271a850e8ace9c4), Nonce(0xfa5a8160e8ace9c4)]);
    }
}
