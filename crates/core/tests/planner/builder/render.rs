//! A plan as a few lines of text, for snapshots. Waves are shown without `gated`.

use serde_json::Value;

use super::names::{account_name, region_name};
use super::plan::{Plan, items, overrides, text};

impl Plan {
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for (index, set) in items(&self.json["stack_sets"]).enumerate() {
            lines.push(heading(set));
            let parts = [
                items(&set["definition_changes"]).map(definition_change).collect(),
                items(&set["cells"]).map(group).collect(),
                items(&set["waves"]).map(wave).collect(),
                self.ou_targets(set),
                items(&set["resource_changes"]).map(resource_change).collect(),
                self.operation_lines(index, set),
            ];
            lines.extend(parts.concat().iter().map(|line| format!("  {line}")));
        }
        for (kind, findings) in [("warning", self.warnings()), ("refusal", self.refusals())] {
            lines.extend(findings.iter().map(|it| format!("{kind} {} [{}]: {}", it.code, it.subject, it.message)));
        }
        lines.join("\n")
    }

    fn ou_targets(&self, set: &Value) -> Vec<String> {
        let line = |verb, target: &Value| {
            format!(
                "{verb} {} in {}",
                self.organization.path(text(&target["ou"])),
                region_name(text(&target["region"]))
            )
        };
        let of = |verb| items(&set[verb]).map(move |target| line(verb, target));
        of("disarms").chain(of("arms")).collect()
    }

    fn operation_lines(&self, set_index: usize, set: &Value) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, operation) in items(&set["operations"]).enumerate() {
            lines.push(format!("{}. {}", index + 1, self.operation(operation)));
            lines.push(format!("     why: {}", text(&operation["reason"])));
            lines.extend(self.call_details(set_index, index).map(|details| format!("     call: {details}")));
        }
        lines
    }

    fn operation(&self, operation: &Value) -> String {
        let ous = || words(&operation["ous"], |ou| self.organization.path(ou));
        let parts = [
            Some(text(&operation["api"]).to_owned()),
            items(&operation["regions"]).next().map(|_| rectangle(operation)),
            operation["account_filter"].as_str().map(|filter| format!("in {} by {filter}", ous())),
            overrides(operation).map(|overrides| format!("overrides {{{overrides}}}")),
            (operation["retain_stacks"] == true).then(|| "retaining stacks".to_owned()),
            operation["wave"].as_u64().map(|wave| format!("wave {wave}")),
            Some(format!("reaches {}", operation["instances"])),
            counted(&operation["deployed_again"], "deployed again"),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

fn heading(set: &Value) -> String {
    let counts = ["create", "update", "delete", "unchanged"].map(|key| counted(&set["instances"][key], key));
    let others = [
        counted(&set["present"], "present"),
        counted(&set["left_outdated"], "left outdated"),
        items(&set["depends_on"]).next().map(|_| format!("after {}", words(&set["depends_on"], str::to_owned))),
    ];
    let details: Vec<String> = counts.into_iter().chain(others).flatten().collect();
    format!("set {}: {} ({})", text(&set["name"]), text(&set["action"]), details.join(", "))
}

fn definition_change(change: &Value) -> String {
    let side = |key| change[key].as_str().unwrap_or("-");
    format!("definition {}: {} -> {}", text(&change["field"]), side("old"), side("new"))
}

fn group(group: &Value) -> String {
    format!("instances {} ({}): {}", text(&group["action"]), text(&group["cause"]), rectangles(&group["rectangles"]))
}

fn wave(wave: &Value) -> String {
    let parts = [
        Some(format!("wave {}: {}", wave["number"], rectangles(&wave["rectangles"]))),
        counted(&wave["bake_seconds"], "s bake"),
        items(&wave["check"]).next().map(|_| format!("check {}", words(&wave["check"], str::to_owned))),
        counted(&wave["tolerate"], "tolerated"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn resource_change(change: &Value) -> String {
    let replacement = change["replacement"].as_str().filter(|replacement| *replacement != "no");
    let replacement = replacement.map(|replacement| format!(", replacement {replacement}")).unwrap_or_default();
    format!(
        "resource {} {} in {}{replacement}",
        text(&change["action"]),
        text(&change["logical_id"]),
        change["instances"]
    )
}

/// `None` for zero.
fn counted(number: &Value, what: &str) -> Option<String> {
    number.as_u64().filter(|number| *number > 0).map(|number| format!("{number} {what}"))
}

fn rectangles(list: &Value) -> String {
    let all: Vec<String> = items(list).map(rectangle).collect();
    if all.is_empty() { "nothing".into() } else { all.join(" + ") }
}

fn rectangle(rectangle: &Value) -> String {
    format!("[{}]×[{}]", words(&rectangle["accounts"], account_name), words(&rectangle["regions"], region_name))
}

fn words(list: &Value, name: impl Fn(&str) -> String) -> String {
    items(list).map(|item| name(text(item))).collect::<Vec<_>>().join(" ")
}
