//! Reads the sets and services to import from AWS.

mod from_cfct;
mod from_terraform;

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{
    CallAs, Directory, ErrorKind, ObservedService, ObservedSet, PermissionModel, ServiceId, SetName,
};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_engine::{Engine, Host};

use crate::live::{Live, LiveSet, Share};
use crate::write::{Imported, write};

const READS_AT_ONCE: usize = 4;

/// Tells stack sets from ECS services, which are written as CLUSTER/SERVICE.
pub fn parse_names(names: &[String]) -> Result<(BTreeSet<SetName>, BTreeSet<ServiceId>), Problem> {
    let (mut sets, mut services) = (BTreeSet::new(), BTreeSet::new());
    for name in names {
        match name.split_once('/').filter(|_| !name.starts_with("arn:")) {
            Some((cluster, service)) => {
                services.insert(ServiceId { cluster: cluster.into(), service: service.into(), region: None })
            }
            None => sets.insert(SetName::from_reference(name)?),
        };
    }
    Ok((sets, services))
}

/// The AWS service that adds and removes this set's instances by itself. AWS marks no set as a service's, but each
/// service's managed IAM policy confines it to names like these.
fn manager(set: &SetName) -> Option<&'static str> {
    let name = set.as_str();
    // Service Catalog follows its prefix with an account id. `SC-` alone could be anyone's initials.
    let is_account_id = |part: &str| part.len() == 12 && part.bytes().all(|byte| byte.is_ascii_digit());
    if name.starts_with("AWSControlTower") {
        Some("AWS Control Tower")
    } else if name.starts_with("AWS-QuickSetup-") || name.starts_with("SSMQuickSetup") {
        Some("Systems Manager Quick Setup")
    } else if name.strip_prefix("SC-").and_then(|rest| rest.split_once('-')).is_some_and(|(id, _)| is_account_id(id)) {
        Some("AWS Service Catalog")
    } else {
        None
    }
}

/// A note for each service.
fn left_out(managed: &BTreeSet<SetName>) -> Vec<String> {
    let mut by_service: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (service, set) in managed.iter().filter_map(|set| Some((manager(set)?, set))) {
        by_service.entry(service).or_default().push(set.as_str());
    }
    let note = |(service, sets): (&str, Vec<&str>)| {
        format!(
            "the sets that {service} manages are left out, since a plan would delete the instances that it adds: {}. \
             To import one anyway, name it in place of --all",
            sets.join(", ")
        )
    };
    by_service.into_iter().map(note).collect()
}

/// What has been read so far.
pub struct Import {
    cloud: SharedCloud,
    engine: Engine,
    live: Live,
    notes: Vec<String>,
}

impl Import {
    pub async fn new(cloud: SharedCloud, host: Host) -> Result<Self, Problems> {
        let live = Live {
            region: cloud.region().clone(),
            account: cloud.identity().await?.account,
            call_as: cloud.call_as(),
            template_bucket: None,
            directory: Directory::default(),
            sets: Vec::new(),
            services: Vec::new(),
        };
        Ok(Self { engine: Engine::new(cloud.clone(), host), cloud, live, notes: Vec::new() })
    }

    pub fn finish(self, template_bucket: Option<String>) -> Imported {
        let imported = write(&Live { template_bucket, ..self.live });
        Imported { notes: [self.notes, imported.notes].concat(), ..imported }
    }

    /// For a front end that writes its own declaration.
    pub fn into_live(self) -> Live {
        self.live
    }

    pub async fn add_named(&mut self, sets: BTreeSet<SetName>, services: BTreeSet<ServiceId>) -> Result<(), Problems> {
        let missing_sets = self.add_sets(sets).await?;
        let mut problems: Vec<_> = missing_sets.iter().map(|name| self.no_such_set(name)).collect();
        for (id, service) in self.read_services(services).await? {
            match service {
                Some(service) => self.live.services.push((id, service.placement)),
                None => problems.push(self.no_such_service(&id)),
            }
        }
        Problems::check(problems)
    }

