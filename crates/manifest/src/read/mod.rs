//! From the manifest's files to a `Request`.

mod across_sets;
mod alarms;
mod defaults;
mod definition;
mod files;
mod refuse;
mod rollout;
mod services;
mod set;
mod targets;
mod values;

use std::path::Path;

use stackfleet_core::diagnostic::{Problems, number};
use stackfleet_core::model::{Admin, CallAs, Request};
use stackfleet_document::{Node, Position};

pub use self::alarms::parse_alarm_name;
use self::files::Files;
pub use self::refuse::parse_warning_code;
pub use self::rollout::{check_interval, parse_duration};
pub use self::services::is_ecs_name;
use crate::item::{Item, Span};
use crate::keys::{ADMIN, EXTENSION_PREFIX, TOP};
use crate::limits::MAX_SETS;
use crate::reader::{Fields, Reader};
use crate::variables::Variables;
use crate::{Inputs, Manifest, Needs};

const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum OwnershipKey {
    Full,
    Shared,
    Attached,
}

/// What reading any set needs.
struct Context<'a> {
    reader: &'a Reader,
    files: Files<'a>,
    inputs: &'a Inputs,
    admin: &'a Admin,
    call_as: CallAs,
    needs: Needs,
}

pub fn manifest(path: &Path, inputs: &Inputs) -> Result<(Manifest, Needs), Problems> {
    let reader = Reader::default();
    let manifest = read(&reader, path, inputs);
    reader.finish(manifest).map(|((manifest, needs), warnings)| (Manifest { warnings, ..manifest }, needs))
}

fn read(reader: &Reader, path: &Path, inputs: &Inputs) -> Option<(Manifest, Needs)> {
    let hint = "name the manifest with -f FILE, or start one with `stackfleet init`";
    let root = files::document(reader, path, hint)?;
    let file = Span::in_file(path.display(), Position::START);
    check_format(reader, &file, &root)?;
    let (root, needs) = substitute(reader, &file, &root, inputs)?;
    let top = reader.fields(&root, &TOP)?;
    top.number("version");

    let admin_fields = top.get("admin").and_then(|item| reader.fields(item, &ADMIN));
    let admin = admin_fields.as_ref().map(|fields| admin(reader, fields)).unwrap_or_default();
    let region = admin_fields.as_ref().and_then(|fields| fields.parse("region"));
    let call_as = match admin_fields.as_ref().and_then(|fields| fields.choice("call_as")) {
        Some("delegated_admin") => CallAs::DelegatedAdmin,
        _ => CallAs::Own,
    };

    let folder = path.parent().unwrap_or(Path::new(""));
    let context = Context { reader, files: Files::new(reader, folder), inputs, admin: &admin, call_as, needs };
    let defaults = top.get("defaults").and_then(|item| defaults::read(reader, item)).unwrap_or_default();
    let default_refuse = refuse::codes(reader, defaults.iter().find(|item| &*item.key == "refuse"));
    let sets = sets(&context, &top, &defaults).unwrap_or_default();
    let services = top.get("ecs_services").and_then(|item| services::all(reader, item)).unwrap_or_default();
    let manifest = Manifest {
        request: Request { admin, sets, services, default_refuse, ..Request::default() },
        region,
        call_as,
        warnings: Vec::new(),
        directory: if folder.as_os_str().is_empty() { ".".into() } else { folder.into() },
    };
    Some((manifest, needs))
}

/// Stops at a file whose every key would be an error: a later format, or no manifest at all.
fn check_format(reader: &Reader, file: &Span, root: &Node) -> Option<()> {
    if root.as_map().is_none() {
        let message = format!("a manifest is a map, but this file holds {}", root.kind());
        return reader.fail(&file.at(root.position), message, format!("start it with the line `version: {VERSION}`"));
    }
    if root.get("Resources").is_some() {
        let hint = "write a manifest that names it under a set's `template` key";
        return reader.fail(file, "this is a CloudFormation template, not a manifest", hint);
    }
    let Some(node) = root.get("version") else { return Some(()) };
    match node.as_str().and_then(|text| text.parse::<u32>().ok()) {
        Some(VERSION) => Some(()),
        Some(later) if later > VERSION => {
            let message = format!("this manifest has version {later}, and this stackfleet reads version {VERSION}");
            reader.fail(&file.at(node.position), message, "upgrade stackfleet")
        }
        _ => reader.fail(&file.at(node.position), "this is no manifest version", format!("write `version: {VERSION}`")),
    }
}

fn substitute(reader: &Reader, file: &Span, root: &Node, inputs: &Inputs) -> Option<(Item, Needs)> {
    let mut variables = Variables::new(reader, &inputs.builtins);
    if let Some(declared) = root.get("vars") {
        variables.define_all(file, declared, true);
    }
    for path in &inputs.var_files {
        let given = files::document(reader, path, "check the path given to --var-file")?;
        variables.define_all(&Span::in_file(path.display(), Position::START), &given, false);
    }
    for (name, value) in &inputs.vars {
        variables.define_flag(name, value);
    }
    let entries =
        root.as_map()?.iter().filter(|entry| &*entry.key != "vars" && !entry.key.starts_with(EXTENSION_PREFIX));
    let data = variables.map(file, entries);
    if variables.has_stopped() {
        return None;
    }
    variables.report_strays();
    let root = Item { key: "".into(), key_place: file.clone(), place: file.clone(), data, inherited: false };
    Some((root, variables.needs))
}

fn admin(reader: &Reader, fields: &Fields) -> Admin {
    Admin {
        account: fields.parse("account"),
        template_bucket: fields.get("template_bucket").and_then(|item| bucket_name(reader, item)),
        read_role: fields.get("read_role").and_then(|item| definition::role_name(reader, item, usize::MAX)),
        max_accounts_per_operation: fields.number("max_accounts_per_operation").map(|most| most as usize),
    }
}

fn bucket_name(reader: &Reader, item: &Item) -> Option<String> {
    let typed = reader.word(item)?;
    let name = typed.strip_prefix("s3://").unwrap_or(&typed).trim_end_matches('/');
    if name.len() < 3 || !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_')) {
        let hint = "write the bucket's name alone, such as acme-templates";
        reader.error(&item.place, format!("{typed:?} is not the name of an S3 bucket"), hint);
    }
    Some(name.to_owned())
}

fn sets(context: &Context, top: &Fields, defaults: &[Item]) -> Option<Vec<stackfleet_core::model::SetSpec>> {
    let reader = context.reader;
    let item = top.get("stack_sets")?;
    let entries = reader.entries(item)?;
    if entries.len() > MAX_SETS {
        let message = format!("the manifest has more than {} stack sets", number(MAX_SETS));
        return reader.fail(&item.key_place, message, "split it into several manifests");
    }
    let sets: Vec<_> =
        entries.iter().filter_map(|entry| set::read(context, &defaults::merge(reader, entry, defaults)?)).collect();
    Some(across_sets::check(context, &entries, sets))
}
