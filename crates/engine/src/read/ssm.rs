//! Reading the SSM parameters of a run's values.

use std::sync::Arc;

use stackfleet_core::model::SetSpec;
use stackfleet_core::resolve::{answer_ssm_values, unread_ssm_parameters};

use crate::cloud::Cloud;

/// All at once and only once, so that every set and every later plan of the run has the same values.
pub(crate) async fn read_ssm_values(cloud: &dyn Cloud, sets: &mut [Arc<SetSpec>]) {
    let names = unread_ssm_parameters(sets.iter().map(|set| &**set));
    if !names.is_empty() {
        let found = cloud.ssm_parameters(&names, true).await.map_err(|error| error.problem);
        sets.iter_mut().for_each(|set| answer_ssm_values(Arc::make_mut(set), &found, cloud.region()));
    }
}
