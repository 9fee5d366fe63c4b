//! The resource's properties. CloudFormation sends numbers and booleans as text; both forms are accepted.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde_json::Value;
use stackfleet_core::diagnostic::{Place, Problem};
use stackfleet_core::model::{
    Amount, CallAs, Cell, ConcurrencyMode, Preferences, RegionConcurrency, Secret, SetReference,
};

const OVERRIDES: &str = "ParameterOverrides";
const PROPERTIES: &[&str] = &[
    "StackSetName",
    "AccountId",
    "Region",
    OVERRIDES,
    "RetainStack",
    "CallAs",
    "OperationPreferences",
    "Adopt",
    "Own",
    "ReadRole",
    "Outputs",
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
    /// The keys of the outputs to answer with; `None` is all.
    pub outputs: Option<Vec<String>>,
    pub settings: Settings,
}

/// How operations are made. A Delete needs no other property.
#[derive(Clone)]
pub struct Settings {
    pub call_as: CallAs,
    pub retain_stack: bool,
    /// An adopted instance is deleted as one that was created is.
    pub own: bool,
    pub read_role: Option<String>,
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
            outputs: output_keys(&fields)?,
            settings: Settings {
                preferences: preferences(properties)?,
                read_role: read_role(&fields)?,
                ..Settings::for_delete(properties)?
            },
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
            own: fields.flag("Own")?,
            read_role: read_role(&fields).unwrap_or_default(),
            preferences: preferences(properties).unwrap_or_default(),
        })
    }
}

fn read_role(fields: &Fields) -> Result<Option<String>, Problem> {
    match fields.text("ReadRole")?.filter(|name| !name.is_empty()) {
        Some(arn) if arn.starts_with("arn:") => {
            Err(Problem::new("this is an ARN").hint("give the role's name").at(fields.place("ReadRole")))
        }
        name => Ok(name),
    }
}

fn output_keys(fields: &Fields) -> Result<Option<Vec<String>>, Problem> {
    let (given, place) = (&fields.value["Outputs"], fields.place("Outputs"));
    if given.is_null() {
        return Ok(None);
    }
    if read_role(fields)?.is_none() {
        let hint = "add ReadRole, the name of a role in the account that may call cloudformation:DescribeStacks";
        return Err(Problem::new("outputs cannot be read without a role").hint(hint).at(place));
    }
    let keys = given.as_array().and_then(|keys| keys.iter().map(scalar).collect());
    keys.map(Some).ok_or_else(|| Problem::new("expected a list of the outputs' keys").at(place))
}

pub fn overrides(properties: &Value) -> Result<Overrides, Problem> {
    let given = &properties[OVERRIDES];
    for (index, entry) in given.as_array().into_iter().flatten().enumerate() {
        let is_pair = entry.as_object().is_some_and(|fields| fields.len() == 2);
        if !is_pair || !entry["ParameterKey"].is_string() || entry["ParameterValue"].is_null() {
            let problem = Problem::new("expected ParameterKey and ParameterValue, and nothing else");
            return Err(problem
                .hint("or write a map of `Key: value`")
                .at(Place::argument(format!("{OVERRIDES}[{index}]"))));
        }
    }
    if !given.is_array() {
        Fields::of(given, OVERRIDES)?;
    }
    let mut overrides = Overrides::new();
    for (key, value) in override_entries(properties) {
        let refused = |message| Problem::new(message).at(Place::argument(format!("{OVERRIDES}.{key}")));
        let text = joined(value).ok_or_else(|| refused("the value is neither text nor a list of texts"))?;
        if overrides.insert(key.to_owned(), Secret::new(text)).is_some() {
            return Err(refused("the key is listed twice").hint("keep one"));
        }
    }
    Ok(overrides)
}

/// The overrides that can be read, whatever is wrong with the others.
pub fn readable_overrides(properties: &Value) -> impl Iterator<Item = (&str, Secret)> {
    override_entries(properties).filter_map(|(key, value)| Some((key, Secret::new(joined(value)?))))
}

/// From a map, or from AWS's list.
fn override_entries(properties: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let given = &properties[OVERRIDES];
    let listed = given.as_array().into_iter().flatten();
    let listed = listed.filter_map(|entry| Some((entry["ParameterKey"].as_str()?, &entry["ParameterValue"])));
    given.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value)).chain(listed)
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
