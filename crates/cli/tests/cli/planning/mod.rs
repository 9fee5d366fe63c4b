//! Which instances a run changes, and which it leaves alone or refuses to touch.

mod access;
mod auto_deployment;
mod changes;
mod convergence;
mod dependents;
mod direct_members;
mod ecs;
mod enabled_regions;
mod guards;
mod hidden;
mod hidden_versions;
mod masking;
mod ou_targets;
mod ownership;
mod parameters;
mod stuck_cells;
mod unnoticed;
mod wide_deletes;
