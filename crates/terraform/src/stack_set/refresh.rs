//! Reading: whether the set is as the state's arguments say.

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{Cell, WaveSpec};
use stackfleet_core::reading::CellFilter;
use stackfleet_engine::Prepared;

use super::connected::ConnectedSet;
use super::record::Record;
use super::shown;
use crate::messages::{pass_on, standing, wording};
use crate::plugin::{Diagnostics, Object, Value};
use crate::session::Session;

pub async fn refresh(session: &Session, current: &Object, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
    // A moved resource may not know its home region until the configuration says.
    if !session.is_configured() || current.value.get("region").is_null() {
        return Ok(current.clone());
    }
    let mut set = ConnectedSet::connect(session, current, &current.value, &Value::Null).await?;
    let mut value = current.value.clone();
    // A policy check must not take the last apply's plan for one that is to come.
    value.set(shown::TEXT, Value::Null);
    value.set(shown::JSON, Value::Null);
    if let Err(problems) = set.find(session, current, &Value::Null, diagnostics).await {
        if !set.address().is_seen_otherwise(session, value.get("stack_set_id").as_str().unwrap_or_default()).await {
            return Err(problems);
        }
        // The plan then reads the set, with the configuration's `call_as`.
        diagnostics
            .warn(format!("Stack set {}: not refreshed until call_as changes", set.name()), problems.to_string());
        value.set("in_sync", Value::Bool(false));
        return Ok(Object { value, private: current.private.clone() });
    }
    let Some(live) = set.live.clone().filter(|_| set.is_as_in_state) else { return Ok(Object::default()) };
    session.owners.note(set.cloud.region(), set.name(), |said| said.is_in_state = true);
    let mut record = Record { was_busy: false, is_spared: false, ..set.record.get_or_insert_default().clone() };
    record.home = Some(set.address().home(record.home.as_ref(), &live).await?);

    let is_as_declared = match compare(session, &set).await {
        Ok(prepared) => note_reading(&prepared, &mut record, diagnostics),
        // An OU, an account list or a template may be gone. An error here would block the very change that mends it.
        Err(problems) => {
            let listed = set.cloud.list_cells(set.name().as_str(), &CellFilter::default()).await?;
            record.cells = listed.into_iter().map(|(cell, _)| cell).collect();
            let summary = format!("Stack set {}: the last applied arguments cannot be compared", set.name());
            diagnostics.warn(summary, problems.worded(wording).to_string());
            false
        }
    };
    // If the apply that follows is killed in its last gate, this is all that remains of it.
    record.is_unfinished |=
        !is_as_declared && record.was_applied && set.arguments.spec.waves.iter().any(WaveSpec::is_watched);
    value.set("in_sync", Value::Bool(is_as_declared && !record.is_unfinished && !record.resend_hidden));
    value.set("stack_set_id", Value::Text(live.id));
    value.set("arn", Value::Text(live.arn));
    Ok(Object { value, private: record.to_private() })
}

async fn compare(session: &Session, set: &ConnectedSet) -> Result<Prepared, Problems> {
    session.engine(&set.cloud, None).plan(&set.request()?).await
}

/// Tells whether there is nothing to do.
fn note_reading(prepared: &Prepared, record: &mut Record, diagnostics: &mut Diagnostics) -> bool {
    let (plan, status) = (prepared.plan(), prepared.status());
    let existing = status.stack_sets.iter().flat_map(|set| &set.cells).filter(|cell| cell.status.is_some());
    record.cells = existing.clone().map(|cell| Cell::new(cell.account, &cell.region)).collect();
    record.undeclared = existing.filter(|cell| !cell.declared).map(|it| Cell::new(it.account, &it.region)).collect();
    record.was_busy = shown::is_busy(plan);
    // Otherwise the plan follows, and gives the same warnings.
    if !plan.has_changes() {
        pass_on(standing(&plan.warnings), wording, diagnostics);
    }
    !plan.has_changes()
}
