use stackfleet_manifest::accounts;

use crate::support::*;

const A: &str = "012345678901";
const B: &str = "222222222222";

/// `@1` and `@2` stand for two ids.
fn read(text: &str) -> Result<Vec<String>, String> {
    let text = text.replace("@1", A).replace("@2", B);
    accounts::parse(text.as_bytes(), "list").map(texts).map_err(|problems| problems.to_string())
}

#[test]
fn the_same_accounts_are_read_however_they_were_saved() {
    let forms = [
        "@1\n@2\n",
        "\u{feff}@1\r\n\r\n  @2  \r\n@1",
        "@1\r@2\r",
        "@1,@2",
        "@1, @2,\n",
        "@1 @2",
        "Account ID\n@1,@2",
        "# production\n@1 # payments, EU\n@2\t# was 333333333333\n",
        "0123-4567-8901\n2222-2222-2222",
        "\"@1\"\n\"@2\"",
        "'@1\n'@2",
        "=\"@1\",a\n\"=\"\"@2\"\"\",b",
        "- @1\n- @2",
        "[\n    \"@1\",\n    \"@2\"\n]\n",
        "\u{feff} [\"@1\",\"@2\",\"@1\"]",
        "[@1, @2]",
        "# production\n// and staging\n[\n\"@1\",\n// \"333333333333\",\n\"@2\",\n]",
        "account_id\n@1\n@2",
        "Accounts\nAccount ID\n@1\n@2",
        "Production accounts\n\n@1\n@2",
        "Accounts of 999999999999\nAccount ID\n@1\n@2",
        "@1,payments\n@2,logs",
        "payments\t@1\nlog archive\t@2",
        "@1   payments\n@2   log archive",
        "1;@1;2026-12-25\n2;@2;2026-12-26",
        "sep=;\nName;Account ID\n\"a; b\";@1\nc, d;@2",
        "Id|Account|Owner\n1|@1|Zoë\n2|@2|",
        "Name;Payer ID;Konto-ID\na;999999999999;@1\nb;999999999999;@2",
        "Account ID,Cost\n@1,1.50\n@2,2.00\nTotal,3.50",
        "Name,Account ID\n\"#1 prod\",@1\n# old,#333333333333\nb,@2",
        "Account ID,Name\n@1,a\n#333333333333,old\n@2,b",
        "Export of 2026-12-25,,\n,,\nName,Account ID,Payer\n\"two\nlines\",@1,999999999999\n,,\nb,@2,999999999999\n",
        "Account ID,Name\n@1,a\nAccount ID,Name\n@2,b",
        "#TYPE Amazon.Organizations.Model.Account\n\"Id\",\"Name\"\n\"@1\",\"a\"\n\"@2\",\"b\"",
        "Account ID,ARN,Email,Name,Status,Joined method,Joined timestamp\n\
         @1,arn:aws:organizations::999999999999:account/o-a/@1,a@example.com,a,ACTIVE,CREATED,2026/01/02\n\
         @2,arn:aws:organizations::999999999999:account/o-a/@2,b@example.com,Team #2,ACTIVE,INVITED,2026/01/03",
    ];
    for form in forms {
        assert_eq!(read(form), Ok(vec![A.to_owned(), B.to_owned()]), "{form:?}");
    }
}

