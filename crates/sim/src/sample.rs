//! The organizations that a simulator starts with. docs/reference/sandbox.md lists the sample's accounts.

use crate::clock::EPOCH;
use crate::ids::AccountId;
use crate::organization::{Account, Organization};
use crate::world::State;
use crate::{AccountState, EcsService, NewSsmParameter, Simulator, SsmType};

/// The management account of [`Simulator::new`] and of the default [`Sample`].
pub const MANAGEMENT_ACCOUNT: &str = "111111111111";

const TEAMS: [&str; 20] = [
    "payments",
    "checkout",
    "catalog",
    "search",
    "identity",
    "billing",
    "shipping",
    "inventory",
    "pricing",
    "reviews",
    "analytics",
    "messaging",
    "media",
    "support",
    "partners",
    "loyalty",
    "fraud",
    "mobile",
    "storefront",
    "reporting",
];
const SECURITY: [&str; 3] = ["audit", "log-archive", "security-tooling"];
const INFRASTRUCTURE: [&str; 4] = ["network", "shared-services", "deployments", "backup"];
/// What examples/lambda-code reads.
const SSM_PARAMETERS: [(&str, SsmType, &str); 3] = [
    ("/platform/regions", SsmType::StringList, "us-east-1,eu-west-1"),
    ("/platform/log-level", SsmType::String, "INFO"),
    ("/platform/webhook-token", SsmType::SecureString, "not-a-real-token"),
];

/// Which sample organization to build. Its tree and its account names are always the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub organization_id: String,
    pub management_account: u64,
    /// Member accounts are this number plus a few hundred.
    pub member_base: u64,
    /// Where the ECS services are, and the simulator's own methods act.
    pub region: String,
}

impl Default for Sample {
    fn default() -> Self {
        Self {
            organization_id: "o-sample0001".to_owned(),
            management_account: 111_111_111_111,
            member_base: 200_000_000_000,
            region: "us-east-1".to_owned(),
        }
    }
}

impl Sample {
    pub fn govcloud() -> Self {
        Self {
            organization_id: "o-samplegov1".to_owned(),
            management_account: 999_999_999_999,
            member_base: 900_000_000_000,
            region: "us-gov-west-1".to_owned(),
        }
    }

    fn bare_state(&self) -> State {
        State::new(Organization::new(&self.organization_id, AccountId(self.management_account)), EPOCH)
    }

    pub(crate) fn state(&self) -> State {
        let mut state = self.bare_state();
        let organization = &mut state.organization;
        let named = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect::<Vec<_>>();
        let teams = |suffix: &str| TEAMS.iter().map(|team| format!("{team}{suffix}")).collect::<Vec<_>>();
        let groups = [
            (100, "Security", "prod", named(&SECURITY)),
            (200, "Infrastructure", "prod", named(&INFRASTRUCTURE)),
            (300, "Workloads/Prod", "prod", teams("")),
            (400, "Workloads/Staging", "staging", [teams("-staging"), named(&["canary"])].concat()),
            (500, "Sandbox", "sandbox", (1..=10).map(|number| format!("sandbox-{number}")).collect()),
            (600, "Suspended", "retired", named(&["legacy"])),
            (700, "Onboarding", "", Vec::new()),
        ];
        for (block, path, environment, names) in groups {
            let root = organization.root.clone();
            let parent = path.split('/').fold(root, |parent, name| organization.ensure_child(&parent, name));
            for (name, number) in names.into_iter().zip(1..) {
                let team = if path.contains('/') { name.trim_end_matches("-staging") } else { "platform" };
                let budget = if environment == "prod" { ["5000", "1000", "2500"][number as usize % 3] } else { "250" };
                let tags = [("environment", environment), ("team", team), ("budget", budget)];
                let tags = tags.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
                let state = if path == "Suspended" { AccountState::Suspended } else { AccountState::Active };
                let account = Account { name, parent: parent.clone(), state, tags, email: None };
                organization.insert(AccountId(self.member_base + block + number), account);
            }
        }
        organization.delegated_administrators.insert(AccountId(self.member_base + 203));
        let management = organization.accounts.get_mut(&organization.management);
        let tags = [("environment", "management"), ("team", "platform"), ("budget", "250")];
        management
            .into_iter()
            .for_each(|account| account.tags = tags.map(|(key, value)| (key.into(), value.into())).into());

        state.s3.any_bucket_exists = true;
        for (name, kind, value) in SSM_PARAMETERS {
            state.put_ssm_parameter(NewSsmParameter { region: &self.region, name, kind, value, version: None });
        }
        let services = [
            EcsService::new("prod", "web").strategy("binpack", Some("memory")),
            EcsService::new("prod", "worker"),
            EcsService::new("prod", "api").fargate(),
            EcsService::new("prod", "log-agent").daemon(),
        ];
        state.ecs_services = services.map(|service| EcsService { region: self.region.clone(), ..service }).into();
        state
    }
}

impl Simulator {
    /// An organization with only its management account, [`MANAGEMENT_ACCOUNT`]; no buckets, no ECS services.
    pub fn new() -> Self {
        Self::bare(&Sample::default())
    }

    /// Like [`Self::new`], with this sample's ids and region.
    pub fn bare(sample: &Sample) -> Self {
        Self::from_state(sample.bare_state(), &sample.region)
    }

    /// What a new sandbox holds.
    pub fn sample() -> Self {
        Self::with_sample(&Sample::default())
    }

    pub fn with_sample(sample: &Sample) -> Self {
        Self::from_state(sample.state(), &sample.region)
    }
}

impl Default for Simulator {
    fn default() -> Self {
        Self::new()
    }
}
