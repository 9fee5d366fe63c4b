//! Lays `defaults` under a set's own keys.

use std::collections::BTreeSet;

use crate::item::{Data, Item};
use crate::keys::SET;
use crate::reader::Reader;

pub fn read(reader: &Reader, item: &Item) -> Option<Vec<Item>> {
    let fields = reader.fields(item, &SET)?;
    let inherit = |item: &Item| Item { inherited: true, ..item.clone() };
    let inherit_within = |item: &Item| match &item.data {
        Data::Map(entries) => inherit(item).with(Data::Map(entries.iter().map(inherit).collect())),
        _ => inherit(item),
    };
    Some(SET.keys.iter().filter_map(|key| fields.get(key.name)).map(inherit_within).collect())
}

pub fn merge(reader: &Reader, set: &Item, defaults: &[Item]) -> Option<Item> {
    let mut entries = reader.entries(set)?.to_vec();
    let names_template = |item: &Item| matches!(&*item.key, "template" | "template_url");
    let has_template = entries.iter().any(names_template);
    for default in defaults {
        let merges = matches!(&*default.key, "parameters" | "tags" | "preferences" | "auto_deployment");
        match entries.iter_mut().find(|own| own.key == default.key) {
            Some(own) if merges => {
                if let (Some(mine), Some(theirs)) = (reader.entries(own), reader.entries(default)) {
                    let taken: BTreeSet<_> = mine.iter().map(|entry| &entry.key).collect();
                    let others = theirs.iter().filter(|entry| !taken.contains(&entry.key));
                    own.data = Data::Map(mine.iter().chain(others).cloned().collect());
                }
            }
            Some(_) => {}
            None if has_template && names_template(default) => {}
            None => entries.push(default.clone()),
        }
    }
    Some(set.with(Data::Map(entries.into())))
}
