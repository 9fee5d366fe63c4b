//! Instances that pass from one resource to another on the same set.
//!
//! Where Terraform is free to choose the order, a test demands only that no declared instance is missing. That the
//! stacks stay is demanded where `depends_on` fixes the order.

use stackfleet_sim::NewSet;

use crate::organizations::{organize, targets};
use crate::project::*;

on_both_tools!(
    an_account_moves_between_resources_in_any_order,
    an_account_that_changes_ou_is_never_lost,
    an_instance_that_both_declare_outlives_either,
    two_ous_give_way_to_their_parent,
    a_replacement_that_is_created_first_keeps_its_instances,
    the_new_owner_sends_its_hidden_values,
    repeated_hand_overs_lose_nothing,
);

/// How often `repeated_hand_overs_lose_nothing` hands over.
const ROUNDS_VARIABLE: &str = "STACKFLEET_HAND_OVERS";

fn after(other: &str) -> String {
    format!("depends_on = [stackfleet_stack_instances.{other}]\n")
}

fn holding(name: &str, accounts: &[&str], more: &str) -> String {
    resource(name, &(cells_of(accounts, &[R1]) + more))
}

/// `left` has A, `right` has C, and one of them has B.
fn pair(holder_of_b: &str, left: &str, right: &str) -> String {
    let share = |name, own, more| holding(name, &if name == holder_of_b { vec![own, B] } else { vec![own] }, more);
    share("left", A, left) + &share("right", C, right)
}

#[track_caller]
fn deleted_nothing(run: Run) -> Run {
    assert!(run.writes.iter().all(|call| call.action != DELETE), "{}", run.text);
    run
}

fn an_account_moves_between_resources_in_any_order(project: Project) {
    project.create_set();
    let all = [(A, R1), (B, R1), (C, R1)];
    project.configure(&pair("left", &after("right"), "")).apply().exits(0);

    project.configure(&pair("right", &after("right"), "")).plan().says("1 instance left to another resource");
    project.apply_saved_plan().exits(0).wrote_nothing();
    // The one that drops B is now done before Terraform starts the other.
    project.configure(&pair("left", &after("right"), "")).plan().says("1 instance may change hands");
    project.apply_saved_plan().exits(0).did(&[DELETE, CREATE], 2);
    project.assert_cells(&all);
    // With no refresh, only the apply can tell.
    project.configure(&pair("right", &after("right"), ""));
    project.run(&["apply", "-auto-approve", "-refresh=false"]).exits(0).wrote_nothing();

    // B is now the new holder's alone to delete.
    project.change_to(&holding("right", &[B, C], "")).did(&[DELETE], 1);
    project.destroy().did(&[DELETE], 2);
}

fn an_account_that_changes_ou_is_never_lost(project: Project) {
    let (x, y) = organize(&project, false);
    let all = [(A, R1), (B, R1), (C, R1), (D, R1)];
    let both = resource("x", &(targets(&[&x], "") + &after("y"))) + &resource("y", &targets(&[&y], ""));
    project.configure(&both).apply().exits(0);

    project.aws.move_account(B, "/Y").unwrap();
    project.converge().wrote_nothing();
    project.aws.move_account(B, "/X").unwrap();
    project.run(&["apply", "-refresh-only", "-auto-approve"]).exits(0);
    project.plan().exits(2).says("may change hands");
    project.apply_saved_plan().exits(0).did(&[DELETE, CREATE], 2);
    project.assert_cells(&all);
    project.plan().exits(0);
}

fn an_instance_that_both_declare_outlives_either(project: Project) {
    project.create_set();
    let both = |left: &[&str], right: &[&str]| holding("left", left, &after("right")) + &holding("right", right, "");
    let all = [(A, R1), (B, R1), (C, R1)];
    project.change_to(&both(&[A, B], &[B, C]));

    // The one that keeps B has no change, and without a refresh cannot be brought into the apply.
    project.configure(&both(&[A, B], &[C]));
    project.run(&["apply", "-auto-approve", "-refresh=false"]).exits(1).says("that another declares").wrote_nothing();
    project.apply().exits(0);
    project.assert_cells(&all);

    project.configure(&both(&[A, B], &[B, C])).apply().exits(0);
    project.configure(&both(&[A], &[B, C])).apply().exits(0).wrote_nothing();
    project.configure(&both(&[A, B], &[B, C])).apply().exits(0).wrote_nothing();
    project.configure(&holding("right", &[B, C], "")).run(&["apply", "-auto-approve", "-parallelism=1"]).exits(0);
    project.assert_cells(&all[1..]);

    project.configure(&both(&[A, B], &[B, C])).apply().exits(0);
    project.destroy();
    project.assert_cells(&[]);
}

