//! Planning: the resource's next values, and a warning that says what will happen to its cells.
//!
//! The counts cannot be attributes: the same apply may change the set before this resource's turn, and Terraform fails
//! an apply whose known values have changed.

use stackfleet_core::diagnostic::{Problem, Problems, count, number};
use stackfleet_core::model::{CallAs, ObservedDefinition, SetName};
use stackfleet_engine::Prepared;

use super::arguments::Arguments;
use super::fleet::ConnectedResource;
use super::scope::{Scope, set_id};
use super::summaries::{STACK_IDS, SUMMARIES};
use super::targets::DeclaredTargets;
use super::{hand_over, messages, secrets};
use crate::deletes;
use crate::messages::{cell_list, pass_on};
use crate::plugin::{Diagnostics, Field, Object, Planned, Value};
use crate::session::Session;
use crate::survey::Survey;
use crate::takeover::replacing;

/// The arguments that decide which cells there are.
const SELECTING: [&str; 4] = ["accounts", "regions", "deployment_targets", "detach_stuck"];
/// The arguments that lead to the set.
const LOCATING: [&str; 3] = ["stack_set_name", "region", "call_as"];

pub async fn plan(
    session: &Session,
    prior: &Object,
    config: &Value,
    diagnostics: &mut Diagnostics,
) -> Result<Planned, Problems> {
    let before = &prior.value;
    let scope = Scope::of(prior)?.unwrap_or_default();
    let _planning = session.claims.begin_plan(set_id(before), &scope.cells);
    let mut value = with_defaults(session, config, prior, &scope).await?;
    let replaced_by = replacing(before, &value, "stack_set_name");
    let is_same = |name: &&str| before.get(name) == value.get(name);
    let touches_no_cell = *before.get("in_sync") == Value::Bool(true)
        && SELECTING.iter().chain(&["parameter_overrides", "summarize_instances", "short_plan"]).all(is_same)
        && replaced_by.is_empty();

    let known_id = set_name(&value).or_else(|| set_name(before));
    value.set("id", known_id.map_or(Value::Unknown, Value::text));
    value.set("in_sync", Value::Bool(true));
    for name in ["stack_set_id", deletes::ATTRIBUTE, SUMMARIES, STACK_IDS] {
        value.set(name, if touches_no_cell { before.get(name).clone() } else { Value::Unknown });
    }
    if !replaced_by.is_empty() {
        // Terraform goes on to plan the create by itself, and the destroy not at all.
        hand_over::plan_to_drop(session, set_id(before), &scope.deletable())?;
        announce_destroy(prior, diagnostics)?;
    } else if touches_no_cell {
        hand_over::declare_at_rest(session, set_id(before), &scope.cells)?;
    } else {
        if *before.get("stack_set_id") != Value::Null {
            value.set("stack_set_id", before.get("stack_set_id").clone());
        }
        let announced = preview(session, prior, &value, diagnostics).await?;
        value.set(deletes::ATTRIBUTE, announced);
    }
    Ok(Planned { value, replaced_by })
}

async fn with_defaults(session: &Session, config: &Value, prior: &Object, scope: &Scope) -> Result<Value, Problems> {
    let mut value = config.clone();
    let home = session.planned_region(config.get("region"), prior).await?;
    if config.get("call_as").is_null() {
        value.set("call_as", Value::text("SELF"));
    }
    if config.get("regions").is_null() {
        value.set("regions", if home.is_known() { Value::List(vec![home.clone()]) } else { Value::Unknown });
    }
    let targets = Field::root(config).get("deployment_targets");
    if config.get("accounts").is_null() && targets.value.items().is_empty() {
        let region = home.as_str().and_then(|home| home.parse().ok());
        let caller = match region.filter(|_| session.is_configured() && targets.value.is_known()) {
            // Another delegated administrator's credentials must not move the stack to that account.
            Some(region) => Value::texts([match &scope.home {
                Some(home) => home.account,
                None => session.cloud(Some(&region), CallAs::Own).await?.identity().await?.account,
            }]),
            None => Value::Unknown,
        };
        value.set("accounts", caller);
    }
    value.set("region", home);
    Ok(value)
}

fn set_name(resource: &Value) -> Option<SetName> {
    SetName::from_reference(resource.get("stack_set_name").as_str()?).ok()
}

