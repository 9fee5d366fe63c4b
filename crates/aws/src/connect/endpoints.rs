//! An address for each service.

use std::collections::BTreeMap;

use aws_config::SdkConfig;
use aws_types::sdk_config::Builder;
use aws_types::service_config::{LoadServiceConfig, ServiceConfigKey};

use super::Connection;

impl Connection {
    /// The address that the settings give a service, whatever the environment says.
    pub(crate) fn service_endpoint(&self, service_id: &str) -> Option<&str> {
        self.service_endpoints.get(&service_id.to_ascii_lowercase()).or(self.endpoint_url.as_ref()).map(String::as_str)
    }

    pub(super) fn with_endpoints(&self, config: SdkConfig) -> Builder {
        if self.service_endpoints.is_empty() {
            return config.into_builder();
        }
        let (own, common) = (self.service_endpoints.clone(), self.endpoint_url.clone());
        config.to_builder().service_config(ServiceEndpoints { own, common, otherwise: config })
    }
}

/// Each of the SDK's clients asks this for its settings.
#[derive(Debug)]
struct ServiceEndpoints {
    own: BTreeMap<String, String>,
    common: Option<String>,
    otherwise: SdkConfig,
}

impl LoadServiceConfig for ServiceEndpoints {
    fn load_config(&self, key: ServiceConfigKey<'_>) -> Option<String> {
        let given = self.own.get(&key.service_id().to_ascii_lowercase()).or(self.common.as_ref());
        let given = given.filter(|_| key.profile() == "endpoint_url").cloned();
        given.or_else(|| self.otherwise.service_config()?.load_config(key))
    }
}
