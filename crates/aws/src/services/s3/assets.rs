//! Packaged code and nested templates, in each region's own bucket.

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use aws_config::timeout::TimeoutConfig;
use aws_sdk_s3::primitives::ByteStream;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CloudError, ErrorKind};
use stackfleet_engine::cloud::{AssetAddress, Assets, CloudResult};

use super::address::S3Address;
use crate::Aws;
use crate::call::{Action, Cause, Fault, Service};

/// The usual minute would not carry a large package to many regions at once.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[async_trait]
impl Assets for Aws {
    /// By a listing, since HeadObject's errors do not tell a missing object from a missing or closed bucket.
    async fn has_asset(&self, address: AssetAddress<'_>) -> CloudResult<bool> {
        let AssetAddress { region, bucket, key } = address;
        let action = Action { service: Service::S3, name: "ListObjectsV2", subject: bucket };
        let request = self.s3(region).list_objects_v2().bucket(bucket).prefix(key).max_keys(1);
        let listing = self.0.caller.try_call(action, || request.clone().send()).await;
        let listing = listing.map_err(|fault| explained(fault, action, address))?;
        Ok(listing.contents().iter().any(|object| object.key() == Some(key)))
    }

    async fn read_asset(&self, address: AssetAddress<'_>, max_bytes: usize) -> CloudResult<Vec<u8>> {
        let (bucket, key, region) = (address.bucket.to_owned(), address.key.to_owned(), Some(address.region.clone()));
        self.download_whole(&S3Address { bucket, key, version: None, region }, max_bytes).await
    }

    async fn write_asset(&self, address: AssetAddress<'_>, file: &Path) -> CloudResult<()> {
        let AssetAddress { region, bucket, key } = address;
        let action = Action { service: Service::S3, name: "PutObject", subject: bucket };
        let client = &self.s3(region);
        let put = || async move {
            let unreadable = |error| Fault::new(Cause::Refused, format!("the package cannot be read back: {error}"));
            let body = ByteStream::from_path(file).await.map_err(unreadable)?;
            let timeouts =
                TimeoutConfig::builder().read_timeout(UPLOAD_TIMEOUT).operation_attempt_timeout(UPLOAD_TIMEOUT);
            let patient = aws_sdk_s3::Config::builder().timeout_config(timeouts.build());
            let request = client.put_object().bucket(bucket).key(key).body(body);
            Ok::<_, Fault>(request.customize().config_override(patient).send().await?)
        };
        self.0.caller.try_call(action, put).await.map(drop).map_err(|fault| explained(fault, action, address))
    }
}

fn explained(fault: Fault, action: Action<'_>, AssetAddress { region, bucket, .. }: AssetAddress<'_>) -> CloudError {
    let problem = match fault.bucket_region.as_ref().filter(|home| *home != region.as_str()) {
        Some(home) => Problem::new(format!("the bucket {bucket} is in {home}, and Lambda in {region} cannot read it"))
            .hint(format!("make it anew in {region}, or choose another admin.asset_bucket_prefix")),
        None if fault.code() == "NoSuchBucket" => Problem::new(format!("the bucket {bucket} does not exist")).hint(
            format!("create it in {region} first (docs/guides/code.md has a set that does), or correct admin.asset_bucket_prefix"),
        ),
        None => return fault.report(action),
    };
    CloudError::new(ErrorKind::Refused, problem)
}
