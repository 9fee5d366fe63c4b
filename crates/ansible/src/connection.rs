//! The connection arguments that all of Ansible's AWS modules share.

use stackfleet_aws::{Connection, StaticCredentials};
use stackfleet_core::diagnostic::{Place, Problem};

use super::protocol::ConnectionArguments;
use super::translate::given;

pub const ALWAYS_VALIDATED: &str = "validate_certs: false has no effect, since certificates are always checked. Trust a private one with aws_ca_bundle.";

pub fn connection(arguments: &ConnectionArguments) -> Result<Connection, Problem> {
    let region = given(&arguments.region).map(|region| region.parse()).transpose();
    Ok(Connection {
        region: region.map_err(|problem: Problem| problem.at(Place::argument("region")))?,
        call_as: arguments.call_as,
        profile: given(&arguments.profile),
        endpoint_url: given(&arguments.endpoint_url),
        credentials: credentials(arguments)?,
        ca_bundle: given(&arguments.aws_ca_bundle).map(Into::into),
        ..Connection::default()
    })
}

fn credentials(arguments: &ConnectionArguments) -> Result<Option<StaticCredentials>, Problem> {
    match (given(&arguments.access_key), given(&arguments.secret_key), given(&arguments.session_token)) {
        (None, None, None) => Ok(None),
        // The two may name different accounts, and neither is more likely to be the one meant.
        _ if !arguments.profile.is_empty() => Err(Problem::new("both a profile and access keys are given")
            .hint("either may come from the environment: set the unwanted arguments to '' in the task")),
        (Some(access_key_id), Some(secret_access_key), session_token) => {
            Ok(Some(StaticCredentials { access_key_id, secret_access_key, session_token }))
        }
        _ => Err(Problem::new("the credentials are incomplete").hint("give both access_key and secret_key")),
    }
}
