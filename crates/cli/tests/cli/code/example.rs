//! examples/lambda-code, and the template for the buckets.

use stackfleet_testkit::repository_root;

use crate::harness::*;

#[test]
fn the_example_runs_as_its_first_lines_say() {
    let project = Project::empty();
    for folder in ["examples/lambda-code", "cloudformation"] {
        let files = files_under(&repository_root().join(folder));
        for file in files.iter().filter(|file| !file.to_string_lossy().contains("/.stackfleet/")) {
            project
                .write(file.strip_prefix(repository_root()).unwrap().to_str().unwrap(), std::fs::read(file).unwrap());
        }
    }
    let manifest = project.read("examples/lambda-code/stackfleet.yaml");
    let lines = Vec::from_iter(manifest.lines().filter_map(|line| line.strip_prefix("#   stackfleet ")));
    assert_eq!(lines.len(), 2);
    for line in lines {
        project.run(&format!("{line} --yes")).succeeds().never_shows("warning:");
    }
    project.assert_settled("-f examples/lambda-code --sandbox");
    project.run("-f examples/lambda-code --sandbox outputs asset-buckets").prints("o-sample0001-assets-eu-west-1");
}
