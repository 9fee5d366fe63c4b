//! The experiments. Each group has a set of its own, so that one group's failure leaves the others' answers good.

mod definition;
mod failures;
mod instances;
mod operations;
pub mod organization;
mod spellings;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{AccountId, Cell, Region};
use stackfleet_core::plan::{Access, Address, Arguments, Call, DefinitionCall, NewSet, TemplateCall};

#[cfg(test)]
pub use failures::MISSING_ROLE;
use organization::Member;

use super::probe_set::{ProbeSet, arguments};
use super::report::Answers;
use super::template::{self, LEVEL};

/// The set's own value of [`LEVEL`], which is not the template's default.
const CHOSEN: &str = "chosen";

/// Where the self-managed sets deploy.
#[derive(Clone)]
pub struct Site {
    pub account: AccountId,
    pub regions: [Region; 2],
    pub access: Access,
}

pub enum Group {
    Main(Site),
    Failing(Site),
    Spellings(Site),
    Organization(Member),
}

impl Group {
    /// Ends the name of the group's set.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Main(_) => "main",
            Self::Failing(_) => "failing",
            Self::Spellings(_) => "spellings",
            Self::Organization(_) => "ou",
        }
    }

    /// What the group creates, for the person who is asked.
    pub fn describe(&self) -> String {
        match self {
            Self::Main(Site { account, regions: [first, second], .. }) => {
                format!("self-managed, with a stack in {first} and in {second} of account {account}")
            }
            Self::Failing(_) => {
                "self-managed, with a missing execution role, so that its two instances in the same places fail"
                    .to_owned()
            }
            Self::Spellings(Site { account, regions: [first, _], .. }) => {
                format!("self-managed, with a stack in {first} of account {account}, read through its execution role")
            }
            Self::Organization(Member { account, region, ou, .. }) => {
                format!(
                    "service-managed, with a stack in {region} of account {account} in {ou}, and no auto-deployment while it has a target. \
                     AWS adds its own stacksets-exec role to that account, which stays. Should AWS ignore the account \
                     filter, which this tests, every account under the OU gets a stack until the clean-up"
                )
            }
        }
    }

    pub async fn probe(&self, probe_set: &ProbeSet, answers: &mut Answers) -> Result<(), Problem> {
        match self {
            Self::Main(site) => Probe { probe_set, site, answers }.main().await,
            Self::Failing(site) => Probe { probe_set, site, answers }.failures().await,
            Self::Spellings(site) => Probe { probe_set, site, answers }.spellings().await,
            Self::Organization(member) => organization::probe(probe_set, member, answers).await,
        }
    }
}

const FIRST: usize = 0;
const SECOND: usize = 1;

/// The experiments on a self-managed set.
struct Probe<'a> {
    probe_set: &'a ProbeSet,
    site: &'a Site,
    answers: &'a mut Answers,
}

impl Probe<'_> {
    /// Each step starts from what the one before leaves: from the third on, two CURRENT cells.
    async fn main(mut self) -> Result<(), Problem> {
        self.new_set().await?;
        self.first_cells().await?;
        self.no_op_deployment().await?;
        self.identical_definition().await?;
        self.tags_alone().await?;
        self.new_template().await?;
        self.changed_overrides().await?;
        self.drift_detection().await?;
        self.managed_execution().await?;
        self.queue().await?;
        self.delete_of_missing_cell().await
    }

    fn cell(&self, region: usize) -> Cell {
        Cell::new(self.site.account, &self.site.regions[region])
    }

    fn address(&self, regions: &[usize]) -> Address {
        let regions = regions.iter().map(|region| self.site.regions[*region].clone()).collect();
        Address::Accounts { accounts: vec![self.site.account], regions }
    }

    fn update_instances(&self, regions: &[usize], overrides: Option<&[(&str, &str)]>) -> Call {
        Call::UpdateInstances { address: self.address(regions), overrides: overrides.map(arguments) }
    }

    fn definition(&self, template: TemplateCall) -> DefinitionCall {
        definition(template, arguments(&[(LEVEL, CHOSEN)]), &self.site.access)
    }
}

fn definition(template: TemplateCall, parameters: Arguments, access: &Access) -> DefinitionCall {
    let description = Some(template::MARK.to_owned());
    DefinitionCall { template, description, parameters, tags: None, permission_model: None, access: access.clone() }
}

fn self_managed(definition: DefinitionCall) -> NewSet {
    NewSet { definition, managed_execution: None, auto_deployment: None }
}
