//! `wide_delete`: more than 10 instances, and more than a fifth of all that the plan's sets have.

use crate::harness::*;

/// A set for each number, with that many instances.
fn declare(project: &Project, sizes: &[usize]) {
    let entry = |(index, size): (usize, &usize)| {
        let targets = Vec::from_iter((*size > 0).then(|| target(&accounts(*size), &[R1])));
        set(&format!("set-{index}"), &targets, &[])
    };
    project.declare_sets(&sizes.iter().enumerate().map(entry).collect::<Vec<_>>());
}

fn deployed(sizes: &[usize]) -> Project {
    let project = Project::new();
    declare(&project, sizes);
    project.apply().succeeds();
    project
}

fn warns(project: &Project, flags: &str) -> bool {
    let run = project.run(&format!("plan --format json {flags}")).succeeds();
    run.warnings().iter().any(|code| code == "wide_delete")
}

#[test]
fn emptying_many_small_sets_is_warned_of_and_not_refused() {
    let project = deployed(&[10; 30]);
    assert!(warns(&project, "--destroy"));
    declare(&project, &[0; 30]);
    assert!(warns(&project, ""));
    assert_eq!(project.converge().timeline.len(), 300);
}

#[test]
fn ten_instances_or_a_fifth_are_not_wide() {
    let project = deployed(&[6, 6]);
    for (left, is_wide) in [([1, 1], false), ([1, 0], true)] {
        declare(&project, &left);
        assert_eq!(warns(&project, ""), is_wide, "with {left:?} left");
    }
    let project = deployed(&[30, 30]);
    for (left, is_wide) in [([24, 24], false), ([24, 23], true)] {
        declare(&project, &left);
        assert_eq!(warns(&project, ""), is_wide, "with {left:?} left");
    }
}
