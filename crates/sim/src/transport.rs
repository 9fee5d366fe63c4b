//! The two ways in: behind an SDK client with no socket, or over a listening one.

use std::io;

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::byte_stream::ByteStream;
use axum::body::Body;
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use tokio::net::TcpListener;

use crate::{ConnectionLost, DEFAULT_SPEED, Simulator};

/// Room for the largest package that Lambda takes.
const MAX_REQUEST_BYTES: usize = 300 << 20;

impl Simulator {
    /// For an SDK configuration's `http_client`. It needs a region and some credentials too.
    pub fn http_client(&self) -> SharedHttpClient {
        let connector = SharedHttpConnector::new(self.clone());
        http_client_fn(move |_, _| connector.clone())
    }

    /// Serves until the future is dropped. Time runs at [`DEFAULT_SPEED`] unless a speed was set.
    pub async fn serve(self, listener: TcpListener) -> io::Result<()> {
        if !self.world().clock.follows_real_time() {
            self.set_speed(DEFAULT_SPEED);
        }
        // Without it a reply can wait 40 ms for an acknowledgement; failing to set it only costs that.
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        axum::serve(listener, axum::Router::new().fallback(move |request| self.clone().answer_socket(request))).await
    }

    async fn answer_socket(self, request: Request<Body>) -> Response<Body> {
        let (head, body) = request.into_parts();
        let Ok(body) = axum::body::to_bytes(body, MAX_REQUEST_BYTES).await else {
            return StatusCode::PAYLOAD_TOO_LARGE.into_response();
        };
        match self.answer_with_latency(Request::from_parts(head, body)).await {
            Ok(response) => response.map(Body::from),
            // A body that fails makes the server drop the connection.
            Err(lost) => Response::new(Body::from_stream(futures::stream::iter([Err::<Bytes, _>(lost)]))),
        }
    }

    async fn answer_with_latency(&self, request: Request<Bytes>) -> Result<Response<Bytes>, ConnectionLost> {
        let (response, latency) = (self.handle(&request), self.timing().latency);
        if latency.is_zero() {
            // As a socket would, let other tasks run, so that a caller can be cancelled between send and reply.
            tokio::task::yield_now().await;
        } else {
            tokio::time::sleep(latency).await;
        }
        response
    }
}

impl HttpConnector for Simulator {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let simulator = self.clone();
        HttpConnectorFuture::new(async move {
            let (head, body) =
                request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?.into_parts();
            let body = ByteStream::new(body).collect().await.map_err(|error| ConnectorError::user(error.into()))?;
            let response = simulator.answer_with_latency(Request::from_parts(head, body.into_bytes())).await;
            let response = response.map_err(|lost| ConnectorError::io(lost.into()))?;
            HttpResponse::try_from(response.map(SdkBody::from))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}
