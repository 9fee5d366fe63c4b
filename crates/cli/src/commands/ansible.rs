//! The hidden command that the Ansible module runs.

use stackfleet_core::diagnostic::Problems;

use crate::{Exit, output};

/// The request comes on stdin, so that no secret reaches a command line.
pub async fn run() -> Result<Exit, Problems> {
    let reply = stackfleet_ansible::answer(std::io::stdin()).await;
    output::print_json(&reply)?;
    Ok(if reply.failed { Exit::Failed } else { Exit::Done })
}
