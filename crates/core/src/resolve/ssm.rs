//! Which SSM parameters a run reads, and putting the answers into its declarations.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::Problem;
use crate::model::{Region, SetSpec, SsmParameter, SsmValue, ValueSpec, no_such_ssm_parameter};

/// Those of the sets' values that have not been read. A set that is to be absent needs none.
pub fn unread_ssm_parameters<'a>(sets: impl IntoIterator<Item = &'a SetSpec>) -> BTreeSet<String> {
    let values = sets.into_iter().filter(|set| !set.is_absent()).flat_map(SetSpec::values);
    let unread = |(_, value): (_, &ValueSpec)| match value {
        ValueSpec::Ssm(SsmValue { name, answer: None, .. }) => Some(name.clone()),
        _ => None,
    };
    values.filter_map(unread).collect()
}

/// `found` lacks the parameters that do not exist. A value that cannot be had is reported where it is used.
pub fn answer_ssm_values(set: &mut SetSpec, found: &Result<BTreeMap<String, SsmParameter>, Problem>, region: &Region) {
    for value in set.values_mut() {
        if let ValueSpec::Ssm(SsmValue { name, answer: answer @ None, .. }) = value {
            *answer = Some(match found {
                Ok(found) => found.get(name).cloned().ok_or_else(|| no_such_ssm_parameter(name, region)),
                Err(problem) => Err(problem.clone()),
            });
        }
    }
}
