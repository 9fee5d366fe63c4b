//! The stackfleet provider for Terraform and OpenTofu.

fn main() {}
