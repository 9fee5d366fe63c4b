//! The stackfleet provider for Terraform and OpenTofu.
//!
//! `plugin` speaks the protocol and knows nothing of AWS. The resources translate Terraform's values into requests for
//! the engine, which plans and applies.

mod claims;
mod data_sources;
mod deletes;
mod duration;
mod home;
mod instances;
mod logging;
mod messages;
mod operations;
mod placement;
mod plugin;
mod private;
mod progress;
mod provider;
mod session;
mod stack_set;
mod survey;
mod takeover;
mod turns;
mod whereabouts;

use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    if std::env::args().nth(1).as_deref() == Some("--version") {
        println!("terraform-provider-stackfleet {}", env!("CARGO_PKG_VERSION"));
        return ExitCode::SUCCESS;
    }
    logging::start();
    match plugin::serve(provider::Stackfleet::new()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("terraform-provider-stackfleet: {error}");
            ExitCode::FAILURE
        }
    }
}
