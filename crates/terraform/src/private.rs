//! A resource's private data in the state: a JSON object, with its version under a key of the resource's own.

use serde::de::DeserializeOwned;
use stackfleet_core::diagnostic::Problem;

use crate::plugin::Object;

/// `None` if there is no resource, or no data of its own.
pub fn read<T: DeserializeOwned>(resource: &Object, version_key: &str, newest: u32) -> Result<Option<T>, Problem> {
    // The create of a replacement is handed the private data of the resource that it replaces.
    if resource.value.is_null() || resource.private.is_empty() {
        return Ok(None);
    }
    let damaged = |error: serde_json::Error| {
        Problem::new(format!("the resource's private data in the state is damaged: {error}"))
            .hint("remove the resource from the state and import it; that changes no stack")
    };
    let json: serde_json::Value = serde_json::from_slice(&resource.private).map_err(damaged)?;
    match json.get(version_key) {
        // Left by the provider that the resource was moved from.
        None => Ok(None),
        Some(version) if (1..=newest).any(|known| *version == known) => serde_json::from_value(json).map_err(damaged),
        Some(version) => Err(Problem::new(format!(
            "the state has private data of version {version}, which this release cannot read"
        ))
        .hint("use the release of the provider that wrote it, or a later one")),
    }
}
