//! One cell of one set: reading it, and having the engine change it at most once for each nonce.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use stackfleet_aws::{Aws, Connection};
use stackfleet_core::diagnostic::{Place, Problem, Problems};
use stackfleet_core::model::{
    AccountRef, Admin, Cell, DeleteScope, Detail, ErrorKind, ObservedCell, ObservedDefinition, OperationAction,
    OperationStatus, OperationSummary, Options, OtherOverrides, Presence, Request, SetName, SetReference, SetSpec,
    Target, ValueSpec, Values,
};
use stackfleet_core::plan::{Consent, Plan};
use stackfleet_core::report::Ending;
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_engine::{Engine, Host};

use crate::nonce::Nonce;
use crate::physical_id::{Origin, PhysicalId};
use crate::properties::{Overrides, Settings};
use crate::response::{Attributes, wording};

/// How far back an earlier invocation's operation is looked for. An older one still shows on its cell, unless it deleted that.
const RECENT_OPERATIONS: usize = 300;
const FIRST_REREAD: Duration = Duration::from_millis(250);
/// A cell's description may lag behind its operation.
const REREADS: u32 = 5;

pub struct Instance {
    cloud: SharedCloud,
    name: SetName,
    pub definition: ObservedDefinition,
    pub cell: Cell,
    settings: Settings,
}

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// Creates the cell if it is missing, and otherwise leaves it alone.
    New(&'a Overrides),
    Has {
        overrides: &'a Overrides,
        resend_hidden: bool,
    },
    /// Deploys the cell with these overrides, even if it has them.
    Adopted(&'a Overrides),
    /// Deploys the cell as it is, if it exists.
    Redeployed,
    Gone,
}

impl Instance {
    /// `None` if there is no such set.
    pub async fn find(set: &SetReference, cell: &Cell, settings: Settings) -> Result<Option<Self>, Problems> {
        let cloud: SharedCloud =
            Arc::new(Aws::connect(Connection { call_as: settings.call_as, ..Connection::default() }).await?);
        let found = cloud.describe_set(set.name.as_str()).await?.filter(|found| set.matches(&found.id));
        Ok(found.map(|definition| Self { cloud, name: set.name.clone(), definition, cell: cell.clone(), settings }))
    }

    pub fn id(&self, origin: Origin) -> PhysicalId {
        let set = SetReference { name: self.name.clone(), id: Some(self.definition.id.clone()) };
        PhysicalId { set, cell: self.cell.clone(), origin }
    }

    /// Whether an operation with this nonce did the work, now or in an earlier invocation.
    pub async fn converge(&self, nonce: Nonce, goal: Goal<'_>) -> Result<bool, Problems> {
        loop {
            if let Some(was_ours) = self.attempt(nonce, goal).await? {
                return Ok(was_ours);
            }
        }
    }

    /// `None` if the set's owner got in first, with a change that calls for a new plan.
    async fn attempt(&self, nonce: Nonce, goal: Goal<'_>) -> Result<Option<bool>, Problems> {
        if self.follow(nonce).await? {
            return Ok(Some(true));
        }
        let engine = Engine::new(self.cloud.clone(), Host { nonce: nonce.0, ..Host::default() });
        let prepared = engine.plan_when_idle(&self.request(goal)).await?;
        // A duplicate of this event may have acted during the wait.
        if self.follow(nonce).await? {
            return Ok(Some(true));
        }
        let (plan, status) = (prepared.plan().clone(), prepared.status());
        if status.stack_sets.iter().any(|set| set.stack_set_id.as_ref().is_some_and(|id| *id != self.definition.id)) {
            return Err(Problem::new(format!("stack set {} was replaced by another of that name", self.name)).into());
        }
        let mut cells = status.stack_sets.iter().flat_map(|set| &set.cells);
        let exists =
            cells.any(|it| it.account == self.cell.account && it.region == self.cell.region && it.status.is_some());
        if matches!((goal, exists), (Goal::New(_), true) | (Goal::Redeployed, false)) {
            return Ok(Some(false));
        }
        let outcome = engine.apply(prepared, Consent { allow_delete: true, max_deletes: Some(1) }).await?;
        if outcome.changed() {
            return outcome.to_result().map(|()| Some(true));
        }
        if outcome.stack_sets.iter().zip(&plan.stack_sets).any(|(set, plan)| set.ending(plan) == Ending::Overtaken) {
            return Ok(None);
        }
        // The engine found the set busy, and then nothing left to do: that was a duplicate's work, or someone else's.
        if self.follow(nonce).await? {
            return Ok(Some(true));
        }
        match (goal, self.describe().await?) {
            (Goal::New(_), Some(_)) | (Goal::Gone, None) => Ok(Some(false)),
            _ if !outcome.succeeded() => outcome.to_result().map(|()| None),
            (Goal::Has { overrides, .. } | Goal::Adopted(overrides), Some((_, held))) if agree(overrides, &held) => {
                Ok(Some(false))
            }
            _ => Err(self.passed_over(&plan, goal)),
        }
    }

    fn request(&self, goal: Goal<'_>) -> Request {
        let mut set = SetSpec::new(self.name.clone());
        set.preferences = self.settings.preferences.clone();
        set.retain_stacks = self.settings.retain_stack;
        let mut options = Options::default();
        options.forced.resend_hidden = matches!(goal, Goal::Has { resend_hidden: true, .. } | Goal::Adopted(_));
        options.forced.redeploy = matches!(goal, Goal::Adopted(_) | Goal::Redeployed);
        let target = Target {
            accounts: vec![AccountRef::Id(self.cell.account)],
            regions: vec![self.cell.region.clone()],
            ..Target::default()
        };
        match goal {
            Goal::New(overrides) | Goal::Has { overrides, .. } | Goal::Adopted(overrides) => {
                set.targets = vec![Target {
                    overrides: overrides
                        .iter()
                        .map(|(key, text)| (key.clone(), ValueSpec::Text(text.clone())))
                        .collect(),
                    ..target
                }];
            }
            Goal::Redeployed => {
                set.targets = vec![target];
                set.ownership.other_overrides = OtherOverrides::Kept;
            }
            Goal::Gone => {
                options.forced.detach_stuck = self.settings.retain_stack;
                set.presence = Presence::Absent;
                set.ownership.delete_scope =
                    DeleteScope::Listed { targets: Vec::new(), cells: [self.cell.clone()].into() };
            }
        }
        let admin = Admin { read_role: self.settings.read_role.clone(), ..Admin::default() };
        Request { admin, sets: vec![set], options, ..Request::default() }
    }

    /// In a fleet, a cell that cannot be reached is a warning. Here it is all that was asked for.
    fn passed_over(&self, plan: &Plan, goal: Goal<'_>) -> Problems {
        let problem = match goal {
            Goal::Gone => Problem::new(format!("{self} cannot be deleted"))
                .hint("if it is INOPERABLE or its account is closed, set RetainStack to true to detach it"),
            _ => Problem::new(format!("{self} cannot be deployed")),
        };
        Problems(
            [problem]
                .into_iter()
                .chain(plan.warnings.iter().map(|notice| Problem::new(notice.message.text(wording))))
                .collect(),
        )
    }

    /// The newest operation with this nonce.
    pub async fn operation(&self, nonce: Nonce) -> Result<Option<String>, Problems> {
        let listed = self.cloud.list_operations(self.name.as_str(), RECENT_OPERATIONS).await?;
        if let Some(operation) = listed.into_iter().find(|operation| nonce.marks(&operation.id)) {
            return Ok(Some(operation.id));
        }
        // The list is only eventually consistent.
        let last = self.describe().await?.and_then(|(cell, _)| cell.last_operation);
        Ok(last.filter(|id| nonce.marks(id)).map(|id| id.to_string()))
    }

    /// Waits for the operation with this nonce, and fails if it did. False if there is none.
    async fn follow(&self, nonce: Nonce) -> Result<bool, Problems> {
        let Some(id) = self.operation(nonce).await? else { return Ok(false) };
        let operation = Engine::new(self.cloud.clone(), Host::default()).await_operation(&self.name, &id).await?;
        let results = self.cloud.list_results(self.name.as_str(), &id, None).await?;
        let failure = results.into_iter().find(|result| matches!(result.status, Detail::Failed | Detail::Cancelled));
        if operation.status == OperationStatus::Succeeded
            && operation.failed_cells.unwrap_or(0) == 0
            && failure.is_none()
        {
            return Ok(true);
        }
        let reason = failure.and_then(|result| result.reason).or(operation.reason);
        let reason = reason.as_deref().unwrap_or("it failed or was stopped");
        Err(Problem::new(format!("operation {id} did not succeed on {self}: {reason}")).into())
    }

    /// The set's operations, newest first.
    pub async fn history(&self) -> Result<Vec<OperationSummary>, Problems> {
        let mut history = self.cloud.list_operations(self.name.as_str(), usize::MAX).await?;
        // The list is only eventually consistent.
        let last = self.describe().await?.and_then(|(cell, _)| cell.last_operation);
        if let Some(unlisted) = last.filter(|last| history.iter().all(|operation| operation.id != **last)) {
            history.splice(0..0, self.cloud.describe_operation(self.name.as_str(), &unlisted).await?);
        }
        Ok(history)
    }

    pub async fn was_reached_by(&self, operation_id: &str) -> Result<bool, Problems> {
        let results = self.cloud.list_results(self.name.as_str(), operation_id, None).await?;
        Ok(results.iter().any(|result| result.cell == self.cell))
    }

    /// Whether the nonce's resource created the cell, and nobody has deleted it since.
    pub async fn made_in_any_request(&self, create: Nonce) -> Result<bool, Problems> {
        let mut history = self.cloud.list_operations(self.name.as_str(), usize::MAX).await?;
        history.truncate(history.iter().rposition(|it| create.marks_in_any_request(&it.id)).map_or(0, |at| at + 1));
        for operation in history {
            let is_ours = create.marks_in_any_request(&operation.id);
            if is_ours || operation.action == OperationAction::Delete {
                let results = self.cloud.list_results(self.name.as_str(), &operation.id, None).await?;
                if results
                    .iter()
                    .any(|result| result.cell == self.cell && (is_ours || result.status == Detail::Succeeded))
                {
                    return Ok(is_ours);
                }
            }
        }
        Ok(false)
    }

    pub async fn attributes(&self) -> Result<Attributes, Problems> {
        let mut observed = self.describe().await?.map(|(cell, _)| cell);
        for reread in 0..REREADS {
            if observed.as_ref().is_some_and(|cell| cell.stack_id.is_some() && cell.detail != Detail::Running) {
                break;
            }
            tokio::time::sleep(FIRST_REREAD * (1 << reread)).await;
            observed = self.describe().await?.map(|(cell, _)| cell);
        }
        match observed {
            Some(ObservedCell { stack_id: Some(stack_id), status, .. }) => {
                let (stack_set_id, outputs) = (self.definition.id.clone(), BTreeMap::new());
                Ok(Attributes { stack_id: stack_id.into(), stack_set_id, status, outputs, no_echo: false })
            }
            other => {
                let reason = other.and_then(|cell| cell.reason);
                let reason = reason.as_deref().unwrap_or("AWS shows no stack for it");
                Err(Problem::new(format!("{self} is not deployed: {reason}")).into())
            }
        }
    }

    /// None without a read role.
    pub async fn outputs(&self, stack_id: &str) -> Result<BTreeMap<String, String>, Problem> {
        let Some(role) = &self.settings.read_role else { return Ok(BTreeMap::new()) };
        let read = self.cloud.stack_outputs(&self.cell, stack_id, role).await.map_err(|error| {
            let hint = format!(
                "give the function's stack ReadRoleName={role}, and let that role trust the function's and call \
                 cloudformation:DescribeStacks"
            );
            let problem = if error.kind == ErrorKind::Denied { error.problem.hint(hint) } else { error.problem };
            problem.at(Place::argument("ReadRole"))
        })?;
        read.ok_or_else(|| Problem::new(format!("the stack of {self} is gone, so it has no outputs")))
    }

    pub fn is_owned(&self) -> bool {
        self.settings.own
    }

    async fn describe(&self) -> Result<Option<(ObservedCell, Values)>, Problems> {
        Ok(self.cloud.describe_cell(self.name.as_str(), &self.cell).await?)
    }
}

/// Whether AWS holds every declared value, as far as it shows them.
fn agree(declared: &Overrides, held: &Values) -> bool {
    declared
        .iter()
        .all(|(key, value)| held.get(key).is_some_and(|held| held.as_deref().is_none_or(|held| held == value.expose())))
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the instance of {} in {}", self.name, self.cell)
    }
}
