//! A stack's outputs. Resources get made-up ids that are stable for as long as the stack lives.

use std::cell::Cell;
use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Template;
use crate::ids::{self, AccountId};

/// Ends the evaluation of a template that refers to itself in a circle.
const MAX_DEPTH: usize = 64;
const MAX_STEPS: usize = 100_000;

pub(crate) struct Stack<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub account: AccountId,
    pub region: &'a str,
    pub parameters: &'a BTreeMap<String, String>,
}

pub(crate) struct Output {
    pub key: String,
    pub value: String,
    pub description: Option<String>,
    pub export: Option<String>,
}

impl Template {
    /// An output whose condition is false, or that needs a function not modelled here, is left out.
    pub fn outputs(&self, stack: &Stack) -> Vec<Output> {
        let evaluator = Evaluator { template: self, stack, steps: Cell::new(0) };
        let output = |(key, output): (&String, &Value)| {
            if let Some(condition) = output["Condition"].as_str() {
                evaluator.condition(condition, 0).filter(|holds| *holds)?;
            }
            Some(Output {
                key: key.clone(),
                value: evaluator.text(&output["Value"], 0)?,
                description: output["Description"].as_str().map(str::to_owned),
                export: evaluator.text(&output["Export"]["Name"], 0),
            })
        };
        self.section("Outputs").filter_map(output).collect()
    }
}

struct Evaluator<'a> {
    template: &'a Template,
    stack: &'a Stack<'a>,
    steps: Cell<usize>,
}

