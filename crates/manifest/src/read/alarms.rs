//! A wave's alarms.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::AlarmSpec;

use super::targets::{distinct, filled};
use crate::item::{Data, Item};
use crate::keys::ALARM;
use crate::reader::Reader;

/// CloudWatch's limit.
const MAX_NAME_CHARACTERS: usize = 255;

pub fn alarms(reader: &Reader, item: &Item) -> Option<Vec<AlarmSpec>> {
    let alarms = reader.each(item, |each| alarm(reader, each))?;
    filled(reader, item, distinct(alarms), "name an alarm, or remove the key")
}

fn alarm(reader: &Reader, item: &Item) -> Option<AlarmSpec> {
    if !matches!(item.data, Data::Map(_)) {
        return Some(AlarmSpec { name: name(reader, item)?, account: None, region: None });
    }
    let fields = reader.fields(item, &ALARM)?;
    let (account, region) = (fields.parse("account"), fields.parse("region"));
    Some(AlarmSpec { name: name(reader, fields.get("name")?)?, account, region })
}

fn name(reader: &Reader, item: &Item) -> Option<String> {
    reader.accept(&item.place, parse_alarm_name(&reader.word(item)?))
}

pub fn parse_alarm_name(name: &str) -> Result<String, Problem> {
    if let ["arn", _, "cloudwatch", region, account, "alarm", name] = name.splitn(7, ':').collect::<Vec<_>>()[..] {
        let hint = format!("write {{name: {name:?}, account: {account:?}, region: {region}}}");
        return Err(Problem::new("an alarm goes by its name, not by its ARN").hint(hint));
    }
    if !(1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
        let message = format!("an alarm's name has at least 1 and at most {MAX_NAME_CHARACTERS} characters");
        return Err(Problem::new(message).hint("check the name"));
    }
    Ok(name.to_owned())
}
