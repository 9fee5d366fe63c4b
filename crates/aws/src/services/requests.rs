//! The planner's calls in the SDK's types. An empty list and an absent one mean different things to AWS.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_cloudformation::types as sdk;
use stackfleet_core::model::{Amount, ConcurrencyMode, PermissionModel, Preferences, RegionConcurrency};
use stackfleet_core::plan::{AccountFilter, Address, Argument, Arguments, AutoDeploymentCall};

fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

pub(crate) fn unless_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

/// The three fields with which a call names its cells.
#[derive(Default)]
pub(crate) struct Targets {
    pub accounts: Option<Vec<String>>,
    pub deployment: Option<sdk::DeploymentTargets>,
    pub regions: Option<Vec<String>>,
}

impl From<&Address> for Targets {
    fn from(address: &Address) -> Self {
        match address {
            Address::Accounts { accounts, regions } => {
                Self { accounts: Some(texts(accounts)), deployment: None, regions: Some(texts(regions)) }
            }
            Address::Ous { ous, filter, accounts, regions } => {
                let (filter, accounts) = match filter {
                    AccountFilter::None => (sdk::AccountFilterType::None, None),
                    AccountFilter::Intersection => (sdk::AccountFilterType::Intersection, Some(texts(accounts))),
                    AccountFilter::Difference => (sdk::AccountFilterType::Difference, Some(texts(accounts))),
                };
                let deployment = sdk::DeploymentTargets::builder()
                    .set_organizational_unit_ids(Some(texts(ous)))
                    .account_filter_type(filter)
                    .set_accounts(accounts);
                Self { accounts: None, deployment: Some(deployment.build()), regions: Some(texts(regions)) }
            }
        }
    }
}

/// AWS may read an empty list of targets as "all", and a list beside the filter NONE is ignored.
pub(crate) fn is_exact(address: &Address) -> bool {
    match address {
        Address::Accounts { accounts, regions } => !accounts.is_empty() && !regions.is_empty(),
        Address::Ous { ous, filter, accounts, regions } => {
            !ous.is_empty() && !regions.is_empty() && accounts.is_empty() == (*filter == AccountFilter::None)
        }
    }
}

pub(crate) fn parameters(arguments: &Arguments) -> Vec<sdk::Parameter> {
    let parameter = |(key, argument): (&String, &Argument)| {
        let parameter = sdk::Parameter::builder().parameter_key(key);
        match argument {
            Argument::Value(value) => parameter.parameter_value(value.expose()).build(),
            Argument::Previous => parameter.use_previous_value(true).build(),
        }
    };
    arguments.iter().map(parameter).collect()
}

/// A set's own parameters. A template without any sends no list, whose mere presence marks cells OUTDATED.
pub(crate) fn set_parameters(arguments: &Arguments) -> Option<Vec<sdk::Parameter>> {
    unless_empty(parameters(arguments))
}

pub(crate) fn tags(tags: &BTreeMap<String, String>) -> Vec<sdk::Tag> {
    tags.iter().map(|(key, value)| sdk::Tag::builder().key(key).value(value).build()).collect()
}

pub(crate) fn capabilities(names: &BTreeSet<String>) -> Vec<sdk::Capability> {
    names.iter().map(|name| name.as_str().into()).collect()
}

pub(crate) fn permission_model(model: PermissionModel) -> sdk::PermissionModels {
    match model {
        PermissionModel::SelfManaged => sdk::PermissionModels::SelfManaged,
        PermissionModel::ServiceManaged => sdk::PermissionModels::ServiceManaged,
    }
}

pub(crate) fn managed_execution(active: bool) -> sdk::ManagedExecution {
    sdk::ManagedExecution::builder().active(active).build()
}

/// An empty DependsOn is sent only to clear one that the set has.
pub(crate) fn auto_deployment(call: &AutoDeploymentCall, has_dependencies: bool) -> sdk::AutoDeployment {
    let builder = sdk::AutoDeployment::builder().enabled(call.settings.enabled);
    if !call.settings.enabled {
        return builder.build();
    }
    builder
        .retain_stacks_on_account_removal(call.settings.retain_stacks_on_account_removal)
        .set_depends_on((has_dependencies || !call.after.is_empty()).then(|| texts(&call.after)))
        .build()
}

pub(crate) fn preferences(preferences: &Preferences) -> Option<sdk::StackSetOperationPreferences> {
    if *preferences == Preferences::default() {
        return None;
    }
    let (concurrent_count, concurrent_percentage) = count_or_percentage(preferences.max_concurrent);
    let (tolerance_count, tolerance_percentage) = count_or_percentage(preferences.failure_tolerance);
    let builder = sdk::StackSetOperationPreferences::builder()
        .set_max_concurrent_count(concurrent_count)
        .set_max_concurrent_percentage(concurrent_percentage)
        .set_failure_tolerance_count(tolerance_count)
        .set_failure_tolerance_percentage(tolerance_percentage)
        .set_concurrency_mode(preferences.concurrency_mode.map(|mode| match mode {
            ConcurrencyMode::Strict => sdk::ConcurrencyMode::StrictFailureTolerance,
            ConcurrencyMode::Soft => sdk::ConcurrencyMode::SoftFailureTolerance,
        }))
        .set_region_concurrency_type(preferences.region_concurrency.map(|kind| match kind {
            RegionConcurrency::Sequential => sdk::RegionConcurrencyType::Sequential,
            RegionConcurrency::Parallel => sdk::RegionConcurrencyType::Parallel,
        }))
        .set_region_order(unless_empty(texts(&preferences.region_order)));
    Some(builder.build())
}

fn count_or_percentage(amount: Option<Amount>) -> (Option<i32>, Option<i32>) {
    let number = |number: u32| Some(i32::try_from(number).unwrap_or(i32::MAX));
    match amount {
        Some(Amount::Count(count)) => (number(count), None),
        Some(Amount::Percent(percent)) => (None, number(percent)),
        None => (None, None),
    }
}
