//! What every command is given: where the manifest is, and the way to AWS or to the sandbox.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use stackfleet_aws::{Aws, Connection, StaticCredentials};
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::CallAs;
use stackfleet_engine::Host;
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_sim::{Simulator, access_key_for};
use stackfleet_view::DrawnFrom;

use crate::args::Global;
use crate::files;

const MANIFEST_NAME: &str = "stackfleet.yaml";
const SANDBOX_CACHE: &str = "sandbox-cache";

pub struct Context {
    pub flags: Global,
    manifest_path: PathBuf,
    sandbox: OnceLock<Simulator>,
}

/// A path that does not exist yet is a folder if it ends with a separator or has no extension.
fn is_folder(path: &Path) -> bool {
    let reads_as_one = path.extension().is_none() || path.to_string_lossy().ends_with(std::path::is_separator);
    path.is_dir() || (reads_as_one && path.symlink_metadata().is_err())
}

impl Context {
    pub fn new(flags: Global) -> Self {
        let manifest_path = match &flags.file {
            Some(folder) if is_folder(folder) => folder.join(MANIFEST_NAME),
            Some(file) => file.clone(),
            None => MANIFEST_NAME.into(),
        };
        Self { flags, manifest_path, sandbox: OnceLock::new() }
    }

    /// The file need not exist.
    pub fn manifest_path(&self) -> &Path {
        &self.manifest_path
    }

    /// The manifest's folder.
    pub fn directory(&self) -> &Path {
        self.manifest_path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Whether `-f` names a manifest, or the usual one is there.
    pub fn has_manifest(&self) -> bool {
        self.flags.file.is_some() || self.manifest_path.exists()
    }

    pub fn drawn_from(&self) -> DrawnFrom {
        if self.flags.sandbox { DrawnFrom::Sandbox } else { DrawnFrom::Aws }
    }

    /// Connects with the global flags laid over `connection`.
    pub async fn connect(&self, mut connection: Connection) -> Result<SharedCloud, Problems> {
        connection.profile = self.flags.profile.clone().or(connection.profile);
        connection.region = self.flags.admin_region.clone().or(connection.region);
        connection.call_as = self.flags.call_as.map_or(connection.call_as, CallAs::from);
        if self.flags.sandbox {
            connection = self.sandbox_connection(connection)?;
        }
        Ok(Arc::new(Aws::connect(connection).await?))
    }

    /// Keeps only the region and `call_as`, so that no credential or endpoint of the user's plays a part.
    fn sandbox_connection(&self, Connection { region, call_as, .. }: Connection) -> Result<Connection, Problem> {
        let sandbox = self.open_sandbox()?;
        let account = match call_as {
            CallAs::Own => sandbox.administrator(),
            CallAs::DelegatedAdmin => sandbox.delegate(),
        };
        Ok(Connection {
            region: Some(region.map_or_else(|| sandbox.home_region().parse(), Ok)?),
            call_as,
            credentials: Some(StaticCredentials {
                access_key_id: access_key_for(&account),
                secret_access_key: "sandbox".into(),
                session_token: None,
            }),
            http_client: Some(sandbox.http_client()),
            ..Connection::default()
        })
    }

    fn open_sandbox(&self) -> Result<&Simulator, Problem> {
        if let Some(open) = self.sandbox.get() {
            return Ok(open);
        }
        let folder = self.sandbox_folder()?;
        let simulator = Simulator::open_sandbox(&folder).map_err(|error| Problem::new(error.to_string()))?;
        Ok(self.sandbox.get_or_init(|| simulator))
    }

    pub fn sandbox_folder(&self) -> Result<PathBuf, Problem> {
        self.private_folder().map_err(|error| {
            Problem::new(format!("cannot create .stackfleet in {}: {error}", self.directory().display()))
                .hint("the sandbox is kept beside the manifest: copy the project to a folder that you can write to")
        })
    }

    /// A new copy has the ids of the one before it, and what was cached of that may not hold.
    pub fn forget_sandbox_cache(&self) -> Result<(), Problem> {
        let cache = self.sandbox_folder()?.join(SANDBOX_CACHE);
        match std::fs::remove_dir_all(&cache) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Problem::new(format!("cannot remove {}: {error}", cache.display())).hint("remove it by hand"))
            }
            _ => Ok(()),
        }
    }

    pub fn save_sandbox(&self) -> Result<(), Problem> {
        self.sandbox.get().map_or(Ok(()), Simulator::save).map_err(|error| Problem::new(error.to_string()))
    }

    /// The engine's clock and cache. Call it after [`Self::connect`].
    pub fn host(&self) -> Host {
        let mut host = Host::default();
        if let Some(simulator) = self.sandbox.get().cloned() {
            host.clock = Arc::new(move || simulator.now());
        }
        // Without a project, or in a read-only checkout, the cache stays in memory.
        if self.manifest_path.is_file() {
            let name = if self.flags.sandbox { SANDBOX_CACHE } else { "cache" };
            host.cache_dir = self.private_folder().ok().map(|folder| folder.join(name));
        }
        host
    }

    /// `.stackfleet/`, which tells git to ignore it.
    fn private_folder(&self) -> io::Result<PathBuf> {
        let folder = self.directory().join(".stackfleet");
        let ignore = folder.join(".gitignore");
        if !ignore.exists() {
            // Another run may have made it meanwhile.
            files::create(&ignore, b"*\n").or_else(|error| if ignore.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(folder)
    }
}
