//! The names that stacks have: those of their resources, their exports, and the buckets that their code is in.
//!
//! 200 resources over 100,000 cells have 20 million, so a name stays a pattern for a whole class of cells.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use stackfleet_document::Node;

use super::shape::{Shape, families};
use super::{plain_entries, resource_subject};
use crate::naming::{Naming, Reach};
use crate::preview::cells::PreviewCells;
use crate::preview::classes::Probe;
use crate::preview::evaluate::Evaluator;
use crate::preview::nested::NestedStack;
use crate::preview::value::{Piece, Place, Value, dynamic_reference, joined};
use crate::syntax::field;
use crate::template::type_of;
use crate::{Certainty, TemplateError};

/// A type, and where it names the bucket of its code, which must be in the resource's own region.
const CODE_BUCKETS: [(&str, &str); 4] = [
    ("AWS::Lambda::Function", "Code/S3Bucket"),
    ("AWS::Lambda::LayerVersion", "Content/S3Bucket"),
    ("AWS::Serverless::Function", "CodeUri/Bucket"),
    ("AWS::Serverless::LayerVersion", "ContentUri/Bucket"),
];

/// One name of one resource or output, in the cells where it follows one pattern. It holds no hidden value.
#[derive(Clone, Debug)]
pub struct Name {
    pub(super) bearer: Arc<Bearer>,
    pub(super) parts: Vec<Part>,
    pub(super) shape: Shape,
    pub(super) sites: Arc<[Site]>,
    is_retained: bool,
}

#[derive(Clone, Debug)]
pub struct Bearer {
    pub subject: String,
    pub kind: Kind,
    /// Where the name is written.
    pub property: String,
    pub certainty: Certainty,
}

/// Names of different kinds never meet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// By type.
    Resource(String, Reach),
    Export,
    CodeBucket,
}

impl Kind {
    pub fn reach(&self) -> Reach {
        match self {
            Self::Resource(_, reach) => *reach,
            Self::Export => Reach::Region,
            Self::CodeBucket => Reach::Partition,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Part {
    Text(String),
    Account,
    Region,
    /// A parameter, and its value in each group of cells.
    Setting(String, Arc<[Option<String>]>),
}

#[derive(Debug)]
pub struct Site {
    pub account: Arc<str>,
    pub region: Arc<str>,
    pub group: usize,
}

impl Name {
    /// Whether the resource, and so the name, outlives its stack.
    pub fn is_retained(&self) -> bool {
        self.is_retained
    }

    /// Those of `taken` that name something that a stack makes, and are unlike all of `held`.
    pub fn new_among<'n>(taken: impl IntoIterator<Item = &'n Self>, held: &[&Self]) -> Vec<&'n Self> {
        let taken = Vec::from_iter(taken.into_iter().filter(|name| name.bearer.kind != Kind::CodeBucket));
        let family_of = families(taken.iter().copied().chain(held.iter().copied()).map(|name| &name.shape));
        let known: HashSet<_> = held.iter().map(|name| (&name.bearer.kind, family_of[&name.shape])).collect();
        taken.iter().copied().filter(|name| !known.contains(&(&name.bearer.kind, family_of[&name.shape]))).collect()
    }

    /// Each account and region that has it.
    pub fn cells(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sites.iter().map(|site| (&*site.account, &*site.region))
    }

    pub(super) fn inside(self, stack: &NestedStack<'_>) -> Self {
        let bearer = Bearer { subject: stack.subject(&self.bearer.subject), ..Bearer::clone(&self.bearer) };
        Self { bearer: Arc::new(bearer), ..self }
    }

    /// As it is compared.
    pub(super) fn at(&self, site: &Site) -> String {
        let name = String::from_iter(self.parts.iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Account => &*site.account,
            Part::Region => &*site.region,
            Part::Setting(_, values) => values[site.group].as_deref().unwrap_or_default(),
        }));
        if self.ignores_case() { name.to_lowercase() } else { name }
    }

    pub(super) fn ignores_case(&self) -> bool {
        matches!(&self.bearer.kind, Kind::Resource(name, _) if name.starts_with("AWS::IAM::"))
    }

    pub(super) fn shown(&self) -> String {
        String::from_iter(self.parts.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Account => format!("${{{}}}", Place::Account.name()),
            Part::Region => format!("${{{}}}", Place::Region.name()),
            Part::Setting(name, _) => format!("${{{name}}}"),
        }))
    }
}

/// A name that cannot be known, or that is hidden, is left out.
pub fn gather(side: &Evaluator<'_>) -> Result<Vec<Name>, TemplateError> {
    let mut gatherer = Gatherer { side, names: Vec::new(), sites: HashMap::new(), settings: HashMap::new() };
    for resource in plain_entries(side, "Resources") {
        let node = &resource.value;
        let Some(resource_type) = type_of(node) else { continue };
        let bearer =
            |kind, property, certainty| Bearer { subject: resource_subject(resource), kind, property, certainty };
        if let Some(naming) = Naming::of(resource_type) {
            let kind = Kind::Resource(resource_type.to_owned(), naming.reach);
            gatherer.add(node, bearer(kind, naming.property(), naming.certainty), |probe| {
                chosen_name(side, node, &naming, probe)
            })?;
        }
        if let Some((_, path)) = CODE_BUCKETS.iter().find(|(listed, _)| *listed == resource_type) {
            gatherer.add(node, bearer(Kind::CodeBucket, path.replace('/', "."), Certainty::Proved), |probe| {
                code_bucket(side, node, path, probe)
            })?;
        }
    }
    for output in plain_entries(side, "Outputs").filter(|output| field(&output.value, "Export").is_some()) {
        let (subject, property) = (format!("output {}", output.key), "Export.Name".to_owned());
        let bearer = Bearer { subject, kind: Kind::Export, property, certainty: Certainty::Proved };
        gatherer.add(&output.value, bearer, |probe| side.value_at(&output.value, "Export/Name", probe))?;
    }
    Ok(gatherer.names)
}

