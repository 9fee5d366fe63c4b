//! The values that one set takes from the outputs of others.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::definition::DEFAULT_EXECUTION_ROLE;
use super::input::SetInput;
use super::links::{Links, Upcoming};
use crate::diagnostic::{Ground, Message, Problem, Refusal, RefusalCode, some_of};
use crate::model::{
    Admin, Cell, DefinitionSpec, Directory, OutputRef, PermissionModel, Request, Secret, SetName, TemplateSource,
};
use crate::plan::{CellAction, SetPlan};
use crate::reading::{Need, OtherSets, SetReading};
use crate::resolve::DesiredSet;

/// The role through which a set's stacks are read. A service-managed set's execution role trusts only CloudFormation, so
/// it is no default.
pub fn read_role(
    admin: &Admin,
    set: &SetName,
    model: PermissionModel,
    execution_role: Option<&str>,
) -> Result<String, Problem> {
    match (&admin.read_role, model) {
        (Some(role), _) => Ok(role.clone()),
        (None, PermissionModel::SelfManaged) => Ok(execution_role.unwrap_or(DEFAULT_EXECUTION_ROLE).to_owned()),
        (None, PermissionModel::ServiceManaged) => Err(Problem::new(format!(
            "the outputs of {set} cannot be read without a role, since the set is service-managed"
        ))
        .hint(Message::name_a_read_role("cloudformation:DescribeStacks"))),
    }
}

/// Looks outputs up in what has been read, and gathers what has not, so that each set's stacks are read together.
pub(super) struct OutputFinder<'a, 'u> {
    request: &'a Request,
    reading: &'a SetReading,
    directory: &'a Directory,
    upcoming: &'a dyn Fn(&SetName) -> Option<Upcoming<'u>>,
    unread_sets: BTreeSet<SetName>,
    /// By set and role.
    unread_stacks: BTreeMap<(SetName, String), BTreeSet<Cell>>,
}

impl<'a, 'u> OutputFinder<'a, 'u> {
    pub fn new(
        request: &'a Request,
        reading: &'a SetReading,
        directory: &'a Directory,
        upcoming: &'a dyn Fn(&SetName) -> Option<Upcoming<'u>>,
    ) -> Self {
        Self { request, reading, directory, upcoming, unread_sets: BTreeSet::new(), unread_stacks: BTreeMap::new() }
    }

    /// What was linked holds only if there are none.
    pub fn needs(self) -> impl Iterator<Item = Need> {
        let stacks = self.unread_stacks.into_iter().map(|((set, role), cells)| Need::Outputs { set, cells, role });
        self.unread_sets.into_iter().map(Need::Definition).chain(stacks)
    }

    /// An error is an account that cannot be found. An output that cannot be had is linked to its problem.
    pub fn link(&mut self, output: &OutputRef, links: &mut Links) -> Result<(), Problem> {
        let value = self.value(output)?;
        self.record(output, value, links);
        Ok(())
    }

    /// Links the outputs that differ by instance.
    ///
    /// A cell whose output stays unlinked lacks that override, so that is only ever a cell which this plan cannot
    /// deploy. Its producer's stack is then not read, or else may be missing without stopping all the others.
    ///
    /// Say B's VPC failed, and B is held in both sets. B's value is looked for, since a gate may ask whether B is as
    /// declared. It is not found, so B is not, and every other account goes ahead.
    pub fn link_for_instances(&mut self, input: &SetInput<'_>, links: &mut Links) -> Result<(), Problem> {
        let desired = input.desired;
        for (cell, output) in &desired.unlinked_outputs {
            if !desired.concerns(cell) || input.stuck(cell, input.state(cell)).is_some() {
                continue;
            }
            let is_unapproved =
                input.under_way().is_some() && input.approval().is_some_and(|it| it.action(cell).is_none());
            let is_left_alone = desired.is_held(cell) || !desired.run.contains(cell) || is_unapproved;
            let value = self.value(output)?;
            if value.is_ok() || !is_left_alone {
                self.record(output, value, links);
            }
        }
        Ok(())
    }

    fn value(&mut self, output: &OutputRef) -> Result<Result<Option<Secret>, Problem>, Problem> {
        let cell = Cell::new(self.directory.find_account(&output.account)?, &output.region);
        let producer = (self.upcoming)(&output.stack_set).and_then(|producer| producer.planned);
        let admin = &self.request.admin;
        let is_pending = producer.map_or(Ok(false), |(desired, plan)| is_pending(admin, output, &cell, desired, plan));
        Ok(is_pending.and_then(|is_pending| if is_pending { Ok(None) } else { self.present_value(output, cell) }))
    }

