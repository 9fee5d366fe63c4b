//! What every test here uses: a [`Project`] runs the binary, and a [`Run`] is what came of it.
//!
//! | Assertion | Looks at |
//! |---|---|
//! | `prints`, `never_prints` | stdout |
//! | `says`, `never_says` | stderr |
//! | `shows`, `never_shows` | Either |
//!
//! A test writes its manifest by account ids ([`app`]), in a [`shorthand`] for small organizations, or in full for the
//! ten accounts of [`workloads`].

mod app;
mod commands;
mod process;
mod project;
mod run;
mod shorthand;
mod ssm;
mod workloads;

pub use app::*;
pub use process::Process;
pub use project::{BINARY, Project, files_under};
pub use run::{NOTHING, Run, assert_contains, assert_lacks};
pub use shorthand::*;
pub use workloads::*;
