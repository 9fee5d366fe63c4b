//! The entries of `ecs_services`.

use stackfleet_core::diagnostic::{Notice, Problem, WarningCode};
use stackfleet_core::model::{Constraint, ServiceId, ServiceSpec, Strategy};

use crate::item::Item;
use crate::keys::{CONSTRAINT, SERVICE, STRATEGY, Section};
use crate::reader::Reader;

pub fn all(reader: &Reader, item: &Item) -> Option<Vec<ServiceSpec>> {
    Some(reader.entries(item)?.iter().filter_map(|entry| service(reader, entry)).collect())
}

/// Whether ECS allows this name for a cluster or a service.
pub fn is_ecs_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

fn service(reader: &Reader, item: &Item) -> Option<ServiceSpec> {
    let names =
        item.key.split_once('/').filter(|(cluster, service)| is_ecs_name(cluster) && is_ecs_name(service)).or_else(
            || {
                let message = format!("{:?} does not name an ECS service", item.key);
                reader.fail(&item.key_place, message, "write the cluster's name and the service's, such as prod/web")
            },
        );
    let fields = reader.fields(item, &SERVICE)?;
    let (ordered, deprecated) = (fields.get("ordered_placement_strategy"), fields.get("placement_strategy"));
    match (ordered, deprecated) {
        (Some(_), Some(item)) => {
            let message =
                "`placement_strategy` is another spelling of `ordered_placement_strategy`, and both are given";
            reader.error(&item.key_place, message, "keep `ordered_placement_strategy` alone");
        }
        (None, Some(_)) => reader.warn(Notice {
            code: WarningCode::DeprecatedPlacementStrategy,
            subject: item.key.to_string(),
            message:
                "`placement_strategy` is deprecated: rename it to `ordered_placement_strategy`, which changes nothing"
                    .into(),
        }),
        _ => {}
    }
    let strategies = ordered.or(deprecated).and_then(|list| rules(reader, list, &STRATEGY, "field", Strategy::new));
    let constraints = fields
        .get("placement_constraints")
        .and_then(|list| rules(reader, list, &CONSTRAINT, "expression", Constraint::new));
    let (region, force_new_deployment) =
        (fields.parse("region"), fields.boolean("force_new_deployment").unwrap_or(false));
    let (cluster, service) = names?;
    let id = ServiceId { cluster: cluster.into(), service: service.into(), region };
    let spec = ServiceSpec { id, place: item.key_place.place(), strategies, constraints, force_new_deployment };
    reader.accept(&item.key_place, spec.check()).map(|()| spec)
}

/// Strategies or constraints: each is a `type` and one further key.
fn rules<T>(
    reader: &Reader,
    list: &Item,
    section: &'static Section,
    detail: &str,
    new: fn(&str, Option<&str>) -> Result<T, Problem>,
) -> Option<Vec<T>> {
    reader.each(list, |item| {
        let fields = reader.fields(item, section)?;
        let detail = match fields.get(detail) {
            Some(item) => Some(reader.text(item)?),
            None if fields.lacks(detail) => None,
            None => return None,
        };
        reader.accept(&item.place, new(&fields.word("type")?, detail))
    })
}
