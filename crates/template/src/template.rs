//! A parsed template, and what can be said of it without evaluating it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};
use stackfleet_document::{Decoded, Entry, Node};

use crate::echo::garbled;
use crate::syntax::{self, Fingerprint, INLINE_MACRO, LOOP_PREFIX, field, function, one_or_many, same, section, walk};
use crate::{Parameter, Remark, RemarkKind, TemplateError, reading, remarks};

pub(crate) const NESTED_STACK: &str = "AWS::CloudFormation::Stack";
const LANGUAGE_EXTENSIONS: &str = "AWS::LanguageExtensions";
const IAM: &str = "CAPABILITY_IAM";
const NAMED_IAM: &str = "CAPABILITY_NAMED_IAM";
const AUTO_EXPAND: &str = "CAPABILITY_AUTO_EXPAND";

/// Many sets may share one, so whatever takes a walk of the whole is worked out once.
#[derive(Clone)]
pub struct Template {
    body: Arc<str>,
    body_digest: OnceLock<String>,
    file: Option<String>,
    digest: String,
    pub(crate) meaning: Fingerprint,
    parameters: BTreeMap<String, Parameter>,
    remarks: Vec<Remark>,
    uses_transform: bool,
    has_nested_stacks: bool,
    pub(crate) has_loop: bool,
    required_capabilities: BTreeSet<&'static str>,
    /// Normalized: see [`syntax`].
    pub(crate) typed: Node,
    /// The same as CloudFormation reads it: see [`reading`].
    pub(crate) root: Node,
    /// Kept here for the preview, which makes it.
    pub(crate) outline: OnceLock<Node>,
    /// The packaged nested templates that are known, by their keys.
    pub(crate) children: BTreeMap<String, Arc<Self>>,
}

impl Template {
    pub fn parse(body: &str) -> Result<Self, TemplateError> {
        let (document, repeats) = stackfleet_document::parse_with_repeats(body)?;
        let mut template = Self::new(body.into(), syntax::normalize(&document)?)?;
        let bare_values = remarks::bare_values(&template.typed, &template.parameters);
        template.remarks = remarks::repeated_keys(&repeats).chain(bare_values).collect();
        Ok(template)
    }

    /// [`Template::parse`] for a file or an object in S3, which its remarks will call `name`.
    pub fn from_file(name: impl ToString, contents: &Decoded) -> Result<Self, TemplateError> {
        let mut template = Self { file: Some(name.to_string()), ..Self::parse(&contents.text)? };
        let remark = |message| Remark { kind: RemarkKind::NotUnicode, position: None, message };
        template.remarks.splice(..0, contents.warning().map(remark));
        Ok(template)
    }

    /// For a preview only, since the body stays as it is.
    pub(crate) fn with_tree(&self, typed: Node) -> Result<Self, TemplateError> {
        Ok(Self { children: self.children.clone(), ..Self::new(self.body.clone(), typed)? })
    }

    /// For a text that was made from `original`, whose file is the one that its author can mend.
    pub(crate) fn in_place_of(self, original: &Self) -> Self {
        Self { file: original.file.clone(), remarks: original.remarks.clone(), ..self }
    }

    fn new(body: Arc<str>, typed: Node) -> Result<Self, TemplateError> {
        let root = reading::as_read(&typed);
        let mut template = Self {
            body,
            body_digest: OnceLock::new(),
            file: None,
            digest: hex::encode(syntax::fingerprint(&reading::as_digested(&typed))),
            meaning: syntax::fingerprint(&root),
            parameters: BTreeMap::new(),
            remarks: Vec::new(),
            uses_transform: false,
            has_nested_stacks: false,
            has_loop: syntax::has_loop(&root),
            outline: OnceLock::new(),
            children: BTreeMap::new(),
            required_capabilities: BTreeSet::new(),
            typed,
            root,
        };
        template.check_shape()?;
        for entry in section(&template.typed, "Parameters").iter().filter(|entry| &*entry.key != INLINE_MACRO) {
            template.parameters.insert(entry.key.to_string(), Parameter::parse(entry)?);
        }
        template.uses_transform = template.find_transform();
        template.has_nested_stacks = template.find_nested_stack();
        template.require_capabilities(template.find_capabilities());
        Ok(template)
    }

    fn check_shape(&self) -> Result<(), TemplateError> {
        if field(&self.root, "Resources").is_none_or(Node::is_null) {
            let hint = "a CloudFormation template is a map with a `Resources` key; check that this is the right file";
            return Err(TemplateError::new(self.root.position, "the template has no Resources", hint));
        }
        for name in ["Resources", "Parameters", "Conditions", "Mappings", "Outputs"] {
            if let Some(node) = field(&self.root, name).filter(|node| node.as_map().is_none() && !node.is_null()) {
                let message = format!("{name} must be a map, but is {}", node.kind());
                return Err(TemplateError::new(node.position, message, "write each entry as `Name:`, with no dash"));
            }
        }
        // A macro may take any shape as its input.
        let is_untyped =
            |entry: &&Entry| type_of(&entry.value).is_none() && field(&entry.value, INLINE_MACRO).is_none();
        if let Some(entry) = self.resources().into_iter().find(is_untyped).filter(|_| self.macros().is_empty()) {
            let message = format!("resource `{}` has no Type", entry.key.escape_debug());
            let hint = "add one, such as `Type: AWS::S3::Bucket`, or check the indentation";
            return Err(TemplateError::new(entry.key_position, message, hint));
        }
        Ok(())
    }

