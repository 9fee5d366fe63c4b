//! The files that hold profiles, and the profiles whose credentials only the AWS CLI can get.

use std::path::PathBuf;

use aws_config::profile::{Profile, ProfileSet};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};
use stackfleet_core::diagnostic::Problem;

/// The keys that the SDK prefers to `login_session`.
const OTHER_SOURCES: [&str; 4] = ["credential_source", "web_identity_token_file", "sso_session", "sso_start_url"];

/// An empty list stands for the usual file of its kind. A later file wins over an earlier one.
#[derive(Clone, Debug, Default)]
pub struct SharedFiles {
    pub config: Vec<PathBuf>,
    pub credentials: Vec<PathBuf>,
}

impl SharedFiles {
    /// The SDK would pass over a file that it cannot read, and so might go on to another account's credentials.
    pub(super) fn for_sdk(&self) -> Result<EnvConfigFiles, Problem> {
        let mut files = EnvConfigFiles::builder()
            .include_default_config_file(self.config.is_empty())
            .include_default_credentials_file(self.credentials.is_empty());
        let kinds = [(EnvConfigFileKind::Config, &self.config), (EnvConfigFileKind::Credentials, &self.credentials)];
        for (kind, path) in kinds.into_iter().flat_map(|(kind, paths)| paths.iter().map(move |path| (kind, path))) {
            std::fs::File::open(path).map_err(|error| {
                Problem::new(format!("cannot read the shared AWS file {}: {error}", path.display()))
                    .hint("correct the path, or leave the file out")
            })?;
            files = files.with_file(kind, path);
        }
        Ok(files.build())
    }
}

/// Checks the profile that is `named`, or else the one that the environment selects.
pub(super) async fn check(named: Option<&str>, files: &EnvConfigFiles) -> Result<(), Problem> {
    let selected = named.map(|name| name.to_owned().into());
    // The SDK reports files that it cannot read, if it comes to need them.
    let Ok(profiles) = aws_config::profile::load(&Fs::real(), &Env::real(), files, selected).await else {
        return Ok(());
    };
    let Some((profile, obstacle)) = chain(&profiles).into_iter().find_map(|each| Some((each, obstacle(each)?))) else {
        return Ok(());
    };
    let (selected, culprit) = (profiles.selected_profile(), profile.name());
    let source = if culprit == selected { String::new() } else { format!(" rests on {culprit:?}, which") };
    let then = if named.is_some() { ", and then name no profile, since a named one wins over them" } else { "" };
    Err(Problem::new(format!("the AWS profile {selected:?}{source} {obstacle}")).hint(format!(
        "let the AWS CLI export its credentials: eval \"$(aws configure export-credentials --profile {selected} \
         --format env)\"{then}"
    )))
}

fn obstacle(profile: &Profile) -> Option<&'static str> {
    let has = |key: &str| profile.get(key).is_some_and(|value| !value.is_empty());
    if assumes_role(profile) && has("mfa_serial") {
        // The SDK would ignore the key, and ask for the role without MFA.
        Some("has mfa_serial, and stackfleet cannot ask for an MFA code")
    } else if has("login_session") && !is_chained(profile) && !OTHER_SOURCES.into_iter().any(has) {
        Some("comes from `aws login`, whose sessions stackfleet cannot read")
    } else {
        None
    }
}

fn assumes_role(profile: &Profile) -> bool {
    profile.get("role_arn").is_some() && profile.get("web_identity_token_file").is_none()
}

/// Whether its credentials start from another profile's.
fn is_chained(profile: &Profile) -> bool {
    assumes_role(profile) && profile.get("source_profile") != Some(profile.name())
}

/// The selected profile, then each that the one before takes its credentials from.
fn chain(profiles: &ProfileSet) -> Vec<&Profile> {
    let mut chain = Vec::from_iter(profiles.get_profile(profiles.selected_profile()));
    while let Some(last) = chain.last().filter(|last| is_chained(last))
        && let Some(source) = last.get("source_profile").and_then(|name| profiles.get_profile(name))
        // A source's own keys win over all else that it says.
        && source.get("aws_access_key_id").is_none()
        && chain.iter().all(|seen| seen.name() != source.name())
    {
        chain.push(source);
    }
    chain
}
