//! The files that go into a package, and the digest that names it.

use std::fmt::Display;
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use stackfleet_core::diagnostic::{Problem, number};
use walkdir::{DirEntry, WalkDir};

/// They change with every commit and every run, so a package that held them would never settle.
const LEFT_OUT: [&str; 2] = [".git", ".stackfleet"];
/// Links within a folder can multiply it without adding a byte.
const MAX_ENTRIES: usize = 500_000;

/// The most bytes that a package may hold, and whose rule that is.
#[derive(Clone, Copy)]
pub struct Limit {
    bytes: u64,
    whose: &'static str,
}

impl Limit {
    pub const LAMBDA: Self = Self { bytes: 262_144_000, whose: "Lambda takes unzipped" };
    pub const UPLOAD: Self = Self { bytes: 5_000_000_000, whose: "S3 takes in one upload" };

    pub fn check(self, source: &Path, bytes: u64) -> Result<(), Problem> {
        if bytes <= self.bytes {
            return Ok(());
        }
        let most = number(usize::try_from(self.bytes).unwrap_or(usize::MAX));
        Err(Problem::new(format!("{} holds more than the {most} bytes that {}", source.display(), self.whose))
            .hint("name a folder that holds only what is to be deployed"))
    }
}

pub struct Member {
    /// Within the zip, with `/` between its parts.
    pub name: String,
    path: PathBuf,
    pub is_executable: bool,
    pub bytes: u64,
}

impl Member {
    fn new(name: &Path, path: &Path, metadata: &Metadata) -> Result<Self, Problem> {
        if !metadata.is_file() {
            return Err(Problem::new(format!("{} is neither a file nor a folder", path.display())).hint("remove it"));
        }
        let parts =
            name.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>().ok_or_else(|| {
                Problem::new(format!("the name of {} is not Unicode", path.display())).hint("rename it")
            })?;
        let (is_executable, bytes) = (is_executable(metadata), metadata.len());
        Ok(Self { name: parts.join("/"), path: path.to_owned(), is_executable, bytes })
    }

    /// A file that goes as it is: neither its name nor its mode is part of the object.
    pub fn bare(path: &Path) -> Result<Self, Problem> {
        let metadata = path.metadata().map_err(|error| unreadable(path, error))?;
        Ok(Self { is_executable: false, ..Self::new(Path::new(""), path, &metadata)? })
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}

/// What a zip of the file or folder holds, in the order of the names. No file is opened, so a limit is met quickly.
pub fn members(source: &Path, limit: Limit) -> Result<Vec<Member>, Problem> {
    let metadata = source.metadata().map_err(|error| unreadable(source, error))?;
    if !metadata.is_dir() {
        limit.check(source, metadata.len())?;
        return Ok(vec![Member::new(Path::new(source.file_name().unwrap_or_default()), source, &metadata)?]);
    }
    let folder = source.canonicalize().map_err(|error| unreadable(source, error))?;
    let is_kept = |entry: &DirEntry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name);
    let entries = WalkDir::new(source).min_depth(1).follow_links(true).into_iter().filter_entry(is_kept);
    let (mut members, mut bytes) = (Vec::new(), 0u64);
    for (index, entry) in entries.enumerate() {
        let entry = entry.map_err(|error| unwalkable(source, &error))?;
        if index == MAX_ENTRIES {
            return Err(Problem::new(format!("{} holds more than {} files", source.display(), number(MAX_ENTRIES)))
                .hint("name a folder that holds only what is to be deployed"));
        }
        if entry.path_is_symlink() {
            check_link(entry.path(), source, &folder)?;
        }
        let metadata = entry.path().metadata().map_err(|error| unreadable(entry.path(), error))?;
        if !metadata.is_dir() {
            members.push(Member::new(
                entry.path().strip_prefix(source).unwrap_or(entry.path()),
                entry.path(),
                &metadata,
            )?);
            bytes = bytes.saturating_add(metadata.len());
            limit.check(source, bytes)?;
        }
    }
    if members.is_empty() {
        return Err(Problem::new(format!("{} holds no file", source.display())).hint("build the code first"));
    }
    members.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(members)
}

/// A link out of the folder could carry any file of this machine into a bucket that every account reads.
fn check_link(link: &Path, source: &Path, folder: &Path) -> Result<(), Problem> {
    let target = link.canonicalize().map_err(|error| unreadable(link, error))?;
    if target.starts_with(folder) {
        return Ok(());
    }
    Err(Problem::new(format!("the link {} leads out of the folder {}", link.display(), source.display()))
        .hint("put a copy of what it leads to in its place, or remove it"))
}

fn unwalkable(source: &Path, error: &walkdir::Error) -> Problem {
    let path = error.path().unwrap_or(source);
    match error.io_error() {
        Some(cause) if !path.is_symlink() => unreadable(path, cause),
        _ => Problem::new(format!("the link {} leads nowhere, or in a circle", path.display())).hint("remove it"),
    }
}

pub fn unreadable(path: &Path, error: impl Display) -> Problem {
    Problem::new(format!("cannot read {}: {error}", path.display()))
        .hint("check the path, which is relative to the template, and build the code first if it needs that")
}

/// Of the members' names, run bits and bytes. Deployed templates hold it, so a change here would update every stack.
#[derive(Default)]
pub struct ContentDigest(Sha256);

impl ContentDigest {
    pub fn of(members: &[Member]) -> Result<String, Problem> {
        let mut digest = Self::default();
        members.iter().try_for_each(|member| digest.add(member, &mut io::sink()))?;
        Ok(digest.finish())
    }

    /// Also copies the member's bytes to `copy`, so that what is packaged is what was digested.
    pub fn add(&mut self, member: &Member, copy: &mut impl Write) -> Result<(), Problem> {
        self.0.update((member.name.len() as u64).to_be_bytes());
        self.0.update(&member.name);
        self.0.update([u8::from(member.is_executable)]);
        self.0.update(member.bytes.to_be_bytes());
        let mut file = File::open(&member.path).map_err(|error| unreadable(&member.path, error))?;
        let mut buffer = [0; 16 * 1024];
        loop {
            let chunk = match file.read(&mut buffer).map_err(|error| unreadable(&member.path, error))? {
                0 => return Ok(()),
                length => &buffer[..length],
            };
            self.0.update(chunk);
            copy.write_all(chunk).map_err(unwritable)?;
        }
    }

    pub fn finish(self) -> String {
        hex::encode(self.0.finalize())
    }
}

pub fn unwritable(error: impl Display) -> Problem {
    Problem::new(format!("cannot write a package to the temporary folder: {error}"))
        .hint("make room there, or name another in TMPDIR")
}
