//! Plans a whole run as the engine does: it calls the planner, and reads what that asks for, until there is a plan.

use std::sync::Arc;

use stackfleet_core::audit::{AuditInput, audit_set};
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{self, CallAs, Directory, Identity, SetSpec, TemplateSource};
use stackfleet_core::plan::Plan;
use stackfleet_core::planner::{DraftContext, Planning, RunInput, SetDraft, plan_run};
use stackfleet_core::reading::SetReading;
use stackfleet_core::resolve::{chosen_services, chosen_sets};
use stackfleet_template::Template;

use super::approval::Approval;
use super::names::{account_id, region};
use super::run::Run;

/// A plan, with what applying it needs.
pub struct Prepared {
    pub run: Arc<model::Run>,
    pub directory: Arc<Directory>,
    pub plan: Plan,
    pub drafts: Vec<SetDraft>,
}

pub fn prepare(given: &Run) -> Result<Prepared, Problems> {
    let identity = Identity { account: account_id("management"), partition: "aws".into() };
    let run =
        Arc::new(model::Run { request: given.request.clone(), identity, region: region("us"), call_as: CallAs::Own });
    let directory = Arc::new(given.organization.0.clone());
    let mut drafts = Vec::new();
    for spec in chosen_sets(&run.request)? {
        let mut draft = SetDraft::new(SetReading::new(spec.clone(), declared_template(&spec), given.head(&spec.name)));
        given.list_instances(&mut draft.reading);
        // A run that is under way plans each set by itself; `plan_run` then only joins their plans.
        let work_left = given.approval.work_left(&spec.name);
        let context = DraftContext { work_left, ..DraftContext::new(&run, &directory, &run.request.options) };
        while work_left.is_some() && draft.planned.is_none() {
            match draft.plan_alone(context)? {
                Planning::Done(planned) => draft.planned = Some(planned),
                Planning::NeedsReading => given.meet_needs(std::slice::from_mut(&mut draft)),
            }
        }
        drafts.push(draft);
    }
    let services = chosen_services(&run.request).into_iter().map(|spec| (spec, given.services.get(&spec.id).cloned()));
    let (services, saved) = (&services.collect::<Vec<_>>(), given.saved.as_ref());
    loop {
        match plan_run(
            RunInput { run: &run, directory: &directory, services, saved, only_looks: given.only_looks },
            &mut drafts,
        )? {
            Planning::Done(plan) => return Ok(Prepared { run: run.clone(), directory, plan, drafts }),
            Planning::NeedsReading => given.meet_needs(&mut drafts),
        }
    }
}

impl Prepared {
    pub fn audit(&self, approval: &Approval) -> Result<(), Problem> {
        self.drafts.iter().try_for_each(|draft| {
            let (planned, work_left) = (draft.planned.as_ref().unwrap(), approval.work_left(draft.name()));
            audit_set(&AuditInput {
                desired: draft.resolved()?,
                observed: draft.reading.observed.as_ref(),
                directory: &self.directory,
                options: &self.run.request.options,
                shown: work_left.map_or(&planned.plan, |left| &left.approval.plan),
                planned,
                is_first: work_left.is_none(),
            })
        })
    }
}

pub fn declared_template(spec: &SetSpec) -> Option<Arc<Template>> {
    let TemplateSource::Body(template) = &spec.ownership.definition.as_ref()?.template else { return None };
    Some(template.clone())
}
