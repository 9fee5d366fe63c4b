//! From a declared value to the value that is wanted.

use std::collections::BTreeMap;

use stackfleet_template::Template;

use super::desired::{HiddenValue, Wanted, is_no_echo};
use super::select::not_in_organization;
use super::validate::check_text;
use crate::diagnostic::Problem;
use crate::model::{Account, AccountId, Cell, Directory, OutputRef, Piece, Secret, SsmKind, SsmValue, ValueSpec};

/// Each output that is used, `None` while it is known only after apply, or why it cannot be had.
pub type Outputs = BTreeMap<OutputRef, Result<Option<Secret>, Problem>>;

pub(super) struct ValueResolver<'a> {
    pub template: &'a Template,
    pub directory: &'a Directory,
    pub outputs: &'a Outputs,
}

pub(super) fn varies_by_account(value: &ValueSpec) -> bool {
    matches!(value, ValueSpec::AccountTag { .. } | ValueSpec::PerAccount(_))
}

pub(super) fn varies_by_instance(value: &ValueSpec) -> bool {
    matches!(value, ValueSpec::Output(output) if output.differs_by_instance())
}

impl ValueResolver<'_> {
    /// The output that this instance takes for the value, if it is one of its own and is not among `outputs`.
    pub fn unlinked(&self, value: &ValueSpec, cell: &Cell) -> Option<OutputRef> {
        let ValueSpec::Output(output) = value else { return None };
        output.of(Some(cell)).filter(|own| output.differs_by_instance() && !self.outputs.contains_key(own))
    }

    /// `cell` is `None` for the set's own parameters.
    pub fn resolve(&self, key: &str, value: &ValueSpec, cell: Option<&Cell>) -> Result<Wanted, Problem> {
        let account = cell.map(|cell| cell.account);
        let only_in_overrides = |how| {
            Problem::new(format!("parameter {key} of the set cannot differ by {how}"))
                .hint("move it to a target's overrides")
        };
        let text = match (value, account) {
            (ValueSpec::Previous, _) => return Ok(Wanted::Previous),
            (ValueSpec::Env { name, value, version }, _) if is_no_echo(self.template, key) => {
                let variable = Some(name.clone());
                // A pipeline gives an undefined secret as an empty variable.
                let value = value.clone().filter(|value| !value.expose().trim().is_empty());
                return Ok(Wanted::Hidden(HiddenValue { variable, version: *version, deployed_version: None, value }));
            }
            (ValueSpec::Env { name, value, .. }, _) => value.clone().ok_or_else(|| {
                Problem::new(format!("the environment variable {name}, for parameter {key}, is not set"))
                    .hint("set it: the parameter is not NoEcho, so its value is compared")
            })?,
            (ValueSpec::Text(text), _) => text.clone(),
            (ValueSpec::Ssm(source), _) => return self.ssm(key, source),
            (ValueSpec::AccountId(named), _) => Secret::new(self.directory.find_account(named)?.to_string()),
            (ValueSpec::Output(output), _) => {
                let output = output.of(cell).ok_or_else(|| only_in_overrides("instance"))?;
                match self.outputs.get(&output).cloned().transpose()?.flatten() {
                    Some(text) => text,
                    None => return Ok(Wanted::Pending(output)),
                }
            }
            (ValueSpec::AccountTag { key: tag, default }, Some(id)) => self.tag(id, tag, default.as_ref())?,
            (ValueSpec::PerAccount(pieces), Some(id)) => {
                Secret::new(pieces.iter().map(|piece| self.piece(piece, id)).collect::<Result<String, Problem>>()?)
            }
            (ValueSpec::AccountTag { .. } | ValueSpec::PerAccount(_), None) => {
                return Err(only_in_overrides("account"));
            }
        };
        check_text(self.template, key, text.expose()).map_err(|mut problem| {
            if let Some(id) = account.filter(|_| varies_by_account(value) || varies_by_instance(value)) {
                problem.message = format!("in account {id}, {}", problem.message);
            }
            problem
        })?;
        Ok(if is_no_echo(self.template, key) {
            Wanted::Hidden(HiddenValue { value: Some(text), ..HiddenValue::default() })
        } else {
            Wanted::Visible(text.expose().to_owned())
        })
    }

    fn ssm(&self, key: &str, SsmValue { name, deployed_version, answer }: &SsmValue) -> Result<Wanted, Problem> {
        let unread = || Err(Problem::internal(format!("the SSM parameter {name} was not read")));
        let parameter = answer.clone().unwrap_or_else(unread)?;
        let is_hidden = is_no_echo(self.template, key);
        if parameter.kind == SsmKind::SecureString && !is_hidden {
            return Err(Problem::new(format!("{name} is a SecureString, and parameter {key} would show it"))
                .hint(format!("mark {key} NoEcho in the template")));
        }
        check_text(self.template, key, parameter.value.expose()).map_err(|problem| Problem {
            message: format!("from the SSM parameter {name}, {}", problem.message),
            ..problem
        })?;
        if !is_hidden {
            return Ok(Wanted::Visible(parameter.value.expose().to_owned()));
        }
        Ok(Wanted::Hidden(HiddenValue {
            variable: Some(format!("ssm:{name}")),
            version: Some(parameter.version),
            deployed_version: *deployed_version,
            value: Some(parameter.value),
        }))
    }

    fn account(&self, id: AccountId) -> Result<&Account, Problem> {
        self.directory.accounts.get(&id).ok_or_else(|| not_in_organization(id))
    }

    fn tag(&self, id: AccountId, tag: &str, default: Option<&Secret>) -> Result<Secret, Problem> {
        let account = self.account(id)?;
        let value = account.tags.as_ref().and_then(|tags| tags.get(tag));
        value.map(Secret::new).or_else(|| default.cloned()).ok_or_else(|| {
            Problem::new(format!("account {id} ({}) has no tag {tag:?}", account.name))
                .hint("tag the account in AWS Organizations, or give account_tag a default")
        })
    }

    fn piece(&self, piece: &Piece, id: AccountId) -> Result<String, Problem> {
        Ok(match piece {
            Piece::Text(text) => text.expose().to_owned(),
            Piece::AccountId => id.to_string(),
            Piece::AccountName => self.account(id)?.name.clone(),
        })
    }
}
