//! The order and pace of a run, and how it stops and resumes.

mod interruption;
mod ordering;
mod preferences;
mod waves;
