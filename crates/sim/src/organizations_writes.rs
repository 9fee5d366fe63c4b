//! The everyday calls that change an organization. Auto-deployment follows them.

use std::collections::BTreeMap;

use crate::AccountState;
use crate::error::{ApiError, Result};
use crate::ids::AccountId;
use crate::organization::{Account, OuId, unknown_account, unknown_ou, unknown_parent, unknown_target};
use crate::organizations_api::invalid_input;
use crate::wire::Input;
use crate::world::{Caller, World};

pub(crate) const REQUEST_PREFIX: &str = "car-";
/// The id of every request for an account whose address another has.
pub(crate) const EMAIL_TAKEN: &str = "car-emailtaken";
/// OUs below the root.
const MAX_DEPTH: usize = 5;

pub(crate) enum Created {
    /// With the request's id.
    Account(String),
    Ou(OuId),
}

impl World {
    pub fn write_organization(&mut self, caller: Caller, action: &str, input: Input) -> Result<Option<Created>> {
        if caller.account != self.state.organization.management {
            return Err(ApiError::new("AccessDeniedException", "You don't have permissions to access this resource."));
        }
        match action {
            "CreateAccount" => return self.create_account(input).map(|id| Some(Created::Account(id))),
            "CreateOrganizationalUnit" => return self.create_ou(input).map(|id| Some(Created::Ou(id))),
            "DeleteOrganizationalUnit" => self.delete_ou(field(input, "OrganizationalUnitId")?)?,
            "MoveAccount" => self.move_between(input)?,
            "CloseAccount" => self.close_account(self.member(input)?)?,
            "RemoveAccountFromOrganization" => self.remove_account(self.member(input)?)?,
            "TagResource" => self.tags_of(field(input, "ResourceId")?)?.extend(tags(input)?),
            "UntagResource" => {
                let keys = input.texts("TagKeys").unwrap_or_default();
                self.tags_of(field(input, "ResourceId")?)?.retain(|key, _| !keys.contains(&key.as_str()));
            }
            _ => return Err(ApiError::not_simulated(action)),
        }
        Ok(None)
    }

    pub fn move_account(&mut self, id: AccountId, to: &OuId) -> Result<()> {
        let account = self.state.organization.remove(id)?;
        let from = account.parent.clone();
        self.state.organization.insert(id, Account { parent: to.clone(), ..account });
        self.auto_deploy(id, Some(&from), Some(to));
        Ok(())
    }

    pub fn remove_account(&mut self, id: AccountId) -> Result<()> {
        let account = self.state.organization.remove(id)?;
        self.state.organization.delegated_administrators.remove(&id);
        self.auto_deploy(id, Some(&account.parent), None);
        Ok(())
    }

    fn create_account(&mut self, input: Input) -> Result<String> {
        let (name, email, tags) = (field(input, "AccountName")?.to_owned(), field(input, "Email")?, tags(input)?);
        let organization = &mut self.state.organization;
        if organization.accounts.values().any(|account| account.email.as_deref() == Some(email)) {
            return Ok(EMAIL_TAKEN.to_owned());
        }
        let (id, root, email) = (organization.free_account_id(), organization.root.clone(), Some(email.to_owned()));
        organization.insert(id, Account { name, parent: root.clone(), state: AccountState::Active, tags, email });
        self.auto_deploy(id, None, Some(&root));
        Ok(format!("{REQUEST_PREFIX}{id}"))
    }

    fn create_ou(&mut self, input: Input) -> Result<OuId> {
        let (name, tags) = (field(input, "Name")?, tags(input)?);
        let parent = self.ou_with_id(field(input, "ParentId")?).ok_or_else(unknown_parent)?;
        let organization = &mut self.state.organization;
        if organization.child(&parent, name).is_some() {
            return Err(ApiError::new(
                "DuplicateOrganizationalUnitException",
                "An OU with the same name already exists.",
            ));
        }
        if organization.lineage(&parent).count() > MAX_DEPTH {
            return Err(ApiError::new("ConstraintViolationException", "You cannot nest OUs more than five deep."));
        }
        let id = organization.ensure_child(&parent, name);
        self.tags_of(&id)?.extend(tags);
        Ok(id)
    }

    fn delete_ou(&mut self, id: &str) -> Result<()> {
        let organization = &mut self.state.organization;
        let ou = organization.ous.get(id).filter(|ou| ou.parent.is_some()).ok_or_else(|| unknown_ou(id))?;
        if !ou.children.is_empty() || !ou.members.is_empty() {
            return Err(ApiError::new("OrganizationalUnitNotEmptyException", "The OU holds accounts or other OUs."));
        }
        organization.remove_ou(id);
        Ok(())
    }

    fn move_between(&mut self, input: Input) -> Result<()> {
        let id = AccountId::parse(field(input, "AccountId")?).map_err(invalid_input)?;
        let parent = self.state.organization.parent_of(id).ok_or_else(unknown_account)?;
        let missing = |code: &str| ApiError::new(code, "We can't find that parent of the account.");
        let to = self.ou_with_id(field(input, "DestinationParentId")?);
        let to = to.ok_or_else(|| missing("DestinationParentNotFoundException"))?;
        if *parent == to {
            return Err(ApiError::new("DuplicateAccountException", "That account is already in the destination."));
        }
        if **parent != *field(input, "SourceParentId")? {
            return Err(missing("SourceParentNotFoundException"));
        }
        self.move_account(id, &to)
    }

    /// It stays in its OU, and its instances stay in their sets.
    fn close_account(&mut self, id: AccountId) -> Result<()> {
        let account = self.state.organization.accounts.get_mut(&id).ok_or_else(unknown_account)?;
        if std::mem::replace(&mut account.state, AccountState::Closed) == AccountState::Closed {
            return Err(ApiError::new("AccountAlreadyClosedException", "The account is already closed."));
        }
        Ok(())
    }

    /// The account that the call names, which may not be the management account.
    fn member(&self, input: Input) -> Result<AccountId> {
        let id = AccountId::parse(field(input, "AccountId")?).map_err(invalid_input)?;
        if id == self.state.organization.management {
            return Err(ApiError::new("ConstraintViolationException", "You cannot do that to the management account."));
        }
        Ok(id)
    }

    fn ou_with_id(&self, id: &str) -> Option<OuId> {
        self.state.organization.ous.get_key_value(id).map(|(id, _)| id.clone())
    }

    fn tags_of(&mut self, resource: &str) -> Result<&mut BTreeMap<String, String>> {
        let organization = &mut self.state.organization;
        let tags = match AccountId::parse(resource) {
            Ok(id) => organization.accounts.get_mut(&id).map(|account| &mut account.tags),
            Err(_) => organization.ous.get_mut(resource).map(|ou| &mut ou.tags),
        };
        tags.ok_or_else(unknown_target)
    }
}

fn field<'a>(input: Input<'a>, key: &str) -> Result<&'a str> {
    input.required(key).map_err(invalid_input)
}

fn tags(input: Input) -> Result<BTreeMap<String, String>> {
    let pair = |tag| Ok((field(tag, "Key")?.to_owned(), field(tag, "Value")?.to_owned()));
    input.list("Tags").into_iter().flatten().map(pair).collect()
}
