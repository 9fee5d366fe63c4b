//! STS: who am I, and roles in other accounts.

use serde_json::{Value, json};

use crate::clock::timestamp;
use crate::error::{ApiError, Result};
use crate::ids::{AccountId, session_key_for};
use crate::wire::Input;
use crate::world::{Caller, World};

impl World {
    pub fn sts(&self, caller: Caller, action: &str, input: Input) -> Result<Value> {
        let user = format!("arn:{}:iam::{}:user/simulated", caller.partition(), caller.account);
        match action {
            "GetCallerIdentity" => {
                Ok(json!({"Account": caller.account.to_string(), "Arn": user, "UserId": "AIDASIMULATED"}))
            }
            "AssumeRole" => self.assume_role(caller, &user, input),
            // Like a signature, the token is not verified.
            "AssumeRoleWithWebIdentity" => {
                input.required("WebIdentityToken").and_then(|_| self.assume_role(caller, "the web identity", input))
            }
            _ => Err(ApiError::not_simulated(action)),
        }
    }

    fn assume_role(&self, caller: Caller, user: &str, input: Input) -> Result<Value> {
        let (arn, session) = (input.required("RoleArn")?, input.required("RoleSessionName")?);
        let seconds = input.number("DurationSeconds", 900, 43_200)?.unwrap_or(3_600) as u64;
        let ["arn", partition, "iam", "", account, resource] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else {
            return Err(ApiError::validation(format!("{arn} is invalid")));
        };
        let account = AccountId::parse(account)?;
        let role = resource.rsplit('/').next().unwrap_or(resource);
        if partition != caller.partition()
            || !resource.starts_with("role/")
            || !self.state.organization.is_usable(account)
            || !self.has_role(account, role)
        {
            let message = format!("User: {user} is not authorized to perform: sts:AssumeRole on resource: {arn}");
            return Err(ApiError::new("AccessDenied", message));
        }
        // An SDK checks the expiry against its own clock, which may be the real one or the simulated one.
        let expiry = self.reported_now().max(crate::clock::wall_clock()) + seconds * 1_000;
        Ok(json!({
            "Credentials": {
                "AccessKeyId": session_key_for(account),
                "SecretAccessKey": "simulated",
                "SessionToken": "simulated",
                "Expiration": timestamp(expiry),
            },
            "AssumedRoleUser": {
                "Arn": format!("arn:{partition}:sts::{account}:assumed-role/{role}/{session}"),
                "AssumedRoleId": format!("AROASIMULATED:{session}"),
            },
        }))
    }
}
