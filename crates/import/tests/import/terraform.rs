use serde_json::{Value, json};
use stackfleet_core::model::{CallAs, Region};
use stackfleet_import::terraform::State;

use crate::support::*;
use crate::writing::{account, directory, observed, ou, put};

fn read(format: u8) -> State {
    State::parse(&std::fs::read(fixture(&format!("terraform/format-{format}.tfstate"))).unwrap()).unwrap()
}

fn state_of(kind: &str, attributes: Value) -> State {
    let state = json!({"version": 4, "resources": [{"mode": "managed", "type": kind, "instances": [{"attributes": attributes}]}]});
    State::parse(state.to_string().as_bytes()).unwrap()
}

fn home() -> Region {
    "us-east-1".parse().unwrap()
}

#[test]
fn both_formats_give_their_sets_and_services_from_every_module() {
    let services =
        |state: &State| texts(state.services.iter().map(|each| format!("{} {}", each.id.name(), each.unordered)));
    assert_eq!(texts(read(3).sets(&home())), ["logs"]);
    assert_eq!(services(&read(3)), ["prod/web true", "prod/worker true"]);
    assert_eq!(texts(read(4).sets(&home())), ["logs", "network"]);
    assert_eq!(services(&read(4)), ["prod/web false", "prod/worker true"]);
    assert_eq!((texts(read(4).homes()), read(4).call_as()), (vec!["us-east-1".into()], CallAs::Own));
    assert!(read(4).sets(&"eu-west-1".parse().unwrap()).is_empty());
}

#[test]
fn a_set_with_cells_of_others_is_shared() {
    for state in [read(3), read(4)] {
        let mut live = observed();
        let share = |live: &_| state.share(&"logs".parse().unwrap(), &home(), live, &directory());
        (1..=2).for_each(|number| put(&mut live, number, "eu-west-1", &[]));
        assert_eq!(share(&live), Default::default());
        put(&mut live, 3, "eu-west-1", &[]);
        put(&mut live, 1, "us-west-2", &[]);
        let (share, notes) = share(&live);
        assert_eq!((share.leaves_definition, share.part.unwrap().accounts), (false, [account(1), account(2)].into()));
        assert_holds(&notes.join("\n"), &["instances in 1 account", "200000000001 us-west-2"]);
    }
}

#[test]
fn deployment_targets_select_by_their_filter() {
    let mut live = observed();
    (1..=11).for_each(|number| put(&mut live, number, "eu-west-1", &[]));
    let cases = [
        ("NONE", 9, vec![9, 10]),
        ("INTERSECTION", 9, vec![9]),
        ("DIFFERENCE", 9, vec![10]),
        ("UNION", 1, vec![1, 9, 10]),
    ];
    for (filter, listed, wanted) in cases {
        let targets = json!([{"organizational_unit_ids": [ou("Test")], "accounts": [account(listed)], "account_filter_type": filter}]);
        let attributes = json!({"stack_set_name": "logs", "call_as": "DELEGATED_ADMIN", "regions": ["eu-west-1"], "deployment_targets": targets});
        let state = state_of("aws_cloudformation_stack_instances", attributes);
        let (share, notes) = state.share(&"logs".parse().unwrap(), &home(), &live, &directory());
        assert!(share.leaves_definition && notes.is_empty() && state.call_as() == CallAs::DelegatedAdmin);
        assert_eq!(share.part.unwrap().accounts, wanted.into_iter().map(account).collect(), "{filter}");
    }
}

#[test]
fn what_is_not_a_usable_state_is_named_without_quoting_it() {
    let cases = [
        (r#"{"version": 4, "resources": [hunter2"#, "not valid JSON, at line 1"),
        (r#""hunter2""#, "not a Terraform state"),
        (r#"{"format_version": "1.0", "values": {}}"#, "terraform state pull"),
        (r#"{"version": 3, "backend": {"config": {"token": "hunter2"}}, "modules": []}"#, "where the state is kept"),
        (r#"{"encrypted_data": "hunter2"}"#, "encrypted"),
        (r#"{"version": 5}"#, "formats 3 and 4"),
        (r#"{"version": 4, "resources": []}"#, "no stack set"),
        (
            r#"{"version": 4, "resources": [{"type": "aws_ecs_service", "instances": [{"attributes": {"name": "hunter2!"}}]}]}"#,
            "no valid name",
        ),
    ];
    for (text, wanted) in cases {
        let error = State::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(wanted) && !error.contains("hunter2"), "{error}");
    }
}

/// `FUZZ_ROUNDS` asks for a longer run.
#[test]
fn a_damaged_state_gives_a_result_or_an_error_and_never_its_secret() {
    let samples = [3, 4].map(|format| std::fs::read(fixture(&format!("terraform/format-{format}.tfstate"))).unwrap());
    let snippets = ["", "\"", ",", "[", "]", "{", "}", "[]", "{}", "null", "é", "\u{feff}", "99999999999999999999"];
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let is_read = |seed: &u64| {
        let mut rng = fastrand::Rng::with_seed(*seed);
        let mut damaged = rng.choice(&samples).unwrap().clone();
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..damaged.len());
            let end = damaged.len().min(start + rng.usize(..12));
            let patch = if rng.bool() { rng.choice(snippets).unwrap().into() } else { vec![rng.u8(..)] };
            damaged.splice(start..end, patch);
        }
        let result = State::parse(&damaged);
        assert!(!format!("{result:?}").contains("state-secret"), "seed {seed}");
        result.is_ok()
    };
    assert!((0..rounds).filter(is_read).count() > 0, "no damaged state got past the JSON parser");
}
