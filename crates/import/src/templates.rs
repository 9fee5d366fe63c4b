//! Writes imported templates, and never over a file that is there.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use stackfleet_core::diagnostic::{Problem, Problems};

/// Writes none of them if any would replace a file that differs.
pub fn write_templates(folder: &Path, templates: &[(String, String)]) -> Result<(), Problems> {
    let files = templates.iter().map(|(path, body)| (folder.join(path), body));
    let (present, new): (Vec<_>, Vec<_>) = files.partition(|(path, _)| path.symlink_metadata().is_ok());
    // Git may have changed the line ends of a file from an earlier import.
    let holds =
        |path: &Path, body: &str| stackfleet_document::read_file(path).is_ok_and(|text| text.lines().eq(body.lines()));
    let conflicts = present.iter().filter(|(path, body)| !holds(path, body)).map(|(path, _)| {
        Problem::new(format!("{} exists, and differs from the template in AWS", path.display()))
            .hint("import overwrites nothing: move that file away, or import in another folder")
    });
    Problems::check(conflicts.collect())?;
    for (path, body) in new {
        create(&path, body).map_err(|error| {
            Problem::new(format!("cannot write {}: {error}", path.display()))
                .hint("import in a folder that you can write to")
        })?;
    }
    Ok(())
}

fn create(path: &Path, body: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(body.as_bytes())
}
