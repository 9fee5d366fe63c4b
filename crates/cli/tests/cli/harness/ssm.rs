//! SSM parameters in the administrator's region.

use stackfleet_testkit::sim::{NewSsmParameter, SsmType};

use super::{Project, R1};

impl Project {
    /// Each call makes a new version.
    pub fn put_ssm(&self, name: &str, kind: SsmType, value: &str) {
        self.aws.put_ssm_parameter(NewSsmParameter { region: R1, name, kind, value, version: None });
    }
}
