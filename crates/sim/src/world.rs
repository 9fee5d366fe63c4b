//! Everything behind the simulator's lock.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::PathBuf;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::clock::{Clock, Millis};
use crate::cloudwatch::Alarm;
use crate::error::Result;
use crate::faults::Injector;
use crate::ids::{self, AccountId};
use crate::log::{self, Logs};
use crate::organization::Organization;
use crate::rate_limits::RateLimits;
use crate::scenario::Scenario;
use crate::stacksets::model::StackSet;
use crate::stacksets::operation::Event;
use crate::stacksets::provisioning::Provisioner;
use crate::wire::{Input, Output};
use crate::{Behaviour, EcsService, Origin, Quotas, Service, Timing, s3, ssm};

/// What AWS would remember, and so what the sandbox's file holds: a change here is a change of its format.
#[derive(Serialize, Deserialize)]
pub(crate) struct State {
    pub now: Millis,
    pub serial: u64,
    pub organization: Organization,
    /// Deleted sets stay, so an index is a set's identity.
    pub sets: Vec<StackSet>,
    pub events: BTreeSet<Event>,
    pub s3: s3::Storage,
    pub ecs_services: Vec<EcsService>,
    /// Resource provider schemas, by type name.
    pub types: BTreeMap<String, String>,
    /// Every role exists, apart from these.
    pub missing_roles: BTreeSet<(AccountId, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<Alarm>,
    /// By region and name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ssm_parameters: BTreeMap<String, BTreeMap<String, ssm::Parameter>>,
    /// The opt-in regions of the accounts for which someone has chosen them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub opted_in: BTreeMap<AccountId, BTreeSet<String>>,
    /// Whose credentials a copy was made with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub administrator: Option<Administrator>,
    #[serde(default, skip_serializing_if = "Scenario::is_empty")]
    pub scenario: Scenario,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Administrator {
    pub account: AccountId,
    pub region: String,
}

impl State {
    pub fn new(organization: Organization, now: Millis) -> Self {
        Self {
            now,
            serial: ids::hash(&organization.id) >> 16,
            organization,
            sets: Vec::new(),
            events: BTreeSet::new(),
            s3: s3::Storage::default(),
            ecs_services: Vec::new(),
            types: BTreeMap::new(),
            missing_roles: BTreeSet::new(),
            alarms: Vec::new(),
            ssm_parameters: BTreeMap::new(),
            opted_in: BTreeMap::new(),
            administrator: None,
            scenario: Scenario::default(),
        }
    }

    /// Who calls with an access key that names no account.
    pub fn usual_caller(&self) -> AccountId {
        self.administrator.as_ref().map_or(self.organization.management, |administrator| administrator.account)
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

pub(crate) struct World {
    pub state: State,
    pub clock: Clock,
    pub behaviour: Behaviour,
    pub quotas: Quotas,
    pub timing: Timing,
    pub faults: Injector,
    pub logs: Logs,
    pub rate_limits: RateLimits,
    pub holding: bool,
    /// Regions that a test has opened, beyond those that AWS has.
    pub added_regions: BTreeSet<String>,
    pub provisioner: Provisioner,
    pub store: Option<Store>,
    /// Whether the sandbox's file lacks something that a client may have seen.
    pub unsaved: bool,
}

/// Who calls, and where.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub account: AccountId,
    pub region: &'a str,
    pub origin: Origin,
    /// How long each cell of a new operation takes, in place of the usual timing.
    pub pace: Option<Millis>,
}

impl Caller<'_> {
    pub fn partition(&self) -> &'static str {
        ids::partition_of(self.region)
    }
}

impl World {
    pub fn new(state: State) -> Self {
        Self {
            clock: Clock::starting_at(state.now),
            state,
            behaviour: Behaviour::default(),
            quotas: Quotas::default(),
            timing: Timing::default(),
            faults: Injector::new(),
            logs: Logs::default(),
            rate_limits: RateLimits::default(),
            holding: false,
            added_regions: BTreeSet::new(),
            provisioner: Provisioner::default(),
            store: None,
            unsaved: false,
        }
    }

    /// Nothing runs in the background: whatever was due happens when someone next looks.
    pub fn catch_up(&mut self) {
        let now = self.clock.read();
        self.run_until(now);
    }

    /// The present, as a client is told it.
    pub fn reported_now(&self) -> Millis {
        self.clock.reported(self.state.now)
    }

    /// Whether the role exists, and has done for long enough to be assumed.
    pub fn has_role(&self, account: AccountId, role: &str) -> bool {
        let is_it = |(id, name): &(AccountId, String)| *id == account && name == role;
        !self.state.missing_roles.iter().any(is_it)
            && !self.faults.new_roles.iter().any(|(role, usable_from)| is_it(role) && self.state.now < *usable_from)
    }

    pub fn dispatch(
        &mut self,
        caller: Caller,
        service: Service,
        action: &str,
        input: Input,
        payload: Bytes,
    ) -> Result<Output> {
        let output = match service {
            Service::Account => Output::Document(self.account_management(caller, action, input)?),
            Service::CloudFormation => Output::Document(self.cloudformation(caller, action, input)?),
            Service::CloudWatch => Output::Document(self.cloudwatch(caller, action, input)?),
            Service::Ecs => Output::Document(self.ecs(caller, action, input)?),
            Service::Organizations => Output::Document(self.organizations(caller, action, input)?),
            Service::Ssm => Output::Document(self.ssm(caller, action, input)?),
            Service::Sts => Output::Document(self.sts(caller, action, input)?),
            Service::S3 => {
                let is_kept = self.store.is_none() || payload.len() <= s3::MAX_SANDBOX_OBJECT_BYTES;
                let payload = if is_kept { payload } else { Bytes::new() };
                Output::Object(self.state.s3.call(caller.region, action, input, payload)?)
            }
        };
        self.unsaved |= log::is_write(action);
        Ok(output)
    }

    /// How many items the next page holds: what was asked for, unless a fault shortens it.
    pub fn page_size(&mut self, caller: Caller, input: Input, key: &str, most: usize) -> Result<usize> {
        let asked = input.number(key, 1, most)?.unwrap_or(most);
        Ok(if caller.origin == Origin::Client { self.faults.page_size(asked) } else { asked })
    }
}

/// Where a sandbox is saved, and the lock that keeps other processes out of it.
pub(crate) struct Store {
    pub path: PathBuf,
    pub lock: File,
}

impl Drop for Store {
    /// Closing would not do, if another thread is just starting a child, which has the file too.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}
