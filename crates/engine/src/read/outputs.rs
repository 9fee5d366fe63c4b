//! Reading the outputs that a set takes from other sets' stacks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stackfleet_core::model::{Cell, CloudError, ObservedCell, SetName};
use stackfleet_core::reading::{CellFilter, StackValues};

use super::fan_out::fan_out;
use super::support::read_stack_outputs;
use crate::cloud::{Cloud, CloudResult};
use crate::once_each::OnceEach;

/// Past this many instances, pages of a hundred are likely to cost fewer calls than a question about each.
const FEW_CELLS: usize = 10;

/// A stack's id, and the operation that last deployed it.
type Deployment = (Box<str>, Option<Arc<str>>);

/// A stack is read once, however many sets use it and however often they are planned, unless it is deployed again.
#[derive(Default)]
pub(crate) struct OutputReader(OnceEach<Deployment, BTreeMap<String, String>>);

impl OutputReader {
    /// `None` for a cell with no stack.
    pub async fn read(
        &self,
        cloud: &dyn Cloud,
        set: &SetName,
        cells: BTreeSet<Cell>,
        role: &str,
    ) -> CloudResult<Vec<(Cell, Option<StackValues>)>> {
        let states = &states(cloud, set, &cells).await?;
        let read = |cell: Cell| async move {
            let Some((state, stack_id)) = states.get(&cell).and_then(|it| Some((it, it.stack_id.as_ref()?))) else {
                return Ok::<_, CloudError>((cell, None));
            };
            let reading = read_stack_outputs(cloud, set, (&cell, state), stack_id, role);
            let outputs = self.0.get((stack_id.clone(), state.last_operation.clone()), reading).await;
            Ok((cell, Some(outputs)))
        };
        fan_out(cells, read).await
    }
}

async fn states(cloud: &dyn Cloud, set: &SetName, cells: &BTreeSet<Cell>) -> CloudResult<BTreeMap<Cell, ObservedCell>> {
    if cells.len() > FEW_CELLS {
        return Ok(cloud.list_cells(set.as_str(), &CellFilter::default()).await?.into_iter().collect());
    }
    let describe = |cell: Cell| async move {
        let found = cloud.describe_cell(set.as_str(), &cell).await?;
        CloudResult::Ok(found.map(|(state, _)| (cell, state)))
    };
    Ok(fan_out(cells.clone(), describe).await?.into_iter().flatten().collect())
}
