//! The `target` and `hold` blocks.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Hold, Target, ValueSpec};

use super::arguments::Share;
use super::values::OVERRIDES;
use crate::plugin::{Diagnostics, Field, Value};

pub const NAME: &str = "name";
const SELECTORS: [&str; 4] = ["accounts", "accounts_file", "ous", "account_tags"];

/// With each target's `accounts_file`.
pub fn read(
    resource: &Field,
    config: &Value,
    share: Option<Share>,
    diagnostics: &mut Diagnostics,
) -> (Vec<Target>, Vec<Option<String>>) {
    let blocks = resource.get("target");
    if share == Some(Share::Attached) && blocks.is_empty_list() {
        let problem = Problem::new("an attached set with no target owns nothing").hint("add a target block");
        resource.get("ownership").reject(problem, diagnostics);
    }
    let mut names = BTreeSet::new();
    let configured = config.get("target").items().iter().chain(std::iter::repeat(&Value::Null));
    let target = |(block, config): (Field, &Value)| {
        let name = name(&block, &mut names, diagnostics);
        let overrides = OVERRIDES.read(&block, config, name.as_deref(), diagnostics);
        (Target { overrides, ..selection(&block, share, diagnostics) }, block.get("accounts_file").given())
    };
    blocks.blocks().zip(configured).map(target).unzip()
}

/// A version says nothing of whose value it counts. Were the targets nameless, an account that moved from staging's
/// target to production's, both at version 1, would keep the staging secret.
fn name(block: &Field, taken: &mut BTreeSet<String>, diagnostics: &mut Diagnostics) -> Option<String> {
    let (name, versions) = (block.get(NAME), block.get(OVERRIDES.versions));
    match name.given() {
        Some(given) if !taken.insert(given.clone()) => {
            name.reject(Problem::new(format!("another target is named {given:?}")).hint("rename one"), diagnostics);
        }
        None if name.value.is_known() && versions.entries().next().is_some() => {
            let problem = Problem::new("a target with versions needs a name, which tells its values from another's");
            versions.reject(problem.hint("add one such as name = \"prod\", and keep it"), diagnostics);
        }
        _ => {}
    }
    name.given()
}

fn selection(block: &Field, share: Option<Share>, diagnostics: &mut Diagnostics) -> Target {
    if SELECTORS.iter().all(|name| block.value.get(name).is_null()) {
        let hint = "add accounts, accounts_file, ous or account_tags; ous = [\"/\"] is the whole organization";
        block.reject(Problem::new("this target selects no account").hint(hint), diagnostics);
    }
    const NOTHING: &str = "an empty selector would delete instances: fill it, or remove it";
    SELECTORS.iter().for_each(|name| block.get(name).refuse_empty(NOTHING, diagnostics));
    if block.value.get("accounts_file").as_str() == Some("") {
        block.get("accounts_file").reject(Problem::new("the path is empty").hint(NOTHING), diagnostics);
    }
    // Elsewhere that is how the selected accounts give up all of their instances.
    if share == Some(Share::Full) {
        block.get("regions").refuse_empty("name a region, or remove the target", diagnostics);
    }
    let nested = block.get("nested");
    if !nested.value.is_null() && block.value.get("ous").is_null() {
        nested.reject(Problem::new("nested goes with ous").hint("add ous, or remove it"), diagnostics);
    }
    Target {
        place: Some(block.path.place()),
        direct_members_only: *nested.value == Value::Bool(false),
        accounts: block.get("accounts").parse_all(diagnostics),
        ous: block.get("ous").parse_all(diagnostics),
        account_tags: account_tags(block, diagnostics),
        exclude_accounts: block.get("exclude_accounts").parse_all(diagnostics),
        exclude_ous: block.get("exclude_ous").parse_all(diagnostics),
        ..in_regions(block, diagnostics)
    }
}

fn in_regions(block: &Field, diagnostics: &mut Diagnostics) -> Target {
    let (field, exclude_regions): (_, Vec<_>) =
        (block.get("regions"), block.get("exclude_regions").parse_all(diagnostics));
    let written = Vec::from_iter(field.value.items().iter().filter_map(Value::as_str));
    if field.check(Target::means_all_regions(&written), diagnostics) != Some(false) {
        return Target { all_regions: true, exclude_regions, ..Target::default() };
    }
    let regions: Vec<_> = field.parse_all(diagnostics);
    if field.value.is_known() {
        field.check(Target::check_some_region_is_left(&regions, &exclude_regions), diagnostics);
    }
    Target { regions, exclude_regions, ..Target::default() }
}

/// A tag that was dropped for being null would select more accounts.
pub fn account_tags(block: &Field, diagnostics: &mut Diagnostics) -> BTreeMap<String, String> {
    let tags = block.get("account_tags");
    if matches!(tags.value, Value::Map(entries) if entries.values().any(Value::is_null)) {
        tags.reject(Problem::new("one of the values is null").hint("give it text, or remove its key"), diagnostics);
    }
    tags.text_map()
}

pub fn holds(resource: &Field, diagnostics: &mut Diagnostics) -> Vec<Hold> {
    let hold = |block: Field| {
        let [accounts, regions] = ["accounts", "regions"].map(|name| block.get(name));
        if accounts.value.is_null() && regions.value.is_null() {
            block
                .reject(Problem::new("this hold names no instance").hint("add accounts, regions or both"), diagnostics);
        }
        for list in [&accounts, &regions] {
            list.refuse_empty("fill it, or remove the hold; to hold all of them, leave the argument out", diagnostics);
        }
        Hold {
            place: Some(block.path.place()),
            accounts: accounts.parse_all(diagnostics),
            regions: regions.parse_all(diagnostics),
            reason: block.get("reason").string().unwrap_or_default(),
        }
    };
    resource.get("hold").blocks().map(hold).collect()
}

/// Whether all is known that decides which instances there are.
pub fn are_selections_known(resource: &Value) -> bool {
    let selects = |(name, _): &(&String, &Value)| *name != NAME && !OVERRIDES.arguments().contains(&name.as_str());
    let is_known =
        |block: &Value| *block != Value::Unknown && block.entries().filter(selects).all(|(_, it)| it.is_known());
    let targets = resource.get("target");
    *targets != Value::Unknown && targets.items().iter().all(is_known) && resource.get("hold").is_known()
}

/// For an import.
pub fn target_block(target: &Target) -> Value {
    let (shown, kept): (Vec<_>, Vec<_>) = target.overrides.iter().partition(|(_, it)| matches!(it, ValueSpec::Text(_)));
    let shown = shown.into_iter().filter_map(|(key, value)| Some((key, value.written()?.expose())));
    let arguments = [
        ("accounts", Value::texts(&target.accounts)),
        ("ous", Value::texts(&target.ous)),
        ("exclude_accounts", Value::texts(&target.exclude_accounts)),
        ("exclude_ous", Value::texts(&target.exclude_ous)),
        ("regions", Value::texts(&target.regions)),
        (OVERRIDES.plain, Value::text_map(shown)),
        (OVERRIDES.kept, Value::texts(kept.into_iter().map(|(key, _)| key))),
    ];
    Value::object(arguments.map(|(name, value)| (name, value.unless_empty())))
}

pub fn hold_block(hold: &Hold) -> Value {
    Value::object([("accounts", Value::texts(&hold.accounts)), ("reason", Value::text(&hold.reason))])
}
