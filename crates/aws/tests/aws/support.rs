use std::sync::{Arc, Mutex};

use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_types::body::SdkBody;
use stackfleet_aws::{Aws, Connection};
use stackfleet_core::model::{Cell, Region};
use stackfleet_core::plan::Address;
use stackfleet_sim::{NewSet, Simulator};

pub const A: &str = "012345678901";
pub const REGION: &str = "eu-west-1";
pub const TEMPLATE: &str = "
Parameters:
  Level: {Type: String, Default: basic}
  Token: {Type: String, Default: none, NoEcho: true}
Resources:
  Topic: {Type: 'AWS::SNS::Topic'}
Outputs:
  Level: {Value: !Ref Level}
";

pub fn connection(sim: &Simulator) -> Connection {
    let region = Some(region("us-east-1"));
    Connection { region, http_client: Some(sim.http_client()), seed: Some(1), ..Connection::default() }
}

pub async fn connect(sim: &Simulator) -> Aws {
    Aws::connect(connection(sim)).await.unwrap()
}

/// With the set `logs`, and its one cell.
pub async fn one_cell() -> (Simulator, Aws) {
    let sim = Simulator::new();
    sim.create_set(NewSet::new("logs", TEMPLATE).tags(&[("owner", "security")])).unwrap();
    sim.create_instances("logs", &[A], &[REGION], &[("Level", "strict"), ("Token", "hunter2")]).unwrap();
    let aws = connect(&sim).await;
    (sim, aws)
}

pub fn region(code: &str) -> Region {
    code.parse().unwrap()
}

pub fn cell() -> Cell {
    Cell::new(A.parse().unwrap(), &region(REGION))
}

pub fn address() -> Address {
    Address::Accounts { accounts: vec![cell().account], regions: vec![cell().region] }
}

type Script = Arc<dyn Fn(&str) -> HttpResponse + Send + Sync>;

/// For replies that the simulator would never give.
#[derive(Clone)]
pub struct Scripted {
    script: Script,
    pub uris: Arc<Mutex<Vec<String>>>,
}

impl Scripted {
    pub async fn connect(script: impl Fn(&str) -> HttpResponse + Send + Sync + 'static) -> (Self, Aws) {
        let scripted = Self { script: Arc::new(script), uris: Arc::default() };
        let connector = SharedHttpConnector::new(scripted.clone());
        let http_client = Some(http_client_fn(move |_, _| connector.clone()));
        let connection = Connection { region: Some(region("us-east-1")), http_client, ..Connection::default() };
        (scripted, Aws::connect(connection).await.unwrap())
    }

    /// Every CloudFormation call gets this result.
    pub async fn answering(action: &'static str, result: &'static str) -> Aws {
        let body = format!("<{action}Response><{action}Result>{result}</{action}Result></{action}Response>");
        Self::connect(move |_| reply(200, &body)).await.1
    }
}

pub fn reply(status: u16, body: &str) -> HttpResponse {
    HttpResponse::new(status.try_into().unwrap(), SdkBody::from(body))
}

impl std::fmt::Debug for Scripted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Scripted")
    }
}

impl HttpConnector for Scripted {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        self.uris.lock().unwrap().push(request.uri().to_owned());
        HttpConnectorFuture::ready(Ok((self.script)(request.uri())))
    }
}