/// Says what the apply will do, and gives the planned `announced_deletes`.
async fn preview(
    session: &Session,
    prior: &Object,
    planned: &Value,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Problems> {
    let owned = Scope::of(prior)?;
    let scope = owned.clone().unwrap_or_default();
    let mut assumed = planned.clone();
    for name in LOCATING.into_iter().filter(|name| !planned.get(name).is_known() && !prior.value.get(name).is_null()) {
        assumed.set(name, prior.value.get(name).clone());
    }
    let Counted { prepared, caveat, set, selection } = match read_ahead(session, prior, &assumed, &scope, diagnostics)
        .await?
    {
        Reading::Counted(counted) => *counted,
        Reading::NotYet(reason) => {
            hand_over::plan_to_drop(session, set_id(&prior.value), &scope.deletable())?;
            let set = set_name(&assumed).map(|set| format!(" of {set}")).unwrap_or_default();
            let (at_stake, announced) = match scope.cells.len() {
                0 => ("Nothing will be deleted.".to_owned(), prior.value.get(deletes::ATTRIBUTE).clone()),
                held => (
                    format!(
                        "Any of this resource's {} may be deleted, if no longer declared.\n{}",
                        count(held, "instance"),
                        cell_list(&scope.cells)
                    ),
                    Value::Unknown,
                ),
            };
            diagnostics.warn(format!("Stack instances{set}: counted at apply"), format!("{at_stake}\n\nWhy: {reason}"));
            return Ok(announced);
        }
    };
    let plan = prepared.plan();
    // A limit that is unknown is checked at apply.
    if planned.get("max_deletes").is_known() {
        scope.guard(plan, &Arguments::of(&assumed)?)?;
    }
    let survey = Survey::of(&prepared);
    let announced = deletes::announcement(&survey, &scope.refreshed(), &prior.value)?;
    let mut contested = hand_over::declare(session, &set.id, &survey, &selection)?;
    contested.extend(hand_over::plan_to_drop(session, &set.id, &survey.dropped())?);
    for set in &plan.stack_sets {
        let mut paragraphs = vec![messages::changes(set, *planned.get("retain_stacks") == Value::Bool(true))];
        if owned.is_none() && set.instances.unchanged + set.instances.update > 0 {
            paragraphs.push("This apply takes over the declared instances that exist, and leaves any others.".into());
        }
        paragraphs.extend(caveat.clone());
        diagnostics.warn(messages::counts(set), paragraphs.join("\n\n"));
        hand_over::report_spared(&set.name, &(&scope.spared - &survey.cells(|_| true)), diagnostics);
        hand_over::report_contested(&set.name, &contested, diagnostics);
    }
    pass_on(&plan.warnings, messages::wording, diagnostics);
    Ok(announced)
}

enum Reading {
    Counted(Box<Counted>),
    NotYet(String),
}

struct Counted {
    prepared: Prepared,
    caveat: Option<String>,
    set: ObservedDefinition,
    selection: DeclaredTargets,
}

/// What an earlier step of the same apply may mend is no error yet: it may create the set, register the delegated
/// administrator, upload the account list, or add a parameter to the template.
async fn read_ahead(
    session: &Session,
    prior: &Object,
    planned: &Value,
    scope: &Scope,
    diagnostics: &mut Diagnostics,
) -> Result<Reading, Problems> {
    let not_yet = |reason: &dyn ToString| Ok(Reading::NotYet(reason.to_string()));
    if !session.is_configured() {
        return not_yet(&"the provider's configuration is known after apply");
    }
    if let Some(name) = LOCATING.iter().chain(&SELECTING).find(|name| !planned.get(name).is_known()) {
        return not_yet(&format!("{name} is known after apply"));
    }
    let fleet = ConnectedResource::connect(session, planned).await?;
    let definition = match fleet.find_set(session, prior).await {
        Ok(Some(definition)) => definition,
        Ok(None) => return not_yet(&"the stack set does not exist yet"),
        Err(problems) if prior.value.is_null() => return not_yet(&problems),
        Err(problems) => return Err(problems),
    };
    diagnostics.hide(secrets::secrets_of(&[&prior.value, planned], &definition));
    let selection = match fleet.selection().await {
        Ok(selection) => selection,
        Err(problems) => return not_yet(&problems),
    };
    let engine = session.engine(&fleet.cloud, None);
    let mut scope = scope.clone().noting_new_secrets(&prior.value, planned, &definition);
    let obstacle = if planned.get("parameter_overrides").is_known() {
        match engine.plan(&fleet.request(&selection, &scope)).await {
            Ok(mut prepared) => {
                let inherited = secrets::inherited(&Survey::of(&prepared), &scope, planned, &definition);
                let dropped = session.claims.with(&definition.id, |ledger| ledger.dropped(&inherited));
                if !scope.resend_hidden && secrets::are_due(&fleet, prior, &inherited, &dropped).await? {
                    scope.resend_hidden = true;
                    prepared = engine.plan(&fleet.request(&selection, &scope)).await?;
                }
                return Ok(Reading::Counted(Counted { prepared, caveat: None, set: definition, selection }.into()));
            }
            Err(problems) => {
                format!("the apply fails unless the set changes first: {}", problems.worded(messages::wording))
            }
        }
    } else {
        "they are known after apply".to_owned()
    };
    let prepared = engine.plan(&fleet.request_without_overrides(&selection, &scope)).await?;
    let caveat = format!("Any instance may also be updated. The overrides were not compared, since {obstacle}");
    Ok(Reading::Counted(Counted { prepared, caveat: Some(caveat), set: definition, selection }.into()))
}

/// Needs no call: a destroy is held to the cells that the refresh saw.
pub fn announce_destroy(prior: &Object, diagnostics: &mut Diagnostics) -> Result<(), Problems> {
    if prior.value.is_null() {
        return Ok(());
    }
    let arguments = Arguments::of(&prior.value)?;
    let (held, detail) = match Scope::of(prior)? {
        Some(scope) if arguments.operations.protect && !scope.deletable().is_empty() => {
            let going = count(scope.deletable().len(), "instance");
            let problem = Problem::new(format!("the resource is protected, and the plan deletes its {going}"));
            return Err(problem.hint("if that is meant, first apply it without `protect`").into());
        }
        Some(scope) => {
            let fate = if arguments.operations.retain_stacks { "kept" } else { "deleted" };
            hand_over::report_spared(&arguments.set, &scope.spared, diagnostics);
            let going = scope.deletable();
            (going.len(), format!("Their stacks are {fate}.\n{}", cell_list(&going)))
        }
        None => (0, "The resource was imported or moved, and no apply has taken its instances over.".to_owned()),
    };
    diagnostics.warn(format!("Stack instances of {}: {} to delete", arguments.set, number(held)), detail);
    Ok(())
}
