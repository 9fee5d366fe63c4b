//! The files that people give it: manifests, variables and account lists.

mod saved_forms;
mod values;
