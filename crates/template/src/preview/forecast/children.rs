//! The forecast inside the nested stacks whose templates are known.

use std::collections::BTreeMap;

use super::{Forecast, Name, forecast, names};
use crate::preview::cells::rectangles;
use crate::preview::evaluate::Evaluator;
use crate::preview::nested::{NestedStack, nested_stacks};
use crate::template::NESTED_STACK;
use crate::{Certainty, Failure, Fault, Template, TemplateError};

pub fn check(side: &Evaluator<'_>, running: Option<&Template>, found: &mut Forecast) -> Result<(), TemplateError> {
    for (stack, template) in sure_stacks(side)? {
        let its_running = running.and_then(|parent| {
            parent.child(&parent.resources().into_iter().find(|resource| &*resource.key == stack.id)?.value)
        });
        let Forecast { failures, names } = forecast(template, its_running, &stack.groups, side.fleet.input.schemas);
        found.failures.extend(unfit_parameters(&stack, template));
        found.failures.extend(failures.into_iter().map(|failure| stack.failure(failure)));
        found.names.extend(names.into_iter().map(|name| name.inside(&stack)));
    }
    Ok(())
}

pub fn gather_names(side: &Evaluator<'_>) -> Result<Vec<Name>, TemplateError> {
    let mut found = Vec::new();
    for (stack, template) in sure_stacks(side)? {
        found.extend(names(template, &stack.groups).into_iter().map(|name| name.inside(&stack)));
    }
    Ok(found)
}

fn sure_stacks<'a>(side: &'a Evaluator<'a>) -> Result<Vec<(NestedStack<'a>, &'a Template)>, TemplateError> {
    let stacks = nested_stacks([None, Some(side)], &|_, _, _| true)?.into_iter();
    Ok(stacks.filter(|stack| !stack.may_be_absent).filter_map(|stack| stack.new.map(|new| (stack, new))).collect())
}

fn unfit_parameters(stack: &NestedStack<'_>, template: &Template) -> Vec<Failure> {
    let mut cells_of: BTreeMap<Fault, Vec<(&str, &str)>> = BTreeMap::new();
    for group in &stack.groups {
        let required = template.parameters().iter().filter(|(_, parameter)| parameter.default.is_none());
        let missing = required.filter(|(name, _)| !group.new.contains_key(*name)).map(|(name, _)| {
            Certainty::Proved.fault(format!("its template's parameter {name} gets no value"), "add it to Parameters")
        });
        let unknown = group.new.keys().filter(|name| !template.parameters().contains_key(*name)).map(|name| {
            Certainty::Proved.fault(format!("its template has no parameter {name}"), "remove it from Parameters")
        });
        missing.chain(unknown).for_each(|fault| cells_of.entry(fault).or_default().extend(&group.cells));
    }
    let failure = |(fault, mut cells): (Fault, Vec<_>)| {
        cells.sort_unstable();
        Failure { subject: format!("{NESTED_STACK} {}", stack.id), fault, cells: rectangles(&cells).into() }
    };
    cells_of.into_iter().map(failure).collect()
}
