//! Remedies as the module's arguments.

use stackfleet_core::diagnostic::{Notice, Remedy};

pub fn wording(remedy: Remedy) -> Option<String> {
    let words = match remedy {
        Remedy::MaxDeletes(count) => return Some(format!("max_deletes: {count}")),
        Remedy::DetachStuck => "`detach_stuck: true`",
        Remedy::ResendHidden => "resend_hidden: true",
        Remedy::KeepPreviousValue => "{use_previous_value: true}",
        Remedy::TemplateBucket => "template_bucket",
        Remedy::RunAgain => "run the task again",
        Remedy::Allow(code) => return Some(format!("allow: [{code}]")),
        Remedy::AllowReplace => "allow_replace: true",
        Remedy::AllAtOnce => "all_at_once: true",
        Remedy::NoWaves => "no_waves: true",
        Remedy::ReadRole => "name a role in read_role",
        Remedy::HoldFailingAccounts => "list the failing accounts under holds",
        Remedy::ReadRoleSetting => "read_role",
        Remedy::ShowEvents => return None,
        // A task meets none of these, or writes them as a manifest does.
        Remedy::AllowDelete
        | Remedy::Protection
        | Remedy::UpdateDefinition
        | Remedy::SoftMode
        | Remedy::ParallelRegions => {
            return Some(remedy.on_command_line());
        }
    };
    Some(words.to_owned())
}

pub fn warning(notice: &Notice) -> String {
    format!("{}: {}", notice.subject, notice.message.text(wording))
}
