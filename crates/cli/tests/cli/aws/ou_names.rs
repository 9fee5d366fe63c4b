//! An OU's name may hold a slash.

use std::fs;

use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::Simulator;

use crate::harness::*;

/// An account in each OU. `|` stands for a slash within a name: the simulator's paths have no way to write one, so it is
/// put into a saved organization.
fn with_ous(tree: &[(&str, &str)]) -> (Project, Vec<String>) {
    let mut project = Project::new();
    let folder = project.path("organization");
    let aws = Simulator::open_sandbox(&folder).unwrap();
    let paths: Vec<String> = tree.iter().map(|(path, _)| path.replace('|', "%2F")).collect();
    paths.iter().zip(tree).for_each(|(path, (_, name))| aws.add_account(&id(name), name, path).unwrap());
    let ids = paths.iter().map(|path| aws.ou_id(path).unwrap()).collect();
    aws.save().unwrap();
    drop(aws);
    // A copy, since a process that another test is starting may still hold the first one's lock.
    for file in files_under(&folder) {
        let name = file.file_name().unwrap().to_string_lossy();
        project.write(&format!("renamed/{name}"), fs::read_to_string(&file).unwrap().replace("%2F", "/"));
    }
    project.aws = SimServer::serving(Simulator::open_sandbox(&project.path("renamed")).unwrap());
    project.aws.set_logging(true);
    (project, ids)
}

#[test]
fn it_is_found_at_any_depth() {
    let (project, _) = with_ous(&[("/CI|CD", "a"), ("/CI|CD/Runners", "b"), ("/Tools/Dev|Test|QA", "c"), ("/CI", "d")]);
    for (path, instances) in [
        ("/CI/CD", &["a r1", "b r1"][..]),
        ("/CI/CD/Runners", &["b r1"]),
        ("/Tools/Dev/Test/QA", &["c r1"]),
        ("/CI", &["d r1"]),
    ] {
        project.declare_short(SERVICE_MANAGED, &format!("{{ous: [{path}], regions: [r1]}}"));
        project.converge();
        assert_eq!(project.cells(), instances);
    }
}

#[test]
fn a_path_that_fits_two_ous_is_an_error_that_gives_their_ids() {
    let (project, ids) = with_ous(&[("/CI|CD", "a"), ("/CI/CD", "b")]);
    project.declare_short(SERVICE_MANAGED, "{ous: [/CI/CD], regions: [r1]}");
    project.assert_refuses("apply --yes", &[&ids[0], &ids[1], "hint"]);
    project.declare_short(SERVICE_MANAGED, &format!("{{ous: [{}], regions: [r1]}}", ids[0]));
    assert_eq!(project.converge().deployed(), ["create a r1"]);
}

#[test]
fn an_import_of_such_ous_has_an_empty_plan() {
    for tree in [&[("/CI|CD", "a")][..], &[("/CI|CD", "a"), ("/CI/CD", "b")]] {
        let (project, ids) = with_ous(tree);
        project.declare_short(AUTO_DEPLOYING, &format!("{{ous: [{}], regions: [r1]}}", ids[0]));
        project.converge();
        project.import(SET).prints("ous:");
    }
}
