//! The phrases in hints and warnings that depend on the front end.
//!
//! Messages are written with those of [`CLI`]. Every other front end has its own [`Terms`], and rewords what it shows.

use crate::{Plan, Problem, Problems};

pub struct Terms {
    /// A number follows it.
    pub max_deletes: &'static str,
    pub detach_stuck: &'static str,
    pub resend_hidden: &'static str,
    /// This and the next end a sentence, and are empty where there is no such choice.
    pub or_hold: &'static str,
    pub or_previous: &'static str,
    pub previous: &'static str,
    pub soft_mode: &'static str,
    pub parallel_regions: &'static str,
    pub template_bucket: &'static str,
    pub run_again: &'static str,
}

pub const CLI: Terms = Terms {
    max_deletes: "--max-deletes ",
    detach_stuck: "`apply --detach-stuck`",
    resend_hidden: "--resend-hidden",
    or_hold: ", or put the failing accounts on hold",
    or_previous: ", or {previous: true} to keep the one that AWS holds",
    previous: "{previous: true}",
    soft_mode: "concurrency_mode: soft",
    parallel_regions: "region_concurrency: parallel",
    template_bucket: "admin.template_bucket",
    run_again: "run the same command again",
};

impl Terms {
    /// A phrase comes before any that it contains.
    fn phrases(&self) -> [&'static str; 10] {
        [
            self.max_deletes,
            self.detach_stuck,
            self.resend_hidden,
            self.or_hold,
            self.or_previous,
            self.previous,
            self.soft_mode,
            self.parallel_regions,
            self.template_bucket,
            self.run_again,
        ]
    }

    pub fn reword(&self, text: &str) -> String {
        CLI.phrases().into_iter().zip(self.phrases()).fold(text.to_owned(), |text, (cli, own)| text.replace(cli, own))
    }

    pub fn problems(&self, problems: Problems) -> Problems {
        let reword = |problem: Problem| Problem { hint: problem.hint.map(|hint| self.reword(&hint)), ..problem };
        Problems(problems.0.into_iter().map(reword).collect())
    }

    pub fn plan(&self, mut plan: Plan) -> Plan {
        let warnings = plan.warnings.iter_mut().map(|notice| &mut notice.message);
        for text in warnings.chain(plan.refusals.iter_mut().map(|refusal| &mut refusal.hint)) {
            *text = self.reword(text);
        }
        plan
    }
}
