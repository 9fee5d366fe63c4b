//! The planner's words in the simulator's. The two share no type, so that one can judge the other.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Amount, ConcurrencyMode, Preferences, RegionConcurrency, SsmKind};
use stackfleet_sim::{ApiError, SsmType};

/// Both sides spell a status as AWS does. `None` for one that the other side lacks.
pub fn by_aws_name<T: DeserializeOwned>(value: impl Serialize) -> Option<T> {
    serde_json::from_value(serde_json::to_value(value).ok()?).ok()
}

pub fn ssm_type(kind: SsmKind) -> SsmType {
    match kind {
        SsmKind::String => SsmType::String,
        SsmKind::StringList => SsmType::StringList,
        SsmKind::SecureString => SsmType::SecureString,
    }
}

/// As OperationPreferences.
pub fn preferences(preferences: &Preferences) -> Value {
    fn name<T: PartialEq>(names: [(&str, T); 2], value: Option<T>) -> Value {
        names.into_iter().find(|(_, it)| Some(it) == value.as_ref()).map(|(name, _)| name).into()
    }
    let mut fields = Map::new();
    for (key, amount) in
        [("MaxConcurrent", preferences.max_concurrent), ("FailureTolerance", preferences.failure_tolerance)]
    {
        fields.extend(amount.map(|amount| match amount {
            Amount::Count(count) => (format!("{key}Count"), count.into()),
            Amount::Percent(percent) => (format!("{key}Percentage"), percent.into()),
        }));
    }
    fields.insert("ConcurrencyMode".into(), name(ConcurrencyMode::API_NAMES, preferences.concurrency_mode));
    fields.insert("RegionConcurrencyType".into(), name(RegionConcurrency::API_NAMES, preferences.region_concurrency));
    fields.into()
}

pub fn refused(error: ApiError) -> Problem {
    Problem::new(format!("the sandbox cannot take this: {}", error.message))
}
