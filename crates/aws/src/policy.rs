//! The least IAM permissions for each thing that stackfleet does. docs/reference/iam.md and the policy files beside
//! it are drawn from them.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// `plan`, `status` and `diff`.
    Plan,
    /// `apply` and `destroy`.
    Apply,
    Drift,
    Stop,
    Outputs,
    Events,
    History,
    Import,
}

/// Actions that are needed for one reason, on the same resources.
#[derive(Clone, Copy, Debug)]
pub struct Grant {
    /// The statement's `Sid`.
    pub id: &'static str,
    pub needed: &'static str,
    pub activities: &'static [Activity],
    pub actions: &'static [&'static str],
    /// With placeholders in capitals.
    pub resources: &'static [&'static str],
    /// AWS checks these during other calls; stackfleet never calls them.
    pub implied: bool,
}

use Activity::{Apply, Drift, Events, History, Import, Outputs, Plan, Stop};

const SETS: &str = "arn:aws:cloudformation:REGION:ACCOUNT:stackset/*";
const SET_TARGETS: &str = "arn:aws:cloudformation:*:ACCOUNT:stackset-target/*";
const TYPES: &str = "arn:aws:cloudformation:*:*:type/resource/*";
const SERVICES: &str = "arn:aws:ecs:*:CALLER:service/*";
const OBJECTS: &str = "arn:aws:s3:::BUCKET/*";
const BUCKET_KEY: &str = "arn:aws:kms:*:*:key/BUCKET_KEY";
const ASSET_BUCKETS: &str = "arn:aws:s3:::ASSET_PREFIX-*";
const ASSETS: &str = "arn:aws:s3:::ASSET_PREFIX-*/stackfleet/*";
const EVERY: &[Activity] = &[Plan, Apply, Drift, Stop, Outputs, Events, History, Import];
/// Those that read what a manifest declares.
const PLANNERS: &[Activity] = &[Plan, Apply, Drift];
const READERS: &[Activity] = &[Plan, Apply, Drift, Import];

const fn grant(
    id: &'static str,
    needed: &'static str,
    activities: &'static [Activity],
    actions: &'static [&'static str],
    resources: &'static [&'static str],
) -> Grant {
    Grant { id, needed, activities, actions, resources, implied: false }
}

const fn implied(grant: Grant) -> Grant {
    Grant { implied: true, ..grant }
}

