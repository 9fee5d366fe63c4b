//! The `wave` blocks.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{AlarmSpec, Amount, WaveSpec};
use stackfleet_manifest::limits::MAX_WAVES;
use stackfleet_manifest::{check_interval, parse_alarm_name, parse_duration};

use super::targets::account_tags;
use crate::plugin::{Diagnostics, Field};

pub fn read(resource: &Field, diagnostics: &mut Diagnostics) -> Vec<WaveSpec> {
    let blocks = resource.get("wave");
    if let Some(surplus) = blocks.blocks().nth(MAX_WAVES) {
        let problem = Problem::new(format!("there are more than {MAX_WAVES} waves")).hint("merge some of them");
        surplus.reject(problem, diagnostics);
    }
    blocks.blocks().map(|block| wave(&block, diagnostics)).collect()
}

fn wave(block: &Field, diagnostics: &mut Diagnostics) -> WaveSpec {
    for name in ["accounts", "ous", "account_tags", "regions"] {
        let hint = "fill it, or remove the wave; to select all of them, leave the argument out";
        block.get(name).refuse_empty(hint, diagnostics);
    }
    let [bake, check, every] = ["bake", "check", "check_every"].map(|name| block.get(name));
    check.refuse_empty("name a program, or remove the argument", diagnostics);
    let length = bake.parse_with(parse_duration, diagnostics);
    let has_bake = !bake.value.is_null() && length.is_none_or(|length| !length.is_zero());
    let interval = |text: &str| check_interval(parse_duration(text)?, !check.value.is_null(), has_bake);
    WaveSpec {
        place: Some(block.path.place()),
        accounts: block.get("accounts").parse_all(diagnostics),
        ous: block.get("ous").parse_all(diagnostics),
        account_tags: account_tags(block, diagnostics),
        percent: block.get("percent").whole_number(1..=100, diagnostics),
        regions: block.get("regions").parse_all(diagnostics),
        bake: length.unwrap_or_default(),
        check: check.strings(diagnostics),
        check_every: every.parse_with(interval, diagnostics),
        alarms: alarms(block, diagnostics),
        tolerate: block.get("tolerate").whole_number(0..=Amount::MAX_COUNT, diagnostics).unwrap_or(0) as usize,
    }
}

fn alarms(wave: &Field, diagnostics: &mut Diagnostics) -> Vec<AlarmSpec> {
    let name = |text: &str| {
        parse_alarm_name(text).map_err(|problem| problem.hint("give its name; an `alarm` block also takes its place"))
    };
    let bare = wave.get("alarms");
    bare.refuse_empty("name an alarm, or remove the argument", diagnostics);
    let mut alarms: Vec<AlarmSpec> =
        bare.parse_all_with(|text| Ok(AlarmSpec { name: name(text)?, account: None, region: None }), diagnostics);
    for block in wave.get("alarm").blocks() {
        let (account, region) = (block.get("account").parse(diagnostics), block.get("region").parse(diagnostics));
        alarms.extend(block.get("name").parse_with(name, diagnostics).map(|name| AlarmSpec { name, account, region }));
    }
    alarms.sort();
    alarms.dedup();
    alarms
}
