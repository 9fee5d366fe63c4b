//! What a plan refuses, and what an apply is held to.

use super::*;

on_both_tools!(
    accounts_and_ous_change_targets_with_no_delete,
    a_mass_delete_needs_its_number,
    protect_and_refuse_fail_the_plan,
    an_apply_does_no_more_than_its_plan,
    bad_arguments_are_reported_with_no_call,
);

fn accounts_and_ous_change_targets_with_no_delete(project: Project) {
    prepare(&project);
    let by_ou = |targets: &[&[&str]]| {
        stack_set(&(SERVICE_MANAGED.to_owned() + &targets.iter().map(|ous| ou_target(ous)).collect::<String>()))
    };
    project.change_to(&by_ou(&[&["/Apps/X"], &["/Apps/Y"]]));
    let stacks = || project.set().cells.values().map(|cell| cell.stack_id().map(String::from)).collect::<Vec<_>>();
    let first = stacks();
    project.change_to(&by_ou(&[&["/Apps"]])).says("0 to delete");
    assert_eq!((stacks(), first.len()), (first.clone(), 4));

    let split = |lax: &[&str], strict: &[&str]| {
        let strict = target(strict, &[R1], "overrides = { Level = \"strict\" }");
        stack_set(&format!("{SERVICE_MANAGED}{}{strict}{}", target(lax, &[R1], ""), ou_target(&["/Apps"])))
    };
    project.change_to(&split(&["canary", "payments"], &["search"])).did(&[UPDATE], 1);
    project.change_to(&split(&["canary", "search"], &["payments"])).did(&[UPDATE, UPDATE], 2);
    assert_eq!((stacks(), value_in(&project, B, "Level")), (first, "strict".to_owned()));
}

fn a_mass_delete_needs_its_number(project: Project) {
    prepare(&project);
    project.aws.add_ou("/Empty").unwrap();
    project.change_to(&stack_set(&ou_target(&["/Apps"])));
    project
        .configure(&stack_set(&ou_target(&["/Empty"])))
        .plan()
        .exits(1)
        .says("select no account")
        .says("max_deletes = 4");

    let all = target(&[A, B, C, D], &[R1, R2, R3], "");
    project.change_to(&stack_set(&all));
    project.configure(&stack_set(&ou_target(&["/Empty"]))).plan().exits(1).says("max_deletes = 12");
    project.configure(&stack_set(&all).replace(SET, "renamed")).plan().exits(1).says("max_deletes = 12");
    project.change_to(&stack_set("")).says("the instances stay").wrote_nothing();
    project.run(&["destroy", "-auto-approve"]).exits(1).says("does not own").wrote_nothing();

    project.write("accounts.txt", &format!("{A}\n"));
    let listed = format!("target {{\naccounts_file = \"accounts.txt\"\nregions = [{R1:?}]\n}}\n");
    project.configure(&stack_set(&format!("{listed}max_deletes = 10"))).plan().exits(1).says("the 10 allowed");
    assert_eq!(project.change_to(&stack_set(&format!("{listed}max_deletes = 11"))).touched, 11);
}

fn protect_and_refuse_fail_the_plan(project: Project) {
    prepare(&project);
    let with =
        |accounts: &[&str], more: &str| stack_set(&format!("{}protect = true\n{more}", target(accounts, &[R1], "")));
    project.change_to(&with(&[A, B], ""));
    project.run(&["destroy", "-auto-approve"]).exits(1).says("protected").wrote_nothing();
    project.run(&["apply", "-auto-approve", "-replace", ADDRESS]).exits(1).says("protected").wrote_nothing();
    project.configure(&with(&[A], "")).plan().exits(1).says("protected");
    edit_template(&project);
    project.configure(&with(&[A, B], "")).plan().exits(1).says("allow_replace = true");
    project.change_to(&with(&[A, B], "allow_replace = true")).did(&[UPDATE_SET], 2);

    let policy = "  Open: {Type: AWS::SNS::TopicPolicy, Properties: {Topics: [!Ref Topic], PolicyDocument: \
                  {Statement: [{Effect: Allow, Principal: '*', Action: 'sns:Publish', Resource: '*'}]}}}\n";
    project.write("template.yaml", &(std::fs::read_to_string(project.path("template.yaml")).unwrap() + policy));
    let refusing = "refuse = [\"wider_access\"]\n";
    project.configure(&with(&[A, B], refusing)).plan().exits(1).says("sns:Publish").says("allow = [\"wider_access\"]");
    project.change_to(&with(&[A, B], &format!("{refusing}allow = [\"wider_access\"]"))).did(&[UPDATE_SET], 2);
}

fn an_apply_does_no_more_than_its_plan(project: Project) {
    prepare(&project);
    project.change_to(&stack_set(&ou_target(&["/Apps/X"])));
    edit_template(&project);
    for (account, ou) in [(D, "/Apps/X"), (B, "/Apps/Y")] {
        project.plan().exits(2);
        project.aws.move_account(account, ou).unwrap();
        project.apply_saved_plan().exits(1).says("inconsistent final plan").wrote_nothing();
    }
    // Neither another client's drift detection nor the passing of time makes a plan stale.
    project.plan().exits(2);
    project.aws.call("DetectStackSetDrift", serde_json::json!({"StackSetName": SET})).unwrap();
    project.apply_saved_plan().exits(0);
    project.assert_cells(&[(A, R1), (C, R1), (D, R1)]);
}

fn bad_arguments_are_reported_with_no_call(project: Project) {
    project.write("template.yaml", TEMPLATE);
    let one = |more: &str| target(&[A], &[R1], more);
    let cases = [
        (format!("target {{ regions = [{R1:?}] }}"), "selects no account"),
        (target(&[""; 0], &[R1], ""), "an empty selector"),
        (one("account_tags = { ring = null }"), "is null"),
        (ou_target(&["Apps"]), "neither the id nor the path"),
        (one("override_versions = { Token = 1 }"), "needs a name"),
        (one("name = \"a\"") + &one("name = \"a\""), "another target is named"),
        ("parameters_wo = { Token = \"x\" }".into(), "parameter_versions = { Token = 1 }"),
        ("parameters = { Level = \"x\" }\nkeep_parameters = [\"Level\"]".into(), "Level is given twice"),
        ("wave { check_every = \"1m\" }".into(), "no `check` to run"),
        ("wave { percent = 0 }".into(), "from 1 to 100"),
        ("hold { reason = \"none\" }".into(), "names no instance"),
        ("refuse = [\"will_fial\"]".into(), "did you mean `will_fail`"),
        ("auto_deployment { enabled = true }".into(), "only a service-managed set"),
        (one("") + "ownership = \"attached\"", "does not own"),
        ("tolerated_failures = \"ignore\"".into(), "error or warn"),
    ];
    let numbered = cases
        .iter()
        .zip(0..)
        .map(|((arguments, _), number)| stack_set(arguments).replace("\"main\"", &format!("\"r{number}\"")));
    let run = project.configure(&numbered.collect::<String>()).run(&["validate"]).exits(1);
    cases.iter().fold(run, |run, (_, words)| run.says(words));
    assert_eq!(project.aws.call_count(), 0);
}
