//! Small organizations, and a short way to write their manifests and instances.
//!
//! Accounts are named `a`, `b` and so on. In a manifest `@a` stands for the account's quoted id, and `r1` and `r2` for
//! two regions. Instances are written the same way in what a test expects: `create a r1`.

use super::{Project, R1, R2, SET};

pub const SELF_MANAGED: &str = "permission_model: self_managed";
pub const SERVICE_MANAGED: &str = "permission_model: service_managed";
pub const AUTO_DEPLOYING: &str = "permission_model: service_managed, auto_deployment: {enabled: true}";
pub const EVERY_MODEL: [&str; 3] = [SELF_MANAGED, SERVICE_MANAGED, AUTO_DEPLOYING];

/// The id of the account with this one-letter name.
pub fn id(name: &str) -> String {
    assert_eq!(name.len(), 1, "{name} is not a one-letter name");
    format!("{:012}", u32::from(name.as_bytes()[0]))
}

/// Such as `a r1`.
pub fn short_name(account: &str, region: &str) -> String {
    let letter = account.parse::<u8>().ok().filter(u8::is_ascii_lowercase).map(|letter| char::from(letter).to_string());
    format!("{} {}", letter.as_deref().unwrap_or(account), region.replace(R1, "r1").replace(R2, "r2"))
}

impl Project {
    /// Each OU's path with the names of its accounts, such as `("/X", "a b")`. It has the template's first edition.
    pub fn with_tree(tree: &[(&str, &str)]) -> Self {
        let project = Self::new();
        for (path, accounts) in tree {
            project.aws.add_ou(path).unwrap();
            accounts.split_whitespace().for_each(|name| project.join(name, path));
        }
        project
    }

    /// A new account, and whatever auto-deployment does about it.
    pub fn join(&self, name: &str, ou: &str) {
        self.aws.add_account(&id(name), name, ou).unwrap();
        self.aws.settle();
    }

    pub fn move_account(&self, name: &str, ou: &str) {
        self.aws.move_account(&id(name), ou).unwrap();
        self.aws.settle();
    }

    /// Writes a manifest, all but its version.
    pub fn write_short(&self, file: &str, text: &str) {
        let text = text.replace("r1", R1).replace("r2", R2);
        let text = ('a'..='z')
            .fold(text, |text, name| text.replace(&format!("@{name}"), &format!("{:?}", id(&name.to_string()))));
        self.write(file, format!("version: 1\n{text}\n"));
    }

    /// Declares [`SET`] alone. `keys` and `targets` are in YAML's flow style, without their outer brackets.
    pub fn declare_short(&self, keys: &str, targets: &str) {
        self.declare_short_sets(&[(SET, keys, targets)]);
    }

    pub fn declare_short_sets(&self, sets: &[(&str, &str, &str)]) {
        let entry = |(name, keys, targets): &(&str, &str, &str)| {
            format!("  {name}: {{template: template.yaml, {keys}, targets: [{targets}]}}\n")
        };
        self.write_short("stackfleet.yaml", &format!("stack_sets:\n{}", sets.iter().map(entry).collect::<String>()));
    }

    /// Sorted, such as `a r1`.
    pub fn cells(&self) -> Vec<String> {
        sorted(self.app().cell_keys().into_iter().map(|(account, region)| short_name(account, region)))
    }

    /// The OU targets that AWS remembers, such as `/X r1`, named from among `paths`.
    pub fn armed(&self, paths: &[&str]) -> Vec<String> {
        let path_of = |ou: &str| paths.iter().find(|path| self.aws.ou_id(path).as_deref() == Some(ou)).copied();
        sorted(self.app().armed_targets.iter().map(|(ou, region)| short_name(path_of(ou).unwrap_or(ou), region)))
    }

    pub fn stack_id(&self, account: &str) -> String {
        self.app().cell(&id(account), R1).unwrap().stack_id().unwrap().to_owned()
    }

    /// The value that the account's stack in `r1` really has.
    pub fn deployed_value(&self, account: &str, parameter: &str) -> String {
        super::stack_parameter(&self.aws, SET, &id(account), R1, parameter)
    }
}

fn sorted(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut items: Vec<String> = items.collect();
    items.sort();
    items
}
