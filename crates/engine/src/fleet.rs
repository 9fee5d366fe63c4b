//! One set on its way from a declaration to a plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackfleet_core::approval::Approval;
use stackfleet_core::desired::{DesiredSet, Precedence, Wanted};
use stackfleet_core::planner::{self, Planned};
use stackfleet_core::resolve::{Context, Outputs, resolve};
use stackfleet_core::{
    Cell, Directory, Identity, ObservedSet, Options, PermissionModel, Problem, Problems, Request, Secret, SetName,
    SetSpec, TemplateSource, ValueSpec, redact,
};
use stackfleet_template::{Action, Schemas, Template};

use crate::Engine;
use crate::observe::OLDER_OPERATIONS;
use crate::waiting::RECENT_OPERATIONS;

/// A little over AWS's own limit.
const MAX_TEMPLATE_BYTES: usize = 2 << 20;

/// What all the sets of a run share.
pub(crate) struct Run {
    pub request: Request,
    pub identity: Identity,
}

/// A set that has been read.
pub(crate) struct Reading {
    pub spec: Arc<SetSpec>,
    /// The declared one, if there is one.
    pub template: Option<Arc<Template>>,
    pub observed: Option<ObservedSet>,
    /// Only some accounts' cells were listed.
    pub is_partial: bool,
}

impl Reading {
    pub fn model(&self) -> PermissionModel {
        let declared = self.spec.definition.as_ref().filter(|_| !self.spec.absent || self.observed.is_none());
        let held = self.observed.as_ref().map(|observed| observed.definition.permission_model);
        declared.and_then(|definition| definition.permission_model).or(held).unwrap_or_default()
    }
}

/// What a set takes from other sets.
#[derive(Clone, Default)]
pub(crate) struct Links {
    pub outputs: Outputs,
    pub auto_deploy_after: BTreeMap<SetName, Precedence>,
}

/// A set that has been read and resolved.
pub(crate) struct Fleet {
    pub reading: Reading,
    pub links: Links,
    pub directory: Arc<Directory>,
    pub desired: DesiredSet,
    schemas: Schemas,
}

pub(crate) fn place_of(spec: &SetSpec) -> String {
    if spec.place.is_empty() { spec.name.to_string() } else { format!("{} ({})", spec.place, spec.name) }
}

pub(crate) fn history_depth(spec: &SetSpec) -> usize {
    let has_versions = spec.values().any(|(_, value)| matches!(value, ValueSpec::Env { version: Some(_), .. }));
    if has_versions { OLDER_OPERATIONS } else { RECENT_OPERATIONS }
}

impl Fleet {
    pub fn new(reading: Reading, links: Links, directory: Arc<Directory>, options: &Options) -> Result<Self, Problems> {
        let desired = desire(&reading, &links, &directory, options)?;
        Ok(Self { reading, links, directory, desired, schemas: Schemas::bundled() })
    }

    pub fn resolve_again(&mut self, options: &Options) -> Result<(), Problems> {
        self.desired = desire(&self.reading, &self.links, &self.directory, options)?;
        Ok(())
    }

    pub fn name(&self) -> &SetName {
        &self.reading.spec.name
    }

    pub fn observed(&self) -> Option<&ObservedSet> {
        self.reading.observed.as_ref()
    }

    pub fn input<'a>(
        &'a self,
        run: &'a Run,
        options: &'a Options,
        approval: Option<&'a Approval>,
    ) -> planner::Input<'a> {
        planner::Input {
            desired: &self.desired,
            observed: self.observed(),
            directory: &self.directory,
            identity: &run.identity,
            admin: &run.request.admin,
            options,
            schemas: &self.schemas,
            approval,
        }
    }

    /// The hidden values that are declared.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> + Clone {
        let values = self.desired.overrides.iter().chain([&self.desired.parameters]).flat_map(BTreeMap::values);
        values.filter_map(|value| if let Wanted::Hidden(hidden) = value { hidden.value.as_ref() } else { None })
    }

    /// AWS may quote a value in an error or a status reason.
    pub fn redact(&self, text: &str) -> String {
        redact(text, self.secrets().map(Secret::expose))
    }
}

fn desire(reading: &Reading, links: &Links, directory: &Directory, options: &Options) -> Result<DesiredSet, Problems> {
    let held = || reading.observed.as_ref()?.template.clone();
    let context = Context {
        template: reading.template.clone().or_else(held),
        model: reading.model(),
        directory,
        outputs: &links.outputs,
        auto_deploy_after: links.auto_deploy_after.clone(),
        options,
    };
    resolve(&reading.spec, context)
}

impl Engine {
    pub(crate) async fn declared_template(&self, spec: &SetSpec) -> Result<Option<Arc<Template>>, Problem> {
        match spec.definition.as_ref().map(|definition| &definition.template) {
            Some(TemplateSource::Body(template)) => Ok(Some(template.clone())),
            Some(TemplateSource::Url(url)) if !spec.absent => {
                let bytes = self.cloud.read_object(url, MAX_TEMPLATE_BYTES).await?;
                // A presigned address carries credentials in its query.
                let shown = url.split('?').next().unwrap_or_default();
                let template = Template::parse(&stackfleet_document::decode(&bytes))
                    .map_err(|error| Problem::new(format!("the template {shown}, at {error}")).hint(error.hint))?;
                Ok(Some(Arc::new(template)))
            }
            _ => Ok(None),
        }
    }

    /// Reads the overrides that the plan depends on (all of them if `whole`), and plans.
    pub(crate) async fn plan_fleet(
        &self,
        run: &Run,
        fleet: &mut Fleet,
        options: &Options,
        approval: Option<&Approval>,
        whole: bool,
    ) -> Result<Planned, Problems> {
        let whole = whole
            || (fleet.observed().is_some()
                && !planner::differing_fields(&fleet.input(run, options, approval))?.is_empty());
        if let Some(observed) = &mut fleet.reading.observed {
            let desired = &fleet.desired;
            let needed = |cell: &Cell| {
                whole
                    || (desired.run.contains(cell)
                        && (desired.declared(cell).is_some() || desired.deletable.contains(cell)))
            };
            self.read_overrides(&desired.spec.name, observed, Some(desired), &needed, !options.refresh_full).await?;
        }
        let planned = planner::plan(&fleet.input(run, options, approval))?;
        let modified = planned.plan.resource_changes.iter().filter(|change| change.action == Action::Modify);
        let unknown: std::collections::BTreeSet<&str> =
            modified.map(|change| &*change.resource_type).filter(|name| !fleet.schemas.knows(name)).collect();
        let mut has_learned = false;
        for name in unknown {
            // Without a schema the change stays marked unknown, which is safe.
            if let Ok(Some(found)) = self.cloud.describe_type(name).await {
                has_learned |= fleet.schemas.add_schema(name, &found.schema, found.immutable).is_ok();
            }
        }
        Ok(if has_learned { planner::plan(&fleet.input(run, options, approval))? } else { planned })
    }
}
