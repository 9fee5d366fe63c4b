//! The collection as it is built, installed and documented.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use stackfleet_testkit::repository_root;

use crate::support::{Ansible, MODULE, Tasks, playbooks, succeed, text};

/// The type, default, choices and aliases of each option, from documentation or from an argument spec.
fn interface(options: &Value) -> Value {
    let option = |option: &Value| {
        json!({
            "type": option["type"].as_str().unwrap_or("str"),
            "required": option["required"] == true,
            "elements": option["elements"],
            "default": option["default"],
            "choices": option["choices"],
            "aliases": option["aliases"].as_array().map(|names| names.iter().map(text).collect::<BTreeSet<_>>()),
            "options": option.get("suboptions").or(option.get("options")).map(interface),
        })
    };
    Value::Object(options.as_object().unwrap().iter().map(|(name, spec)| (name.clone(), option(spec))).collect())
}

#[test]
fn it_builds_installs_documents_every_argument_and_runs_its_examples() {
    let ansible = Ansible::without_collection();
    let (home, source) = (ansible.home.path(), repository_root().join("ansible"));
    succeed(ansible.command("ansible-galaxy").args(["collection", "build"]).arg(&source));
    let archive = format!("stackfleet-aws-{}.tar.gz", env!("CARGO_PKG_VERSION"));
    succeed(ansible.command("ansible-galaxy").args(["collection", "install", "--offline", &archive]));

    let original = "community.aws.cloudformation_stack_set";
    let (documents, _) = succeed(ansible.command("ansible-doc").args(["--json", MODULE, original]));
    let documents: Value = serde_json::from_str(&documents).unwrap();
    let documented = interface(&documents[MODULE]["doc"]["options"]);
    let print_spec =
        "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])['ARGUMENT_SPEC'], default=str))";
    let module = source.join("plugins/modules/cloudformation_stack_set.py");
    let (spec, _) = succeed(ansible.command("python").args(["-c", print_spec]).arg(module));
    assert_eq!(documented, interface(&serde_json::from_str(&spec).unwrap()));

    let mut inherited = interface(&documents[original]["doc"]["options"]);
    inherited["capabilities"]["choices"].as_array_mut().unwrap().push("CAPABILITY_AUTO_EXPAND".into());
    for (name, option) in inherited.as_object().unwrap() {
        assert_eq!(&documented[name], option, "{name}");
    }
    for name in documents[original]["return"].as_object().unwrap().keys() {
        assert!(documents[MODULE]["return"].get(name).is_some(), "{name}");
    }

    let manual = fs::read_to_string(repository_root().join("docs/guides/ansible.md")).unwrap();
    let in_manual = manual.split("```yaml\n").skip(1).map(|block| block.split("```").next().unwrap());
    let examples: String = [text(&documents[MODULE]["examples"]), "\n"].into_iter().chain(in_manual).collect();
    fs::write(home.join("examples.yml"), examples).unwrap();
    fs::write(home.join("play.yml"), "[{hosts: localhost, gather_facts: false, tasks: [import_tasks: examples.yml]}]")
        .unwrap();
    fs::copy(playbooks().join("audit-role.yaml"), home.join("audit-role.yaml")).unwrap();
    let tasks = Tasks::of(&mut ansible.playbook(&home.join("play.yml")));
    assert_eq!(tasks.0.len(), 6);
    tasks.assert_changed(&tasks.0.keys().map(|name| (name.as_str(), true)).collect::<Vec<_>>());
}
