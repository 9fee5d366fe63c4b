//! Where scripts/tools puts things. A missing tool fails the test.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub fn repository_root() -> PathBuf {
    // Cargo sets it for the crate under test. The compiled-in value would be wrong in a copied target directory.
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).ancestors().nth(2).expect("crates are two levels below the root").to_owned()
}

fn tools_directory() -> PathBuf {
    let chosen = std::env::var_os("STACKFLEET_TOOLS").filter(|path| !path.is_empty());
    repository_root().join(chosen.unwrap_or_else(|| ".tools".into()))
}

fn program_directories() -> [PathBuf; 3] {
    ["venv/bin", "conda/bin", "bin"].map(|directory| tools_directory().join(directory))
}

/// A PATH with the installed tools first.
pub fn search_path() -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths(program_directories().into_iter().chain(std::env::split_paths(&inherited)))
        .expect("the tools' directory has no colon in its path")
}

/// Such as `python`, `terraform`, `tofu`, `ansible-playbook`, `cfn-lint`, `chromium` or `node`.
pub fn tool(name: &str) -> PathBuf {
    // Node is installed only where the machine has none; everything else must be the pinned version.
    let directories = match name {
        "node" => std::env::split_paths(&search_path()).collect(),
        _ => program_directories().to_vec(),
    };
    directories
        .into_iter()
        .map(|directory| directory.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| missing(name))
}

/// For `NODE_PATH`.
pub fn node_modules() -> PathBuf {
    Some(tools_directory().join("node/node_modules"))
        .filter(|path| path.is_dir())
        .unwrap_or_else(|| missing("node_modules"))
}

/// A filesystem mirror that holds hashicorp/aws, under `registry.terraform.io`.
pub fn aws_provider_mirror() -> PathBuf {
    Some(tools_directory().join("conda/plugins"))
        .filter(|path| path.is_dir())
        .unwrap_or_else(|| missing("hashicorp/aws"))
}

fn missing(name: &str) -> ! {
    panic!("{name} is not installed in {}: run scripts/test", tools_directory().display())
}