    /// The text as given.
    pub fn body(&self) -> &str {
        &self.body
    }

    /// [`Template::body`] for a caller that keeps it, with no copy.
    pub fn shared_body(&self) -> Arc<str> {
        self.body.clone()
    }

    /// Hex SHA-256 of the text's length and the text. It names the upload in saved plans, so it must not change.
    pub fn body_digest(&self) -> &str {
        self.body_digest.get_or_init(|| {
            let length = (self.body.len() as u64).to_be_bytes();
            hex::encode(Sha256::new().chain_update(length).chain_update(&*self.body).finalize())
        })
    }

    /// The name given to [`Template::from_file`].
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// Where CloudFormation will read something other than the author probably does.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// Hex SHA-256 of the meaning, for saved plans. Unlike [`Template::same_meaning`], it takes a bare `True` as typed.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    pub fn parameters(&self) -> &BTreeMap<String, Parameter> {
        &self.parameters
    }

    /// Outputs made by a loop appear as written, placeholder and all.
    pub fn output_names(&self) -> BTreeSet<&str> {
        declared(section(&self.root, "Outputs")).into_iter().map(|entry| &*entry.key).collect()
    }

    fn resource_types(&self) -> BTreeSet<&str> {
        self.resources().into_iter().filter_map(|entry| type_of(&entry.value)).collect()
    }

    pub(crate) fn resources(&self) -> Vec<&Entry> {
        declared(section(&self.root, "Resources"))
    }

    /// Whether there is a `Transform` section or an `Fn::Transform` anywhere.
    pub fn uses_transform(&self) -> bool {
        self.uses_transform
    }

    fn find_transform(&self) -> bool {
        let mut found = self.transforms().next().is_some();
        walk(&self.root, &mut |entry| found |= &*entry.key == INLINE_MACRO);
        found
    }

    fn transforms(&self) -> impl Iterator<Item = &str> {
        field(&self.root, "Transform").filter(|node| !node.is_null()).into_iter().flat_map(one_or_many).map(macro_name)
    }

    /// The macros that can rewrite any resource, and that only AWS can run.
    pub(crate) fn macros(&self) -> BTreeSet<&str> {
        let mut names: BTreeSet<_> = self.transforms().filter(|name| *name != LANGUAGE_EXTENSIONS).collect();
        let mut note = |entry| {
            let Entry { key, value, .. }: &Entry = entry;
            if &**key == INLINE_MACRO {
                names.extend(one_or_many(value).iter().map(macro_name));
            }
        };
        self.root.as_map().unwrap_or_default().iter().chain(section(&self.root, "Resources")).for_each(&mut note);
        for node in ["Parameters", "Mappings", "Conditions"].iter().filter_map(|name| field(&self.root, name)) {
            walk(node, &mut note);
        }
        names
    }

    pub fn has_resource_of_type(&self, kind: &str) -> bool {
        self.resource_types().contains(&kind)
    }

    pub fn has_nested_stacks(&self) -> bool {
        self.has_nested_stacks
    }

    fn find_nested_stack(&self) -> bool {
        self.resource_types().iter().any(|kind| matches!(*kind, NESTED_STACK | "AWS::Serverless::Application"))
    }

    /// What AWS demands. With named IAM resources that is `CAPABILITY_NAMED_IAM` alone, which covers `CAPABILITY_IAM`.
    pub fn required_capabilities(&self) -> BTreeSet<&'static str> {
        self.required_capabilities.clone()
    }

    fn find_capabilities(&self) -> BTreeSet<&'static str> {
        let for_iam = self.resources().into_iter().filter_map(|entry| iam_capability(&entry.value));
        for_iam.chain(self.uses_transform().then_some(AUTO_EXPAND)).collect()
    }

    pub(crate) fn require_capabilities(&mut self, more: BTreeSet<&'static str>) {
        self.required_capabilities.extend(more);
        if self.required_capabilities.contains(NAMED_IAM) {
            self.required_capabilities.remove(IAM);
        }
    }

    /// The required capabilities that `given` does not cover.
    pub fn missing_capabilities<S: AsRef<str>>(&self, given: impl IntoIterator<Item = S>) -> BTreeSet<&'static str> {
        let mut missing = self.required_capabilities();
        for capability in given {
            missing.remove(capability.as_ref());
            if capability.as_ref() == NAMED_IAM {
                missing.remove(IAM);
            }
        }
        missing
    }

    /// Format, tags, key order, comments and line ends make no difference; every value does, as CloudFormation reads
    /// it. So quotes matter around `010` or `no`, and not around `80` or `true`.
    pub fn same_meaning(&self, other: &Self) -> bool {
        self.meaning == other.meaning
    }

    /// [`Template::same_meaning`], allowing for AWS having turned our non-ASCII characters into `?`.
    pub fn matches_echo(&self, echoed: &Self) -> bool {
        let is_echoed =
            |body: String| *body == *echoed.body || Self::parse(&body).is_ok_and(|ours| ours.same_meaning(echoed));
        self.same_meaning(echoed) || garbled(&self.body).any(is_echoed)
    }

    /// [`Template::matches_echo`] for the text that AWS returned, which its `?`s may have made unreadable.
    pub fn matches_echo_text(&self, echoed: &str) -> bool {
        &*self.body == echoed
            || garbled(&self.body).any(|body| body == echoed)
            || Self::parse(echoed).is_ok_and(|echoed| self.matches_echo(&echoed))
    }

    /// Whether `echoed` matches only thanks to its `?`s, so that it may as well be the echo of other characters.
    pub fn may_hide_edit(&self, echoed: &Self) -> bool {
        !self.same_meaning(echoed) && self.matches_echo(echoed)
    }

    /// The top-level sections that differ, which explain an update that changes no resource.
    pub fn changed_sections(&self, old: &Self) -> Vec<String> {
        let names: BTreeSet<_> =
            [self, old].iter().filter_map(|side| side.root.as_map()).flatten().map(|entry| &*entry.key).collect();
        names
            .into_iter()
            .filter(|name| !same(field(&self.root, name), field(&old.root, name)))
            .map(str::to_owned)
            .collect()
    }

    /// The resources of both templates whose `DeletionPolicy` differs.
    pub fn deletion_policy_changes(&self, old: &Self) -> Vec<String> {
        let policy = |resource: &Node| {
            let default = || syntax::text(default_deletion_policy(resource), resource.position);
            field(resource, "DeletionPolicy").cloned().unwrap_or_else(default)
        };
        let before: BTreeMap<_, _> =
            old.resources().into_iter().map(|entry| (&entry.key, policy(&entry.value))).collect();
        let differs =
            |entry: &&Entry| before.get(&entry.key).is_some_and(|old| !same(Some(old), Some(&policy(&entry.value))));
        self.resources().into_iter().filter(differs).map(|entry| entry.key.to_string()).collect()
    }
}

