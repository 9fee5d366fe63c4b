//! What AWS really answers. Where that is unknown, a test runs under both answers.

mod buckets;
mod delegates;
mod failed_creates;
mod limits;
mod profiles;
mod roles;
mod settings;
mod spellings;
mod transforms;
