//! The many ways to write where an S3 object is.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::Region;

/// Each partition's domain, by the start of its region codes.
const DOMAINS: &[(&str, &str)] = &[
    ("cn-", "amazonaws.com.cn"),
    ("eusc-", "amazonaws.eu"),
    ("eu-isoe-", "cloud.adc-e.uk"),
    ("us-iso-", "c2s.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov"),
    ("us-isof-", "csp.hci.ic.gov"),
    ("", "amazonaws.com"),
];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct S3Address {
    pub bucket: String,
    pub key: String,
    pub version: Option<String>,
    /// `None` when the address does not say.
    pub region: Option<Region>,
}

impl S3Address {
    /// `endpoint` is a configured stand-in for S3, whose path-style addresses are accepted too.
    pub fn parse(url: &str, endpoint: Option<&str>) -> Result<Self, Problem> {
        let (location, query) = url.split_once('?').unwrap_or((url, ""));
        let address =
            Self::locate(location, endpoint).filter(|found| !found.bucket.is_empty() && !found.key.is_empty());
        // The query stays out of the message: it may hold a signature.
        let mut address = address.ok_or_else(|| {
            Problem::new(format!("{location:?} is not the address of an S3 object"))
                .hint("write s3://BUCKET/KEY or https://BUCKET.s3.REGION.amazonaws.com/KEY")
        })?;
        let version = query.split('&').find_map(|pair| pair.strip_prefix("versionId="));
        address.version = version.map(|version| percent_decode_str(version).decode_utf8_lossy().into_owned());
        Ok(address)
    }

    fn locate(location: &str, endpoint: Option<&str>) -> Option<Self> {
        let at = |bucket: &str, key: String, region| Self { bucket: bucket.to_owned(), key, version: None, region };
        let path_style =
            |path: &str, region| path.split_once('/').and_then(|(b, key)| Some(at(b, decode(key)?, region)));
        if let Some(path) = location.strip_prefix("s3://") {
            return path.split_once('/').map(|(bucket, key)| at(bucket, key.to_owned(), None));
        }
        let below = |endpoint: &str| location.strip_prefix(endpoint.trim_end_matches('/'))?.strip_prefix('/');
        if let Some(path) = endpoint.and_then(below) {
            return path_style(path, None);
        }
        let (host, path) = location.strip_prefix("https://").or(location.strip_prefix("http://"))?.split_once('/')?;
        let host = host.to_ascii_lowercase();
        let host = DOMAINS.iter().find_map(|(_, domain)| host.strip_suffix(domain)?.strip_suffix('.'))?;
        // A bucket's own name may hold such a label, so the last one is the service's.
        let labels: Vec<&str> = host.split('.').collect();
        let service = labels.iter().rposition(|label| *label == "s3" || label.starts_with("s3-"))?;
        if labels[service].starts_with("s3-website") || labels[service] == "s3-accesspoint" {
            return None;
        }
        let region_in = |label: &&str| label.trim_start_matches("s3-").trim_start_matches("fips-").parse().ok();
        let region = labels[service..].iter().find_map(region_in);
        match service {
            0 => path_style(path, region),
            _ => Some(at(&labels[..service].join("."), decode(path)?, region)),
        }
    }

    /// The form that CloudFormation takes as a TemplateURL.
    pub fn https(&self, region: &Region) -> String {
        let domain = DOMAINS.iter().find(|(start, _)| region.as_str().starts_with(start)).map_or("", |(_, d)| d);
        let (bucket, key) = (&self.bucket, utf8_percent_encode(&self.key, ESCAPED));
        let version = self.version.iter().map(|id| format!("?versionId={}", utf8_percent_encode(id, ESCAPED)));
        let query: String = version.collect();
        // S3's certificate does not cover a host name with a dotted bucket in it.
        if bucket.contains('.') {
            format!("https://s3.{region}.{domain}/{bucket}/{key}{query}")
        } else {
            format!("https://{bucket}.s3.{region}.{domain}/{key}{query}")
        }
    }
}

/// S3 reads a plus sign in a path as a space, and its console writes them so.
fn decode(key: &str) -> Option<String> {
    percent_decode_str(&key.replace('+', " ")).decode_utf8().ok().map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_form_gives_bucket_key_and_region() {
        let cases = [
            ("s3://b/a/t+1%20.yaml", "b", "a/t+1%20.yaml", None),
            ("https://b.s3.amazonaws.com/a+b%2Bc", "b", "a b+c", None),
            ("https://b.s3.eu-west-1.amazonaws.com/t", "b", "t", Some("eu-west-1")),
            ("https://b.s3-eu-west-1.amazonaws.com/t", "b", "t", Some("eu-west-1")),
            ("https://my.s3.logs.s3.dualstack.eu-west-1.amazonaws.com/t", "my.s3.logs", "t", Some("eu-west-1")),
            ("https://s3-logs.s3.amazonaws.com/t", "s3-logs", "t", None),
            ("https://s3.amazonaws.com/b/a/t", "b", "a/t", None),
            ("https://s3-external-1.amazonaws.com/b/t", "b", "t", None),
            ("https://s3.cn-north-1.amazonaws.com.cn/b/t", "b", "t", Some("cn-north-1")),
            ("https://s3-fips-us-gov-west-1.amazonaws.com/b/t", "b", "t", Some("us-gov-west-1")),
            ("https://b.s3-fips.us-gov-west-1.amazonaws.com/t", "b", "t", Some("us-gov-west-1")),
            ("https://b.s3.eusc-de-east-1.amazonaws.eu/t", "b", "t", Some("eusc-de-east-1")),
            ("http://127.0.0.1:9/b/t", "b", "t", None),
        ];
        for (url, bucket, key, region) in cases {
            let found = S3Address::parse(url, Some("http://127.0.0.1:9/")).unwrap();
            assert_eq!((&*found.bucket, &*found.key, found.region.as_ref().map(Region::as_str)), (bucket, key, region));
        }
    }

    #[test]
    fn other_addresses_are_refused_without_their_query() {
        for url in ["s3://b", "s3://b/", "https://example.com/b/t", "https://b.s3.amazonaws.com.example/t", "t.yaml"] {
            let problem = S3Address::parse(&format!("{url}?X-Amz-Signature=abc"), None).unwrap_err();
            assert!(problem.message.contains(url) && !problem.message.contains("abc"), "{problem}");
        }
    }

    #[test]
    fn a_template_url_is_regional_https_and_reads_back_the_same() {
        let cases = [
            (
                "s3://b/a b+c?versionId=v%2B1",
                "eu-west-1",
                "https://b.s3.eu-west-1.amazonaws.com/a%20b%2Bc?versionId=v%2B1",
            ),
            ("s3://b.c/t", "cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn/b.c/t"),
        ];
        for (url, region, https) in cases {
            assert_eq!(S3Address::parse(url, None).unwrap().https(&region.parse().unwrap()), https);
            let read_back = S3Address { region: None, ..S3Address::parse(https, None).unwrap() };
            assert_eq!(read_back, S3Address::parse(url, None).unwrap());
        }
    }
}
