//! What AWS answered, and what that means for stackfleet.

use std::collections::BTreeMap;

use serde::Serialize;
use stackfleet_core::diagnostic::Problem;

use super::questions::{Question, Stance};

/// What was seen, and the answer that follows from it, if one does.
#[derive(Default)]
pub struct Answers(BTreeMap<Question, (Option<bool>, String)>);

impl Answers {
    pub fn record(&mut self, question: Question, answer: bool, observed: impl Into<String>) {
        self.0.insert(question, (Some(answer), observed.into()));
    }

    /// Leaves any that has an answer already.
    pub fn skip(&mut self, questions: &[Question], reason: &str) {
        for question in questions {
            self.0.entry(*question).or_insert_with(|| (None, reason.to_owned()));
        }
    }
}

/// Public JSON: add to it, and never change a field.
#[derive(Serialize)]
pub struct Report {
    format_version: u32,
    pub findings: Vec<Finding>,
    /// What ended a group of probes early.
    pub errors: Vec<Problem>,
    /// The sets that could not be removed.
    pub left_behind: Vec<String>,
}

#[derive(Serialize)]
pub struct Finding {
    pub id: Question,
    question: &'static str,
    pub answer: Option<bool>,
    pub observed: String,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Broken,
    /// stackfleet is built for this answer too, but the simulator's default is the other.
    Differs,
    Holds,
    NotProbed,
}

impl Report {
    pub fn new(mut answers: Answers, errors: Vec<Problem>, left_behind: Vec<String>) -> Self {
        let findings = Question::ALL.iter().map(|&id| {
            let (answer, observed) = match id.stance() {
                Stance::OutOfReach(reason) => (None, reason.to_owned()),
                _ => answers.0.remove(&id).unwrap_or((None, "the test ended before it".to_owned())),
            };
            let verdict = match (answer, id.stance()) {
                (None, _) => Verdict::NotProbed,
                (Some(false), Stance::Relied) => Verdict::Broken,
                (Some(answer), Stance::Open { simulated }) if answer != simulated => Verdict::Differs,
                _ => Verdict::Holds,
            };
            Finding { id, question: id.text(), answer, observed, verdict }
        });
        Self { format_version: 1, findings: findings.collect(), errors, left_behind }
    }

    pub fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.verdict == verdict)
    }

    pub fn passed(&self) -> bool {
        self.errors.is_empty() && self.left_behind.is_empty() && self.with_verdict(Verdict::Broken).next().is_none()
    }

    /// The worst comes last, next to the summary.
    pub fn text(&self) -> String {
        let sections = [
            (Verdict::NotProbed, "Not probed"),
            (Verdict::Holds, "Holds"),
            (Verdict::Differs, "Holds, though the simulator answers otherwise by default"),
            (Verdict::Broken, "BROKEN: stackfleet relies on a yes"),
        ];
        let mut lines = Vec::new();
        for (verdict, title) in sections.into_iter().filter(|(verdict, _)| self.with_verdict(*verdict).count() > 0) {
            lines.push(title.to_owned());
            for Finding { question, answer, observed, .. } in self.with_verdict(verdict) {
                let answer = answer.map_or("", |answer| if answer { " Yes." } else { " No." });
                lines.push(format!("  {question}{answer}\n      {}", observed.replace(char::is_control, " ")));
            }
            lines.push(String::new());
        }
        let [not_probed, holds, differs, broken] = sections.map(|(verdict, _)| self.with_verdict(verdict).count());
        lines.push(format!(
            "Assumptions: {} hold ({differs} unlike the simulator), {broken} broken, {not_probed} not probed.",
            holds + differs
        ));
        lines.push(match self.left_behind.as_slice() {
            [] => "No stack set is left behind.\n".to_owned(),
            names => format!("Left behind: {}. Run `stackfleet selftest --clean-up`.\n", names.join(", ")),
        });
        lines.join("\n")
    }
}
