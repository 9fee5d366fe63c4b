//! One write of a plan, with what the executor needs beyond the plan document.

use std::collections::BTreeSet;

use crate::call::{Argument, Arguments, Call, NewSet};
use crate::desired::Wanted;
use crate::operation_id::Record;
use crate::{AccountFilter, Api, Cell, Operation, OutputRef, Problem, Region, Secret};

#[derive(Clone, Debug)]
pub struct Step {
    pub operation: Operation,
    pub phase: Phase,
    /// What the step does to the set itself, if anything.
    pub part: Option<Part>,
    /// The call, or what is lacking to make it.
    pub work: Result<Work, Vec<Lack>>,
    /// The cells that it deploys or deletes, in order.
    pub cells: Vec<Cell>,
    /// Those of `cells` that a later step deploys again.
    pub again: BTreeSet<Cell>,
    /// The regions that the call works in, whether it names them or not.
    pub regions: BTreeSet<Region>,
    pub record: Record,
}

impl Step {
    /// Whether the call reaches whichever accounts an OU holds when it is made.
    pub fn is_open_ended(&self) -> bool {
        matches!(self.operation.account_filter, Some(AccountFilter::None | AccountFilter::Difference))
    }
}

/// Every set's deletes come before any set's deployments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Delete,
    Deploy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Creation,
    Deletion,
    Definition,
    ManagedExecution,
    AutoDeployment,
}

impl Part {
    pub(crate) fn of_field(field: &str) -> Self {
        match field {
            "managed_execution" => Self::ManagedExecution,
            _ if field.starts_with("auto_deployment") => Self::AutoDeployment,
            _ => Self::Definition,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Work {
    CreateSet(NewSet),
    DeleteSet,
    Operation(Call),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Variable {
        name: String,
        key: String,
    },
    Output(OutputRef),
    /// The ARN of a set to auto-deploy after.
    Dependency,
}

impl From<&Lack> for Problem {
    fn from(lack: &Lack) -> Self {
        match lack {
            Lack::Variable { name, key } => Problem::new(format!(
                "the hidden value of {key} must be sent, but the environment variable {name} is not set"
            ))
            .hint(format!("set {name}")),
            Lack::Output(output) => Problem::new(format!("{output} is not known yet")).hint("apply that set first"),
            Lack::Dependency => {
                Problem::new("a set in depends_on does not auto-deploy yet").hint("apply that set first")
            }
        }
    }
}

/// Parameters or overrides on their way into a call.
#[derive(Clone, Debug, Default)]
pub(super) struct ArgumentList {
    arguments: Arguments,
    lacks: Vec<Lack>,
}

impl ArgumentList {
    pub fn keep(&mut self, key: &str) {
        self.arguments.insert(key.to_owned(), Argument::Previous);
    }

    pub fn send(&mut self, key: &str, value: &Wanted) {
        let text = match value {
            Wanted::Previous => return self.keep(key),
            Wanted::Pending(output) => return self.lacks.push(Lack::Output(output.clone())),
            Wanted::Visible(text) => Secret::new(text),
            Wanted::Hidden(hidden) => match &hidden.value {
                Some(text) => text.clone(),
                None => {
                    let name = hidden.variable.clone().unwrap_or_default();
                    return self.lacks.push(Lack::Variable { name, key: key.to_owned() });
                }
            },
        };
        self.arguments.insert(key.to_owned(), Argument::Value(text));
    }

    pub fn finish(self) -> Result<Arguments, Vec<Lack>> {
        if self.lacks.is_empty() { Ok(self.arguments) } else { Err(self.lacks) }
    }
}

impl Step {
    /// A step that names no cell.
    pub(super) fn untargeted(
        api: Api,
        phase: Phase,
        work: Result<Work, Vec<Lack>>,
        record: Record,
        reason: String,
    ) -> Self {
        let operation = Operation {
            api,
            accounts: Vec::new(),
            regions: Vec::new(),
            ous: Vec::new(),
            account_filter: None,
            overrides: None,
            retain_stacks: None,
            wave: None,
            instances: 0,
            deployed_again: 0,
            reason,
        };
        Self {
            operation,
            phase,
            part: None,
            work,
            cells: Vec::new(),
            again: BTreeSet::new(),
            regions: BTreeSet::new(),
            record,
        }
    }
}
