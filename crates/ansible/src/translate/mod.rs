//! From a task's arguments to the engine's request.

mod faults;
mod rollout;
mod targets;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{
    Admin, Amount, DefinitionSpec, DeleteScope, Forced, OnFailure, Options, OtherOverrides, Ownership, Preferences,
    Presence, Request, Role, SetName, SetSpec, TemplateSource, Waivers,
};
use stackfleet_core::plan::Consent;
use stackfleet_document::Decoded;
use stackfleet_manifest::parse_warning_code;
use stackfleet_template::{Template, TemplateError};

use self::faults::Faults;
use self::rollout::{holds, preferences, waves};
use self::targets::{targets, values};
use super::protocol::{OnFailureArgument, State, Task};

/// What a task asks of the engine.
pub struct Job {
    pub name: SetName,
    pub absent: bool,
    pub request: Request,
    pub consent: Consent,
    pub timeout: Option<Duration>,
}

pub fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// Reports every faulty argument at once.
pub fn job(task: &Task) -> Result<Job, Problems> {
    let mut faults = Faults::default();
    let absent = task.state == State::Absent;
    let name = faults.check("name", task.name.parse::<SetName>());
    let (targets, region_order) = targets(task, &mut faults);
    let definition = if absent { DefinitionSpec::default() } else { definition(task, &mut faults) };
    let preferences = Preferences { region_order, ..preferences(task, &mut faults) };
    let max_deletes = task.max_deletes.and_then(|most| faults.within("max_deletes", most, 0, Amount::MAX_COUNT));
    let timeout = task.wait_timeout.and_then(|seconds| faults.within("wait_timeout", seconds, 1, Amount::MAX_COUNT));
    let (waves, holds) = (waves(task, &mut faults), holds(task, &mut faults));
    let [refuse, allow] = [("refuse", &task.refuse), ("allow", &task.allow)]
        .map(|(argument, codes)| BTreeSet::from_iter(faults.list(argument, codes, parse_warning_code)));
    let Some(name) = name.filter(|_| faults.0.is_empty()) else { return Err(Problems(faults.0)) };

    let (targets, delete_scope) = match (absent, task.purge_instances) {
        (false, false) => (targets, DeleteScope::Nothing),
        (false, true) => (targets, DeleteScope::Everything),
        (true, false) => (Vec::new(), DeleteScope::Listed { targets, cells: BTreeSet::new() }),
        (true, true) => (Vec::new(), DeleteScope::Everything),
    };
    let set = SetSpec {
        presence: if absent { Presence::Absent } else { Presence::Present },
        ownership: Ownership {
            definition: Some(definition),
            delete_scope,
            other_overrides: if task.purge_overrides { OtherOverrides::Cleared } else { OtherOverrides::Kept },
        },
        targets,
        holds,
        preferences,
        waves,
        refuse,
        protect: task.protect,
        on_failure: match task.on_failure {
            OnFailureArgument::Halt => OnFailure::Halt,
            OnFailureArgument::Rollback => OnFailure::Rollback,
        },
        retain_stacks: task.purge_stacks == Some(false),
        ..SetSpec::new(name.clone())
    };
    let request = Request {
        admin: Admin {
            template_bucket: given(&task.template_bucket),
            read_role: given(&task.read_role),
            ..Admin::default()
        },
        sets: vec![set],
        options: Options {
            forced: Forced { resend_hidden: task.resend_hidden, detach_stuck: task.detach_stuck, redeploy: false },
            waivers: Waivers {
                all_at_once: task.all_at_once,
                allow_replace: task.allow_replace,
                no_waves: task.no_waves,
                ..Waivers::default()
            },
            allow,
            ..Options::default()
        },
        // The task returns the plan as JSON.
        counts_whole_sets: true,
        ..Request::default()
    };
    let consent = match max_deletes {
        // The guard is against a list that came out short. Here the task itself names whatever goes.
        None if absent && !task.purge_instances => Consent::ANY_DELETE,
        most => Consent { allow_delete: true, max_deletes: most.map(|most| most as usize) },
    };
    Ok(Job { name, absent, request, consent, timeout: timeout.map(|seconds| Duration::from_secs(seconds.into())) })
}

fn definition(task: &Task, faults: &mut Faults) -> DefinitionSpec {
    let template = match (&task.template, &task.template_body, &task.template_url) {
        (Some(path), ..) => {
            let contents = Decoded::read(path).map_err(|error| {
                Problem::new(format!("cannot read {}: {error}", path.display()))
                    .hint("the file must be on the host that runs the task; to send one there, use template_body")
            });
            let name = path.display().to_string();
            let contents = faults.check("template", contents);
            contents.and_then(|contents| faults.check(&name, source(Template::from_file(&name, &contents))))
        }
        (_, Some(text), _) => faults.check("template_body", source(Template::parse(text))),
        (.., url) => url.clone().map(TemplateSource::Url),
    };
    DefinitionSpec {
        template: template.unwrap_or_default(),
        description: given(&task.description),
        parameters: values("parameters", &task.parameters, None, faults),
        tags: Some(task.tags.clone()).filter(|tags| !tags.is_empty()),
        capabilities: (!task.capabilities.is_empty()).then(|| task.capabilities.iter().cloned().collect()),
        permission_model: task.permission_model,
        administration_role_arn: given(&task.administration_role_arn).map(Role::Named),
        execution_role_name: given(&task.execution_role_name).map(Role::Named),
        managed_execution: task.managed_execution,
        auto_deployment: task.auto_deployment,
        ..DefinitionSpec::default()
    }
}

fn source(parsed: Result<Template, TemplateError>) -> Result<TemplateSource, Problem> {
    let template = parsed.map_err(|error| Problem::new(error.to_string()).hint(error.hint))?;
    Ok(TemplateSource::Body(Arc::new(template)))
}
