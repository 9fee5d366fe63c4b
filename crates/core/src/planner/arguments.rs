//! Parameters or overrides on their way into a call.

use crate::model::Secret;
use crate::plan::{Argument, Arguments, MissingInput};
use crate::resolve::Wanted;

#[derive(Clone, Debug, Default)]
pub(super) struct ArgumentList {
    arguments: Arguments,
    missing: Vec<MissingInput>,
}

impl ArgumentList {
    pub fn keep(&mut self, key: &str) {
        self.arguments.insert(key.to_owned(), Argument::Previous);
    }

    pub fn send(&mut self, key: &str, value: &Wanted) {
        let text = match value {
            Wanted::Previous => return self.keep(key),
            Wanted::Pending(output) => return self.missing.push(MissingInput::Output(output.clone())),
            Wanted::Visible(text) => Secret::new(text),
            Wanted::Hidden(hidden) => match &hidden.value {
                Some(text) => text.clone(),
                None => {
                    let name = hidden.variable.clone().unwrap_or_default();
                    return self.missing.push(MissingInput::Variable { name, key: key.to_owned() });
                }
            },
        };
        self.arguments.insert(key.to_owned(), Argument::Value(text));
    }

    pub fn finish(self) -> Result<Arguments, Vec<MissingInput>> {
        if self.missing.is_empty() { Ok(self.arguments) } else { Err(self.missing) }
    }
}
