//! The engine's messages name flags and manifest keys. A playbook's author needs the module's arguments.

use stackfleet_core::Notice;
use stackfleet_core::terms::{CLI, Terms};

pub const TERMS: Terms = Terms {
    max_deletes: "max_deletes: ",
    detach_stuck: "`detach_stuck: true`",
    resend_hidden: "resend_hidden: true",
    or_hold: "",
    previous: "{use_previous_value: true}",
    template_bucket: "template_bucket",
    run_again: "run the task again",
    ..CLI
};

pub fn warning(notice: &Notice) -> String {
    format!("{}: {}", notice.subject, TERMS.reword(&notice.message))
}
