//! The regional buckets: which assets they lack, putting those there, and reading earlier nested templates back.

use std::sync::Arc;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Asset, Region, asset_bucket};
use stackfleet_core::plan::AssetUpload;
use stackfleet_package::MAX_TEMPLATE_BYTES;
use stackfleet_template::{ChildAddress, Template};
use tempfile::TempPath;
use tracing::debug;

use crate::cloud::{AssetAddress, Cloud, CloudResult};
use crate::once_each::OnceEach;
use crate::read::fan_out;

/// Sets may share an asset, and each goes to many regions.
#[derive(Default)]
pub(crate) struct AssetStore {
    /// By bucket and key.
    present: OnceEach<(String, String), bool>,
    /// By key. The files go when the run ends.
    built: OnceEach<String, Arc<TempPath>>,
}

impl AssetStore {
    /// In the order of `objects`.
    pub async fn find(
        &self,
        cloud: &dyn Cloud,
        prefix: &str,
        objects: Vec<(Region, String)>,
    ) -> CloudResult<Vec<bool>> {
        let find = |(region, key): (Region, String)| async move {
            let bucket = asset_bucket(prefix, &region);
            let address = AssetAddress { region: &region, bucket: &bucket, key: &key };
            self.present.get((bucket.clone(), key.clone()), cloud.has_asset(address)).await
        };
        fan_out(objects, find).await
    }

    pub async fn upload(&self, cloud: &dyn Cloud, asset: Asset, upload: &AssetUpload) -> Result<(), Problem> {
        let AssetUpload { source, region, bucket, key } = upload;
        let building = async {
            let built = tokio::task::spawn_blocking(move || stackfleet_package::build(&asset)).await;
            built.map_err(Problem::internal)?.map(Arc::new)
        };
        let file = self.built.get(key.clone(), building).await?;
        debug!("uploading {source} to {bucket}");
        Ok(cloud.write_asset(AssetAddress { region, bucket, key }, &file).await?)
    }
}

/// It only enriches the preview, which says so where it lacks one. A text that does not fit its key is not believed.
pub(crate) async fn read_nested_template(
    cloud: &dyn Cloud,
    ChildAddress { bucket_prefix, key }: &ChildAddress,
    regions: &[Region],
) -> Option<Arc<Template>> {
    for region in regions {
        let address = AssetAddress { region, bucket: &asset_bucket(bucket_prefix, region), key };
        let bytes = cloud.read_asset(address, 2 * MAX_TEMPLATE_BYTES).await.unwrap_or_default();
        let template = str::from_utf8(&bytes).ok().and_then(|text| Template::parse(text).ok());
        if let Some(template) = template.filter(|template| template.object_key() == *key) {
            return Some(Arc::new(template));
        }
    }
    None
}
