//! What one run printed and did, and the assertions on it. A failed test shows all its runs above the panic.

use std::fmt;

use serde_json::Value;
use stackfleet_testkit::sim::{Call, Deployment};

use super::shorthand::short_name;

pub const NOTHING: [&str; 0] = [];

pub struct Run {
    pub(super) line: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Every call that the simulator got meanwhile.
    pub calls: Vec<Call>,
    /// The deployments and deletes that ended meanwhile, but for those of auto-deployment and of the test itself.
    pub timeline: Vec<Deployment>,
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "$ {}\n--- stdout\n{}--- stderr\n{}--- exit {:?}\n", self.line, self.stdout, self.stderr, self.code)
    }
}

impl Run {
    // How it ended

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "the exit code of `{}`", self.line);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        self.exits(1)
    }

    /// Why the first set of an `apply --format json` halted.
    #[track_caller]
    pub fn halts(self, kind: &str) -> Self {
        assert_eq!(self.json()["stack_sets"][0]["halt"]["kind"], kind, "the halt of `{}`", self.line);
        self.fails()
    }

    // What it printed

    /// On stdout.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not on the stdout of `{}`", self.line);
        self
    }

    #[track_caller]
    pub fn never_prints(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text), "{text:?} is on the stdout of `{}`", self.line);
        self
    }

    /// On stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not on the stderr of `{}`", self.line);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "{text:?} is on the stderr of `{}`", self.line);
        self
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "`{}` does not show {text:?}", self.line);
        self
    }

    #[track_caller]
    pub fn never_shows(self, text: &str) -> Self {
        self.never_prints(text).never_says(text)
    }

    /// All of stdout.
    #[track_caller]
    pub fn json(&self) -> Value {
        let json = serde_json::from_str(&self.stdout);
        assert!(json.is_ok(), "the stdout of `{}` is not JSON: {json:?}", self.line);
        json.unwrap()
    }

    /// The warning codes of a JSON document.
    pub fn warnings(&self) -> Vec<String> {
        let json = self.json();
        json["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap().into()).collect()
    }

    // What it did

    pub fn calls_of(&self, action: &str) -> Vec<&Call> {
        self.calls.iter().filter(|call| call.action == action).collect()
    }

    /// Every attempt, accepted or not.
    pub fn writes(&self) -> Vec<&Call> {
        self.calls.iter().filter(|call| call.is_write()).collect()
    }

    /// The names of [`Self::writes`], in order.
    pub fn actions(&self) -> Vec<&str> {
        self.writes().into_iter().map(|call| call.action.as_str()).collect()
    }

    #[track_caller]
    pub fn writes_nothing(self) -> Self {
        assert_eq!(self.actions(), NOTHING, "the writes of `{}`", self.line);
        self
    }

    /// The timeline in shorthand and sorted, such as `create a r1`. An instance that went twice is there twice.
    pub fn deployed(&self) -> Vec<String> {
        let describe =
            |each: &Deployment| format!("{:?} {}", each.kind, short_name(&each.account, &each.region)).to_lowercase();
        let mut deployed: Vec<String> = self.timeline.iter().map(describe).collect();
        deployed.sort();
        deployed
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
