//! How a set is rolled out: its preferences and waves.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::SignedDuration;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{AccountRef, Amount, ConcurrencyMode, Preferences, RegionConcurrency, Target, WaveSpec};

use super::alarms::alarms;
use super::targets::{account_tags, distinct, filled, selector};
use crate::item::{Data, Item, Span};
use crate::keys::{PREFERENCES, WAVE};
use crate::limits::MAX_WAVES;
use crate::reader::{Fields, Reader};

const MAX_DURATION_SECONDS: u64 = 365 * 24 * 3600;

pub fn preferences(reader: &Reader, item: &Item) -> Option<Preferences> {
    let fields = reader.fields(item, &PREFERENCES)?;
    let max_concurrent = fields.parse("max_concurrent");
    if let (Some(Amount::Count(0) | Amount::Percent(0)), Some(item)) = (max_concurrent, fields.get("max_concurrent")) {
        reader.error(&item.place, "`max_concurrent` cannot be zero", "write at least 1, or 1%");
    }
    Some(Preferences {
        max_concurrent,
        failure_tolerance: fields.parse("failure_tolerance"),
        concurrency_mode: fields.choice("concurrency_mode").map(|mode| match mode {
            "soft" => ConcurrencyMode::Soft,
            _ => ConcurrencyMode::Strict,
        }),
        region_concurrency: fields.choice("region_concurrency").map(|regions| match regions {
            "parallel" => RegionConcurrency::Parallel,
            _ => RegionConcurrency::Sequential,
        }),
        region_order: distinct(fields.parse_each("region_order")),
    })
}

pub fn waves(reader: &Reader, item: &Item) -> Option<Vec<(WaveSpec, Span)>> {
    let waves = reader.each_or_none(item, |item| Some((wave(reader, item)?, item.place.clone())))?;
    if waves.len() > MAX_WAVES {
        return reader.fail(&item.key_place, format!("there are more than {MAX_WAVES} waves"), "merge some of them");
    }
    for (index, (wave, place)) in waves.iter().enumerate() {
        if let Some(earlier) = waves.iter().take(index).position(|(earlier, _)| covers(earlier, wave)) {
            let hint = match wave.percent {
                Some(_) => "percent is cumulative, so it must grow from wave to wave",
                None => "an instance belongs to the first wave that selects it: put the narrower wave first",
            };
            reader.error(place, format!("wave {} selects nothing that wave {} has not", index + 1, earlier + 1), hint);
        }
    }
    Some(waves)
}

fn wave(reader: &Reader, item: &Item) -> Option<WaveSpec> {
    const EVERYTHING: &str = "fill it, or remove the wave; to select all of them, leave the key out";
    if matches!(item.data, Data::Null) {
        return reader.fail(
            &item.place,
            "this wave is empty",
            "give it accounts, ous, account_tags, percent or regions, or remove it",
        );
    }
    let fields = reader.fields(item, &WAVE)?;
    let accounts = selector(reader, &fields, "accounts", EVERYTHING);
    let ous = selector(reader, &fields, "ous", EVERYTHING);
    let regions = selector(reader, &fields, "regions", EVERYTHING);
    let tags = fields.get("account_tags").map_or(Some(BTreeMap::new()), |item| account_tags(reader, item));
    let percent = fields.number("percent");
    let bake = fields.get("bake").and_then(|item| reader.accept(&item.place, parse_duration(reader.text(item)?)));
    let check = fields.get("check").and_then(|item| command(reader, item));
    let check_every = check_every(reader, &fields, bake);
    let alarms = fields.get("alarms").and_then(|item| alarms(reader, item));
    let tolerate = fields.number("tolerate").unwrap_or(0) as usize;
    // With a selector missing by a fault, the wave would seem to select everything.
    let is_sound = ["accounts", "ous", "account_tags", "regions", "percent"]
        .iter()
        .all(|key| fields.get(key).is_some() || fields.lacks(key));
    (is_sound && percent.is_some() == fields.get("percent").is_some()).then_some(WaveSpec {
        place: item.place.place(),
        accounts: accounts?,
        ous: ous?,
        account_tags: tags?,
        percent,
        regions: regions?,
        bake: bake.unwrap_or_default(),
        check: check.unwrap_or_default(),
        check_every,
        alarms: alarms.unwrap_or_default(),
        tolerate,
    })
}

fn check_every(reader: &Reader, fields: &Fields, bake: Option<Duration>) -> Option<Duration> {
    let item = fields.get("check_every")?;
    let every = reader.accept(&item.place, parse_duration(reader.text(item)?))?;
    let has_bake = !fields.lacks("bake") && bake.is_none_or(|bake| !bake.is_zero());
    let place = if every.is_zero() { &item.place } else { &item.key_place };
    reader.accept(place, check_interval(every, !fields.lacks("check"), has_bake))
}

