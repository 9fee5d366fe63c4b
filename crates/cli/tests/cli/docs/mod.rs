//! The manual shows what the binary really does.

mod examples;
mod picture;
