//! Reads a scenario, and finds every fault that needs no sandbox.

use std::path::Path;
use std::str::FromStr;

use stackfleet_core::diagnostic::{Problem, Problems, number};
use stackfleet_core::model::{AlarmState, OuRef, Region, SsmKind, is_known_region};
use stackfleet_document::Position;

use super::keys::{ACCOUNT, ALARM, DRIFT, FAILURE, SSM, TOP};
use super::{
    AccountEntry, AlarmEntry, DriftEntry, FailureEntry, OuEntry, Placed, ResourceEdit, Scenario, Selection, SsmEntry,
};
use crate::item::{Data, Item, Span};
use crate::limits::MAX_SCENARIO_ACCOUNTS;
use crate::read::files;
use crate::reader::{Fields, Reader};
use crate::{is_ssm_name, parse_duration};

/// OUs below the root, as on AWS.
const MAX_DEPTH: usize = 5;

pub fn read(path: &Path) -> Result<Scenario, Problems> {
    let reader = Reader::default();
    let scenario = scenario(&reader, path);
    reader.finish(scenario).map(|(scenario, warnings)| Scenario { warnings, ..scenario })
}

fn scenario(reader: &Reader, path: &Path) -> Option<Scenario> {
    let root = files::document(reader, path, "check the path")?;
    let file = Span::in_file(path.display(), Position::START);
    let root = Item::as_written(&file, "the file", Position::START, &root);
    if reader.entries(&root)?.is_empty() {
        return reader.fail(
            &file,
            "the file is empty",
            "write organization, add_accounts, failures, drift, alarms or ssm",
        );
    }
    let top = reader.fields(&root, &TOP)?;
    top.number("version");
    let organization = top.get("organization").and_then(|item| match tree(reader, item)? {
        ous if ous.is_empty() => {
            reader.fail(&item.key_place, "`organization` has no OU", "list some, or remove the key")
        }
        ous => Some(ous),
    });
    Some(Scenario {
        organization,
        add_accounts: top.get("add_accounts").and_then(|item| tree(reader, item)).unwrap_or_default(),
        failures: top.get("failures").and_then(|item| reader.each_or_none(item, |each| failure(reader, each))),
        drift: top.get("drift").and_then(|item| reader.each_or_none(item, |each| drift(reader, each))),
        alarms: top.get("alarms").and_then(|item| reader.each_or_none(item, |each| alarm(reader, each))),
        ssm: top.get("ssm").and_then(|item| ssm_parameters(reader, item)).unwrap_or_default(),
        warnings: Vec::new(),
    })
}

fn placed<T>(item: &Item, value: T) -> Placed<T> {
    Placed { value, place: item.place.place() }
}

fn tree(reader: &Reader, item: &Item) -> Option<Vec<OuEntry>> {
    let ou = |entry: &Item| {
        let path = match entry.key.parse() {
            Ok(OuRef::Path(names)) if names.len() <= MAX_DEPTH => Some(format!("/{}", names.join("/"))),
            Ok(OuRef::Path(_)) => reader.fail(&entry.key_place, "AWS nests OUs at most five deep", "shorten the path"),
            _ => {
                let message = format!("{:?} is not the path of an OU", entry.key);
                reader.fail(&entry.key_place, message, "write one such as /Workloads/Prod; / is the root")
            }
        };
        let accounts = reader.each_or_none(entry, |each| Some(placed(each, account(reader, each)?)));
        Some(OuEntry { path: path?, accounts: accounts? })
    };
    let ous: Vec<OuEntry> = Vec::from_iter(reader.entries(item)?.iter().map(ou)).into_iter().collect::<Option<_>>()?;
    if ous.iter().map(|ou| ou.accounts.len()).sum::<usize>() > MAX_SCENARIO_ACCOUNTS {
        let message = format!("there are more than {} accounts", number(MAX_SCENARIO_ACCOUNTS));
        return reader.fail(&item.key_place, message, "list fewer, or use `stackfleet sandbox clone`");
    }
    Some(ous)
}

/// A name alone will do.
fn account(reader: &Reader, item: &Item) -> Option<AccountEntry> {
    if matches!(item.data, Data::Text(_)) {
        let name = reader.word(item)?;
        if name.starts_with("name:") {
            return reader.fail(
                &item.place,
                format!("{name:?} is text, not a key"),
                "put a plain space after the colon",
            );
        }
        return Some(AccountEntry { id: name.parse().ok(), name, ..AccountEntry::default() });
    }
    let fields = reader.fields(item, &ACCOUNT)?;
    let tag = |entry: &Item| Some((entry.key.to_string(), reader.text(entry)?.to_owned()));
    Some(AccountEntry {
        id: fields.parse("id"),
        tags: fields.get("tags").and_then(|item| reader.entries(item)?.iter().map(tag).collect()),
        state: fields.choice("state").map(str::to_uppercase),
        regions: fields.get("regions").and_then(|item| reader.each_or_none(item, |each| region(reader, each))),
        is_management: fields.boolean("management") == Some(true),
        is_delegated_admin: fields.boolean("delegated_admin") == Some(true),
        name: fields.word("name")?,
    })
}