/// Leaves out the body, which may hold the default of a NoEcho parameter.
impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Template").field("digest", &self.digest).finish_non_exhaustive()
    }
}

impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        self.body == other.body
    }
}

impl Eq for Template {}

/// The entries of a section, with those inside its loops.
fn declared(entries: &[Entry]) -> Vec<&Entry> {
    let mut found = Vec::new();
    for entry in entries.iter().filter(|entry| &*entry.key != INLINE_MACRO) {
        match entry.value.as_list() {
            Some([_, _, fragment]) if entry.key.starts_with(LOOP_PREFIX) => {
                found.extend(declared(fragment.as_map().unwrap_or_default()));
            }
            _ => found.push(entry),
        }
    }
    found
}

fn macro_name(node: &Node) -> &str {
    field(node, "Name").unwrap_or(node).as_str().unwrap_or(INLINE_MACRO)
}

pub(crate) fn type_of(resource: &Node) -> Option<&str> {
    field(resource, "Type")?.as_str()
}

fn has_property(resource: &Node, name: &str) -> bool {
    let is_no_value = |node| function(node).is_some_and(|(_, target)| target.as_str() == Some("AWS::NoValue"));
    field(resource, "Properties").and_then(|properties| field(properties, name)).is_some_and(|node| !is_no_value(node))
}

pub(crate) fn default_deletion_policy(resource: &Node) -> &'static str {
    match type_of(resource) {
        Some("AWS::RDS::DBCluster") => "Snapshot",
        Some("AWS::RDS::DBInstance") if !has_property(resource, "DBClusterIdentifier") => "Snapshot",
        _ => "Delete",
    }
}

fn iam_capability(resource: &Node) -> Option<&'static str> {
    let name_property = match type_of(resource)? {
        "AWS::IAM::Group" => "GroupName",
        "AWS::IAM::InstanceProfile" => "InstanceProfileName",
        "AWS::IAM::ManagedPolicy" => "ManagedPolicyName",
        "AWS::IAM::Role" => "RoleName",
        "AWS::IAM::User" => "UserName",
        "AWS::IAM::AccessKey" | "AWS::IAM::Policy" | "AWS::IAM::UserToGroupAddition" => return Some(IAM),
        // The Serverless transform writes a role for these unless they are given one.
        "AWS::Serverless::Function" | "AWS::Serverless::StateMachine" => {
            return (!has_property(resource, "Role")).then_some(IAM);
        }
        _ => return None,
    };
    Some(if has_property(resource, name_property) { NAMED_IAM } else { IAM })
}
