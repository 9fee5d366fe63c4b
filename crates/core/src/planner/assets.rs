//! What a set needs of the regional buckets: its assets put there, and its earlier nested templates read back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stackfleet_template::Template;

use super::draft::SetDraft;
use crate::model::{Asset, CellStatus, Region, Run, asset_bucket};
use crate::plan::{AssetUpload, CellAction, SetAction, SetPlan};
use crate::reading::{Need, SetReading};
use crate::resolve::DesiredSet;

/// Each bucket holds the same text under a key, so a second one is asked only in case the first has lost it.
const BUCKETS_TRIED: usize = 2;

/// Whole only if nothing was added to `needs`.
pub(super) fn missing_assets(
    run: &Run,
    desired: &DesiredSet,
    plan: &SetPlan,
    reading: &SetReading,
    needs: &mut BTreeSet<Need>,
) -> Vec<AssetUpload> {
    let (Some(definition), Some(prefix)) = (desired.spec.deployed_definition(), &run.request.admin.asset_bucket_prefix)
    else {
        return Vec::new();
    };
    let defines = plan.action == SetAction::Create || !plan.definition_changes.is_empty();
    let deployed = plan.changes().filter(|group| group.action != CellAction::Delete);
    let mut regions: BTreeSet<&Region> = deployed.flat_map(|it| &it.rectangles).flat_map(|it| &it.regions).collect();
    // An account that joins gets its stack with no run of ours.
    if definition.auto_deployment.is_some_and(|auto| auto.enabled) {
        let armed = reading.observed.iter().flat_map(|observed| &observed.armed).filter(|_| defines);
        let staying = armed.filter(|target| desired.declared_targets().contains_key(target));
        regions.extend(staying.chain(&plan.arms).map(|target| &target.region));
    }

    let (mut unread, mut uploads) = (Vec::new(), Vec::new());
    for Asset { key, source, is_for_macro, .. } in &definition.assets {
        let for_macro = (*is_for_macro && defines).then_some(&run.region);
        for region in BTreeSet::from_iter(regions.iter().copied().chain(for_macro)) {
            let (region, key) = (region.clone(), key.clone());
            match reading.assets_present.get(&(region.clone(), key.clone())) {
                None => unread.push((region, key)),
                Some(true) => {}
                Some(false) => {
                    let (source, bucket) = (source.display().to_string(), asset_bucket(prefix, &region));
                    uploads.push(AssetUpload { source, region, bucket, key })
                }
            }
        }
    }
    needs.extend((!unread.is_empty()).then(|| Need::Assets { bucket_prefix: prefix.clone(), objects: unread }));
    uploads
}

/// Every upload ends before any operation starts, so what two sets share is put once, by the first.
pub(super) fn drop_repeated_uploads(sets: &mut [SetDraft]) {
    let mut seen = BTreeSet::new();
    for planned in sets.iter_mut().filter_map(|set| set.planned.as_mut()) {
        planned.plan.asset_uploads.retain(|upload| seen.insert((upload.bucket.clone(), upload.key.clone())));
    }
}

/// Gives the live template its packaged nested templates, so that the preview can compare them with the declared ones.
/// Those that the declared template does not share are added to `needs`.
pub(super) fn complete_live_template(run: &Run, reading: &mut SetReading, needs: &mut BTreeSet<Need>) {
    let SetReading { observed: Some(observed), template: declared, nested_templates, .. } = reading else { return };
    let packages = run.request.admin.asset_bucket_prefix.is_some();
    let Some(live) = observed.template.as_ref().filter(|live| packages && live.has_nested_stacks()) else { return };
    let shared = declared.iter().flat_map(|template| template.descendants());
    nested_templates.extend(shared.map(|(key, template)| (key, Some(template))));
    let current = observed.cells.iter().filter(|(_, state)| state.status == CellStatus::Current);
    let regions = BTreeSet::from_iter(current.map(|(cell, _)| &cell.region));
    let regions: Vec<Region> = regions.into_iter().take(BUCKETS_TRIED).cloned().collect();

    let mut unread = BTreeSet::new();
    let completed = with_descendants(live, nested_templates, &regions, &mut unread);
    if unread.is_empty() {
        observed.template = Some(completed);
    }
    needs.append(&mut unread);
}

/// A key is the digest of its template, so none can contain itself.
fn with_descendants(
    template: &Arc<Template>,
    known: &BTreeMap<String, Option<Arc<Template>>>,
    regions: &[Region],
    needs: &mut BTreeSet<Need>,
) -> Arc<Template> {
    let mut children = Vec::new();
    for address in template.unread_children() {
        match known.get(&address.key) {
            Some(child) => children.extend(child.iter().map(|child| with_descendants(child, known, regions, needs))),
            None => drop(needs.insert(Need::NestedTemplate { address, regions: regions.to_vec() })),
        }
    }
    if children.is_empty() { template.clone() } else { Arc::new(template.with_children(children)) }
}
