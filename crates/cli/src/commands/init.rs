//! `stackfleet init`.

use stackfleet_core::diagnostic::{Problem, Problems};

use crate::context::Context;
use crate::{Exit, files, output};

pub fn run(context: &Context) -> Result<Exit, Problems> {
    let manifest = context.manifest_path();
    let files = [
        (manifest.to_owned(), include_str!("../starter/stackfleet.yaml")),
        (manifest.with_file_name("templates").join("alerts.yaml"), include_str!("../starter/alerts.yaml")),
    ];
    let taken = files.iter().filter(|(path, _)| path.symlink_metadata().is_ok()).map(|(path, _)| {
        Problem::new(format!("{} already exists, so nothing was written", path.display()))
            .hint("start in an empty folder, or name a new one with -f FOLDER")
    });
    Problems::check(taken.collect())?;
    // The manifest goes last, so that it never names a template that could not be written.
    for (path, text) in files.iter().rev() {
        files::create(path, text.as_bytes())
            .map_err(|error| Problem::new(format!("cannot write {}: {error}", path.display())))?;
        output::print(&format!("Wrote {}\n", path.display()))?;
    }
    let file = context.flags.file.as_ref().map(|file| format!(" -f {}", file.display())).unwrap_or_default();
    output::note(&format!("Try it with no AWS account: stackfleet{file} --sandbox apply"));
    Ok(Exit::Done)
}
