//! One set on its way from a reading to a plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use stackfleet_template::{Action, ResourceChange, Schemas};

use super::assets::{complete_live_template, missing_assets};
use super::input::{AwaitedBy, SetInput};
use super::links::{Links, Upcoming, find_links};
use super::outputs::OutputFinder;
use super::removal::earlier_deletes;
use super::set::{differing_fields, plan_set};
use crate::diagnostic::{Problem, Problems};
use crate::model::{Directory, ObservedSet, Options, Run, Secrets, SetName};
use crate::plan::{MissingInput, PlannedSet, WorkLeft};
use crate::reading::{Need, OverrideScope, SetReading, correct_reading};
use crate::resolve::{DesiredSet, ResolveInput, resolve_set};

/// What planning comes to.
#[derive(Debug)]
pub enum Planning<T> {
    Done(T),
    /// Something has not been read. Meet the drafts' `needs`, and call again.
    NeedsReading,
}

/// What to read next often depends on what is planned so far: which outputs are about to change, say. So planning stops
/// where it lacks something, and is called again. The draft keeps the stages that are finished, so none is done twice.
#[derive(Debug)]
pub struct SetDraft {
    pub reading: SetReading,
    pub needs: BTreeSet<Need>,
    pub links: Option<Links>,
    pub desired: Option<Arc<DesiredSet>>,
    pub planned: Option<PlannedSet>,
}

/// What a draft is planned under.
#[derive(Clone, Copy)]
pub struct DraftContext<'a> {
    pub run: &'a Run,
    pub directory: &'a Directory,
    pub options: &'a Options,
    /// For `status` and `drift`: every cell's overrides are read, and a value that cannot be had is no error.
    pub only_looks: bool,
    pub awaited_by: AwaitedBy,
    pub work_left: Option<WorkLeft<'a>>,
    pub forecasts: bool,
}

impl<'a> DraftContext<'a> {
    pub fn new(run: &'a Run, directory: &'a Directory, options: &'a Options) -> Self {
        Self {
            run,
            directory,
            options,
            only_looks: false,
            awaited_by: AwaitedBy::default(),
            work_left: None,
            forecasts: false,
        }
    }

    pub fn input(
        self,
        desired: &'a DesiredSet,
        observed: Option<&'a ObservedSet>,
        schemas: &'a Schemas,
    ) -> SetInput<'a> {
        let Self { run, directory, options, awaited_by, work_left, forecasts, .. } = self;
        let (identity, admin) = (&run.identity, &run.request.admin);
        SetInput { desired, observed, directory, identity, admin, options, schemas, awaited_by, work_left, forecasts }
    }
}

impl SetDraft {
    pub fn new(reading: SetReading) -> Self {
        Self { reading, needs: BTreeSet::new(), links: None, desired: None, planned: None }
    }

    pub fn name(&self) -> &SetName {
        &self.reading.spec.name
    }

    pub fn resolved(&self) -> Result<&Arc<DesiredSet>, Problem> {
        self.desired.as_ref().ok_or_else(|| Problem::internal("a set is used before it is resolved"))
    }

    pub fn secrets(&self) -> Secrets {
        self.desired.as_ref().map(|desired| desired.secrets()).unwrap_or_default()
    }

    /// The hidden values that applying would have to send, and does not have.
    pub fn missing_secrets(&self) -> Vec<Problem> {
        let calls = self.planned.iter().flat_map(|planned| &planned.calls);
        let missing = calls.filter_map(|call| call.write.as_ref().err()).flatten();
        let variables: BTreeSet<_> = missing.filter(|input| matches!(input, MissingInput::Variable { .. })).collect();
        variables.into_iter().map(|input| Problem::from(input).at(self.reading.spec.as_place())).collect()
    }

    /// Begins again from a new look at the set. What it takes from other sets stays.
    pub fn start_over(&mut self, head: Option<ObservedSet>) {
        (self.reading.observed, self.reading.overrides_read) = (head, None);
        (self.reading.results, self.reading.failed_creates) = Default::default();
        (self.desired, self.planned) = (None, None);
    }

    /// Plans the set by itself, as a run does once the sets that it depends on are applied.
    pub fn plan_alone(&mut self, context: DraftContext<'_>) -> Result<Planning<PlannedSet>, Problems> {
        self.advance(context, &|_| None)?;
        Ok(self.planned.take().map_or(Planning::NeedsReading, Planning::Done))
    }

