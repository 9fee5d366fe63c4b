//! Warnings and refusals. Their codes are public: add to them, and never rename or remove one.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator};

use super::place::Place;
use super::problem::Problem;
use super::remedy::{Message, Remedy};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WarningCode {
    AccountLineSkipped,
    AutoDeploymentDeletesProtected,
    AutoDeploymentDependencyLimit,
    AutoDeploymentIgnoresFilter,
    AutoDeploymentIgnoresOverrides,
    AutoDeploymentIgnoresRegionOrder,
    AwaitingDefinition,
    BareValueAltered,
    BinpackBeforeZoneSpread,
    ConcurrencyLimitedByTolerance,
    DaemonTasksStop,
    DeletionPolicyNotApplied,
    DependentLeftOut,
    DeprecatedPlacementStrategy,
    DetachedStillDeclared,
    EarlierDeletesUnknown,
    FileNotUnicode,
    HaltedWithAutoDeployment,
    Held,
    HiddenNotCompared,
    HiddenTakesDefault,
    HiddenValueEmpty,
    HiddenVersionLower,
    HiddenVersionUnknown,
    Inoperable,
    ManagementAccount,
    MayFail,
    NamesNotChecked,
    OldTemplateUnknown,
    OperationRunning,
    RegionDisabled,
    RegionOrderIgnored,
    RepeatedKey,
    RollbackBlocked,
    RollbackIncomplete,
    SelectsNothing,
    ServiceManagedTransform,
    SetKept,
    ShipsPendingDefinition,
    SuspendedAccount,
    TargetLeftArmed,
    UnknownReference,
    UnknownRegion,
    UnusedVariable,
    ValueNotCompared,
    WideDelete,
    WiderAccess,
    WillFail,
    ZoneRebalancing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RefusalCode {
    AllAtOnce,
    Deletes,
    GarbledOutput,
    MassDelete,
    NarrowedDefinition,
    NoPreviousValue,
    NoReadRole,
    NoTargetForDefinition,
    OtherPartition,
    OutputInUse,
    Protected,
    ProtectedResources,
    TemplateTooLarge,
    TooManyVersions,
    UnknownTag,
    WaveSkipped,
}

impl WarningCode {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }
}

/// The code of a refusal: its own, or that of the warning which `refuse` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Ground {
    Own(RefusalCode),
    Warning(WarningCode),
}

impl From<RefusalCode> for Ground {
    fn from(code: RefusalCode) -> Self {
        Self::Own(code)
    }
}

impl fmt::Display for Ground {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own(code) => code.fmt(f),
            Self::Warning(code) => code.fmt(f),
        }
    }
}

/// A warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub code: WarningCode,
    /// The set, the ECS service as `cluster/service`, or a place in a file. The message does not repeat it.
    pub subject: String,
    pub message: Message,
}

impl Notice {
    pub fn new(code: WarningCode, subject: impl ToString, message: impl Into<Message>) -> Self {
        Self { code, subject: subject.to_string(), message: message.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub code: Ground,
    /// The set, or empty when the whole plan is meant. The message does not repeat it.
    pub subject: String,
    pub message: String,
    pub hint: Message,
    /// The flag that lifts the refusal, if one does.
    pub flag: Option<String>,
}

impl Refusal {
    pub fn new(
        code: impl Into<Ground>,
        subject: impl ToString,
        message: impl Into<String>,
        hint: impl Into<Message>,
    ) -> Self {
        Self { code: code.into(), subject: subject.to_string(), message: message.into(), hint: hint.into(), flag: None }
    }

    /// Names the remedy that lifts the refusal, at the end of the hint so far.
    pub fn lifted_by(self, remedy: Remedy, rest_of_hint: &str) -> Self {
        Self { hint: self.hint.then(remedy).then(rest_of_hint), flag: Some(remedy.on_command_line()), ..self }
    }
}

impl From<&Refusal> for Problem {
    fn from(refusal: &Refusal) -> Self {
        let place = (!refusal.subject.is_empty()).then(|| Place::stack_set(&refusal.subject));
        Problem::new(&refusal.message).hint(refusal.hint.clone()).at(place)
    }
}