    pub async fn add_everything(&mut self) -> Result<(), Problems> {
        let listed: BTreeSet<SetName> = self.cloud.list_sets().await?.into_iter().collect();
        let (own, managed): (BTreeSet<_>, BTreeSet<_>) = listed.into_iter().partition(|name| manager(name).is_none());
        self.notes.extend(left_out(&managed));
        // A set that is missing by now was deleted since the listing.
        self.add_sets(own).await?;
        let ids = match self.cloud.list_services().await {
            Err(error) if error.kind == ErrorKind::Denied => {
                self.notes.push(format!("ECS services are left out: {}", error.problem.message));
                Vec::new()
            }
            listed => listed?,
        };
        let services = self.read_services(ids.into_iter().collect()).await?;
        let placements = services.into_iter().filter_map(|(id, service)| Some((id, service?.placement)));
        self.live.services.extend(placements.filter(|(_, placement)| *placement != Default::default()));
        if self.live.sets.is_empty() && self.live.services.is_empty() && managed.is_empty() {
            self.notes.push(format!(
                "{} has no stack set in {}; {}",
                self.live.account,
                self.live.region,
                self.where_else()
            ));
        }
        Ok(())
    }

    /// Reads the sets whole, and the organization if they may need it. Gives those that do not exist.
    async fn add_sets(&mut self, names: BTreeSet<SetName>) -> Result<Vec<SetName>, Problems> {
        let missing = self.read_sets(names).await?;
        self.read_directory().await?;
        Ok(missing)
    }

    async fn read_sets(&mut self, names: BTreeSet<SetName>) -> Result<Vec<SetName>, Problems> {
        let engine = &self.engine;
        let read = |name| async move { engine.read_live(&name).await.map(|observed| (name, observed)) };
        let read: Vec<(SetName, Option<ObservedSet>)> =
            stream::iter(names).map(read).buffered(READS_AT_ONCE).try_collect().await?;
        let mut missing = Vec::new();
        for (name, observed) in read {
            match observed {
                Some(observed) => self.live.sets.push(LiveSet { name, observed, share: Share::default() }),
                None => missing.push(name),
            }
        }
        Ok(missing)
    }

    async fn read_directory(&mut self) -> Result<(), Problems> {
        let sets = || self.live.sets.iter().map(|set| &set.observed);
        let is_needed = sets().any(|set| set.definition.permission_model == PermissionModel::ServiceManaged);
        if !is_needed && sets().all(|set| set.cells.is_empty()) {
            return Ok(());
        }
        match self.engine.whole_directory().await {
            Ok(directory) => self.live.directory = directory,
            Err(problems) if is_needed => return Err(problems),
            Err(Problems(problems)) => {
                let cause = problems.first().map_or("", |problem| &problem.message);
                self.notes
                    .push(format!("accounts are listed by id, since the organization could not be read: {cause}"));
            }
        }
        Ok(())
    }

    async fn read_services(
        &self,
        ids: BTreeSet<ServiceId>,
    ) -> Result<Vec<(ServiceId, Option<ObservedService>)>, Problems> {
        let read = |id| async move { self.cloud.describe_service(&id).await.map(|service| (id, service)) };
        Ok(stream::iter(ids).map(read).buffered(READS_AT_ONCE).try_collect().await?)
    }

    fn no_such_set(&self, name: &SetName) -> Problem {
        Problem::new(format!("there is no stack set {name} in {}", self.live.region))
            .hint(format!("check the name; {}", self.where_else()))
    }

    fn no_such_service(&self, id: &ServiceId) -> Problem {
        let region = id.region.as_ref().unwrap_or(&self.live.region);
        Problem::new(format!("there is no active ECS service {} in {region}", id.name()))
            .hint("check the cluster and the name; for another region, add --admin-region")
    }

    fn where_else(&self) -> &'static str {
        match self.live.call_as {
            CallAs::Own => {
                "for another region add --admin-region, and as a delegated administrator --call-as delegated_admin"
            }
            CallAs::DelegatedAdmin => {
                "for another region add --admin-region, and for a self-managed set --call-as self"
            }
        }
    }
}
