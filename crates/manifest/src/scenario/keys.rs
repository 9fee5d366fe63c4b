//! Every key of a scenario.

use crate::keys::{Key, Kind, REGIONS, Section, optional, required};

const fn section(noun: &'static str, keys: &'static [Key]) -> Section {
    Section { title: noun, noun, about: "", keys }
}

const STACK_SETS: Key = optional("stack_sets", Kind::List(&Kind::Text), "Only these sets.");
const ACCOUNTS: Key = optional("accounts", Kind::List(&Kind::Account), "Only these accounts.");
const OUS: Key = optional("ous", Kind::List(&Kind::Ou), "Only the accounts in and below these OUs.");
const IN_REGIONS: Key = optional("regions", REGIONS, "Only these regions.");
const TREE: Kind = Kind::Map(&Kind::List(&Kind::Section(&ACCOUNT)));

#[rustfmt::skip]
pub static TOP: Section = section("the file", &[
    optional("version", Kind::Number(1, 1), "The format: `1`."),
    optional("organization", TREE, "OU paths and their accounts, in place of the present ones."),
    optional("add_accounts", TREE, "Likewise, beside the present ones."),
    optional("failures", Kind::List(&Kind::Section(&FAILURE)), "Deployments that fail."),
    optional("drift", Kind::List(&Kind::Section(&DRIFT)), "Stacks that were changed by hand."),
    optional("alarms", Kind::List(&Kind::Section(&ALARM)), "CloudWatch alarms."),
    optional("ssm", Kind::List(&Kind::Section(&SSM)), "SSM parameters."),
]);

#[rustfmt::skip]
pub static ACCOUNT: Section = section("an account", &[
    required("name", Kind::Text, "Its name in the organization."),
    optional("id", Kind::Account, "Its 12 digits."),
    optional("tags", Kind::Map(&Kind::Text), "Its tags."),
    optional("state", Kind::Choice(&["active", "suspended", "pending_closure", "closed"]), "Its state."),
    optional("regions", REGIONS, "The opt-in regions that it has enabled."),
    optional("management", Kind::Boolean, "Makes it the management account."),
    optional("delegated_admin", Kind::Boolean, "Makes it a delegated administrator."),
]);

#[rustfmt::skip]
pub static FAILURE: Section = section("a failure", &[
    STACK_SETS, ACCOUNTS, OUS, IN_REGIONS,
    optional("reason", Kind::Text, "What AWS says of it."),
    optional("times", Kind::Number(1, u32::MAX), "How many deployments fail."),
]);

#[rustfmt::skip]
pub static DRIFT: Section = section("a drift", &[
    STACK_SETS, ACCOUNTS, OUS, IN_REGIONS,
    optional("resource", Kind::Text, "A logical id."),
    optional("property", Kind::Text, "A path such as /Tags/0/Value."),
    optional("value", Kind::Text, "What the property has become."),
]);

#[rustfmt::skip]
pub static ALARM: Section = section("an alarm", &[
    required("name", Kind::Text, "The alarm's name, as a wave gives it."),
    ACCOUNTS, OUS, IN_REGIONS,
    optional("state", Kind::Choice(&["alarm", "ok", "insufficient_data"]), "Its state."),
    optional("after", Kind::Duration, "It is OK until this long after the next operation starts."),
]);

#[rustfmt::skip]
pub static SSM: Section = section("an SSM parameter", &[
    required("name", Kind::Text, "Such as /platform/log-level."),
    required("value", Kind::Anything, "Text, or a list for a StringList."),
    optional("type", Kind::Choice(&["String", "StringList", "SecureString"]), "Its type."),
    optional("region", Kind::Region, "Where it is."),
]);
