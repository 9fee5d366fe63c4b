//! What an owner declares, in plain text, and its translation into a request.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use stackfleet_core::model::{
    Amount, AutoDeployment, ConcurrencyMode, DefinitionSpec, DeleteScope, Hold, Options, Ownership, PermissionModel,
    Preferences, RegionConcurrency, Request, Role, Secret, SetSpec, Target, TemplateSource, ValueSpec, WaveSpec,
};
use stackfleet_template::Template;

pub const SET: &str = "fleet";
pub const REGIONS: [&str; 4] = ["eu-west-1", "us-east-1", "ap-south-1", "sa-east-1"];
pub const SECRET: &str = "hunter2-hunter2";

pub type Values = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Definition {
    pub revision: u32,
    /// Whether the template has the parameter Extra.
    pub has_extra: bool,
    pub level: Option<String>,
    pub tags: Values,
    pub service_managed: bool,
    pub auto_deployment: bool,
    pub managed_execution: bool,
}

impl Definition {
    pub fn template(&self) -> String {
        let extra = if self.has_extra { "  Extra: {Type: String, Default: none}\n" } else { "" };
        format!(
            "Description: révision\nParameters:\n  Level: {{Type: String, Default: basic}}\n  Token: {{Type: String, NoEcho: true}}\n{extra}\
             Resources:\n  Topic:\n    Type: AWS::SNS::Topic\n    Properties: {{DisplayName: !Sub '${{Level}}-{}'}}\n",
            self.revision
        )
    }

    /// What a stack with no overrides should have.
    pub fn parameters(&self) -> Values {
        let mut values = Values::from([
            ("Level".into(), self.level.clone().unwrap_or("basic".into())),
            ("Token".into(), SECRET.into()),
        ]);
        values.extend(self.has_extra.then(|| ("Extra".into(), "none".into())));
        values
    }

    fn spec(&self) -> DefinitionSpec {
        let mut parameters = BTreeMap::from([("Token".to_owned(), value("Token", SECRET))]);
        parameters.extend(self.level.iter().map(|level| ("Level".to_owned(), value("Level", level))));
        let role = (!self.service_managed).then_some(Role::Default);
        DefinitionSpec {
            template: TemplateSource::Body(Arc::new(Template::parse(&self.template()).unwrap())),
            description: None,
            parameters,
            tags: Some(self.tags.clone()),
            capabilities: Some(Default::default()),
            permission_model: Some(if self.service_managed {
                PermissionModel::ServiceManaged
            } else {
                PermissionModel::SelfManaged
            }),
            administration_role_arn: role.clone(),
            execution_role_name: role,
            managed_execution: Some(self.managed_execution),
            auto_deployment: Some(AutoDeployment {
                enabled: self.auto_deployment,
                retain_stacks_on_account_removal: false,
            }),
        }
    }
}

fn value(key: &str, text: &str) -> ValueSpec {
    match key {
        "Token" => ValueSpec::Env { name: "TOKEN".into(), value: Some(Secret::new(text)), version: None },
        _ => ValueSpec::text(text),
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub ous: Vec<String>,
    pub accounts: Vec<String>,
    pub excluded: Vec<String>,
    pub regions: Vec<String>,
    pub overrides: Values,
}

pub fn some_of(random: &mut Rng, items: &[impl ToString], one_in: u32) -> Vec<String> {
    items.iter().filter(|_| random.u32(..one_in) == 0).map(ToString::to_string).collect()
}

pub fn draw_overrides(random: &mut Rng, has_extra: bool) -> Values {
    let choices =
        [("Level", ["strict", "loose"][random.usize(..2)], 3), ("Token", "other-hunter2", 8), ("Extra", "some", 3)];
    let chosen =
        choices.into_iter().filter(|(key, _, one_in)| random.u32(..one_in) == 0 && (has_extra || *key != "Extra"));
    chosen.map(|(key, value, _)| (key.to_owned(), value.to_owned())).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Owner {
    /// Whether it declares the definition.
    pub defines: bool,
    /// Whether it shares the set with another owner.
    pub shares: bool,
    pub targets: Vec<Selection>,
    pub held: Vec<String>,
    pub wave_percent: Option<u32>,
    pub preferences: Preferences,
}

pub fn draw_preferences(random: &mut Rng) -> Preferences {
    Preferences {
        max_concurrent: [None, Some(Amount::Count(3)), Some(Amount::Percent(100))][random.usize(..3)],
        failure_tolerance: [None, Some(Amount::Count(2)), Some(Amount::Percent(40))][random.usize(..3)],
        concurrency_mode: [None, Some(ConcurrencyMode::Soft)][random.usize(..2)],
        region_concurrency: [None, Some(RegionConcurrency::Parallel)][random.usize(..2)],
        region_order: parsed(&some_of(random, &REGIONS, 3)),
    }
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(texts: &[String]) -> Vec<T> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

impl Owner {
    pub fn request(&self, definition: &Definition, options: Options) -> Request {
        let target = |selection: &Selection| Target {
            accounts: parsed(&selection.accounts),
            ous: parsed(&selection.ous),
            exclude_accounts: parsed(&selection.excluded),
            regions: parsed(&selection.regions),
            overrides: selection.overrides.iter().map(|(key, text)| (key.clone(), value(key, text))).collect(),
            ..Target::default()
        };
        let set = SetSpec {
            targets: self.targets.iter().map(target).collect(),
            ownership: Ownership {
                definition: self.defines.then(|| definition.spec()),
                delete_scope: if self.shares { DeleteScope::SelectedAccounts } else { DeleteScope::Everything },
                ..Ownership::default()
            },
            holds: (!self.held.is_empty())
                .then(|| Hold { accounts: parsed(&self.held), ..Hold::default() })
                .into_iter()
                .collect(),
            preferences: self.preferences.clone(),
            waves: self
                .wave_percent
                .iter()
                .map(|percent| WaveSpec { percent: Some(*percent), tolerate: 1, ..WaveSpec::default() })
                .collect(),
            ..SetSpec::new(SET.parse().unwrap())
        };
        Request { sets: vec![set], options, ..Request::default() }
    }
}