pub const GRANTS: &[Grant] = &[
    grant("ReadSets", "always", EVERY, &["cloudformation:DescribeStackSet"], &[SETS]),
    grant(
        "ListInstances",
        "always",
        &[Plan, Apply, Drift, Outputs, Events, Import],
        &["cloudformation:ListStackInstances"],
        &[SETS],
    ),
    grant(
        "ListOperations",
        "always",
        &[Plan, Apply, Drift, Stop, Events, History, Import],
        &["cloudformation:ListStackSetOperations"],
        &[SETS],
    ),
    grant(
        "ReadOverridesAndTargets",
        "always",
        READERS,
        &["cloudformation:DescribeStackInstance", "cloudformation:ListStackSetAutoDeploymentTargets"],
        &[SETS],
    ),
    grant(
        "ListSets",
        "to find sets that are not named",
        &[Plan, Apply, Import],
        &["cloudformation:ListStackSets"],
        &["*"],
    ),
    grant(
        "ReadOrganization",
        "for service-managed sets, OUs and `status --coverage`",
        READERS,
        &[
            "organizations:DescribeOrganization",
            "organizations:ListAccountsForParent",
            "organizations:ListOrganizationalUnitsForParent",
            "organizations:ListRoots",
        ],
        &["*"],
    ),
    grant(
        "FindAccounts",
        "for single accounts in service-managed sets",
        PLANNERS,
        &["organizations:DescribeAccount", "organizations:ListParents"],
        &["*"],
    ),
    grant(
        "ReadAccountNames",
        "for account names",
        &[Plan, Apply, Drift, Outputs, Events],
        &["organizations:ListAccounts"],
        &["*"],
    ),
    grant("NameAccounts", "to show the names of a few accounts", &[Events], &["organizations:DescribeAccount"], &["*"]),
    grant(
        "ReadAccountTags",
        "for account tags",
        PLANNERS,
        &["organizations:ListTagsForResource"],
        &["arn:aws:organizations::*:account/*"],
    ),
    implied(grant(
        "CallAsDelegate",
        "with `call_as: delegated_admin`",
        EVERY,
        &["organizations:ListDelegatedAdministrators"],
        &["*"],
    )),
    grant(
        "ReadTypes",
        "to preview changes to resource types that stackfleet has no facts about",
        PLANNERS,
        &["cloudformation:DescribeType"],
        &["*"],
    ),
    grant(
        "ReadTemplates",
        "with `template_url` or an `s3://` file of `import --from-cfct`, and for CloudFormation to read an uploaded template",
        READERS,
        &["s3:GetObject"],
        &[OBJECTS],
    ),
    implied(grant(
        "ReadTemplateVersions",
        "for an S3 address with a `versionId`",
        PLANNERS,
        &["s3:GetObjectVersion"],
        &[OBJECTS],
    )),
    implied(grant(
        "DecryptTemplates",
        "to read from a bucket that is encrypted with your own KMS key",
        PLANNERS,
        &["kms:Decrypt"],
        &[BUCKET_KEY],
    )),
    grant(
        "ReadParameters",
        "with `vars_from_ssm`, `{ssm: …}` and `import --from-cfct`",
        READERS,
        &["ssm:GetParameters"],
        &["arn:aws:ssm:REGION:*:parameter/PARAMETERS"],
    ),
    implied(grant(
        "DecryptParameters",
        "for a SecureString that is encrypted with your own KMS key",
        PLANNERS,
        &["kms:Decrypt"],
        &["arn:aws:kms:REGION:*:key/PARAMETER_KEY"],
    )),
    grant(
        "ListRegions",
        "with `regions: all`, and to tell a failure in a disabled region",
        PLANNERS,
        &["account:ListRegions"],
        &["*"],
    ),
    grant("FindAssets", "with `asset_bucket_prefix`", &[Plan, Apply], &["s3:ListBucket"], &[ASSET_BUCKETS]),
    grant(
        "ReadNestedTemplates",
        "to preview a change to a packaged nested template",
        &[Plan, Apply],
        &["s3:GetObject"],
        &[ASSETS],
    ),
    grant(
        "ReadOutputs",
        "to read the outputs of member stacks",
        &[Plan, Apply, Drift, Outputs, Import],
        &["sts:AssumeRole"],
        &["arn:aws:iam::*:role/READ_ROLE"],
    ),
    grant(
        "ReadEvents",
        "to say why instances failed, from their stacks' events",
        &[Apply, Events],
        &["sts:AssumeRole"],
        &["arn:aws:iam::*:role/READ_ROLE"],
    ),
    grant(
        "ReadMemberAlarms",
        "for a wave's `alarms` in other accounts",
        &[Apply],
        &["sts:AssumeRole"],
        &["arn:aws:iam::*:role/READ_ROLE"],
    ),
    grant("ReadOwnAlarms", "for a wave's `alarms` in this account", &[Apply], &["cloudwatch:DescribeAlarms"], &["*"]),
    grant("ReadServices", "for ECS services", &[Plan, Apply, Import], &["ecs:DescribeServices"], &[SERVICES]),
    grant("ListServices", "to import ECS services", &[Import], &["ecs:ListClusters", "ecs:ListServices"], &["*"]),
    grant("CreateSets", "to create sets", &[Apply], &["cloudformation:CreateStackSet"], &["*"]),
    grant(
        "ChangeSets",
        "always",
        &[Apply],
        &[
            "cloudformation:CreateStackInstances",
            "cloudformation:DeleteStackInstances",
            "cloudformation:DeleteStackSet",
            "cloudformation:UpdateStackInstances",
            "cloudformation:UpdateStackSet",
        ],
        &[SETS, SET_TARGETS, TYPES],
    ),
    implied(grant(
        "TagSets",
        "for sets with tags",
        &[Apply],
        &["cloudformation:TagResource", "cloudformation:UntagResource"],
        &[SETS],
    )),
    implied(grant(
        "PassAdministrationRole",
        "for self-managed sets",
        &[Apply],
        &["iam:PassRole"],
        &["arn:aws:iam::ACCOUNT:role/ADMINISTRATION_ROLE"],
    )),
    grant("UploadTemplates", "for templates over 51,200 bytes", &[Apply], &["s3:PutObject"], &[OBJECTS]),
    grant("UploadAssets", "with `asset_bucket_prefix`", &[Apply], &["s3:PutObject"], &[ASSETS]),
    implied(grant(
        "EncryptTemplates",
        "to upload to a bucket that is encrypted with your own KMS key",
        &[Apply],
        &["kms:GenerateDataKey"],
        &[BUCKET_KEY],
    )),
    grant("UpdateServices", "for ECS services", &[Apply], &["ecs:UpdateService"], &[SERVICES]),
    grant("DetectDrift", "always", &[Drift], &["cloudformation:DetectStackSetDrift"], &[SETS]),
    grant(
        "ReadDriftDetails",
        "to say which resources and properties drifted",
        &[Drift],
        &["cloudformation:ListStackInstanceResourceDrifts"],
        &[SETS],
    ),
    grant(
        "FollowOperations",
        "always",
        &[Plan, Apply, Drift, Stop, Import],
        &["cloudformation:DescribeStackSetOperation"],
        &[SETS],
    ),
    grant("ReadResults", "always", &[Apply, Drift], &["cloudformation:ListStackSetOperationResults"], &[SETS]),
    grant(
        "StopOperations",
        "for `stop`, and to stop on Ctrl-C",
        &[Apply, Drift, Stop],
        &["cloudformation:StopStackSetOperation"],
        &[SETS],
    ),
];

pub fn grants(activity: Activity) -> impl Iterator<Item = &'static Grant> {
    GRANTS.iter().filter(move |grant| grant.activities.contains(&activity))
}

/// Sorted, each once.
pub fn actions(activity: Activity) -> Vec<&'static str> {
    let actions: std::collections::BTreeSet<_> = grants(activity).flat_map(|grant| grant.actions).copied().collect();
    actions.into_iter().collect()
}

/// An IAM policy, with placeholders in its resources.
pub fn document(activity: Activity) -> Value {
    let statement = |grant: &Grant| json!({"Sid": grant.id, "Effect": "Allow", "Action": grant.actions, "Resource": grant.resources});
    json!({"Version": "2012-10-17", "Statement": grants(activity).map(statement).collect::<Vec<_>>()})
}
