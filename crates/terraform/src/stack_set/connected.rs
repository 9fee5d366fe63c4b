//! One resource's set in AWS, and the requests that it makes of the engine.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use stackfleet_checks::Programs;
use stackfleet_core::diagnostic::{Problem, Problems, Refusal, RefusalCode, Remedy, count};
use stackfleet_core::model::{
    Cell, DeleteScope, ObservedDefinition, OtherOverrides, Presence, Request, SetName, SetSpec, TemplateSource,
};
use stackfleet_core::plan::{Consent, guard_refusals};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_engine::{Engine, Host, Prepared};

use super::arguments::{Arguments, Share};
use super::record::Record;
use super::values::{has_unversioned_secret, may_have_new_secret, secrets_of};
use crate::deletes::Refreshed;
use crate::plugin::{Diagnostics, Object, Value};
use crate::session::Session;
use crate::survey::Survey;
use crate::whereabouts::{Applied, SetAddress, is_another_set};

pub struct ConnectedSet {
    pub arguments: Arguments,
    pub cloud: SharedCloud,
    /// The set of that name, once it has been looked for.
    pub live: Option<ObservedDefinition>,
    /// `None` for a create, and after a move that could not be refreshed.
    pub record: Option<Record>,
    /// Whether `live` is the set that the state has. A create has none to lose.
    pub is_as_in_state: bool,
    pub resends_hidden: bool,
}

impl ConnectedSet {
    /// For the arguments in `value`. Only a configuration has the write-only ones.
    pub async fn connect(session: &Session, prior: &Object, value: &Value, config: &Value) -> Result<Self, Problems> {
        let arguments = Arguments::of(value, config)?;
        let cloud = session.cloud(arguments.home.as_ref(), arguments.call_as).await?;
        let record = Record::of(prior)?;
        Ok(Self { arguments, cloud, live: None, record, is_as_in_state: true, resends_hidden: false })
    }

    pub fn name(&self) -> &SetName {
        &self.arguments.spec.name
    }

