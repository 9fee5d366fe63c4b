//! The eleven changes through `stackfleet_stack_set`, beside what they cost through the command line.

use serde_json::json;

use crate::Result;
use crate::changes::{ACCOUNTS, CHANGES, Change, FIRST_REGIONS};
use crate::fleet::{REGIONS, SampleSet};
use crate::rig::Rig;
use crate::table::{self, number};
use crate::terraform::{Terraform, preferences};

const SOURCE: &str = "registry.terraform.io/stackfleet/stackfleet";

pub fn run(program: &str) -> Result {
    let rig = Rig::start()?;
    let mut by_command = SampleSet::grid("by-command", ACCOUNTS, &REGIONS[..FIRST_REGIONS]);
    let mut by_provider = SampleSet { name: "by-provider".to_owned(), ..by_command.clone() };
    let beside = std::env::current_exe()?.with_file_name("");
    let settings = format!("provider_installation {{\ndev_overrides {{ {SOURCE:?} = {beside:?} }}\n}}");
    let terraform = Terraform::new(&rig, program, &settings)?;
    table::begin(
        "The eleven changes through the provider",
        &[
            "Change",
            "Operations (command line)",
            "Instances touched (command line)",
            "Lines of the plan",
            "Time to plan",
            "State",
        ],
    );
    for (change, name, _) in CHANGES {
        change.make(&mut by_command, &rig.server)?;
        let usual = rig.apply(std::slice::from_ref(&by_command))?;
        change.make(&mut by_provider, &rig.server)?;
        declare(&terraform, &by_provider)?;
        let exit_code = if change == Change::Nothing { 0 } else { 2 };
        let planning = rig.run(terraform.command("plan").arg("-detailed-exitcode"), exit_code)?;
        let shown = terraform.command("plan").arg("-out=saved.tfplan").output()?.stdout;
        let cost = rig.run(terraform.command("apply").arg("saved.tfplan"), 0)?;
        if let Some((account, region)) = by_provider.wrong_cells(&rig.set(&by_provider)?).first() {
            return Err(format!("{program} left the instance in {account} {region} wrong").into());
        }
        table::row(&[
            name.to_owned(),
            format!("{} ({})", number(cost.operations), number(usual.operations)),
            format!("{} ({})", number(cost.cells_touched), number(usual.cells_touched)),
            number(String::from_utf8_lossy(&shown).lines().count()),
            table::time(planning.usage.wall),
            format!("{} KB", std::fs::metadata(terraform.path("terraform.tfstate"))?.len().div_ceil(1000)),
        ]);
    }
    Ok(())
}

fn declare(terraform: &Terraform, fleet: &SampleSet) -> Result {
    std::fs::write(terraform.path("template.yaml"), &fleet.template)?;
    let configuration = json!({
        "terraform": {"required_providers": {"stackfleet": {"source": SOURCE}}},
        "resource": {"stackfleet_stack_set": {"fleet": {
            "name": fleet.name,
            "template_body": "${file(\"template.yaml\")}",
            "operation_preferences": preferences(fleet),
            "target": fleet.targets,
        }}},
    });
    Ok(std::fs::write(terraform.path("main.tf.json"), configuration.to_string())?)
}
