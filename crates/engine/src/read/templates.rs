//! Reading templates, from S3 and from live sets. Hundreds of sets may share one of a megabyte, so a run fetches each
//! address once and parses each text once.

use std::collections::HashMap;
use std::sync::Arc;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{SetSpec, TemplateSource};
use stackfleet_document::Decoded;
use stackfleet_template::Template;
use tokio::sync::Mutex;

use crate::cloud::Cloud;
use crate::once_each::OnceEach;

/// A little over AWS's own limit.
const MAX_TEMPLATE_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(crate) struct TemplateReader {
    by_url: OnceEach<String, Arc<Template>>,
    by_text: Mutex<HashMap<Arc<str>, Arc<Template>>>,
}

impl TemplateReader {
    pub async fn declared(&self, cloud: &dyn Cloud, spec: &SetSpec) -> Result<Option<Arc<Template>>, Problem> {
        match spec.ownership.definition.as_ref().map(|definition| &definition.template) {
            Some(TemplateSource::Body(template)) => Ok(Some(template.clone())),
            Some(TemplateSource::Url(url)) if !spec.is_absent() => {
                self.by_url.get(url.clone(), fetch(cloud, url)).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// `None` if the text cannot be read. `likely` is a template that the set may well have.
    pub async fn live(&self, text: &str, likely: Option<&Arc<Template>>) -> Option<Arc<Template>> {
        let mut parsed = self.by_text.lock().await;
        if let Some(known) = likely.filter(|likely| likely.body() == text).or_else(|| parsed.get(text)) {
            return Some(known.clone());
        }
        match Template::parse(text).map(Arc::new) {
            Ok(template) => Some(parsed.entry(template.shared_body()).or_insert(template).clone()),
            Err(_) => likely.filter(|likely| likely.matches_echo_text(text)).cloned(),
        }
    }
}

async fn fetch(cloud: &dyn Cloud, url: &str) -> Result<Arc<Template>, Problem> {
    let bytes = cloud.read_object(url, MAX_TEMPLATE_BYTES).await?;
    // A presigned address carries credentials in its query.
    let shown = url.split('?').next().unwrap_or_default();
    let template = Template::from_file(shown, &Decoded::new(&bytes))
        .map_err(|error| Problem::new(format!("the template {shown}, at {error}")).hint(error.hint))?;
    Ok(Arc::new(template))
}
