//! The engine's `Cloud` traits, service by service.

mod cloudwatch;
mod ecs;
mod organizations;
mod replies;
mod requests;
mod s3;
mod sources;
mod stack_details;
mod stack_sets;
mod support;
