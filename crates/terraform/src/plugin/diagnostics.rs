//! Errors and warnings for Terraform to show.

use sha2::{Digest, Sha256};
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::Secrets;

use super::Path;
use super::proto::{self, diagnostic::Severity};

struct Diagnostic {
    severity: Severity,
    summary: String,
    detail: String,
    path: Option<Path>,
}

#[derive(Default)]
pub struct Diagnostics {
    all: Vec<Diagnostic>,
    secrets: Secrets,
}

impl Diagnostics {
    /// Reads values that Terraform has validated or stored, where an error has no attribute to point at.
    pub fn strictly<T>(read: impl FnOnce(&mut Self) -> Option<T>) -> Result<T, Problems> {
        let mut found = Self::default();
        let value = read(&mut found);
        let errors = found.all.into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        Problems::check(errors.map(|error| Problem::new(format!("{}: {}", error.summary, error.detail))).collect())?;
        value.ok_or_else(|| Problem::new("a required argument has no value").into())
    }

    /// Masks these in the detail of every error and warning of the call, earlier or later.
    pub fn hide(&mut self, secrets: Secrets) {
        self.secrets = [std::mem::take(&mut self.secrets), secrets].into_iter().collect();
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
        self.all.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    fn push(&mut self, severity: Severity, summary: String, detail: String, path: Option<Path>) {
        self.all.push(Diagnostic { severity, summary, detail, path });
    }

    pub(super) fn into_proto(self) -> Vec<proto::Diagnostic> {
        let convert = |Diagnostic { severity, summary, detail, path }| {
            let detail = printable(&self.secrets.mask(&detail));
            let is_tagged = severity == Severity::Warning && path.is_none();
            proto::Diagnostic {
                severity: severity.into(),
                summary: printable(&if is_tagged { tagged(&summary, &detail) } else { summary }),
                detail,
                attribute: path.as_ref().map(Path::to_proto),
            }
        };
        self.all.into_iter().map(convert).collect()
    }
}

/// Of warnings with one summary, Terraform shows the first and counts the rest. A provider is not told a resource's
/// address, so a digest of the detail keeps them apart.
fn tagged(summary: &str, detail: &str) -> String {
    format!("{summary} [{}]", hex::encode(&Sha256::digest(detail)[..3]))
}

/// Terraform prints the text as it is, and some of it comes from AWS or from a file.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect()
}
