//! Situations that operators of large fleets meet, played with the built binary against the simulator on loopback.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod auto_deployment;
mod convergence;
mod delegated_admin;
mod directory;
mod fleet;
mod gates;
mod ordering;
mod ou_targets;
mod ownership;
mod parameters;
mod picture;
mod preview;
mod stuck_cells;
mod unnoticed;
mod visibility;
