//! A simulator that lives in a file between runs.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::clock::{Clock, wall_clock};
use crate::stacksets::model::StackSet;
use crate::stacksets::operation::{Event, Operation, Step, Work};
use crate::world::{State, Store, World};
use crate::{Sample, Simulator};

const FORMAT_VERSION: u64 = 1;
const FILE_NAME: &str = "sandbox.json";
/// A file of its own, since saving replaces the other one.
const LOCK_NAME: &str = "sandbox.lock";

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("another stackfleet process is using the sandbox in {}; wait for it to end", .directory.display())]
    InUse { directory: PathBuf },
    #[error("the sandbox file {} is damaged ({reason}); delete it to start a new sandbox", .path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error(
        "the sandbox file {} has format version {version}, and this stackfleet reads up to {FORMAT_VERSION}; \
         upgrade stackfleet, or delete the file to start a new sandbox",
        .path.display()
    )]
    TooNew { path: PathBuf, version: u64 },
    #[error("cannot {verb} {}: {error}", .path.display())]
    Io { verb: &'static str, path: PathBuf, error: io::Error },
}

fn failed(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> SandboxError {
    move |error| SandboxError::Io { verb, path: path.to_owned(), error }
}

#[derive(Serialize, Deserialize)]
struct Contents<S> {
    format_version: u64,
    state: S,
}

impl Simulator {
    /// Opens the sandbox in `directory`, or starts one with the sample organization. It stays locked until the last
    /// clone is dropped, and is saved before each reply that shows a change.
    pub fn open_sandbox(directory: &Path) -> Result<Self, SandboxError> {
        fs::create_dir_all(directory).map_err(failed("create", directory))?;
        let (path, lock_path) = (directory.join(FILE_NAME), directory.join(LOCK_NAME));
        let lock = File::create(&lock_path).map_err(failed("create", &lock_path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => SandboxError::InUse { directory: directory.to_owned() },
            TryLockError::Error(error) => failed("lock", &lock_path)(error),
        })?;
        let sample = Sample::default();
        let state = match fs::read(&path) {
            Ok(bytes) => read(&path, &bytes)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => sample.state(),
            Err(error) => return Err(failed("read", &path)(error)),
        };
        // Simulated time runs ahead of the real one during a rollout, and must never go back.
        let now = state.now.max(wall_clock());
        let simulator = Self::from_state(state, &sample.region);
        let mut world = simulator.world();
        (world.clock, world.store) = (Clock::starting_at(now), Some(Store { path, _lock: lock }));
        world.logs.off = true;
        world.catch_up();
        drop(world);
        Ok(simulator)
    }

    /// Saves a sandbox now, with the time that has passed. Call it before the process ends.
    pub fn save(&self) -> Result<(), SandboxError> {
        let mut world = self.world();
        world.unsaved = true;
        world.save_if_changed()
    }
}

impl World {
    pub fn save_if_changed(&mut self) -> Result<(), SandboxError> {
        if let Some(store) = self.store.as_ref().filter(|_| self.unsaved) {
            write(&store.path, &self.state).map_err(failed("write", &store.path))?;
        }
        self.unsaved = false;
        Ok(())
    }
}

/// The lock makes a fixed name safe for the draft, and so a killed process leaves at most one behind.
fn write(path: &Path, state: &State) -> io::Result<()> {
    let draft = path.with_extension("json.new");
    let mut file = File::create(&draft)?;
    file.write_all(&serde_json::to_vec(&Contents { format_version: FORMAT_VERSION, state })?)?;
    file.sync_all()?;
    fs::rename(draft, path)
}

fn read(path: &Path, bytes: &[u8]) -> Result<State, SandboxError> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u64,
    }
    let damaged = |reason: String| SandboxError::Damaged { path: path.to_owned(), reason };
    let header: Header = serde_json::from_slice(bytes).map_err(|error| damaged(error.to_string()))?;
    if header.format_version > FORMAT_VERSION {
        return Err(SandboxError::TooNew { path: path.to_owned(), version: header.format_version });
    }
    let Contents::<State> { state, .. } = serde_json::from_slice(bytes).map_err(|error| damaged(error.to_string()))?;
    if state.sets.iter().all(set_is_sound) && state.events.iter().all(|event| event_is_sound(&state, event)) {
        Ok(state)
    } else {
        Err(damaged("its parts do not fit together".to_owned()))
    }
}

/// Every index in the file must point at something, since the simulator trusts them.
fn set_is_sound(set: &StackSet) -> bool {
    let exists = |definition: usize| definition < set.definitions.len();
    let operation_is_sound = |operation: &Operation| {
        operation.lanes.iter().all(|lane| lane.next <= lane.tasks.len())
            && match &operation.work {
                Work::UpdateSet { definition, .. } => exists(*definition),
                Work::Import { stacks } => stacks.iter().all(|(.., stack)| exists(stack.definition)),
                _ => true,
            }
    };
    let stacks = set.all_cells().flat_map(|(.., cell)| &cell.stack).chain(set.retained.iter().map(|kept| &kept.stack));
    stacks.map(|stack| stack.definition).chain([set.current]).all(exists)
        && set.unfinished.iter().all(|index| *index < set.operations.len())
        && set.operations.iter().all(operation_is_sound)
}

fn event_is_sound(state: &State, event: &Event) -> bool {
    let operation = state.sets.get(event.operation.set).and_then(|set| set.operations.get(event.operation.index));
    operation.is_some_and(|operation| match event.step {
        Step::CellEnds { lane, task, .. } => operation.lanes.get(lane).is_some_and(|lane| task < lane.next),
        Step::FirstCells | Step::End => true,
    })
}
