//! Which sets, cells and services a Terraform state manages. What they hold is read from AWS, not from the state.

mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use stackfleet_core::diagnostic::{Place, Problem, count, some_of};
use stackfleet_core::model::{AccountId, CallAs, Cell, Directory, ObservedSet, OuId, Region, ServiceId, SetName};
use stackfleet_manifest::is_ecs_name;

use self::state::Resource;
use crate::live::{Part, Share, short_name};

pub const MAX_STATE_BYTES: usize = 128 * 1024 * 1024;

const SET: &str = "aws_cloudformation_stack_set";
const INSTANCE: &str = "aws_cloudformation_stack_set_instance";
const INSTANCES: &str = "aws_cloudformation_stack_instances";
const SERVICE: &str = "aws_ecs_service";

#[derive(Debug, Default)]
pub struct State {
    claims: Vec<Claim>,
    pub services: Vec<ManagedService>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ManagedService {
    pub id: ServiceId,
    /// The state has its strategies as a set, which does not hold their order.
    pub unordered: bool,
}

/// What one resource says about a set.
#[derive(Debug)]
struct Claim {
    set: SetName,
    /// Where the set lives, if the resource tells.
    home: Option<Region>,
    delegated: bool,
    /// `None` for the set itself.
    cells: Option<Cells>,
    /// Parameters marked as sensitive; `None` is all of them.
    sensitive: Vec<Option<String>>,
}

#[derive(Debug, Default)]
struct Cells {
    regions: BTreeSet<Region>,
    accounts: BTreeSet<AccountId>,
    ous: BTreeSet<OuId>,
    /// `None` when the OUs are only a way to address `accounts`.
    all_members_but: Option<BTreeSet<AccountId>>,
}

impl Cells {
    fn selects(&self, account: AccountId, directory: &Directory) -> bool {
        let is_member = || directory.ancestors(account).any(|ou| self.ous.contains(ou));
        self.accounts.contains(&account)
            || self.all_members_but.as_ref().is_some_and(|but| !but.contains(&account) && is_member())
    }
}

impl State {
    pub fn load(path: &Path) -> Result<Self, Problem> {
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_STATE_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
            |error| {
                Problem::new(format!("cannot read {}: {error}", path.display()))
                    .hint("name a state file; for a remote state, write one with `terraform state pull`")
            },
        )?;
        Self::parse(&bytes).map_err(|problem| problem.at(Place::file(path.display())))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        if bytes.len() > MAX_STATE_BYTES {
            return Err(Problem::new(format!("the state is over the limit of {} MiB", MAX_STATE_BYTES >> 20))
                .hint("name the sets and services yourself: `stackfleet import NAME…`"));
        }
        let mut state = Self::default();
        for resource in state::resources(&stackfleet_document::decode(bytes), &[SET, INSTANCE, INSTANCES, SERVICE])? {
            let damaged = || {
                Problem::new(format!("an {} in this state has no valid name", resource.kind))
                    .hint("refresh the state with Terraform, and pull it again")
            };
            if resource.kind == SERVICE {
                state.services.push(service(&resource).ok_or_else(damaged)?);
            } else {
                state.claims.push(claim(&resource).ok_or_else(damaged)?);
            }
        }
        if state.claims.is_empty() && state.services.is_empty() {
            return Err(Problem::new("this state has no stack set, stack instance or ECS service")
                .hint("check that it is the right workspace's state"));
        }
        state.services.sort_by(|one, other| one.id.cmp(&other.id));
        state.services.dedup_by(|one, other| one.id == other.id);
        Ok(state)
    }

    /// The regions that hold the sets, as far as the state tells.
    pub fn homes(&self) -> BTreeSet<&Region> {
        self.claims.iter().filter_map(|claim| claim.home.as_ref()).collect()
    }

    /// Delegated only if every set is.
    pub fn call_as(&self) -> CallAs {
        let delegated: BTreeSet<_> =
            self.claims.iter().filter(|claim| claim.delegated).map(|claim| &claim.set).collect();
        let all_are = !delegated.is_empty() && self.claims.iter().all(|claim| delegated.contains(&claim.set));
        if all_are { CallAs::DelegatedAdmin } else { CallAs::Own }
    }

    /// The sets that live in `home`, or of which the state does not tell where they live.
    pub fn sets(&self, home: &Region) -> BTreeSet<&SetName> {
        let mut homes: BTreeMap<&SetName, BTreeSet<&Region>> = BTreeMap::new();
        for claim in &self.claims {
            homes.entry(&claim.set).or_default().extend(&claim.home);
        }
        homes.into_iter().filter(|(_, known)| known.is_empty() || known.contains(home)).map(|(set, _)| set).collect()
    }

