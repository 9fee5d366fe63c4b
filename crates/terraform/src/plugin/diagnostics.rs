//! Errors and warnings for Terraform to show.

use stackfleet_core::diagnostic::{Problem, Problems};

use super::Path;
use super::proto::{self, diagnostic::Severity};

struct Diagnostic {
    severity: Severity,
    summary: String,
    detail: String,
    path: Option<Path>,
}

#[derive(Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Reads values that Terraform has validated or stored, where an error has no attribute to point at.
    pub fn strictly<T>(read: impl FnOnce(&mut Self) -> Option<T>) -> Result<T, Problems> {
        let mut found = Self::default();
        let value = read(&mut found);
        let errors = found.0.into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        Problems::check(errors.map(|error| Problem::new(format!("{}: {}", error.summary, error.detail))).collect())?;
        value.ok_or_else(|| Problem::new("a required argument has no value").into())
    }

    pub fn warn(&mut self, summary: impl Into<String>, detail: impl Into<String>) {
        self.push(Severity::Warning, summary.into(), detail.into(), None);
    }

    pub fn warn_at(&mut self, path: &Path, summary: impl Into<String>, detail: impl Into<String>) {
        self.push(Severity::Warning, summary.into(), detail.into(), Some(path.clone()));
    }

    pub fn error_at(&mut self, path: &Path, problem: Problem) {
        self.push(Severity::Error, format!("Invalid {path}"), problem.to_string(), Some(path.clone()));
    }

    pub fn fail(&mut self, summary: &str, problems: &Problems) {
        self.push(Severity::Error, summary.to_owned(), problems.to_string(), None);
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    fn push(&mut self, severity: Severity, summary: String, detail: String, path: Option<Path>) {
        self.0.push(Diagnostic { severity, summary, detail, path });
    }

    pub(super) fn into_proto(self) -> Vec<proto::Diagnostic> {
        let convert = |diagnostic: Diagnostic| proto::Diagnostic {
            severity: diagnostic.severity.into(),
            summary: printable(&diagnostic.summary),
            detail: printable(&diagnostic.detail),
            attribute: diagnostic.path.as_ref().map(Path::to_proto),
        };
        self.0.into_iter().map(convert).collect()
    }
}

/// Terraform prints the text as it is, and some of it comes from AWS or from a file.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect()
}
