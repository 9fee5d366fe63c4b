//! Packaging real folders, in a temporary one.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use stackfleet_core::diagnostic::Problem;
use stackfleet_template::Template;

use crate::{Packaged, Packager, build};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn package(&self, template: &str) -> Result<Packaged, Problem> {
        Packager::new("acme").package(&self.path("template.yaml"), Arc::new(Template::parse(template).unwrap()))
    }

    fn code(&self, path: &str) -> Result<Packaged, Problem> {
        self.package(&format!("Resources:\n  F: {{Type: AWS::Lambda::Function, Properties: {{Code: {path}}}}}\n"))
    }

    /// The key and the bytes.
    fn zip(&self, path: &str) -> (String, Vec<u8>) {
        let asset = self.code(path).unwrap().assets.remove(0);
        (asset.key.clone(), fs::read(build(&asset).unwrap()).unwrap())
    }

    #[track_caller]
    fn assert_refuses(&self, path: &str, words: &str) {
        let problem = self.code(path).unwrap_err();
        assert!(problem.message.contains(words) && problem.hint.is_some(), "{problem}");
        assert!(problem.to_string().contains("template.yaml:2:55"), "{problem}");
    }
}

/// Each member's name, mode and text.
fn unzipped(bytes: &[u8]) -> Vec<(String, u32, String)> {
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    let member = |index| {
        let (mut file, mut text) = (archive.by_index(index).unwrap(), String::new());
        file.read_to_string(&mut text).unwrap();
        (file.name().to_owned(), file.unix_mode().unwrap() & 0o777, text)
    };
    (0..zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap().len()).map(member).collect()
}

const SOURCES: [(&str, &str); 3] = [("src/main.py", "one"), ("src/lib/é.py", "two"), ("src/lib.py", "")];

#[test]
fn times_order_place_and_the_repository_make_no_difference() {
    let first = Folder::with(&SOURCES);
    let second = Folder::with(&[("other/.git/HEAD", "main"), ("other/.stackfleet/sandbox.json", "{}")]);
    SOURCES.iter().rev().for_each(|(name, text)| second.write(&name.replace("src", "other"), text));
    let file = File::options().write(true).open(second.path("other/main.py")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)).unwrap();

    let (key, bytes) = first.zip("src");
    assert_eq!(second.zip("./other/"), (key.clone(), bytes.clone()));
    let member = |name: &str, text: &str| (name.to_owned(), 0o644, text.to_owned());
    assert_eq!(unzipped(&bytes), [member("lib.py", ""), member("lib/é.py", "two"), member("main.py", "one")]);
    let released = "stackfleet/9d578dac01a1387c85c612a089e645e64e689a493ea516f0e95a4ff607fcc57a.zip";
    assert_eq!(key, released, "deployed templates hold such keys");
}

#[test]
fn a_name_or_a_byte_makes_another_key() {
    let key = |name: &str, text: &str| Folder::with(&[(name, text)]).zip("src").0;
    assert_ne!(key("src/a", "bc"), key("src/a", "bd"));
    assert_ne!(key("src/a", "bc"), key("src/ab", "c"));
}

#[test]
fn a_lone_file_is_zipped_and_a_zip_goes_as_it_is() {
    let folder = Folder::with(&SOURCES);
    let (_, bytes) = folder.zip("src/main.py");
    assert_eq!(unzipped(&bytes), [("main.py".to_owned(), 0o644, "one".to_owned())]);
    folder.write("ready.zip", &bytes);
    assert_eq!(folder.zip("ready.zip").1, bytes);
    folder.write("pointer.zip", "not a zip");
    folder.assert_refuses("pointer.zip", "cannot be read as a zip");
}

#[test]
fn a_source_that_changes_after_the_plan_is_not_put_under_the_old_key() {
    let folder = Folder::with(&SOURCES);
    let asset = folder.code("src").unwrap().assets.remove(0);
    folder.write("src/main.py", "two");
    assert!(build(&asset).unwrap_err().message.contains("has changed since the plan"));
}

#[test]
fn what_is_missing_empty_or_too_large_is_refused() {
    let folder = Folder::with(&[("empty/.git/HEAD", ""), ("large/a", "")]);
    folder.assert_refuses("dist", "cannot read");
    folder.assert_refuses("empty", "holds no file");
    File::create(folder.path("large/sparse")).unwrap().set_len(262_144_001).unwrap();
    folder.assert_refuses("large", "262,144,000 bytes that Lambda takes");
}

#[cfg(unix)]
#[test]
fn the_run_bit_counts_and_no_other() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(&[("src/bootstrap", "run")]);
    let with_mode = |mode| {
        fs::set_permissions(folder.path("src/bootstrap"), fs::Permissions::from_mode(mode)).unwrap();
        folder.zip("src")
    };
    assert_eq!(with_mode(0o600), with_mode(0o664));
    assert_ne!(with_mode(0o600).0, with_mode(0o700).0);
    assert_eq!(unzipped(&with_mode(0o700).1)[0].1, 0o755);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_within_the_folder() {
    let folder = Folder::with(&[("src/lib/a.py", "one"), ("private", "two")]);
    let link = |target: &str| {
        drop(fs::remove_file(folder.path("src/link")));
        std::os::unix::fs::symlink(target, folder.path("src/link")).unwrap()
    };
    link("lib");
    assert_eq!(Vec::from_iter(unzipped(&folder.zip("src").1).into_iter().map(|it| it.0)), ["lib/a.py", "link/a.py"]);
    for (target, words) in [("../private", "leads out of"), ("gone", "leads nowhere"), (".", "in a circle")] {
        link(target);
        folder.assert_refuses("src", words);
    }
}

