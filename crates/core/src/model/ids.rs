//! Names that AWS gives a fixed form, checked once when they are parsed.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Problem;

/// A 12-digit AWS account id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct AccountId(u64);

impl AccountId {
    /// Whether `text` was meant as an id, well formed or not, rather than as an account's name.
    pub fn is_meant(text: &str) -> bool {
        let digits_and = |others: &[char]| text.chars().all(|c| c.is_ascii_digit() || others.contains(&c));
        text.starts_with(|c: char| c.is_ascii_digit())
            && (digits_and(&[]) || is_grouped(text) || is_spreadsheet_number(text))
    }
}

/// The console's `1234-5678-9012`.
fn is_grouped(text: &str) -> bool {
    text.len() == 14 && text.split('-').all(|group| group.len() == 4 && group.bytes().all(|b| b.is_ascii_digit()))
}

/// `1.23457E+11` or `123456789012.0`, with either decimal mark.
fn is_spreadsheet_number(text: &str) -> bool {
    text.replace(',', ".").parse::<f64>().is_ok_and(|number| number.is_finite() && number >= 1e6)
}

impl FromStr for AccountId {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let digits = if is_grouped(text) { text.replace('-', "") } else { text.to_owned() };
        let all_digits = !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
        if let (true, 12, Ok(number)) = (all_digits, digits.len(), digits.parse()) {
            return Ok(Self(number));
        }
        Err(if all_digits && digits.len() < 12 {
            Problem::new(format!("account id {text:?} has {} digits, not 12", digits.len()))
                .hint("it may have lost its leading zeros: write all 12 digits, in quotes")
        } else if all_digits {
            Problem::new(format!("account id {text:?} has {} digits, not 12", digits.len()))
                .hint("copy the id again from the AWS console")
        } else if is_spreadsheet_number(text) {
            Problem::new(format!("account id {text:?} was rewritten as a number, which may have lost digits"))
                .hint("format the column as text and export it again, or write all 12 digits in quotes")
        } else {
            Problem::new(format!("{text:?} is not an account id")).hint("write 12 digits, such as \"012345678901\"")
        })
    }
}

impl fmt::Display for AccountId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012}", self.0)
    }
}

macro_rules! text_conversions {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = Problem;

            fn try_from(text: String) -> Result<Self, Problem> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> String {
                id.to_string()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id!(
    /// A region code such as `eu-west-1`, in lower case.
    Region
);
text_id!(
    /// The id of an organizational unit (`ou-…`) or of the organization's root (`r-…`).
    OuId
);
text_id!(
    /// A stack set's name.
    SetName
);
text_conversions!(AccountId, Region, OuId, SetName);

impl FromStr for Region {
    type Err = Problem;

    /// Checks the form alone, so that a region newer than this release is accepted.
    fn from_str(text: &str) -> Result<Self, Problem> {
        let code = text.to_ascii_lowercase();
        let is_word = |word: &str| word.len() >= 2 && word.bytes().all(|b| b.is_ascii_lowercase());
        let well_formed = code.rsplit_once('-').is_some_and(|(words, number)| {
            (2..=3).contains(&words.split('-').count())
                && words.split('-').all(is_word)
                && (1..=2).contains(&number.len())
                && number.bytes().all(|b| b.is_ascii_digit())
        });
        if well_formed {
            return Ok(Self(code.into()));
        }
        Err(Problem::new(format!("{text:?} is not a region")).hint("write a region code, such as eu-west-1"))
    }
}

impl FromStr for OuId {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let is_part =
            |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
        match text.split('-').collect::<Vec<_>>()[..] {
            ["r", root] if is_part(root) => Ok(Self(text.into())),
            ["ou", root, unit] if is_part(root) && is_part(unit) => Ok(Self(text.into())),
            _ => Err(Problem::new(format!("{text:?} is not the id of an organizational unit"))
                .hint("an id looks like ou-ab12-cd34ef56, or r-ab12 for the root")),
        }
    }
}

impl OuId {
    pub fn is_root(&self) -> bool {
        self.0.starts_with("r-")
    }
}

impl FromStr for SetName {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let fault = if !text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            "does not start with a letter".to_owned()
        } else if let Some(c) = text.chars().find(|c| !c.is_ascii_alphanumeric() && *c != '-') {
            format!("contains {c:?}")
        } else if text.len() > 128 {
            "is longer than 128 characters".to_owned()
        } else {
            return Ok(Self(text.into()));
        };
        Err(Problem::new(format!("stack set name {text:?} {fault}"))
            .hint("AWS allows a letter followed by letters, digits and hyphens, 128 characters at most"))
    }
}

