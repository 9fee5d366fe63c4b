//! `stackfleet_stack_set`: a stack set's definition, its instances, and how changes roll out over them.
//!
//! A refresh asks the planner whether AWS is as the state's arguments say, and keeps the answer in `in_sync`. Whether
//! there is a change thus follows from the state and the configuration alone, as Terraform needs. What the change is
//! goes into attributes, which Terraform will not let differ when it plans again just before the apply.

mod adopt;
mod apply;
mod arguments;
mod connected;
mod definition;
mod destroy;
mod plan;
mod preview;
mod record;
mod refresh;
mod schema;
mod shown;
mod targets;
mod values;
mod waves;

use std::sync::Arc;

use async_trait::async_trait;
use stackfleet_core::diagnostic::Problems;

use self::arguments::Arguments;
use crate::messages::wording;
use crate::plugin::{Block, Change, Diagnostics, Object, Planned, Resource, Value};
use crate::session::Session;

pub struct StackSet(pub Arc<Session>);

fn worded<T>(result: Result<T, Problems>) -> Result<T, Problems> {
    result.map_err(|problems| problems.worded(wording))
}

#[async_trait]
impl Resource for StackSet {
    fn type_name(&self) -> &'static str {
        "stackfleet_stack_set"
    }

    fn schema(&self) -> Block {
        schema::block()
    }

    fn schema_version(&self) -> i64 {
        1
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        Arguments::read(config, config, diagnostics);
    }

    async fn read(&self, current: &Object, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        worded(self.0.until_stopped(refresh::refresh(&self.0, current, diagnostics)).await)
    }

    async fn plan(&self, prior: &Object, config: &Value, diagnostics: &mut Diagnostics) -> Result<Planned, Problems> {
        worded(self.0.until_stopped(plan::plan(&self.0, prior, config, diagnostics)).await)
    }

    async fn plan_destroy(&self, prior: &Object, diagnostics: &mut Diagnostics) -> Result<Vec<u8>, Problems> {
        worded(self.0.until_stopped(destroy::plan(&self.0, prior, diagnostics)).await)
    }

    async fn apply(&self, change: Change<'_>, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        worded(apply::apply(&self.0, change, diagnostics).await)
    }

    async fn destroy(&self, prior: &Object, diagnostics: &mut Diagnostics) -> Result<(), Problems> {
        worded(destroy::destroy(&self.0, prior, diagnostics).await)
    }

    async fn import(&self, id: &str, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        worded(self.0.until_stopped(adopt::import(&self.0, id, diagnostics)).await)
    }

    fn move_from(&self, type_name: &str, version: i64, state: &Value) -> Result<Object, Problems> {
        Ok(adopt::moved(type_name, version, state)?)
    }
}
