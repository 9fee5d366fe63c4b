//! What the sets read besides themselves: SSM parameters, outputs, objects in S3, resource types; and ECS services.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{AssetContent, ServiceId, TemplateSource, ValueSpec, asset_bucket};
use stackfleet_core::reading::SetReading;
use stackfleet_manifest::Manifest;
use stackfleet_sim::{EcsService, NewSsmParameter, Simulator, stand_in_for};

use super::Original;
use crate::translate::{refused, ssm_type};

pub async fn copy(
    original: &Original<'_>,
    manifest: &Manifest,
    readings: &[SetReading],
    copy: &Simulator,
) -> Result<(), Problems> {
    ssm_parameters(original, manifest, readings, copy).await?;
    outputs(readings, copy)?;
    for reading in readings {
        objects(original, manifest, reading, copy)?;
        reading.spec.waves.iter().flat_map(|wave| &wave.alarms).for_each(|alarm| copy.add_quiet_alarm(&alarm.name));
    }
    for name in BTreeSet::from_iter(readings.iter().flat_map(|reading| &reading.types_asked)) {
        // As in a plan, a type that cannot be read stays unknown.
        if let Ok(Some(found)) = original.cloud.describe_type(name).await {
            copy.register_type(name, &found.schema);
        }
    }
    for service in &manifest.request.services {
        ecs_service(original, &service.id, copy).await?;
    }
    Ok(())
}

/// The declared values that go into a NoEcho parameter.
fn hidden_values(readings: &[SetReading]) -> impl Iterator<Item = &ValueSpec> {
    readings.iter().flat_map(|reading| {
        let is_hidden = |key: &str| {
            let declared = reading.template.as_ref().and_then(|template| template.parameters().get(key));
            declared.is_some_and(|parameter| parameter.no_echo)
                || reading.observed.as_ref().is_some_and(|observed| observed.definition.hides(key))
        };
        reading.spec.values().filter(move |(key, _)| is_hidden(key)).map(|(_, value)| value)
    })
}

/// The sandbox's file hides a SecureString by itself. A plain String is a secret too if a NoEcho parameter takes it.
async fn ssm_parameters(
    original: &Original<'_>,
    manifest: &Manifest,
    readings: &[SetReading],
    copy: &Simulator,
) -> Result<(), Problems> {
    let hidden = BTreeSet::from_iter(hidden_values(readings).filter_map(|value| match value {
        ValueSpec::Ssm(source) => Some(&source.name),
        _ => None,
    }));
    for (name, parameter) in original.cloud.ssm_parameters(&manifest.ssm_parameters(), true).await? {
        let value = parameter.value.expose();
        let is_secret = hidden.contains(&name) || original.secrets.mask(value) != value;
        copy.put_ssm_parameter(NewSsmParameter {
            region: original.cloud.region().as_str(),
            name: &name,
            kind: ssm_type(parameter.kind),
            value: &if is_secret { stand_in_for(value) } else { value.to_owned() },
            version: Some(parameter.version),
        });
    }
    Ok(())
}

/// Only those that a set uses, since a stack's other outputs may be secrets that nothing marks as such.
fn outputs(readings: &[SetReading], copy: &Simulator) -> Result<(), Problem> {
    let used = BTreeSet::from_iter(readings.iter().flat_map(|it| it.spec.outputs()).map(|it| (&it.stack_set, &it.key)));
    let hidden = BTreeSet::from_iter(hidden_values(readings).filter_map(|value| match value {
        ValueSpec::Output(output) => Some((&output.stack_set, &output.key)),
        _ => None,
    }));
    for ((set, cell), stack) in readings.iter().flat_map(|reading| &reading.other_sets.outputs) {
        let Some(Ok(all)) = stack else { continue };
        let outputs = all.iter().filter(|(key, _)| used.contains(&(set, key))).map(|(key, value)| {
            (key.clone(), if hidden.contains(&(set, key)) { stand_in_for(value) } else { value.clone() })
        });
        let outputs = BTreeMap::from_iter(outputs);
        copy.add_copied_outputs(set.as_str(), &cell.account.to_string(), cell.region.as_str(), outputs)
            .map_err(refused)?;
    }
    Ok(())
}

/// Templates are copied. Of code, a plan asks only whether it is there.
fn objects(
    original: &Original<'_>,
    manifest: &Manifest,
    reading: &SetReading,
    copy: &Simulator,
) -> Result<(), Problem> {
    let Some(definition) = &reading.spec.ownership.definition else { return Ok(()) };
    if let (TemplateSource::Url(url), Some(template)) = (&definition.template, &reading.template) {
        copy.put_object_at(url, template.body()).map_err(refused)?;
    }
    let Some(prefix) = &manifest.request.admin.asset_bucket_prefix else { return Ok(()) };
    for ((region, key), _) in reading.assets_present.iter().filter(|(_, is_present)| **is_present) {
        let contents = match definition.assets.iter().find(|asset| asset.key == *key).map(|asset| &asset.content) {
            Some(AssetContent::Template(template)) => template.body(),
            _ => "",
        };
        copy.put_object(&asset_bucket(prefix, region), key, contents);
    }
    let live_regions = reading.observed.iter().flat_map(|observed| &observed.definition.regions);
    for region in live_regions.chain([original.cloud.region()]) {
        for (key, template) in reading.nested_templates.iter().filter_map(|(key, it)| Some((key, it.as_ref()?))) {
            copy.put_object(&asset_bucket(prefix, region), key, template.body());
        }
    }
    Ok(())
}

async fn ecs_service(original: &Original<'_>, id: &ServiceId, copy: &Simulator) -> Result<(), Problems> {
    let Some(live) = original.cloud.describe_service(id).await? else { return Ok(()) };
    let [cluster, name] =
        [&id.cluster, &id.service].map(|name_or_arn| name_or_arn.rsplit('/').next().unwrap_or_default());
    let mut service = EcsService {
        region: id.region.as_ref().unwrap_or(original.cloud.region()).to_string(),
        daemon: live.daemon,
        zone_rebalancing: live.zone_rebalancing,
        ..EcsService::new(cluster, name)
    };
    if live.fargate {
        service = service.fargate();
    } else if live.managed_instances {
        service = service.managed_instances();
    }
    for strategy in &live.placement.ordered_placement_strategy {
        service = service.strategy(&strategy.kind, strategy.field.as_deref());
    }
    for constraint in &live.placement.placement_constraints {
        service = service.constraint(&constraint.kind, constraint.expression.as_deref());
    }
    copy.add_ecs_service(service);
    Ok(())
}
