//! The published permissions against what the engine really calls.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use stackfleet_aws::policy::{self, Activity};
use stackfleet_core::model::*;
use stackfleet_core::model::{AlarmSpec, ServiceId, ServiceSpec, Strategy, WaveSpec};
use stackfleet_core::plan::Consent;
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_engine::{Engine, Host, StatusExtras};
use stackfleet_sim::{AlarmName, AlarmState, CellFailure, EcsService, NewSet, NewSsmParameter, Simulator};

use crate::support::*;

const B: &str = "222222222222";
const ACTIVITIES: [(Activity, &str); 8] = [
    (Activity::Plan, "plan"),
    (Activity::Apply, "apply"),
    (Activity::Drift, "drift"),
    (Activity::Stop, "stop"),
    (Activity::Outputs, "outputs"),
    (Activity::Events, "events"),
    (Activity::History, "history"),
    (Activity::Import, "import"),
];

fn reference() -> String {
    let mut page = String::from(
        "\n## Statements\n\n`status` needs what `plan` needs, and `destroy` what `apply` needs; `diff` makes no AWS \
         call. *Implied* marks permissions\nthat AWS checks during other calls.\n\n\
         | Statement | Commands | Needed | Actions | Resources |\n|---|---|---|---|---|\n",
    );
    let code = |items: &[&str]| items.iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ");
    for grant in policy::GRANTS {
        let users = ACTIVITIES.iter().filter(|(activity, _)| grant.activities.contains(activity));
        let commands = users.map(|(_, name)| *name).collect::<Vec<_>>().join(", ");
        let needed = format!("{}{}", grant.needed, if grant.implied { " (*implied*)" } else { "" });
        let (actions, resources) = (code(grant.actions), code(grant.resources));
        writeln!(page, "| {} | {commands} | {needed} | {actions} | {resources} |", grant.id).unwrap();
    }
    page
}

#[test]
fn the_page_and_the_policy_files_are_up_to_date() {
    let folder = stackfleet_testkit::repository_root().join("docs/reference");
    let page = std::fs::read_to_string(folder.join("iam.md")).unwrap();
    let mut files = vec![("iam.md".to_owned(), format!("{}-->\n{}", page.split_once("-->\n").unwrap().0, reference()))];
    for (activity, name) in &ACTIVITIES[..3] {
        files.push((format!("iam/{name}.json"), format!("{:#}\n", policy::document(*activity))));
    }
    for (name, wanted) in files {
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(folder.join(&name), &wanted).unwrap();
        }
        let is_current = std::fs::read_to_string(folder.join(&name)).is_ok_and(|committed| committed == wanted);
        assert!(is_current, "docs/reference/{name} is stale: run UPDATE_DOCS=1 scripts/test --test aws policy");
    }
}

fn template(name: &str) -> String {
    let padding = "# Too large to send inline.\n".repeat(2000);
    format!(
        "{padding}{}",
        TEMPLATE.replace("'AWS::SNS::Topic'", &format!("'Acme::Net::Thing', Properties: {{Name: {name}}}"))
    )
}

/// Uses every feature that costs a permission.
struct Fleet {
    sim: Simulator,
    request: Request,
}

