//! Keeps an instance that one resource created, and another has adopted, from the first one's Delete.
//!
//! CloudFormation renames a logical id by creating the new resource and then deleting the old, and tells neither of the
//! other. The set's operations are the only record that both can read. So an adoption deploys the instance under a
//! mark, the adopter's Delete deploys it under a mark that lets go, and the creator's Delete leaves an instance that is
//! still held.
//!
//! Say `Logs` becomes `Audit`. The Create of `Audit` holds the instance, and the Delete of `Logs` leaves it. If the
//! stack's update rolls back instead, the Delete of `Audit` lets go, and the instance is again `Logs`'s to delete.
//!
//! An adopter that comes to own its instance deletes it as a creator does. It holds the instance too, whoever created
//! it, so that a later adopter knows to leave a mark.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{Cell, OperationAction, OperationStatus, OperationSummary};

use crate::event::Event;
use crate::instance::{Goal, Instance};
use crate::nonce::{Mark, Nonce, Step};

/// Each create costs a call to learn its instances. Past this many, a mark that may be needless is cheaper.
const MOST_CREATES_READ: usize = 50;

/// Whether no resource will ever delete the instance, so that its adoption needs no mark. A resource that once created
/// it would, even if another tool has created it again since.
pub async fn is_unclaimed(instance: &Instance) -> Result<bool, Problems> {
    let history = instance.history().await?;
    if !holders(&history, &instance.cell).is_empty() {
        return Ok(false);
    }
    let creates = history.into_iter().filter(|it| it.action == OperationAction::Create);
    let (ours, foreign): (Vec<_>, Vec<_>) = creates.partition(|it| Nonce::of(&it.id).is_some_and(Nonce::may_deploy));
    Ok(ours.len() <= MOST_CREATES_READ
        && any_reached(instance, &foreign).await?
        && !any_reached(instance, &ours).await?)
}

async fn any_reached(instance: &Instance, creates: &[OperationSummary]) -> Result<bool, Problems> {
    for create in creates.iter().take(MOST_CREATES_READ) {
        if instance.was_reached_by(&create.id).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a resource has adopted the instance since the event's resource created it, and has not let go.
pub async fn is_held(event: &Event, instance: &Instance) -> Result<bool, Problems> {
    let mut history = instance.history().await?;
    if holders(&history, &instance.cell).is_empty() {
        return Ok(false);
    }
    let create = Nonce::new(event, Step::Create);
    let mut since = history.len();
    for (index, operation) in history.iter().enumerate() {
        if create.marks_in_any_request(&operation.id) && instance.was_reached_by(&operation.id).await? {
            since = index;
            break;
        }
    }
    history.truncate(since);
    Ok(!holders(&history, &instance.cell).is_empty())
}

/// For an adopter that owns its instance.
pub async fn is_held_by_another(event: &Event, instance: &Instance) -> Result<bool, Problems> {
    let own = Nonce::marking(event, Mark::Holds, &instance.cell).marker();
    Ok(holders(&instance.history().await?, &instance.cell).iter().any(|holder| *holder != own))
}

/// Holds the instance, unless the event's resource does already.
pub async fn hold(event: &Event, instance: &Instance) -> Result<(), Problems> {
    let mark = Nonce::marking(event, Mark::Holds, &instance.cell);
    if !holders(&instance.history().await?, &instance.cell).contains(&mark.marker()) {
        instance.converge(mark, Goal::Redeployed).await?;
    }
    Ok(())
}

/// Lets go of the instance, if the event's resource holds it.
pub async fn let_go(event: &Event, instance: &Instance) -> Result<(), Problems> {
    let mark = Nonce::marking(event, Mark::LetsGo, &instance.cell);
    if holders(&instance.history().await?, &instance.cell).contains(&mark.marker()) {
        instance.converge(mark, Goal::Redeployed).await?;
    }
    Ok(())
}

/// The resources whose last word in `history`, which is newest first, is a hold. Letting go counts even if its
/// deployment failed, since the resource is gone; a hold that failed has also failed its resource.
fn holders(history: &[OperationSummary], cell: &Cell) -> BTreeSet<u64> {
    let mut holders = BTreeSet::new();
    for operation in history.iter().rev() {
        let Some(nonce) = Nonce::of(&operation.id) else { continue };
        let has_failed = matches!(operation.status, OperationStatus::Failed | OperationStatus::Stopped);
        if nonce.is(Mark::Holds, cell) && !has_failed {
            holders.insert(nonce.marker());
        } else if nonce.is(Mark::LetsGo, cell) {
            holders.remove(&nonce.marker());
        }
    }
    holders
}
