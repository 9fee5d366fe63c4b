//! Systems Manager's Parameter Store. A region has one, which every caller takes for its own account's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Simulator;
use crate::error::{ApiError, Result};
use crate::ids;
use crate::wire::Input;
use crate::world::{Caller, State, World};

const MOST_NAMES: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SsmType {
    #[default]
    String,
    StringList,
    SecureString,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct NewSsmParameter<'a> {
    pub region: &'a str,
    pub name: &'a str,
    pub kind: SsmType,
    /// Of a SecureString, a sandbox's file holds only a stand-in.
    pub value: &'a str,
    /// `None` for the next one.
    pub version: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "StoredParameter")]
pub(crate) struct Parameter {
    kind: SsmType,
    /// The values, by version.
    versions: BTreeMap<u32, String>,
}

/// What a sandbox's file holds of a parameter.
#[derive(Serialize)]
struct StoredParameter {
    kind: SsmType,
    versions: BTreeMap<u32, String>,
}

impl From<Parameter> for StoredParameter {
    fn from(Parameter { kind, mut versions }: Parameter) -> Self {
        if kind == SsmType::SecureString {
            versions.values_mut().for_each(|value| *value = stand_in_for(value));
        }
        Self { kind, versions }
    }
}

/// As long as the secret, and with its kinds of characters, so that it passes most constraints that the secret would.
pub fn stand_in_for(secret: &str) -> String {
    let of_its_kind = |character: char| match character {
        _ if character.is_numeric() => '0',
        _ if character.is_uppercase() => 'X',
        _ if character.is_alphabetic() => 'x',
        _ => '-',
    };
    secret.chars().map(of_its_kind).collect()
}

impl State {
    /// Gives the version.
    pub fn put_ssm_parameter(
        &mut self,
        NewSsmParameter { region, name, kind, value, version }: NewSsmParameter,
    ) -> u32 {
        let parameter = self.ssm_parameters.entry(region.to_owned()).or_default().entry(name.to_owned()).or_default();
        let next = parameter.versions.last_key_value().map_or(1, |(last, _)| last.saturating_add(1));
        let version = version.unwrap_or(next);
        parameter.kind = kind;
        parameter.versions.retain(|earlier, _| *earlier < version);
        parameter.versions.insert(version, value.to_owned());
        version
    }
}

impl World {
    pub fn ssm(&mut self, caller: Caller, action: &str, input: Input) -> Result<Value> {
        let not_found = || ApiError::new("ParameterNotFound", "");
        let decrypt = input.flag("WithDecryption").unwrap_or(false);
        match action {
            "GetParameters" => {
                let mut names = input.texts("Names").unwrap_or_default();
                if !(1..=MOST_NAMES).contains(&names.len()) {
                    return Err(ApiError::new("ValidationException", "Names must have length from 1 to 10"));
                }
                names.sort_unstable();
                let describe = |name: &&str| self.describe_parameter(caller, name, decrypt);
                let invalid = Vec::from_iter(names.iter().filter(|name| describe(name).is_none()));
                Ok(
                    json!({"Parameters": Vec::from_iter(names.iter().filter_map(describe)), "InvalidParameters": invalid}),
                )
            }
            "GetParameter" => {
                let found = self.describe_parameter(caller, input.required("Name")?, decrypt);
                Ok(json!({"Parameter": found.ok_or_else(not_found)?}))
            }
            "PutParameter" => self.put_parameter(caller.region, input),
            "DeleteParameter" => {
                let (store, name) = (self.state.ssm_parameters.get_mut(caller.region), input.required("Name")?);
                store.and_then(|store| store.remove(name)).map(|_| json!({})).ok_or_else(not_found)
            }
            _ => Err(ApiError::not_simulated(action)),
        }
    }

    /// `asked` is a name or an ARN, perhaps with `:version`.
    fn describe_parameter(&self, caller: Caller, asked: &str, decrypt: bool) -> Option<Value> {
        let arn_start = format!("arn:{}:ssm:{}:{}:parameter", caller.partition(), caller.region, caller.account);
        let asked = asked.trim();
        let store = self.state.ssm_parameters.get(caller.region)?;
        // A copy keeps each parameter as it was asked for, be that by a label or by another account's ARN.
        let copied = store.get(asked);
        let arn_start = match asked.split_once(":parameter/").filter(|_| copied.is_some()) {
            Some((owner, _)) => format!("{owner}:parameter"),
            None => arn_start,
        };
        let path = asked.strip_prefix(&arn_start).unwrap_or(asked);
        let (name, selector) = path.split_once(':').map_or((path, None), |(name, selector)| (name, Some(selector)));
        let Parameter { kind, versions } = copied.or(store.get(name))?;
        let (version, value) = match selector.filter(|_| copied.is_none()) {
            Some(number) => versions.get_key_value(&number.parse().ok()?)?,
            None => versions.last_key_value()?,
        };
        let is_encrypted = *kind == SsmType::SecureString && !decrypt;
        Some(json!({
            "Name": name,
            "ARN": format!("{arn_start}/{}", name.trim_start_matches('/')),
            "Selector": selector.map(|selector| format!(":{selector}")),
            "Type": kind,
            "Value": if is_encrypted { format!("AQICAH{:016x}", ids::hash(name)) } else { value.clone() },
            "Version": version,
        }))
    }

    fn put_parameter(&mut self, region: &str, input: Input) -> Result<Value> {
        let (name, value) = (input.required("Name")?, input.required("Value")?);
        let earlier = self.state.ssm_parameters.get(region).and_then(|store| store.get(name));
        if earlier.is_some() && input.flag("Overwrite") != Some(true) {
            return Err(ApiError::new("ParameterAlreadyExists", "The parameter already exists."));
        }
        let given = input.child("Type").and_then(|kind| SsmType::deserialize(kind.0).ok());
        let kind = given.or(earlier.map(|earlier| earlier.kind));
        let kind = kind.ok_or_else(|| ApiError::new("ValidationException", "A parameter type is required."))?;
        let version = self.state.put_ssm_parameter(NewSsmParameter { region, name, kind, value, version: None });
        Ok(json!({"Version": version, "Tier": "Standard"}))
    }
}

impl Simulator {
    pub fn ssm_type(&self, region: &str, name: &str) -> Option<SsmType> {
        Some(self.world().state.ssm_parameters.get(region)?.get(name)?.kind)
    }

    /// Gives the version, which is then the parameter's latest.
    pub fn put_ssm_parameter(&self, parameter: NewSsmParameter<'_>) -> u32 {
        self.world().state.put_ssm_parameter(parameter)
    }
}
