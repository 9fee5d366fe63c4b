//! The names of SSM parameters, and the variables that come from them.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{SsmKind, SsmParameter};

use crate::item::{Data, Item};
use crate::reader::Reader;

const MAX_NAME_BYTES: usize = 2048;

/// AWS refuses a whole batch for one name that it cannot read, so such a name must be caught before.
pub fn is_ssm_name(text: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-/:".contains(c))
}

pub fn name(reader: &Reader, item: &Item) -> Option<String> {
    let name = reader.word(item)?;
    if !is_ssm_name(&name) {
        let hint = "write its name or ARN alone, such as /org/level: letters, digits and _.-/";
        return reader.fail(
            &item.place,
            format!("`{}` is not the name of an SSM parameter", item.key.escape_debug()),
            hint,
        );
    }
    Some(name)
}

/// The value of the variable whose parameter `item` names. One that is not among `read` is added to `unread`.
pub fn variable(
    reader: &Reader,
    item: &Item,
    read: &BTreeMap<String, SsmParameter>,
    unread: &mut BTreeSet<String>,
) -> Data {
    let Some(name) = name(reader, item).filter(|_| !item.is_provisional()) else { return Data::Broken };
    let Some(SsmParameter { kind, value, .. }) = read.get(&name) else {
        unread.insert(name);
        return Data::Broken;
    };
    match kind {
        SsmKind::String => Data::text_or_list(value.expose()),
        SsmKind::StringList => {
            Data::List(value.expose().split(',').map(|each| item.with(Data::text(each.trim()))).collect())
        }
        SsmKind::SecureString => {
            let hint = format!("give it to a NoEcho parameter as {{ssm: {name}}}");
            reader.error(&item.place, format!("{name} is a SecureString, and a variable would show it"), hint);
            Data::Broken
        }
    }
}
