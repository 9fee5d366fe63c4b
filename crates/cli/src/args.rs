//! The flags that several commands share. docs/reference/commands.md is generated from the help texts.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum, ValueHint};
use stackfleet_core::diagnostic::{Problem, WarningCode};
use stackfleet_core::model::{AccountRef, Amount, CallAs, Forced, Options, Region, Waivers};
use stackfleet_manifest::parse_warning_code;

#[derive(Args)]
#[command(next_help_heading = "Global options", next_display_order = 90)]
pub struct Global {
    /// The manifest, or its folder; by default stackfleet.yaml
    #[arg(short, long, global = true, value_hint = ValueHint::AnyPath)]
    pub file: Option<PathBuf>,
    /// Use a simulated AWS, at first with a sample organization, kept under .stackfleet/ beside the manifest
    #[arg(long, global = true)]
    pub sandbox: bool,
    /// The AWS profile; by default the one that the AWS configuration names
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// The region that holds the stack sets, in place of admin.region
    #[arg(long, global = true, value_name = "REGION", value_parser = parse::<Region>)]
    pub admin_region: Option<Region>,
    /// Act for this account or as a delegated administrator, in place of admin.call_as
    #[arg(long, global = true, value_name = "WHO", ignore_case = true)]
    pub call_as: Option<Caller>,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Args)]
#[command(next_help_heading = "Global options", next_display_order = 100)]
pub struct Variables {
    /// Set a variable of the manifest; wins over --var-file
    #[arg(long = "var", value_name = "NAME=VALUE")]
    pub vars: Vec<String>,
    /// Read variables from a YAML file; a later file wins
    #[arg(long = "var-file", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub var_files: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Caller {
    #[value(name = "self")]
    Own,
    #[value(name = "delegated_admin", alias = "delegated-admin")]
    DelegatedAdmin,
}

impl From<Caller> for CallAs {
    fn from(caller: Caller) -> Self {
        match caller {
            Caller::Own => Self::Own,
            Caller::DelegatedAdmin => Self::DelegatedAdmin,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

// Which cells a run is about.
#[derive(Args)]
pub struct Narrowing {
    /// Only these accounts: ids or names, separated by commas
    #[arg(long, value_delimiter = ',', value_parser = parse::<AccountRef>)]
    accounts: Vec<AccountRef>,
    /// Only these regions, separated by commas
    #[arg(long, value_delimiter = ',', value_parser = parse::<Region>)]
    regions: Vec<Region>,
}

impl Narrowing {
    pub fn options(self) -> Options {
        Options { accounts: self.accounts, regions: self.regions, ..Options::default() }
    }
}

// Which sets and cells a run is about.
#[derive(Args)]
pub struct ScopeFlags {
    /// Only these stack sets, or ECS services as CLUSTER/SERVICE; by default all that the manifest declares
    #[arg(value_name = "SET")]
    sets: Vec<String>,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl ScopeFlags {
    pub fn options(self) -> Options {
        Options { only: self.sets, ..self.narrowing.options() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum RefreshDepth {
    Auto,
    Full,
}

#[derive(Args)]
pub struct Refresh {
    /// With `full`, read every instance's overrides, trusting neither operation ids nor the cache
    #[arg(long, value_name = "DEPTH", default_value = "auto")]
    refresh: RefreshDepth,
}

impl Refresh {
    pub fn is_full(&self) -> bool {
        self.refresh == RefreshDepth::Full
    }
}

// The flags that shape any plan, one to destroy included.
#[derive(Args)]
pub struct RolloutFlags {
    #[command(flatten)]
    selection: ScopeFlags,
    /// Ignore the waves, with their bakes and checks
    #[arg(long)]
    no_waves: bool,
    /// Deploy to this many accounts at once in each region (a count or N%), in soft mode
    #[arg(long, value_name = "N", value_parser = concurrency)]
    max_concurrent: Option<Amount>,
    /// Remove INOPERABLE instances and those of suspended accounts or disabled regions, keeping their stacks
    #[arg(long)]
    detach_stuck: bool,
    /// Go ahead despite these warnings, although `refuse` lists them; codes, separated by commas
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = parse_warning_code)]
    allow: Vec<WarningCode>,
}

impl RolloutFlags {
    pub fn options(self) -> Options {
        let Self { selection, no_waves, max_concurrent, detach_stuck, allow } = self;
        let (waivers, forced) =
            (Waivers { no_waves, ..Waivers::default() }, Forced { detach_stuck, ..Forced::default() });
        Options { waivers, allow: allow.into_iter().collect(), max_concurrent, forced, ..selection.options() }
    }
}

// Every flag that shapes a plan. A saved plan keeps them.
#[derive(Args)]
pub struct PlanFlags {
    #[command(flatten)]
    rollout: RolloutFlags,
    /// In a narrowed run, change the set's definition too, which leaves the other instances OUTDATED
    #[arg(long)]
    update_definition: bool,
    /// Let a change of tags, roles or capabilities alone go to every instance, despite waves, holds or narrowing
    #[arg(long)]
    all_at_once: bool,
    /// Let a set with `protect: true` remove or replace resources
    #[arg(long)]
    allow_replace: bool,
    /// Send hidden (NoEcho) values again, since they cannot be compared
    #[arg(long)]
    resend_hidden: bool,
    /// Deploy the chosen instances again, changed or not
    #[arg(long)]
    redeploy: bool,
    #[command(flatten)]
    refresh: Refresh,
}

impl PlanFlags {
    pub fn options(self) -> Options {
        let Self { rollout, update_definition, all_at_once, allow_replace, resend_hidden, redeploy, refresh } = self;
        let options = rollout.options();
        Options {
            waivers: Waivers { update_definition, all_at_once, allow_replace, ..options.waivers },
            forced: Forced { resend_hidden, redeploy, ..options.forced },
            refresh_full: refresh.is_full(),
            ..options
        }
    }
}

pub fn parse<T: FromStr<Err = Problem>>(text: &str) -> Result<T, Problem> {
    text.trim().parse()
}

fn concurrency(text: &str) -> Result<Amount, Problem> {
    match parse(text)? {
        Amount::Count(0) | Amount::Percent(0) => Err(Problem::new("nothing would be deployed").hint("write 1 or more")),
        amount => Ok(amount),
    }
}

/// Splits the `NAME=VALUE` arguments of `flag`. clap would echo a malformed one, and it may be a secret.
pub fn assignments(flag: &str, arguments: &[String]) -> Result<Vec<(String, String)>, Problem> {
    let split = |argument: &String| match argument.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => {
            Err(Problem::new(format!("{flag} needs a name, `=` and a value")).hint(format!("write {flag} NAME=VALUE")))
        }
    };
    arguments.iter().map(split).collect()
}