#[test]
fn a_json_array_holds_accounts_and_nothing_else() {
    assert_eq!(read(r#"["Log Archive", "@1"]"#).unwrap(), ["Log Archive", A]);
    assert_eq!(read("[old] payments\n@1").unwrap(), ["[old] payments", A]);
    for (text, expected) in [
        ("[]", "is empty"),
        ("{\n\"accounts\": [\"@1\"]\n}", "write an array"),
        ("```json\n[\"@1\"]\n```", "backticks"),
        ("[\n\"@1\",\n{\"Id\": \"@2\"}]", "list:3"),
        ("[\"@1\", null]", "not an account's id or name"),
        ("[\"@1\",\n\"@2\"", "not valid YAML or JSON"),
        ("[12345678901]", "12345678901"),
    ] {
        assert!(read(text).unwrap_err().contains(expected), "{text}: {:?}", read(text));
    }
}

#[test]
fn names_are_read_alone_or_among_ids() {
    assert_eq!(read("Log Archive\n@1\nTeam #2, EU").unwrap(), ["Log Archive", A, "Team #2, EU"]);
    assert_eq!(
        read("Name;Email\nLog Archive;a@example.com\npayments;b@example.com").unwrap(),
        ["Log Archive", "payments"]
    );
    assert_eq!(read("Account\nData Export\n\"#1 prod\"").unwrap(), ["Data Export", "#1 prod"]);
    assert_eq!(read("account-1\naccount-2").unwrap(), ["account-1", "account-2"]);
    assert_eq!(read("account\npayments\n@1").unwrap(), ["payments", A]);
}

#[test]
fn utf_16_and_windows_code_pages_are_decoded() {
    let text = "\u{feff}Name\r\nComptabilité générale\r\nÉquipe sécurité\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = text.chars().skip(1).map(|c| c as u8).collect();
    for bytes in [utf16, latin] {
        assert_eq!(texts(accounts::parse(&bytes, "list").unwrap()), ["Comptabilité générale", "Équipe sécurité"]);
    }
}

#[test]
fn whatever_could_drop_an_account_names_its_line_and_cause() {
    let cases = [
        ("", "list: the account list is empty"),
        ("Account ID,Name\n\n# none yet\n", "list: the account list is empty"),
        ("PK\u{3}\u{4}\0\0", "export it as CSV"),
        ("@1\r\n\r\n12345678901\r\n", "list:3: account id \"12345678901\" has 11 digits"),
        ("@1\n2222222", "list:2: account id \"2222222\" has 7 digits"),
        ("1234,a\n@2,b", "list:1: account id \"1234\" has 4 digits"),
        ("Account ID,Name\n1.23457E+11,a\n@2,b", "list:2: account id \"1.23457E+11\" was rewritten"),
        ("1,23457E+11;a\n@2;b", "list:1: account id \"1,23457E+11\" was rewritten"),
        ("1,23457E+11\n@2", "list:1: account id \"1,23457E+11\" was rewritten"),
        ("22222222222O,a\n@1,b", "list:1: \"22222222222O\" is not an account id"),
        ("Account ID,Name\n,a\n@2,b", "list:2: this row has no account in column 1"),
        ("@1,a\npayments,b", "list:2: \"payments\" is not an account id"),
        ("Account ID,Name\n@1,\"a\n@2,b\n", "list:2: a quote opens here"),
        ("a,@1,999999999999\nb,@2,999999999999", "list:1: several columns"),
        ("Konto,Zahler\n@1,999999999999\n@2,999999999999", "list:2: several columns"),
        ("payments,\ncheckout,@2", "list:1: \"payments\" has no account id, and no header"),
        ("payments,TBD\ncheckout,@2", "list:1: \"payments\" has no account id, and no header"),
        ("Data Export,\ncheckout,@2", "list:1: \"Data Export\" has no account id"),
        ("Nom;Numéro de compte\npaie;@1\njournaux;@2", "with `Account ID`"),
        ("Name,Account ID\n#1 prod,@1\nb,@2", "list:2: this row starts with #"),
        ("a;@1\r\n# 1 prod;333333333333\r\nb;@2", "list:2: this row starts with #"),
        ("payments\ncheckout\nName\ncatalog", "list:1: \"payments\" could be a title or an account"),
        ("payments\nAccount ID\n@1", "list:1: \"payments\" could be a title"),
        ("Data Export\npayments", "list:1: \"Data Export\" could be a title"),
        ("Report Server\n@1\npayments", "list:1: \"Report Server\" could be a title"),
        ("@1,checkout,catalog", "list:1: what stands beside this id could be accounts"),
        ("@1\n@2,checkout", "list:2: what stands beside this id could be accounts"),
        ("Account\n@1,checkout", "list:2: this row may have an account in a column with no heading"),
        ("Name,Account ID\na,@1\nsum,TBD", "list:3: \"TBD\" is not an account id"),
        ("@1,@2,payments", "list:1: several columns"),
    ];
    for (text, wanted) in cases {
        assert_holds(&read(text).expect_err(text), &[wanted, "hint: "]);
    }
}

#[test]
fn a_skipped_line_that_could_be_a_name_gets_a_warning() {
    let cases: [(&str, &[&str]); 6] = [
        ("Data Export\n@1", &["list:1 \"Data Export\" is skipped as a title"]),
        ("payments,TBD\nlogs\nName,Account ID\na,@1", &["list:1 \"payments\"", "list:2 \"logs\""]),
        ("payments\n#1 prod", &["list:2 \"#1 prod\" is skipped as a comment"]),
        ("Name,Account ID\n#1 prod,TBD\na,@1", &["list:2 \"#1 prod,TBD\""]),
        ("# Data Export\n#222222222222\n@1", &[]),
        ("#TYPE Account\nAccounts\nId,Name\n@1,a", &[]),
    ];
    for (text, wanted) in cases {
        let warnings = accounts::parse_text(&text.replace("@1", A), "list").unwrap().warnings;
        assert_eq!(warnings.len(), wanted.len(), "{text:?}: {warnings:?}");
        for (warning, words) in warnings.iter().zip(wanted) {
            assert_holds(&format!("{} {}", warning.subject, warning.message), &[words]);
        }
    }
}