    /// How much of a live set is this state's, with notes on where the two differ.
    pub fn share(
        &self,
        set: &SetName,
        home: &Region,
        live: &ObservedSet,
        directory: &Directory,
    ) -> (Share, Vec<String>) {
        let is_here = |claim: &&Claim| claim.set == *set && claim.home.as_ref().is_none_or(|region| region == home);
        let claims: Vec<_> = self.claims.iter().filter(is_here).collect();
        let groups: Vec<_> = claims.iter().filter_map(|claim| claim.cells.as_ref()).collect();
        let leaves_definition = groups.len() == claims.len();

        let live_accounts: BTreeSet<_> = live.cells.keys().map(|cell| cell.account).collect();
        let mut regions_of: BTreeMap<AccountId, BTreeSet<&Region>> = BTreeMap::new();
        for group in &groups {
            let candidates = if group.all_members_but.is_some() { &live_accounts } else { &group.accounts };
            for account in candidates.iter().filter(|account| group.selects(**account, directory)) {
                regions_of.entry(*account).or_default().extend(&group.regions);
            }
        }
        let others = live_accounts.iter().filter(|account| !regions_of.contains_key(account)).count();
        let is_unclaimed =
            |cell: &&Cell| regions_of.get(&cell.account).is_some_and(|regions| !regions.contains(&cell.region));
        let unclaimed: Vec<_> = live.cells.keys().filter(is_unclaimed).collect();

        let mut notes = Vec::new();
        if others > 0 && !leaves_definition {
            let accounts = count(others, "account");
            notes.push(format!(
                "{set}: it has instances in {accounts} that the state does not manage, so it is `shared`"
            ));
        }
        if !unclaimed.is_empty() {
            notes.push(format!(
                "{set}: a manifest owns whole accounts, so it also declares {} that the state does not manage: {}",
                count(unclaimed.len(), "instance"),
                some_of(unclaimed)
            ));
        }
        let part = (others > 0 || leaves_definition).then(|| Part {
            accounts: regions_of.into_keys().collect(),
            ous: groups
                .iter()
                .filter(|group| group.all_members_but.is_some())
                .flat_map(|group| &group.ous)
                .cloned()
                .collect(),
        });
        let marks: Vec<_> = claims.iter().flat_map(|claim| &claim.sensitive).collect();
        let is_marked = |key: &&String| marks.iter().any(|mark| mark.as_ref().is_none_or(|marked| marked == *key));
        let sensitive = live.definition.parameters.keys().filter(is_marked).cloned().collect();
        (Share { leaves_definition, part, sensitive }, notes)
    }
}

fn parsed<'a, T: FromStr + Ord>(texts: impl IntoIterator<Item = &'a str>) -> BTreeSet<T> {
    texts.into_iter().filter_map(|text| text.parse().ok()).collect()
}

fn region_in(arn: &str) -> Option<Region> {
    arn.strip_prefix("arn:")?.split(':').nth(2)?.parse().ok()
}

fn claim(resource: &Resource) -> Option<Claim> {
    let name = resource.text(if resource.kind == SET { "name" } else { "stack_set_name" })?;
    // On a single instance, `region` is where the stack is.
    let own_region = resource.text("region").filter(|_| resource.kind != INSTANCE).and_then(|text| text.parse().ok());
    let marks = resource.sensitive.iter().filter(|(name, _)| name == "parameters" || name == "parameter_overrides");
    Some(Claim {
        set: SetName::from_reference(name).ok()?,
        home: resource.text("arn").or(Some(name)).and_then(region_in).or(own_region),
        delegated: resource.text("call_as") == Some("DELEGATED_ADMIN"),
        cells: (resource.kind != SET).then(|| cells(resource)),
        sensitive: marks.map(|(_, key)| key.clone()).collect(),
    })
}

fn cells(resource: &Resource) -> Cells {
    let ous: BTreeSet<OuId> = parsed(resource.all("deployment_targets.*.organizational_unit_ids.*"));
    let listed: BTreeSet<AccountId> = parsed(resource.all("deployment_targets.*.accounts.*"));
    let filter = resource.all("deployment_targets.*.account_filter_type").next();
    let by_url = resource.all("deployment_targets.*.accounts_url").next().is_some();
    // An instance's id is `NAME,ACCOUNT,REGION`.
    let id_part =
        |index| resource.text("id").filter(|_| resource.kind == INSTANCE).and_then(|id| id.split(',').nth(index));

    let mut accounts: BTreeSet<AccountId> = parsed(resource.all("stack_instance_summaries.*.account_id"));
    if ous.is_empty() {
        accounts.extend(parsed::<AccountId>(
            resource.all("accounts.*").chain(resource.text("account_id")).chain(id_part(1)),
        ));
    }
    let all_members_but = match filter {
        Some("DIFFERENCE") => (!by_url).then_some(listed),
        Some("NONE") => Some(BTreeSet::new()),
        _ => {
            accounts.extend(listed);
            (filter != Some("INTERSECTION")).then(BTreeSet::new)
        }
    };
    let regions = match resource.kind.as_str() {
        INSTANCE => parsed(resource.text("stack_set_instance_region").or(resource.text("region")).or(id_part(2))),
        _ => parsed(resource.all("regions.*")),
    };
    Cells { regions, accounts, all_members_but: all_members_but.filter(|_| !ous.is_empty()), ous }
}

fn service(resource: &Resource) -> Option<ManagedService> {
    let arns = || ["arn", "id", "cluster"].into_iter().filter_map(|name| resource.text(name));
    // A newer ARN ends `service/CLUSTER/NAME`.
    let cluster_in = |arn: &'_ str| Some(arn.split_once(":service/")?.1.split_once('/')?.0.to_owned());
    let cluster =
        resource.text("cluster").map(|cluster| short_name(cluster).to_owned()).or_else(|| arns().find_map(cluster_in));
    let id = ServiceId {
        cluster: cluster.unwrap_or_else(|| "default".to_owned()),
        service: resource.text("name")?.to_owned(),
        region: arns().find_map(region_in).or_else(|| resource.text("region")?.parse().ok()),
    };
    let is_named = is_ecs_name(&id.cluster) && is_ecs_name(&id.service);
    is_named.then(|| ManagedService { id, unordered: resource.all("placement_strategy.*.type").next().is_some() })
}
