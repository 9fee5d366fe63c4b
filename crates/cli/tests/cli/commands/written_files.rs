//! A file is written whole or not at all, and whatever `--out` names stays what it was.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use stackfleet_testkit::sim::NewSet;

use crate::harness::*;

fn declared() -> Project {
    let project = Project::new();
    project.declare(&[target(&[A, B], &[R1])], &[]);
    project
}

/// In `script`, `$0` is the binary.
fn in_shell(project: &Project, script: &str) -> Run {
    project.run_command(project.program("sh").args(["-c", script, BINARY]))
}

/// No file may grow beyond `blocks` of 512 bytes, as on a disk that fills up.
fn with_room_for(project: &Project, blocks: u32, line: &str) -> Run {
    in_shell(project, &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line}"))
}

fn files(project: &Project) -> Vec<std::path::PathBuf> {
    let mut files = files_under(&project.path(""));
    files.sort();
    files
}

fn mode(project: &Project, name: &str) -> u32 {
    fs::metadata(project.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_save_that_fails_halfway_leaves_the_earlier_plan_and_no_fragment() {
    let project = declared();
    project.run("plan --out plan.json").succeeds();
    symlink("plan.json", project.path("link.json")).unwrap();
    project.write("twin.json", project.read("plan.json"));
    fs::hard_link(project.path("twin.json"), project.path("hard.json")).unwrap();
    let (earlier, before) = (project.read("plan.json"), files(&project));
    for name in ["plan.json", "link.json", "hard.json", "new.json"] {
        with_room_for(&project, 1, &format!("plan --out {name}")).fails().says("cannot save").says(name);
        assert_eq!([project.read("plan.json"), project.read("twin.json")], [earlier.as_str(); 2]);
        assert_eq!(files(&project), before);
    }
    project.run("plan --out new.json").succeeds();
    project.run("apply --yes --plan plan.json").succeeds();
}

#[test]
fn a_saved_plan_keeps_its_mode_and_a_new_one_follows_the_umask() {
    let project = declared();
    in_shell(&project, "umask 027; exec \"$0\" plan --out plan.json").succeeds();
    assert_eq!(mode(&project, "plan.json"), 0o640);
    for kept in [0o600, 0o666] {
        fs::set_permissions(project.path("plan.json"), Permissions::from_mode(kept)).unwrap();
        project.run("plan --out plan.json").succeeds();
        assert_eq!(mode(&project, "plan.json"), kept);
    }
}

#[test]
fn a_plan_is_saved_through_links() {
    let project = declared();
    fs::create_dir(project.path("plans")).unwrap();
    symlink("today.json", project.path("plans/latest.json")).unwrap();
    for edition in [1, 2] {
        project.edit_template(edition);
        let printed = project.run("plan --format json --out plans/latest.json").succeeds().stdout;
        assert!(project.path("plans/latest.json").is_symlink());
        assert_eq!(project.read("plans/today.json"), printed);
    }
    fs::hard_link(project.path("plans/today.json"), project.path("hard.json")).unwrap();
    project.edit_template(3);
    let printed = project.run("plan --format json --out hard.json").succeeds().stdout;
    assert_eq!(project.read("plans/today.json"), printed);
}

#[test]
fn a_plan_is_saved_to_a_pipe_a_device_and_an_open_file() {
    let project = declared();
    in_shell(&project, "mkfifo pipe; cat pipe > piped.json & \"$0\" plan --out pipe && wait").succeeds();
    assert!(fs::metadata(project.path("pipe")).unwrap().file_type().is_fifo());
    project.run("plan --out /dev/null").succeeds();
    // Only the descriptor that was open before the run is read.
    in_shell(&project, "exec 3> open.json 4< open.json; \"$0\" plan --out /dev/fd/3 && cat <&4 > seen.json").succeeds();
    assert_eq!(project.read("seen.json"), project.read("piped.json"));
    project.run("apply --yes --plan piped.json").succeeds();
}

#[test]
fn an_init_or_an_import_that_cannot_write_leaves_nothing_in_the_next_ones_way() {
    for line in ["init", "import app"] {
        let project = Project::empty();
        project.aws.create_set(NewSet::new(SET, &template(1))).unwrap();
        with_room_for(&project, 0, line).fails();
        assert_eq!(files(&project).len(), 0, "after {line}");
        project.run(line).succeeds();
    }
}
