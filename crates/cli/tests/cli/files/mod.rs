//! The files that people give it: manifests, templates, variables and account lists.

mod misreadings;
mod saved_forms;
mod values;
