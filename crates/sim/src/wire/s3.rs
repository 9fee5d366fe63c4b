//! S3's REST protocol.

use bytes::Bytes;
use http::{HeaderValue, Request, Response};
use serde_json::{Value, json};

use crate::error::{ApiError, Result};

/// The bucket and key of a path-style or virtual-host address.
pub(crate) fn locate(host: &str, path: &str) -> (String, String) {
    let host = host.split(':').next().unwrap_or(host);
    let path = path.strip_prefix('/').unwrap_or(path);
    let bucket_end = host.rfind(".s3.").or_else(|| host.rfind(".s3-")).or_else(|| host.rfind(".localhost"));
    let (bucket, key) = match bucket_end {
        Some(end) => (&host[..end], path),
        None => path.split_once('/').unwrap_or((path, "")),
    };
    (bucket.to_owned(), percent_encoding::percent_decode_str(key).decode_utf8_lossy().into_owned())
}

/// The region that a host name gives, unless it is S3's global one or not S3's at all.
pub(crate) fn region_in(host: &str) -> Option<&str> {
    let labels = host.rsplit('.').take_while(|label| *label != "s3").take(4);
    labels.map(|label| label.trim_start_matches("s3-")).find(|label| crate::regions::exists(label))
}

pub(crate) fn decode(request: &Request<Bytes>) -> (String, Value) {
    let host = request.uri().host().or_else(|| super::header(request, "host")).unwrap_or_default();
    let (bucket, key) = locate(host, request.uri().path());
    let mut input = json!({"Bucket": bucket, "Key": key});
    let mut names_subresource = false;
    for (name, value) in form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()) {
        match &*name {
            "versionId" => input["VersionId"] = value.into(),
            "list-type" => input["ListType"] = value.into(),
            "prefix" => input["Prefix"] = value.into(),
            "max-keys" => input["MaxKeys"] = value.into(),
            name => names_subresource |= name != "x-id",
        }
    }
    let action = match (request.method().as_str(), key.is_empty()) {
        _ if names_subresource => "Other",
        ("GET", false) => "GetObject",
        ("HEAD", false) => "HeadObject",
        ("PUT", false) => "PutObject",
        ("GET", true) if input["ListType"] == "2" => "ListObjectsV2",
        ("HEAD", true) => "HeadBucket",
        ("PUT", true) => "CreateBucket",
        _ => "Other",
    };
    (action.to_owned(), input)
}

/// The uploaded bytes, without the framing that SDKs add to send a checksum after them.
pub(crate) fn payload(request: &Request<Bytes>) -> Result<Bytes> {
    if !super::header(request, "content-encoding").is_some_and(|encoding| encoding.contains("aws-chunked")) {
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

/// The body of a ListObjectsV2's reply.
pub(crate) fn listing<'a>(keys: impl Iterator<Item = &'a String>, is_truncated: bool) -> Bytes {
    let contents = String::from_iter(keys.map(|key| super::query::element("Contents", &json!({"Key": key}))));
    format!("<ListBucketResult><IsTruncated>{is_truncated}</IsTruncated>{contents}</ListBucketResult>").into()
}

pub(crate) fn encode(action: &str, object: Bytes) -> Response<Bytes> {
    let tag = HeaderValue::from_str(&format!("\"{:032x}\"", crate::ids::hash(&object)));
    let body = if matches!(action, "GetObject" | "HeadObject" | "ListObjectsV2") { object } else { Bytes::new() };
    let mut response = super::respond(200, "application/octet-stream", body);
    response.headers_mut().extend(tag.map(|tag| (http::header::ETAG, tag)));
    if action == "HeadObject" {
        *response.body_mut() = Bytes::new();
    }
    response
}
