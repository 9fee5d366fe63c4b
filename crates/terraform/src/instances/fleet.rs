//! One resource's cells in AWS, and the requests that it makes of the engine.

use stackfleet_core::diagnostic::{Place, Problem, Problems};
use stackfleet_core::model::{
    AccountRef, Forced, ObservedDefinition, Options, OtherOverrides, Ownership, Presence, Request, SetSpec, Target,
    Waivers,
};
use stackfleet_engine::cloud::SharedCloud;

use super::arguments::Arguments;
use super::scope::{Scope, set_id};
use super::targets::DeclaredTargets;
use crate::plugin::{Object, Value};
use crate::session::Session;
use crate::whereabouts::{Applied, SetAddress};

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

    pub fn address(&self) -> SetAddress<'_> {
        SetAddress { cloud: &self.cloud, name: &self.arguments.set }
    }

    /// The set of that name. If it is not the one that `resource` was applied to, that one is gone for certain.
    pub async fn find_set(&self, session: &Session, resource: &Object) -> Result<Option<ObservedDefinition>, Problems> {
        let applied = Scope::of(resource)?.map(|scope| Applied { set_id: set_id(&resource.value), home: scope.home });
        self.address().find(session, applied).await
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
            preferences: self.arguments.operations.preferences.clone(),
            retain_stacks: self.arguments.operations.retain_stacks,
            protect: self.arguments.operations.protect,
            ..SetSpec::new(self.arguments.set.clone())
        }
    }

    fn request_for(&self, spec: SetSpec, resend_hidden: bool) -> Request {
        let options = Options {
            forced: Forced { resend_hidden, detach_stuck: self.arguments.operations.detach_stuck, redeploy: false },
            waivers: Waivers { allow_replace: self.arguments.operations.allow_replace, ..Waivers::default() },
            ..Options::default()
        };
        Request { sets: vec![spec], options, ..Request::default() }
    }
}
