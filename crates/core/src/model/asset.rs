//! What a template's local paths have become: objects that each region's bucket must hold.

use std::path::PathBuf;
use std::sync::Arc;

use stackfleet_template::Template;

use super::ids::Region;

#[derive(Clone, Debug)]
pub struct Asset {
    /// It follows from the content, so an object that is there is the right one.
    pub key: String,
    /// The file or folder.
    pub source: PathBuf,
    pub content: AssetContent,
    /// A macro reads it, in the administrator's region.
    pub is_for_macro: bool,
}

#[derive(Clone, Debug)]
pub enum AssetContent {
    /// A zip of the folder, or of the one file.
    Zip,
    File,
    /// A nested template, with its own local paths replaced.
    Template(Arc<Template>),
}

pub fn asset_bucket(prefix: &str, region: &Region) -> String {
    format!("{prefix}-{region}")
}
