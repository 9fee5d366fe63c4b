use stackfleet_manifest::{Inputs, accounts};

use crate::support::*;

fn ids(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{:012}", index + 1)).collect()
}

#[test]
fn aliases_and_variables_that_multiply_are_refused() {
    let levels = |first: &str, next: &dyn Fn(usize) -> String| {
        let vars: Vec<_> = (1..12).map(|level| format!("  v{level}: {}", next(level))).collect();
        format!("version: 1\nstack_sets: ${{var.v11}}\nvars:\n  v0: {first}\n{}", vars.join("\n"))
    };
    let ten = |each: String| vec![each; 10].join(",");
    let aliases = levels("&v0 x", &|level| format!("&v{level} [{}]", ten(format!("*v{}", level - 1))));
    let text = levels(&"x".repeat(1000), &|level| ten(format!("${{var.v{}}}", level - 1)));
    let lists = levels("[x]", &|level| format!("[{}]", ten(format!("'${{var.v{}}}'", level - 1))));
    for manifest in [aliases, text, lists] {
        let errors = errors(&manifest);
        assert!(errors.contains("to more than 1") && errors.lines().count() == 2, "{errors}");
    }
}

#[test]
fn deep_nesting_is_refused_in_the_file_and_through_variables() {
    assert_holds(&errors(&format!("version: 1\nstack_sets: {}", "[".repeat(100_000))), &["levels deep"]);
    let chain = |wrap: usize| {
        let var = |level| format!("  v{level}: {}'${{var.v{}}}'{}\n", "[".repeat(wrap), level + 1, "]".repeat(wrap));
        errors(&format!("version: 1\nstack_sets: ${{var.v0}}\nvars:\n{}", (0..40).map(var).collect::<String>()))
    };
    assert_holds(&chain(0), &["more than 16 deep"]);
    assert_holds(&chain(100), &["levels deep"]);
    let nest = |inner: &str| format!("{}{inner}{}", "[".repeat(100), "]".repeat(100));
    let reused = format!("version: 1\nadmin: ['${{var.a}}', {}]\nvars: {{a: {}}}", nest("'${var.a}'"), nest("x"));
    assert_holds(&errors(&reused), &["levels deep"]);
}

#[test]
fn files_over_their_size_are_refused() {
    let project = Project::new();
    assert_holds(&errors(&"#".repeat(9 << 20)), &["over the limit of 8 MiB"]);
    project.write("huge.yaml", format!("{TEMPLATE}#{}", "x".repeat(1 << 20)));
    assert_holds(
        &project.errors(&one_set(&["template: huge.yaml", "targets: []"]), &Inputs::default()),
        &["at most 1,048,576"],
    );
    assert_holds(&accounts::parse(&vec![b'1'; 9 << 20], "list").unwrap_err().to_string(), &["8 MiB"]);
    assert_holds(
        &accounts::parse(ids(100_001).join("\n").as_bytes(), "list").unwrap_err().to_string(),
        &["100,000 accounts"],
    );
}

#[test]
fn aws_s_own_quota_of_cells_loads_and_ten_times_more_does_not() {
    let project = Project::new();
    project.write("ids.txt", ids(12_500).join("\n"));
    let manifest = |regions: usize| {
        let regions: Vec<_> = (1..=regions).map(|number| format!("us-east-{number}")).collect();
        one_set(&[
            "template: t.yaml",
            &format!("targets: [{{accounts_file: ids.txt, regions: [{}]}}]", regions.join(", ")),
        ])
    };
    assert_eq!(
        project.load(manifest(8), &Inputs::default()).unwrap().request.sets[0].targets[0].accounts.len(),
        12_500
    );
    assert_holds(&project.errors(&manifest(81), &Inputs::default()), &["1,012,500 instances"]);
}

#[test]
fn many_sets_and_defaults_that_multiply_are_refused() {
    let sets = |count| (0..count).map(|index| format!("  s{index}:\n")).collect::<String>();
    assert_holds(&errors(&format!("version: 1\nstack_sets:\n{}", sets(5_001))), &["more than 5,000 stack sets"]);
    let defaults = format!("defaults: {{state: absent, hold: [{{accounts: x, reason: {}}}]}}", "x".repeat(1 << 20));
    assert_holds(
        &errors(&format!("version: 1\n{defaults}\nstack_sets:\n{}", sets(200))),
        &["more than 5,000,000 values"],
    );
}

#[test]
fn more_parameters_than_aws_allows_are_refused() {
    let values: Vec<_> = (0..201).map(|index| format!("P{index}: x")).collect();
    let keys = ["template_url: s3://b/k", "targets: []", &format!("parameters: {{{}}}", values.join(", "))];
    assert_holds(&errors(&one_set(&keys)), &["no more than 200 parameters"]);
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let keys: String = (0..500).map(|index| format!("key{index}: 1\n")).collect();
    let errors = errors(&format!("version: 1\n{keys}"));
    assert!(errors.lines().count() == 102 && errors.contains("there are more errors"), "{errors}");
}
