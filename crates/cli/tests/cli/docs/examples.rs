//! The manual's examples, run as they are written.

use std::path::Path;
use std::time::Duration;

use stackfleet_testkit::repository_root;
use stackfleet_testkit::sim::{AlarmKind, AlarmName, AlarmState, CellSnapshot, Simulator};

use crate::harness::*;

/// The info string and the lines of each fenced block of a page.
fn blocks(page: &str) -> Vec<(String, Vec<String>)> {
    let text = std::fs::read_to_string(repository_root().join("docs").join(page)).unwrap();
    let block = |text: &str| {
        let (info, body) = text.split_once('\n').unwrap();
        (info.to_owned(), body.lines().map(String::from).collect())
    };
    text.split("\n```").skip(1).step_by(2).map(block).collect()
}

fn shell(project: &Project, script: &str) -> Run {
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    project.run_command(
        project.program("sh").args(["-c", script]).env("PATH", path).env("GITHUB_STEP_SUMMARY", "summary.md"),
    )
}

fn patch(project: &Project, file: &str, lines: &[String]) {
    let without =
        |mark| lines.iter().filter(|line| !line.starts_with(mark)).map(|line| format!("{}\n", &line[1..])).collect();
    let (old, new): (String, String) = (without('+'), without('-'));
    assert!(project.read(file).contains(&old), "{file} does not hold:\n{old}");
    project.write(file, project.read(file).replacen(&old, &new, 1));
}

/// Each `$` line is run, and the lines below it must be in its output; `…` stands for what is left out.
fn replay(project: &Project, lines: &[String]) {
    for session in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
        let code = i32::from(session.iter().any(|line| line.trim_start().starts_with("error:")));
        let run = shell(project, &format!("{} 2>&1", &session[0][2..])).exits(code);
        let mut rest = run.stdout.as_str();
        for piece in session[1..].iter().flat_map(|line| line.split('…')).map(str::trim) {
            rest = rest
                .split_once(piece)
                .unwrap_or_else(|| panic!("{} does not go on with {piece:?}: {run}", session[0]))
                .1;
        }
    }
}

#[test]
fn the_tutorial_does_what_it_shows() {
    let project = Project::empty();
    for (info, lines) in blocks("guides/tutorial.md") {
        match info.split_once(' ') {
            Some(("diff", file)) => patch(&project, file, &lines),
            _ if info == "console" => replay(&project, &lines),
            _ => panic!("a block marked {info:?} is not run"),
        }
    }
    assert!(project.path(".stackfleet/sandbox.json").exists());
    assert_eq!(project.aws.call_count(), 0);
}

/// Runs each of a page's stackfleet commands on the starter project, and gives their number.
fn run_commands(project: &Project, page: &str) -> usize {
    let lines = blocks(page).into_iter().flat_map(|(_, lines)| lines);
    let commands = lines.map(|line| line.trim().trim_start_matches("- run: ").trim_start_matches("exec ").to_owned());
    let commands: Vec<String> = commands.filter(|line| line.starts_with("stackfleet ")).collect();
    commands.iter().for_each(|line| drop(shell(project, line).succeeds()));
    commands.len()
}

fn starter() -> Project {
    let project = Project::on(&stackfleet_testkit::SimServer::sample());
    project.run("init").succeeds();
    project
}

fn add_a_queue(starter: &Project) {
    let template = starter.read("templates/alerts.yaml");
    starter
        .write("templates/alerts.yaml", template.replace("Resources:", "Resources:\n  Bad: {Type: AWS::SQS::Queue}"));
}

#[test]
fn the_commands_of_the_rollouts_page_end_a_bad_night() {
    let project = starter();
    project.apply().succeeds();
    let (manifest, template) = (project.read("stackfleet.yaml"), project.read("templates/alerts.yaml"));
    project.write_manifest(&format!("{manifest}    waves: [{{accounts: [canary], check: ['false']}}]\n"));
    add_a_queue(&project);
    project.apply().fails();
    project.write("templates/alerts.yaml", &template);
    project.write_manifest(&manifest);
    assert!(run_commands(&project, "guides/rollouts.md") >= 8);
    let runs_it = |cell: &CellSnapshot| *cell.stack.as_ref().unwrap().template == template;
    assert!(project.aws.stack_set("alerts").unwrap().cells.values().all(runs_it));
}

#[test]
fn the_waves_of_the_rollouts_page_go_through_or_roll_back() {
    let project = starter();
    let (_, waves) = blocks("guides/rollouts.md").into_iter().find(|(info, _)| info == "yaml").unwrap();
    let waves: String = waves.iter().map(|line| format!("    {line}\n")).collect();
    project.write_manifest(
        &(project.read("stackfleet.yaml").replace("admin:\n", "admin:\n  read_role: Reader\n") + &waves),
    );
    project.write_script("smoke-test.sh", "echo fine");
    let set_alarm = |delay, region, state| {
        let sandbox = Simulator::open_sandbox(&project.path(".stackfleet")).unwrap();
        let alarm = AlarmName { account: "200000000421", region, name: "api-errors" };
        sandbox.set_alarm_after(Duration::from_secs(delay), AlarmKind::MetricAlarm, alarm, Some(state)).unwrap();
        sandbox.save().unwrap();
    };
    [R1, R2].into_iter().for_each(|region| set_alarm(0, region, AlarmState::Ok));
    project.run("--sandbox apply --yes").succeeds().says("check | fine").says("wave 4");
    add_a_queue(&project);
    set_alarm(300, R1, AlarmState::Alarm);
    let run = project.run("--sandbox apply --yes").fails().prints("rollback    complete");
    run.prints("wave 1 has ended, since api-errors in 200000000421 us-east-1 is in ALARM");
}

#[test]
fn the_commands_of_the_page_on_investigating_work() {
    let project = starter();
    project.write_manifest(&project.read("stackfleet.yaml").replace("# read_role", "read_role"));
    project.apply().succeeds();
    assert!(run_commands(&project, "guides/investigating.md") >= 9);
    assert!(project.read("coverage.csv").starts_with("account,name,ou,account_state,covered,alerts\n"));
}

#[test]
fn the_commands_of_the_workflow_work() {
    let project = starter();
    assert!(run_commands(&project, "guides/ci.md") >= 4);
    // The page gives the action's plan after the workflow's apply.
    assert!(project.read("plan.md").contains("No changes"));
    project.assert_converged();
}
