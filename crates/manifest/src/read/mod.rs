//! From the manifest's files to a `Request`.

mod across_sets;
mod alarms;
mod defaults;
mod definition;
pub(crate) mod files;
mod parameter_file;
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
pub use self::parameter_file::FileValue;
pub use self::refuse::parse_warning_code;
pub use self::rollout::{check_interval, parse_duration};
pub use self::services::is_ecs_name;
use crate::item::{Data, Item, Span};
use crate::keys::{ADMIN, EXTENSION_PREFIX, TOP};
use crate::limits::MAX_SETS;
use crate::reader::{Fields, Reader};
use crate::variables::Variables;
use crate::{Inputs, Manifest, Needs};

const VERSION: u32 = 1;
/// S3 allows 63, less a hyphen and the longest name of a region.
const MAX_BUCKET_PREFIX_BYTES: usize = 47;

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
    needs: &'a Needs,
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
    admin_fields.iter().for_each(|fields| check_connection(reader, fields, &needs));
    let region = admin_fields.as_ref().and_then(|fields| fields.parse("region"));
    let call_as = match admin_fields.as_ref().and_then(|fields| fields.choice("call_as")) {
        Some("delegated_admin") => CallAs::DelegatedAdmin,
        _ => CallAs::Own,
    };

    let folder = path.parent().unwrap_or(Path::new(""));
    let files = Files::new(reader, folder, admin.asset_bucket_prefix.as_deref());
    let context = Context { reader, files, inputs, admin: &admin, call_as, needs: &needs };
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
        ssm_variables: inputs.ssm.keys().cloned().collect(),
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
    if ["resources", "cloudformation_resources"].iter().any(|key| root.get(key).is_some())
        && root.get("region").is_some()
    {
        let hint = "make one from it with `stackfleet import --from-cfct`";
        return reader.fail(file, "this is a manifest of Customizations for Control Tower", hint);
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
    let mut variables = Variables::new(reader, inputs);
    if let Some(declared) = root.get("vars") {
        variables.define_all(file, declared, true);
    }
    if let Some(declared) = root.get("vars_from_ssm") {
        variables.define_from_ssm(file, declared);
    }
    for path in &inputs.var_files {
        let given = files::document(reader, path, "check the path given to --var-file")?;
        variables.define_all(&Span::in_file(path.display(), Position::START), &given, false);
    }
    for (name, value) in &inputs.vars {
        variables.define_flag(name, value);
    }
    let entries = root
        .as_map()?
        .iter()
        .filter(|entry| !matches!(&*entry.key, "vars" | "vars_from_ssm") && !entry.key.starts_with(EXTENSION_PREFIX));
    let data = variables.map(file, entries);
    if variables.has_stopped() {
        return None;
    }
    variables.report_strays();
    let root = Item { key: "".into(), key_place: file.clone(), place: file.clone(), data, inherited: false };
    Some((root, variables.needs))
}

/// A key that is there counts as set even if its value is faulty or unread, so that nothing else is said to lack it.
fn admin(reader: &Reader, fields: &Fields) -> Admin {
    Admin {
        account: fields.parse("account"),
        template_bucket: fields.get("template_bucket").map(|item| bucket_name(reader, item).unwrap_or_default()),
        asset_bucket_prefix: fields
            .get("asset_bucket_prefix")
            .map(|item| bucket_prefix(reader, item).unwrap_or_default()),
        read_role: fields
            .get("read_role")
            .map(|item| definition::role_name(reader, item, usize::MAX).unwrap_or_default()),
        max_accounts_per_operation: fields.number("max_accounts_per_operation").map(|most| most as usize),
    }
}

fn check_connection(reader: &Reader, admin: &Fields, needs: &Needs) {
    let settings = ["region", "call_as"].into_iter().filter_map(|key| admin.get(key));
    for item in settings.filter(|item| matches!(item.data, Data::Broken) && !needs.ssm.is_empty()) {
        let message = format!("`admin.{}` cannot come from SSM, since it is needed to get there", item.key);
        reader.error(&item.place, message, "write it out, or take it from `vars`");
    }
}

/// S3's certificate covers no bucket with a dot, and a nested template is named by its host.
fn bucket_prefix(reader: &Reader, item: &Item) -> Option<String> {
    let typed = reader.word(item)?;
    let prefix = typed.strip_prefix("s3://").unwrap_or(&typed).trim_end_matches(['/', '-']);
    let is_plain = prefix.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    if !is_plain || !(1..=MAX_BUCKET_PREFIX_BYTES).contains(&prefix.len()) || prefix.starts_with('-') {
        let hint = format!(
            "write up to {MAX_BUCKET_PREFIX_BYTES} lower-case letters, digits and hyphens, such as acme-assets"
        );
        return reader.fail(&item.place, format!("{typed:?} cannot start the names of the buckets"), hint);
    }
    Some(prefix.to_owned())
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