impl Fleet {
    fn new() -> Self {
        let sim = Simulator::new();
        for (id, name, ou) in [(A, "payments", "/Prod"), (B, "checkout", "/Prod"), ("333333333333", "lone", "/Other")] {
            sim.add_account(id, name, ou).unwrap();
            sim.tag_account(id, "tier", "gold").unwrap();
        }
        sim.add_ecs_service(EcsService::new("prod", "web"));
        sim.register_type("Acme::Net::Thing", r#"{"createOnlyProperties": []}"#);
        sim.create_set(NewSet::new("source", TEMPLATE)).unwrap();
        sim.create_instances("source", &[A], &[REGION], &[]).unwrap();
        let url = sim.put_object("templates", "small.yaml", TEMPLATE);

        let output = OutputSpec {
            stack_set: "source".parse().unwrap(),
            account: "payments".parse().ok(),
            region: Some(region(REGION)),
            key: "Level".into(),
        };
        let by_tag = Target {
            ous: vec!["/Prod".parse().unwrap()],
            account_tags: [("tier".into(), "gold".into())].into(),
            overrides: [("Level".into(), ValueSpec::Output(output))].into(),
            ..Self::target(&[])
        };
        let source = SetSpec { targets: vec![Self::target(&["payments"])], ..SetSpec::new("source".parse().unwrap()) };
        let sets = vec![source, Self::set("large", TemplateSource::Previous, by_tag)];
        let mut small = Self::set("small", TemplateSource::Url(url), Self::target(&["333333333333"]));
        Self::add_sources(&sim, &mut small);
        let administrator = sim.management_account();
        sim.set_alarm(AlarmName { account: &administrator, region: REGION, name: "health" }, Some(AlarmState::Ok))
            .unwrap();
        let alarm = AlarmSpec { name: "health".into(), account: administrator.parse().ok(), region: None };
        small.waves = vec![WaveSpec { alarms: vec![alarm], ..WaveSpec::default() }];
        let service = ServiceSpec {
            id: ServiceId { cluster: "prod".into(), service: "web".into(), region: None },
            place: None,
            strategies: Some(vec![Strategy::new("random", None).unwrap()]),
            constraints: None,
            force_new_deployment: false,
        };
        let admin = Admin {
            template_bucket: Some("templates".into()),
            asset_bucket_prefix: Some("assets".into()),
            read_role: Some("reader".into()),
            ..Admin::default()
        };
        let request =
            Request { admin, sets: [sets, vec![small]].concat(), services: vec![service], ..Request::default() };
        let mut fleet = Self { sim, request };
        fleet.edit_template("one");
        fleet
    }

    /// A value from SSM, `regions: all` and an asset.
    fn add_sources(sim: &Simulator, set: &mut SetSpec) {
        let (region, name, value) = ("us-east-1", "/level", "ours");
        sim.put_ssm_parameter(NewSsmParameter { region, name, value, ..NewSsmParameter::default() });
        sim.create_bucket_in(&format!("assets-{REGION}"), REGION);
        let definition = set.ownership.definition.as_mut().unwrap();
        definition.parameters.insert("Level".into(), ValueSpec::Ssm(SsmValue::named("/level")));
        let nested = Arc::new(stackfleet_template::Template::parse(TEMPLATE).unwrap());
        let (key, content) = (nested.object_key(), AssetContent::Template(nested));
        definition.assets.push(Asset { key, source: "nested.yaml".into(), content, is_for_macro: false });
        set.targets[0].all_regions = true;
        set.targets[0].exclude_regions = regions_enabled_by_default().filter(|it| it.as_str() != REGION).collect();
    }

    fn target(accounts: &[&str]) -> Target {
        let accounts = accounts.iter().map(|account| account.parse().unwrap()).collect();
        Target { accounts, regions: vec![region(REGION)], ..Target::default() }
    }

    fn set(name: &str, template: TemplateSource, target: Target) -> SetSpec {
        let permission_model = Some(PermissionModel::ServiceManaged);
        SetSpec {
            ownership: Ownership {
                definition: Some(DefinitionSpec { template, permission_model, ..DefinitionSpec::default() }),
                delete_scope: DeleteScope::Everything,
                ..Ownership::default()
            },
            targets: vec![target],
            ..SetSpec::new(name.parse().unwrap())
        }
    }

    fn edit_template(&mut self, name: &str) {
        self.use_template(&template(name));
    }

    fn use_template(&mut self, text: &str) {
        let body = stackfleet_template::Template::parse(text).unwrap();
        self.request.sets[1].ownership.definition.as_mut().unwrap().template = TemplateSource::Body(Arc::new(body));
    }

    /// The small set alone names its account by id, so the tree is read from below.
    fn requests(&self) -> [Request; 2] {
        [self.request.clone(), Request { sets: self.request.sets[2..].to_vec(), ..self.request.clone() }]
    }

    /// With overrides that someone else has changed, and their operation running.
    async fn deployed() -> Self {
        let fleet = Self::new();
        assert!(fleet.apply().await);
        fleet.sim.set_overrides("large", B, REGION, &[("Level", "theirs")]).unwrap();
        fleet.sim.set_overrides("small", "333333333333", REGION, &[("Level", "theirs")]).unwrap();
        fleet.sim.start_long_operation("small", Duration::from_secs(600)).unwrap();
        fleet.sim.clear_logs();
        fleet
    }

    async fn cloud(&self) -> SharedCloud {
        Arc::new(connect(&self.sim).await)
    }

    async fn engine(&self, host: Host) -> Engine {
        let sim = self.sim.clone();
        Engine::new(self.cloud().await, Host { clock: Arc::new(move || sim.now()), ..host })
    }

    async fn apply(&self) -> bool {
        self.apply_with(&self.request, Host::default()).await
    }

    async fn apply_with(&self, request: &Request, host: Host) -> bool {
        let engine = self.engine(host).await;
        let prepared = engine.plan_when_idle(request).await.unwrap();
        engine.apply(prepared, Consent::ANY_DELETE).await.unwrap().succeeded()
    }

    /// A host that is interrupted as soon as the action is called.
    fn interrupted_at(&self, action: &str) -> Host {
        let host = Host::default();
        let cancel = host.cancel.clone();
        self.sim.after_call(action, move |_, _| cancel.cancel());
        host
    }

    #[track_caller]
    fn assert_calls_are(&self, activity: Activity) {
        let as_administrator =
            self.sim.calls().into_iter().filter(|call| call.account == self.sim.management_account());
        let mut called: BTreeSet<_> = as_administrator.map(|call| call.iam_action()).collect();
        called.remove("sts:GetCallerIdentity");
        let grants = policy::grants(activity).filter(|grant| !grant.implied);
        let granted: BTreeSet<_> = grants.flat_map(|grant| grant.actions).map(ToString::to_string).collect();
        let differences: Value = json!({
            "not granted": called.difference(&granted).collect::<Vec<_>>(),
            "never called": granted.difference(&called).collect::<Vec<_>>(),
        });
        assert!(called == granted, "{activity:?}: {differences}");
    }
}

#[tokio::test(start_paused = true)]
async fn planning_needs_exactly_its_policy() {
    let mut fleet = Fleet::deployed().await;
    fleet.edit_template("two");
    for request in fleet.requests() {
        fleet.engine(Host::default()).await.plan(&request).await.unwrap();
        let extras = StatusExtras { undeclared: true, coverage: true };
        fleet.engine(Host::default()).await.status(&request, extras).await.unwrap();
    }
    fleet.assert_calls_are(Activity::Plan);
    assert!(fleet.sim.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn applying_needs_exactly_its_policy() {
    let mut fleet = Fleet::new();
    assert!(fleet.apply().await);
    fleet.sim.set_overrides("small", "333333333333", REGION, &[("Level", "theirs")]).unwrap();
    fleet.sim.fail_cells(CellFailure::new("Topic quota exceeded").once());
    assert!(!fleet.apply_with(&fleet.requests()[1], Host::default()).await);
    fleet.edit_template("two");
    assert!(!fleet.apply_with(&fleet.request, fleet.interrupted_at("UpdateStackSet")).await);
    fleet.request.sets[2].presence = Presence::Absent;
    // A name that is new to the set, which one outside the run may have.
    fleet.use_template(&template("alerts").replace("Acme::Net::Thing", "AWS::Events::EventBus"));
    assert!(fleet.apply().await);
    fleet.assert_calls_are(Activity::Apply);
}

#[tokio::test(start_paused = true)]
async fn drift_detection_needs_exactly_its_policy() {
    let mut fleet = Fleet::deployed().await;
    fleet.edit_template("two");
    fleet.sim.mark_drifted("large", A, REGION).unwrap();
    for request in fleet.requests() {
        fleet.engine(Host::default()).await.drift(&request).await.unwrap();
    }
    drop(fleet.engine(fleet.interrupted_at("DetectStackSetDrift")).await.drift(&fleet.request).await);
    fleet.assert_calls_are(Activity::Drift);
}

#[tokio::test(start_paused = true)]
async fn stopping_needs_exactly_its_policy() {
    let fleet = Fleet::deployed().await;
    fleet.engine(Host::default()).await.stop(&"small".parse().unwrap()).await.unwrap();
    fleet.assert_calls_are(Activity::Stop);
}

#[tokio::test(start_paused = true)]
async fn reading_outputs_needs_exactly_its_policy() {
    let mut fleet = Fleet::deployed().await;
    fleet.request.options.accounts = vec!["payments".parse().unwrap()];
    fleet.engine(Host::default()).await.outputs(&fleet.request, &"large".parse().unwrap()).await.unwrap();
    fleet.assert_calls_are(Activity::Outputs);
    let as_member = fleet.sim.calls().into_iter().filter(|call| call.account == A);
    assert_eq!(as_member.map(|call| call.action).collect::<Vec<_>>(), ["DescribeStacks"]);
}

#[tokio::test(start_paused = true)]
async fn reading_events_needs_exactly_its_policy() {
    let mut fleet = Fleet::deployed().await;
    for account in ["payments", A] {
        fleet.request.options.accounts = vec![account.parse().unwrap()];
        fleet.engine(Host::default()).await.events(&fleet.request, &"large".parse().unwrap()).await.unwrap();
    }
    fleet.assert_calls_are(Activity::Events);
    let as_member = fleet.sim.calls().into_iter().filter(|call| call.account == A);
    assert_eq!(as_member.map(|call| call.action).collect::<Vec<_>>(), ["DescribeEvents"; 2]);
}

#[tokio::test(start_paused = true)]
async fn reading_the_history_needs_exactly_its_policy() {
    let fleet = Fleet::deployed().await;
    fleet.engine(Host::default()).await.history(&fleet.request, &"large".parse().unwrap(), None).await.unwrap();
    fleet.assert_calls_are(Activity::History);
}

#[tokio::test(start_paused = true)]
async fn importing_needs_exactly_its_policy() {
    let fleet = Fleet::deployed().await;
    let (cloud, engine) = (fleet.cloud().await, fleet.engine(Host::default()).await);
    for set in cloud.list_sets().await.unwrap() {
        engine.read_live(&set).await.unwrap();
    }
    engine.whole_directory().await.unwrap();
    for service in cloud.list_services().await.unwrap() {
        cloud.describe_service(&service).await.unwrap();
    }
    // What a configuration of CfCT names: parameters, files in S3 and published outputs.
    cloud.ssm_parameters(&["/level".into()].into(), false).await.unwrap();
    cloud.read_object("s3://templates/small.yaml", 10_000).await.unwrap();
    let stack_id = fleet.sim.stack_set("source").unwrap().cell(A, REGION).unwrap().stack_id().unwrap().to_owned();
    cloud.stack_outputs(&Cell::new(A.parse().unwrap(), &region(REGION)), &stack_id, "reader").await.unwrap();
    fleet.assert_calls_are(Activity::Import);
}
