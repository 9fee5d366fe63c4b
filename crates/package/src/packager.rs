//! From a template with local paths to one that names objects, and those objects.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stackfleet_core::diagnostic::{Place, Problem, number};
use stackfleet_core::model::{Asset, AssetContent};
use stackfleet_document::Decoded;
use stackfleet_template::{Packaging, Position, Template, TemplateError};
use zip::ZipArchive;

use crate::contents::{ContentDigest, Limit, Member, members, unreadable};

/// The most that AWS takes, even from S3.
pub const MAX_TEMPLATE_BYTES: usize = 1024 * 1024;
const MAX_NESTING: usize = 10;
/// Counting a template again for each stack that has it. AWS allows 2,500 resources in them all.
const MAX_NESTED_STACKS: usize = 500;

#[derive(Clone, Debug)]
pub struct Packaged {
    pub template: Arc<Template>,
    /// Those of its nested templates too, each once.
    pub assets: Vec<Asset>,
    nested_stacks: usize,
}

impl Packaged {
    pub fn as_it_is(template: Arc<Template>) -> Self {
        Self { template, assets: Vec::new(), nested_stacks: 0 }
    }
}

/// Reads each file and folder once, however many templates name it.
pub struct Packager {
    bucket_prefix: String,
    files: BTreeMap<(PathBuf, Packaging), Asset>,
    nested: BTreeMap<PathBuf, Packaged>,
    /// The nested templates that are being packaged, outermost first.
    open: Vec<PathBuf>,
}

impl Packager {
    pub fn new(bucket_prefix: impl Into<String>) -> Self {
        Self { bucket_prefix: bucket_prefix.into(), files: BTreeMap::new(), nested: BTreeMap::new(), open: Vec::new() }
    }

    /// `path` is the template's file. One with no local path comes back as it is.
    pub fn package(&mut self, path: &Path, template: Arc<Template>) -> Result<Packaged, Problem> {
        let (mut keys, mut assets, mut children, mut nested_stacks) = (Vec::new(), BTreeMap::new(), Vec::new(), 0);
        for local in template.local_paths() {
            let at_path = |problem: Problem| problem.at(place(path, local.position));
            // A template written on Windows should work in a Linux pipeline.
            let source = path.parent().unwrap_or(Path::new("")).join(local.path.replace('\\', "/"));
            let source = PathBuf::from_iter(source.components());
            let asset = match local.packaging {
                Packaging::Application => Err(application()),
                Packaging::Template => self.nested_template(&source).map(|child| {
                    nested_stacks += 1 + child.nested_stacks;
                    assets.extend(child.assets.into_iter().map(|asset| (asset.key.clone(), asset)));
                    children.push(child.template.clone());
                    let (key, content) = (child.template.object_key(), AssetContent::Template(child.template));
                    Asset { key, source, content, is_for_macro: false }
                }),
                packaging => self.file_or_folder(source, packaging),
            };
            let asset = asset.map_err(at_path)?;
            if nested_stacks > MAX_NESTED_STACKS {
                let message = format!("the template has more than {MAX_NESTED_STACKS} nested stacks, at all depths");
                return Err(at_path(Problem::new(message).hint("split it over several sets")));
            }
            keys.push((local, asset.key.clone()));
            assets.insert(asset.key.clone(), asset);
        }
        if keys.is_empty() {
            return Ok(Packaged::as_it_is(template));
        }
        let packaged = template.packaged(&self.bucket_prefix, &keys).map_err(|error| located(path, error))?;
        let template = Arc::new(packaged.with_children(children));
        Ok(Packaged { template, assets: assets.into_values().collect(), nested_stacks })
    }

    fn nested_template(&mut self, source: &Path) -> Result<Packaged, Problem> {
        let identity = source.canonicalize().map_err(|error| unreadable(source, error))?;
        if let Some(known) = self.nested.get(&identity) {
            return Ok(known.clone());
        }
        if self.open.contains(&identity) {
            return Err(Problem::new(format!("{} is nested within itself", source.display())).hint("name another file"));
        }
        if self.open.len() == MAX_NESTING {
            let message = format!("stacks are nested more than {MAX_NESTING} deep");
            return Err(Problem::new(message).hint("move some of them up, into their parent's template"));
        }
        let contents = Decoded::read(source).map_err(|error| unreadable(source, error))?;
        if contents.text.len() > MAX_TEMPLATE_BYTES {
            let message =
                format!("{} has more than the {} bytes that AWS takes", source.display(), number(MAX_TEMPLATE_BYTES));
            return Err(Problem::new(message).hint("split it over several nested stacks"));
        }
        let template = Template::from_file(source.display(), &contents).map_err(|error| located(source, error))?;
        self.open.push(identity.clone());
        let packaged = self.package(source, Arc::new(template));
        self.open.pop();
        Ok(self.nested.entry(identity).or_insert(packaged?).clone())
    }

    fn file_or_folder(&mut self, source: PathBuf, packaging: Packaging) -> Result<Asset, Problem> {
        let entry = (source, packaging);
        if let Some(known) = self.files.get(&entry) {
            return Ok(known.clone());
        }
        let asset = asset(&entry.0, packaging)?;
        Ok(self.files.entry(entry).or_insert(asset).clone())
    }
}

fn asset(source: &Path, packaging: Packaging) -> Result<Asset, Problem> {
    let limit = if packaging == Packaging::LambdaCode { Limit::LAMBDA } else { Limit::UPLOAD };
    let extension = source.extension().and_then(|it| it.to_str()).unwrap_or_default().to_ascii_lowercase();
    let must_be_zip = matches!(packaging, Packaging::LambdaCode | Packaging::Zip);
    let is_zipped = matches!(extension.as_str(), "zip" | "jar");

    let (content, members, extension) = if source.is_dir() || (must_be_zip && !is_zipped) {
        (AssetContent::Zip, members(source, limit)?, "zip")
    } else {
        let file = Member::bare(source)?;
        limit.check(source, file.bytes)?;
        if must_be_zip {
            limit.check(source, unzipped_bytes(source)?)?;
        }
        // Some services go by it. It stands in a template, so it must be plain.
        let is_plain = !extension.is_empty() && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (AssetContent::File, vec![file], if is_plain { &extension } else { "bin" })
    };
    let key = format!("stackfleet/{}.{extension}", ContentDigest::of(&members)?);
    Ok(Asset { key, source: source.to_owned(), content, is_for_macro: packaging == Packaging::Snippet })
}

fn unzipped_bytes(path: &Path) -> Result<u64, Problem> {
    let damaged = |error| {
        Problem::new(format!("{} cannot be read as a zip: {error}", path.display()))
            .hint("build it again, or name the folder that it is made from")
    };
    let file = File::open(path).map_err(|error| unreadable(path, error))?;
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut bytes = 0u64;
    for index in 0..archive.len() {
        bytes = bytes.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    Ok(bytes)
}

/// The Serverless transform takes only fixed text there, and so cannot name each region's bucket.
fn application() -> Problem {
    Problem::new("a local AWS::Serverless::Application cannot be packaged for several regions")
        .hint("make it an AWS::CloudFormation::Stack, with the path as its TemplateURL")
}

fn place(path: &Path, position: Position) -> Place {
    Place::position(path.display(), position.line, position.column)
}

fn located(path: &Path, error: TemplateError) -> Problem {
    Problem::new(error.message).hint(error.hint).at(place(path, error.position))
}
