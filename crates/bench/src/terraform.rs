//! A grid as Terraform or OpenTofu declares it with hashicorp/aws.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Map, Value, json};
use stackfleet_testkit::{REGION, aws_provider_mirror, tool};
use tempfile::TempDir;

use crate::Result;
use crate::fleet::{SampleSet, Target};
use crate::rig::{Cost, Rig};

pub struct Terraform<'a> {
    rig: &'a Rig,
    program: &'a str,
    directory: TempDir,
}

impl<'a> Terraform<'a> {
    /// `settings` is the whole of the CLI's configuration, so that the user's own has no effect.
    pub fn new(rig: &'a Rig, program: &'a str, settings: &str) -> Result<Self> {
        let terraform = Self { rig, program, directory: TempDir::new()? };
        std::fs::write(terraform.path("cli.tfrc"), settings)?;
        Ok(terraform)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn init(rig: &'a Rig, program: &'a str) -> Result<Self> {
        let terraform = Self::new(rig, program, "")?;
        terraform.write_provider()?;
        rig.run(terraform.command("init").arg("-plugin-dir").arg(aws_provider_mirror()), 0)?;
        Ok(terraform)
    }

    pub fn apply(&self, fleet: &SampleSet) -> Result<Cost> {
        self.write(fleet)?;
        // With -json it draws no difference of the thousands of instance summaries in its state.
        self.rig.run(self.command("apply").args(["-auto-approve", "-json"]), 0)
    }

    /// Creates the instances of a set that exists, with a resource for each target. It is good for that one run only: see
    /// [`Self::write`].
    pub fn apply_each_target(&self, fleet: &SampleSet, resources_at_once: usize) -> Result<Cost> {
        let resource = |(index, target)| (format!("target_{index}"), instances(&fleet.name, fleet, target));
        let resources: Map<_, _> = fleet.targets.iter().enumerate().map(resource).collect();
        self.write_resources(json!({"aws_cloudformation_stack_instances": resources}))?;
        let parallelism = format!("-parallelism={resources_at_once}");
        self.rig.run(self.command("apply").args(["-auto-approve", "-json", &parallelism]), 0)
    }

    pub fn command(&self, verb: &str) -> Command {
        let mut command = self.rig.server.command(tool(self.program));
        command.args([verb, "-input=false", "-no-color"]).current_dir(self.directory.path());
        command.env("TF_CLI_CONFIG_FILE", self.path("cli.tfrc"));
        command
    }

    /// One resource holds the whole grid: each aws_cloudformation_stack_instances reads all of its set's instances, so two
    /// would undo each other.
    fn write(&self, fleet: &SampleSet) -> Result {
        let [target] = &fleet.targets[..] else { return Err("Terraform's fleet must be one grid".into()) };
        let administrator = self.rig.server.management_account();
        std::fs::write(self.path("template.yaml"), &fleet.template)?;
        self.write_resources(json!({
            "aws_cloudformation_stack_set": {"fleet": {
                "name": fleet.name,
                "template_body": "${file(\"template.yaml\")}",
                // These two spell out AWS's defaults, which the provider would otherwise see as changes on every run.
                "parameters": {"Level": "basic", "Retention": "30", "Owner": "platform"},
                "administration_role_arn":
                    format!("arn:aws:iam::{administrator}:role/AWSCloudFormationStackSetAdministrationRole"),
                "operation_preferences": preferences(fleet),
            }},
            "aws_cloudformation_stack_instances": {
                "fleet": instances("${aws_cloudformation_stack_set.fleet.name}", fleet, target),
            },
        }))
    }

    fn write_resources(&self, resources: Value) -> Result {
        Ok(std::fs::write(self.path("main.tf.json"), json!({"resource": resources}).to_string())?)
    }

    fn write_provider(&self) -> Result {
        let configuration = json!({
            "terraform": {"required_providers": {"aws": {"source": "registry.terraform.io/hashicorp/aws"}}},
            "provider": {"aws": {
                "region": REGION,
                "skip_credentials_validation": true,
                "skip_requesting_account_id": true,
                "skip_metadata_api_check": true,
            }},
        });
        Ok(std::fs::write(self.path("provider.tf.json"), configuration.to_string())?)
    }
}

fn instances(set_name: &str, fleet: &SampleSet, target: &Target) -> Value {
    json!({
        "stack_set_name": set_name,
        // Version 6.46.0 ignores the top-level `accounts` on create.
        "deployment_targets": {"accounts": target.accounts},
        "regions": target.regions,
        "parameter_overrides": target.overrides,
        "operation_preferences": preferences(fleet),
    })
}

pub fn preferences(fleet: &SampleSet) -> Value {
    json!({
        "max_concurrent_count": fleet.concurrency,
        "failure_tolerance_count": fleet.concurrency - 1,
        "region_concurrency_type": "PARALLEL",
    })
}
