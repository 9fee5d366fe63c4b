//! Templates and lists of accounts in S3.

mod address;

use aws_sdk_s3::Client;
use aws_sdk_s3::primitives::ByteStream;
use aws_types::request_id::RequestId;
use aws_types::service_config::ServiceConfigKey;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CloudError, ErrorKind, Region};
use stackfleet_engine::cloud::CloudResult;

use self::address::S3Address;
pub(super) use self::address::template_url;
use crate::call::{Action, Answer, Cause, Fault, Service};
use crate::connect::ATTEMPT_TIMEOUT;
use crate::{Aws, sdk_region};

impl Aws {
    pub(crate) async fn get_object(&self, url: &str, max_bytes: usize) -> CloudResult<Vec<u8>> {
        let refused = |problem| CloudError { kind: ErrorKind::Refused, problem };
        let address = S3Address::parse(url, self.s3_endpoint().as_deref()).map_err(refused)?;
        let get = |client: Client| {
            let request = client.get_object().bucket(&address.bucket).key(&address.key);
            let sending = request.set_version_id(address.version.clone()).send();
            async move {
                let reply = sending.await?;
                let request_id = reply.request_id().map(String::from);
                let reading = read_at_most(reply.body, max_bytes);
                let stalled = |_| Fault::new(Cause::Unanswered, "the download stalled");
                let bytes = tokio::time::timeout(ATTEMPT_TIMEOUT, reading).await.map_err(stalled)??;
                Ok(Answer { value: bytes, request_id })
            }
        };
        self.in_bucket_region("GetObject", &address, get).await?.0.value.ok_or_else(|| {
            let message = format!("s3://{}/{} is larger than {max_bytes} bytes", address.bucket, address.key);
            refused(Problem::new(message).hint("check the address; AWS accepts nothing larger here"))
        })
    }

    pub(crate) async fn put_object(&self, bucket: &str, key: &str, body: &str) -> CloudResult<String> {
        let address = S3Address { bucket: bucket.to_owned(), key: key.to_owned(), version: None, region: None };
        let put = |client: Client| {
            let sending = client.put_object().bucket(bucket).key(key).body(body.as_bytes().to_vec().into()).send();
            async { Ok(sending.await?) }
        };
        let (_, region) = self.in_bucket_region("PutObject", &address, put).await?;
        Ok(address.https(&region))
    }

    /// The SDK does not follow S3's redirect to a bucket's own region.
    async fn in_bucket_region<T: RequestId, F: Future<Output = Result<T, Fault>>>(
        &self,
        name: &'static str,
        address: &S3Address,
        send: impl Fn(Client) -> F,
    ) -> CloudResult<(T, Region)> {
        let subject = format!("s3://{}/{}", address.bucket, address.key);
        let action = Action { service: Service::S3, name, subject: &subject };
        let guess = address.region.as_ref().unwrap_or(&self.0.region);
        let fault = match self.0.caller.try_call(action, || send(self.s3(guess))).await {
            Ok(output) => return Ok((output, guess.clone())),
            Err(fault) => fault,
        };
        let home = fault.bucket_region.as_ref().and_then(|region| region.parse().ok()).filter(|home| home != guess);
        let home = home.ok_or_else(|| fault.report(action))?;
        let output = self.0.caller.call(action, || send(self.s3(&home))).await?;
        Ok((output, home))
    }

    fn s3(&self, region: &Region) -> Client {
        // A stand-in for S3 seldom has a host name for each bucket.
        let config = aws_sdk_s3::config::Builder::from(&self.0.config).force_path_style(self.s3_endpoint().is_some());
        Client::from_conf(config.region(sdk_region(region)).build())
    }

    fn s3_endpoint(&self) -> Option<String> {
        let config = &self.0.config;
        let for_s3 = || {
            let key = ServiceConfigKey::builder().service_id("S3").env("AWS_ENDPOINT_URL").profile("endpoint_url");
            config.service_config()?.load_config(key.build().ok()?)
        };
        let given_by_us = config.get_origin("endpoint_url").is_client_config();
        if given_by_us { None } else { for_s3() }.or_else(|| config.endpoint_url().map(String::from))
    }
}

/// `None` as soon as there is more.
async fn read_at_most(mut body: ByteStream, max_bytes: usize) -> Result<Option<Vec<u8>>, Fault> {
    let mut bytes = Vec::new();
    while let Some(chunk) = body.try_next().await.map_err(|error| Fault::unanswered(&error))? {
        if bytes.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}
