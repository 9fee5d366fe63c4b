//! Local paths in templates: packaged, uploaded to each region's bucket, and previewed.

mod example;
mod nested;
mod uploads;

use crate::harness::*;

const TARGETS: &str = "{accounts: [@a, @b], regions: [r1, r2]}";
const FUNCTION: &str = "\
Resources:
  Function:   # stays as it is written
    Type: AWS::Lambda::Function
    Properties:
      Code: src
      Role: arn:aws:iam::111111111111:role/run
";

/// With code in `src`, a bucket in each region, and the accounts `a` and `b`.
fn with_template(template: &str) -> Project {
    let project = Project::with_tree(&[("/X", "a b")]);
    [R1, R2].into_iter().for_each(|region| project.aws.create_bucket_in(&format!("acme-{region}"), region));
    project.write("template.yaml", template);
    project.write("src/main.py", "one");
    declare(&project, SELF_MANAGED, TARGETS);
    project
}

fn declare(project: &Project, keys: &str, targets: &str) {
    project.declare_short(keys, targets);
    project.write_manifest(&(project.read("stackfleet.yaml") + "admin: {asset_bucket_prefix: acme}\n"));
}

/// The bucket of each upload, sorted.
fn uploads(run: &Run) -> Vec<&str> {
    let mut buckets = Vec::from_iter(run.calls_of("PutObject").into_iter().filter_map(|call| call.text("Bucket")));
    buckets.sort();
    buckets
}
