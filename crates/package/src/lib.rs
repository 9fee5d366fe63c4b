//! Packages the local files and folders that a template names.
//!
//! A [`Packager`] gives each a key made from its content, and puts that into the template. It writes nothing, so a run
//! that finds every object in its buckets makes no zip. [`build`] makes the one that is missing.
//!
//! Internal to stackfleet: this API may change in any release.

mod build;
mod contents;
mod packager;
#[cfg(test)]
mod tests;

pub use self::build::build;
pub use self::packager::{MAX_TEMPLATE_BYTES, Packaged, Packager};