/// Such as `jobs`, or `web in main` for a service of a cluster.
fn chosen_name(side: &Evaluator<'_>, resource: &Node, naming: &Naming, probe: &Probe) -> Result<Value, TemplateError> {
    let mut pieces = Vec::new();
    for path in naming.paths() {
        match side.property(resource, path, probe)? {
            Value::Absent if naming.within == Some(path) => {}
            Value::Text(text) if !text.is_empty() => {
                let joint = if naming.within == Some(path) { " in " } else { " " };
                pieces.extend((!pieces.is_empty()).then(|| Piece::Literal(joint.to_owned())).into_iter().chain(text));
            }
            _ => return Ok(Value::Absent),
        }
    }
    Ok(Value::concat(pieces))
}

/// The Serverless types also take `s3://bucket/key` in place of the map.
fn code_bucket(side: &Evaluator<'_>, resource: &Node, path: &str, probe: &Probe) -> Result<Value, TemplateError> {
    if let Some((uri, "Bucket")) = path.split_once('/')
        && let Some(uri) = side.property(resource, uri, probe)?.as_literal()
    {
        return Ok(uri
            .strip_prefix("s3://")
            .and_then(|rest| rest.split('/').next())
            .map_or(Value::Absent, Value::from));
    }
    side.property(resource, path, probe)
}

struct Gatherer<'a> {
    side: &'a Evaluator<'a>,
    names: Vec<Name>,
    /// Of each class of each division. Names that share theirs are compared only once.
    sites: HashMap<usize, Vec<Arc<[Site]>>>,
    settings: HashMap<String, Arc<[Option<String>]>>,
}

impl Gatherer<'_> {
    fn add(
        &mut self,
        declaration: &Node,
        bearer: Bearer,
        name: impl Fn(&Probe) -> Result<Value, TemplateError>,
    ) -> Result<(), TemplateError> {
        let (side, bearer) = (self.side, Arc::new(bearer));
        let names = side.fleet.classes.evaluate(|probe| {
            if side.is_present(declaration, probe)? != Some(true) {
                return Ok(None);
            }
            let Some(pattern) = pattern(side.fleet, &name(probe)?, probe) else { return Ok(None) };
            let policy = side.settled(side.value_at(declaration, "DeletionPolicy", probe)?, probe);
            Ok::<_, TemplateError>(Some((pattern, policy.as_literal().is_some_and(|name| name.starts_with("Retain")))))
        })?;
        for (class, found) in names.values().iter().enumerate() {
            let Some((pattern, is_retained)) = found else { continue };
            let parts: Vec<Part> = pattern.iter().filter_map(|piece| self.part(piece)).collect();
            let by_class = self.sites.entry(names.class_id(class).0);
            let sites = by_class.or_insert_with(|| sites(side.fleet, names.classes()))[class].clone();
            let shape = Shape::of(&parts);
            self.names.push(Name { bearer: bearer.clone(), parts, shape, sites, is_retained: *is_retained });
        }
        Ok(())
    }

    fn part(&mut self, piece: &Piece) -> Option<Part> {
        let input = self.side.fleet.input;
        Some(match piece {
            Piece::Literal(text) => Part::Text(text.clone()),
            Piece::Place(Place::Account) => Part::Account,
            Piece::Place(Place::Region) => Part::Region,
            Piece::Setting(name) => {
                let values = (0..input.groups.len()).map(|group| input.steady_value(group, name).map(str::to_owned));
                Part::Setting(
                    name.clone(),
                    self.settings.entry(name.clone()).or_insert_with(|| values.collect()).clone(),
                )
            }
            _ => return None,
        })
    }
}

/// The name with no symbols but those of a [`Part`].
fn pattern(fleet: &PreviewCells<'_>, name: &Value, probe: &Probe) -> Option<Vec<Piece>> {
    let pieces = name.as_pieces().filter(|pieces| !pieces.is_empty() && dynamic_reference(pieces).is_none())?;
    let piece = |piece: &Piece| match piece {
        Piece::Place(Place::Account | Place::Region) | Piece::Setting(_) => Some(piece.clone()),
        _ => fleet.known(piece, probe).map(Piece::Literal),
    };
    pieces.iter().map(piece).collect::<Option<Vec<_>>>().map(joined)
}

fn sites(fleet: &PreviewCells<'_>, class_of_cell: impl Iterator<Item = usize>) -> Vec<Arc<[Site]>> {
    let mut texts: HashMap<&str, Arc<str>> = HashMap::new();
    let mut shared = |text| texts.entry(text).or_insert_with(|| text.into()).clone();
    let mut by_class: Vec<Vec<Site>> = Vec::new();
    for (cell, class) in fleet.cells.iter().zip(class_of_cell) {
        by_class.resize_with(by_class.len().max(class + 1), Vec::new);
        by_class[class].push(Site { account: shared(cell.account), region: shared(cell.region), group: cell.group });
    }
    by_class.into_iter().map(Arc::from).collect()
}
