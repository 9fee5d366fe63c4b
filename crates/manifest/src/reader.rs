//! Reads typed values from the tree, and gathers every fault on the way.
//!
//! A reading function gives `None` once it has reported why, so that the caller can go on and find further faults.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::str::FromStr;

use stackfleet_core::diagnostic::{Notice, Problem, Problems, number};

use crate::item::{Data, Item, Span, spliced};
use crate::keys::{Kind, SECTIONS, Section};
use crate::limits::{MAX_PROBLEMS, MAX_VALUES_READ};

#[derive(Default)]
pub struct Reader {
    problems: RefCell<Vec<(Span, Problem)>>,
    unshown: Cell<usize>,
    warnings: RefCell<Vec<Notice>>,
    values_read: Cell<usize>,
}

impl Reader {
    pub fn report(&self, place: &Span, problem: Problem) {
        let fault = (place.clone(), problem.at(place.place()));
        let mut problems = self.problems.borrow_mut();
        // A fault in `defaults` is met once for each set.
        if problems.contains(&fault) {
        } else if problems.len() < MAX_PROBLEMS {
            problems.push(fault);
        } else {
            self.unshown.set(self.unshown.get() + 1);
        }
    }

    /// Whether there are so many faults that looking for more, and for their hints, would only take long.
    pub fn has_given_up(&self) -> bool {
        self.unshown.get() >= MAX_PROBLEMS
    }

    pub fn error(&self, place: &Span, message: impl Into<String>, hint: impl Into<String>) {
        self.report(place, Problem::new(message).hint(hint.into()));
    }

    pub fn fail<T>(&self, place: &Span, message: impl Into<String>, hint: impl Into<String>) -> Option<T> {
        self.error(place, message, hint);
        None
    }

