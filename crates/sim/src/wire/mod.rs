//! HTTP requests in and out: every protocol is decoded to, and encoded from, JSON values.

mod cbor;
mod input;
mod query;
pub(crate) mod s3;

use bytes::Bytes;
use http::{Request, Response, StatusCode, header};
use serde_json::{Value, json};

use crate::Service;
use crate::error::{ApiError, Result};
pub(crate) use input::{Input, page};

pub(crate) struct Decoded {
    pub service: Service,
    pub action: String,
    pub input: Value,
    pub access_key: String,
    pub region: String,
    /// An uploaded object.
    pub payload: Bytes,
}

pub(crate) enum Output {
    Document(Value),
    Object(Bytes),
}

pub(crate) fn header<'a>(request: &'a Request<Bytes>, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

/// The signature is not verified; its scope says who calls which service, and where.
pub(crate) fn decode(request: &Request<Bytes>) -> Result<Decoded> {
    let credential = header(request, "authorization").and_then(|text| text.split_once("Credential="));
    let scope: Vec<&str> = credential.map_or("", |(_, rest)| rest).splitn(5, '/').collect();
    let [access_key, _date, region, service, _] = scope[..] else {
        return decode_unsigned(request);
    };
    let service = Service::named(service).ok_or_else(|| ApiError::not_simulated(&format!("the service {service}")))?;
    let mut payload = Bytes::new();
    let (action, input) = match service {
        Service::CloudFormation | Service::Sts => query::decode(request.body())?,
        Service::Account | Service::Ecs | Service::Organizations | Service::Ssm => {
            let by_target = header(request, "x-amz-target").and_then(|target| target.rsplit('.').next());
            let action = by_target.or(request.uri().path().ends_with("/listRegions").then_some("ListRegions"));
            let body: &[u8] = if request.body().is_empty() { b"{}" } else { request.body() };
            let input = serde_json::from_slice(body)
                .map_err(|error| ApiError::new("SerializationException", error.to_string()))?;
            (action.unwrap_or_default().to_owned(), input)
        }
        Service::CloudWatch => cbor::decode(request)?,
        Service::S3 => {
            payload = s3::payload(request)?;
            s3::decode(request)
        }
    };
    Ok(Decoded { service, action, input, access_key: access_key.to_owned(), region: region.to_owned(), payload })
}

/// Only the call that trades a token for credentials needs none.
fn decode_unsigned(request: &Request<Bytes>) -> Result<Decoded> {
    let call = query::decode(request.body()).ok().filter(|(action, _)| action == "AssumeRoleWithWebIdentity");
    let (action, input) =
        call.ok_or_else(|| ApiError::new("MissingAuthenticationToken", "Request is missing Authentication Token"))?;
    let (access_key, payload) = Default::default();
    Ok(Decoded { service: Service::Sts, action, input, access_key, region: "us-east-1".into(), payload })
}

pub(crate) fn encode(service: Service, action: &str, output: Output) -> Response<Bytes> {
    match (service, output) {
        (_, Output::Object(object)) => s3::encode(action, object),
        (Service::Account | Service::Ecs | Service::Organizations | Service::Ssm, Output::Document(mut document)) => {
            drop_nulls(&mut document);
            respond(200, JSON, document.to_string())
        }
        (Service::CloudWatch, Output::Document(mut document)) => {
            drop_nulls(&mut document);
            cbor::encode(200, &document)
        }
        (_, Output::Document(document)) => respond(200, XML, query::encode(service, action, &document)),
    }
}

pub(crate) fn encode_error(service: Service, action: &str, error: &ApiError) -> Response<Bytes> {
    let ApiError { status, code, message, bucket_region } = error;
    let mut response = match service {
        Service::CloudWatch => cbor::encode(*status, &json!({"__type": code, "message": message})),
        Service::Account | Service::Ecs | Service::Ssm => {
            respond(*status, JSON, json!({"__type": code, "message": message}).to_string())
        }
        Service::Organizations => respond(*status, JSON, json!({"__type": code, "Message": message}).to_string()),
        Service::S3 if action.starts_with("Head") => respond(*status, XML, String::new()),
        Service::S3 => respond(*status, XML, query::element("Error", &json!({"Code": code, "Message": message}))),
        Service::CloudFormation | Service::Sts => {
            let fault = if *status < 500 { "Sender" } else { "Receiver" };
            let body = json!({"Error": {"Type": fault, "Code": code, "Message": message}, "RequestId": REQUEST_ID});
            respond(*status, XML, query::element("ErrorResponse", &body))
        }
    };
    if let Some(region) = bucket_region.as_deref().and_then(|region| region.parse().ok()) {
        response.headers_mut().insert("x-amz-bucket-region", region);
    }
    response
}

pub(crate) fn throttling(service: Service) -> ApiError {
    match service {
        Service::CloudFormation | Service::CloudWatch | Service::Sts => ApiError::new("Throttling", "Rate exceeded"),
        Service::Account => ApiError { status: 429, ..ApiError::new("TooManyRequestsException", "Too Many Requests") },
        Service::Ecs | Service::Ssm => ApiError::new("ThrottlingException", "Rate exceeded"),
        Service::S3 => ApiError::new("SlowDown", "Please reduce your request rate."),
        Service::Organizations => ApiError::new(
            "TooManyRequestsException",
            "You have sent too many requests in too short a period of time. Try again later.",
        ),
    }
}

const JSON: &str = "application/x-amz-json-1.1";
const XML: &str = "text/xml";
const REQUEST_ID: &str = "simulated";

pub(crate) fn respond(status: u16, content_type: &'static str, body: impl Into<Bytes>) -> Response<Bytes> {
    let mut response = Response::new(body.into());
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let length = response.body().len();
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, header::HeaderValue::from_static(content_type));
    headers.insert(header::CONTENT_LENGTH, length.into());
    headers.insert("x-amzn-requestid", header::HeaderValue::from_static(REQUEST_ID));
    response
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
