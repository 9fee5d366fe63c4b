//! The simulator on a loopback port.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Deref;
use std::process::Command;
use std::sync::Arc;

use stackfleet_sim::{DEFAULT_SPEED, Simulator};
use tokio::sync::oneshot;

/// Serves on a thread of its own until its last clone is dropped. It dereferences to its [`Simulator`].
#[derive(Clone)]
pub struct SimServer {
    simulator: Simulator,
    endpoint: String,
    _stop_on_drop: Arc<oneshot::Sender<()>>,
}

impl SimServer {
    /// With an organization of only the management account.
    pub fn start() -> Self {
        Self::serving(Simulator::new())
    }

    /// With the sandbox's sample organization.
    pub fn sample() -> Self {
        Self::serving(Simulator::sample())
    }

    /// Operations end almost at once. To watch one, call `set_speed`, `pause` or `hold_operations` afterwards.
    pub fn serving(simulator: Simulator) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("bind a loopback port");
        listener.set_nonblocking(true).expect("make the listener non-blocking");
        let endpoint = format!("http://{}", listener.local_addr().expect("read the port"));
        simulator.set_speed(DEFAULT_SPEED);
        let (stop, stopped) = oneshot::channel();
        let served = simulator.clone();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("start a runtime");
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).expect("register the listener");
                tokio::select! {
                    result = served.serve(listener) => result.expect("serve the simulator"),
                    _ = stopped => {}
                }
            });
        });
        Self { simulator, endpoint, _stop_on_drop: Arc::new(stop) }
    }

    /// Such as `http://127.0.0.1:40123`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// A command whose AWS is this server, as the management account in us-east-1.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        crate::environment::command(program, &self.endpoint)
    }
}

impl Deref for SimServer {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.simulator
    }
}
