//! Making the object that is uploaded.

use std::fs::File;
use std::io::{BufWriter, Write};

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Asset, AssetContent};
use tempfile::{NamedTempFile, TempPath};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use crate::contents::{ContentDigest, Limit, Member, members, unwritable};

/// A temporary file with the asset's bytes. It fails if the source is no longer what the key was made from, since no
/// later run would look at an object that is there.
pub fn build(asset: &Asset) -> Result<TempPath, Problem> {
    let (mut file, path) = NamedTempFile::new().map_err(unwritable)?.into_parts();
    let mut digest = ContentDigest::default();
    match &asset.content {
        AssetContent::Template(template) => {
            return file.write_all(template.body().as_bytes()).map(|()| path).map_err(unwritable);
        }
        AssetContent::File => digest.add(&Member::bare(&asset.source)?, &mut file)?,
        AssetContent::Zip => write_zip(&members(&asset.source, Limit::UPLOAD)?, file, &mut digest)?,
    }
    if !asset.key.contains(&digest.finish()) {
        return Err(Problem::new(format!("{} has changed since the plan was made", asset.source.display())).hint(
            "run again; if a run itself writes there, as `plan --out` may, move the code to a folder of its own",
        ));
    }
    Ok(path)
}

fn write_zip(members: &[Member], file: File, digest: &mut ContentDigest) -> Result<(), Problem> {
    let mut zip = ZipWriter::new(BufWriter::new(file));
    for member in members {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::DEFAULT)
            .system(System::Unix)
            .unix_permissions(if member.is_executable { 0o755 } else { 0o644 })
            .large_file(member.bytes >= u64::from(u32::MAX));
        zip.start_file(&member.name, options).map_err(unwritable)?;
        digest.add(member, &mut zip)?;
    }
    zip.finish().map_err(unwritable)?.flush().map_err(unwritable)
}
