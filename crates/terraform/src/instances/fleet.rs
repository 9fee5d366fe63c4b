//! One resource's cells in AWS, and the requests that it makes of the engine.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{Place, Problem, Problems};
use stackfleet_core::model::{
    AccountRef, Cell, Forced, Options, OtherOverrides, Ownership, Presence, Request, SetSpec, Target,
};
use stackfleet_core::report::CellReport;
use stackfleet_engine::Prepared;
use stackfleet_engine::cloud::SharedCloud;

use super::arguments::Arguments;
use super::scope::Scope;
use super::targets::DeclaredTargets;
use crate::plugin::Value;
use crate::session::Session;

/// AWS's own limit for AccountsUrl. The parser refuses a little less, and says what to do.
const MAX_LIST_BYTES: usize = 10 << 20;

pub struct ConnectedResource {
    pub arguments: Arguments,
    pub cloud: SharedCloud,
}

impl ConnectedResource {
    pub async fn connect(session: &Session, resource: &Value) -> Result<Self, Problems> {
        let arguments = Arguments::of(resource)?;
        let cloud = session.cloud(arguments.home.as_ref(), arguments.call_as).await?;
        Ok(Self { arguments, cloud })
    }

    pub fn missing_set(&self) -> Problem {
        Problem::new(format!("there is no stack set {} in {}", self.arguments.set, self.cloud.region())).hint(
            "check the name, the region and call_as; if this configuration creates the set, take stack_set_name from \
             that resource",
        )
    }

    /// What is declared, with the accounts that `accounts_url` lists now.
    pub async fn selection(&self) -> Result<DeclaredTargets, Problems> {
        let mut selection = self.arguments.selection.clone();
        if let Some(url) = &self.arguments.accounts_url {
            let bytes = self.cloud.read_object(url, MAX_LIST_BYTES).await?;
            let id = |account| match account {
                AccountRef::Id(id) => Ok(id),
                AccountRef::Name(name) => name.parse().map_err(|problem: Problem| problem.at(Place::file(url))),
            };
            let listed = stackfleet_manifest::accounts::parse(&bytes, url)?;
            selection.accounts = listed.into_iter().map(id).collect::<Result<_, _>>()?;
        }
        Ok(selection)
    }

    pub fn request(&self, selection: &DeclaredTargets, scope: &Scope) -> Request {
        let target = Target { overrides: self.arguments.overrides.clone(), ..selection.target() };
        self.request_for(SetSpec { targets: vec![target], ..self.spec(scope) }, scope.resend_hidden)
    }

    /// Which cells come and go, whatever their overrides.
    pub fn request_without_overrides(&self, selection: &DeclaredTargets, scope: &Scope) -> Request {
        let mut spec = SetSpec { targets: vec![selection.target()], ..self.spec(scope) };
        spec.ownership.other_overrides = OtherOverrides::Kept;
        self.request_for(spec, false)
    }

    pub fn request_to_destroy(&self, scope: &Scope) -> Request {
        self.request_for(SetSpec { presence: Presence::Absent, ..self.spec(scope) }, false)
    }

    fn spec(&self, scope: &Scope) -> SetSpec {
        SetSpec {
            ownership: Ownership { delete_scope: scope.delete_scope(), ..Ownership::default() },
            preferences: self.arguments.preferences.clone(),
            retain_stacks: self.arguments.retain_stacks,
            ..SetSpec::new(self.arguments.set.clone())
        }
    }

    fn request_for(&self, spec: SetSpec, resend_hidden: bool) -> Request {
        let options = Options {
            forced: Forced { resend_hidden, detach_stuck: self.arguments.detach_stuck, redeploy: false },
            ..Options::default()
        };
        Request { sets: vec![spec], options, ..Request::default() }
    }
}

/// The cells of a reading that are in the resource's scope, whether they exist or not.
pub struct Survey(pub Vec<CellReport>);

impl Survey {
    pub fn of(prepared: &Prepared) -> Self {
        let cells = prepared.status().stack_sets.into_iter().flat_map(|set| set.cells);
        Self(cells.filter(|cell| cell.cause.is_some()).collect())
    }

    pub fn cells(&self, chosen: impl Fn(&CellReport) -> bool) -> BTreeSet<Cell> {
        self.0.iter().filter(|report| chosen(report)).map(|report| Cell::new(report.account, &report.region)).collect()
    }
}
