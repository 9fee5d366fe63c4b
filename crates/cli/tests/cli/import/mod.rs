//! `import` writes a manifest whose plan is empty.

mod random;
mod stack_sets;
mod terraform;
