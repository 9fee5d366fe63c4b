//! Which deployments will fail, and why.
//!
//! [`forecast`] looks at the new template alone: at its [`parameters`], [`rules`], [`expressions`] and [`types`]. It also
//! gathers the [`names`] that the stacks take, which [`clashes`] holds against those of the whole fleet. What only an
//! [`update`] can run into is found beside the preview, which has both sides.
//!
//! A false alarm costs trust, so whatever lies under a condition that cannot be decided is left alone.

mod children;
mod clash_words;
mod clashes;
mod expressions;
mod families;
mod local_paths;
mod names;
mod parameters;
mod rules;
mod shape;
mod spelling;
mod tally;
mod types;
pub(super) mod update;

use stackfleet_document::{Entry, Node};

pub use self::clashes::{Claim, Tenure, clashes};
pub use self::names::Name;
use self::tally::Tally;
use super::classes::Probe;
use super::evaluate::{Evaluated, Evaluator, is_unexpanded};
use super::input::{PreviewInput, When};
use super::value::Value;
use super::{PreviewCells, each_part};
use crate::syntax::{field, function, section};
use crate::template::type_of;
use crate::{CellGroup, Failure, Schemas, Template, TemplateError};

/// AWS's own transforms, which add resources and leave the others' expressions as they are.
const ADDING_TRANSFORMS: [&str; 3] = ["AWS::CodeDeployBlueGreen", "AWS::SecretsManager-", "AWS::Serverless-"];

#[derive(Clone, Debug, Default)]
pub struct Forecast {
    pub failures: Vec<Failure>,
    /// What the stacks are to have, for [`clashes`].
    pub names: Vec<Name>,
}

/// What keeps `template` from being deployed to these cells with their `new` values.
///
/// `running` is a template that the cells run now. Its types and properties evidently exist, whatever the bundled facts
/// say. A template that cannot be evaluated has no forecast: that is an error of its preview.
pub fn forecast(
    template: &Template,
    running: Option<&Template>,
    groups: &[CellGroup<'_>],
    schemas: &Schemas,
) -> Forecast {
    forecast_as(Sent::AsItIs, template, running, groups, schemas)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sent {
    AsItIs,
    /// It is only a file so far, so its local paths are no fault.
    PerhapsPackaged,
}

fn forecast_as(
    sent: Sent,
    template: &Template,
    running: Option<&Template>,
    groups: &[CellGroup<'_>],
    schemas: &Schemas,
) -> Forecast {
    let mut found = Forecast::default();
    let _ = each_new_part(template, groups, schemas, |side| {
        let mut tally = Tally::new(side.fleet, &mut found.failures);
        parameters::check(template, &mut tally)?;
        if sent == Sent::AsItIs {
            local_paths::check(side, template, &mut tally)?;
        }
        if !is_rewritten(template) {
            rules::check(side, &mut tally)?;
            expressions::check(side, template, &mut tally)?;
            types::check(side, template, running, &mut tally)?;
            found.names.extend(names::gather(side)?);
            children::check(side, running, &mut found)?;
        }
        Ok(())
    });
    Forecast { failures: Failure::merged(found.failures), ..found }
}

/// The names of a [`Forecast`] alone, for stacks that exist.
pub fn names(template: &Template, groups: &[CellGroup<'_>]) -> Vec<Name> {
    let mut found = Vec::new();
    if !is_rewritten(template) {
        let _ = each_new_part(template, groups, &Schemas::bundled(), |side| {
            found.extend(names::gather(side)?);
            found.extend(children::gather_names(side)?);
            Ok(())
        });
    }
    found
}

/// The [`forecast`] for a stack that goes from `old` to `new`, with the clashes among its own names. The old template is
/// not known to have been deployed, so it vouches for no type or property.
pub fn forecast_one_stack(old: &Template, new: &Template, stack: &CellGroup<'_>) -> Vec<Failure> {
    let Forecast { failures, names: taken } =
        forecast_as(Sent::PerhapsPackaged, new, None, std::slice::from_ref(stack), &Schemas::bundled());
    let held = names(old, &[CellGroup { new: stack.old.clone(), ..stack.clone() }]);
    let claim = |tenure| move |name| Claim { set: "", tenure, name };
    let claims = held.iter().map(claim(Tenure::UntilDeployed)).chain(taken.iter().map(claim(Tenure::Takes)));
    let clashes = clashes(&Vec::from_iter(claims), &|_, _| false).into_iter().map(|(_, failure)| failure);
    Failure::merged(failures.into_iter().chain(clashes))
}

fn each_new_part(
    template: &Template,
    groups: &[CellGroup<'_>],
    schemas: &Schemas,
    mut visit: impl FnMut(&Evaluator<'_>) -> Result<(), TemplateError>,
) -> Result<(), TemplateError> {
    let input = PreviewInput { old: None, new: Some(template), groups, schemas };
    each_part(
        input,
        |template| template.root.clone(),
        |part: &PreviewCells<'_>, [_, new]| {
            new.as_ref().map_or(Ok(()), |new| visit(&Evaluator::new(part, When::New, new.root.clone())))
        },
    )
}

/// Whether a macro may make of the template something quite different.
fn is_rewritten(template: &Template) -> bool {
    template.macros().iter().any(|name| !ADDING_TRANSFORMS.iter().any(|start| name.starts_with(start)))
}

/// The entries of a section that are neither a macro's nor in a loop that could not be expanded.
fn plain_entries<'a>(side: &'a Evaluator<'_>, name: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
    section(&side.root, name).iter().filter(|entry| !is_unexpanded(&entry.key) && !has_unexpanded_key(&entry.value))
}

fn has_unexpanded_key(map: &Node) -> bool {
    map.as_map().unwrap_or_default().iter().any(|entry| is_unexpanded(&entry.key))
}

/// `AWS::S3::Bucket Logs`.
fn resource_subject(resource: &Entry) -> String {
    format!("{} {}", type_of(&resource.value).unwrap_or("resource"), resource.key)
}

impl Evaluator<'_> {
    /// Whether a resource or an output is there in this cell; `None` if its condition cannot be decided.
    fn is_present(&self, declaration: &Node, probe: &Probe) -> Result<Option<bool>, TemplateError> {
        field(declaration, "Condition").map_or(Ok(Some(true)), |name| Ok(self.condition(name, probe)?.as_truth()))
    }

    /// The value at a path such as `Export/Name`. Little else is evaluated, so that the cells stay in few classes.
    fn value_at(&self, node: &Node, path: &str, probe: &Probe) -> Evaluated {
        if function(node).is_some() || has_unexpanded_key(node) {
            return Ok(self.value(node, probe)?.at(path).clone());
        }
        match path.split_once('/') {
            Some((key, rest)) => field(node, key).map(|inner| self.value_at(inner, rest, probe)),
            None => field(node, path).map(|inner| self.value(inner, probe)),
        }
        .unwrap_or(Ok(Value::Absent))
    }

    fn property(&self, resource: &Node, path: &str, probe: &Probe) -> Evaluated {
        self.value_at(resource, &format!("Properties/{path}"), probe)
    }
}
