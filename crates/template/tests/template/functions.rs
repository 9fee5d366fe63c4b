//! What expressions evaluate to, and what is refused.

use stackfleet_template::{CellGroup, Schemas, preview};

use crate::support::*;

const PRELUDE: &str = "Transform: AWS::LanguageExtensions
Parameters:
  Name: {Type: String, Default: web}
  Flag: {Type: String, Default: 'true'}
  Zones: {Type: CommaDelimitedList, Default: 'a, b,c'}
  Open: {Type: String}
Mappings: {Sizes: {cn-north-1: {web: 1.10, all: [x, y]}}}
Conditions:
  Is: !Equals [!Ref Name, web]
  IsNot: !Not [!Condition Is]
  Flagged: !Equals [!Ref Flag, True]
  Undecided: !Equals [!Ref Open, x]
  Both: !And [!Condition Undecided, !Condition IsNot]
  Either: !Or [!Condition Undecided, !Condition Is]
  Mine: !Equals [!Ref AWS::AccountId, !Join ['', ['012345', '678901']]]
Resources:
  Other: {Type: T}
  R:
    Type: T
    Properties:
      P: ";

#[test]
fn functions_are_evaluated() {
    for (expression, expected) in [
        (
            "!Sub '${AWS::Partition}:${AWS::Region}:${AWS::AccountId}:${AWS::URLSuffix}'",
            "aws-cn:cn-north-1:012345678901:amazonaws.com.cn",
        ),
        ("!Sub ['${Name}-${X}-${!Kept}-${Other.Arn}-${', {X: !Ref Other}]", "web-${Other}-${Kept}-${Other.Arn}-${"),
        ("!Sub ['${Name}', {Name: shadowed}]", "shadowed"),
        ("!Join ['-', !Ref Zones]", "a-b-c"),
        ("!Join [',', [a, !Ref AWS::NoValue, b]]", "a,b"),
        ("!Select [1, !Split ['-', !Ref AWS::Region]]", "north"),
        ("!Split ['/', 'a//b/']", r#"["a","","b",""]"#),
        ("!FindInMap [Sizes, !Ref AWS::Region, !Ref Name]", "1.1"),
        ("!Select ['1', !FindInMap [Sizes, cn-north-1, all]]", "y"),
        ("!FindInMap [Sizes, elsewhere, web, {DefaultValue: !Ref Name}]", "web"),
        (
            "[!If [Is, 1, 0], !If [IsNot, 1, 0], !If [Both, 1, 0], !If [Either, 1, 0], !If [Flagged, 1, 0]]",
            r#"["1","0","0","1","1"]"#,
        ),
        ("!If [Mine, mine, theirs]", "mine"),
        ("!If [Undecided, a, b]", "Fn::If(Undecided, a, b)"),
        ("!If [Undecided, a, a]", "a"),
        ("{A: !Ref AWS::NoValue, B: 2012-10-17}", r#"{"B":"2012-10-17"}"#),
        ("!Base64 {Fn::Sub: 'echo ${Name}'}", "Fn::Base64(echo web)"),
        ("!Select [0, !GetAZs '']", "Fn::Select(0, Fn::GetAZs(cn-north-1))"),
        ("!Cidr [!GetAtt Other.CidrBlock, 2, 8]", "Fn::Cidr(${Other.CidrBlock}, 2, 8)"),
        ("!ImportValue {Fn::Sub: '${Name}-vpc'}", "Fn::ImportValue(web-vpc)"),
        ("{Fn::Length: !Ref Zones}", "3"),
        ("!ToJsonString {k: [!Ref Name, 'a\"b']}", r#"{"k":["web","a\"b"]}"#),
        ("{Fn::GetAtt: [!Join ['', [Ot, her]], Arn]}", "${Other.Arn}"),
        ("{Fn::ForEach::L: [Z, [a.1, b], {'K&{Z}': !Sub '${Z}-${Name}'}]}", r#"{"Ka1":"a.1-web","Kb":"b-web"}"#),
    ] {
        let changes = edit_in(&format!("{PRELUDE}«!Ref AWS::NoValue|{expression}»"), &[grid(&[C], &["cn-north-1"])]);
        assert_eq!(changes[0].properties[0].new.as_deref(), Some(expected), "{expression}");
    }
}

#[test]
fn another_way_to_write_a_value_is_no_change() {
    for rewrite in [
        "«!Join ['', [a-, !Ref AWS::AccountId, '-', !GetAtt Other.Arn]]|!Sub 'a-${AWS::AccountId}-${Other.Arn}'»",
        "«d2Vi|!Base64 {Ref: Name}»",
        "«!GetAZs ''|!GetAZs {Ref: AWS::Region}»",
        "«!Ref AWS::AccountId|!Select [1, !Split [':', !Sub 'x:${AWS::AccountId}:y']]»",
        "«!Ref Open|!Sub '${Open}'»",
    ] {
        assert_eq!(edit(&format!("{PRELUDE}{rewrite}")), [], "{rewrite}");
    }
}

const LOOP: &str = "Transform: AWS::LanguageExtensions
Parameters: {Teams: {Type: CommaDelimitedList}}
Resources:
  Fixed: {Type: AWS::SNS::Topic, Properties: {DisplayName: «a|b»}}
  Fn::ForEach::Teams:
    - Team
    - !Ref Teams
    - Fn::ForEach::Stages:
        - Stage
        - [Dev]
        - ${Team}${Stage}: {Type: AWS::SQS::Queue, Properties: {QueueName: !Ref Team}}";

#[test]
fn a_loop_gives_each_cell_its_own_resources() {
    let group = |account, new| CellGroup {
        old: known(&[("Teams", "Red,Blue")]),
        new: known(&[("Teams", new)]),
        ..grid(&[account], &[US])
    };
    let changes = edit_in(LOOP, &[group(A, "Blue,Red"), group(B, "Red,Green")]);
    assert_eq!(summary(&changes), ["removes BlueDev No x1", "modifies Fixed No x2", "adds GreenDev No x1"]);
    assert_eq!(cells(&changes[1]), [format!("{A},{B} x {US}")]);
}

#[test]
fn a_loop_over_an_unknown_collection_is_unknown_if_it_changes() {
    assert_eq!(summary(&edit(LOOP)), ["modifies Fixed No x6"]);
    let changes = edit(&LOOP.replace("[Dev]", "[«Dev|Test»]"));
    assert_eq!(summary(&changes)[0], "may replace Fn::ForEach::Teams Unknown x6");
    assert_eq!(changes[0].unknown, ["the collection of Fn::ForEach::Teams is not known"]);
}

#[test]
fn cycles_and_runaway_expansion_are_refused() {
    let nest = |levels, seed: &str, wrap: &dyn Fn(usize, String) -> String| {
        (0..levels).fold(seed.to_owned(), |inner, level| wrap(level, inner))
    };
    let property = |value: String| format!("Resources: {{R: {{Type: T, Properties: {{P: {value}}}}}}}");
    let chain: String = (0..5000).map(|index| format!("C{index}: !Not [!Condition C{}],", index + 1)).collect();
    for (text, expected) in [
        (
            "Resources: {A: {Type: T, DependsOn: B}, B: {Type: T, Properties: {P: !Sub '${A.Arn}'}}}".to_owned(),
            "cycle: A -> B -> A",
        ),
        (property("!Ref R".to_owned()), "cycle: R -> R"),
        (
            "Conditions: {A: !Not [!Condition B], B: !Not [!Condition A]}\nResources: {R: {Type: T, Condition: A}}"
                .to_owned(),
            "`A` depends on itself",
        ),
        (format!("Conditions: {{{chain}}}\nResources: {{R: {{Type: T, Condition: C0}}}}"), "levels deep"),
        (property(nest(40, "x", &|_, inner| format!("!Sub ['${{V}}${{V}}${{V}}${{V}}', {{V: {inner}}}]"))), "32 MiB"),
        (property(nest(40, "x", &|_, inner| format!("!Join [{inner}, [a, b, c, d, e]]"))), "32 MiB"),
        (
            property(nest(20, "{}", &|level, inner| {
                format!("{{Fn::ForEach::L: [V{level}, [a, b, c, d, e, f, g, h], {inner}]}}")
            })),
            "32 MiB",
        ),
        (property("{Fn::ForEach::L: [V, [a, b], {Same: x}]}".to_owned()), "the key `Same` twice"),
        (property("{Fn::ForEach::L: [V, [a, b]]}".to_owned()), "is malformed"),
    ] {
        let error = preview(None, Some(&parse(&text)), &[grid(&[A], &[US])], &Schemas::bundled()).unwrap_err();
        assert!(error.message.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn a_fault_in_the_old_template_says_so() {
    let [old, new] = sides("Conditions: {A: !Not [«!Condition A|false»]}\nResources: {R: {Type: T, Condition: A}}")
        .map(|text| parse(&text));
    let error = preview(Some(&old), Some(&new), &[grid(&[A], &[US])], &Schemas::bundled()).unwrap_err();
    assert_eq!(error.to_string(), "line 1, column 23: condition `A` depends on itself (in the old template)");
}

#[test]
fn the_deepest_document_fits_the_stack() {
    for (opening, closing, levels) in
        [("!Sub [x, {V: ", "}]", 61), ("!FindInMap [M, K, ", "]", 122), ("!Base64 [", "]", 122), ("{K: ", "}", 122)]
    {
        let (opening, closing) = (opening.repeat(levels), closing.repeat(levels));
        let changes = edit(&format!(
            "Resources: {{R: {{Type: T, Metadata: «a|b», Properties: {{P: {opening}«a|b»{closing}}}}}}}"
        ));
        assert_eq!(changes.len(), 1);
    }
}