    fn present_value(&mut self, output: &OutputRef, cell: Cell) -> Result<Option<Secret>, Problem> {
        let (set, read) = (output.stack_set.clone(), &self.reading.other_sets);
        match (read.definitions.get(&set), read.outputs.get(&(set.clone(), cell.clone()))) {
            (_, Some(Some(values))) => {
                let values = values.as_ref().map_err(Problem::clone)?;
                let value = values.get(&output.key).ok_or_else(|| missing_key(output, values.keys()))?;
                return Ok(Some(Secret::new(value)));
            }
            (Some(None), _) | (_, Some(None)) => {
                let Cell { account, region } = cell;
                return Err(Problem::new(format!(
                    "{output} does not exist: {set} has no stack in account {account} and {region}"
                ))
                .hint(format!("add that account and region to the targets of {set}, and apply it too")));
            }
            (Some(Some(live)), None) => {
                let execution_role = live.execution_role_name.as_deref();
                let role = read_role(&self.request.admin, &set, live.permission_model, execution_role)?;
                self.unread_stacks.entry((set, role)).or_default().insert(cell);
            }
            (None, None) => drop(self.unread_sets.insert(set)),
        }
        Ok(None)
    }

    fn record(&self, output: &OutputRef, value: Result<Option<Secret>, Problem>, links: &mut Links) {
        // One stack's stands for those of all the other accounts.
        let start = format!("output {} of {} ", output.key, output.stack_set);
        let is_alike =
            |it: &Refusal| it.code == Ground::Own(RefusalCode::GarbledOutput) && it.message.starts_with(&start);
        if let Ok(Some(text)) = &value
            && !links.refusals.iter().any(is_alike)
            && is_garbled(text.expose(), self.request, &output.stack_set, &self.reading.other_sets)
        {
            let message = format!("{output} holds text that is not ASCII, and AWS returns it with `?` in its place");
            let hint = format!("keep that output of {} to ASCII, or give this set the value itself", output.stack_set);
            links.refusals.push(Refusal::new(RefusalCode::GarbledOutput, &self.reading.spec.name, message, hint));
        }
        links.outputs.insert(output.clone(), value);
    }
}

/// A `?` alone proves nothing, since addresses and schedules have them. It does if it stands in a word that the producing
/// set has with other characters there, as `Z?rich` does for `Zürich`.
fn is_garbled(value: &str, request: &Request, producer: &SetName, read: &OtherSets) -> bool {
    let words = |text| str::split(text, |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '?');
    let suspects: Vec<&str> = words(value).filter(|word| word.contains('?') && word.len() > 1).collect();
    let mut sources: Vec<&str> = Vec::new();
    for spec in request.sets.iter().filter(|set| !suspects.is_empty() && set.name == *producer) {
        if let Some(DefinitionSpec { template: TemplateSource::Body(template), .. }) = &spec.ownership.definition {
            sources.push(template.body());
        }
        sources.extend(spec.values().filter_map(|(_, value)| value.written()).map(Secret::expose));
    }
    for live in read.definitions.get(producer).into_iter().flatten().filter(|_| !suspects.is_empty()) {
        sources.extend(live.parameters.values().flatten().chain([&live.template_body]).map(String::as_str));
    }
    let mut originals = sources.into_iter().flat_map(words).filter(|word| !word.is_ascii());
    originals.any(|word| suspects.iter().any(|suspect| stackfleet_template::text_may_echo_as(word, suspect)))
}

/// Whether the producing stack is about to be made or changed. What would surely fail later is an error now.
fn is_pending(
    admin: &Admin,
    output: &OutputRef,
    cell: &Cell,
    producer: &DesiredSet,
    its_plan: &SetPlan,
) -> Result<bool, Problem> {
    let group = its_plan.changes().find(|group| group.rectangles.iter().any(|rectangle| rectangle.contains(cell)));
    match group.map(|group| group.action) {
        None => Ok(false),
        Some(CellAction::Delete) => Err(Problem::new(format!("{output} is in use, but this run deletes its stack"))
            .hint(format!(
                "keep account {} and {} among the targets of {}",
                cell.account, cell.region, output.stack_set
            ))),
        Some(_) => {
            read_role(admin, &output.stack_set, producer.model, None)?;
            let template = producer.template.as_ref().filter(|template| !template.uses_transform());
            match template.map(|template| template.output_names()) {
                Some(names) if !names.contains(&*output.key) => Err(missing_key(output, names)),
                _ => Ok(true),
            }
        }
    }
}

fn missing_key(output: &OutputRef, known: impl IntoIterator<Item = impl fmt::Display>) -> Problem {
    let hint = match some_of(known) {
        known if known.is_empty() => format!("add it to the Outputs of the template of {}", output.stack_set),
        known => format!("that stack's outputs are {known}"),
    };
    Problem::new(format!("{output} does not exist")).hint(hint)
}
