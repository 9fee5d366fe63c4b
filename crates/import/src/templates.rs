//! Which imported templates to write: never one over a file that is there.

use std::path::{Path, PathBuf};

use stackfleet_core::diagnostic::{Problem, Problems};

/// The path and the text of each template that `folder` lacks. It is an error if it has one that differs.
pub fn templates_to_write(folder: &Path, templates: Vec<(String, String)>) -> Result<Vec<(PathBuf, String)>, Problems> {
    let files = templates.into_iter().map(|(path, body)| (folder.join(path), body));
    let (present, new): (Vec<_>, Vec<_>) = files.partition(|(path, _)| path.symlink_metadata().is_ok());
    // Git may have changed the line ends of a file from an earlier import.
    let holds =
        |path: &Path, body: &str| stackfleet_document::read_file(path).is_ok_and(|text| text.lines().eq(body.lines()));
    let conflicts = present.iter().filter(|(path, body)| !holds(path, body)).map(|(path, _)| {
        Problem::new(format!("{} exists, and differs from the template in AWS", path.display()))
            .hint("import overwrites nothing: move that file away, or import in another folder")
    });
    Problems::check(conflicts.collect())?;
    Ok(new)
}
