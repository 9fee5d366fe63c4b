//! From a task's arguments to the engine's request.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use stackfleet_core::diagnostic::{Place, Problem, Problems};
use stackfleet_core::model::{
    AccountRef, Admin, Amount, DefinitionSpec, DeleteScope, Forced, Options, OtherOverrides, Ownership, Preferences,
    Presence, Region, Request, Role, SetName, SetSpec, Target, TemplateSource, ValueSpec,
};
use stackfleet_core::plan::Consent;
use stackfleet_document::Decoded;
use stackfleet_template::{Template, TemplateError};

use super::protocol::{Parameters, State, TargetArguments, Task};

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
        preferences,
        retain_stacks: task.purge_stacks == Some(false),
        ..SetSpec::new(name.clone())
    };
    let request = Request {
        admin: Admin { template_bucket: given(&task.template_bucket), ..Admin::default() },
        sets: vec![set],
        options: Options {
            forced: Forced { resend_hidden: task.resend_hidden, detach_stuck: task.detach_stuck, redeploy: false },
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

#[derive(Default)]
struct Faults(Vec<Problem>);

impl Faults {
    fn check<T>(&mut self, argument: &str, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.0.push(problem.at(Place::argument(argument)))).ok()
    }

    /// Drops repeats, and the spaces of a list written as `a, b`.
    fn list<T: Ord + Clone>(
        &mut self,
        argument: &str,
        items: &[String],
        parse: fn(&str) -> Result<T, Problem>,
    ) -> Vec<T> {
        let mut seen = BTreeSet::new();
        let parsed = items.iter().filter_map(|item| self.check(argument, parse(item.trim())));
        parsed.filter(|item| seen.insert(item.clone())).collect()
    }

    fn within(&mut self, argument: &str, number: i64, least: u32, most: u32) -> Option<u32> {
        let allowed = u32::try_from(number).ok().filter(|number| (least..=most).contains(number));
        let refusal = || Problem::new(format!("{number} is out of range")).hint(format!("write {least} to {most}"));
        self.check(argument, allowed.ok_or_else(refusal))
    }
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
        assets: Vec::new(),
        description: given(&task.description),
        parameters: values(&task.parameters),
        tags: Some(task.tags.clone()).filter(|tags| !tags.is_empty()),
        capabilities: (!task.capabilities.is_empty()).then(|| task.capabilities.iter().cloned().collect()),
        permission_model: task.permission_model,
        administration_role_arn: given(&task.administration_role_arn).map(Role::Named),
        execution_role_name: given(&task.execution_role_name).map(Role::Named),
        managed_execution: task.managed_execution,
        auto_deployment: task.auto_deployment,
    }
}

fn source(parsed: Result<Template, TemplateError>) -> Result<TemplateSource, Problem> {
    let template = parsed.map_err(|error| Problem::new(error.to_string()).hint(error.hint))?;
    Ok(TemplateSource::Body(Arc::new(template)))
}

fn values(parameters: &Parameters) -> BTreeMap<String, ValueSpec> {
    let value = |text: &Option<String>| text.as_ref().map_or(ValueSpec::Previous, ValueSpec::text);
    parameters.iter().map(|(key, text)| (key.clone(), value(text))).collect()
}

/// The task's own selection and then its `targets`, with their regions in the order written.
fn targets(task: &Task, faults: &mut Faults) -> (Vec<Target>, Vec<Region>) {
    let shared = Target {
        exclude_accounts: faults.list("exclude_accounts", &task.exclude_accounts, account),
        regions: faults.list("regions", &task.regions, str::parse),
        overrides: values(&task.parameter_overrides),
        ..Target::default()
    };
    let own = TargetArguments {
        accounts: task.accounts.clone(),
        organizational_units: task.organizational_units.clone(),
        ..TargetArguments::default()
    };
    let own = Some((String::new(), &own)).filter(|_| !own.is_empty());
    let further = task.targets.iter().enumerate().map(|(index, selection)| (format!("targets[{index}]"), selection));
    let mut targets = Vec::new();
    for (place, selection) in own.into_iter().chain(further) {
        let at = (!place.is_empty()).then(|| Place::argument(&place));
        let argument = |name: &str| if place.is_empty() { name.to_owned() } else { format!("{place}.{name}") };
        if selection.is_empty() {
            faults.0.push(
                Problem::new("no account is selected").hint("give accounts or organizational_units").at(at.clone()),
            );
        }
        if selection.regions.is_empty() && task.regions.is_empty() {
            let hint = "list the regions of the instances; `region` is only where the set itself lives";
            faults.0.push(Problem::new("no region is given").hint(hint).at(Place::argument(argument("regions"))));
        }
        let mut target = Target {
            accounts: faults.list(&argument("accounts"), &selection.accounts, account),
            ous: faults.list(&argument("organizational_units"), &selection.organizational_units, str::parse),
            ..shared.clone()
        };
        if !selection.regions.is_empty() {
            target.regions = faults.list(&argument("regions"), &selection.regions, str::parse);
        }
        target.overrides.extend(values(&selection.parameter_overrides));
        targets.push(Target { place: at, ..target });
    }
    // A variable that came out empty must never read as "no instances".
    if targets.is_empty() && task.state == State::Present {
        let hint = "state: present needs at least one entry in accounts, organizational_units or targets";
        faults.0.push(Problem::new("no account is selected").hint(hint).at(Place::argument("accounts")));
    }
    let mut seen = BTreeSet::new();
    let regions = shared.regions.iter().chain(targets.iter().flat_map(|target| &target.regions));
    let order = regions.filter(|region| seen.insert(*region)).cloned().collect();
    (targets, order)
}

impl TargetArguments {
    fn is_empty(&self) -> bool {
        self.accounts.is_empty() && self.organizational_units.is_empty()
    }
}

/// Ansible reads an unquoted id that starts with a zero, and has no 8 or 9, as an octal number.
fn account(text: &str) -> Result<AccountRef, Problem> {
    text.parse().map_err(|problem: Problem| match text.parse::<u64>().map(|number| format!("{number:012o}")) {
        Ok(octal) if text.len() < 12 && octal.starts_with('0') => problem.hint(format!(
            "it may have lost its leading zeros, as YAML reads an unquoted {octal} as this number: write all 12 digits, \
             in quotes"
        )),
        _ => problem,
    })
}

fn preferences(task: &Task, faults: &mut Faults) -> Preferences {
    let mut amount = |prefix: &str, count: Option<i64>, percentage: Option<i64>| {
        // As in community.aws, a zero leaves AWS's default.
        let mut number = |suffix: &str, number: Option<i64>, most: u32| {
            faults
                .within(&format!("failure_tolerance.{prefix}_{suffix}"), number?, 0, most)
                .filter(|number| *number > 0)
        };
        number("count", count, Amount::MAX_COUNT)
            .map(Amount::Count)
            .or(number("percentage", percentage, 100).map(Amount::Percent))
    };
    let tolerance = &task.failure_tolerance;
    Preferences {
        failure_tolerance: amount("fail", tolerance.fail_count, tolerance.fail_percentage),
        max_concurrent: amount("parallel", tolerance.parallel_count, tolerance.parallel_percentage),
        concurrency_mode: task.concurrency_mode,
        region_concurrency: task.region_concurrency,
        region_order: Vec::new(),
    }
}