impl SetName {
    /// The name within a set's name, id (`name:uuid`) or ARN.
    pub fn from_reference(reference: &str) -> Result<Self, Problem> {
        let id = reference.rsplit_once(":stackset/").map_or(reference, |(_, id)| id);
        id.split_once(':').map_or(id, |(name, _)| name).parse()
    }
}

/// A set by name, or one particular set of that name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetReference {
    pub name: SetName,
    /// `name:uuid`.
    pub id: Option<String>,
}

impl SetReference {
    pub fn matches(&self, set_id: &str) -> bool {
        match &self.id {
            Some(id) => id == set_id,
            None => SetName::from_reference(set_id).is_ok_and(|name| name == self.name),
        }
    }
}

impl FromStr for SetReference {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let name = SetName::from_reference(text)?;
        let id = text.rsplit_once(":stackset/").map_or(text, |(_, id)| id);
        let is_uuid = |uuid: &str| {
            (1..=64).contains(&uuid.len()) && uuid.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        match id.split_once(':') {
            None => Ok(Self { name, id: None }),
            Some((_, uuid)) if is_uuid(uuid) => Ok(Self { name, id: Some(id.to_owned()) }),
            Some(_) => Err(Problem::new(format!("{text:?} is not the name, id or ARN of a stack set"))
                .hint("an id is the name, a colon and a UUID")),
        }
    }
}

impl fmt::Display for SetReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id.as_deref().unwrap_or(self.name.as_str()))
    }
}

/// One account and region of a stack set: a stack instance, present or not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell {
    pub account: AccountId,
    pub region: Region,
}

impl Cell {
    pub fn new(account: AccountId, region: &Region) -> Self {
        Self { account, region: region.clone() }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.account, self.region)
    }
}

/// An (OU, region) pair that AWS remembers for a service-managed set, and auto-deploys to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OuTarget {
    pub ou: OuId,
    pub region: Region,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn account_ids_keep_leading_zeros_and_are_never_padded() {
        assert_eq!("012345678901".parse::<AccountId>().unwrap().to_string(), "012345678901");
        assert_eq!("0123-4567-8901".parse::<AccountId>().unwrap().to_string(), "012345678901");
        assert!("12345678901".parse::<AccountId>().unwrap_err().to_string().contains("leading zeros"));
        assert!("1.23457E+11".parse::<AccountId>().unwrap_err().to_string().contains("rewritten as a number"));
        assert!("+12345678901".parse::<AccountId>().is_err());
    }

    #[test]
    fn numbers_are_meant_as_ids_and_words_as_names() {
        for id in ["123", "1234-5678-9012", "1.23457E+11", "1,23457E+11", "123456789012.0"] {
            assert!(AccountId::is_meant(id), "{id}");
        }
        for name in ["payments", "2024-sandbox", "2024-01", "3e", "infinity", ""] {
            assert!(!AccountId::is_meant(name), "{name}");
        }
    }

    #[test]
    fn regions_are_checked_by_form_in_either_case() {
        for region in ["US-EAST-1", "us-gov-west-1", "eusc-de-east-1"] {
            assert_eq!(region.parse::<Region>().unwrap().as_str(), region.to_lowercase());
        }
        for bad in ["useast1", "us-east", "us-east-1a", "us_east_1", "eu-1", ""] {
            assert!(bad.parse::<Region>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_set_is_named_by_name_id_or_arn() {
        for reference in ["logs", "logs:1f2e", "arn:aws-us-gov:cloudformation:us-gov-west-1:1:stackset/logs:1f2e"] {
            assert_eq!(SetName::from_reference(reference).unwrap().as_str(), "logs");
        }
        assert!("my_set".parse::<SetName>().unwrap_err().message.contains("'_'"));
    }
}
