//! Mutated documents are read or refused, and never panic. `STACKFLEET_FUZZ_ROUNDS` makes the run longer.

use stackfleet_document::{Node, decode, parse};

const SAMPLES: [&str; 3] = [
    "base: &b {x: 1, y: [a, 'b', \"c\\n\"]}\nuse:\n  <<: *b\n  z: !Sub |\n    é ${x}\n  ? k\n  : - >-\n      t\n# end\n",
    "{\"a\": [1.10, null, {\"b\": \"\\ud83d\\ude00\"}],\r\n\t\"c\": {}}",
    "%YAML 1.2\n---\n- &a [x]\n- &b [*a, *a]\n- !!str 5\n- {<<: [{p: *b}, {q: ~}]}\n...\n",
];

fn mutate(rng: &mut fastrand::Rng, bytes: &mut Vec<u8>) {
    const SYNTAX: &[u8] = b"[]{}:,-?&*!|>'\"#%<\\ \t\r\nab\xff\xfe\xc3";
    let start = rng.usize(..=bytes.len());
    let end = rng.usize(start..=bytes.len().min(start + 12));
    match rng.u8(..4) {
        0 => drop(bytes.drain(start..end)),
        1 => bytes.insert(start, SYNTAX[rng.usize(..SYNTAX.len())]),
        2 => bytes.insert(start, rng.u8(..)),
        _ => {
            let (copy, at) = (bytes[start..end].to_vec(), rng.usize(..=bytes.len()));
            bytes.splice(at..at, copy);
        }
    }
}

fn assert_keys_are_unique(node: &Node) {
    node.as_list().unwrap_or_default().iter().for_each(assert_keys_are_unique);
    let entries = node.as_map().unwrap_or_default();
    for (index, entry) in entries.iter().enumerate() {
        assert!(entries[..index].iter().all(|earlier| earlier.key != entry.key));
        assert_keys_are_unique(&entry.value);
    }
}

#[test]
fn mutated_documents_are_read_or_refused() {
    let rounds = std::env::var("STACKFLEET_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = SAMPLES[rng.usize(..SAMPLES.len())].as_bytes().to_vec();
        (0..rng.u8(1..6)).for_each(|_| mutate(&mut rng, &mut bytes));
        let text = decode(&bytes);
        let outcome = std::panic::catch_unwind(|| match parse(&text) {
            Ok(root) => assert_keys_are_unique(&root),
            Err(error) => {
                assert!((1..=text.matches(['\n', '\r']).count() + 2).contains(&error.position.line), "{error}")
            }
        });
        assert!(outcome.is_ok(), "seed {seed}: {text:?}");
    }
}
