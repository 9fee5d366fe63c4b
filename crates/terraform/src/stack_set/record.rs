//! What a resource must remember beyond its arguments. It is kept in the state's private data.
//!
//! The format is stored: for any change, raise the version and go on reading the old ones.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Rectangle, partition};

use crate::claims::Cells;
use crate::home::Home;
use crate::plugin::Object;
use crate::private;

const FORMAT_VERSION: u32 = 1;
const VERSION_KEY: &str = "stackfleet_set";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub home: Option<Home>,
    /// All of the set's cells at the last reading. An apply deletes no other.
    #[serde(serialize_with = "to_rectangles", deserialize_with = "from_rectangles")]
    pub cells: Cells,
    /// Those of `cells` that the arguments did not declare.
    #[serde(serialize_with = "to_rectangles", deserialize_with = "from_rectangles")]
    pub undeclared: Cells,
    /// False from an import or a move until the first apply. The hidden values are then taken to be right.
    pub was_applied: bool,
    /// A new hidden value with no version has not reached every cell, and no reading could show that.
    pub resend_hidden: bool,
    /// A rollout has not ended well. Its last gate may be all that is left, which no reading shows either.
    pub is_unfinished: bool,
    /// An operation ran during the last refresh.
    pub was_busy: bool,
    /// Set by the plan of a destroy: another resource declares the set.
    pub is_spared: bool,
}

impl Record {
    /// `None` until an apply or a refresh has read the set.
    pub fn of(resource: &Object) -> Result<Option<Self>, Problem> {
        private::read(resource, VERSION_KEY, FORMAT_VERSION)
    }

    pub fn to_private(&self) -> Vec<u8> {
        let mut json = serde_json::json!(self);
        json[VERSION_KEY] = FORMAT_VERSION.into();
        json.to_string().into_bytes()
    }

    pub fn declared(&self) -> Cells {
        &self.cells - &self.undeclared
    }
}

fn to_rectangles<S: Serializer>(cells: &Cells, serializer: S) -> Result<S::Ok, S::Error> {
    partition(cells).serialize(serializer)
}

fn from_rectangles<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cells, D::Error> {
    Ok(Vec::<Rectangle>::deserialize(deserializer)?.iter().flat_map(Rectangle::cells).collect())
}