fn two_ous_give_way_to_their_parent(project: Project) {
    for (account, ou) in [(A, "/P/X"), (B, "/P/X"), (C, "/P/Y")] {
        project.aws.add_account(account, account, ou).unwrap();
    }
    project.aws.create_set(NewSet::new(SET, TEMPLATE).service_managed(true)).unwrap();
    let on = |name: &str, path: &str| resource(name, &targets(&[&project.aws.ou_id(path).unwrap()], ""));
    let (children, parent) = (on("x", "/P/X") + &on("y", "/P/Y"), on("parent", "/P"));
    project.configure(&children).apply().exits(0);
    for parallelism in ["-parallelism=10", "-parallelism=1"] {
        for configuration in [&parent, &children] {
            project.configure(configuration).run(&["apply", "-auto-approve", parallelism]).exits(0);
            project.assert_cells(&[(A, R1), (B, R1), (C, R1)]);
        }
    }
    project.change_to(&parent);
    project.aws.add_account(D, D, "/P").unwrap();
    project.aws.settle();
    project.assert_cells(&[(A, R1), (B, R1), (C, R1), (D, R1)]);
}

fn a_replacement_that_is_created_first_keeps_its_instances(project: Project) {
    project.create_set();
    project.configure(&grid(&[A, B], &[R1], "lifecycle { create_before_destroy = true }")).apply().exits(0);
    let replace = ["apply", "-auto-approve", "-replace=stackfleet_stack_instances.main"];
    project.run(&replace).exits(0).wrote_nothing();
    project.configure(&grid(&[A, B], &[R1], "")).apply().exits(0);
    project.run(&replace).exits(0).did(&[DELETE, CREATE], 4);
}

fn the_new_owner_sends_its_hidden_values(project: Project) {
    let (x, y) = organize(&project, false);
    let token = |value: &str| format!("parameter_overrides = {{ Token = sensitive({value:?}) }}\n");
    let token_of = |account| project.set().cell(account, R1).unwrap().overrides["Token"].clone();
    let staging = |filter: &str, more: &str| resource("x", &(targets(&[&x], filter) + &token("staging") + more));
    let prod = |more: &str| resource("y", &(targets(&[&y], more) + &token("prod")));
    project.configure(&(staging("", &after("y")) + &prod(""))).apply().exits(0);

    project.aws.move_account(B, "/Y").unwrap();
    deleted_nothing(project.converge());
    assert_eq!([token_of(A), token_of(B)], ["staging", "prod"]);

    let without = |accounts: &[&str]| format!("account_filter_type = \"DIFFERENCE\"\naccounts = {accounts:?}");
    let canary = holding("canary", &[A], &token("canary"));
    let first = "depends_on = [stackfleet_stack_instances.y, stackfleet_stack_instances.canary]";
    let rest = staging(&without(&[A, C]), first) + &prod(&format!("accounts = [{C:?}]"));
    deleted_nothing(project.change_to(&(canary + &rest)));
    assert_eq!([token_of(A), token_of(C)], ["canary", "prod"]);
}

/// B goes back and forth by an edit, by a change of OU, and by a rename, in each way of applying.
fn repeated_hand_overs_lose_nothing(project: Project) {
    let rounds: usize = std::env::var(ROUNDS_VARIABLE).map_or(3, |text| text.parse().unwrap());
    let (x, y) = organize(&project, false);
    let (mut is_in_x, mut is_listed_left, mut renames) = (true, true, 0);
    let configure = |is_listed_left: bool, renames: usize| {
        let by_ou = resource(&format!("x{renames}"), &targets(&[&x], "")) + &resource("y", &targets(&[&y], ""));
        let listed = pair(if is_listed_left { "left" } else { "right" }, "", "").replace(R1, R2);
        project.configure(&(by_ou + &listed));
    };
    configure(is_listed_left, renames);
    project.apply().exits(0);
    let declared = [(A, R1), (A, R2), (B, R1), (B, R2), (C, R1), (C, R2), (D, R1)];
    let mut recreated = [0; 2];
    for round in 0..rounds {
        match round % 3 {
            0 => is_listed_left = !is_listed_left,
            1 => {
                is_in_x = !is_in_x;
                project.aws.move_account(B, if is_in_x { "/X" } else { "/Y" }).unwrap();
            }
            _ => renames += 1,
        }
        configure(is_listed_left, renames);
        let (is_saved, is_serial) = (round % 2 == 1, round % 5 == 4);
        let parallelism = if is_serial { "-parallelism=1" } else { "-parallelism=10" };
        if is_saved {
            project.run(&["plan", "-out=saved.tfplan", parallelism]).exits(0);
        }
        let run =
            project.run(&["apply", parallelism, if is_saved { "saved.tfplan" } else { "-auto-approve" }]).exits(0);
        project.assert_cells(&declared);
        recreated[usize::from(is_serial)] += usize::from(run.touched > 0);
    }
    project.plan().exits(0);
    println!("{rounds} hand-overs; created again in {} parallel and {} serial ones", recreated[0], recreated[1]);
}
