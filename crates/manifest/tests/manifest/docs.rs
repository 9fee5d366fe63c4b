use std::fs;
use std::path::{Path, PathBuf};

use stackfleet_manifest::{Inputs, reference_markdown};

use crate::support::*;

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)
}

#[test]
fn the_reference_page_is_fresh() {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(page("reference/manifest.md"), reference_markdown()).unwrap();
    }
    let is_fresh = fs::read_to_string(page("reference/manifest.md")).unwrap() == reference_markdown();
    assert!(is_fresh, "docs/reference/manifest.md is stale: run this test with UPDATE_DOCS=1");
}

#[test]
fn the_manifests_in_the_docs_load() {
    let project = Project::new();
    for name in ["templates/key.yaml", "templates/audit-role.yaml"] {
        project.write(name, fs::read(fixture("v1").join(name)).unwrap());
    }
    for name in ["reference/manifest.md", "concepts/values.md", "guides/ecs.md", "guides/import.md"] {
        let text = fs::read_to_string(page(name)).unwrap();
        let examples: Vec<_> = text.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
        assert!(!examples.is_empty(), "{name}");
        for example in examples {
            project
                .draft(example, &Inputs::default())
                .unwrap_or_else(|problems| panic!("{name}:\n{example}\n{problems}"));
        }
    }
}
