//! Lambda on a loopback port: the Runtime API, Invoke, and CloudFormation's response URL.

use std::collections::VecDeque;
use std::fs::File;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{get, post, put};
use serde_json::Value;
use stackfleet_testkit::{set_offline_environment, wait_until};
use tokio::sync::Semaphore;

pub const FUNCTION_ARN: &str = "arn:aws:lambda:us-east-1:111111111111:function:stackfleet";
/// Encoded as CloudFormation's are; any change would break the signature.
const PRESIGNED: &str = "/answers/arn%3Aaws%7CLogs?Signature=presigned%2Fsecret%3D";

#[derive(Default)]
pub struct Records {
    pub timeout: Duration,
    pub access_key: Option<String>,
    pub deny_invoke: bool,
    /// How many more answers get a 503.
    pub failing_puts: usize,
    pub answers: Vec<Answer>,
    pub hand_overs: usize,
    /// The invocations that ended in an error.
    pub errors: Vec<String>,
    queue: VecDeque<Value>,
    unfinished: usize,
    processes: Vec<Child>,
}

pub struct Answer {
    pub body: String,
    uri: Uri,
    headers: HeaderMap,
}

struct Service {
    address: String,
    aws_endpoint: String,
    records: Mutex<Records>,
    queued: Semaphore,
    log: tempfile::NamedTempFile,
}

pub struct Lambda {
    service: Arc<Service>,
    _server: tokio::runtime::Runtime,
}

impl Lambda {
    pub fn start(aws_endpoint: &str) -> Self {
        let server = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let service = Arc::new(Service {
            address: listener.local_addr().unwrap().to_string(),
            aws_endpoint: aws_endpoint.to_owned(),
            records: Mutex::new(Records { timeout: Duration::from_secs(900), ..Records::default() }),
            queued: Semaphore::new(0),
            log: tempfile::NamedTempFile::new().unwrap(),
        });
        let router = Router::new()
            .route("/2018-06-01/runtime/invocation/next", get(next))
            .route("/2018-06-01/runtime/invocation/{id}/{result}", post(finish))
            .route("/2015-03-31/functions/{name}/invocations", post(invoke))
            .route("/answers/{key}", put(answer))
            .with_state(service.clone());
        server.spawn(async { axum::serve(listener, router).await });
        Self { service, _server: server }
    }

    pub fn records(&self) -> MutexGuard<'_, Records> {
        self.service.records.lock().unwrap()
    }

    pub fn response_url(&self) -> String {
        format!("http://{}{PRESIGNED}", self.service.address)
    }

    pub fn invoke(&self, event: &Value) {
        self.service.enqueue(event.clone());
    }

    /// Waits until nothing runs, and takes the answers, each checked against the protocol.
    pub fn answers(&self) -> Vec<Value> {
        wait_until("every invocation has ended", || {
            let mut records = self.records();
            let died = records.processes.iter_mut().any(|process| process.try_wait().unwrap().is_some());
            assert!(!died, "the function exited:\n{}", self.log());
            records.unfinished == 0
        });
        assert!(!self.log().contains("presigned"), "the response URL was logged");
        let answers = std::mem::take(&mut self.records().answers);
        let checked = |answer: Answer| {
            assert_eq!(answer.uri.to_string(), PRESIGNED);
            assert_eq!(answer.headers["content-type"], "");
            assert_eq!(answer.headers["content-length"], answer.body.len().to_string());
            assert!(!answer.headers.contains_key("authorization") && answer.body.len() < 4096);
            serde_json::from_str(&answer.body).unwrap()
        };
        answers.into_iter().map(checked).collect()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.service.log.path()).unwrap()
    }
}

impl Drop for Lambda {
    fn drop(&mut self) {
        let mut records = self.service.records.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        records.deny_invoke = true;
        for process in &mut records.processes {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }
}

impl Service {
    /// Like Lambda, it starts another process only when all are busy.
    fn enqueue(&self, event: Value) {
        let mut records = self.records.lock().unwrap();
        records.queue.push_back(event);
        records.unfinished += 1;
        if records.processes.len() < records.unfinished {
            let process = self.command(records.access_key.as_deref()).spawn().unwrap();
            records.processes.push(process);
        }
        self.queued.add_permits(1);
    }

    fn command(&self, access_key: Option<&str>) -> Command {
        let log = || File::options().append(true).open(self.log.path()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_stackfleet-lambda"));
        set_offline_environment(&mut command, &self.aws_endpoint)
            .env("AWS_ENDPOINT_URL_LAMBDA", format!("http://{}", self.address))
            .env("AWS_LAMBDA_RUNTIME_API", &self.address)
            .env("AWS_LAMBDA_FUNCTION_NAME", "stackfleet")
            .env("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256")
            .env("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST")
            // So that every test of what the log must not hold sees all of it.
            .env("STACKFLEET_LOG", "trace")
            .envs(access_key.map(|key| ("AWS_ACCESS_KEY_ID", key)))
            .stdout(log())
            .stderr(log());
        command
    }
}

async fn next(State(service): State<Arc<Service>>) -> impl IntoResponse {
    service.queued.acquire().await.unwrap().forget();
    let mut records = service.records.lock().unwrap();
    let deadline = SystemTime::UNIX_EPOCH.elapsed().unwrap() + records.timeout;
    let headers = [
        ("lambda-runtime-aws-request-id", "invocation".to_owned()),
        ("lambda-runtime-deadline-ms", deadline.as_millis().to_string()),
        ("lambda-runtime-invoked-function-arn", FUNCTION_ARN.to_owned()),
    ];
    (headers, records.queue.pop_front().unwrap().to_string())
}

async fn finish(State(service): State<Arc<Service>>, uri: Uri, body: String) -> StatusCode {
    let mut records = service.records.lock().unwrap();
    records.errors.extend(uri.path().ends_with("/error").then_some(body));
    records.unfinished -= 1;
    StatusCode::ACCEPTED
}

async fn invoke(State(service): State<Arc<Service>>, uri: Uri, headers: HeaderMap, body: String) -> impl IntoResponse {
    assert!(uri.path().replace("%3A", ":").contains(FUNCTION_ARN));
    assert_eq!(headers["x-amz-invocation-type"], "Event");
    if service.records.lock().unwrap().deny_invoke {
        return (StatusCode::FORBIDDEN, [("x-amzn-errortype", "AccessDeniedException")], "{}").into_response();
    }
    service.enqueue(serde_json::from_str(&body).unwrap());
    service.records.lock().unwrap().hand_overs += 1;
    StatusCode::ACCEPTED.into_response()
}

async fn answer(State(service): State<Arc<Service>>, uri: Uri, headers: HeaderMap, body: String) -> StatusCode {
    let mut records = service.records.lock().unwrap();
    if let Some(left) = records.failing_puts.checked_sub(1) {
        records.failing_puts = left;
        return StatusCode::SERVICE_UNAVAILABLE;
    }
    records.answers.push(Answer { body, uri, headers });
    StatusCode::OK
}
