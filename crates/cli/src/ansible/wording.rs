//! The engine's messages name flags and manifest keys. A playbook's author needs the module's arguments.

use stackfleet_core::{Notice, Plan};

const ARGUMENTS: &[(&str, &str)] = &[
    ("--max-deletes ", "max_deletes: "),
    ("--resend-hidden", "resend_hidden: true"),
    ("apply --detach-stuck", "detach_stuck: true"),
    ("run the same command again", "run the task again"),
    ("admin.template_bucket", "template_bucket"),
    ("{previous: true}", "{use_previous_value: true}"),
];

pub fn for_ansible(text: &str) -> String {
    ARGUMENTS.iter().fold(text.to_owned(), |text, (flag, argument)| text.replace(flag, argument))
}

pub fn warning(notice: &Notice) -> String {
    format!("{}: {}", notice.subject, for_ansible(&notice.message))
}

pub fn plan(mut plan: Plan) -> Plan {
    for notice in &mut plan.warnings {
        notice.message = for_ansible(&notice.message);
    }
    plan
}
