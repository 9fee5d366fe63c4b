//! Files as editors, Windows and spreadsheets save them give the plan of the clean file.

use stackfleet_testkit::{SimServer, tool};

use crate::harness::*;

const MANIFEST: &str = "\
version: 1
stack_sets:
  logs:
    template: t.yaml
    description: Journaux de sécurité, à conserver
    parameters:
      Label: ${var.label}
    targets:
      - accounts: [\"012345678901\"]
        accounts_file: accounts.csv
        regions: [us-east-1]
";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_encoding_is_no_change_from_the_clean_files() {
    let aws = organization();
    aws.add_account("012345678901", "zeros", "/Security").unwrap();
    aws.add_account(&account(11), "Comptabilité générale", "/Security").unwrap();
    let project = Project::on(&aws);
    let template = format!("Description: |\n  Accès réservé à l'équipe\n  sécurité\n{TOKEN_TEMPLATE}");
    let files = [
        ("stackfleet.yaml", MANIFEST),
        ("t.yaml", &template),
        ("vars.yaml", "label: équipe de sécurité générale\n"),
        ("accounts.csv", "Name\napp-1\nComptabilité générale\n"),
    ];
    files.iter().for_each(|(name, text)| project.write(name, text));
    project.apply_and_settle("--var-file vars.yaml");
    assert_eq!(aws.stack_set("logs").unwrap().cells.len(), 3);

    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| text.chars().map(|c| c as u8).collect(),
    ];
    for encode in encodings {
        files.iter().for_each(|(name, text)| project.write(name, encode(text)));
        project.assert_settled("--var-file vars.yaml");
    }
}

#[test]
fn other_spellings_give_the_same_operations() {
    let aws = organization();
    let clean = "
version: 1
stack_sets:
  logs:
    template: t.yaml
    permission_model: service_managed
    targets: [{accounts: ['200000000001', '200000000002', '200000000003'], regions: [eu-west-1]}]
";
    let project = Project::with_manifest(&aws, clean);
    let operations = || project.plan("")["stack_sets"][0]["operations"].clone();
    let wanted = operations();
    project.write(
        "export.csv",
        "Export of 2026-12-25;;\r\n;;\r\nName;Account ID;Status\r\n\"a; b\";2000-0000-0003;ACTIVE\r\n\r\n",
    );
    project.write_manifest(
        "
version: 1
x-base: &base {template: ./t.yaml, permission_model: SERVICE_MANAGED}
stack_sets:
  logs:
    <<: *base
    targets: {accounts: [200000000001, 2000-0000-0002], accounts_file: export.csv, regions: EU-WEST-1}
",
    );
    assert_eq!((operations(), wanted[1]["instances"].as_u64()), (wanted.clone(), Some(3)));
}

#[test]
fn a_damaged_account_list_deletes_nothing() {
    let aws = SimServer::start();
    let ids: Vec<_> = (1..=30).map(account).collect();
    ids.iter().for_each(|id| aws.add_account(id, "app", "/").unwrap());
    let manifest =
        "version: 1\nstack_sets: {logs: {template: t.yaml, targets: [{accounts_file: a.csv, regions: us-east-1}]}}";
    let project = Project::with_manifest(&aws, manifest);
    let whole = ids.join("\n");
    project.write("a.csv", &whole);
    project.apply_and_settle("");
    let cases = [
        ("Account ID\n".to_owned(), ["a.csv", "is empty"]),
        (whole[..13 * 10].to_owned(), ["20", "--max-deletes"]),
        (whole[..13 * 29 + 7].to_owned(), ["a.csv:30", "7 digits"]),
        (whole.replace(&account(5), "2E+11"), ["a.csv:5", "rewritten as a number"]),
        (whole.replace(&account(5), "12345678901"), ["a.csv:5", "leading zeros"]),
    ];
    for (list, words) in cases {
        project.write("a.csv", list);
        project.assert_refuses("apply --yes --allow-delete", &words);
    }
}

#[test]
fn files_past_a_limit_are_refused_before_any_call() {
    let aws = SimServer::start();
    let level = |level: usize| format!("x-{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", "));
    let aliases = format!("x-0: &a0 x\n{}", (1..12).map(level).collect::<String>());
    for (text, words) in
        [(aliases, "expands to more than"), ("[".repeat(50_000), "levels deep"), ("#".repeat(9 << 20), "8 MiB")]
    {
        let project = Project::with_manifest(&aws, "version: 1\nstack_sets: {logs: {template: bad.yaml, targets: []}}");
        project.write("bad.yaml", text);
        for arguments in ["plan", "plan -f bad.yaml", "plan --var-file bad.yaml"] {
            project.run(arguments).fails().says("bad.yaml").says(words);
        }
    }
    assert_eq!(aws.call_count(), 0);
}

#[test]
fn an_editor_s_validator_takes_every_key_and_marks_a_slip() {
    const MISTAKES: &str = "
import json, sys, jsonschema, yaml
schema = json.load(open(sys.argv[1]))
jsonschema.Draft202012Validator.check_schema(schema)
print(len(list(jsonschema.Draft202012Validator(schema).iter_errors(yaml.safe_load(sys.argv[2])))))";
    let aws = SimServer::start();
    let project = Project::on(&aws);
    project.write("schema.json", project.run("schema").succeeds().stdout);
    let mistakes = |manifest: &str| {
        let output = aws
            .command(tool("python"))
            .args(["-c", MISTAKES])
            .arg(project.path("schema.json"))
            .arg(manifest)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let every_key = include_str!("../../../../manifest/tests/fixtures/v1/stackfleet.yaml");
    assert_eq!(mistakes(every_key), "0");
    assert_eq!(mistakes(&every_key.replace("exclude_ous", "exclude_ou")), "1");
}
