//! Exit codes, colour, pipes, and the commands that need no project.

use std::process::Stdio;

use rustix::process::Signal;

use crate::support::*;

fn pending() -> Fleet {
    let fleet = Fleet::new();
    fleet.declare(&[target(&[A], &[R1])], &[]);
    fleet
}

#[test]
fn exit_2_means_changes_and_never_a_usage_error() {
    let fleet = pending();
    fleet.run("plan").succeeds();
    fleet.run("plan --detailed-exitcode").exits(2);
    for line in ["plan --detailed-exitcode --bogus", "plan --format xml", "paln", ""] {
        assert_eq!(fleet.run(line).fails().stdout, "");
    }
    fleet.run("--help").succeeds().prints("apply");
    fleet.run("--version").succeeds().prints(env!("CARGO_PKG_VERSION"));
    fleet.apply().succeeds();
    fleet.run("plan --detailed-exitcode").succeeds();
}

#[test]
fn global_flags_go_before_or_after_the_command() {
    let fleet = pending();
    std::fs::rename(fleet.path("stackfleet.yaml"), fleet.path("other.yaml")).unwrap();
    for line in ["-f other.yaml --sandbox plan app", "plan app --sandbox --file other.yaml"] {
        fleet.run(line).succeeds().says("simulated");
    }
}

#[test]
fn colour_is_for_terminals_and_no_color_wins() {
    let fleet = pending();
    fleet.run("plan").never_shows("\x1b");
    Run::of(fleet.command("plan").env("CLICOLOR_FORCE", "1")).prints("\x1b[");
    for line in ["plan", "apply --yes", "status", "plan unknown"] {
        Run::of(fleet.command(line).env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).never_shows("\x1b");
    }
}

#[test]
fn a_closed_pipe_ends_the_output_and_not_the_run() {
    let fleet = pending();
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
            fleet.command(line).stdout(closed()).stderr(closed()).status().unwrap().code(),
            Some(code),
            "{line}"
        );
    }
    assert_eq!(fleet.on_edition(1), [A]);
}

#[test]
fn the_schema_describes_the_manifest() {
    let schema = Fleet::empty().run("schema").succeeds().json();
    assert!(schema["$schema"].as_str().unwrap().contains("json-schema.org"));
    assert!(schema["properties"]["stack_sets"].is_object());
}

#[test]
fn completions_cover_the_usual_shells() {
    let fleet = Fleet::empty();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        fleet.run(&format!("completions {shell}")).succeeds().prints("allow-delete");
    }
    fleet.write("completions.bash", &fleet.run("completions bash").stdout);
    let complete = ". ./completions.bash; COMP_WORDS=(stackfleet dest); COMP_CWORD=1; _stackfleet stackfleet dest; echo $COMPREPLY";
    Run::of(fleet.program("bash").args(["-c", complete])).prints("destroy");
}

#[test]
fn init_overwrites_nothing() {
    for taken in ["stackfleet.yaml", "templates/alerts.yaml"] {
        let fleet = Fleet::empty();
        fleet.write(taken, "mine");
        fleet.run("init").fails().says(taken);
        assert_eq!(files_under(&fleet.path("")), [fleet.path(taken)]);
        assert_eq!(fleet.read(taken), "mine");
    }
}

#[test]
fn sim_serves_the_sample_organization_on_loopback_until_it_is_signalled() {
    let fleet = Fleet::empty();
    let mut sim = fleet.start("sim --port 0 --latency 1");
    sim.wait_for_text("AWS_ENDPOINT_URL");
    let address = sim.so_far().stdout.trim().to_owned();
    let port = address.strip_prefix("http://127.0.0.1:").unwrap();
    fleet.run(&format!("sim --port {port}")).fails().says("--port");

    fleet.run("init").succeeds();
    for line in ["apply --yes", "plan --detailed-exitcode"] {
        Run::of(fleet.command(line).env("AWS_ENDPOINT_URL", &address)).succeeds();
    }
    assert_eq!(fleet.aws.call_count(), 0);
    sim.signal(Signal::TERM);
    sim.finish().succeeds();
}

#[test]
fn init_takes_a_new_path_for_a_folder_unless_it_reads_as_a_file() {
    for (given, folder, manifest) in
        [("proj", "proj", "stackfleet.yaml"), ("v1.2/", "v1.2", "stackfleet.yaml"), ("a/b.yml", "a", "b.yml")]
    {
        let fleet = Fleet::empty();
        fleet.run(&format!("-f {given} init")).succeeds();
        let mut files = files_under(&fleet.path(""));
        files.sort();
        assert_eq!(files, [manifest, "templates/alerts.yaml"].map(|name| fleet.path(folder).join(name)));
        fleet.run(&format!("-f {given} validate")).succeeds();
    }
}
