//! From the bytes that people's editors save to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::limits::MAX_FILE_BYTES;

/// A file's text, and how it was read.
pub struct Decoded {
    /// With no byte-order mark. Line ends are kept.
    pub text: String,
    encoding: &'static Encoding,
    is_damaged: bool,
}

impl Decoded {
    /// Decodes UTF-8, UTF-16 with a byte-order mark, or a legacy code page.
    pub fn new(bytes: &[u8]) -> Self {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        // A byte-order mark overrules the guess inside `decode`.
        let (text, encoding, is_damaged) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
        Self { text: text.into_owned(), encoding, is_damaged }
    }

    /// Refuses a file over [`MAX_FILE_BYTES`] without reading the rest of it.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(Self::new(&bytes))
    }

    /// Says so if the text may not be what was typed. A code page is only a guess: `£100` can come out as `Ł100`.
    pub fn warning(&self) -> Option<String> {
        let name = self.encoding.name();
        // Only the encodings of Unicode are written out as UTF-8.
        if self.encoding.output_encoding() != UTF_8 {
            Some(format!("the file is not Unicode, and was read as {name}, which may garble it: save it as UTF-8"))
        } else {
            self.is_damaged
                .then(|| format!("the file has bytes that are not {name}, read as U+FFFD: retype those characters"))
        }
    }
}

/// [`Decoded::new`], for text that a program wrote.
pub fn decode(bytes: &[u8]) -> String {
    Decoded::new(bytes).text
}

/// [`Decoded::read`], for text that a program wrote.
pub fn read_file(path: &Path) -> io::Result<String> {
    Decoded::read(path).map(|decoded| decoded.text)
}
