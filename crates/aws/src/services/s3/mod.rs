//! Templates and lists of accounts in S3.

mod address;
mod assets;

use aws_sdk_s3::Client;
use aws_sdk_s3::primitives::ByteStream;
use aws_types::request_id::RequestId;
use aws_types::service_config::ServiceConfigKey;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CloudError, ErrorKind, Region};
use stackfleet_engine::cloud::CloudResult;

use self::address::S3Address;
use crate::call::{Action, Answer, Cause, Fault, Service};
use crate::connect::ATTEMPT_TIMEOUT;
use crate::{Aws, lock, sdk_region};

impl Aws {
    pub(crate) async fn get_object(&self, url: &str, max_bytes: usize) -> CloudResult<Vec<u8>> {
        let address = S3Address::parse(url, self.s3_endpoint().as_deref()).map_err(refused)?;
        self.download_whole(&address, max_bytes).await
    }

    async fn download_whole(&self, address: &S3Address, max_bytes: usize) -> CloudResult<Vec<u8>> {
        self.download(address, max_bytes).await?.0.ok_or_else(|| {
            let message = format!("s3://{}/{} is larger than {max_bytes} bytes", address.bucket, address.key);
            refused(Problem::new(message).hint("check the address; AWS accepts nothing larger here"))
        })
    }

    /// CloudFormation takes no `s3://` address, and follows no redirect to a bucket's own region.
    pub(crate) async fn template_url(&self, url: &str) -> CloudResult<String> {
        let Ok(address) = S3Address::parse(url, None) else { return Ok(url.to_owned()) };
        let home = self.known_region(&address.bucket);
        Ok(match (home, url.starts_with("s3://")) {
            (Some(home), true) => address.https(&home),
            // Reading the object needs no other permission, as asking for the bucket's location would.
            (None, true) => address.https(&self.download(&address, 0).await?.1),
            (Some(home), false) if address.region.as_ref().is_some_and(|named| *named != home) => address.https(&home),
            (_, false) => url.to_owned(),
        })
    }

    /// The object, unless it is larger than `max_bytes`, and its bucket's region.
    async fn download(&self, address: &S3Address, max_bytes: usize) -> CloudResult<(Option<Vec<u8>>, Region)> {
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
        let (answer, region) = self.in_bucket_region("GetObject", address, get).await?;
        Ok((answer.value, region))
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
        let known = self.known_region(&address.bucket);
        let guess = known.as_ref().or(address.region.as_ref()).unwrap_or(&self.0.region);
        let (output, home) = match self.0.caller.try_call(action, || send(self.s3(guess))).await {
            Ok(output) => (output, guess.clone()),
            Err(fault) => {
                let named = fault.bucket_region.as_ref().and_then(|region| region.parse().ok());
                let home = named.filter(|home| home != guess).ok_or_else(|| fault.report(action))?;
                (self.0.caller.call(action, || send(self.s3(&home))).await?, home)
            }
        };
        lock(&self.0.bucket_regions).insert(address.bucket.clone(), home.clone());
        Ok((output, home))
    }

    fn known_region(&self, bucket: &str) -> Option<Region> {
        lock(&self.0.bucket_regions).get(bucket).cloned()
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

fn refused(problem: Problem) -> CloudError {
    CloudError { kind: ErrorKind::Refused, problem }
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