    /// Goes on until the set is `planned`, or has `needs`.
    pub(super) fn advance<'a>(
        &mut self,
        context: DraftContext<'_>,
        upcoming: &dyn Fn(&SetName) -> Option<Upcoming<'a>>,
    ) -> Result<(), Problems> {
        let reading = &mut self.reading;
        let links = match &mut self.links {
            Some(links) => links,
            unknown => match find_links(&context.run.request, reading, context.directory, upcoming, &mut self.needs)? {
                links if self.needs.is_empty() => unknown.insert(links),
                _ => return Ok(()),
            },
        };
        let desired = match &mut self.desired {
            Some(desired) => desired,
            unresolved => match resolve_and_link(reading, links, context, upcoming, &mut self.needs)? {
                Planning::Done(desired) => unresolved.insert(Arc::new(desired)),
                Planning::NeedsReading => return Ok(()),
            },
        };
        if !context.only_looks {
            complete_live_template(context.run, reading, &mut self.needs);
        }
        let input = context.input(desired, reading.observed.as_ref(), &reading.schemas);
        if input.observed.is_some() && reading.overrides_read < Some(OverrideScope::All) {
            // A new definition reaches every cell, and its operation's id vouches for the overrides of them all.
            let needs_all = context.only_looks || !differing_fields(&input)?.is_empty();
            let scope = if needs_all { OverrideScope::All } else { OverrideScope::Planned };
            self.needs.extend((reading.overrides_read.as_ref() < Some(&scope)).then_some(Need::Overrides(scope)));
        }
        if self.needs.is_empty() {
            correct_reading(reading, desired, !context.options.refresh_full, &mut self.needs);
        }
        let input = context.input(desired, reading.observed.as_ref(), &reading.schemas);
        let earlier = earlier_deletes(&input, &reading.results).map_err(|need| self.needs.insert(need));
        let (Ok(earlier), true) = (earlier, self.needs.is_empty()) else { return Ok(()) };

        let mut planned = plan_set(&input, &earlier)?;
        planned.refusals.extend(links.refusals.iter().cloned());
        if context.forecasts {
            planned.plan.asset_uploads = missing_assets(context.run, desired, &planned.plan, reading, &mut self.needs);
        }
        // The registry also tells a type that AWS has added since from one that is misspelt.
        let matters = |change: &&ResourceChange| match change.action {
            Action::Add => {
                context.forecasts
                    && change.resource_type.starts_with("AWS::")
                    && change.resource_type.matches("::").count() == 2
            }
            action => action == Action::Modify,
        };
        let unknown = planned
            .plan
            .resource_changes
            .iter()
            .filter(matters)
            .map(|change| &change.resource_type)
            .filter(|name| !reading.schemas.knows(name));
        self.needs.extend(unknown.filter(|name| !reading.types_asked.contains(*name)).cloned().map(Need::ResourceType));
        self.planned = self.needs.is_empty().then_some(planned);
        Ok(())
    }
}

/// Only resolving shows which instances there are, and so which outputs of their own they take. A set that has such
/// outputs is therefore resolved once more when they are linked.
fn resolve_and_link<'a>(
    reading: &SetReading,
    links: &mut Links,
    context: DraftContext<'_>,
    upcoming: &dyn Fn(&SetName) -> Option<Upcoming<'a>>,
    needs: &mut BTreeSet<Need>,
) -> Result<Planning<DesiredSet>, Problems> {
    let desired = resolve_reading(reading, links, context)?;
    if desired.unlinked_outputs.is_empty() {
        return Ok(Planning::Done(desired));
    }
    let mut finder = OutputFinder::new(&context.run.request, reading, context.directory, upcoming);
    let mut more = links.clone();
    finder.link_for_instances(&context.input(&desired, reading.observed.as_ref(), &reading.schemas), &mut more)?;
    needs.extend(finder.needs());
    if !needs.is_empty() {
        return Ok(Planning::NeedsReading);
    }
    *links = more;
    resolve_reading(reading, links, context).map(Planning::Done)
}

fn resolve_reading(reading: &SetReading, links: &Links, context: DraftContext<'_>) -> Result<DesiredSet, Problems> {
    let live_template = || reading.observed.as_ref()?.template.clone();
    let input = ResolveInput {
        template: reading.template.clone().or_else(live_template),
        model: reading.model(),
        directory: context.directory,
        outputs: &links.outputs,
        auto_deploy_after: links.auto_deploy_after.clone(),
        options: context.options,
        only_looks: context.only_looks,
    };
    resolve_set(&reading.spec, input)
}
