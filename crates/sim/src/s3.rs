//! S3: enough to hold templates, packaged code and lists of accounts.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::error::{ApiError, Result};
use crate::wire::Input;
use crate::wire::s3::{listing, locate, region_in};

/// A sandbox's file is written anew on each change, so it keeps a larger object empty. No template is that large.
pub(crate) const MAX_SANDBOX_OBJECT_BYTES: usize = 2 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Storage {
    pub any_bucket_exists: bool,
    /// Objects in base64, by bucket and key.
    pub buckets: BTreeMap<String, BTreeMap<String, String>>,
    /// A bucket that is not here answers in every region.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub regions: BTreeMap<String, String>,
}

impl Storage {
    pub fn call(&mut self, region: &str, action: &str, input: Input, payload: Bytes) -> Result<Bytes> {
        let (bucket, key) = (input.text("Bucket").unwrap_or_default(), input.text("Key").unwrap_or_default());
        self.check_region(bucket, Some(region))?;
        match action {
            "GetObject" | "HeadObject" => return self.get(bucket, key),
            "PutObject" => {
                self.check_bucket(bucket)?;
                self.put(bucket, key, &payload);
            }
            "ListObjectsV2" => {
                self.check_bucket(bucket)?;
                let (prefix, most) = (input.text("Prefix").unwrap_or_default(), input.number("MaxKeys", 0, 1000)?);
                let all = self.buckets.get(bucket).into_iter().flat_map(BTreeMap::keys);
                let (keys, most) = (all.filter(|key| key.starts_with(prefix)), most.unwrap_or(1000));
                return Ok(listing(keys.clone().take(most), keys.count() > most));
            }
            "HeadBucket" => self.check_bucket(bucket)?,
            "CreateBucket" => drop(self.buckets.entry(bucket.to_owned()).or_default()),
            _ => return Err(ApiError::new("NotImplemented", "The simulator does not implement this S3 request")),
        }
        Ok(payload)
    }

    pub fn put(&mut self, bucket: &str, key: &str, object: &[u8]) {
        self.buckets.entry(bucket.to_owned()).or_default().insert(key.to_owned(), BASE64_STANDARD.encode(object));
    }

    pub fn get(&self, bucket: &str, key: &str) -> Result<Bytes> {
        self.check_bucket(bucket)?;
        let object = self.buckets.get(bucket).and_then(|objects| BASE64_STANDARD.decode(objects.get(key)?).ok());
        object.map(Bytes::from).ok_or_else(|| ApiError::new("NoSuchKey", "The specified key does not exist."))
    }

    /// What CloudFormation finds at the URL in one of its request's fields.
    pub fn read_url(&self, field: &str, url: &str) -> Result<String> {
        let unsupported = || ApiError::validation(format!("{field} must be a supported URL."));
        let url: http::Uri = url.parse().map_err(|_| unsupported())?;
        let host = url.host().filter(|_| matches!(url.scheme_str(), Some("https" | "http"))).ok_or_else(unsupported)?;
        let (bucket, key) = locate(host, url.path());
        let object = self.check_region(&bucket, region_in(host)).and_then(|()| self.get(&bucket, &key));
        let object = object.map_err(|error| ApiError::validation(format!("S3 error: {}", error.message)))?;
        Ok(String::from_utf8_lossy(&object).into_owned())
    }

    fn check_region(&self, bucket: &str, asked: Option<&str>) -> Result<()> {
        let Some(home) = self.regions.get(bucket).filter(|home| asked.is_some_and(|asked| asked != *home)) else {
            return Ok(());
        };
        let message = "The bucket you are attempting to access must be addressed using the specified endpoint.";
        Err(ApiError { bucket_region: Some(home.clone()), ..ApiError::new("PermanentRedirect", message) })
    }

    fn check_bucket(&self, bucket: &str) -> Result<()> {
        if self.any_bucket_exists || self.buckets.contains_key(bucket) {
            return Ok(());
        }
        Err(ApiError::new("NoSuchBucket", "The specified bucket does not exist"))
    }
}
