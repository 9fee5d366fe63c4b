//! What a document may cost. Each limit is above anything that CloudFormation's 1 MB of template can hold.

/// The size of a file, or of the text given to [`crate::parse`].
pub const MAX_FILE_BYTES: usize = 8 * 1024 * 1024;
/// Lists and maps inside one another, aliases expanded.
pub const MAX_DEPTH: usize = 128;
/// Keys and values, aliases expanded.
pub const MAX_NODES: usize = 1_000_000;
/// The text of all keys and values, aliases expanded.
pub const MAX_EXPANDED_BYTES: usize = 32 * 1024 * 1024;
