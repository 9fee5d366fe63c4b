//! Which sets `stop` is about, and where they are. On a bad night the manifest may be half edited and Organizations
//! down, so it asks no more of either than it must.

use std::time::Duration;

use stackfleet_aws::Connection;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{Admin, CallAs, SetName};
use stackfleet_document::Node;
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_manifest::{Draft, Manifest, Needs};

use crate::context::Context;
use crate::output;
use crate::project;

/// How long the built-in variables may hold up a stop. A call that is never answered is retried for minutes.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Aim {
    pub cloud: SharedCloud,
    pub admin: Admin,
    /// No name here holds a placeholder.
    pub sets: Vec<SetName>,
    /// Why some declared sets are not among `sets`.
    pub missed: Vec<Problem>,
    /// Why these may be other sets of the same names, so that finding one idle proves nothing.
    pub doubts: Vec<Problem>,
}

impl Aim {
    /// With none `named`, at all that the manifest declares.
    pub async fn take(named: Vec<SetName>, context: &Context) -> Result<Self, Problems> {
        let name_them = "write `stackfleet stop SET`";
        match context.has_manifest().then(|| project::load_draft(context)) {
            Some(Ok(draft)) => Self::by_manifest(named, draft, context).await,
            None if named.is_empty() => Err(Problem::new("no stack set is named").hint(name_them).into()),
            Some(Err(mut problems)) if named.is_empty() => {
                problems.0.push(Problem::new("the manifest cannot say which stack sets to stop").hint(name_them));
                Err(problems)
            }
            Some(Err(problems)) if context.flags.admin_region.is_none() => {
                Self::by_remains(named, problems, context).await
            }
            Some(Err(_)) => {
                output::note("The manifest cannot be read, so it is ignored.");
                Self::new(named, Connection::default(), context).await
            }
            None => Self::new(named, Connection::default(), context).await,
        }
    }

    async fn new(sets: Vec<SetName>, connection: Connection, context: &Context) -> Result<Self, Problems> {
        let cloud = context.connect(connection).await?;
        Ok(Self { cloud, admin: Admin::default(), sets, missed: Vec::new(), doubts: Vec::new() })
    }

    async fn by_manifest(named: Vec<SetName>, draft: Draft, context: &Context) -> Result<Self, Problems> {
        let takes_all = named.is_empty();
        let sets = if takes_all { draft.sets().cloned().collect() } else { named };
        let mut aim =
            Self { admin: draft.admin().clone(), ..Self::new(sets, project::connection(&draft), context).await? };
        let Err(needs) = draft.resolved() else { return Ok(aim) };
        let is_open = |set: &SetName| takes_all && needs.may_stand_in(set.as_str());
        let account_is_open = aim.admin.account.is_some_and(|id| needs.may_stand_in(&id.to_string()));
        if !account_is_open && !aim.sets.iter().any(is_open) {
            return Ok(aim);
        }
        match resolve(context, &aim.cloud, needs.clone()).await {
            Ok(Manifest { request, .. }) => {
                aim.admin = request.admin;
                if takes_all {
                    aim.sets = request.sets.into_iter().map(|set| set.name).collect();
                }
            }
            Err(Problems(causes)) => {
                if account_is_open {
                    output::note("admin.account is not checked, since its built-in variable cannot be filled in.");
                    aim.admin.account = None;
                }
                if aim.sets.iter().any(is_open) {
                    aim.sets.retain(|set| !is_open(set));
                    let missed = Problem::new("the sets with a built-in variable in their name were not stopped")
                        .hint("name them in full: `stackfleet stop SET`");
                    aim.missed = [causes, vec![missed]].concat();
                }
            }
        }
        Ok(aim)
    }

    /// Takes what a manifest that does not load still says plainly under `admin`.
    async fn by_remains(named: Vec<SetName>, Problems(faults): Problems, context: &Context) -> Result<Self, Problems> {
        let text = stackfleet_document::read_file(context.manifest_path()).ok();
        let root: Option<Node> = text.and_then(|text| stackfleet_document::parse(&text).ok());
        let admin = |key: &str| root.as_ref()?.get("admin")?.get(key)?.as_str();
        let region = admin("region").and_then(|region| region.parse().ok());
        let is_delegate = admin("call_as").is_some_and(|who| who.eq_ignore_ascii_case("delegated_admin"));
        let call_as = if is_delegate { CallAs::DelegatedAdmin } else { CallAs::Own };
        let hint = "add --admin-region REGION, and --call-as if you are a delegate";
        let doubt = Problem::new("the manifest cannot say where the stack sets are").hint(hint);
        let doubts = if region.is_some() { Vec::new() } else { [faults, vec![doubt]].concat() };
        match Self::new(named, Connection { region, call_as, ..Connection::default() }, context).await {
            Ok(aim) => {
                output::note(&format!("The manifest cannot be read. Looking in {}.", aim.cloud.region()));
                let account = admin("account").and_then(|account| account.parse().ok());
                Ok(Self { admin: Admin { account, ..Admin::default() }, doubts, ..aim })
            }
            Err(Problems(problems)) => Err(Problems([problems, doubts].concat())),
        }
    }
}

async fn resolve(context: &Context, cloud: &SharedCloud, needs: Needs) -> Result<Manifest, Problems> {
    let silent = |_| Problem::new("AWS did not answer when asked for the manifest's built-in variables");
    tokio::time::timeout(PATIENCE, project::load_with_builtins(context, cloud, needs)).await.map_err(silent)?
}
