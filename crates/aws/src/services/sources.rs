//! Parameters in Systems Manager, and the regions that accounts have enabled.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use aws_sdk_account::operation::list_regions::ListRegionsOutput;
use aws_sdk_account::types::RegionOptStatus;
use aws_sdk_ssm::types::{Parameter, ParameterType};
use stackfleet_core::diagnostic::some_of;
use stackfleet_core::model::{AccountId, Region, Secret, SsmKind, SsmParameter};
use stackfleet_engine::cloud::{CloudResult, Sources, Support};

use crate::Aws;
use crate::call::{Action, Service};
use crate::services::replies::parsed;

const NAMES_PER_CALL: usize = 10;
const REGIONS_PER_PAGE: i32 = 50;

#[async_trait]
impl Sources for Aws {
    async fn ssm_parameters(
        &self,
        names: &BTreeSet<String>,
        decrypt: bool,
    ) -> CloudResult<BTreeMap<String, SsmParameter>> {
        let client = aws_sdk_ssm::Client::new(&self.0.config);
        let mut found = BTreeMap::new();
        for batch in Vec::from_iter(names.iter().cloned()).chunks(NAMES_PER_CALL) {
            let subject = some_of(batch);
            let action = Action { service: Service::Ssm, name: "GetParameters", subject: &subject };
            let request = client.get_parameters().set_names(Some(batch.to_vec())).with_decryption(decrypt);
            let reply = self.0.caller.call(action, || request.clone().send()).await?;
            for name in batch {
                if let Some(parameter) = reply.parameters().iter().find(|parameter| answers_to(parameter, name)) {
                    let incomplete = || action.bad_reply(format!("{name} lacks its type, value or version"));
                    found.insert(name.clone(), ssm_parameter(parameter, decrypt).ok_or_else(incomplete)?);
                }
            }
        }
        Ok(found)
    }

    async fn enabled_regions(&self, account: AccountId) -> CloudResult<BTreeSet<Region>> {
        let subject = format!("account {account}");
        let action = Action { service: Service::Account, name: "ListRegions", subject: &subject };
        // The management account may not name itself.
        let other = (account != self.identity().await?.account).then(|| account.to_string());
        let client = self.0.account_management.get_or_init(|| aws_sdk_account::Client::new(&self.0.config));
        let request = client
            .list_regions()
            .set_account_id(other)
            .set_region_opt_status_contains(Some(vec![RegionOptStatus::Enabled, RegionOptStatus::EnabledByDefault]))
            .max_results(REGIONS_PER_PAGE);
        let mut regions = BTreeSet::new();
        let take = |page: ListRegionsOutput| {
            for region in page.regions.into_iter().flatten() {
                if matches!(
                    region.region_opt_status,
                    Some(RegionOptStatus::Enabled | RegionOptStatus::EnabledByDefault)
                ) {
                    regions.insert(parsed(region.region_name, "region")?);
                }
            }
            Ok(page.next_token)
        };
        self.0.caller.pages(action, |token| request.clone().set_next_token(token).send(), take).await?;
        // Believed, it would make every instance of `regions: all` undeclared.
        if regions.is_empty() { Err(action.bad_reply("it lists no region")) } else { Ok(regions) }
    }
}

/// AWS gives the name and the ARN without the `:version` or `:label` that was asked for, and that beside them.
fn answers_to(parameter: &Parameter, asked: &str) -> bool {
    let selector = parameter.selector().filter(|selector| !selector.is_empty());
    let plain = match selector.map(|selector| selector.trim_start_matches(':')) {
        Some(selector) => asked.strip_suffix(selector).and_then(|rest| rest.strip_suffix(':')),
        None => Some(asked),
    };
    // `/name` and `name` are one parameter.
    let is_name =
        |plain: &str| parameter.name().is_some_and(|it| it.trim_start_matches('/') == plain.trim_start_matches('/'));
    plain.is_some_and(|plain| is_name(plain) || parameter.arn() == Some(plain))
}

fn ssm_parameter(parameter: &Parameter, is_decrypted: bool) -> Option<SsmParameter> {
    let kind = match parameter.r#type()? {
        ParameterType::String => SsmKind::String,
        ParameterType::StringList => SsmKind::StringList,
        // A type that this release does not know may be as secret.
        _ => SsmKind::SecureString,
    };
    let value = if kind == SsmKind::SecureString && !is_decrypted { "" } else { parameter.value()? };
    Some(SsmParameter { kind, value: Secret::new(value), version: parameter.version().try_into().ok()? })
}
