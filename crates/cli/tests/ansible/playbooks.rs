//! Steps are chained within a few playbooks, since each run of Ansible takes seconds.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{AccountState, NewSet};

use crate::support::{Ansible, PROGRAM, Tasks, assert_holds, list, playbooks, succeed, text};

#[test]
fn a_set_is_created_edited_widened_and_deleted() {
    let ansible = Ansible::new();
    let tasks = ansible.play("lifecycle.yml");
    let steps: [(&str, bool, &[&str]); 10] = [
        ("check before create", true, &[]),
        ("create", true, &["CreateStackSet", "CreateStackInstances"]),
        ("rerun", false, &[]),
        ("check an edit", true, &[]),
        ("edit", true, &["UpdateStackSet"]),
        ("add an account", true, &["CreateStackInstances"]),
        ("leave out accounts", false, &[]),
        ("check absent", true, &[]),
        ("absent", true, &["DeleteStackInstances", "DeleteStackSet"]),
        ("absent again", false, &[]),
    ];
    tasks.assert_changed(&steps.map(|(name, changed, _)| (name, changed)));
    assert_eq!(ansible.writes_by_run(), steps.map(|(.., writes)| writes));
    assert_eq!(ansible.sim.deployments().len(), 4 + 4 + 2 + 6);
    assert!(ansible.sim.stack_set("audit-role").is_none());

    for (check, real) in [("check before create", "create"), ("check an edit", "edit"), ("check absent", "absent")] {
        let (check, real) = (tasks.get(check), tasks.get(real));
        assert_eq!(check["plan"]["stack_sets"], real["plan"]["stack_sets"]);
        assert_eq!(text(&check["msg"]).replace("would be", "was"), real["msg"]);
        assert_eq!(check["meta"], json!([]));
    }
    assert_holds(&tasks.get("check an edit")["diff"]["prepared"], "AWS::IAM::Role Role");
    assert_holds(&tasks.get("check an edit")["diff"]["prepared"], "replaces");
    assert_eq!(tasks.get("rerun")["diff"], Value::Null);
    assert_eq!(tasks.get("rerun")["operations"], json!([]));
    assert_holds(&tasks.get("rerun")["resource_actions"], "\"cloudformation:DescribeStackSet\"");

    let created = tasks.get("create");
    let cells = list(&created["stack_instances"]).iter().map(|cell| (text(&cell["region"]), text(&cell["account"])));
    let (first, second) = ("012345678901", "200000000302");
    let sorted = [("eu-west-1", first), ("eu-west-1", second), ("us-east-1", first), ("us-east-1", second)];
    assert_eq!(cells.collect::<Vec<_>>(), sorted);
    let preferences = &created["operations"][0]["operation_preferences"];
    assert_eq!(preferences["region_order"], json!(["us-east-1", "eu-west-1"]));
    assert!(
        preferences["max_concurrent_percentage"] == 50 || preferences["max_concurrent_count"] == 1,
        "{preferences}"
    );
    let log = list(&tasks.get("add an account")["operations_log"]).iter().map(|operation| &operation["action"]);
    assert_eq!(log.collect::<Vec<_>>(), ["CREATE", "UPDATE", "CREATE"]);
}

#[test]
fn a_set_made_by_community_aws_is_taken_over_unchanged() {
    let ansible = Ansible::new();
    let tasks = ansible.play("take-over.yml");
    tasks.assert_changed(&[("original", true), ("ours", false), ("ours adds a region", true)]);
    let writes: Vec<String> = ansible.sim.writes().into_iter().map(|call| call.action).collect();
    assert_eq!(writes, ["CreateStackSet", "CreateStackInstances", "CreateStackInstances"]);
    assert_eq!(ansible.sim.deployments().len(), 6);
    let regions: BTreeSet<String> = ansible.sim.calls().into_iter().map(|call| call.region).collect();
    assert_eq!(Vec::from_iter(regions), ["eu-central-1"], "the region comes from the aws group's defaults");

    let (original, ours) = (tasks.get("original"), tasks.get("ours"));
    for key in ["stack_set", "stack_instances", "operations_log"] {
        assert_eq!(ours[key], original[key], "{key}");
    }
    assert_eq!(ours["stack_set"]["tags"], json!({"CostCentre": "42", "Reviewed": "True"}));
    assert_eq!(ours["invocation"]["module_args"]["description"], "Read-only access for audit");
    let fields = |task: &Value| task["operations"][0].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(fields(tasks.get("ours adds a region")), fields(original));
}

