//! Evaluates the expressions of one template: references, conditions, and the way to each function.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use stackfleet_document::{Node, Value as Syntax};

use super::cells::PreviewCells;
use super::classes::{Probe, Varying};
use super::equality::{Comparer, Purpose, Sameness};
use super::input::When;
use super::value::{DoubtKind, Opaque, Piece, Place, Reference, Value, WILL_FAIL};
use crate::reading::look_up;
use crate::syntax::{Fingerprint, INLINE_MACRO, LOOP_PREFIX, field, function, section};
use crate::{Position, Template, TemplateError};

/// Expressions within expressions, through conditions too. A document can nest less than this by itself.
const MAX_DEPTH: usize = 160;

pub type Evaluated = Result<Value, TemplateError>;

/// Something worked out once for all cells. Whatever uses it then tells cells apart by its result alone: a condition
/// on the account makes two classes, not one for each account.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fact {
    Parameter(String),
    Condition(String),
    /// An `Fn::Equals`, by its address in the template.
    Equality(*const Node),
    Lookup(Fingerprint),
}

pub struct Evaluator<'a> {
    pub fleet: &'a PreviewCells<'a>,
    pub root: Node,
    when: When,
    /// Whether there may be resources that we cannot see, made by a macro or by a loop that we could not expand.
    has_unseen_resources: bool,
    /// `None` while a fact is being worked out.
    facts: RefCell<HashMap<Fact, Option<Rc<Varying<Value>>>>>,
    depth: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(fleet: &'a PreviewCells<'a>, when: When, root: Node) -> Self {
        let has_unseen_resources = fleet.input.template(when).is_some_and(|template| !template.macros().is_empty())
            || section(&root, "Resources").iter().any(|entry| entry.key.starts_with(LOOP_PREFIX));
        Self { fleet, root, when, has_unseen_resources, facts: RefCell::default(), depth: Cell::new(0) }
    }

    /// An error's position is taken to be in the new template unless it says otherwise.
    pub fn locate(&self, mut error: TemplateError) -> TemplateError {
        if self.when == When::Old {
            error.message += " (in the old template)";
        }
        error
    }

    pub fn template(&self) -> Option<&'a Template> {
        self.fleet.input.template(self.when)
    }

    pub fn declared(&self, section: &str, name: &str) -> Option<&Node> {
        look_up(field(&self.root, section)?, name)
    }

    pub fn value(&self, node: &Node, probe: &Probe) -> Evaluated {
        self.nested(node.position, || match (&node.value, function(node)) {
            (Syntax::List(items), _) => {
                let mut values = self.values(items, probe)?;
                values.retain(|value| !value.is_absent());
                Ok(Value::List(values))
            }
            (Syntax::Map(_), Some((name, argument))) if !is_unexpanded(name) => self.call(name, argument, probe),
            (Syntax::Map(_), _) => self.map(node, probe),
            _ => Ok(Value::data(node)),
        })
    }

    pub fn values(&self, nodes: &[Node], probe: &Probe) -> Result<Vec<Value>, TemplateError> {
        let mut values = Vec::with_capacity(nodes.len());
        for node in nodes {
            values.push(self.value(node, probe)?);
        }
        Ok(values)
    }

    fn nested(&self, position: Position, evaluate: impl FnOnce() -> Evaluated) -> Evaluated {
        if self.depth.get() >= MAX_DEPTH {
            let message = format!("functions and conditions are nested more than {MAX_DEPTH} levels deep");
            return Err(TemplateError::new(position, message, "shorten the chain"));
        }
        self.depth.set(self.depth.get() + 1);
        let value = evaluate();
        self.depth.set(self.depth.get() - 1);
        value
    }

    fn map(&self, node: &Node, probe: &Probe) -> Evaluated {
        let mut entries = BTreeMap::new();
        for entry in node.as_map().unwrap_or_default() {
            let value = self.value(&entry.value, probe)?;
            if !value.is_absent() {
                entries.insert(entry.key.to_string(), value);
            }
        }
        let key = entries.keys().find(|key| is_unexpanded(key)).cloned();
        Ok(match key {
            Some(key) => unexpanded(&key, Value::Map(entries)),
            None => Value::Map(entries),
        })
    }

    pub fn fact(
        &self,
        fact: Fact,
        position: Position,
        probe: &Probe,
        compute: &dyn Fn(&Probe) -> Evaluated,
    ) -> Evaluated {
        let known = self.facts.borrow().get(&fact).cloned();
        let varying = match known {
            Some(Some(varying)) => varying,
            Some(None) => return Err(circular(&fact, position)),
            None => {
                self.facts.borrow_mut().insert(fact.clone(), None);
                let varying = Rc::new(self.fleet.classes.evaluate(compute)?);
                self.facts.borrow_mut().insert(fact, Some(varying.clone()));
                varying
            }
        };
        copy(probe.read(&varying), position, probe)
    }

    /// The value of a parameter, if there is one of that name.
    pub fn parameter(&self, name: &str, position: Position, probe: &Probe) -> Result<Option<Value>, TemplateError> {
        let PreviewCells { input, group, .. } = self.fleet;
        let Some(declaration) = input.declaration(self.when, name) else { return Ok(None) };
        let compute = |probe: &Probe| {
            let setting = self.fleet.setting(name);
            Ok(if setting.values().iter().flatten().nth(1).is_some() && probe.read(&setting).is_some() {
                Piece::Setting(name.to_owned()).into()
            } else {
                input.parameter(self.when, *probe.read(group), name, declaration)
            })
        };
        self.fact(Fact::Parameter(name.to_owned()), position, probe, &compute).map(Some)
    }

    /// The default of a parameter that is not hidden, if this cell gives it no value.
    pub fn default_in_use(&self, name: &str, probe: &Probe) -> Option<&str> {
        self.fleet.input.public_default(self.when, *probe.read(&self.fleet.group), name)
    }

    pub fn reference(&self, name: &str, position: Position, probe: &Probe) -> Evaluated {
        if let Some(place) = Place::ALL.into_iter().find(|place| place.name() == name) {
            return Ok(self.fleet.symbol(place));
        }
        Ok(match self.parameter(name, position, probe)? {
            Some(value) => value,
            None if name == "AWS::NoValue" => Value::Absent,
            None if name.starts_with("AWS::") => {
                Opaque::named(name, DoubtKind::Untold.because(format!("{name} differs for each stack"))).into()
            }
            None => self.resource(name, None),
        })
    }

    pub fn resource(&self, name: &str, attribute: Option<&str>) -> Value {
        let reference: Value =
            Piece::Resource(Reference { resource: name.to_owned(), attribute: attribute.map(str::to_owned) }).into();
        if self.has_unseen_resources || self.declared("Resources", name).is_some() {
            return reference;
        }
        self.broken("Ref", &[reference], &format!("{name} is not defined in the template"))
    }

    /// An expression that CloudFormation will refuse. It is no error of the preview, since it may be so in a few cells
    /// only. One in the old template is no reason for the new one to fail.
    pub fn broken(&self, function: &str, arguments: &[Value], problem: &str) -> Value {
        let reason = match self.when {
            When::Old => format!("{problem} before the change"),
            When::New => format!("{problem}{WILL_FAIL}"),
        };
        Opaque::call(function, arguments, Some(DoubtKind::Broken.because(reason))).into()
    }

    /// The truth of the condition that `name` names: true, false or opaque.
    pub fn condition(&self, name: &Node, probe: &Probe) -> Evaluated {
        let position = name.position;
        let name = self.value(name, probe)?;
        let definition =
            self.known_text(&name, probe).and_then(|name| Some((self.declared("Conditions", &name)?, name)));
        let Some((definition, name)) = definition else {
            // A macro or a loop may define it, and differently from last time.
            let reason = format!("condition {} is not defined in the template", super::value::display::value(&name));
            return Ok(Opaque::call("Condition", &[name], Some(DoubtKind::DriftsWithStack.because(reason))).into());
        };
        self.fact(Fact::Condition(name.clone()), position, probe, &|probe| {
            let truth = self.test(definition, probe)?;
            Ok(truth
                .as_opaque()
                .map_or(truth.clone(), |opaque| Opaque { shown: name.clone(), ..opaque.clone() }.into()))
        })
    }

    fn test(&self, node: &Node, probe: &Probe) -> Evaluated {
        self.nested(node.position, || {
            if let Some(name) = field(node, "Condition") {
                return self.condition(name, probe);
            }
            match function(node).and_then(|(name, operands)| Some((name, operands.as_list()?))) {
                Some(("Fn::Equals", [a, b])) => {
                    self.fact(Fact::Equality(node), node.position, probe, &|probe| self.equals(a, b, probe))
                }
                Some((name @ ("Fn::And" | "Fn::Or"), operands)) | Some((name @ "Fn::Not", operands @ [_])) => {
                    self.logic(name, operands, probe)
                }
                _ => self.plain_truth(node, probe),
            }
        })
    }

    fn plain_truth(&self, node: &Node, probe: &Probe) -> Evaluated {
        let value = self.settled(self.value(node, probe)?, probe);
        Ok(if value.as_truth().is_some() { value } else { Opaque::call("Condition", &[value], None).into() })
    }

    fn logic(&self, name: &str, operands: &[Node], probe: &Probe) -> Evaluated {
        // A false operand settles And and Not, and a true one Or, whatever else is undecided.
        let (decisive, settled) = (name == "Fn::Or", name != "Fn::And");
        let mut undecided = Vec::new();
        for operand in operands {
            let truth = self.test(operand, probe)?;
            match truth.as_truth() {
                Some(truth) if truth == decisive => return Ok(settled.into()),
                Some(_) => {}
                None => undecided.push(truth),
            }
        }
        Ok(if undecided.is_empty() { (!settled).into() } else { Opaque::call(name, &undecided, None).into() })
    }

    fn equals(&self, a: &Node, b: &Node, probe: &Probe) -> Evaluated {
        let values = [self.value(a, probe)?, self.value(b, probe)?];
        let values = values.map(|value| value.as_doubtful_text().map(Value::from).unwrap_or(value));
        Ok(match (Comparer { fleet: self.fleet, probe, purpose: Purpose::Condition }).compare(&values[0], &values[1]) {
            Sameness::Same => true.into(),
            Sameness::Different => false.into(),
            Sameness::Unsure(doubt) => Opaque::call("Fn::Equals", &values, Some(doubt)).into(),
        })
    }

    /// The text with the cell's symbols filled in, if that leaves nothing unknown or secret.
    pub fn known_text(&self, value: &Value, probe: &Probe) -> Option<String> {
        match value.as_doubtful_text() {
            Some(text) => Some(text.to_owned()),
            None => value.as_pieces()?.iter().map(|piece| self.fleet.known(piece, probe)).collect(),
        }
    }

    /// [`Evaluator::known_text`] if there is one, and otherwise the value as it is.
    pub fn settled(&self, value: Value, probe: &Probe) -> Value {
        self.known_text(&value, probe).map_or(value, |text| text.as_str().into())
    }
}

