//! The stacks in member accounts: describing them, and importing one that was retained.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::echo::mangled;
use super::member_stack::CopiedOutput;
use super::model::{Stack, StackSet, Values};
use super::operation::{Order, Reach, Work};
use super::read_sets::{parameters, tags};
use super::schedule::Request;
use crate::clock::{EPOCH, timestamp};
use crate::error::{ApiError, Result};
use crate::ids::AccountId;
use crate::template::{self, Output, Template};
use crate::wire::Input;
use crate::world::{Caller, World};

const MAX_IMPORTS: usize = 10;

pub fn stack_name(id: &str) -> &str {
    id.split('/').nth(1).unwrap_or(id)
}

pub(super) fn no_such_stack(name: &str) -> ApiError {
    ApiError::validation(format!("Stack with id {name} does not exist"))
}

impl StackSet {
    pub fn outputs(&self, stack: &Stack, account: AccountId, region: &str) -> Vec<Output> {
        let mut outputs = self.evaluated_outputs(stack, account, region);
        for (key, CopiedOutput { real, simulated }) in &stack.copied_outputs {
            match outputs.iter_mut().find(|output| output.key == *key) {
                Some(output) if Some(&output.value) == simulated.as_ref() => output.value.clone_from(real),
                None if simulated.is_none() => {
                    outputs.push(Output { key: key.clone(), value: real.clone(), description: None, export: None });
                }
                _ => {}
            }
        }
        outputs
    }

    pub fn evaluated_outputs(&self, stack: &Stack, account: AccountId, region: &str) -> Vec<Output> {
        let definition = &self.definitions[stack.definition];
        let (id, parameters) = (self.stack_id(stack, account, region), definition.effective(&stack.overrides));
        let (id_and_name, account) = (Some((&*id, stack_name(&id))), &account.to_string());
        let stack = template::Stack { id_and_name, account, region, parameters: &parameters };
        Template::parse(&definition.template).map(|template| template.outputs(&stack)).unwrap_or_default()
    }

    pub(super) fn stacks_in<'a>(&'a self, account: AccountId, region: &'a str) -> impl Iterator<Item = &'a Stack> {
        let retained = self.retained.iter().filter(move |kept| kept.account == account && &*kept.region == region);
        let managed = self.cell(account, region).and_then(|cell| cell.stack.as_ref());
        managed.into_iter().chain(retained.map(|kept| &kept.stack)).filter(|stack| !stack.gone)
    }
}

impl World {
    pub(super) fn describe_stacks(&self, caller: Caller, input: Input) -> Result<Value> {
        let Caller { account, region, .. } = caller;
        let wanted = input.text("StackName");
        let mut stacks = Vec::new();
        for set in &self.state.sets {
            // A deleted stack answers only to its id.
            let failed = set.cell(account, region).and_then(|cell| cell.failed_stack.as_deref());
            if let Some(id) = failed.map(|stack| set.stack_id(stack, account, region)).filter(|id| wanted == Some(id)) {
                let (name, created) = (stack_name(&id), timestamp(EPOCH));
                stacks.push(json!({"StackId": id, "StackName": name, "StackStatus": "DELETE_COMPLETE", "CreationTime": created}));
            }
            for stack in set.stacks_in(account, region) {
                let id = set.stack_id(stack, account, region);
                if wanted.is_some_and(|wanted| wanted != id && wanted != stack_name(&id)) {
                    continue;
                }
                let definition = &set.definitions[stack.definition];
                let outputs = set.outputs(stack, account, region).into_iter().map(|output| {
                    let Output { key, value, description, export } = output;
                    let value = mangled(&value, self.behaviour.mangles_non_ascii_outputs);
                    json!({"OutputKey": key, "OutputValue": value, "Description": description, "ExportName": export})
                });
                stacks.push(json!({
                    "StackId": id,
                    "StackName": stack_name(&id),
                    "StackStatus": "CREATE_COMPLETE",
                    "CreationTime": timestamp(EPOCH),
                    "Parameters": parameters(&self.behaviour.echo_values(&definition.effective(&stack.overrides), definition), &definition.hidden),
                    "Tags": tags(&self.behaviour.echo_tags(&definition.tags)),
                    "Outputs": outputs.collect::<Value>(),
                }));
            }
        }
        match wanted {
            Some(name) if stacks.is_empty() => Err(no_such_stack(name)),
            _ => Ok(json!({"Stacks": stacks})),
        }
    }

    pub(super) fn import_stacks(&mut self, request: &Request) -> Result<Order> {
        let ids = request.input.texts("StackIds").unwrap_or_default();
        if !(1..=MAX_IMPORTS).contains(&ids.len()) {
            return Err(ApiError::validation(format!("StackIds must name between 1 and {MAX_IMPORTS} stacks")));
        }
        let set = &self.state.sets[request.set];
        let (mut stacks, mut reach) = (Vec::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for id in ids {
            let mut retained =
                self.state.sets.iter().flat_map(|from| from.retained.iter().map(move |kept| (from, kept)));
            let found = retained.find(|(from, kept)| from.stack_id(&kept.stack, kept.account, &kept.region) == id);
            let (from, kept) =
                found.ok_or_else(|| ApiError::new("StackNotFoundException", no_such_stack(id).message))?;
            let old = &from.definitions[kept.stack.definition];
            if old.template != set.definition().template || set.cell(kept.account, &kept.region).is_some() {
                let message = format!("Stack {id} has another template, or the StackSet has an instance there already");
                return Err(ApiError::new("InvalidOperationException", message));
            }
            let mut overrides: Values = old.effective(&kept.stack.overrides);
            overrides.retain(|key, value| set.definition().parameters.get(key) != Some(value));
            let stack = Stack::new(kept.stack.serial, set.current, Arc::new(overrides));
            stacks.push((kept.account, kept.region.clone(), Stack { imported_id: Some(id.into()), ..stack }));
            let ou = self.state.organization.parent_of(kept.account).filter(|_| set.service_managed).cloned();
            reach.entry(kept.region.clone()).or_default().insert(kept.account, ou);
        }
        let reach: Reach = reach.into_iter().collect();
        self.check_limits(request, &reach)?;
        for set in &mut self.state.sets {
            set.retained.retain(|kept| !stacks.iter().any(|(.., stack)| stack.serial == kept.stack.serial));
        }
        Ok(Order { work: Work::Import { stacks }, reach, targets: None })
    }
}
