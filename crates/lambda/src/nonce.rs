//! The mark that a request leaves in its operation ids. With no state of our own, it is how a duplicate or handed-over
//! event finds its operation, and how a resource proves that it made an instance. It is stored in AWS: never change it.

use sha2::{Digest, Sha256};
use stackfleet_core::operation_id::OperationId;

use crate::event::Event;

#[derive(Clone, Copy)]
pub enum Step {
    /// Only ever for an instance that was seen to be missing.
    Create = 0,
    Update = 1,
    Delete = 2,
}

/// From the top: 30 bits for the resource, 2 for the step, and 32 for the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nonce(pub u64);

impl Nonce {
    pub fn new(event: &Event, step: Step) -> Self {
        let resource = digest(&event.stack_id, &event.logical_resource_id) & !0b11;
        Self(u64::from(resource | step as u32) << 32 | u64::from(digest(&event.stack_id, &event.request_id)))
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