impl Evaluator<'_> {
    fn text(&self, value: &Value, depth: usize) -> Option<String> {
        self.evaluate(value, depth)?.as_str().map(str::to_owned)
    }

    fn holds(&self, value: &Value, depth: usize) -> Option<bool> {
        self.evaluate(value, depth).map(|value| value == true || value == "true")
    }

    fn condition(&self, name: &str, depth: usize) -> Option<bool> {
        self.holds(self.template.0["Conditions"].get(name)?, depth)
    }

    fn evaluate(&self, value: &Value, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH || self.steps.replace(self.steps.get() + 1) > MAX_STEPS {
            return None;
        }
        match value {
            Value::Array(items) => items.iter().map(|item| self.evaluate(item, depth + 1)).collect(),
            Value::Object(fields) => fields.iter().next().and_then(|(name, input)| self.call(name, input, depth + 1)),
            scalar => Some(scalar.clone()),
        }
    }

    fn call(&self, function: &str, input: &Value, depth: usize) -> Option<Value> {
        let text = |index: usize| self.text(&input[index], depth);
        let conditions =
            || -> Option<Vec<bool>> { input.as_array()?.iter().map(|item| self.holds(item, depth)).collect() };
        Some(match function {
            "Ref" => self.reference(input.as_str()?, depth)?,
            "Condition" => self.condition(input.as_str()?, depth)?.into(),
            "Fn::GetAtt" => match input.as_str() {
                Some(path) => path.split_once('.').and_then(|(id, name)| self.attribute(id, name, depth))?.into(),
                None => self.attribute(&text(0)?, &text(1)?, depth)?.into(),
            },
            "Fn::Sub" => self.substitute(input.as_str().or(input[0].as_str())?, &input[1], depth)?.into(),
            "Fn::Join" => {
                let items = self.evaluate(&input[1], depth)?;
                items.as_array()?.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(&text(0)?).into()
            }
            "Fn::Split" => text(1)?.split(&text(0)?).collect(),
            "Fn::Select" => self.evaluate(&input[1], depth)?.get(text(0)?.parse::<usize>().ok()?)?.clone(),
            "Fn::FindInMap" => {
                let found = self.template.0["Mappings"][text(0)?][text(1)?].get(text(2)?);
                self.evaluate(found.or(input[3].get("DefaultValue"))?, depth)?
            }
            "Fn::If" => self.evaluate(&input[if self.condition(input[0].as_str()?, depth)? { 1 } else { 2 }], depth)?,
            "Fn::Equals" => (self.evaluate(&input[0], depth)? == self.evaluate(&input[1], depth)?).into(),
            "Fn::Not" => (!self.holds(&input[0], depth)?).into(),
            "Fn::And" => (!conditions()?.contains(&false)).into(),
            "Fn::Or" => conditions()?.contains(&true).into(),
            "Fn::Base64" => BASE64_STANDARD.encode(self.text(input, depth)?).into(),
            "Fn::GetAZs" => ["a", "b", "c"].iter().map(|zone| format!("{}{zone}", self.stack.region)).collect(),
            _ => return None,
        })
    }

    fn reference(&self, name: &str, depth: usize) -> Option<Value> {
        let Stack { id, account, region, parameters, .. } = self.stack;
        Some(match (name, parameters.get(name)) {
            ("AWS::AccountId", _) => account.to_string().into(),
            ("AWS::Region", _) => json!(region),
            ("AWS::Partition", _) => ids::partition_of(region).into(),
            ("AWS::StackId", _) => json!(id),
            ("AWS::StackName", _) => self.stack.name.into(),
            ("AWS::URLSuffix", _) if region.starts_with("cn-") => "amazonaws.com.cn".into(),
            ("AWS::URLSuffix", _) => "amazonaws.com".into(),
            ("AWS::NoValue", _) => Value::Null,
            (_, Some(value)) if super::Parameter(&self.template.0["Parameters"][name]).is_list() => {
                value.split(',').map(str::trim).collect()
            }
            (_, Some(value)) => json!(value),
            (_, None) if self.resource_type(name)? == ("sns".into(), "Topic") => {
                self.attribute(name, "Arn", depth)?.into()
            }
            (_, None) => self.physical_id(name, depth)?.into(),
        })
    }

    fn substitute(&self, mut rest: &str, variables: &Value, depth: usize) -> Option<String> {
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) = after.split_once('}')?;
            text.push_str(before);
            text.push_str(&match (name.strip_prefix('!'), variables.get(name), name.split_once('.')) {
                (Some(literal), ..) => format!("${{{literal}}}"),
                (_, Some(variable), _) => self.text(variable, depth)?,
                (.., Some((id, attribute))) => self.attribute(id, attribute, depth)?,
                _ => self.reference(name, depth)?.as_str()?.to_owned(),
            });
            rest = after;
        }
        Some(text + rest)
    }

    /// Such as `("kms", "Key")`.
    fn resource_type(&self, logical_id: &str) -> Option<(String, &str)> {
        let mut parts = self.template.0["Resources"][logical_id]["Type"].as_str()?.rsplit("::");
        let kind = parts.next()?;
        Some((parts.next()?.to_lowercase(), kind))
    }

    fn physical_id(&self, logical_id: &str, depth: usize) -> Option<String> {
        let (service, kind) = self.resource_type(logical_id)?;
        let properties = &self.template.0["Resources"][logical_id]["Properties"];
        let given = properties.get(format!("{kind}Name")).or(properties.get("Name"));
        let serial = ids::hash(format!("{}/{logical_id}", self.stack.id));
        Some(given.and_then(|name| self.text(name, depth)).unwrap_or_else(|| match service.as_str() {
            "kms" => ids::uuid(serial),
            _ => format!("{logical_id}-{:012x}", serial >> 16).to_lowercase(),
        }))
    }

    fn attribute(&self, logical_id: &str, name: &str, depth: usize) -> Option<String> {
        let Stack { account, region, .. } = self.stack;
        let ((service, kind), id) = (self.resource_type(logical_id)?, self.physical_id(logical_id, depth)?);
        let (partition, kind) = (ids::partition_of(region), kind.to_lowercase());
        if !name.ends_with("Arn") {
            return Some(if name.ends_with("Id") || name.ends_with("Name") { id } else { format!("{id}.{name}") });
        }
        Some(match service.as_str() {
            "s3" => format!("arn:{partition}:s3:::{id}"),
            "iam" => format!("arn:{partition}:iam::{account}:{kind}/{id}"),
            "sns" | "sqs" => format!("arn:{partition}:{service}:{region}:{account}:{id}"),
            _ => format!("arn:{partition}:{service}:{region}:{account}:{kind}/{id}"),
        })
    }
}
