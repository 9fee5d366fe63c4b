//! The order between sets.

use crate::builder::{Run, app, create, deployed, output, set};

/// Each set with the names that it depends on.
fn declaring(sets: &[(&str, &str)]) -> Run {
    sets.iter().fold(Run::default(), |run, (name, dependencies)| run.declare(set(name).depends_on(dependencies)))
}

#[test]
fn dependencies_come_first_and_the_rest_stay_as_declared() {
    let plan = declaring(&[("web", "network keys"), ("logs", ""), ("network", "keys"), ("keys", "")]).plan();
    assert_eq!(plan.set_names(), ["logs", "keys", "network", "web"]);
}

#[test]
fn using_an_output_implies_a_dependency() {
    let user = set("app").parameter("Level", output("network", "a:us", "Url"));
    assert_eq!(create(user).declare(set("network").on("a", "us")).plan().set_names(), ["network", "app"]);
}

#[test]
fn order_holds_through_a_set_that_is_not_in_the_run() {
    let plan = declaring(&[("web", "network"), ("network", "keys"), ("keys", "")]).only("web keys").plan();
    assert_eq!(plan.set_names(), ["keys", "web"]);
}

#[test]
fn a_stuck_instance_holds_only_the_sets_that_its_own_depends_on() {
    let deletes_in_keys = |dependencies| {
        let run = Run::default()
            .change(set("keys").on("a", "us"), set("keys"))
            .declare(set("network").depends_on("keys"))
            .change(deployed(app("a", "us")).inoperable("a:us"), set("app").depends_on(dependencies));
        run.only("keys app").plan().json["stack_sets"][0]["instances"]["delete"].clone()
    };
    assert_eq!(deletes_in_keys("network"), 0);
    assert_eq!(deletes_in_keys(""), 1);
}

#[test]
fn a_cycle_is_named_without_the_sets_that_only_wait_for_it() {
    let errors = declaring(&[("app", "keys"), ("keys", "network"), ("network", "keys")]).errors();
    assert!(errors[0].contains("in a cycle: keys -> network -> keys\n"), "{errors:?}");
}

#[test]
fn a_set_cannot_depend_on_itself() {
    let errors = declaring(&[("app", "app")]).errors();
    assert!(errors[0].contains("in a cycle: app -> app\n"), "{errors:?}");
}

#[test]
fn a_set_cannot_be_declared_twice() {
    let errors = declaring(&[("app", ""), ("app", "")]).errors();
    assert!(errors[0].contains("stack set app is declared twice"), "{errors:?}");
}
