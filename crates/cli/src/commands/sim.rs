//! `stackfleet sim`.

use std::net::Ipv4Addr;
use std::time::Duration;

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_sim::{DEFAULT_SPEED, Simulator, Timing};
use tokio::net::TcpListener;

use crate::context::Context;
use crate::{Exit, output, signals};

#[derive(Clone, Copy, clap::Args)]
pub struct Port {
    /// The port on 127.0.0.1; 0 takes a free one. The address is printed on stdout
    #[arg(long, value_name = "N", default_value_t = 4566)]
    port: u16,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    port: Port,
    /// How many times faster than real time it runs; at 1, an instance takes about 30 seconds
    #[arg(long, value_name = "FACTOR", default_value_t = DEFAULT_SPEED, value_parser = speed)]
    speed: f64,
    /// Delay each reply by this many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = milliseconds)]
    latency: u64,
    /// Start with only a management account, instead of the sample organization
    #[arg(long)]
    empty: bool,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|speed| *speed > 0.0 && *speed <= DEFAULT_SPEED)
        .ok_or("write a number above 0, up to 1000000")
}

fn milliseconds(text: &str) -> Result<u64, &'static str> {
    text.strip_suffix("ms").unwrap_or(text).parse().map_err(|_| "write a whole number of milliseconds, such as 100")
}

pub async fn run(args: &Args, context: &Context) -> Result<Exit, Problems> {
    if context.flags.sandbox {
        let message = "sim keeps its own simulator in memory, and does not serve the sandbox";
        return Err(Problem::new(message).hint("leave out --sandbox, or run `stackfleet sandbox serve`").into());
    }
    let simulator = if args.empty { Simulator::new() } else { Simulator::sample() };
    simulator.set_speed(args.speed);
    simulator.set_timing(Timing { latency: Duration::from_millis(args.latency), ..Timing::default() });
    simulator.set_logging(false);
    serve(simulator, args.port, "us-east-1", "A simulated AWS, kept in memory until Ctrl-C.").await
}

pub async fn serve(simulator: Simulator, Port { port }: Port, region: &str, what: &str) -> Result<Exit, Problems> {
    let cannot_serve = |error| {
        Problem::new(format!("cannot serve on 127.0.0.1:{port}: {error}"))
            .hint("choose another --port, or 0 for any free one")
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_serve)?;
    let address = format!("http://{}", listener.local_addr().map_err(cannot_serve)?);
    signals::finish_on_signal();
    output::print(&format!("{address}\n"))?;
    output::note(&format!(
        "{what} Point a client at it with:\n  \
         export AWS_ENDPOINT_URL={address} AWS_REGION={region} AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing"
    ));
    simulator.serve(listener).await.map_err(cannot_serve)?;
    Ok(Exit::Done)
}