    pub fn accept<T>(&self, place: &Span, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.report(place, problem)).ok()
    }

    pub fn warn(&self, notice: Notice) {
        self.warnings.borrow_mut().push(notice);
    }

    /// The faults in the order of the files, or else the value and the warnings.
    pub fn finish<T>(self, value: Option<T>) -> Result<(T, Vec<Notice>), Problems> {
        let mut problems = self.problems.into_inner();
        if let Some(value) = value.filter(|_| problems.is_empty()) {
            return Ok((value, self.warnings.into_inner()));
        }
        problems.sort_by(|(one, _), (other, _)| one.cmp(other));
        let more = (self.unshown.get() > 0).then(more_problems);
        Err(Problems(problems.into_iter().map(|(_, problem)| problem).chain(more).collect()))
    }

    /// Counts values against the limit. Defaults and account lists multiply what a small file makes us read.
    pub fn spend(&self, place: &Span, values: usize) -> Option<()> {
        if self.has_given_up() {
            return None;
        }
        let before = self.values_read.replace(self.values_read.get().saturating_add(values));
        if before > MAX_VALUES_READ {
            return None;
        }
        if self.values_read.get() > MAX_VALUES_READ {
            let message = format!("the manifest's sets hold more than {} values", number(MAX_VALUES_READ));
            return self.fail(place, message, "select accounts by OU or tag, or split the manifest");
        }
        Some(())
    }

    pub fn mismatch<T>(&self, item: &Item, wanted: &str, hint: &str) -> Option<T> {
        let key = item.key.escape_debug();
        match item.data {
            Data::Broken => None,
            Data::Null => {
                self.fail(&item.place, format!("`{key}` has no value"), format!("write {wanted}, or remove it"))
            }
            _ => self.fail(&item.place, format!("`{key}` must be {wanted}, but is {}", item.data.kind()), hint),
        }
    }

    pub fn text<'a>(&self, item: &'a Item) -> Option<&'a str> {
        let Data::Text(text) = &item.data else {
            return self.mismatch(item, "a single value", "write one value; quote it if it starts with [ or {");
        };
        let fixed = text.fixed().or_else(|| {
            let message = "${account.id} and ${account.name} work only in the text of an override";
            self.fail(&item.place, message, "move the value under a target's overrides, or write $${ for the text ${")
        })?;
        // Long text is copied for each set that inherits it.
        self.spend(&item.place, fixed.len() / 32).map(|()| fixed)
    }

    /// Text that may not be empty, without the spaces around it.
    pub fn word(&self, item: &Item) -> Option<String> {
        match self.text(item)?.trim() {
            "" => self.fail(&item.place, format!("`{}` is empty", item.key.escape_debug()), "give it a value"),
            word => Some(word.to_owned()),
        }
    }

    pub fn parse<T: FromStr<Err = Problem>>(&self, item: &Item) -> Option<T> {
        self.accept(&item.place, self.word(item)?.parse())
    }

    pub fn boolean(&self, item: &Item) -> Option<bool> {
        match self.text(item)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => self.fail(&item.place, format!("`{}` is neither true nor false", item.key), "write true or false"),
        }
    }

    /// Takes either case and either separator, and AWS's longer spelling of the concurrency modes.
    pub fn choice(&self, item: &Item, choices: &[&'static str]) -> Option<&'static str> {
        let text = self.text(item)?;
        let typed = squash(text);
        let typed = typed.strip_suffix("failuretolerance").unwrap_or(&typed);
        choices.iter().copied().find(|choice| squash(choice) == typed).or_else(|| {
            let hint = suggest(text, choices.iter().copied(), "the choices are");
            self.fail(&item.place, format!("`{}` cannot be {text:?}", item.key), hint)
        })
    }

    /// One value stands for a list of one.
    pub fn list(&self, item: &Item) -> Option<Rc<[Item]>> {
        let items: Rc<[Item]> = match &item.data {
            Data::Null | Data::Broken => return self.mismatch(item, "a list", ""),
            Data::List(items) => {
                spliced(items).into_iter().map(|each| Item { key: item.key.clone(), ..each.clone() }).collect()
            }
            Data::Text(text) if text.from_flag => {
                split_flag(text.fixed().unwrap_or_default()).map(|each| item.with(Data::text(each))).collect()
            }
            _ => Rc::new([item.clone()]),
        };
        self.spend(&item.place, items.len()).map(|()| items)
    }

    /// Reads every element, and gives them only if all are sound.
    pub fn each<T>(&self, item: &Item, read: impl FnMut(&Item) -> Option<T>) -> Option<Vec<T>> {
        self.list(item)?.iter().map(read).collect::<Vec<_>>().into_iter().collect()
    }

    /// A list that may be left with nothing under it, as when its last line is commented out.
    pub fn each_or_none<T>(&self, item: &Item, read: impl FnMut(&Item) -> Option<T>) -> Option<Vec<T>> {
        if matches!(item.data, Data::Null) { Some(Vec::new()) } else { self.each(item, read) }
    }

    pub fn entries(&self, item: &Item) -> Option<Rc<[Item]>> {
        match &item.data {
            Data::Map(entries) => self.spend(&item.place, entries.len()).map(|()| entries.clone()),
            Data::Null => Some(Rc::new([])),
            _ => self.mismatch(
                item,
                "a map",
                "write `key: value` lines under it, with a space after each colon and no dash",
            ),
        }
    }

    /// Reads a map with the keys of `section`, and reports those that are unknown or missing.
    pub fn fields<'r>(&'r self, item: &Item, section: &'static Section) -> Option<Fields<'r>> {
        let entries = self.entries(item)?;
        let names = || section.keys.iter().map(|key| key.name);
        let mut misspelt = Vec::new();
        for entry in entries.iter().filter(|entry| section.key(&entry.key).is_none()).take(MAX_PROBLEMS + 1) {
            let similar = nearest(&entry.key, names());
            let is_in_manifest = SECTIONS.iter().any(|known| std::ptr::eq(*known, section));
            let home = SECTIONS.iter().find(|other| other.key(&entry.key).is_some());
            let home = home.filter(|_| similar.is_none() && is_in_manifest);
            let hint = match home {
                Some(home) => format!("it is a key of {}: check the indentation", home.noun),
                None => suggest(&entry.key, names(), "the keys here are"),
            };
            self.error(
                &entry.key_place,
                format!("unknown key `{}` in {}", entry.key.escape_debug(), section.noun),
                hint,
            );
            misspelt.extend(similar);
        }
        let fields = Fields { reader: self, section, entries, misspelt };
        for key in section.keys.iter().filter(|key| key.required && fields.lacks(key.name)) {
            let hint = format!("add it. {}", key.help);
            self.error(&item.place, format!("{} needs the key `{}`", section.noun, key.name), hint);
        }
        Some(fields)
    }
}

pub fn more_problems() -> Problem {
    Problem::new("there are more errors").hint("mend those above, and run this again")
}

/// The known keys of one map.
pub struct Fields<'r> {
    reader: &'r Reader,
    section: &'static Section,
    entries: Rc<[Item]>,
    misspelt: Vec<&'static str>,
}

