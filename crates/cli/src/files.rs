//! Writes files whole or not at all, so that a full disk or a kill leaves no fragment for the next run to trip over.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Makes a new file and its folders. It fails if the name is taken.
pub fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let mut draft = draft_beside(path, None)?;
    fill(&mut draft, contents)?;
    match draft.persist_noclobber(path).map_err(|failed| failed.error) {
        // Some file systems have no way to rename without replacing.
        Err(error) if error.kind() != ErrorKind::AlreadyExists => File::create_new(path)?.write_all(contents),
        result => result.map(drop),
    }
}

/// Makes or replaces a file, keeping its mode, its owner and the links to it. Where only writing in place keeps them, or
/// the target is a pipe or a device, it writes in place.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let in_place = || fs::write(path, contents);
    let Some(target) = regular_file_behind(path) else { return in_place() };
    // A rename would get past a file's write protection.
    let earlier = match File::options().write(true).open(&target) {
        Ok(file) => Some(file.metadata()?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let mut draft = match draft_beside(&target, earlier.as_ref()) {
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            return in_place();
        }
        draft => draft?,
    };
    // Even a draft that is not used shows that there is room, before the earlier file is cut.
    fill(&mut draft, contents)?;
    if earlier.is_some_and(|earlier| !can_stand_in(draft.as_file(), &earlier)) {
        drop(draft);
        return in_place();
    }
    // A file that is mounted by itself, as into a container, cannot be renamed over.
    draft.persist(&target).map(drop).map_err(|failed| failed.error).or_else(|_| in_place())
}

/// Where the links end, whether or not a file is there yet. `None` for anything but a regular file with a name.
fn regular_file_behind(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let folder = folder_of(&path).canonicalize().ok()?;
        // /dev/stdout and its like stand for a file that someone holds open.
        if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
            return None;
        }
        match path.symlink_metadata() {
            Ok(link) if link.is_symlink() => path = folder.join(fs::read_link(&path).ok()?),
            Ok(other) if !other.is_file() => return None,
            _ => return Some(path),
        }
    }
    None
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Never more readable than the file that it is to replace. A new file gets the mode that the umask leaves.
fn draft_beside(path: &Path, earlier: Option<&Metadata>) -> io::Result<NamedTempFile> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if earlier.is_some() { 0o600 } else { 0o666 });
    tempfile::Builder::new().prefix(".stackfleet-").make_in(folder_of(path), |draft| options.open(draft))
}

fn fill(draft: &mut NamedTempFile, contents: &[u8]) -> io::Result<()> {
    let file = draft.as_file_mut();
    file.write_all(contents)?;
    match file.sync_all() {
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => Ok(()),
        synced => synced,
    }
}

/// Gives the draft the earlier file's owner and mode, and tells whether a rename then loses nothing.
fn can_stand_in(draft: &File, earlier: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if earlier.nlink() > 1 || fchown(draft, Some(earlier.uid()), Some(earlier.gid())).is_err() {
            return false;
        }
    }
    draft.set_permissions(earlier.permissions()).is_ok()
}
