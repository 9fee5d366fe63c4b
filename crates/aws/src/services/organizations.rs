//! AWS Organizations, read only.

use std::collections::BTreeMap;

use async_trait::async_trait;
use aws_sdk_organizations::{Client, types as sdk};
use aws_types::request_id::RequestId;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Account, AccountId, Organization, OuId};
use stackfleet_engine::cloud::{CloudResult, Organizations};

use crate::Aws;
use crate::call::{Action, Answer, Service, unless_missing};
use crate::services::replies::{parsed, required};

const PAGE_SIZE: i32 = 20;

fn action<'a>(name: &'static str, subject: &'a str) -> Action<'a> {
    Action { service: Service::Organizations, name, subject }
}

impl Aws {
    fn organizations(&self) -> &Client {
        self.0.organizations.get_or_init(|| Client::new(&self.0.config))
    }
}

#[async_trait]
impl Organizations for Aws {
    async fn organization(&self) -> CloudResult<Organization> {
        let action = action("DescribeOrganization", "");
        let reply = self.0.caller.call(action, || self.organizations().describe_organization().send()).await?;
        let read = |organization: sdk::Organization| -> Result<_, Problem> {
            let management_account = parsed(organization.master_account_id, "management account")?;
            Ok(Organization { id: required(organization.id, "id")?, management_account })
        };
        let organization = reply.organization.ok_or_else(|| action.bad_reply("it holds no organization"))?;
        read(organization).map_err(|problem| action.bad_reply(problem.message))
    }

    async fn root(&self) -> CloudResult<OuId> {
        let (action, mut roots) = (action("ListRoots", ""), Vec::new());
        let send = |token| self.organizations().list_roots().set_next_token(token).send();
        let paging = self.0.caller.pages(action, send, |page| {
            for root in page.roots.into_iter().flatten() {
                roots.push(parsed(root.id, "id")?);
            }
            Ok(page.next_token)
        });
        paging.await?;
        let [root] = roots.try_into().map_err(|_| action.bad_reply("it does not hold exactly one root"))?;
        Ok(root)
    }

    async fn child_ous(&self, parent: &OuId) -> CloudResult<Vec<(OuId, String)>> {
        let request = self.organizations().list_organizational_units_for_parent().parent_id(parent.as_str());
        let mut ous = Vec::new();
        let send = |token| request.clone().max_results(PAGE_SIZE).set_next_token(token).send();
        let paging = self.0.caller.pages(action("ListOrganizationalUnitsForParent", parent.as_str()), send, |page| {
            for ou in listed(page.organizational_units, &page.next_token)? {
                ous.push((parsed(ou.id, "id")?, required(ou.name, "name")?));
            }
            Ok(page.next_token)
        });
        paging.await?;
        Ok(ous)
    }

    async fn child_accounts(&self, parent: &OuId) -> CloudResult<Vec<(AccountId, Account)>> {
        let request = self.organizations().list_accounts_for_parent().parent_id(parent.as_str());
        let mut accounts = Vec::new();
        let send = |token| request.clone().max_results(PAGE_SIZE).set_next_token(token).send();
        let paging = self.0.caller.pages(action("ListAccountsForParent", parent.as_str()), send, |page| {
            add_accounts(&mut accounts, listed(page.accounts, &page.next_token)?).map(|()| page.next_token)
        });
        paging.await?;
        Ok(accounts)
    }

    async fn all_accounts(&self) -> CloudResult<Vec<(AccountId, Account)>> {
        let mut accounts = Vec::new();
        let send = |token| self.organizations().list_accounts().max_results(PAGE_SIZE).set_next_token(token).send();
        let paging = self.0.caller.pages(action("ListAccounts", ""), send, |page| {
            add_accounts(&mut accounts, listed(page.accounts, &page.next_token)?).map(|()| page.next_token)
        });
        paging.await?;
        Ok(accounts)
    }

    async fn account(&self, id: AccountId) -> CloudResult<Option<Account>> {
        Ok(self.describe_account(id).await?.map(account))
    }

    async fn account_state(&self, id: AccountId) -> CloudResult<Option<String>> {
        Ok(self.describe_account(id).await?.as_ref().and_then(state).map(str::to_owned))
    }

    async fn parent(&self, child: &str) -> CloudResult<Option<OuId>> {
        let action = action("ListParents", child);
        let request = self.organizations().list_parents().child_id(child);
        let send = |token| {
            let sending = request.clone().set_next_token(token).send();
            async {
                let reply = sending.await;
                let request_id = reply.request_id().map(String::from);
                let page = unless_missing(reply.map_err(Into::into), &["ChildNotFound", "AccountNotFound"]);
                page.map(|value| Answer { value, request_id })
            }
        };
        let (mut parents, mut is_member) = (Vec::new(), true);
        let paging = self.0.caller.pages(action, send, |page| {
            let Some(page) = page.value else {
                is_member = false;
                return Ok(None);
            };
            for parent in page.parents.into_iter().flatten() {
                parents.push(parsed(parent.id, "id")?);
            }
            Ok(page.next_token)
        });
        paging.await?;
        match <[OuId; 1]>::try_from(parents) {
            _ if !is_member => Ok(None),
            Ok([parent]) => Ok(Some(parent)),
            Err(_) => Err(action.bad_reply("it does not hold exactly one parent")),
        }
    }

    async fn account_tags(&self, account: AccountId) -> CloudResult<BTreeMap<String, String>> {
        let (id, mut tags) = (account.to_string(), BTreeMap::new());
        let send = |token| self.organizations().list_tags_for_resource().resource_id(&id).set_next_token(token).send();
        let paging = self.0.caller.pages(action("ListTagsForResource", &id), send, |page| {
            tags.extend(page.tags.into_iter().flatten().map(|tag| (tag.key, tag.value)));
            Ok(page.next_token)
        });
        paging.await?;
        Ok(tags)
    }
}

/// Any JSON object passes the SDK for a page, and an OU that only seems empty would lose its stacks.
fn listed<T>(list: Option<Vec<T>>, next_token: &Option<String>) -> Result<Vec<T>, Problem> {
    list.or_else(|| next_token.as_ref().map(|_| Vec::new())).ok_or_else(|| Problem::new("it holds no list"))
}

fn add_accounts(accounts: &mut Vec<(AccountId, Account)>, page: Vec<sdk::Account>) -> Result<(), Problem> {
    for mut member in page {
        accounts.push((parsed(member.id.take(), "id")?, account(member)));
    }
    Ok(())
}

impl Aws {
    async fn describe_account(&self, id: AccountId) -> CloudResult<Option<sdk::Account>> {
        let id = id.to_string();
        let action = action("DescribeAccount", &id);
        let send = || self.organizations().describe_account().account_id(&id).send();
        let reply = unless_missing(self.0.caller.try_call(action, send).await, &["AccountNotFound"]);
        let Some(reply) = reply.map_err(|fault| fault.report(action))? else { return Ok(None) };
        reply.account.map(Some).ok_or_else(|| action.bad_reply("it holds no account"))
    }
}

fn state(account: &sdk::Account) -> Option<&str> {
    let state = account.state.as_ref().map(sdk::AccountState::as_str);
    state.or(account.status.as_ref().map(sdk::AccountStatus::as_str))
}

/// A state that we do not know counts as active: a failed deployment is seen, and a skipped one may not be.
fn account(account: sdk::Account) -> Account {
    let active = !matches!(state(&account), Some("PENDING_ACTIVATION" | "SUSPENDED" | "PENDING_CLOSURE" | "CLOSED"));
    Account { name: account.name.unwrap_or_default(), active, parent: None, tags: None }
}