#[test]
fn only_the_path_changes_however_it_is_written() {
    let folder = Folder::with(&[("it's/a", "")]);
    let key = folder.zip("it's").0;
    let address = format!(r#"{{"S3Bucket": {{"Fn::Sub": "acme-${{AWS::Region}}"}}, "S3Key": "{key}"}}"#);
    let yaml = "# é\nResources:\n  F:\n    Type: AWS::Lambda::Function\n    Properties:\n      Code:   PATH  # it's\n      A: 010\n";
    let json =
        r#"{"Description": "é😀", "Resources": {"F": {"Type": "AWS::Lambda::Function", "Properties": {"Code":PATH}}}}"#;
    for template in [yaml.to_owned(), yaml.replace('\n', "\r\n"), yaml.replace('\n', "\r"), json.to_owned()] {
        for path in
            [r#""it's""#, r#""it\u0027s\/""#, "'it''s'", "it's"].iter().take(if template == json { 2 } else { 4 })
        {
            let packaged = folder.package(&template.replace("PATH", path)).unwrap();
            assert_eq!(packaged.template.body(), template.replace("PATH", &address));
        }
    }
    assert!(folder.package(&yaml.replace("PATH", "&code it's").replace("010", "*code")).is_err());
}

#[test]
fn each_property_gets_the_form_that_it_takes_and_addresses_stay() {
    let folder = Folder::with(&[("job.py", "one"), ("part.yaml", "A: b")]);
    let packaged = folder.package(
        "Transform: AWS::Serverless-2016-10-31\n\
         Globals: {Function: {CodeUri: job.py}}\n\
         Metadata: {Fn::Transform: {Name: AWS::Include, Parameters: {Location: part.yaml}}}\n\
         Resources:\n  Job: {Type: AWS::Glue::Job, Properties: {Command: {ScriptLocation: job.py}}}\n  \
         Far: {Type: AWS::Serverless::Function, Properties: {CodeUri: 's3://theirs/a.zip'}}\n",
    );
    let Packaged { template, assets, .. } = packaged.unwrap();
    let key = |ending: &str| &assets.iter().find(|asset| asset.key.ends_with(ending)).unwrap().key;
    for expected in [
        format!(r#"CodeUri: {{"Bucket": {{"Fn::Sub": "acme-${{AWS::Region}}"}}, "Key": "{}"}}"#, key(".zip")),
        format!(r#"ScriptLocation: {{"Fn::Sub": "s3://acme-${{AWS::Region}}/{}"}}"#, key(".py")),
        format!(r#"Location: {{"Fn::Sub": "s3://acme-${{AWS::Region}}/{}"}}"#, key(".yaml")),
        "CodeUri: 's3://theirs/a.zip'".to_owned(),
    ] {
        assert!(template.body().contains(&expected), "{expected} in {}", template.body());
    }
    assert_eq!(Vec::from_iter(assets.iter().filter(|it| it.is_for_macro).map(|it| &it.key)), [key(".yaml")]);
}

fn nesting(paths: &[&str]) -> String {
    let stack =
        |(n, path)| format!("  S{n}: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: {path}}}}}\n");
    format!("Resources:\n{}", String::from_iter(paths.iter().enumerate().map(stack)))
}

#[test]
fn a_nested_templates_paths_are_its_own_and_its_code_changes_its_parent() {
    let child = "Resources:\n  F: {Type: AWS::Lambda::Function, Properties: {Code: src}}\n";
    let folder = Folder::with(&[("parts/child.yaml", child), ("parts/src/a.py", "one")]);
    let before = folder.package(&nesting(&["parts/child.yaml"; 2])).unwrap();
    assert_eq!(before.assets.len(), 2);
    assert!(before.template.unread_children().is_empty());
    folder.write("parts/src/a.py", "two");
    assert_ne!(folder.package(&nesting(&["parts/child.yaml"; 2])).unwrap().template.body(), before.template.body());
}

#[test]
fn nesting_in_a_circle_or_without_bound_is_refused() {
    let folder = Folder::with(&[("a.yaml", &nesting(&["b.yaml"])), ("b.yaml", &nesting(&["./a.yaml"]))]);
    assert!(folder.package(&nesting(&["a.yaml"])).unwrap_err().message.contains("nested within itself"));
    folder.write("a.yaml", nesting(&["b.yaml"; 30]));
    folder.write("b.yaml", "Resources: {T: {Type: AWS::SNS::Topic}}");
    assert!(folder.package(&nesting(&["a.yaml"; 30])).unwrap_err().message.contains("more than 500 nested stacks"));
}
