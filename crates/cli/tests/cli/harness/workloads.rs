//! An organization of ten named accounts and a template with a hidden parameter, for manifests that are written in full.

use stackfleet_testkit::SimServer;

use super::Project;

pub const TOKEN_TEMPLATE: &str = "\
Parameters:
  Level: {Type: String, Default: basic}
  Label: {Type: String, Default: none}
  Token: {Type: String, NoEcho: true, Default: unset}
Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties: {DisplayName: !Sub '${Level}-${Label}'}
";
pub const THREE_REGIONS: [&str; 3] = ["us-east-1", "eu-west-1", "us-west-2"];
pub const ZONE: &str = "attribute:ecs.availability-zone";

pub fn account(number: usize) -> String {
    (200_000_000_000 + number).to_string()
}

/// Accounts 1 to 6 are in `/Workloads/Prod`, 7 to 9 in `/Workloads/Test`, 10 in `/Security`; `/Empty` has none.
pub fn organization() -> SimServer {
    let aws = SimServer::start();
    for number in 1..=10 {
        let ou = match number {
            ..=6 => "/Workloads/Prod",
            7..=9 => "/Workloads/Test",
            _ => "/Security",
        };
        aws.add_account(&account(number), &format!("app-{number}"), ou).unwrap();
    }
    aws.add_ou("/Empty").unwrap();
    aws
}

impl Project {
    /// With [`TOKEN_TEMPLATE`] in `t.yaml`.
    pub fn with_manifest(aws: &SimServer, manifest: &str) -> Self {
        let project = Self::on(aws);
        project.write("t.yaml", TOKEN_TEMPLATE);
        project.write_manifest(manifest);
        project
    }
}
