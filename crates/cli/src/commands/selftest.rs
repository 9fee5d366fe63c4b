//! `stackfleet selftest`.

use stackfleet_aws::Connection;
use stackfleet_core::diagnostic::{Place, Problem, Problems};
use stackfleet_core::model::{AccountId, OuId, Region};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_selftest::{Settings, clean_up};
use tokio_util::sync::CancellationToken;

use crate::args::{TextOrJson, parse};
use crate::context::Context;
use crate::{Exit, output, signals};

#[derive(clap::Args)]
pub struct Args {
    /// Two regions for the stacks, such as us-east-1,us-west-2
    #[arg(long, value_name = "REGION", value_delimiter = ',', value_parser = parse::<Region>)]
    #[arg(required_unless_present = "clean_up")]
    regions: Vec<Region>,
    /// The account that gets the self-managed stacks; by default the caller's own
    #[arg(long, value_name = "ID", value_parser = parse::<AccountId>)]
    account: Option<AccountId>,
    /// Also probe service-managed sets, with one stack in one account under this organizational unit
    #[arg(long, value_name = "ID", value_parser = parse::<OuId>)]
    ou: Option<OuId>,
    /// In place of AWSCloudFormationStackSetAdministrationRole
    #[arg(long, value_name = "ARN")]
    administration_role_arn: Option<String>,
    /// In place of AWSCloudFormationStackSetExecutionRole
    #[arg(long, value_name = "NAME")]
    execution_role_name: Option<String>,
    /// Probe nothing; remove the sets of a self-test that was killed
    #[arg(long, conflicts_with_all = ["regions", "account", "ou", "administration_role_arn", "execution_role_name", "format"])]
    clean_up: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// The report's format
    #[arg(long, default_value = "text", ignore_case = true)]
    format: TextOrJson,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit, Problems> {
    let cloud = context.connect(Connection::default()).await?;
    let caller = cloud.identity().await?.account;
    let home = format!("account {caller}, {}", cloud.region());
    if args.clean_up {
        return remove_leftovers(&cloud, &home, args.yes).await;
    }
    let Args { regions, account, ou, administration_role_arn, execution_role_name, .. } = args;
    let settings = Settings { regions, account, ou, administration_role_arn, execution_role_name };
    let trials = stackfleet_selftest::prepare(&settings, &cloud, caller).await?;
    let sets: String = trials.iter().map(|(name, group)| format!("  {name}: {}\n", group.describe())).collect();
    output::note(&format!(
        "The self-test creates these stack sets in {home}, experiments on them, and deletes them:\n{sets}\
         Each stack holds one AWS::CloudFormation::WaitConditionHandle, which costs nothing."
    ));
    ask("Create them?", args.yes)?;

    let cancel = CancellationToken::new();
    let names: Vec<String> = trials.iter().map(|(name, _)| name.to_string()).collect();
    let advice = format!("Any of {} may be left. `stackfleet selftest --clean-up` removes them.", names.join(", "));
    signals::cancel_on_signal(cancel.clone(), move || advice.clone());
    let report = stackfleet_selftest::probe(&cloud, &trials, &cancel, output::note).await;
    match args.format {
        TextOrJson::Text => output::print(&report.text())?,
        TextOrJson::Json => output::print_json(&report)?,
    }
    let exit = if report.passed() { Exit::Done } else { Exit::Failed };
    Problems::check(report.errors).map(|()| exit)
}

async fn remove_leftovers(cloud: &SharedCloud, home: &str, yes: bool) -> Result<Exit, Problems> {
    let names = clean_up::leftovers(cloud).await?;
    if names.is_empty() {
        return output::print(&format!("No self-test has left a stack set in {home}.\n")).map(|()| Exit::Done);
    }
    let list: String = names.iter().map(|name| format!("  {name}\n")).collect();
    output::note(&format!("Self-tests have left these stack sets in {home}:\n{list}"));
    ask("Delete them, with their stacks?", yes)?;
    let mut problems = Vec::new();
    for name in &names {
        match clean_up::remove(cloud, name, output::note).await {
            Ok(()) => output::print(&format!("Deleted {name}.\n"))?,
            Err(problem) => problems.push(problem.at(Place::stack_set(name.as_str()))),
        }
    }
    Problems::check(problems).map(|()| Exit::Done)
}

fn ask(question: &str, yes: bool) -> Result<(), Problem> {
    if !yes && !output::can_ask() {
        Err(Problem::new("there is no terminal to ask on, so nothing was changed").hint("add --yes"))
    } else if yes || output::confirm(question) {
        Ok(())
    } else {
        Err(Problem::new("the answer was not yes, so nothing was changed"))
    }
}
