//! Damaged files must give a result or errors, never a panic. `FUZZ_ROUNDS` asks for a longer run.

use std::fs;

use fastrand::Rng;
use stackfleet_manifest::{Inputs, accounts};

use crate::support::*;

const SNIPPETS: [&str; 30] = [
    "${",
    "$${",
    "}",
    "${var.regions}",
    "${var.stage}",
    "${account.id}",
    "${org.id}",
    "[",
    "]",
    "{",
    ": ",
    "- ",
    "\n",
    "\r",
    "\"",
    "'",
    ",",
    ";",
    "\t",
    "#",
    "*home",
    "&home ",
    "<<: ",
    "~",
    "[]",
    "{}",
    "é",
    "\u{feff}",
    "99999999999999999999",
    "!",
];

fn mutate(rng: &mut Rng, sample: &[u8]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.usize(..12)).min(bytes.len());
        let word_end = (start..bytes.len()).find(|at| b",]}\n".contains(&bytes[*at])).unwrap_or(end);
        let snippet = rng.choice(SNIPPETS).unwrap().bytes();
        match rng.u8(..12) {
            0 => bytes.truncate(start),
            1 => bytes.insert(start, rng.u8(..)),
            2 | 3 => drop(bytes.drain(start..end)),
            4 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            5..8 => drop(bytes.splice(start..word_end, snippet)),
            _ => drop(bytes.splice(start..start, snippet)),
        }
    }
    bytes
}

/// `accepts` tells whether the damaged file was still read; both outcomes must occur.
fn fuzz(samples: &[Vec<u8>], accepts: impl Fn(&[u8]) -> bool) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let accepted = (0..rounds).filter(|seed| {
        let mut rng = Rng::with_seed(*seed);
        let sample = rng.choice(samples).unwrap();
        let damaged = mutate(&mut rng, sample);
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| accepts(&damaged)))
            .unwrap_or_else(|_| panic!("seed {seed}:\n{}", String::from_utf8_lossy(&damaged)))
    });
    assert!((1..rounds).contains(&(accepted.count() as u64)));
}

fn version_1() -> (Project, Vec<u8>) {
    let project = Project::new();
    for name in ["accounts.csv", "templates/key.yaml", "templates/audit-role.yaml"] {
        project.write(name, fs::read(fixture("v1").join(name)).unwrap());
    }
    (project, fs::read(fixture("v1/stackfleet.yaml")).unwrap())
}

fn is_read<T>(result: Result<T, stackfleet_core::diagnostic::Problems>) -> bool {
    let is_explained =
        |problem: &stackfleet_core::diagnostic::Problem| problem.place.is_some() && problem.hint.is_some();
    result
        .inspect_err(|problems| assert!(!problems.0.is_empty() && problems.0.iter().all(is_explained), "{problems}"))
        .is_ok()
}

#[test]
fn manifests() {
    let (project, manifest) = version_1();
    fuzz(&[manifest], |damaged| is_read(project.draft(damaged, &Inputs::default())));
}

#[test]
fn variable_files_and_flags() {
    let (project, manifest) = version_1();
    let sample = b"stage: test-${var.home}\nhome: us-east-1\nregions: &home ['${var.home}', eu-west-1]\n";
    fuzz(&[sample.to_vec()], |damaged| {
        let as_flag =
            vec![("regions".into(), String::from_utf8_lossy(damaged.get(50..).unwrap_or_default()).into_owned())];
        is_read(project.draft(&manifest, &Inputs { vars: as_flag, ..Inputs::default() }));
        is_read(
            project
                .draft(&manifest, &Inputs { var_files: vec![project.write("v.yaml", damaged)], ..Inputs::default() }),
        )
    });
}

#[test]
fn account_lists() {
    const IDS: [&str; 3] = ["012345678901", "222222222222", "333333333333"];
    const HEADER: &[u8] = b"Export\n\nAccount ID,Name\n";
    let samples = ["@\n@\n@\n", "@,@,@", "@,\"a, b\"\n@,c\n@,d\n", "a;@\nb;@\nc;@\n"];
    let samples =
        samples.map(|form| IDS.iter().fold(form.to_owned(), |text, id| text.replacen('@', id, 1)).into_bytes());
    fuzz(&[[HEADER, &samples[2]].concat()], |damaged| is_read(accounts::parse(damaged, "list")));
    for header in [b"", HEADER] {
        fuzz(&samples, |damaged| {
            let result = accounts::parse(&[header, damaged].concat(), "list").map(texts);
            let text = String::from_utf8_lossy(damaged);
            // An id that still starts a row must not go missing without a word.
            let starts_row = |id: &&str| text.lines().any(|line| line.split(',').next() == Some(id));
            for (read, id) in
                result.iter().flat_map(|read| IDS.into_iter().filter(starts_row).map(move |id| (read, id)))
            {
                assert!(read.iter().any(|account| account.contains(id)), "{id} is not in {read:?}");
            }
            is_read(result)
        });
    }
}
