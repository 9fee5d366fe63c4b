//! `import` writes a manifest whose plan is empty.

mod cfct;
mod of_aws_services;
mod random;
mod stack_sets;
mod terraform;
