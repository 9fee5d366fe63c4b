//! The life of the plugin process: the handshake, the connections, and the end.

use std::env;
use std::error::Error;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use futures::Stream;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::proto::controller::Empty;
use super::proto::controller::grpc_controller_server::{GrpcController, GrpcControllerServer};
use super::proto::provider_server::ProviderServer;
use super::service::Service;
use super::{Provider, tls};

/// Terraform sets this to tell a plugin that it was not started by hand. It is no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// Terraform's own limit. The state of a large fleet is over gRPC's usual 4 MiB.
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(60);
/// Long enough to send the answer to Shutdown.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub async fn serve(provider: impl Provider) -> Result<(), Box<dyn Error>> {
    if env::var("TF_PLUGIN_MAGIC_COOKIE").as_deref() != Ok(COOKIE) {
        return Err("this is a plugin that Terraform or OpenTofu starts; scripts/install-provider installs it".into());
    }
    if env::var("PLUGIN_PROTOCOL_VERSIONS").is_ok_and(|versions| !versions.split(',').any(|version| version == "6")) {
        return Err("this provider needs plugin protocol 6: use Terraform 1.0 or later, or OpenTofu".into());
    }
    // Without TLS, any local process could call the provider and so use its AWS credentials.
    let client = env::var("PLUGIN_CLIENT_CERT")
        .map_err(|_| "this provider does not run without TLS: unset TF_DISABLE_PLUGIN_TLS")?;
    let (acceptor, certificate) = tls::acceptor(&client)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    ignore_interrupts()?;
    writeln!(io::stdout(), "1|6|tcp|{}|grpc|{}", listener.local_addr()?, STANDARD_NO_PAD.encode(certificate))?;

    let shutdown = CancellationToken::new();
    let server = tonic::transport::Server::builder()
        .add_service(ProviderServer::new(Service::new(provider)).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(GrpcControllerServer::new(Controller(shutdown.clone())))
        .serve_with_incoming_shutdown(connections(listener, acceptor), shutdown.cancelled());
    tokio::select! {
        result = server => Ok(result?),
        () = async { shutdown.cancelled().await; sleep(LAST_WORDS).await } => Ok(()),
        () = orphaned() => Ok(()),
    }
}

/// Each handshake has its own task, so that a stranger's connection holds up no other.
fn connections(listener: TcpListener, acceptor: TlsAcceptor) -> impl Stream<Item = io::Result<TlsStream<TcpStream>>> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let _ = stream.set_nodelay(true);
            let (handshake, sender) = (timeout(HANDSHAKE_LIMIT, acceptor.accept(stream)), sender.clone());
            tokio::spawn(async move {
                if let Ok(Ok(stream)) = handshake.await {
                    let _ = sender.send(Ok(stream));
                }
            });
        }
    });
    futures::stream::poll_fn(move |context| receiver.poll_recv(context))
}

/// Ctrl-C reaches the whole process group. Terraform then calls StopProvider, and needs our answers to save its state.
/// A handler stays installed when its listener is dropped.
#[cfg(unix)]
fn ignore_interrupts() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    [SignalKind::interrupt(), SignalKind::terminate()].into_iter().try_for_each(|kind| signal(kind).map(drop))
}

#[cfg(not(unix))]
fn ignore_interrupts() -> io::Result<()> {
    tokio::spawn(async { while tokio::signal::ctrl_c().await.is_ok() {} });
    Ok(())
}

/// Ends when Terraform has died without saying Shutdown.
async fn orphaned() {
    #[cfg(unix)]
    {
        let parent = std::os::unix::process::parent_id();
        while std::os::unix::process::parent_id() == parent {
            sleep(Duration::from_secs(1)).await;
        }
    }
    #[cfg(not(unix))]
    std::future::pending::<()>().await;
}

struct Controller(CancellationToken);

#[tonic::async_trait]
impl GrpcController for Controller {
    async fn shutdown(&self, _request: Request<Empty>) -> Result<Response<Empty>, Status> {
        self.0.cancel();
        Ok(Response::new(Empty {}))
    }
}
