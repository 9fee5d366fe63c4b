//! What is wrong with a document, where, and how to mend it.

use granit_parser::{ErrorKind, Marker, ScanError};

use crate::Position;
use crate::limits::MAX_DEPTH;

/// Displays as "line 3, column 5: message"; the caller adds the file's name and prints the hint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: {message}")]
pub struct Error {
    pub position: Position,
    pub message: String,
    pub hint: String,
}

impl Error {
    pub fn new(position: Position, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { position, message: message.into(), hint: hint.into() }
    }

    /// Names what pasting from a web page leaves behind, which the parser's own message would not reveal.
    pub(crate) fn with_paste_hint(self, text: &str) -> Self {
        let mut near = text.lines().take(self.position.line).skip(self.position.line.saturating_sub(2));
        // In YAML such a line may be a function's code.
        let is_json = text.trim_start().starts_with(['{', '[', '/']);
        let mut so_far = text.lines().take(self.position.line);
        let hint = if near.clone().any(|line| line.contains('\u{a0}')) {
            "this line or the one above holds a no-break space (U+00A0): replace it with a plain space"
        } else if near.any(|line| line.starts_with("```")) {
            "remove the lines of backticks around the text"
        } else if is_json && so_far.any(|line| line.trim_start().starts_with("//")) {
            "remove the lines that start with //, since JSON has no comments"
        } else {
            return self;
        };
        Self { hint: hint.into(), ..self }
    }

    pub(crate) fn too_deep(position: Position) -> Self {
        Self::new(position, format!("nested more than {MAX_DEPTH} levels deep"), "flatten the structure")
    }

    pub(crate) fn from_syntax(error: &ScanError) -> Self {
        let position = position_of(error.marker());
        let hint = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return Self::too_deep(position),
            ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabAtBlockScalarStart
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar => "indent with spaces, not tabs",
            ErrorKind::UnknownAnchor => {
                "define the anchor (&name) before its alias (*name), or quote a value that starts with *"
            }
            ErrorKind::MissingAnchorOrAliasName => "quote a value that starts with * or &, as in \"*\"",
            ErrorKind::UnclosedQuotedScalar | ErrorKind::InvalidQuotedScalarIndent => "add the closing quote",
            ErrorKind::PlainScalarStartsWithDashFlowIndicator => "quote the value that starts with a dash, as in \"-\"",
            ErrorKind::UnknownQuotedScalarEscape => "double the backslash, or use single quotes",
            ErrorKind::UnclosedFlowCollection { .. }
            | ErrorKind::MismatchedFlowCollectionEnd { .. }
            | ErrorKind::MisplacedFlowCollectionEnd
            | ErrorKind::UnexpectedEofFlowSequence
            | ErrorKind::UnexpectedEofFlowMapping
            | ErrorKind::ExpectedFlowMappingSeparator
            | ErrorKind::ExpectedFlowSequenceSeparator => {
                "look for a missing comma or bracket; inside [ ] or { }, quote values that hold , [ ] { or }"
            }
            ErrorKind::MappingValueNotAllowed => "check the indentation, and quote a value that holds \": \"",
            ErrorKind::UnexpectedCharacter { .. } => "quote a value that starts with this character",
            _ => "check the indentation, quotes and brackets here and on the line above",
        };
        Self::new(position, format!("not valid YAML or JSON: {}", error.info()), hint)
    }
}

pub(crate) fn position_of(marker: &Marker) -> Position {
    Position { line: marker.line().max(1), column: marker.col() + 1 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn pasted_text_is_named_as_the_cause() {
        assert!(crate::parse("a: 1\nb:\u{a0}2\nc: 3\n").unwrap_err().hint.contains("no-break space"));
        assert!(crate::parse("```yaml\na: 1\n```\n").unwrap_err().hint.contains("backticks"));
        assert!(crate::parse("// exported\n[\n  {\n    \"a\": 1\n  }\n]").unwrap_err().hint.contains("no comments"));
        assert!(!crate::parse("code: |\n  // note\na: b: c\n").unwrap_err().hint.contains("no comments"));
    }
}
