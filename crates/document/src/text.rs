//! From the bytes that people's editors save to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::limits::MAX_FILE_BYTES;

/// Decodes UTF-8, UTF-16 with a byte-order mark, or a legacy code page. The mark is dropped; line ends are kept.
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A byte-order mark overrules the guess inside `decode`.
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0.into_owned()
}

/// Reads and decodes a file, refusing one over [`MAX_FILE_BYTES`] without reading the rest of it.
pub fn read_file(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(decode(&bytes))
}
