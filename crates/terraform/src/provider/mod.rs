//! The `provider` block.

mod connection;
mod roles;

use std::path::PathBuf;
use std::sync::Arc;

pub use self::roles::role_arn;
use crate::data_sources::{InstancesOfSet, OutputsOfSet};
use crate::instances::StackInstances;
use crate::placement::ServicePlacement;
use crate::plugin::{Block, DataSource, Diagnostics, Field, Nesting, Provider, Resource, Type, Value};
use crate::session::{Session, Settings};
use crate::stack_set::StackSet;

pub struct Stackfleet(Arc<Session>);

impl Stackfleet {
    pub fn new() -> Self {
        Self(Arc::default())
    }
}

impl Provider for Stackfleet {
    fn schema(&self) -> Block {
        let default_tags = Block::new("Tags for every `stackfleet_stack_set`.").optional(
            "tags",
            Type::Text.map(),
            "A set's own tag of the same key wins.",
        );
        connection::add_to(Block::new("Manages CloudFormation stack sets, their instances, and ECS task placement."))
            .optional("allowed_account_ids", Type::Text.set(), "Credentials for any other account are refused.")
            .optional("forbidden_account_ids", Type::Text.set(), "Credentials for these accounts are refused.")
            .optional("cache_dir", Type::Text, "Where overrides that were read are cached between runs.")
            .block("default_tags", Nesting::AtMostOne, default_tags)
    }

    fn resources(&self) -> Vec<Box<dyn Resource>> {
        let session = || self.0.clone();
        vec![Box::new(StackSet(session())), Box::new(StackInstances(session())), Box::new(ServicePlacement(session()))]
    }

    fn data_sources(&self) -> Vec<Box<dyn DataSource>> {
        vec![Box::new(InstancesOfSet(self.0.clone())), Box::new(OutputsOfSet(self.0.clone()))]
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        settings(config, diagnostics);
    }

    fn configure(&self, config: &Value, diagnostics: &mut Diagnostics) {
        let settings = settings(config, diagnostics);
        // Going on without a value that is not known yet would fall back to other credentials, or another region.
        if config.is_known() && !diagnostics.has_errors() {
            self.0.configure(settings);
        }
    }

    fn stop(&self) {
        self.0.stop();
    }
}

fn settings(config: &Value, diagnostics: &mut Diagnostics) -> Settings {
    let config = Field::root(config);
    Settings {
        connection: connection::read(&config, diagnostics),
        allowed_accounts: config.get("allowed_account_ids").parse_all(diagnostics),
        forbidden_accounts: config.get("forbidden_account_ids").parse_all(diagnostics),
        default_tags: config.get("default_tags").blocks().flat_map(|block| block.get("tags").text_map()).collect(),
        cache_dir: match config.get("cache_dir").string() {
            Some(chosen) => (!chosen.is_empty()).then(|| chosen.into()),
            None => default_cache_dir(),
        },
    }
}

/// Inside Terraform's own working data, which users already keep out of version control.
fn default_cache_dir() -> Option<PathBuf> {
    let data = std::env::var_os("TF_DATA_DIR").filter(|path| !path.is_empty()).unwrap_or_else(|| ".terraform".into());
    Some(PathBuf::from(data)).filter(|data| data.is_dir()).map(|data| data.join("stackfleet"))
}
