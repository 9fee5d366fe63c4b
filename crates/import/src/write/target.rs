//! Writes one target, and the accounts and OUs in it.

use std::collections::BTreeSet;

use stackfleet_core::model::{AccountId, Directory, OuId, Region};

use super::cover::Block;
use super::layers::Overrides;
use super::selections::ou_reference;
use super::yaml::{Yaml, comment};

/// Longer lists of accounts go several to a line, without their names.
const MAX_NAMED_ACCOUNTS: usize = 20;

pub fn write_target(yaml: &mut Yaml, directory: &Directory, (selection, regions): &Block, overrides: &Overrides) {
    let labels = |ous: &BTreeSet<OuId>| ous.iter().map(|ou| ou_label(directory, ou)).collect::<BTreeSet<_>>();
    yaml.start_element();
    yaml.list(4, "ous", labels(&selection.ous));
    write_accounts(yaml, directory, "accounts", &selection.accounts);
    yaml.list(4, "exclude_ous", labels(&selection.exclude_ous));
    write_accounts(yaml, directory, "exclude_accounts", &selection.exclude_accounts);
    yaml.list(4, "regions", regions.iter().map(Region::as_str));
    yaml.map(4, "overrides", overrides.clone());
}

/// By id, since names can change and need not be unique.
pub fn write_accounts(yaml: &mut Yaml, directory: &Directory, key: &str, accounts: &BTreeSet<AccountId>) {
    let name = |id: &AccountId| directory.accounts.get(id).map(|account| comment(&account.name));
    if accounts.len() > MAX_NAMED_ACCOUNTS || accounts.iter().all(|id| name(id).is_none()) {
        return yaml.list(4, key, accounts.iter().map(AccountId::to_string));
    }
    let elements = accounts.iter().map(|id| format!("\"{id}\"{}", name(id).unwrap_or_default()));
    yaml.block_list(4, key, elements.collect());
}

pub fn ou_label(directory: &Directory, ou: &OuId) -> String {
    ou_reference(directory, ou).to_string()
}
