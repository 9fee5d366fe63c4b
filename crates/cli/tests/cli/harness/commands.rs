//! The commands that most tests run, each with what must hold of it.

use serde_json::Value;

use super::{Project, Run};

impl Project {
    pub fn apply(&self) -> Run {
        self.run("apply --yes")
    }

    #[track_caller]
    pub fn plan(&self, flags: &str) -> Value {
        self.run(&format!("plan --format json {flags}")).succeeds().writes_nothing().json()
    }

    /// The codes of the plan's warnings.
    #[track_caller]
    pub fn warnings(&self) -> Vec<String> {
        self.run("plan --format json").succeeds().writes_nothing().warnings()
    }

    #[track_caller]
    pub fn assert_warns(&self, code: &str) {
        let warnings = self.warnings();
        assert!(warnings.iter().any(|given| given == code), "no warning {code} among {warnings:?}");
    }

    /// The plan is empty.
    #[track_caller]
    pub fn assert_settled(&self, flags: &str) -> Run {
        self.run(&format!("plan --detailed-exitcode {flags}")).succeeds().writes_nothing().prints("No changes.")
    }

    /// The plan is empty, even with no help from the cache or the history.
    #[track_caller]
    pub fn assert_converged(&self) {
        self.assert_settled("--refresh full");
    }

    /// Fails with these words on either stream, and writes nothing.
    #[track_caller]
    pub fn assert_refuses(&self, line: &str, words: &[&str]) {
        let mut run = self.run(line).fails().writes_nothing();
        for word in words {
            run = run.shows(word);
        }
    }

    /// Applies with no consent to deletes, and shows that a plan with the same flags is empty.
    #[track_caller]
    pub fn apply_and_settle(&self, flags: &str) -> Run {
        let run = self.run(&format!("apply --yes {flags}")).succeeds();
        self.assert_settled(flags);
        run
    }

    /// Applies, deletes included, and shows that AWS refused no write and that nothing is left to do.
    #[track_caller]
    pub fn converge(&self) -> Run {
        self.converge_with("")
    }

    /// Only `-f FILE` is also given to the plan that follows.
    #[track_caller]
    pub fn converge_with(&self, flags: &str) -> Run {
        let run = self.run(&format!("apply --yes --allow-delete {flags}")).succeeds();
        let refused: Vec<_> = run.writes().into_iter().filter(|call| !call.accepted).map(|call| &call.error).collect();
        assert!(refused.is_empty(), "AWS refused a write: {refused:?}");
        self.assert_settled(if flags.starts_with("-f") { flags } else { "" });
        run
    }

    /// Imports into the manifest, and shows that its plan is empty.
    #[track_caller]
    pub fn import(&self, arguments: &str) -> Run {
        let run = self.run(&format!("import {arguments}")).succeeds();
        self.write_manifest(&run.stdout);
        self.assert_settled("");
        run
    }
}
