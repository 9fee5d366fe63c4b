//! Traces a changed value back to the edit, parameter, condition or mapping behind it.

use std::collections::BTreeSet;

use stackfleet_document::Node;

use super::classes::Probe;
use super::difference::Step;
use super::evaluate::Evaluator;
use super::functions::{SubPart, sub_parts};
use crate::TemplateError;
use crate::change::TEMPLATE;
use crate::syntax::{field, function, one_or_many, same, walk};

pub struct Tracer<'a> {
    pub old: &'a Evaluator<'a>,
    pub new: &'a Evaluator<'a>,
    pub probe: &'a Probe,
}

impl Tracer<'_> {
    /// The causes of a difference at `path` below two expressions.
    pub fn trace(
        &self,
        old: Option<&Node>,
        new: Option<&Node>,
        path: &[Step<'_>],
    ) -> Result<BTreeSet<String>, TemplateError> {
        if let Some((step, rest)) = path.split_first()
            && let Some((old, new)) = old.zip(new).and_then(|(old, new)| descend(old, new, *step))
        {
            return self.trace(old, new, rest);
        }
        let mut causes = BTreeSet::new();
        if let Some(node) = new.filter(|_| same(old, new)) {
            let mut calls = Vec::new();
            walk(node, &mut |entry| calls.extend(one_or_many(&entry.value).first().map(|first| (&*entry.key, first))));
            for (name, first_argument) in calls {
                self.blame(name, first_argument, &mut causes)?;
            }
        }
        if causes.is_empty() {
            causes.insert(TEMPLATE.to_owned());
        }
        Ok(causes)
    }

    fn blame(&self, function: &str, argument: &Node, causes: &mut BTreeSet<String>) -> Result<(), TemplateError> {
        let Some(text) = argument.as_str() else { return Ok(()) };
        let mut parameters = Vec::new();
        match function {
            "Ref" => parameters.push(text),
            "Fn::Sub" => parameters.extend(sub_parts(text).iter().filter_map(|part| match part {
                SubPart::Variable(name) => Some(*name),
                SubPart::Text(_) => None,
            })),
            "Fn::If" if self.old.condition(argument, self.probe)? != self.new.condition(argument, self.probe)? => {
                causes.insert(format!("condition {text}"));
            }
            "Fn::FindInMap" if !same(self.old.declared("Mappings", text), self.new.declared("Mappings", text)) => {
                causes.insert(format!("mapping {text}"));
            }
            _ => {}
        }
        for name in parameters {
            if self.old.parameter(name, argument.position, self.probe)?
                != self.new.parameter(name, argument.position, self.probe)?
            {
                causes.insert(format!("parameter {name}"));
            }
        }
        Ok(())
    }
}

/// The expressions one step down, if the step in the evaluated value is sure to be the same step in the source.
fn descend<'n>(old: &'n Node, new: &'n Node, step: Step<'_>) -> Option<(Option<&'n Node>, Option<&'n Node>)> {
    match step {
        Step::Key(key) => {
            let is_plain_map = |node: &Node| node.as_map().is_some() && function(node).is_none();
            (is_plain_map(old) && is_plain_map(new)).then(|| (field(old, key), field(new, key)))
        }
        Step::Index(index) => {
            let may_vanish = |item: &Node| {
                function(item).is_some_and(|(name, target)| name == "Fn::If" || target.as_str() == Some("AWS::NoValue"))
            };
            let (old, new) = old.as_list().zip(new.as_list())?;
            (old.len() == new.len() && !old.iter().chain(new).any(may_vanish)).then(|| (old.get(index), new.get(index)))
        }
    }
}
