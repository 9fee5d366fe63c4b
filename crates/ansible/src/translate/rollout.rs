//! How a task's changes roll out: its pace, waves and holds.

use stackfleet_core::diagnostic::Place;
use stackfleet_core::model::{AlarmSpec, Amount, Hold, Preferences, WaveSpec};
use stackfleet_manifest::limits::MAX_WAVES;
use stackfleet_manifest::{check_interval, parse_alarm_name, parse_duration};

use super::faults::Faults;
use super::targets::account;
use crate::protocol::{AlarmArguments, HoldArguments, Task, WaveArguments};

pub fn preferences(task: &Task, faults: &mut Faults) -> Preferences {
    let mut amount = |prefix: &str, count: Option<i64>, percentage: Option<i64>| {
        // As in community.aws, a zero leaves AWS's default.
        let mut number = |suffix: &str, number: Option<i64>, most: u32| {
            faults
                .within(&format!("failure_tolerance.{prefix}_{suffix}"), number?, 0, most)
                .filter(|number| *number > 0)
        };
        number("count", count, Amount::MAX_COUNT)
            .map(Amount::Count)
            .or(number("percentage", percentage, 100).map(Amount::Percent))
    };
    let tolerance = &task.failure_tolerance;
    Preferences {
        failure_tolerance: amount("fail", tolerance.fail_count, tolerance.fail_percentage),
        max_concurrent: amount("parallel", tolerance.parallel_count, tolerance.parallel_percentage),
        concurrency_mode: task.concurrency_mode,
        region_concurrency: task.region_concurrency,
        region_order: Vec::new(),
    }
}

pub fn waves(task: &Task, faults: &mut Faults) -> Vec<WaveSpec> {
    if task.waves.len() > MAX_WAVES {
        faults.add("waves", &format!("there are more than {MAX_WAVES}"), "merge some of them");
    }
    task.waves.iter().enumerate().map(|(index, given)| wave(&format!("waves[{index}]"), given, faults)).collect()
}

fn wave(place: &str, given: &WaveArguments, faults: &mut Faults) -> WaveSpec {
    let argument = |name: &str| format!("{place}.{name}");
    let bake = given.bake.as_ref().and_then(|text| faults.check(&argument("bake"), parse_duration(text)));
    let has_bake = given.bake.is_some() && bake.is_none_or(|bake| !bake.is_zero());
    let interval = |text: &str| check_interval(parse_duration(text)?, given.check.is_some(), has_bake);
    faults.refuse_empty(&argument("check"), given.check.as_ref().is_some_and(Vec::is_empty));
    faults.refuse_empty(&argument("alarms"), given.alarms.as_ref().is_some_and(Vec::is_empty));
    let tolerate = given.tolerate.and_then(|most| faults.within(&argument("tolerate"), most, 0, Amount::MAX_COUNT));
    WaveSpec {
        place: Some(Place::argument(place)),
        accounts: faults.selector(&argument("accounts"), given.accounts.as_ref(), account),
        ous: faults.selector(&argument("organizational_units"), given.organizational_units.as_ref(), str::parse),
        account_tags: faults.tags(&argument("account_tags"), given.account_tags.as_ref()),
        percent: given.percent.and_then(|percent| faults.within(&argument("percent"), percent, 1, 100)),
        regions: faults.selector(&argument("regions"), given.regions.as_ref(), str::parse),
        bake: bake.unwrap_or_default(),
        check: given.check.clone().unwrap_or_default(),
        check_every: given.check_every.as_ref().and_then(|text| faults.check(&argument("check_every"), interval(text))),
        alarms: given.alarms.iter().flatten().filter_map(|given| alarm(&argument("alarms"), given, faults)).collect(),
        tolerate: tolerate.unwrap_or(0) as usize,
    }
}

fn alarm(argument: &str, given: &AlarmArguments, faults: &mut Faults) -> Option<AlarmSpec> {
    let account = given.account.as_ref().and_then(|text| faults.check(argument, account(text)));
    let region = given.region.as_ref().and_then(|text| faults.check(argument, text.parse()));
    Some(AlarmSpec { name: faults.check(argument, parse_alarm_name(&given.name))?, account, region })
}

pub fn holds(task: &Task, faults: &mut Faults) -> Vec<Hold> {
    let hold = |(index, given): (usize, &HoldArguments)| {
        let place = format!("holds[{index}]");
        if given.accounts.is_none() && given.regions.is_none() {
            faults.add(&place, "this hold names no instance", "add accounts, regions or both");
        }
        Hold {
            accounts: faults.selector(&format!("{place}.accounts"), given.accounts.as_ref(), account),
            regions: faults.selector(&format!("{place}.regions"), given.regions.as_ref(), str::parse),
            reason: given.reason.clone(),
            place: Some(Place::argument(place)),
        }
    };
    task.holds.iter().enumerate().map(hold).collect()
}
