//! An environment in which no AWS client can reach anything but one loopback server.

use std::process::Command;

pub const REGION: &str = "us-east-1";

fn offline_environment(endpoint: &str) -> Vec<(&'static str, String)> {
    let variables = [
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ("AWS_ACCESS_KEY_ID", "testing"),
        ("AWS_SECRET_ACCESS_KEY", "testing"),
        ("AWS_REGION", REGION),
        ("AWS_DEFAULT_REGION", REGION),
        ("CHECKPOINT_DISABLE", "1"),
        ("NO_PROXY", "127.0.0.1,localhost"),
        ("no_proxy", "127.0.0.1,localhost"),
    ];
    variables.into_iter().map(|(name, value)| (name, value.to_owned())).collect()
}

/// Call it before setting variables of your own, such as another `AWS_ACCESS_KEY_ID`.
pub fn set_offline_environment<'a>(command: &'a mut Command, endpoint: &str) -> &'a mut Command {
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("AWS_") {
            command.env_remove(name);
        }
    }
    command.envs(offline_environment(endpoint))
}

pub(crate) fn command(program: impl AsRef<std::ffi::OsStr>, endpoint: &str) -> Command {
    let mut command = Command::new(program);
    set_offline_environment(&mut command, endpoint);
    command
}
