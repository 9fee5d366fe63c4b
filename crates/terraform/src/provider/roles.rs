//! The roles that the provider assumes.

use std::time::Duration;

use stackfleet_aws::{AssumeRole, WebIdentity, WebIdentityToken};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::Secret;

use super::connection::path;
use crate::duration;
use crate::plugin::Type::Text;
use crate::plugin::{Block, Diagnostics, Field, Nesting};

const WITH_TOKEN: &str = "assume_role_with_web_identity";

pub fn add_to(provider: Block) -> Block {
    let session = |description| {
        Block::new(description)
            .optional("role_arn", Text, "The role's ARN.")
            .optional("session_name", Text, "The session's name.")
            .optional("duration", Text, "How long each session lasts, from `15m` to `12h`.")
            .optional("policy", Text, "A policy, as JSON, that narrows what the session may do.")
            .optional("policy_arns", Text.set(), "Managed policies that narrow what the session may do.")
    };
    let chained = session("A role to assume with the credentials so far. A block with no `role_arn` is passed over.")
        .optional("external_id", Text, "The external id that the role's trust policy asks for.")
        .optional("source_identity", Text, "Who is acting, for CloudTrail.")
        .optional("tags", Text.map(), "Session tags.")
        .optional("transitive_tag_keys", Text.set(), "The session tags that pass on to later roles.");
    let with_token = session("A role to assume with an OpenID Connect token, before any `assume_role`.")
        .secret("web_identity_token", "The token.")
        .optional("web_identity_token_file", Text, "A file that holds the token.");
    provider.block("assume_role", Nesting::List, chained).block(WITH_TOKEN, Nesting::AtMostOne, with_token)
}

pub fn chain(config: &Field, diagnostics: &mut Diagnostics) -> Vec<AssumeRole> {
    let role = |block: Field| {
        let role = AssumeRole {
            external_id: block.get("external_id").given(),
            source_identity: block.get("source_identity").given(),
            tags: block.get("tags").text_map(),
            transitive_tag_keys: block.get("transitive_tag_keys").strings(diagnostics),
            ..session(&block, diagnostics)
        };
        Some(AssumeRole { role_arn: block.get("role_arn").parse_with(role_arn, diagnostics)?, ..role })
    };
    config.get("assume_role").blocks().filter_map(role).collect()
}

/// What the block leaves out comes from the variables that AWS's SDKs read.
pub fn web_identity(config: &Field, diagnostics: &mut Diagnostics) -> Option<WebIdentity> {
    let block = config.get(WITH_TOKEN).blocks().next().filter(|block| block.value.is_known())?;
    let [arn, text, file] = ["role_arn", "web_identity_token", "web_identity_token_file"].map(|name| block.get(name));
    text.conflicts_with(&file, diagnostics);
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let missing = |what: &str, hint: &str| Problem::new(format!("there is no {what}")).hint(hint);

    let given = arn.given().or_else(|| variable("AWS_ROLE_ARN"));
    let given = given.ok_or_else(|| missing("role", "give role_arn, or set AWS_ROLE_ARN"));
    let role_arn = arn.check(given.and_then(|text| role_arn(&text)), diagnostics);
    let from_file =
        || Some(WebIdentityToken::File(path(&file.given().or_else(|| variable("AWS_WEB_IDENTITY_TOKEN_FILE"))?)));
    let token = text.given().map(|text| WebIdentityToken::Text(Secret::new(text))).or_else(from_file);
    let hint = "give web_identity_token or web_identity_token_file, or set AWS_WEB_IDENTITY_TOKEN_FILE";
    let token = file.check(token.ok_or_else(|| missing("token", hint)), diagnostics);
    let role = session(&block, diagnostics);
    let session_name = role.session_name.clone().or_else(|| variable("AWS_ROLE_SESSION_NAME"));
    Some(WebIdentity { role: AssumeRole { role_arn: role_arn?, session_name, ..role }, token: token? })
}

/// All but the role.
fn session(block: &Field, diagnostics: &mut Diagnostics) -> AssumeRole {
    AssumeRole {
        session_name: block.get("session_name").given(),
        duration: block.get("duration").parse_with(session_length, diagnostics),
        policy: block.get("policy").given(),
        policy_arns: block.get("policy_arns").strings(diagnostics),
        ..AssumeRole::default()
    }
}

fn session_length(text: &str) -> Result<Duration, Problem> {
    match duration::parse(text)? {
        length if (15 * 60..=12 * 3600).contains(&length.as_secs()) => Ok(length),
        _ => Err(Problem::new("AWS allows sessions of 15 minutes to 12 hours").hint("write \"1h\", say")),
    }
}

pub fn role_arn(text: &str) -> Result<String, Problem> {
    if text.starts_with("arn:") && text.contains(":role/") {
        return Ok(text.to_owned());
    }
    Err(Problem::new(format!("{text:?} is not the ARN of a role"))
        .hint("write one such as arn:aws:iam::111111111111:role/deploy"))
}
