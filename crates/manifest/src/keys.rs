//! Every key of the manifest. The reader, the JSON Schema and the reference page are all driven by these tables.

pub struct Section {
    /// Its heading in the reference, and in lower case its name in the schema.
    pub title: &'static str,
    /// What messages call it.
    pub noun: &'static str,
    pub about: &'static str,
    pub keys: &'static [Key],
}

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    pub help: &'static str,
}

pub enum Kind {
    Anything,
    Text,
    Boolean,
    /// Inclusive bounds.
    Number(u32, u32),
    Amount,
    Duration,
    Account,
    Ou,
    Region,
    /// A list of regions, or the word `all`.
    RegionsOrAll,
    WarningCode,
    Choice(&'static [&'static str]),
    /// Text, a list, or a map with the keys of [`VALUE`].
    Value,
    /// A name, or a map with the keys of [`ALARM`].
    Alarm,
    List(&'static Kind),
    /// Keys of the user's choosing.
    Map(&'static Kind),
    Section(&'static Section),
}

impl Section {
    pub fn key(&self, name: &str) -> Option<&'static Key> {
        self.keys.iter().find(|key| key.name == name)
    }
}

pub const fn required(name: &'static str, kind: Kind, help: &'static str) -> Key {
    Key { name, kind, required: true, help }
}

pub const fn optional(name: &'static str, kind: Kind, help: &'static str) -> Key {
    Key { name, kind, required: false, help }
}

/// Top-level keys that start so are ignored: a place for YAML anchors.
pub const EXTENSION_PREFIX: &str = "x-";
pub const CAPABILITIES: &[&str] = &["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"];

const ANY: u32 = stackfleet_core::model::Amount::MAX_COUNT;
const ACCOUNTS: Kind = Kind::List(&Kind::Account);
const OUS: Kind = Kind::List(&Kind::Ou);
pub const REGIONS: Kind = Kind::List(&Kind::Region);
const VALUES: Kind = Kind::Map(&Kind::Value);

/// In the order of the reference page.
pub static SECTIONS: [&Section; 14] = [
    &TOP,
    &ADMIN,
    &SET,
    &AUTO_DEPLOYMENT,
    &TARGET,
    &HOLD,
    &PREFERENCES,
    &WAVE,
    &ALARM,
    &VALUE,
    &OUTPUT,
    &SERVICE,
    &STRATEGY,
    &CONSTRAINT,
];

#[rustfmt::skip]
pub static TOP: Section = Section {
    title: "Top level",
    noun: "the manifest",
    about: "Keys that start with `x-` are ignored here, which gives YAML anchors a place to stand.",
    keys: &[
        required("version", Kind::Number(1, ANY), "The manifest format: `1`."),
        optional("vars", Kind::Map(&Kind::Anything),
            "Variables, used as `${var.NAME}`. `--var-file` and then `--var` override them."),
        optional("vars_from_ssm", Kind::Map(&Kind::Text),
            "More variables, each with the name of its [SSM parameter](../concepts/values.md#values-from-ssm). A StringList is a list."),
        optional("admin", Kind::Section(&ADMIN), "Where the sets live, and who may run this manifest."),
        optional("defaults", Kind::Section(&SET),
            "Keys for every set. A set's own key wins. `parameters`, `tags`, `preferences` and `auto_deployment` merge \
             key by key. A default that does not apply to a set is left out of it."),
        optional("stack_sets", Kind::Map(&Kind::Section(&SET)),
            "The sets, by name. A set that is merely missing from here is never deleted."),
        optional("ecs_services", Kind::Map(&Kind::Section(&SERVICE)),
            "Task placement of existing ECS services, by `cluster/service`."),
    ],
};

#[rustfmt::skip]
pub static ADMIN: Section = Section {
    title: "Admin",
    noun: "admin",
    about: "The administrator account. Credentials come from the usual AWS configuration.",
    keys: &[
        optional("region", Kind::Region, "The region that holds the sets. Default: that of the AWS configuration."),
        optional("account", Kind::Text, "An account id. Credentials for any other account are refused."),
        optional("call_as", Kind::Choice(&["self", "delegated_admin"]),
            "Default `self`. A delegated administrator can work on service-managed sets only."),
        optional("template_bucket", Kind::Text, "The S3 bucket to which templates over 51,200 bytes are uploaded."),
        optional("asset_bucket_prefix", Kind::Text,
            "[Local code and nested templates](../guides/code.md) are uploaded to the buckets `PREFIX-REGION`."),
        optional("read_role", Kind::Text,
            "The name of the role in member accounts through which outputs, events and alarms are read. Default: the set's \
             execution role. A service-managed set has no default."),
        optional("max_accounts_per_operation", Kind::Number(1, ANY),
            "The most accounts that one operation names. Default: no limit."),
    ],
};

#[rustfmt::skip]
pub static SET: Section = Section {
    title: "Stack set",
    noun: "a stack set",
    about: "An entry of `stack_sets`. The keys from `template` to `tags` are the set's definition, and do not go with \
            `ownership: attached`.",
    keys: &[
        optional("ownership", Kind::Choice(&["full", "shared", "attached"]),
            "`full` (default): the definition and every instance. `shared`: the definition, and the instances of the accounts \
             that the targets select. `attached`: only those instances, in a set that exists."),
        optional("state", Kind::Choice(&["present", "absent"]), "`absent` deletes what is owned. Default `present`."),
        optional("template", Kind::Text, "A YAML or JSON template file, relative to the manifest."),
        optional("template_url", Kind::Text,
            "An S3 address (`s3://` or `https://`) instead of `template`. It is read and compared on every run."),
        optional("description", Kind::Text, "1 to 1,024 characters. Left out, it is not managed."),
        optional("permission_model", Kind::Choice(&["self_managed", "service_managed"]), "Default `self_managed`."),
        optional("administration_role_arn", Kind::Text,
            "Self-managed only. Default: the account's `AWSCloudFormationStackSetAdministrationRole`."),
        optional("execution_role_name", Kind::Text,
            "Self-managed only. Default `AWSCloudFormationStackSetExecutionRole`."),
        optional("auto_deployment", Kind::Section(&AUTO_DEPLOYMENT), "Service-managed only. Default: off."),
        optional("managed_execution", Kind::Boolean,
            "Whether AWS runs disjoint operations together, and queues the others. Left out, it is not managed."),
        optional("capabilities", Kind::List(&Kind::Choice(CAPABILITIES)), "Default: none."),
        optional("parameters", VALUES, "Those left out take the template's defaults."),
        optional("parameter_file", Kind::Text,
            "A [file of values](../concepts/values.md#parameter-files), relative to the manifest. `parameters` wins over it."),
        optional("tags", Kind::Map(&Kind::Text), "At most 50, which AWS passes on to every stack. Default: none."),
        optional("depends_on", Kind::List(&Kind::Text),
            "Sets of this manifest that are deployed before this one, and deleted after it."),
        optional("targets", Kind::List(&Kind::Section(&TARGET)),
            "The set's instances are the union of these. Required, unless the whole set is `absent`; `[]` says no instances."),
        optional("hold", Kind::List(&Kind::Section(&HOLD)), "Instances that are reported and never touched."),
        optional("preferences", Kind::Section(&PREFERENCES), "How fast operations go, and how many failures they bear."),
        optional("waves", Kind::List(&Kind::Section(&WAVE)),
            "The stages of a rollout. Whatever they leave follows as the last wave."),
        optional("on_failure", Kind::Choice(&["halt", "rollback"]),
            "What follows a closed gate or an exceeded tolerance: the default `halt`, or a [rollback](../concepts/rollback.md)."),
        optional("retain_stacks", Kind::Boolean, "Keeps the stacks of removed instances. Default `false`."),
        optional("protect", Kind::Boolean,
            "Refuses any delete of an instance, and removing or replacing a resource without `--allow-replace`. Default `false`."),
        optional("refuse", Kind::List(&Kind::WarningCode),
            "Warnings that [keep a plan from being applied](../concepts/guards.md#refusing-a-warning), unless `--allow` names \
             them. Default: none."),
    ],
};

#[rustfmt::skip]
pub static AUTO_DEPLOYMENT: Section = Section {
    title: "Auto deployment",
    noun: "auto_deployment",
    about: "What AWS does by itself when an account joins or leaves a targeted OU.",
    keys: &[
        required("enabled", Kind::Boolean, "Deploys to accounts that join, and removes the instances of those that leave."),
        optional("retain_stacks_on_account_removal", Kind::Boolean,
            "Keeps the stacks of an account that leaves. Needs `enabled: true`. Default `false`."),
    ],
};

#[rustfmt::skip]
pub static TARGET: Section = Section {
    title: "Target",
    noun: "a target",
    about: "A target selects `accounts`, `accounts_file` and `ous` together, narrowed by `account_tags`, less its own \
            exclusions. It needs one of those four. An empty selector, or a name that matches nothing or two things, is \
            an error and never a reason to delete.",
    keys: &[
        optional("accounts", ACCOUNTS, "Ids or names. All digits is an id, never a name."),
        optional("accounts_file", Kind::List(&Kind::Text), "Text, CSV or JSON files of accounts, relative to the manifest."),
        optional("ous", OUS, "Ids, or paths such as `/Workloads/Prod`; `/` is the root. Nested OUs are included."),
        optional("nested", Kind::Boolean, "`false` keeps only the direct members of `ous`. Default `true`."),
        optional("account_tags", Kind::Map(&Kind::Text),
            "Keeps the accounts that have all of these tags. Alone, it selects from the whole organization."),
        optional("exclude_accounts", ACCOUNTS, "Left out of this target. Another target may still select them."),
        optional("exclude_ous", OUS, "Left out of this target, with their nested OUs."),
        required("regions", Kind::RegionsOrAll,
            "`all` is [those enabled](../concepts/organizations.md#all-regions) both in the account and in the administrator's. \
             Under `shared` or `attached` ownership, `[]` removes the instances of the selected accounts."),
        optional("exclude_regions", REGIONS, "Left out of this target's `regions`."),
        optional("overrides", VALUES,
            "Parameter values for these instances. Where targets overlap, the later one wins for each key."),
    ],
};

#[rustfmt::skip]
pub static HOLD: Section = Section {
    title: "Hold",
    noun: "a hold",
    about: "A held instance is never created, updated or deleted, and is never a failure. A hold needs `accounts`, \
            `regions` or both.",
    keys: &[
        optional("accounts", ACCOUNTS, "Default: every account."),
        optional("regions", REGIONS, "Default: every region."),
        optional("reason", Kind::Text, "Shown in the plan."),
    ],
};

#[rustfmt::skip]
pub static PREFERENCES: Section = Section {
    title: "Preferences",
    noun: "preferences",
    about: "They go on every operation, deletes too. A change of preferences alone is no change. Left out, AWS's \
            cautious defaults hold: one account and one region at a time, and no failure.",
    keys: &[
        optional("max_concurrent", Kind::Amount, "Accounts deployed at once in each region, across all operations; a percentage is of the wave. At least 1 or 1%."),
        optional("failure_tolerance", Kind::Amount, "Accounts that may fail in each region, over the whole run."),
        optional("concurrency_mode", Kind::Choice(&["strict", "soft"]),
            "`strict` runs at most `failure_tolerance` + 1 accounts at once; `soft` keeps to `max_concurrent`."),
        optional("region_concurrency", Kind::Choice(&["sequential", "parallel"]), "Whether regions run at once."),
        optional("region_order", REGIONS, "The order of sequential regions."),
    ],
};

#[rustfmt::skip]
pub static WAVE: Section = Section {
    title: "Wave",
    noun: "a wave",
    about: "A wave selects `accounts` and `ous`, narrowed by `account_tags`, and `percent` besides (with none of them, \
            every account), in `regions`. An instance belongs to the first wave that selects it. A wave that \
            selects no instance of the set is an error.",
    keys: &[
        optional("accounts", ACCOUNTS, "Ids or names."),
        optional("ous", OUS, "Ids or paths."),
        optional("account_tags", Kind::Map(&Kind::Text), "As in a target: the accounts that have all of these tags."),
        optional("percent", Kind::Number(1, 100), "Of the set's accounts: cumulative, rounded up, in a stable order."),
        optional("regions", REGIONS, "Default: every region."),
        optional("bake", Kind::Duration, "How long to wait after the wave, such as `90s`, `5m` or `1h30m`."),
        optional("check", Kind::List(&Kind::Text),
            "A program and its arguments, run with no shell. If it fails, no later wave starts."),
        optional("check_every", Kind::Duration, "Also runs the check through the bake, this long after it last ended."),
        optional("alarms", Kind::List(&Kind::Alarm),
            "CloudWatch alarms that are [watched](../concepts/gates.md#alarms) from the wave's start until its gate opens."),
        optional("tolerate", Kind::Number(0, ANY), "Failed or skipped instances that leave the gate open. Default `0`."),
    ],
};

#[rustfmt::skip]
pub static ALARM: Section = Section {
    title: "Alarm",
    noun: "an alarm",
    about: "A metric or composite alarm: its bare name, or a map.",
    keys: &[
        required("name", Kind::Text, "Its name in CloudWatch."),
        optional("account", Kind::Account, "Default: each of the wave's accounts."),
        optional("region", Kind::Region, "Default: each of the wave's regions."),
    ],
};

#[rustfmt::skip]
pub static VALUE: Section = Section {
    title: "Value",
    noun: "a value",
    about: "A parameter or override is its text as typed (`1.10`, `010`, `yes`), a list (joined by commas), or a map \
            with one of `env`, `ssm`, `previous`, `output`, `account_id` and `account_tag`.",
    keys: &[
        optional("env", Kind::Text, "The name of an environment variable."),
        optional("version", Kind::Number(1, ANY), "With `env`, for a NoEcho parameter: raise it to send a new value."),
        optional("ssm", Kind::Text,
            "The name of a parameter in the administrator's account and region. A SecureString goes only to a NoEcho parameter."),
        optional("deployed_version", Kind::Number(1, ANY),
            "With `ssm`, for a NoEcho parameter that another tool has sent: the version that AWS holds. Only a higher one is sent."),
        optional("previous", Kind::Boolean, "`true` keeps the value that AWS holds."),
        optional("output", Kind::Section(&OUTPUT), "An output of another set's stack. It implies `depends_on`."),
        optional("account_id", Kind::Account, "The id of the account with this name."),
        optional("account_tag", Kind::Text, "In overrides only: the value of this tag on each account."),
        optional("default", Kind::List(&Kind::Text), "With `account_tag`: for accounts that lack the tag."),
    ],
};

#[rustfmt::skip]
pub static OUTPUT: Section = Section {
    title: "Output",
    noun: "an output",
    about: "One output of one stack. An override may leave out `account`, `region` or both, and so give each instance that \
            of its own.",
    keys: &[
        required("stack_set", Kind::Text, "A set of this manifest."),
        optional("account", Kind::Account, "The stack's account. Required in `parameters`."),
        optional("region", Kind::Region, "The stack's region. Required in `parameters`."),
        required("key", Kind::Text, "The output's name in that set's template."),
    ],
};

#[rustfmt::skip]
pub static SERVICE: Section = Section {
    title: "ECS service",
    noun: "an ECS service",
    about: "An entry of `ecs_services`. A list that is left out is not managed, and an empty one clears.",
    keys: &[
        optional("region", Kind::Region, "Default: the administrator's region."),
        optional("ordered_placement_strategy", Kind::List(&Kind::Section(&STRATEGY)), "At most 5, applied in order."),
        optional("placement_strategy", Kind::List(&Kind::Section(&STRATEGY)),
            "Deprecated spelling of `ordered_placement_strategy`."),
        optional("placement_constraints", Kind::List(&Kind::Section(&CONSTRAINT)), "At most 10, in any order."),
        optional("force_new_deployment", Kind::Boolean,
            "Replaces the running tasks when the placement changes. Default `false`."),
    ],
};

#[rustfmt::skip]
pub static STRATEGY: Section = Section {
    title: "Placement strategy",
    noun: "a placement strategy",
    about: "How ECS chooses among the instances that may run a task.",
    keys: &[
        required("type", Kind::Choice(&["spread", "binpack", "random"]), "The kind of strategy."),
        optional("field", Kind::Text,
            "For `spread`: `instanceId` (or `host`) or `attribute:NAME`. For `binpack`: `cpu` or `memory`."),
    ],
};

#[rustfmt::skip]
pub static CONSTRAINT: Section = Section {
    title: "Placement constraint",
    noun: "a placement constraint",
    about: "Which instances may run a task.",
    keys: &[
        required("type", Kind::Choice(&["distinctInstance", "memberOf"]), "The kind of constraint."),
        optional("expression", Kind::Text, "For `memberOf`: a cluster query."),
    ],
};
