//! What a user can do about a problem, and the messages that name it.
//!
//! The same remedy is a flag on the command line, an argument in Terraform and a property of the custom resource. So a
//! message holds the remedy itself, and each front end puts it into its own words.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::notice::WarningCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    AllowDelete,
    MaxDeletes(usize),
    AllowReplace,
    Allow(WarningCode),
    UpdateDefinition,
    AllAtOnce,
    NoWaves,
    DetachStuck,
    ResendHidden,
    HoldFailingAccounts,
    KeepPreviousValue,
    SoftMode,
    ParallelRegions,
    TemplateBucket,
    ReadRole,
    /// The setting alone, for a sentence of its own.
    ReadRoleSetting,
    Protection,
    ShowEvents,
    RunAgain,
}

/// A front end's words for each remedy; `None` for one that it does not have.
pub type Wording = fn(Remedy) -> Option<String>;

impl Remedy {
    /// The words of the command line, which are also those of the public JSON.
    pub fn on_command_line(self) -> String {
        let words = match self {
            Self::AllowDelete => "--allow-delete",
            Self::MaxDeletes(count) => return format!("--max-deletes {count}"),
            Self::AllowReplace => "--allow-replace",
            Self::Allow(code) => return format!("--allow {code}"),
            Self::UpdateDefinition => "--update-definition",
            Self::AllAtOnce => "--all-at-once",
            Self::NoWaves => "--no-waves",
            Self::DetachStuck => "`apply --detach-stuck`",
            Self::ResendHidden => "--resend-hidden",
            Self::HoldFailingAccounts => "put the failing accounts on hold",
            Self::KeepPreviousValue => "{previous: true}",
            Self::SoftMode => "concurrency_mode: soft",
            Self::ParallelRegions => "region_concurrency: parallel",
            Self::TemplateBucket => "admin.template_bucket",
            Self::ReadRole => "name a role in admin.read_role",
            Self::ReadRoleSetting => "admin.read_role",
            Self::Protection => "`protect: true`",
            Self::ShowEvents => "run `stackfleet events` on the set",
            Self::RunAgain => "run the same command again",
        };
        words.to_owned()
    }
}

/// Text that may name remedies. It is displayed and serialized in the command line's words, unless it has been
/// [worded](Self::worded).
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Message(Vec<Phrase>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phrase {
    Text(String),
    Remedy(Remedy),
    /// With the words that follow it.
    Alternative(Remedy, &'static str),
}

impl Message {
    pub fn new(start: impl Into<Self>) -> Self {
        start.into()
    }

    /// The fix for a set that has no role through which to make this call.
    pub fn name_a_read_role(action: &str) -> Self {
        let purpose = format!(" to the name of a role in its accounts that may call {action}");
        Self::new("set ").then(Remedy::ReadRoleSetting).then(purpose)
    }

    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    /// Adds `, or REMEDY` and its `purpose`, which a front end that lacks the remedy leaves out.
    pub fn or(mut self, remedy: Remedy, purpose: &'static str) -> Self {
        self.0.push(Phrase::Alternative(remedy, purpose));
        self
    }

    pub fn text(&self, wording: Wording) -> String {
        let text = |phrase: &Phrase| match phrase {
            Phrase::Text(text) => text.clone(),
            Phrase::Remedy(remedy) => wording(*remedy).unwrap_or_else(|| remedy.on_command_line()),
            Phrase::Alternative(remedy, purpose) => {
                wording(*remedy).map(|words| format!(", or {words}{purpose}")).unwrap_or_default()
            }
        };
        self.0.iter().map(text).collect()
    }

    pub fn worded(&self, wording: Wording) -> Self {
        self.text(wording).into()
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Phrase::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Remedy> for Message {
    fn from(remedy: Remedy) -> Self {
        Self(vec![Phrase::Remedy(remedy)])
    }
}

impl From<Message> for String {
    fn from(message: Message) -> Self {
        message.to_string()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(|remedy| Some(remedy.on_command_line())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_front_end_words_the_remedies_and_leaves_alone_text_that_only_looks_like_one() {
        let message = Message::new("held for --resend-hidden; use ").then(Remedy::ResendHidden);
        let message = message.or(Remedy::KeepPreviousValue, " to keep it");
        assert_eq!(
            message.to_string(),
            "held for --resend-hidden; use --resend-hidden, or {previous: true} to keep it"
        );
        let wording: Wording = |remedy| (remedy == Remedy::ResendHidden).then(|| "resend: true".to_owned());
        assert_eq!(message.text(wording), "held for --resend-hidden; use resend: true");
    }
}