impl Fields<'_> {
    pub fn get(&self, name: &str) -> Option<&Item> {
        debug_assert!(self.section.key(name).is_some(), "{name} is not in the table of keys");
        self.entries.iter().find(|entry| &*entry.key == name)
    }

    /// The key, unless it comes from `defaults`.
    pub fn own(&self, name: &str) -> Option<&Item> {
        self.get(name).filter(|item| !item.inherited)
    }

    /// Whether the key is left out, rather than misspelt and reported as such.
    pub fn lacks(&self, name: &str) -> bool {
        self.get(name).is_none() && !self.misspelt.contains(&name)
    }

    pub fn word(&self, name: &str) -> Option<String> {
        self.reader.word(self.get(name)?)
    }

    pub fn parse<T: FromStr<Err = Problem>>(&self, name: &str) -> Option<T> {
        self.reader.parse(self.get(name)?)
    }

    pub fn parse_each<T: FromStr<Err = Problem>>(&self, name: &str) -> Vec<T> {
        let read = |item| self.reader.each_or_none(item, |each| self.reader.parse(each));
        self.get(name).and_then(read).unwrap_or_default()
    }

    pub fn boolean(&self, name: &str) -> Option<bool> {
        self.reader.boolean(self.get(name)?)
    }

    pub fn choice(&self, name: &str) -> Option<&'static str> {
        let Kind::Choice(choices) = self.section.key(name)?.kind else { return None };
        self.reader.choice(self.get(name)?, choices)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        let Kind::Number(least, most) = self.section.key(name)?.kind else { return None };
        let item = self.get(name)?;
        let text = self.reader.text(item)?.trim();
        let digits = if name == "percent" { text.trim_end_matches(['%', ' ']) } else { text };
        digits.parse().ok().filter(|value| (least..=most).contains(value)).or_else(|| {
            let range = if most > 100 { format!("of {least} or more") } else { format!("from {least} to {most}") };
            self.reader.fail(
                &item.place,
                format!("`{name}` cannot be {text:?}"),
                format!("write a whole number {range}"),
            )
        })
    }
}

/// The elements of `a,b` or `[a, b]`.
pub fn split_flag(text: &str) -> impl Iterator<Item = &str> {
    let bracketed = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let is_empty_list = bracketed.is_some_and(|inside| inside.trim().is_empty());
    bracketed
        .unwrap_or(text)
        .split(',')
        .filter(move |_| !is_empty_list)
        .map(|each| each.trim().trim_matches(['"', '\'']))
}

/// Lower case, with letters and digits only.
pub fn squash(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = squash(typed.get(..typed.len().min(256))?);
    let closeness = |name: &str| {
        let name = squash(name);
        let (shorter, longer) = if name.len() < typed.len() { (&name, &typed) } else { (&typed, &name) };
        let distance = (longer.len() <= 256).then(|| strsim::osa_distance(&typed, &name))?;
        let is_part = shorter.len() >= 4 && longer.contains(shorter);
        (distance <= longer.len().div_ceil(4) || is_part).then_some((distance, !is_part))
    };
    names
        .into_iter()
        .filter_map(|name| Some((closeness(name)?, name)))
        .min_by_key(|(far, _)| *far)
        .map(|(_, name)| name)
}

/// A hint with the nearest name, or else the names after `lead`.
pub fn suggest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str> + Clone, lead: &str) -> String {
    match nearest(typed, names.clone()) {
        Some(name) => format!("did you mean `{}`?", name.escape_debug()),
        None => format!("{lead} {}", names.into_iter().take(30).collect::<Vec<_>>().join(", ")),
    }
}
