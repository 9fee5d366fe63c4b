//! `sandbox clone`, `load` and `serve`.

mod clone;
mod load;
mod serve;

const FILE: &str = ".stackfleet/sandbox.json";
