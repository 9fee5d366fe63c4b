//! Which step of a run waits for which.

use crate::builder::{Run, app, change, create, service, set, target, unchanged, wave};
use crate::templates::slower_queue;

macro_rules! assert_steps {
    ($run:expr) => {
        let text = $run.plan().steps().join("\n");
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(text) });
    };
}

fn whole_run() -> Run {
    let large = || slower_queue() + &"#".repeat(60_000);
    Run::default()
        .template_bucket()
        .change(app("a b", "us eu"), app("a b", "us").template(large()).depends_on("network").wave(wave("a")))
        .change(set("network").on("a b", "us eu"), set("network").on("a b c", "us"))
        .declare(set("logs").on("a", "us").template(large()))
        .service(service().strategies("zones"))
}

#[test]
fn uploads_come_first_then_deletes_from_dependents_down_then_deployments_from_dependencies_up() {
    assert_steps!(whole_run());
}

#[test]
fn each_kind_of_step_gives_the_parts_of_its_id_as_fields() {
    let plan = whole_run().plan();
    let mut kinds = std::collections::BTreeSet::new();
    let steps = plan.json["steps"].as_array().unwrap().iter().filter(|step| kinds.insert(step["kind"].to_string()));
    insta::assert_snapshot!(steps.map(ToString::to_string).collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_set_waits_for_its_dependency_through_one_that_is_not_in_the_run() {
    let run = create(set("keys").on("a", "us"))
        .unchanged(set("network").on("a", "us").depends_on("keys"))
        .declare(app("a", "us").depends_on("network"));
    assert_steps!(run.only("keys app"));
}

#[test]
fn a_set_is_deleted_only_after_its_last_gate() {
    assert_steps!(unchanged(app("a b", "us").wave(wave("a")).wave(wave("b").check("./smoke"))).destroy());
}

#[test]
fn a_gate_follows_all_the_calls_of_its_wave() {
    let after = app("a b c d", "us").target(target("b", "us").overriding("Level", "high")).template(slower_queue());
    assert_steps!(change(app("a b d", "us"), after.wave(wave("a b c"))));
}

#[test]
fn a_service_that_is_as_declared_has_no_step() {
    assert_eq!(unchanged(app("a", "us")).service(service()).plan().steps(), ["app/end/deploy"]);
}
