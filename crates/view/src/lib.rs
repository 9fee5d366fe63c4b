//! Draws plans, status and progress as text, Markdown and HTML.
//!
//! Internal to stackfleet: this API may change in any release.
