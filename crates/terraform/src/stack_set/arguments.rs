//! A configuration or a state, checked and typed.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{
    Admin, CallAs, DeleteScope, Forced, OnFailure, Options, OtherOverrides, Ownership, Region, SetName, SetSpec,
    Waivers,
};
use stackfleet_manifest::parse_warning_code;

use super::{definition, targets, waves};
use crate::operations::Operations;
use crate::plugin::{Diagnostics, Field, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Share {
    Full,
    Shared,
    Attached,
}

impl Share {
    const NAMES: [(&str, Self); 3] = [("full", Self::Full), ("shared", Self::Shared), ("attached", Self::Attached)];

    /// `None` while it is unknown, and if it is wrong.
    pub fn of(resource: &Field, diagnostics: &mut Diagnostics) -> Option<Self> {
        let ownership = resource.get("ownership");
        if ownership.value.is_null() { Some(Self::Full) } else { ownership.one_of(&Self::NAMES, diagnostics) }
    }
}

/// Whatever is unknown is left out, and an unknown value keeps what AWS holds. So act only on what is known.
pub struct Arguments {
    /// `None` after a move from a state that did not hold it.
    pub home: Option<Region>,
    pub call_as: CallAs,
    pub share: Share,
    /// Without the accounts that files list.
    pub spec: SetSpec,
    /// For each target.
    pub account_files: Vec<Option<String>>,
    pub admin: Admin,
    pub options: Options,
    pub operations: Operations,
}

impl Arguments {
    /// The write-only arguments come from `config`, which is null for a state.
    pub fn of(value: &Value, config: &Value) -> Result<Self, Problems> {
        Diagnostics::strictly(|found| Self::read(value, config, found))
    }

    /// Reports every fault, even when the set's name is unknown and there is thus no result.
    pub fn read(value: &Value, config: &Value, diagnostics: &mut Diagnostics) -> Option<Self> {
        let resource = Field::root(value);
        let name: Option<SetName> = resource.get("name").parse(diagnostics);
        let home = resource.get("region").parse(diagnostics);
        let call_as = resource.get("call_as").one_of(&CallAs::API_NAMES, diagnostics).unwrap_or_default();
        let share = Share::of(&resource, diagnostics);
        let (definition, depends_on) = match share {
            Some(Share::Attached) => {
                definition::refuse(&resource, diagnostics);
                (None, Vec::new())
            }
            _ => (
                Some(definition::read(&resource, config, diagnostics)),
                definition::deployed_first(&resource, diagnostics),
            ),
        };
        let (targets, account_files) = targets::read(&resource, config, share, diagnostics);
        let delete_scope = match share {
            _ if targets.is_empty() => DeleteScope::Nothing,
            Some(Share::Full) => DeleteScope::Everything,
            Some(Share::Shared | Share::Attached) => DeleteScope::SelectedAccounts,
            None => DeleteScope::Nothing,
        };
        let (holds, waves) = (targets::holds(&resource, diagnostics), waves::read(&resource, diagnostics));
        let [refuse, allow]: [BTreeSet<_>; 2] =
            ["refuse", "allow"].map(|name| resource.get(name).parse_all_with(parse_warning_code, diagnostics));
        let on_failure = resource
            .get("on_failure")
            .one_of(&[("halt", OnFailure::Halt), ("rollback", OnFailure::Rollback)], diagnostics);
        let operations = Operations::read(&resource, diagnostics);
        let spec = SetSpec {
            ownership: Ownership { definition, delete_scope, other_overrides: OtherOverrides::Cleared },
            targets,
            holds,
            waves,
            depends_on,
            refuse,
            on_failure: on_failure.unwrap_or(OnFailure::Halt),
            preferences: operations.preferences.clone(),
            retain_stacks: operations.retain_stacks,
            protect: operations.protect,
            ..SetSpec::new(name?)
        };
        let options = Options {
            only: vec![spec.name.to_string()],
            allow,
            waivers: Waivers {
                all_at_once: resource.get("all_at_once").is_true(),
                no_waves: resource.get("no_waves").is_true(),
                allow_replace: operations.allow_replace,
                ..Waivers::default()
            },
            forced: Forced { detach_stuck: operations.detach_stuck, ..Forced::default() },
            ..Options::default()
        };
        let admin = Admin {
            template_bucket: resource.get("template_bucket").given(),
            read_role: resource.get("read_role").given(),
            ..Admin::default()
        };
        Some(Self { home, call_as, share: share?, spec, account_files, admin, options, operations })
    }
}
