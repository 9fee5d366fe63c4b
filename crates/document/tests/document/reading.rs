use stackfleet_document::{Decoded, Node, Position, Value, decode, limits, parse, parse_unique, read_file};

fn show(node: &Node) -> String {
    let body = match &node.value {
        Value::Null => "∅".to_owned(),
        Value::Scalar { text, quoted: true } => format!("{text:?}"),
        Value::Scalar { text, .. } => text.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(" ")),
        Value::Map(entries) => {
            let entries: Vec<_> = entries.iter().map(|entry| format!("{}={}", entry.key, show(&entry.value))).collect();
            format!("{{{}}}", entries.join(" "))
        }
    };
    node.tag.as_ref().map_or(body.clone(), |tag| format!("{tag}({body})"))
}

#[test]
fn documents_are_read_as_typed() {
    for (text, expected) in [
        ("[1.10, 010, no, 2012-10-17, 123456789012345678901234]", "[1.10 010 no 2012-10-17 123456789012345678901234]"),
        ("{\n\t\"a\": [1.10, \"\\ud83d\\ude00\\/\", null]\n}", "{a=[1.10 \"😀/\" ∅]}"),
        ("a:\nb: ~\nc: 'null'\nd: !!str 5\nNull: x", "{a=∅ b=∅ c=\"null\" d=\"5\" Null=x}"),
        ("a: !Ref X\nb: !GetAZs\nc: !If [x, y]", "{a=!Ref(X) b=!GetAZs() c=!If([x y])}"),
        ("\u{feff}a: |\r\n  x\r\n  y\r\n", "{a=\"x\\ny\\n\"}"),
        (
            "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {w: 0, <<: [*a, *b], x: 3}",
            "[{x=1 y=1} {y=2 z=2} {w=0 y=1 z=2 x=3}]",
        ),
        ("'<<': 1", "{<<=1}"),
        ("---\na: 1\n---\n", "{a=1}"),
        ("{a: 1, b: 2, a: 3}", "{a=3 b=2}"),
        ("a: !Join [-, [x, -]]\nb: {c: -}\nd: '[-, -]'", "{a=!Join([- [x -]]) b={c=-} d=\"[-, -]\"}"),
        ("# nothing", "∅"),
    ] {
        assert_eq!(show(&parse(text).unwrap()), expected, "{text}");
    }
}

#[test]
fn positions_count_from_one() {
    let root = parse("a:\n  é: !Ref X\n  empty:\n\nb: 1").unwrap();
    let entries = root.get("a").unwrap().as_map().unwrap();
    assert_eq!(entries[0].key_position, Position { line: 2, column: 3 });
    assert_eq!(entries[0].value.position, Position { line: 2, column: 6 });
    assert_eq!(entries[1].value.position.line, 3);
}

#[test]
fn faults_name_their_place() {
    for (text, expected) in [
        ("a: 1\nb: 2\n'a': 3", "line 3, column 1: duplicate key `a`, first given at line 1, column 1"),
        ("a: &x [*x]", "line 1, column 8: this alias is inside"),
        ("a: 1\n---\nb: 2", "line 3, column 1: a second document"),
        ("<<: 5", "line 1, column 5: only a map"),
        ("a: {{ name }}", "line 1, column 5: a key must be text"),
        ("a: 1\nb\0: 2", "line 2, column 2: found a NUL"),
        ("a: *nowhere", "line 1, column 4: not valid YAML"),
    ] {
        let error = parse_unique(text).unwrap_err();
        assert!(error.to_string().starts_with(expected), "{text}: {error}");
    }
}

#[test]
fn runaway_documents_are_refused() {
    let chain = |first: &str, levels: usize, width: usize| {
        (1..levels).fold(format!("- &a0 {first}\n"), |text, level| {
            format!("{text}- &a{level} [{}]\n", format!("*a{},", level - 1).repeat(width))
        })
    };
    for (text, expected) in [
        (chain("x", 30, 9), "1000000 values"),
        (chain(&"x".repeat(100_000), 5, 9), "32 MiB"),
        (chain("x", 200, 1), "128 levels"),
        ("[".repeat(100_000), "128 levels"),
        ("- ".repeat(100_000), "128 levels"),
        (" ".repeat(limits::MAX_FILE_BYTES + 1), "8 MiB"),
    ] {
        let error = parse(&text).unwrap_err();
        assert!(error.message.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn usual_encodings_give_the_same_text() {
    let text = "owner: Société Générale, équipe sécurité\r\n";
    let marked = format!("\u{feff}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let latin1 = text.chars().map(|c| c as u8).collect();
    for bytes in [text.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1] {
        assert_eq!(decode(&bytes), text);
    }
}

#[test]
fn only_a_guessed_or_damaged_encoding_is_warned_of() {
    for bytes in [&b"plain"[..], "£100".as_bytes(), b"\xff\xfe\xa3\0", b""] {
        assert_eq!(Decoded::new(bytes).warning(), None);
    }
    for (bytes, expected) in [
        (&b"limit: \xa3100"[..], "was read as windows-125"),
        (b"M\xc3\xbcller \xff", "is not Unicode"),
        (b"\xef\xbb\xbfM\xfcller", "bytes that are not UTF-8"),
    ] {
        assert!(Decoded::new(bytes).warning().unwrap().contains(expected), "{expected}");
    }
}

#[test]
fn a_bare_dash_that_cannot_be_read_gets_a_hint() {
    assert!(parse("[-, \u{fdd0}]").unwrap_err().hint.contains("dash"));
}

#[test]
fn an_oversized_file_is_refused() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("oversized.yaml");
    std::fs::File::create(&path).unwrap().set_len(limits::MAX_FILE_BYTES as u64 + 1).unwrap();
    assert_eq!(read_file(&path).unwrap_err().kind(), std::io::ErrorKind::FileTooLarge);
    std::fs::remove_file(path).unwrap();
}
