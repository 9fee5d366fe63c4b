//! Organizations: who may call it, and the calls that read.

use std::ops::Bound;

use serde_json::{Value, json};

use crate::clock::EPOCH;
use crate::error::{ApiError, Result};
use crate::ids::AccountId;
use crate::log::is_write;
use crate::organization::{Organization, Ou, OuId, unknown_account, unknown_ou, unknown_parent, unknown_target};
use crate::organizations_writes::{Created, EMAIL_TAKEN, REQUEST_PREFIX};
use crate::wire::{self, Input, page};
use crate::world::{Caller, World};
use crate::{AccountState, Origin, Service};

const STACKSETS_PRINCIPAL: &str = "member.org.stacksets.cloudformation.amazonaws.com";

impl World {
    pub fn organizations(&mut self, caller: Caller, action: &str, input: Input) -> Result<Value> {
        let limited = self.quotas.organizations_rate_limits && caller.origin == Origin::Client;
        if limited && !self.rate_limits.admit(caller.account, action, self.reported_now()) {
            return Err(wire::throttling(Service::Organizations));
        }
        let size = self.page_size(caller, input, "MaxResults", 20).map_err(invalid_input)?;
        let organization = &self.state.organization;
        if !organization.accounts.contains_key(&caller.account) {
            let message = "Your account is not a member of an organization.";
            return Err(ApiError::new("AWSOrganizationsNotInUseException", message));
        }
        let may_read = caller.account == organization.management
            || organization.delegated_administrators.contains(&caller.account)
            || action == "DescribeOrganization";
        if !may_read {
            return Err(ApiError::new("AccessDeniedException", "You don't have permissions to access this resource."));
        }
        let created = if is_write(action) { self.write_organization(caller, action, input)? } else { None };
        let reader = Reader { organization: &self.state.organization, partition: caller.partition(), input, size };
        match created {
            Some(Created::Account(request_id)) => reader.creation_status(&request_id),
            Some(Created::Ou(id)) => Ok(json!({"OrganizationalUnit": reader.ou(&id)})),
            None if is_write(action) => Ok(json!({})),
            None => reader.answer(action),
        }
    }
}

pub(crate) fn invalid_input(error: ApiError) -> ApiError {
    ApiError::new("InvalidInputException", error.message)
}

struct Reader<'a> {
    organization: &'a Organization,
    partition: &'a str,
    input: Input<'a>,
    size: usize,
}

