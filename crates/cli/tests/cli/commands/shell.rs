//! Exit codes, colour, pipes, and the commands that need no project.

use std::process::Stdio;

use rustix::process::Signal;

use crate::harness::*;

fn pending() -> Project {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1])], &[]);
    project
}

#[test]
fn exit_2_means_changes_and_never_a_usage_error() {
    let project = pending();
    project.run("plan").succeeds();
    project.run("plan --detailed-exitcode").exits(2);
    for line in ["plan --detailed-exitcode --bogus", "plan --format xml", "paln", ""] {
        assert_eq!(project.run(line).fails().stdout, "");
    }
    project.run("--help").succeeds().prints("apply");
    project.run("--version").succeeds().prints(env!("CARGO_PKG_VERSION"));
    project.apply().succeeds();
    project.run("plan --detailed-exitcode").succeeds();
}

#[test]
fn global_flags_go_before_or_after_the_command() {
    let project = pending();
    std::fs::rename(project.path("stackfleet.yaml"), project.path("other.yaml")).unwrap();
    for line in ["-f other.yaml --sandbox plan app", "plan app --sandbox --file other.yaml"] {
        project.run(line).succeeds().says("simulated");
    }
}

#[test]
fn colour_is_for_terminals_and_no_color_wins() {
    let project = pending();
    project.run("plan").never_shows("\x1b");
    project.run_command(project.command("plan").env("CLICOLOR_FORCE", "1")).prints("\x1b[");
    for line in ["plan", "apply --yes", "status", "plan unknown"] {
        project.run_command(project.command(line).env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).never_shows("\x1b");
    }
}

#[test]
fn a_closed_pipe_ends_the_output_and_not_the_run() {
    let project = pending();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for (line, code) in [
        ("--help", 0),
        ("schema", 0),
        ("completions bash", 0),
        ("plan --format json --detailed-exitcode", 2),
        ("plan unknown", 1),
        ("apply --yes", 0),
    ] {
        assert_eq!(
            project.command(line).stdout(closed()).stderr(closed()).status().unwrap().code(),
            Some(code),
            "{line}"
        );
    }
    assert_eq!(project.on_edition(1), [A]);
}

#[test]
fn the_schema_describes_the_manifest() {
    let schema = Project::empty().run("schema").succeeds().json();
    assert!(schema["$schema"].as_str().unwrap().contains("json-schema.org"));
    assert!(schema["properties"]["stack_sets"].is_object());
}

#[test]
fn completions_cover_the_usual_shells() {
    let project = Project::empty();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        project.run(&format!("completions {shell}")).succeeds().prints("allow-delete");
    }
    project.write("completions.bash", &project.run("completions bash").stdout);
    let complete = ". ./completions.bash; COMP_WORDS=(stackfleet dest); COMP_CWORD=1; _stackfleet stackfleet dest; echo $COMPREPLY";
    project.run_command(project.program("bash").args(["-c", complete])).prints("destroy");
}

#[test]
fn init_overwrites_nothing() {
    for taken in ["stackfleet.yaml", "templates/alerts.yaml"] {
        let project = Project::empty();
        project.write(taken, "mine");
        project.run("init").fails().says(taken);
        assert_eq!(files_under(&project.path("")), [project.path(taken)]);
        assert_eq!(project.read(taken), "mine");
    }
}

#[test]
fn sim_serves_the_sample_organization_on_loopback_until_it_is_signalled() {
    let project = Project::empty();
    let mut sim = project.start("sim --port 0 --latency 1");
    sim.wait_for_text("AWS_ENDPOINT_URL");
    let address = sim.so_far().stdout.trim().to_owned();
    let port = address.strip_prefix("http://127.0.0.1:").unwrap();
    project.run(&format!("sim --port {port}")).fails().says("--port");

    project.run("init").succeeds();
    for line in ["apply --yes", "plan --detailed-exitcode"] {
        project.run_command(project.command(line).env("AWS_ENDPOINT_URL", &address)).succeeds();
    }
    assert_eq!(project.aws.call_count(), 0);
    sim.signal(Signal::TERM);
    sim.finish().succeeds();
}

#[test]
fn init_takes_a_new_path_for_a_folder_unless_it_reads_as_a_file() {
    for (given, folder, manifest) in
        [("proj", "proj", "stackfleet.yaml"), ("v1.2/", "v1.2", "stackfleet.yaml"), ("a/b.yml", "a", "b.yml")]
    {
        let project = Project::empty();
        project.run(&format!("-f {given} init")).succeeds();
        let mut files = files_under(&project.path(""));
        files.sort();
        assert_eq!(files, [manifest, "templates/alerts.yaml"].map(|name| project.path(folder).join(name)));
        project.run(&format!("-f {given} validate")).succeeds();
    }
}
