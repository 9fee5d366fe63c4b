//! Reading what the planner needs: first what a declaration always does, then whatever it asks for.

use std::sync::Arc;

use futures::future::join_all;
use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{Directory, ErrorKind, ObservedSet, Run, SetName, SetSpec};
use stackfleet_core::planner::{DraftContext, SetDraft};
use stackfleet_core::reading::{CellFilter, DeclarationNeeds, Need, OLDER_OPERATIONS, OverrideScope, SetReading};
use stackfleet_core::rollout::HistoryReading;
use tracing::debug;

use super::fan_out::fan_out;
use super::neighbours::{list_neighbour, read_neighbours};
use super::organization::DirectoryReader;
use super::overrides::OverrideReader;
use super::set::{read_cells, read_head};
use crate::assets::read_nested_template;
use crate::cloud::CloudResult;
use crate::session::Session;

/// Lists the cells that matter to the declaration, or every cell if `whole`.
pub(crate) async fn read_declared_cells(
    session: &Session,
    reading: &mut SetReading,
    context: DraftContext<'_>,
    whole: bool,
) -> Result<(), Problems> {
    let Some(observed) = &reading.observed else { return Ok(()) };
    let listings =
        DeclarationNeeds::of(&reading.spec, context.options).listings(&observed.definition, context.directory, whole);
    let read = read_cells(session, reading, listings).await;
    Ok(read.map_err(|error| error.problem.at(reading.spec.as_place()))?)
}

/// Lists the sets' cells, and reads what they and their declarations need of the organization.
pub(crate) async fn read_sets_and_organization(
    session: &Session,
    run: &Run,
    drafts: &mut [SetDraft],
    reader: &mut DirectoryReader<'_>,
    whole: bool,
) -> Result<(), Problems> {
    let options = &run.request.options;
    for SetDraft { reading, .. } in drafts.iter() {
        let read = reader.read_declared(&reading.spec, reading.model(), options).await;
        read.map_err(|error| error.problem.at(reading.spec.as_place()))?;
    }
    let context = DraftContext::new(run, &reader.directory, options);
    Problems::gather(
        join_all(drafts.iter_mut().map(|draft| read_declared_cells(session, &mut draft.reading, context, whole))).await,
    )?;
    for SetDraft { reading, .. } in drafts.iter() {
        if let Some(observed) = &reading.observed {
            let read = reader.read_observed(DeclarationNeeds::of(&reading.spec, options).for_observed(observed)).await;
            read.map_err(|error| error.problem.at(reading.spec.as_place()))?;
        }
    }
    Ok(())
}

/// Meets the draft's `needs`.
pub(crate) async fn meet_needs(
    session: &Session,
    draft: &mut SetDraft,
    context: DraftContext<'_>,
) -> Result<(), Problems> {
    let SetDraft { reading, desired, needs, .. } = draft;
    let (cloud, name) = (&*session.cloud, reading.spec.name.clone());
    while let Some(need) = needs.pop_first() {
        debug!("{name}: reading {}", <&str>::from(&need));
        match need {
            Need::AllCells => read_declared_cells(session, reading, context, true).await?,
            Need::Overrides(scope) => {
                if let Some(observed) = &mut reading.observed {
                    let reader = OverrideReader { session, set: &name, desired: desired.as_deref(), scope: &scope };
                    if context.options.refresh_full {
                        reader.describe_all(observed).await?
                    } else {
                        reader.read(observed).await?
                    }
                }
                reading.overrides_read = Some(scope);
            }
            Need::Results(query) => {
                let results = match cloud.list_results(name.as_str(), &query.operation_id, query.only).await {
                    Err(error) if error.kind == ErrorKind::Denied => None,
                    results => Some(results?.into_iter().map(|result| (result.cell, result.status)).collect()),
                };
                reading.results.insert(query, results);
            }
            Need::ResourceType(name) => {
                // Without a schema the change stays marked unknown, which is safe.
                if let Ok(Some(found)) = cloud.describe_type(&name).await {
                    let _ = reading.schemas.add_schema(&name, &found.schema, found.immutable);
                }
                reading.types_asked.insert(name);
            }
            Need::Definition(set) => {
                let definition = cloud.describe_set(set.as_str()).await?;
                reading.other_sets.definitions.insert(set, definition);
            }
            Need::Outputs { set, cells, role } => {
                let stacks = session.outputs.read(cloud, &set, cells, &role).await?.into_iter();
                reading.other_sets.outputs.extend(stacks.map(|(cell, outputs)| ((set.clone(), cell), outputs)));
            }
            Need::Assets { bucket_prefix, objects } => {
                let present = session.assets.find(cloud, &bucket_prefix, objects.clone()).await?;
                reading.assets_present.extend(objects.into_iter().zip(present));
            }
            Need::NestedTemplate { address, regions } => {
                let template = read_nested_template(cloud, &address, &regions).await;
                reading.nested_templates.insert(address.key, template);
            }
            Need::Cells { set, listings } => {
                let name = set.as_str();
                let lists = match fan_out(listings, |filter| async move { cloud.list_cells(name, &filter).await }).await
                {
                    Err(error) if error.kind == ErrorKind::NoSuchSet => Vec::new(),
                    lists => lists?,
                };
                let cells = lists.into_iter().flatten().map(|(cell, state)| (cell, state.status)).collect();
                reading.other_sets.cells.insert(set, cells);
            }
            Need::Neighbours { except } => reading.other_sets.neighbours = Some(read_neighbours(cloud, &except).await),
            Need::NeighbourCells(set) => {
                list_neighbour(cloud, reading.other_sets.neighbours.get_or_insert_default(), set).await
            }
            Need::AllAccounts => {
                let accounts = cloud.all_accounts().await?.into_iter().collect();
                reading.other_sets.accounts = Some(Directory { accounts, ..Directory::default() });
            }
        }
    }
    Ok(())
}

/// The set with every cell's overrides.
pub(crate) async fn read_whole_set(session: &Session, set: &SetName) -> CloudResult<Option<ObservedSet>> {
    let head = read_head(session, set, None, HistoryReading::WithAllUnfinished(OLDER_OPERATIONS)).await?;
    let mut reading = SetReading::new(Arc::new(SetSpec::new(set.clone())), None, head);
    read_cells(session, &mut reading, vec![CellFilter::default()]).await?;
    if let Some(observed) = &mut reading.observed {
        OverrideReader { session, set, desired: None, scope: &OverrideScope::All }.read(observed).await?;
    }
    Ok(reading.observed)
}
