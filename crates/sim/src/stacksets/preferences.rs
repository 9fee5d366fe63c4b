//! OperationPreferences: how many accounts at once, and how many may fail.

use serde::{Deserialize, Serialize};

use super::exactly_one;
use crate::error::{ApiError, Result};
use crate::wire::Input;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Preferences {
    region_concurrency_type: Option<String>,
    region_order: Vec<String>,
    failure_tolerance_count: Option<usize>,
    failure_tolerance_percentage: Option<usize>,
    max_concurrent_count: Option<usize>,
    max_concurrent_percentage: Option<usize>,
    concurrency_mode: Option<String>,
}

impl Preferences {
    pub fn read(request: Input) -> Result<Self> {
        let Some(input) = request.child("OperationPreferences") else { return Ok(Self::default()) };
        for name in ["FailureTolerance", "MaxConcurrent"] {
            let (count, percentage) = (format!("{name}Count"), format!("{name}Percentage"));
            if input.has(&count) && input.has(&percentage) {
                return Err(exactly_one(&count, &percentage));
            }
        }
        let modes = ["STRICT_FAILURE_TOLERANCE", "SOFT_FAILURE_TOLERANCE"];
        let most = i32::MAX as usize;
        Ok(Self {
            region_concurrency_type: input
                .choice("RegionConcurrencyType", &["SEQUENTIAL", "PARALLEL"])?
                .map(Into::into),
            region_order: input.texts("RegionOrder").into_iter().flatten().map(Into::into).collect(),
            failure_tolerance_count: input.number("FailureToleranceCount", 0, most)?,
            failure_tolerance_percentage: input.number("FailureTolerancePercentage", 0, 100)?,
            max_concurrent_count: input.number("MaxConcurrentCount", 1, most)?,
            max_concurrent_percentage: input.number("MaxConcurrentPercentage", 1, 100)?,
            concurrency_mode: input.choice("ConcurrencyMode", &modes)?.map(Into::into),
        })
    }

    pub fn all_at_once() -> Self {
        Self {
            region_concurrency_type: Some("PARALLEL".to_owned()),
            failure_tolerance_percentage: Some(100),
            max_concurrent_percentage: Some(100),
            ..Self::default()
        }
    }

    pub fn check_region_order(&self, regions: &[&str]) -> Result<()> {
        let matches = regions.len() == self.region_order.len()
            && regions.iter().all(|region| self.rank(region) < self.region_order.len());
        if self.region_order.is_empty() || (matches && !self.is_parallel()) {
            return Ok(());
        }
        Err(ApiError::validation("RegionOrder must list exactly the regions of a SEQUENTIAL operation"))
    }

    /// Regions that RegionOrder leaves out come last.
    pub fn rank(&self, region: &str) -> usize {
        self.region_order.iter().position(|name| name == region).unwrap_or(usize::MAX)
    }

    pub fn is_parallel(&self) -> bool {
        self.region_concurrency_type.as_deref() == Some("PARALLEL")
    }

    pub fn tolerance(&self, accounts: usize) -> usize {
        amount(self.failure_tolerance_count, self.failure_tolerance_percentage, accounts)
    }

    pub fn concurrency(&self, accounts: usize, failed: usize) -> usize {
        let most = amount(self.max_concurrent_count, self.max_concurrent_percentage, accounts).max(1);
        match self.concurrency_mode.as_deref() {
            Some("SOFT_FAILURE_TOLERANCE") => most,
            _ => most.min((self.tolerance(accounts) + 1).saturating_sub(failed)),
        }
    }
}

fn amount(count: Option<usize>, percentage: Option<usize>, accounts: usize) -> usize {
    count.unwrap_or_else(|| percentage.unwrap_or(0) * accounts / 100)
}
