//! docs/plan.svg is a real plan of the example. `UPDATE_DOCS=1` draws it again.

use std::fs;
use std::path::Path;

use anstyle::{AnsiColor, RgbColor};
use stackfleet_testkit::{SimServer, repository_root};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".stackfleet") {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// The library's own colours, and its dimming, are too dark to read on its black.
fn draw(text: &str) -> String {
    let mut palette = anstyle_svg::VGA;
    let brighter = [
        (AnsiColor::Black, RgbColor(0x11, 0x14, 0x1a)),
        (AnsiColor::Red, RgbColor(0xff, 0x7b, 0x86)),
        (AnsiColor::Green, RgbColor(0x72, 0xd6, 0x8f)),
        (AnsiColor::Yellow, RgbColor(0xf3, 0xc5, 0x5c)),
        (AnsiColor::Cyan, RgbColor(0x79, 0xc8, 0xf0)),
        (AnsiColor::White, RgbColor(0xe4, 0xe8, 0xef)),
    ];
    for (name, colour) in brighter {
        palette.0[name as usize] = colour;
    }
    anstyle_svg::Term::new().palette(palette).render_svg(text).replace("opacity: 0.4", "opacity: 0.65")
}

#[test]
fn the_picture_in_the_docs_is_what_a_plan_of_the_example_prints() {
    let directory = tempfile::tempdir().unwrap();
    copy(&repository_root().join("examples/landing-zone"), directory.path());
    // The sandbox calls no server. This one is where a stray call would end.
    let server = SimServer::start();
    let run = |arguments: &[&str]| {
        let mut command = server.command(env!("CARGO_BIN_EXE_stackfleet"));
        command.current_dir(&directory).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").arg("--sandbox");
        let output = command.args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let edit = |file: &str, old: &str, new: &str| {
        let text = fs::read_to_string(directory.path().join(file)).unwrap();
        assert!(text.contains(old), "{file} no longer has {old:?}");
        fs::write(directory.path().join(file), text.replace(old, new)).unwrap();
    };
    run(&["apply", "--yes"]);
    edit("templates/guardrails.yaml", "/aws/events/guardrails", "/aws/events/findings");
    edit("stackfleet.yaml", "- ous: [/Workloads, /Sandbox]", "- ous: [/Workloads, /Security]");

    let picture = draw(&format!("$ stackfleet --sandbox plan\n{}", run(&["plan"])));
    let path = repository_root().join("docs/plan.svg");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &picture).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == picture, "docs/plan.svg is stale: run this test with UPDATE_DOCS=1");
}
