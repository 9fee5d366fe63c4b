//! Digests that are stored in operation ids and saved plans, so their encoding must never change.

use std::fmt::{Display, Write};

use sha2::{Digest as _, Sha256};

use super::observed::Values;

#[derive(Default)]
pub struct Digest {
    hash: Sha256,
    field: String,
}

impl Digest {
    /// Each field is preceded by its length, so that no two lists of fields run together alike.
    pub fn add(&mut self, field: impl Display) -> &mut Self {
        self.field.clear();
        // Writing to a String cannot fail.
        let _ = write!(self.field, "{field}");
        self.hash.update((self.field.len() as u64).to_be_bytes());
        self.hash.update(&self.field);
        self
    }

    pub fn add_option(&mut self, field: Option<impl Display>) -> &mut Self {
        match field {
            Some(field) => self.add("+").add(field),
            None => self.add("-"),
        }
    }

    pub fn add_list<T: Display>(&mut self, fields: impl IntoIterator<Item = T>) -> &mut Self {
        for field in fields {
            self.add("+").add(field);
        }
        self.add("-")
    }

    /// A hidden value adds its key alone.
    pub fn add_values(&mut self, values: &Values) -> &mut Self {
        self.add(values.len());
        for (key, value) in values {
            self.add(key).add_option(value.as_ref());
        }
        self
    }

    pub fn hex(&self) -> String {
        hex::encode(self.hash.clone().finalize())
    }

    pub fn short(&self) -> u64 {
        self.hash.clone().finalize().iter().take(8).fold(0, |short, byte| short << 8 | u64::from(*byte))
    }
}
