//! A command as each front end would put it to the engine. Nothing else here builds a request.

use std::collections::BTreeSet;
use std::sync::Arc;

use stackfleet_core::model::{
    Admin, AlarmSpec, AutoDeployment, Cell, DefinitionSpec, DeleteScope, Forced, Hold, OnFailure, Options, OutputSpec,
    Ownership, PermissionModel, Piece, Presence, Request, Role, Secret, SetSpec, Target, TemplateSource, ValueSpec,
    Waivers, WaveSpec,
};
use stackfleet_template::Template;

use crate::declaration::{
    ALARM, BY_ACCOUNT, Command, Definition, FrontEnd, Key, OUTPUT, SETS, Selection, Wave, check_command, output_source,
};

pub fn request(command: &Command) -> Request {
    let flags = &command.flags;
    let options = Options {
        only: flags.only.iter().map(|set| SETS[*set].to_owned()).collect(),
        accounts: parsed(&flags.accounts),
        regions: parsed(&flags.regions),
        destroy: flags.destroy,
        forced: Forced { detach_stuck: flags.detach_stuck, ..Forced::default() },
        refresh_full: flags.refresh_full,
        waivers: Waivers { no_waves: flags.no_waves, all_at_once: true, update_definition: true, allow_replace: false },
        ..Options::default()
    };
    Request {
        admin: Admin { read_role: Some("Reader".into()), ..Admin::default() },
        sets: command.declared_sets().map(|set| set_spec(command, set)).collect(),
        options,
        ..Request::default()
    }
}

fn set_spec(command: &Command, set: usize) -> SetSpec {
    let (owner, definition) = (command.owner_of(set), &command.sets[set].definition);
    let targets_of = |selections: &[Selection]| selections.iter().map(|one| target(definition, one)).collect();
    // The use of an output is a dependency by itself.
    let dependency = command.sets[set].depends_on.filter(|other| *other > 0 || !command.takes_output(set));
    let hold = (!owner.held.is_empty()).then(|| Hold { accounts: parsed(&owner.held), ..Hold::default() });
    let mut spec = SetSpec {
        presence: if owner.absent { Presence::Absent } else { Presence::Present },
        ownership: Ownership {
            definition: owner.defines().then(|| definition_spec(definition)),
            ..Ownership::default()
        },
        targets: targets_of(&owner.targets),
        holds: hold.into_iter().collect(),
        preferences: owner.preferences.clone(),
        waves: owner.waves.iter().enumerate().map(wave_spec).collect(),
        depends_on: dependency.iter().map(|other| SETS[*other].parse().unwrap()).collect(),
        retain_stacks: owner.retain_stacks,
        on_failure: if owner.rolls_back { OnFailure::Rollback } else { OnFailure::Halt },
        ..SetSpec::new(SETS[set].parse().unwrap())
    };
    spec.ownership.delete_scope = match &owner.front_end {
        FrontEnd::Full | FrontEnd::Ansible { purge_instances: true } => DeleteScope::Everything,
        FrontEnd::Shared | FrontEnd::Attached => DeleteScope::SelectedAccounts,
        FrontEnd::Terraform { applied, instances } => {
            DeleteScope::Listed { targets: targets_of(applied), cells: instances.iter().map(cell).collect() }
        }
        FrontEnd::Ansible { .. } | FrontEnd::CustomResource if !owner.absent => DeleteScope::Nothing,
        FrontEnd::Ansible { .. } => DeleteScope::Listed { targets: spec.targets.clone(), cells: BTreeSet::new() },
        FrontEnd::CustomResource => {
            let instance = (owner.targets[0].accounts[0].clone(), owner.targets[0].regions[0].clone());
            DeleteScope::Listed { targets: Vec::new(), cells: [cell(&instance)].into() }
        }
    };
    // Only a manifest keeps its targets and its template when it deletes.
    if owner.absent && !matches!(owner.front_end, FrontEnd::Full | FrontEnd::Shared | FrontEnd::Attached) {
        spec.targets.clear();
        spec.ownership.definition = spec.ownership.definition.map(|_| DefinitionSpec::default());
    }
    spec
}

fn definition_spec(definition: &Definition) -> DefinitionSpec {
    let token = ("Token".to_owned(), hidden("TOKEN", definition.parameter_secret(), definition.parameter_version));
    let level = definition.level.iter().map(|level| ("Level".to_owned(), plain(level)));
    let respelled = definition.respelled.iter().map(|(key, text)| (key.clone(), plain(text)));
    let role = (!definition.service_managed).then_some(Role::Default);
    let model = if definition.service_managed { PermissionModel::ServiceManaged } else { PermissionModel::SelfManaged };
    DefinitionSpec {
        template: TemplateSource::Body(Arc::new(Template::parse(&definition.template()).unwrap())),
        assets: Vec::new(),
        description: None,
        parameters: level.chain(respelled).chain([token]).collect(),
        tags: Some(definition.tags.clone()),
        capabilities: Some(definition.has_transform.then(|| "CAPABILITY_AUTO_EXPAND".into()).into_iter().collect()),
        permission_model: Some(model),
        administration_role_arn: role.clone(),
        execution_role_name: role,
        managed_execution: Some(definition.managed_execution),
        auto_deployment: Some(AutoDeployment {
            enabled: definition.auto_deployment,
            retain_stacks_on_account_removal: false,
        }),
    }
}

fn target(definition: &Definition, selection: &Selection) -> Target {
    let value = |key: &str, text| match key {
        "Token" if definition.override_version.is_none() => hidden("TOKEN", definition.override_secret(text), None),
        "Token" => hidden(text, definition.override_secret(text), definition.override_version),
        _ if text == BY_ACCOUNT => ValueSpec::PerAccount(vec![Piece::Text(Secret::new("in-")), Piece::AccountId]),
        _ => plain(text),
    };
    Target {
        accounts: parsed(&selection.accounts),
        ous: parsed(&selection.ous),
        exclude_accounts: parsed(&selection.excluded),
        regions: parsed(&selection.regions),
        overrides: selection.overrides.iter().map(|(key, text)| (key.clone(), value(key, text))).collect(),
        ..Target::default()
    }
}

fn wave_spec((index, wave): (usize, &Wave)) -> WaveSpec {
    let alarm =
        AlarmSpec { name: ALARM.name.into(), account: ALARM.account.parse().ok(), region: ALARM.region.parse().ok() };
    WaveSpec {
        alarms: Vec::from_iter(wave.has_alarm.then_some(alarm)),
        accounts: parsed(&wave.accounts),
        percent: wave.percent,
        regions: parsed(&wave.regions),
        bake: wave.bake,
        check: if wave.has_check { check_command(index) } else { Vec::new() },
        tolerate: wave.tolerate,
        ..WaveSpec::default()
    }
}

fn hidden(variable: &str, text: String, version: Option<u32>) -> ValueSpec {
    ValueSpec::Env { name: variable.into(), value: Some(Secret::new(text)), version }
}

fn plain(text: &str) -> ValueSpec {
    if text != OUTPUT {
        return ValueSpec::text(text);
    }
    let (account, region) = output_source();
    ValueSpec::Output(OutputSpec {
        stack_set: SETS[0].parse().unwrap(),
        account: Some(account.parse().unwrap()),
        region: Some(region.parse().unwrap()),
        key: "Name".into(),
    })
}

fn cell((account, region): &Key) -> Cell {
    Cell::new(account.parse().unwrap(), &region.parse().unwrap())
}

pub fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(texts: &[String]) -> Vec<T> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}