/// A mistyped one would match nothing, and the rehearsal would pass.
fn region(reader: &Reader, item: &Item) -> Option<Region> {
    let region = reader.parse(item)?;
    if !is_known_region(&region) {
        return reader.fail(&item.place, format!("the sandbox has no region {region}"), "check its spelling");
    }
    Some(region)
}

fn selection(reader: &Reader, item: &Item, fields: &Fields, stack_sets: Option<&Item>) -> Selection {
    fn list<T>(reader: &Reader, item: Option<&Item>, read: impl FnMut(&Item) -> Option<T>) -> Vec<T> {
        let Some((item, list)) = item.and_then(|item| Some((item, reader.each(item, read)?))) else {
            return Vec::new();
        };
        if list.is_empty() {
            reader.error(&item.place, format!("`{}` is empty", item.key), "fill it, or leave it out to mean all");
        }
        list
    }
    fn with_place<T: FromStr<Err = Problem>>(reader: &Reader, item: &Item) -> Option<Placed<T>> {
        Some(placed(item, reader.parse(item)?))
    }
    Selection {
        stack_sets: list(reader, stack_sets, |each| reader.parse(each)),
        accounts: list(reader, fields.get("accounts"), |each| with_place(reader, each)),
        ous: list(reader, fields.get("ous"), |each| with_place(reader, each)),
        regions: list(reader, fields.get("regions"), |each| region(reader, each)),
        place: item.place.place(),
    }
}

fn failure(reader: &Reader, item: &Item) -> Option<FailureEntry> {
    let fields = reader.fields(item, &FAILURE)?;
    Some(FailureEntry {
        selection: selection(reader, item, &fields, fields.get("stack_sets")),
        reason: fields.word("reason").unwrap_or_else(|| "The sandbox was told to fail this deployment".to_owned()),
        times: fields.number("times"),
    })
}

fn drift(reader: &Reader, item: &Item) -> Option<DriftEntry> {
    let fields = reader.fields(item, &DRIFT)?;
    for (key, needed) in [("property", "resource"), ("value", "property")] {
        if let Some(item) = fields.get(key).filter(|_| fields.lacks(needed)) {
            reader.error(
                &item.key_place,
                format!("`{key}` goes with `{needed}`"),
                format!("add {needed}, or remove it"),
            );
        }
    }
    let value = fields.get("value").and_then(|item| reader.text(item)).map(str::to_owned);
    let property = fields.word("property").map(|path| (format!("/{}", path.trim_start_matches('/')), value));
    let edit = fields
        .get("resource")
        .and_then(|item| Some(placed(item, ResourceEdit { resource: reader.word(item)?, property })));
    Some(DriftEntry { selection: selection(reader, item, &fields, fields.get("stack_sets")), edit })
}

fn alarm(reader: &Reader, item: &Item) -> Option<AlarmEntry> {
    let fields = reader.fields(item, &ALARM)?;
    Some(AlarmEntry {
        selection: selection(reader, item, &fields, None),
        state: match fields.choice("state") {
            Some("ok") => AlarmState::Ok,
            Some("insufficient_data") => AlarmState::InsufficientData,
            _ => AlarmState::Alarm,
        },
        after: fields.get("after").and_then(|item| reader.accept(&item.place, parse_duration(reader.text(item)?))),
        name: fields.word("name")?,
    })
}

/// A list of entries, or a map from names to values.
fn ssm_parameters(reader: &Reader, item: &Item) -> Option<Vec<SsmEntry>> {
    match &item.data {
        Data::Map(entries) if entries.iter().all(|entry| SSM.key(&entry.key).is_none()) => {
            entries.iter().map(|entry| ssm_parameter(reader, &entry.key, &entry.key_place, entry)).collect()
        }
        _ => reader.each_or_none(item, |each| {
            let fields = reader.fields(each, &SSM)?;
            let kind = fields.choice("type").map(|kind| match kind {
                "SecureString" => SsmKind::SecureString,
                "StringList" => SsmKind::StringList,
                _ => SsmKind::String,
            });
            let region = fields.get("region").and_then(|item| region(reader, item));
            let name = fields.get("name")?;
            let entry = ssm_parameter(reader, &reader.word(name)?, &name.place, fields.get("value")?)?;
            Some(SsmEntry { kind: kind.or(entry.kind), region, ..entry })
        }),
    }
}

fn ssm_parameter(reader: &Reader, name: &str, place: &Span, value: &Item) -> Option<SsmEntry> {
    if !is_ssm_name(name) {
        return reader.fail(
            place,
            format!("{name:?} is not the name of an SSM parameter"),
            "write one such as /team/key",
        );
    }
    let kind = matches!(value.data, Data::List(_)).then_some(SsmKind::StringList);
    let parts = reader.each(value, |each| reader.text(each).map(str::to_owned))?;
    Some(SsmEntry { name: name.to_owned(), value: parts.join(","), kind, region: None })
}
