//! moto, an AWS emulator that we did not write, on a loopback port.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::{environment, tool};

/// Prints its port, then serves until its input closes, which also happens when the test is killed.
const SERVER: &str = "
import logging, sys
from moto.server import ThreadedMotoServer
logging.getLogger('werkzeug').setLevel(logging.ERROR)
server = ThreadedMotoServer(ip_address='127.0.0.1', port=0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
";

/// Stopped when dropped. Its account is 123456789012.
pub struct Moto {
    process: Child,
    endpoint: String,
}

impl Moto {
    pub fn start() -> Self {
        // moto calls its own backends in process; an endpoint in its environment would send those calls out.
        let process = environment::command(tool("python"), "")
            .env_remove("AWS_ENDPOINT_URL")
            .args(["-c", SERVER])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("start moto");
        let mut moto = Self { process, endpoint: String::new() };
        let mut line = String::new();
        let output = moto.process.stdout.as_mut().expect("moto's output is piped");
        BufReader::new(output).read_line(&mut line).expect("read moto's port");
        let port: u16 = line.trim().parse().expect("moto prints its port once it has started");
        moto.endpoint = format!("http://127.0.0.1:{port}");
        moto
    }

    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// A command whose AWS is this server.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        environment::command(program, &self.endpoint)
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        // Either fails only if the process has already ended.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
