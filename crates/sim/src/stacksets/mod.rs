//! CloudFormation StackSets.

mod auto_deployment;
mod blueprints;
mod cells;
mod claims;
pub(crate) mod definition;
mod echo;
mod instances;
pub(crate) mod member_stack;
pub(crate) mod model;
pub(crate) mod operation;
pub(crate) mod preferences;
pub(crate) mod provisioning;
mod read_instances;
mod read_operations;
mod read_sets;
mod resource_drifts;
mod rival;
mod rollout;
mod schedule;
mod sets;
mod stack_events;
mod stacks;
mod targets;

use serde_json::{Value, json};

use crate::Origin;
use crate::error::{ApiError, Result};
use crate::ids::AccountId;
use crate::wire::Input;
use crate::world::{Caller, World};

impl World {
    pub fn cloudformation(&mut self, caller: Caller, action: &str, input: Input) -> Result<Value> {
        if is_delegated(input) && caller.origin == Origin::Client && self.faults.delegate_check_fails() {
            return Err(ApiError::validation("Failed to check account is Delegated Administrator"));
        }
        match action {
            "CreateStackSet" => self.create_set(caller, input),
            "DeleteStackSet" => self.delete_set(caller, input),
            "DescribeStackSet" => self.describe_set(caller, input),
            "ListStackSets" => self.list_sets(caller, input),
            "ListStackSetAutoDeploymentTargets" => self.list_armed_targets(caller, input),
            "UpdateStackSet" => self.request_operation(caller, input, Self::update_set),
            "CreateStackInstances" => self.request_operation(caller, input, Self::create_instances),
            "UpdateStackInstances" => self.request_operation(caller, input, Self::update_instances),
            "DeleteStackInstances" => self.request_operation(caller, input, Self::delete_instances),
            "ImportStacksToStackSet" => self.request_operation(caller, input, Self::import_stacks),
            "DetectStackSetDrift" => self.request_operation(caller, input, Self::detect_drift),
            "StopStackSetOperation" => self.stop_operation(caller, input),
            "DescribeStackInstance" => self.describe_instance(caller, input),
            "ListStackInstances" => self.list_instances(caller, input),
            "ListStackInstanceResourceDrifts" => self.list_resource_drifts(caller, input),
            "DescribeStackSetOperation" => self.describe_operation(caller, input),
            "ListStackSetOperations" => self.list_operations(caller, input),
            "ListStackSetOperationResults" => self.list_results(caller, input),
            "GetTemplateSummary" | "ValidateTemplate" => self.template_summary(caller, input),
            "DescribeStacks" => self.describe_stacks(caller, input),
            "DescribeEvents" => self.describe_events(caller, input),
            "DescribeType" => self.describe_type(input),
            "DescribeOrganizationsAccess" => {
                self.owner(caller, input)?;
                Ok(json!({"Status": if self.state.organization.trusted_access { "ENABLED" } else { "DISABLED" }}))
            }
            "ActivateOrganizationsAccess" | "DeactivateOrganizationsAccess" => {
                self.check_management(caller.account)?;
                self.state.organization.trusted_access = action.starts_with("Activate");
                Ok(json!({}))
            }
            _ => Err(ApiError::not_simulated(action)),
        }
    }

    /// The account whose sets the call is about.
    fn owner(&self, caller: Caller, input: Input) -> Result<AccountId> {
        input.choice("CallAs", &["SELF", "DELEGATED_ADMIN"])?;
        if !is_delegated(input) {
            Ok(caller.account)
        } else if self.state.organization.delegated_administrators.contains(&caller.account) {
            Ok(self.state.organization.management)
        } else {
            Err(ApiError::validation("Account used is not a delegated administrator"))
        }
    }

    fn check_management(&self, account: AccountId) -> Result<()> {
        if account == self.state.organization.management {
            return Ok(());
        }
        Err(ApiError::validation("You must be the management account or a delegated administrator of an organization"))
    }

    fn check_trusted_access(&self) -> Result<()> {
        if self.state.organization.trusted_access {
            return Ok(());
        }
        Err(ApiError::validation("You must enable organizations access to operate a service managed stack set"))
    }

    /// The set that the call names. A deleted one is found only by its id or ARN.
    fn find_even_deleted(&self, caller: Caller, input: Input) -> Result<usize> {
        let (owner, name) = (self.owner(caller, input)?, input.required("StackSetName")?);
        let index = self.state.sets.iter().position(|set| set.is_at(owner, caller.region) && set.answers_to(name));
        let index = index.ok_or_else(|| set_not_found(name))?;
        if is_delegated(input) && !self.state.sets[index].service_managed {
            return Err(self_managed_as_delegate());
        }
        Ok(index)
    }

    fn find_set(&self, caller: Caller, input: Input) -> Result<usize> {
        let index = self.find_even_deleted(caller, input)?;
        if self.state.sets[index].deleted { Err(set_not_found(input.required("StackSetName")?)) } else { Ok(index) }
    }

    /// The earlier moment that this eventually consistent read shows, if the fault strikes.
    fn stale_moment(&mut self, caller: Caller) -> Option<crate::clock::Millis> {
        let stale = caller.origin == Origin::Client && self.faults.happens(self.faults.rates.stale_reads);
        stale.then(|| self.state.now.saturating_sub(crate::clock::millis(self.faults.rates.stale_for)))
    }
}

fn is_delegated(input: Input) -> bool {
    input.text("CallAs") == Some("DELEGATED_ADMIN")
}

fn self_managed_as_delegate() -> ApiError {
    ApiError::validation("You can only operate on SERVICE_MANAGED StackSets as a delegated administrator")
}

pub(crate) fn set_not_found(name: &str) -> ApiError {
    ApiError::new("StackSetNotFoundException", format!("StackSet {name} not found"))
}

pub(crate) fn instance_not_found(set: &model::StackSet, account: AccountId, region: &str) -> ApiError {
    let message = format!("Stack instance with [{}, {account}, {region}] not found", set.id);
    ApiError::new("StackInstanceNotFoundException", message)
}

fn exactly_one(first: &str, second: &str) -> ApiError {
    ApiError::validation(format!("Exactly one of {first} or {second} must be specified"))
}

fn invalid_token() -> ApiError {
    ApiError::validation("Invalid NextToken")
}

/// A NextToken that is a position in a list.
fn position(input: Input) -> Result<Option<usize>> {
    input.text("NextToken").map(|token| token.parse().map_err(|_| invalid_token())).transpose()
}

/// The value of each of the `allowed` filters.
fn filters<'a, const N: usize>(input: Input<'a>, allowed: [&str; N]) -> Result<[Option<&'a str>; N]> {
    let filters = input.list("Filters").unwrap_or_default();
    if filters.len() > N {
        return Err(ApiError::constraint("[...]", "filters", &format!("have length less than or equal to {N}")));
    }
    filters.iter().try_for_each(|filter| filter.choice("Name", &allowed).map(drop))?;
    Ok(allowed.map(|name| filters.iter().find(|filter| filter.text("Name") == Some(name))?.text("Values")))
}

/// An enum whose variants have AWS's spelling in `as_str` and when serialised.
macro_rules! wire_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $(#[serde(rename = $text)] $variant),*
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }
        }
    };
}
use wire_enum;
