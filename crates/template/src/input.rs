//! What a preview is asked about.

use std::collections::BTreeMap;
use std::fmt;

/// A parameter's value on one side of a change.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    Known(String),
    /// A secret that is not being changed: equal to a `Hidden` on the other side.
    Hidden,
    /// Known only after apply, or a secret being resent: it may differ from the other side.
    Unknown,
    /// What a nested stack gets from its parent and only AWS knows, such as a resource's id: equal on both sides.
    Inherited,
}

/// Leaves out the value, since only the template says whether it is a secret.
impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Known(_) => "Known(..)",
            Self::Hidden => "Hidden",
            Self::Unknown => "Unknown",
            Self::Inherited => "Inherited",
        })
    }
}

/// Cells with equal effective parameters. A missing key takes the template's default, or else is the same unknown
/// on both sides.
#[derive(Clone, Debug, Default)]
pub struct CellGroup<'a> {
    pub old: BTreeMap<String, Input>,
    pub new: BTreeMap<String, Input>,
    /// Account and region; an empty one is unknown, and so is an account that is a label and no id. A cell belongs to one group.
    pub cells: Vec<(&'a str, &'a str)>,
}
