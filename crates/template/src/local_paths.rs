//! The places where a template names a local file or folder, as `aws cloudformation package` knows them.

use stackfleet_document::{Entry, Node};

use crate::syntax::{INLINE_MACRO, field, one_or_many, walk};
use crate::template::{NESTED_STACK, type_of};
use crate::{Position, Template};

/// What is made of the file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Packaging {
    /// Always a zip, within Lambda's limit.
    LambdaCode,
    /// Always a zip.
    Zip,
    /// A file goes as it is, and a folder as a zip.
    AsItIs,
    /// A file that `AWS::Include` reads.
    Snippet,
    /// A nested stack's template, which may have local paths of its own.
    Template,
    /// The template of an `AWS::Serverless::Application`.
    Application,
}

/// How the property names an object in S3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// A map, with these keys for the bucket and the object.
    Map(&'static str, &'static str),
    S3Url,
    HttpsUrl,
}

const S3_MAP: Form = Form::Map("S3Bucket", "S3Key");
const PLAIN_MAP: Form = Form::Map("Bucket", "Key");

#[rustfmt::skip]
const PROPERTIES: [(&str, &str, Packaging, Form); 18] = [
    ("AWS::ApiGateway::RestApi", "BodyS3Location", Packaging::AsItIs, PLAIN_MAP),
    ("AWS::AppSync::FunctionConfiguration", "RequestMappingTemplateS3Location", Packaging::AsItIs, Form::S3Url),
    ("AWS::AppSync::FunctionConfiguration", "ResponseMappingTemplateS3Location", Packaging::AsItIs, Form::S3Url),
    ("AWS::AppSync::GraphQLSchema", "DefinitionS3Location", Packaging::AsItIs, Form::S3Url),
    ("AWS::AppSync::Resolver", "RequestMappingTemplateS3Location", Packaging::AsItIs, Form::S3Url),
    ("AWS::AppSync::Resolver", "ResponseMappingTemplateS3Location", Packaging::AsItIs, Form::S3Url),
    (NESTED_STACK, "TemplateURL", Packaging::Template, Form::HttpsUrl),
    ("AWS::CodeCommit::Repository", "Code.S3", Packaging::Zip, PLAIN_MAP),
    ("AWS::ElasticBeanstalk::ApplicationVersion", "SourceBundle", Packaging::AsItIs, S3_MAP),
    ("AWS::Glue::Job", "Command.ScriptLocation", Packaging::AsItIs, Form::S3Url),
    ("AWS::Lambda::Function", "Code", Packaging::LambdaCode, S3_MAP),
    ("AWS::Lambda::LayerVersion", "Content", Packaging::LambdaCode, S3_MAP),
    ("AWS::Serverless::Api", "DefinitionUri", Packaging::AsItIs, PLAIN_MAP),
    ("AWS::Serverless::Application", "Location", Packaging::Application, Form::HttpsUrl),
    ("AWS::Serverless::Function", "CodeUri", Packaging::LambdaCode, PLAIN_MAP),
    ("AWS::Serverless::LayerVersion", "ContentUri", Packaging::LambdaCode, PLAIN_MAP),
    ("AWS::Serverless::StateMachine", "DefinitionUri", Packaging::AsItIs, PLAIN_MAP),
    ("AWS::StepFunctions::StateMachine", "DefinitionS3Location", Packaging::AsItIs, PLAIN_MAP),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalPath {
    /// Such as `AWS::Lambda::Function Notifier`.
    pub subject: String,
    pub property: &'static str,
    /// As it is written, relative to the template.
    pub path: String,
    pub position: Position,
    pub packaging: Packaging,
    pub(crate) form: Form,
    /// The logical id, unless the path stands outside any resource.
    pub(crate) resource: Option<String>,
}

impl LocalPath {
    /// `None` for anything but plain text that is no address.
    fn at(
        holder: &Node,
        subject: String,
        (property, packaging, form): (&'static str, Packaging, Form),
    ) -> Option<Self> {
        let node = property.split('.').try_fold(holder, field)?;
        let path =
            node.as_str().filter(|text| !text.is_empty() && !text.contains("://") && !text.contains("{{resolve:"));
        let (path, position) = (path?.to_owned(), node.position);
        Some(Self { subject, property, path, position, packaging, form, resource: None })
    }

    fn of_resource(Entry { key, value, .. }: &Entry) -> impl Iterator<Item = Self> {
        let listed = PROPERTIES.iter().filter(|(kind, ..)| type_of(value) == Some(kind));
        listed.filter_map(move |&(kind, property, packaging, form)| {
            let found = Self::at(field(value, "Properties")?, format!("{kind} {key}"), (property, packaging, form))?;
            Some(Self { resource: Some(key.to_string()), ..found })
        })
    }

    fn of_macro(call: &Node) -> Option<Self> {
        let name = field(call, "Name")?.as_str().filter(|name| *name == "AWS::Include")?;
        Self::at(field(call, "Parameters")?, name.to_owned(), ("Location", Packaging::Snippet, Form::S3Url))
    }
}

impl Template {
    /// In the order of the text.
    pub fn local_paths(&self) -> Vec<LocalPath> {
        let mut found = Vec::from_iter(self.resources().into_iter().flat_map(LocalPath::of_resource));
        let for_all_functions = ("Function.CodeUri", Packaging::LambdaCode, PLAIN_MAP);
        found
            .extend(field(&self.root, "Globals").and_then(|it| LocalPath::at(it, "Globals".into(), for_all_functions)));
        if self.uses_transform() {
            let mut calls = Vec::from_iter(field(&self.root, "Transform"));
            walk(&self.root, &mut |entry| calls.extend((&*entry.key == INLINE_MACRO).then_some(&entry.value)));
            found.extend(calls.into_iter().flat_map(one_or_many).filter_map(LocalPath::of_macro));
        }
        found.sort_by_key(|found| found.position);
        found
    }
}
