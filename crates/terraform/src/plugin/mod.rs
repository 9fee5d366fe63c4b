//! Version 6 of Terraform's plugin protocol, as far as this provider needs it.

mod diagnostics;
mod field;
mod path;
mod schema;
mod server;
mod service;
mod tls;
mod value;

use async_trait::async_trait;
use stackfleet_core::diagnostic::{Problem, Problems};

pub use diagnostics::{Diagnostics, printable};
pub use field::Field;
pub use path::Path;
pub use schema::{Block, Nesting, Type};
pub use server::serve;
pub use value::Value;

#[allow(dead_code, clippy::all)]
mod proto {
    tonic::include_proto!("tfplugin6");

    pub mod controller {
        tonic::include_proto!("plugin");
    }
}

pub trait Provider: Send + Sync + 'static {
    fn schema(&self) -> Block;

    fn resources(&self) -> Vec<Box<dyn Resource>>;

    fn data_sources(&self) -> Vec<Box<dyn DataSource>>;

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics);

    fn configure(&self, config: &Value, diagnostics: &mut Diagnostics);

    /// Asks the calls in flight to end soon. Terraform waits for their answers.
    fn stop(&self);
}

/// A resource as Terraform stores it. `value` is null when there is none.
#[derive(Clone, Debug, Default)]
pub struct Object {
    pub value: Value,
    /// Kept in the state for the provider alone.
    pub private: Vec<u8>,
}

pub struct Planned {
    pub value: Value,
    /// The attributes whose change replaces the resource.
    pub replaced_by: Vec<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub prior: &'a Object,
    pub planned: &'a Value,
    /// It alone has the write-only arguments.
    pub config: &'a Value,
}

#[async_trait]
pub trait DataSource: Send + Sync {
    fn type_name(&self) -> &'static str;

    fn schema(&self) -> Block;

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics);

    async fn read(&self, config: &Value, diagnostics: &mut Diagnostics) -> Result<Value, Problems>;
}

/// When a method fails, the state stays as it was. A create that fails thus leaves none, and so nothing to taint.
#[async_trait]
pub trait Resource: Send + Sync {
    fn type_name(&self) -> &'static str;

    fn schema(&self) -> Block;

    /// An attribute may be added within a version: it is null in older states.
    fn schema_version(&self) -> i64;

    /// Any part of `config` may be unknown.
    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics);

    async fn read(&self, current: &Object, diagnostics: &mut Diagnostics) -> Result<Object, Problems>;

    /// Terraform asks twice: for the plan that it shows, and again just before it applies. Whatever was known the first
    /// time must be the same the second, and the provider is told neither which time it is nor what it said before.
    async fn plan(&self, prior: &Object, config: &Value, diagnostics: &mut Diagnostics) -> Result<Planned, Problems>;

    /// Gives the private data that the destroy gets. Terraform does not ask again before it destroys.
    async fn plan_destroy(&self, prior: &Object, _diagnostics: &mut Diagnostics) -> Result<Vec<u8>, Problems> {
        Ok(prior.private.clone())
    }

    /// Creates or updates. An update that got part of the way gives its new state, and its errors in `diagnostics`.
    async fn apply(&self, change: Change<'_>, diagnostics: &mut Diagnostics) -> Result<Object, Problems>;

    async fn destroy(&self, prior: &Object, diagnostics: &mut Diagnostics) -> Result<(), Problems>;

    async fn import(&self, id: &str, diagnostics: &mut Diagnostics) -> Result<Object, Problems>;

    /// Takes over the state of another type of resource. The provider may not be configured yet.
    fn move_from(&self, type_name: &str, _version: i64, _state: &Value) -> Result<Object, Problems> {
        let problem = Problem::new(format!("{type_name} cannot be moved to {}", self.type_name()));
        Err(problem.hint("use an import block instead").into())
    }
}
