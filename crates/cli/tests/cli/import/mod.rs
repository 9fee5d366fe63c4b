//! `import` writes a manifest whose plan is empty.

mod of_aws_services;
mod random;
mod stack_sets;
mod terraform;