/// Gives back a wave's `check_every`, if the wave can honour it.
pub fn check_interval(every: Duration, has_check: bool, has_bake: bool) -> Result<Duration, Problem> {
    if !has_check {
        Err(Problem::new("`check_every` has no `check` to run").hint("add a check, or remove the key"))
    } else if !has_bake {
        Err(Problem::new("`check_every` runs the check through a bake, and there is none").hint("add a bake"))
    } else if every.is_zero() {
        Err(Problem::new("`check_every` cannot be zero").hint("write at least 1s"))
    } else {
        Ok(every)
    }
}

fn command(reader: &Reader, item: &Item) -> Option<Vec<String>> {
    let words = reader.each(item, |each| reader.text(each).map(String::from))?;
    let is_shell_line =
        matches!((&item.data, &words[..]), (Data::Text(_), [line]) if line.contains(char::is_whitespace));
    if is_shell_line || words.first().is_some_and(String::is_empty) {
        let hint = "write a list, such as [./smoke-test.sh, --quick], or [sh, -c, \"…\"] for a shell";
        return reader.fail(&item.place, "`check` is a program and its arguments, and runs with no shell", hint);
    }
    filled(reader, item, words, "name a program, or remove the key")
}

/// Whether `earlier` selects every cell that `later` could, whatever the organization holds.
fn covers(earlier: &WaveSpec, later: &WaveSpec) -> bool {
    fn within<T: Ord>(inner: &[T], outer: &[T]) -> bool {
        inner.iter().collect::<BTreeSet<_>>().is_subset(&outer.iter().collect())
    }
    let all_accounts = |wave: &WaveSpec| {
        let names_none = wave.accounts.is_empty() && wave.ous.is_empty() && wave.account_tags.is_empty();
        wave.percent.map_or(names_none, |percent| percent == 100)
    };
    let regions = earlier.regions.is_empty() || (!later.regions.is_empty() && within(&later.regions, &earlier.regions));
    let accounts = || {
        let is_by_tags_alone =
            |wave: &WaveSpec| !wave.account_tags.is_empty() && wave.accounts.is_empty() && wave.ous.is_empty();
        later.percent <= earlier.percent
            && earlier.account_tags.iter().all(|(key, value)| later.account_tags.get(key) == Some(value))
            && (is_by_tags_alone(earlier) || !is_by_tags_alone(later))
            && within(&later.accounts, &earlier.accounts)
            && within(&later.ous, &earlier.ous)
    };
    regions && (all_accounts(earlier) || (!all_accounts(later) && accounts()))
}

/// Reports the waves that can be seen, without the organization, to miss every target.
pub fn check_waves_select(reader: &Reader, waves: &[(WaveSpec, Span)], targets: &[Target]) {
    let are_ids = |accounts: &[AccountRef]| accounts.iter().all(|account| matches!(account, AccountRef::Id(_)));
    for (index, (wave, place)) in waves.iter().enumerate().filter(|_| !targets.is_empty()) {
        let named: BTreeSet<_> = wave.accounts.iter().collect();
        let only_ids = !named.is_empty() && wave.ous.is_empty() && wave.percent.is_none() && are_ids(&wave.accounts);
        let may_meet = |target: &Target| {
            let is_listed = !target.accounts.is_empty() && target.ous.is_empty() && are_ids(&target.accounts);
            let has_region = |region| {
                (target.all_regions || target.regions.contains(region)) && !target.exclude_regions.contains(region)
            };
            (wave.regions.is_empty() || wave.regions.iter().any(has_region))
                && (!only_ids || !is_listed || target.accounts.iter().any(|account| named.contains(account)))
        };
        if !targets.iter().any(may_meet) {
            let hint = "name accounts and regions that the set's targets have, or remove the wave";
            reader.error(place, format!("wave {} selects no instance of the set", index + 1), hint);
        }
    }
}

/// Reads `90s`, `5m`, `2h` or `1h30m`, up to a year.
pub fn parse_duration(text: &str) -> Result<Duration, Problem> {
    // jiff reads one term at a time, since terms may come in any order. It would also take fractions and signs.
    let term = |term: &str| {
        let (amount, unit) = term.split_at_checked(term.len().checked_sub(1)?)?;
        format!("{}{unit}", amount.trim().parse::<u32>().ok()?).parse::<SignedDuration>().ok()
    };
    let sum = match text.trim().to_ascii_lowercase().as_str() {
        "" => None,
        "0" => Some(SignedDuration::ZERO),
        terms => terms
            .split_inclusive(['s', 'm', 'h'])
            .try_fold(SignedDuration::ZERO, |sum, each| sum.checked_add(term(each)?)),
    };
    sum.map(SignedDuration::unsigned_abs).filter(|sum| sum.as_secs() <= MAX_DURATION_SECONDS).ok_or_else(|| {
        Problem::new(format!("{text:?} is not a duration"))
            .hint("write a whole number and s, m or h, such as 90s or 1h30m")
    })
}
