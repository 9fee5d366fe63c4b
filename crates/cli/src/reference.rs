//! Generates docs/reference/commands.md from the help texts, and checks that it is current.

use clap::{Arg, Command};

use crate::commands::Cli;

const HEAD: &str = "\
# Commands

<!-- Generated from the help texts by `UPDATE_DOCS=1 cargo test --workspace --bin stackfleet`. -->

    stackfleet [-f FILE] [--sandbox] COMMAND [SET…]

Results go to stdout; progress, questions and errors go to stderr. Colour is used on a terminal unless `NO_COLOR` is
set, and `CLICOLOR_FORCE=1` forces it. A closed pipe ends the output but not the run. Credentials, and the region where
the manifest names none, come from the usual AWS configuration: the environment, profiles, SSO and `AWS_ENDPOINT_URL`.
`STACKFLEET_LOG` turns on the [log](log.md).

| Exit code | Meaning |
|---|---|
| 0 | Done. After `apply`, every instance in scope is as declared, apart from those held, stuck or awaiting another owner's definition |
| 1 | Any error, including a usage error, a refusal, an interruption and a failed instance within the tolerance |
| 2 | Changes or drift were found; only under `--detailed-exitcode` |
";

fn page() -> String {
    let mut cli = Cli::definition();
    cli.build();
    let commands = commands_in(&cli, "");
    let mut page = format!("{HEAD}\n| Command | Does |\n|---|---|\n");
    for (name, command) in &commands {
        page += &format!("| [`{name}`](#{}) | {} |\n", name.replace(' ', "-"), command.get_about().unwrap());
    }
    page += "\n## Global options\n\nThese are accepted before or after the command.\n";
    page += &table(cli.get_arguments().filter(|argument| is_global(argument)));
    for (name, command) in commands {
        let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
        page += &format!("\n## {name}\n\n{}.\n\n    {usage}\n", command.get_about().unwrap());
        page += &table(command.get_arguments().filter(|argument| !is_global(argument)));
    }
    page
}

/// Those that can be run, by their full names.
fn commands_in<'a>(parent: &'a Command, prefix: &str) -> Vec<(String, &'a Command)> {
    let shown = parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help");
    let each = shown.flat_map(|command| match format!("{prefix}{}", command.get_name()) {
        name if command.has_subcommands() => commands_in(command, &format!("{name} ")),
        name => vec![(name, command)],
    });
    each.collect()
}

fn is_global(argument: &Arg) -> bool {
    argument.get_help_heading() == Some("Global options")
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let mut arguments: Vec<_> =
        arguments.filter(|argument| argument.get_id() != "help" && !argument.is_hide_set()).collect();
    arguments.sort_by_key(|argument| !argument.is_positional());
    let rows: String = arguments.into_iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut meaning = argument.get_help().unwrap_or_else(|| panic!("{argument} has no help")).to_string();
    if argument.get_action().takes_values() {
        let values: Vec<_> =
            argument.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        if !values.is_empty() {
            meaning += &format!(". One of {}", values.join(", "));
        }
        if let [default] = argument.get_default_values() {
            meaning += &format!(". Default: `{}`", default.display());
        }
    }
    format!("| `{short}{argument}` | {} |\n", meaning.replace('|', "\\|"))
}

#[test]
fn the_command_reference_is_current() {
    let path = stackfleet_testkit::repository_root().join("docs/reference/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, page()).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).is_ok_and(|committed| committed == page());
    assert!(
        is_current,
        "docs/reference/commands.md is stale: run `UPDATE_DOCS=1 cargo test --workspace --bin stackfleet`"
    );
}
