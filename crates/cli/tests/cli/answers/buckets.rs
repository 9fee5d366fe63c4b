//! A template too large to go inline, in a bucket of another region.

use crate::harness::*;

fn large(edition: u32) -> String {
    template(edition) + &"# Too large to send inline.\n".repeat(2000)
}

fn project() -> Project {
    let project = Project::empty();
    project.aws.create_bucket_in("far", R2);
    project
}

#[track_caller]
fn assert_sends_the_buckets_region(run: &Run) {
    let url = run.calls.iter().find_map(|call| call.text("TemplateURL")).unwrap();
    assert!(url.starts_with("https://far.s3.eu-west-1.amazonaws.com/"), "{url}");
}

#[test]
fn a_template_url_is_sent_with_the_buckets_region() {
    for url in ["s3://far/t.yaml", "https://far.s3.us-east-1.amazonaws.com/t.yaml"] {
        let project = project();
        project.declare(&[target(&[A], &[R1])], &[]);
        let by_url =
            project.read("stackfleet.yaml").replace("template: template.yaml", &format!("template_url: {url}"));
        project.write_manifest(&by_url);
        project.aws.put_object("far", "t.yaml", large(1));
        assert_sends_the_buckets_region(&project.apply_and_settle(""));
        project.aws.put_object("far", "t.yaml", large(2));
        project.run("plan --out plan.json").succeeds();
        assert_sends_the_buckets_region(&project.run("apply --plan plan.json --yes").succeeds());
    }
}

#[test]
fn so_is_an_upload() {
    let project = project();
    project.write("template.yaml", large(1));
    project.declare(&[target(&[A], &[R1])], &[]);
    project.write_manifest(&(project.read("stackfleet.yaml") + "admin: {template_bucket: far}"));
    assert_sends_the_buckets_region(&project.apply_and_settle(""));
}
