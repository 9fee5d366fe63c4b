//! The resource's properties. CloudFormation sends numbers and booleans as text; both forms are accepted.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde_json::Value;
use stackfleet_core::diagnostic::{Place, Problem};
use stackfleet_core::model::{
    Amount, CallAs, Cell, ConcurrencyMode, Preferences, RegionConcurrency, Secret, SetReference,
};

const PROPERTIES: &[&str] = &[
    "StackSetName",
    "AccountId",
    "Region",
    "ParameterOverrides",
    "RetainStack",
    "CallAs",
    "OperationPreferences",
    "Adopt",
    "ServiceToken",
    "ServiceTimeout",
];
const PREFERENCES: &[&str] = &[
    "ConcurrencyMode",
    "FailureToleranceCount",
    "FailureTolerancePercentage",
    "MaxConcurrentCount",
    "MaxConcurrentPercentage",
    "RegionConcurrencyType",
    "RegionOrder",
];

pub type Overrides = BTreeMap<String, Secret>;

pub struct Properties {
    pub set: SetReference,
    pub cell: Cell,
    pub overrides: Overrides,
    pub adopt: bool,
    pub settings: Settings,
}

/// How operations are made. A Delete needs no other property.
#[derive(Clone)]
pub struct Settings {
    pub call_as: CallAs,
    pub retain_stack: bool,
    pub preferences: Preferences,
}

impl Properties {
    pub fn read(properties: &Value) -> Result<Self, Problem> {
        let fields = Fields::of(properties, "")?;
        fields.only(PROPERTIES)?;
        Ok(Self {
            set: fields.required("StackSetName")?,
            cell: Cell { account: fields.required("AccountId")?, region: fields.required("Region")? },
            overrides: overrides(properties)?,
            adopt: fields.flag("Adopt")?,
            settings: Settings { preferences: preferences(properties)?, ..Settings::for_delete(properties)? },
        })
    }
}

impl Settings {
    /// A mistake in a property that does not matter to a Delete must not block it.
    pub fn for_delete(properties: &Value) -> Result<Self, Problem> {
        let fields = Fields::of(properties, "")?;
        let call_as = fields.choice("CallAs", &CallAs::API_NAMES)?;
        Ok(Self {
            call_as: call_as.unwrap_or_default(),
            retain_stack: fields.flag("RetainStack")?,
            preferences: preferences(properties).unwrap_or_default(),
        })
    }
}

pub fn overrides(properties: &Value) -> Result<Overrides, Problem> {
    let fields = Fields::of(&properties["ParameterOverrides"], "ParameterOverrides")?;
    let entry = |(key, value): (&String, &Value)| {
        let not_text = || Problem::new("the value is neither text nor a list of texts").at(fields.place(key));
        Ok((key.clone(), Secret::new(joined(value).ok_or_else(not_text)?)))
    };
    fields.entries().map(entry).collect()
}

/// The overrides that can be read, whatever is wrong with the others.
pub fn readable_overrides(properties: &Value) -> impl Iterator<Item = (&String, Secret)> {
    let entries = properties["ParameterOverrides"].as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key, Secret::new(joined(value)?))))
}

fn joined(value: &Value) -> Option<String> {
    match value {
        Value::Array(items) => items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|items| items.join(",")),
        other => scalar(other),
    }
}

fn preferences(properties: &Value) -> Result<Preferences, Problem> {
    let fields = Fields::of(&properties["OperationPreferences"], "OperationPreferences")?;
    fields.only(PREFERENCES)?;
    Ok(Preferences {
        max_concurrent: fields.amount("MaxConcurrent", 1)?,
        failure_tolerance: fields.amount("FailureTolerance", 0)?,
        concurrency_mode: fields.choice("ConcurrencyMode", &ConcurrencyMode::API_NAMES)?,
        region_concurrency: fields.choice("RegionConcurrencyType", &RegionConcurrency::API_NAMES)?,
        // RegionOrder is accepted, so that a set's preferences can be copied, but one region has no order.
        region_order: Vec::new(),
    })
}

pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A map of properties, or an absent one.
struct Fields<'a> {
    value: &'a Value,
    path: &'static str,
}

impl<'a> Fields<'a> {
    fn of(value: &'a Value, path: &'static str) -> Result<Self, Problem> {
        if value.is_object() || value.is_null() {
            return Ok(Self { value, path });
        }
        Err(Problem::new("expected a map").hint("write one `Key: value` for each entry").at(Place::argument(path)))
    }

    fn entries(&self) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        self.value.as_object().into_iter().flatten()
    }

    fn place(&self, key: &str) -> Place {
        Place::Argument(if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) })
    }

    fn only(&self, known: &[&str]) -> Result<(), Problem> {
        let Some((key, _)) = self.entries().find(|(key, _)| !known.contains(&key.as_str())) else { return Ok(()) };
        Err(Problem::new("unknown property")
            .hint(format!("the properties are {}", known.join(", ")))
            .at(self.place(key)))
    }

    fn text(&self, key: &str) -> Result<Option<String>, Problem> {
        match &self.value[key] {
            Value::Null => Ok(None),
            value => scalar(value).map(Some).ok_or_else(|| Problem::new("expected one value").at(self.place(key))),
        }
    }

    fn required<T: FromStr<Err = Problem>>(&self, key: &str) -> Result<T, Problem> {
        let text = self.text(key)?.ok_or_else(|| Problem::new("the property is required").at(self.place(key)))?;
        text.parse().map_err(|problem: Problem| problem.at(self.place(key)))
    }

    fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, Problem> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        chosen.map(|(_, value)| Some(*value)).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            let problem = Problem::new(format!("{text:?} is not allowed"));
            problem.hint(format!("write {}", names.join(" or "))).at(self.place(key))
        })
    }

    fn flag(&self, key: &str) -> Result<bool, Problem> {
        Ok(self.choice(key, &[("true", true), ("false", false)])?.unwrap_or(false))
    }

    fn number(&self, key: &str, least: u32, most: u32) -> Result<Option<u32>, Problem> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        text.parse().ok().filter(|number| (least..=most).contains(number)).map(Some).ok_or_else(|| {
            Problem::new(format!("{text:?} is not a whole number from {least} to {most}")).at(self.place(key))
        })
    }

    fn amount(&self, stem: &str, least: u32) -> Result<Option<Amount>, Problem> {
        let count = self.number(&format!("{stem}Count"), least, Amount::MAX_COUNT)?;
        match (count, self.number(&format!("{stem}Percentage"), least, 100)?) {
            (Some(_), Some(_)) => Err(Problem::new(format!("{stem}Count and {stem}Percentage are both given"))
                .hint("remove one")
                .at(Place::argument(self.path))),
            (count, percent) => Ok(count.map(Amount::Count).or(percent.map(Amount::Percent))),
        }
    }
}
