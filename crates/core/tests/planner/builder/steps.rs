//! A plan's steps and gates, as lines of text.

use serde_json::Value;

use super::names::instance_names;
use super::plan::{Plan, items, text};

impl Plan {
    /// Such as `app/call/1 (CreateStackInstances) after app/call/0`.
    pub fn steps(&self) -> Vec<String> {
        let line = |step: &Value| {
            let awaited: Vec<&str> = items(&step["waits_for"]).map(text).collect();
            let after = if awaited.is_empty() { String::new() } else { format!(" after {}", awaited.join(", ")) };
            format!("{}{}{after}", text(&step["id"]), self.api_of(step).unwrap_or_default())
        };
        items(&self.json["steps"]).map(line).collect()
    }

    fn api_of(&self, step: &Value) -> Option<String> {
        let set = items(&self.json["stack_sets"]).find(|set| set["name"] == step["stack_set"])?;
        let operation = &set["operations"][usize::try_from(step["index"].as_u64()?).unwrap()];
        Some(format!(" ({})", text(&operation["api"])))
    }

    /// Each gate with the instances that it rests on, as `app/gate/deploy/1: a:us b:us`.
    pub fn gates(&self) -> Vec<String> {
        let gates = self.sets.iter().flat_map(|set| set.gates.iter().map(move |gate| (&set.plan.name, gate)));
        gates
            .map(|(set, gate)| format!("{set}/gate/{}/{}: {}", gate.phase, gate.wave, instance_names(&*gate.cells)))
            .collect()
    }
}
