//! The reference page, `docs/reference/manifest.md`.

use stackfleet_core::diagnostic::number;
use stackfleet_document::limits::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_FILE_BYTES, MAX_NODES};

use crate::keys::{ALARM, Kind, SECTIONS, Section, VALUE};
use crate::limits::{MAX_ACCOUNTS, MAX_CELLS, MAX_SETS, MAX_VALUES_READ, MAX_VARIABLE_DEPTH, MAX_WAVES};

/// The prose of the page, with a marker where each generated part goes.
const PAGE: &str = include_str!("reference.md");

pub fn reference_markdown() -> String {
    let sections: Vec<_> = SECTIONS.iter().map(|each| section(each)).collect();
    PAGE.replace("<!-- sections -->\n", &sections.join("\n")).replace("<!-- limits -->\n", &limits())
}

fn section(section: &Section) -> String {
    let mut text = format!("## {}\n\n{}\n\n| Key | Takes | Meaning |\n|---|---|---|\n", section.title, section.about);
    for key in section.keys {
        let required = if key.required { "Required. " } else { "" };
        text += &format!("| `{}` | {} | {required}{} |\n", key.name, takes(&key.kind), key.help);
    }
    text
}

fn takes(kind: &Kind) -> String {
    let link = |section: &Section| format!("[{}](#{})", section.title, section.title.to_lowercase().replace(' ', "-"));
    match kind {
        Kind::Anything => "anything".into(),
        Kind::Text => "text".into(),
        Kind::Boolean => "`true`, `false`".into(),
        Kind::Number(least, most) if *most <= 100 => format!("{least} to {most}"),
        Kind::Number(..) => "whole number".into(),
        Kind::Amount => "count or `N%`".into(),
        Kind::Duration => "duration".into(),
        Kind::Account => "account".into(),
        Kind::Ou => "OU".into(),
        Kind::Region => "region".into(),
        Kind::RegionsOrAll => "list of region, or `all`".into(),
        Kind::WarningCode => "[warning code](plan-format.md#warnings)".into(),
        Kind::Choice(choices) => format!("`{}`", choices.join("`, `")),
        Kind::Value => link(&VALUE),
        Kind::Alarm => link(&ALARM),
        Kind::List(element) => format!("list of {}", takes(element)),
        Kind::Map(values) => format!("map of {}", takes(values)),
        Kind::Section(section) => link(section),
    }
}

fn limits() -> String {
    let rows = [
        ("Size of a manifest, variable file or account list", format!("{} MiB", MAX_FILE_BYTES >> 20)),
        ("Nesting", format!("{MAX_DEPTH} levels")),
        (
            "A file with its aliases and variables expanded",
            format!("{} values, {} MiB", number(MAX_NODES), MAX_EXPANDED_BYTES >> 20),
        ),
        ("Values, counting defaults and account lists once for each set", number(MAX_VALUES_READ)),
        ("Variables defined by way of one another", format!("{MAX_VARIABLE_DEPTH} deep")),
        ("Stack sets", number(MAX_SETS)),
        ("Listed instances of one set", number(MAX_CELLS)),
        ("Waves of one set", number(MAX_WAVES)),
        ("Accounts in one account list", number(MAX_ACCOUNTS)),
    ];
    rows.iter().map(|(what, limit)| format!("| {what} | {limit} |\n")).collect()
}