impl Reader<'_> {
    fn answer(&self, action: &str) -> Result<Value> {
        let Organization { id, root, management, accounts, .. } = self.organization;
        let account = |id: &AccountId| self.account(*id);
        Ok(match action {
            "DescribeOrganization" => json!({"Organization": {
                "Id": id,
                "Arn": format!("arn:{}:organizations::{management}:organization/{id}", self.partition),
                "FeatureSet": "ALL",
                "AvailablePolicyTypes": [],
                "MasterAccountId": management.to_string(),
                "MasterAccountArn": self.arn("account", management),
                "MasterAccountEmail": format!("{management}@example.com"),
            }}),
            "ListRoots" => self.list("Roots", [root].into_iter(), |id| self.ou(id)),
            "ListAccounts" => self.list("Accounts", accounts.range(self.first_account()?..).map(|(id, _)| id), account),
            "ListAccountsForParent" => self.list("Accounts", self.members()?, account),
            "ListOrganizationalUnitsForParent" => self.list("OrganizationalUnits", self.children()?, |id| self.ou(id)),
            "ListChildren" => match self.field("ChildType")? {
                "ACCOUNT" => {
                    self.list("Children", self.members()?, |id| json!({"Id": id.to_string(), "Type": "ACCOUNT"}))
                }
                _ => self.list("Children", self.children()?, |id| json!({"Id": id, "Type": "ORGANIZATIONAL_UNIT"})),
            },
            "ListParents" => self.list(
                "Parents",
                [self.parent_of_child()?].into_iter(),
                |id| json!({"Id": id, "Type": if id == root { "ROOT" } else { "ORGANIZATIONAL_UNIT" }}),
            ),
            "DescribeAccount" => {
                let id = AccountId::parse(self.field("AccountId")?).map_err(invalid_input)?;
                accounts.get(&id).ok_or_else(unknown_account)?;
                json!({"Account": self.account(id)})
            }
            "DescribeOrganizationalUnit" => {
                let id = self.field("OrganizationalUnitId")?;
                let (id, _) = self.organization.ous.get_key_value(id).ok_or_else(|| unknown_ou(id))?;
                json!({"OrganizationalUnit": self.ou(id)})
            }
            "DescribeCreateAccountStatus" => self.creation_status(self.field("CreateAccountRequestId")?)?,
            "ListAWSServiceAccessForOrganization" => {
                let enabled = json!({"ServicePrincipal": STACKSETS_PRINCIPAL, "DateEnabled": EPOCH / 1_000});
                json!({"EnabledServicePrincipals": Vec::from_iter(self.organization.trusted_access.then_some(enabled))})
            }
            "ListTagsForResource" => self.tags()?,
            "ListDelegatedAdministrators" => {
                let ours = self.input.text("ServicePrincipal").is_none_or(|name| name == STACKSETS_PRINCIPAL);
                let administrators = self.organization.delegated_administrators.range(self.first_account()?..);
                self.list("DelegatedAdministrators", administrators.filter(|_| ours), account)
            }
            _ => return Err(ApiError::not_simulated(action)),
        })
    }

    fn list<T: ToString>(&self, key: &str, items: impl Iterator<Item = T>, render: impl FnMut(T) -> Value) -> Value {
        let (items, next) = page(items, self.size, T::to_string, render);
        json!({key: items, "NextToken": next})
    }

    fn field(&self, key: &str) -> Result<&str> {
        self.input.required(key).map_err(invalid_input)
    }

    fn token(&self) -> &str {
        self.input.text("NextToken").unwrap_or_default()
    }

    fn first_account(&self) -> Result<AccountId> {
        let invalid = |_| ApiError::new("InvalidInputException", "You specified an invalid value for nextToken.");
        if self.token().is_empty() { Ok(AccountId(0)) } else { AccountId::parse(self.token()).map_err(invalid) }
    }

    fn parent(&self) -> Result<&Ou> {
        self.organization.ous.get(self.field("ParentId")?).ok_or_else(unknown_parent)
    }

    fn members(&self) -> Result<impl Iterator<Item = &AccountId>> {
        Ok(self.parent()?.members.range(self.first_account()?..))
    }

    fn children(&self) -> Result<impl Iterator<Item = &OuId>> {
        Ok(self.parent()?.children.range::<str, _>((Bound::Included(self.token()), Bound::Unbounded)))
    }

    fn parent_of_child(&self) -> Result<&OuId> {
        let child = self.field("ChildId")?;
        let parent = match AccountId::parse(child) {
            Ok(account) => self.organization.parent_of(account),
            Err(_) => self.organization.ous.get(child).and_then(|ou| ou.parent.as_ref()),
        };
        let message = "We can't find an organizational unit (OU) or AWS account with the ChildId that you specified.";
        parent.ok_or_else(|| ApiError::new("ChildNotFoundException", message))
    }

    fn tags(&self) -> Result<Value> {
        let resource = self.field("ResourceId")?;
        let account = AccountId::parse(resource).ok().and_then(|id| self.organization.accounts.get(&id));
        let tags = account.map(|account| &account.tags).or(self.organization.ous.get(resource).map(|ou| &ou.tags));
        let tags = tags.ok_or_else(unknown_target)?;
        let keys = tags.keys().filter(|key| key.as_str() >= self.token());
        Ok(self.list("Tags", keys, |key| json!({"Key": key, "Value": tags.get(key)})))
    }

    /// An account is made at once, and its request's id tells which it is.
    fn creation_status(&self, request_id: &str) -> Result<Value> {
        let id = request_id.strip_prefix(REQUEST_PREFIX).and_then(|id| AccountId::parse(id).ok());
        let status = match id.and_then(|id| self.organization.accounts.get_key_value(&id)) {
            Some((id, account)) => {
                json!({"Id": request_id, "State": "SUCCEEDED", "AccountId": id.to_string(), "AccountName": account.name})
            }
            None if request_id == EMAIL_TAKEN => {
                json!({"Id": request_id, "State": "FAILED", "FailureReason": "EMAIL_ALREADY_EXISTS"})
            }
            None => return Err(ApiError::new("CreateAccountStatusNotFoundException", "We can't find that request.")),
        };
        Ok(json!({"CreateAccountStatus": status}))
    }

    fn arn(&self, kind: &str, id: impl std::fmt::Display) -> String {
        let Organization { id: organization, management, .. } = self.organization;
        format!("arn:{}:organizations::{management}:{kind}/{organization}/{id}", self.partition)
    }

    fn ou(&self, id: &OuId) -> Value {
        let kind = if *id == self.organization.root { "root" } else { "ou" };
        json!({"Id": id, "Arn": self.arn(kind, id), "Name": self.organization.ous.get(id).map(|ou| &ou.name)})
    }

    fn account(&self, id: AccountId) -> Value {
        let state = self.organization.state_of(id);
        let email = self.organization.accounts.get(&id).and_then(|account| account.email.clone());
        json!({
            "Id": id.to_string(),
            "Arn": self.arn("account", id),
            "Name": self.organization.accounts.get(&id).map(|account| &account.name),
            "Email": email.unwrap_or_else(|| format!("{id}@example.com")),
            "State": state,
            // The older field has fewer values.
            "Status": match state {
                AccountState::Closed | AccountState::PendingActivation => AccountState::Suspended,
                other => other,
            },
            "JoinedMethod": "CREATED",
            "JoinedTimestamp": EPOCH / 1_000,
        })
    }
}
