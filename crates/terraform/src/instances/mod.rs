//! `stackfleet_stack_instances`: some of the cells of a stack set that something else defines.
//!
//! A refresh asks the planner whether the cells are as the state's arguments say, and keeps the answer in `in_sync`.
//! Whether there is a change thus follows from the state and the configuration alone, as Terraform needs.

mod adopt;
mod apply;
mod arguments;
mod fleet;
mod hand_over;
mod messages;
mod plan;
mod refresh;
mod schema;
mod scope;
mod secrets;
pub mod summaries;
mod targets;

use std::sync::Arc;

use async_trait::async_trait;
use stackfleet_core::diagnostic::Problems;

use self::arguments::Arguments;
use self::messages::wording;
use crate::plugin::{Block, Change, Diagnostics, Object, Planned, Resource, Value};
use crate::session::Session;

pub struct StackInstances(pub Arc<Session>);

#[async_trait]
impl Resource for StackInstances {
    fn type_name(&self) -> &'static str {
        "stackfleet_stack_instances"
    }

    fn schema(&self) -> Block {
        schema::block()
    }

    fn schema_version(&self) -> i64 {
        1
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        Arguments::read(config, diagnostics);
    }

    async fn read(&self, current: &Object, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        self.0.until_stopped(refresh::refresh(&self.0, current, diagnostics)).await
    }

    async fn plan(&self, prior: &Object, config: &Value, diagnostics: &mut Diagnostics) -> Result<Planned, Problems> {
        self.0
            .until_stopped(plan::plan(&self.0, prior, config, diagnostics))
            .await
            .map_err(|problems| problems.worded(wording))
    }

    async fn plan_destroy(&self, prior: &Object, diagnostics: &mut Diagnostics) -> Result<Vec<u8>, Problems> {
        let going = self.0.until_stopped(hand_over::plan_destroy(&self.0, prior)).await?;
        plan::announce_destroy(&going, diagnostics)?;
        Ok(going.private)
    }

    async fn apply(&self, change: Change<'_>, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        let Change { prior, planned, .. } = change;
        apply::apply(&self.0, prior, planned, diagnostics).await.map_err(|problems| problems.worded(wording))
    }

    async fn destroy(&self, prior: &Object, diagnostics: &mut Diagnostics) -> Result<(), Problems> {
        apply::destroy(&self.0, prior, diagnostics).await.map_err(|problems| problems.worded(wording))
    }

    async fn import(&self, id: &str, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        self.0.until_stopped(adopt::import(&self.0, id, diagnostics)).await
    }

    fn move_from(&self, type_name: &str, version: i64, state: &Value) -> Result<Object, Problems> {
        Ok(adopt::moved(type_name, version, state)?)
    }
}
