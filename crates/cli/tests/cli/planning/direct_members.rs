//! `nested: false`.

use crate::harness::*;

const DIRECT: &str = "{ous: [/X], nested: false, regions: [r1]}";

#[test]
fn the_ous_below_are_left_out_in_every_model() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a"), ("/X/Below", "b")]);
        project.declare_short(model, DIRECT);
        assert_eq!(project.converge().deployed(), ["create a r1"]);
        project.join("c", "/X");
        project.join("d", "/X/Below");
        project.converge();
        assert_eq!(project.cells(), ["a r1", "c r1"]);

        project.declare_short(model, &DIRECT.replace("false", "true"));
        assert_eq!(project.converge().deployed(), ["create b r1", "create d r1"]);
        project.declare_short(model, DIRECT);
        project.assert_refuses("apply --yes", &["--allow-delete"]);
        assert_eq!(project.converge().deployed(), ["delete b r1", "delete d r1"]);
    }
}

#[test]
fn auto_deployment_is_said_to_go_further() {
    let project = Project::with_tree(&[("/X", "a"), ("/X/Below", "")]);
    project.declare_short(AUTO_DEPLOYING, DIRECT);
    project.assert_warns("auto_deployment_ignores_filter");
}