/// Copies are what lets a small template grow without bound, so each is paid for.
pub fn copy(value: &Value, position: Position, probe: &Probe) -> Evaluated {
    probe.spend(value.size(), position)?;
    Ok(value.clone())
}

pub fn is_unexpanded(key: &str) -> bool {
    key == INLINE_MACRO || key.starts_with(LOOP_PREFIX)
}

/// What a macro, or a loop over an unknown collection, makes of `input`.
pub fn unexpanded(key: &str, input: Value) -> Value {
    let doubt = if key == INLINE_MACRO {
        DoubtKind::DriftsWithStack.because("a macro (Fn::Transform) is run by AWS")
    } else {
        DoubtKind::Broken.because(format!("the collection of {key} is not known"))
    };
    let mut opaque = Opaque { may_vanish: true, ..Opaque::call(key, &[input], Some(doubt.clone())) };
    // Inside an unexpanded loop its identifier looks undefined, which is no fault.
    if opaque.doubt.kind == DoubtKind::Broken {
        opaque.doubt = DoubtKind::Concealed.because(doubt.reason);
    }
    opaque.into()
}

fn circular(fact: &Fact, position: Position) -> TemplateError {
    let subject = match fact {
        Fact::Condition(name) => format!("condition `{}`", name.escape_debug()),
        _ => "this expression".to_owned(),
    };
    TemplateError::new(position, format!("{subject} depends on itself"), "remove one of the references in the cycle")
}