#[test]
fn a_fleet_of_over_a_hundred_instances_settles_despite_a_suspended_account() {
    let ansible = Ansible::new();
    let template = fs::read_to_string(playbooks().join("audit-role.yaml")).unwrap();
    let accounts: Vec<String> = (301..=320).chain([401]).map(|number| format!("200000000{number}")).collect();
    let regions = ["us-east-1", "us-east-2", "us-west-2", "eu-west-1", "eu-west-2", "eu-central-1"];
    ansible.sim.create_set(NewSet::new("audit-role", &template)).unwrap();
    ansible.sim.create_instances("audit-role", &accounts, &regions, &[]).unwrap();
    ansible.sim.set_account_state("200000000401", AccountState::Suspended).unwrap();

    let tasks = ansible.play("large-fleet.yml");
    tasks.assert_changed(&[("edit", true), ("rerun", false)]);
    assert_eq!(ansible.writes_by_run(), [&["UpdateStackSet"][..], &[]]);
    assert_eq!(list(&tasks.get("rerun")["stack_instances"]).len(), 126);
    assert_holds(&tasks.get("rerun")["plan"]["warnings"], "200000000401");
    assert_holds(&tasks.get("rerun")["plan"]["warnings"], "detach_stuck: true");
    let set = ansible.sim.stack_set("audit-role").unwrap();
    let strict = set.cells.values().filter(|cell| cell.stack.as_ref().unwrap().parameters["Level"] == "strict");
    assert_eq!(strict.count(), 120);
}

#[test]
fn mistakes_get_a_message_that_names_the_cause() {
    let ansible = Ansible::new();
    // It reads the request, since one that left at once would race the module's write to its pipe.
    let another_program = ansible.home.path().join("another-program");
    fs::write(&another_program, "#!/bin/sh\ncat > /dev/null\necho hello\n").unwrap();
    fs::set_permissions(&another_program, fs::Permissions::from_mode(0o755)).unwrap();
    let mut playbook = ansible.playbook(&playbooks().join("mistakes.yml"));
    let tasks = Tasks::of(playbook.arg("--extra-vars").arg(json!({"another_program": another_program}).to_string()));
    tasks.assert_fails("lost zeros", "name: stack set name \"audit_role\" contains '_'");
    tasks.assert_fails("lost zeros", "YAML reads an unquoted 012345670123 as this number");
    tasks.assert_fails("no program on the path", "not on PATH. Install it");
    tasks.assert_fails("wrong path", "Cannot run /nonexistent/stackfleet");
    tasks.assert_fails("another program", "Check that it is stackfleet");
    assert_eq!(ansible.sim.call_count(), 0);
}

#[test]
fn a_proxy_in_aws_config_gets_the_requests() {
    let (ansible, proxy) = (Ansible::new(), SimServer::sample());
    let mut playbook = ansible.playbook(&playbooks().join("proxy.yml"));
    playbook.arg("--extra-vars").arg(json!({"proxy": proxy.endpoint()}).to_string());
    Tasks::of(playbook.env_remove("NO_PROXY").env_remove("no_proxy")).assert_changed(&[("absent", false)]);
    assert_eq!(ansible.sim.call_count(), 0);
    assert!(proxy.calls().iter().any(|call| call.text("StackSetName") == Some("audit-role")));
}

#[test]
fn secrets_reach_aws_and_no_output_log_or_command_line() {
    const SECRET: &str = "correct-horse";
    let ansible = Ansible::new();
    let folder = ansible.home.path();
    fs::write(folder.join("secret"), SECRET).unwrap();
    let spy = format!("#!/bin/sh\n{{ echo \"arguments: $*\"; env; }} >> \"$0.log\"\nexec '{PROGRAM}' \"$@\"\n");
    fs::write(folder.join("spy"), spy).unwrap();
    fs::set_permissions(folder.join("spy"), fs::Permissions::from_mode(0o755)).unwrap();
    let divert_syslog = "import pathlib, sys, syslog\n\
                         sys.modules['systemd'] = None\n\
                         log = pathlib.Path(__file__).with_name('system.log')\n\
                         syslog.syslog = lambda *words: print(*words, file=log.open('a'))\n";
    fs::write(folder.join("sitecustomize.py"), divert_syslog).unwrap();

    let mut playbook = ansible.playbook(&playbooks().join("secrets.yml"));
    playbook.args(["-vvvv", "--diff", "--extra-vars"]).arg(json!({"folder": folder}).to_string());
    playbook.env("ANSIBLE_LOG_PATH", folder.join("ansible.log")).env_remove("ANSIBLE_NO_TARGET_SYSLOG");
    let (stdout, stderr) = succeed(&mut playbook);

    let log = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    assert!(log("spy.log").contains("arguments: ansible\n"));
    assert!(log("system.log").contains("name=audit-role"));
    assert!(stdout.contains("AWS::IAM::Role Role"), "the diff is shown:\n{stdout}");
    assert!(stdout.contains("Unsupported parameters"));
    for text in [stdout, stderr, log("spy.log"), log("system.log"), log("ansible.log")] {
        assert_eq!(text.lines().find(|line| line.contains(SECRET)), None);
    }
    let set = ansible.sim.stack_set("audit-role").unwrap();
    assert_eq!(set.parameters["Token"], format!("{SECRET}-new"));
    assert_eq!(set.cell("200000000301", "us-east-1").unwrap().overrides["Token"], format!("{SECRET}-override"));
}