    pub fn address(&self) -> SetAddress<'_> {
        SetAddress { cloud: &self.cloud, name: self.name() }
    }

    /// Looks for the set, and from then on masks its hidden values.
    pub async fn find(
        &mut self,
        session: &Session,
        prior: &Object,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Problems> {
        let set_id = prior.value.get("stack_set_id").as_str().unwrap_or_default();
        let applied = self.record.as_ref().map(|record| Applied { set_id, home: record.home.clone() });
        self.live = self.address().find(session, applied).await?;
        self.is_as_in_state = prior.value.is_null() || self.live.as_ref().is_some_and(|it| !is_another_set(set_id, it));
        let Some(live) = &self.live else { return Ok(()) };
        diagnostics.hide(secrets_of(&[&prior.value, config], live));
        Ok(())
    }

    /// Once the set is found, before a change to the arguments in `planned`.
    pub fn prepare_change(&mut self, prior: &Object, planned: &Value) -> Result<(), Problem> {
        if !self.is_as_in_state {
            let problem = Problem::new(format!("stack set {} is gone, or was replaced by another", self.name()));
            return Err(problem.hint("plan again, with a refresh"));
        }
        self.resends_hidden = self.live.as_ref().is_some_and(|live| match &self.record {
            // A create that failed may have left other values.
            _ if prior.value.is_null() => has_unversioned_secret(planned, live),
            Some(record) if record.was_applied => {
                record.resend_hidden || may_have_new_secret(&prior.value, planned, live)
            }
            _ => false,
        });
        Ok(())
    }

    pub fn request(&self) -> Result<Request, Problems> {
        Ok(self.request_for(self.spec()?))
    }

    /// Which cells come and go, whatever the definition and the overrides.
    pub fn request_for_cells(&self) -> Result<Request, Problems> {
        let mut spec = SetSpec { waves: Vec::new(), depends_on: Vec::new(), refuse: BTreeSet::new(), ..self.spec()? };
        (spec.ownership.definition, spec.ownership.other_overrides) = (None, OtherOverrides::Kept);
        spec.targets.iter_mut().for_each(|target| target.overrides.clear());
        let mut request = self.request_for(spec);
        request.options.forced.resend_hidden = false;
        Ok(request)
    }

    pub fn request_to_destroy(&self) -> Result<Request, Problems> {
        // All goes whatever the targets select, so an OU or a file that is gone need not stand in the way.
        let mut spec = match self.deletes_everything() {
            true => SetSpec { targets: Vec::new(), ..self.arguments.spec.clone() },
            false => self.spec()?,
        };
        spec.presence = Presence::Absent;
        spec.ownership.definition.iter_mut().for_each(|definition| definition.template = TemplateSource::Previous);
        Ok(self.request_for(spec))
    }

    fn deletes_everything(&self) -> bool {
        self.record.is_some() && matches!(self.arguments.spec.ownership.delete_scope, DeleteScope::Everything)
    }

    /// With the accounts that the targets' files list now.
    fn spec(&self) -> Result<SetSpec, Problems> {
        let mut spec = self.arguments.spec.clone();
        for (target, file) in spec.targets.iter_mut().zip(&self.arguments.account_files) {
            let Some(file) = file else { continue };
            let bytes = std::fs::read(file).map_err(|error| {
                let hint = "a relative path starts where Terraform runs; write \"${path.module}/FILE\"";
                Problem::new(format!("cannot read {file}: {error}")).hint(hint).at(target.place.clone())
            })?;
            target.accounts.extend(stackfleet_manifest::accounts::parse(&bytes, file)?);
        }
        Ok(spec)
    }

    fn request_for(&self, mut spec: SetSpec) -> Request {
        // No refresh has shown this set's cells, so a slip in its name must not cost someone else theirs.
        if self.record.is_none() {
            spec.ownership.delete_scope = DeleteScope::Nothing;
        }
        // The engine leaves the order of auto-deployment alone for a set that the request does not name.
        let before = self.live.iter().flat_map(|live| &live.auto_deployment_after);
        let mut others: BTreeSet<SetName> = before.filter_map(|arn| SetName::from_reference(arn).ok()).collect();
        others.extend(spec.depends_on.iter().cloned());
        others.remove(&spec.name);
        let mut options = self.arguments.options.clone();
        options.forced.resend_hidden = self.resends_hidden;
        Request {
            admin: self.arguments.admin.clone(),
            sets: others.into_iter().map(SetSpec::new).chain([spec]).collect(),
            options,
            counts_whole_sets: true,
            ..Request::default()
        }
    }

    pub fn refreshed(&self) -> Refreshed<'_> {
        static NONE: BTreeSet<Cell> = BTreeSet::new();
        let cells = self.record.as_ref().map_or(&NONE, |record| &record.cells);
        Refreshed { cells, deletable: if self.deletes_everything() { cells.clone() } else { BTreeSet::new() } }
    }

    /// The plan's refusals, and the command line's guard on mass deletes. A set of a few instances would pass that
    /// guard even if its targets had come to select nothing, so that needs a number too.
    pub fn guard(&self, prepared: &Prepared, survey: &Survey) -> Result<(), Problems> {
        let max_deletes = self.arguments.operations.max_deletes;
        let mut refusals = guard_refusals(prepared.plan(), Consent { allow_delete: true, max_deletes });
        let dropped = survey.dropped().len();
        let selects_nothing = self.arguments.share == Share::Full && !survey.0.iter().any(|cell| cell.declared);
        if refusals.is_empty() && max_deletes.is_none() && selects_nothing && dropped > 0 {
            let message = format!("the targets select no account, so the plan deletes {}", count(dropped, "instance"));
            let refusal = Refusal::new(RefusalCode::MassDelete, self.name(), message, "if that is meant, add ");
            refusals.push(refusal.lifted_by(Remedy::MaxDeletes(prepared.plan().totals().delete), ""));
        }
        Problems::check(refusals.iter().map(Problem::from).collect())
    }

    /// An engine that runs the waves' checks.
    pub fn engine_to_apply(&self, session: &Session, timeout: Option<Duration>) -> (Engine, Arc<Programs>) {
        let checks = Arc::new(Programs::quoting_failures());
        (Engine::new(self.cloud.clone(), Host { checks: Some(checks.clone()), ..session.host(timeout) }), checks)
    }
}
