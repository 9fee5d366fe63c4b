//! A simulator that lives in a file between runs.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::clock::{Clock, Millis, wall_clock};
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

/// A folder's sandbox, locked against other processes but not yet read.
pub struct SandboxSlot(Store);

impl SandboxSlot {
    pub fn lock(directory: &Path) -> Result<Self, SandboxError> {
        fs::create_dir_all(directory).map_err(failed("create", directory))?;
        let (path, lock_path) = (directory.join(FILE_NAME), directory.join(LOCK_NAME));
        let lock = File::create(&lock_path).map_err(failed("create", &lock_path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => SandboxError::InUse { directory: directory.to_owned() },
            TryLockError::Error(error) => failed("lock", &lock_path)(error),
        })?;
        Ok(Self(Store { path, lock }))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Saves the simulator in place of whatever is there.
    pub fn fill(self, simulator: &Simulator) -> Result<(), SandboxError> {
        write(self.path(), &simulator.world().state).map_err(failed("write", self.path()))
    }
}

impl Simulator {
    /// Opens the sandbox in `directory`, or starts one with the sample organization. It stays locked until the last
    /// clone is dropped, and is saved before each reply that shows a change.
    pub fn open_sandbox(directory: &Path) -> Result<Self, SandboxError> {
        let SandboxSlot(store) = SandboxSlot::lock(directory)?;
        let sample = Sample::default();
        let state = match fs::read(&store.path) {
            Ok(bytes) => read(&store.path, &bytes)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => sample.state(),
            Err(error) => return Err(failed("read", &store.path)(error)),
        };
        // Simulated time runs ahead of the real one during a rollout, and must never go back.
        let now = state.now.max(wall_clock());
        let region = state.administrator.as_ref().map_or(sample.region, |administrator| administrator.region.clone());
        let simulator = Self::from_state(state, &region);
        let mut world = simulator.world();
        (world.clock, world.store) = (Clock::starting_at(now), Some(store));
        world.logs.off = true;
        world.catch_up();
        drop(world);
        Ok(simulator)
    }

    /// The account that a sandbox's user acts as: the one that it was copied with, or else the management account.
    pub fn administrator(&self) -> String {
        self.world().state.usual_caller().to_string()
    }

    /// The account that they act as with `CallAs: DELEGATED_ADMIN`.
    pub fn delegate(&self) -> String {
        let state = &self.world().state;
        let (usual, delegates) = (state.usual_caller(), &state.organization.delegated_administrators);
        delegates.get(&usual).or(delegates.first()).unwrap_or(&usual).to_string()
    }

    /// Where its sets are, unless they say otherwise.
    pub fn home_region(&self) -> &str {
        &self.region
    }

    /// Readies a sandbox for clients that live by the wall clock: each write's operations end before its reply.
    ///
    /// A rehearsal of two hours leaves timestamps two hours ahead, where a client would wait for them, and would sort its
    /// own operations before them. So the history moves back until it ends now.
    pub fn follow_wall_clock(&self) {
        self.settle();
        self.set_speed(1.0);
        let mut world = self.world();
        let operations = world.state.sets.iter_mut().flat_map(|set| &mut set.operations);
        let moments = operations.flat_map(|it| std::iter::once(&mut it.created).chain(&mut it.ended));
        let reported: Vec<&mut Millis> = moments.map(|moment| &mut moment.reported).collect();
        let ahead = reported.iter().map(|at| **at).max().unwrap_or_default().saturating_sub(wall_clock());
        reported.into_iter().for_each(|at| *at = at.saturating_sub(ahead));
        drop(world);
        self.after_call("*", |simulator, call| {
            if call.is_write() && call.accepted {
                simulator.settle();
                // If this fails, the next call saves again, and is told.
                let _ = simulator.save();
            }
        });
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
    let mut options = File::options();
    // A copy describes a real organization.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = BufWriter::new(options.write(true).create(true).truncate(true).open(&draft)?);
    serde_json::to_writer(&mut file, &Contents { format_version: FORMAT_VERSION, state })?;
    file.into_inner()?.sync_all()?;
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
