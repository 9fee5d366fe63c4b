//! S3: enough to hold templates and lists of accounts.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderValue, Request, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{ApiError, Result};
use crate::wire::{self, Input};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Storage {
    pub any_bucket_exists: bool,
    /// Objects in base64, by bucket and key.
    pub buckets: BTreeMap<String, BTreeMap<String, String>>,
}

impl Storage {
    pub fn call(&mut self, action: &str, input: Input, payload: Bytes) -> Result<Bytes> {
        let (bucket, key) = (input.text("Bucket").unwrap_or_default(), input.text("Key").unwrap_or_default());
        match action {
            "GetObject" | "HeadObject" => return self.get(bucket, key),
            "PutObject" => {
                self.check_bucket(bucket)?;
                self.put(bucket, key, &payload);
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
        let object =
            self.get(&bucket, &key).map_err(|error| ApiError::validation(format!("S3 error: {}", error.message)))?;
        Ok(String::from_utf8_lossy(&object).into_owned())
    }

    fn check_bucket(&self, bucket: &str) -> Result<()> {
        if self.any_bucket_exists || self.buckets.contains_key(bucket) {
            return Ok(());
        }
        Err(ApiError::new("NoSuchBucket", "The specified bucket does not exist"))
    }
}

/// The bucket and key of a path-style or virtual-host address.
fn locate(host: &str, path: &str) -> (String, String) {
    let host = host.split(':').next().unwrap_or(host);
    let path = path.strip_prefix('/').unwrap_or(path);
    let bucket_end = host.rfind(".s3.").or_else(|| host.rfind(".s3-")).or_else(|| host.rfind(".localhost"));
    let (bucket, key) = match bucket_end {
        Some(end) => (&host[..end], path),
        None => path.split_once('/').unwrap_or((path, "")),
    };
    (bucket.to_owned(), percent_encoding::percent_decode_str(key).decode_utf8_lossy().into_owned())
}

pub(crate) fn decode(request: &Request<Bytes>) -> (String, Value) {
    let host = request.uri().host().or_else(|| wire::header(request, "host")).unwrap_or_default();
    let (bucket, key) = locate(host, request.uri().path());
    let mut input = json!({"Bucket": bucket, "Key": key});
    let mut names_subresource = false;
    for (name, value) in form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()) {
        match &*name {
            "versionId" => input["VersionId"] = value.into(),
            name => names_subresource |= name != "x-id",
        }
    }
    let action = match (request.method().as_str(), key.is_empty()) {
        _ if names_subresource => "Other",
        ("GET", false) => "GetObject",
        ("HEAD", false) => "HeadObject",
        ("PUT", false) => "PutObject",
        ("HEAD", true) => "HeadBucket",
        ("PUT", true) => "CreateBucket",
        _ => "Other",
    };
    (action.to_owned(), input)
}

/// The uploaded bytes, without the framing that SDKs add to send a checksum after them.
pub(crate) fn payload(request: &Request<Bytes>) -> Result<Bytes> {
    if !wire::header(request, "content-encoding").is_some_and(|encoding| encoding.contains("aws-chunked")) {
        return Ok(request.body().clone());
    }
    join_chunks(request.body()).ok_or_else(|| ApiError::new("IncompleteBody", "The request body ended early"))
}

fn join_chunks(mut rest: &[u8]) -> Option<Bytes> {
    let mut object = Vec::new();
    loop {
        let (line, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        let size = usize::from_str_radix(str::from_utf8(line).ok()?.split([';', '\r']).next()?, 16).ok()?;
        if size == 0 {
            return Some(object.into());
        }
        let (chunk, after) = after.split_at_checked(size)?;
        object.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
}

pub(crate) fn encode(action: &str, object: Bytes) -> Response<Bytes> {
    let tag = HeaderValue::from_str(&format!("\"{:032x}\"", crate::ids::hash(&object)));
    let body = if matches!(action, "GetObject" | "HeadObject") { object } else { Bytes::new() };
    let mut response = wire::respond(200, "application/octet-stream", body);
    response.headers_mut().extend(tag.map(|tag| (http::header::ETAG, tag)));
    if action == "HeadObject" {
        *response.body_mut() = Bytes::new();
    }
    response
}
