//! Whether values come back as they were sent, and reach a stack as they were sent.

use std::collections::BTreeMap;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::Values;
use stackfleet_core::plan::{Call, DefinitionCall, TemplateCall};

use super::{CHOSEN, FIRST, Probe, self_managed};
use crate::probe_set::arguments;
use crate::questions::Question::*;
use crate::reading::{Reading, describe_values};
use crate::template::{self, BARE, LEVEL, LIST, NUMBER, OCTAL, TEXT};

const ACCENTED: &str = "café";
const SENT: [(&str, &str); 3] = [(LIST, "a, b"), (NUMBER, "1.50"), (TEXT, ACCENTED)];
const DEFAULT_EXECUTION_ROLE: &str = "AWSCloudFormationStackSetExecutionRole";

impl Probe<'_> {
    pub(super) async fn spellings(mut self) -> Result<(), Problem> {
        self.echoes().await?;
        match self.outputs().await? {
            Ok(outputs) => {
                let text = outputs.get(TEXT).map_or("", String::as_str);
                self.answers.record(ManglesNonAsciiOutputs, text != ACCENTED, format!("the output reads {text:?}"));
                self.reused_transformed_template().await
            }
            Err(reason) => {
                self.answers.skip(&[ManglesNonAsciiOutputs, PreviousTemplateKeepsOldValues], &reason);
                Ok(())
            }
        }
    }

    async fn echoes(&mut self) -> Result<(), Problem> {
        let mut definition = self.at_level(TemplateCall::Body(template::spellings().into()), CHOSEN);
        definition.description = Some(format!("{}, {ACCENTED}", template::MARK));
        definition.tags = Some([("stackfleet-selftest".to_owned(), ACCENTED.to_owned())].into());
        self.probe_set.create(&self_managed(definition)).await?;
        let create = Call::CreateInstances { address: self.address(&[FIRST]), overrides: arguments(&SENT) };
        self.probe_set.run(&create).await?;
        let set = self.probe_set.definition().await?;
        let instance = self.probe_set.cell_once(&self.cell(FIRST), Reading::is_current).await?;

        let differs = |values: &Values, (key, sent): (&str, &str)| values.get(key) != Some(&Some(sent.to_owned()));
        let [list, number, text] =
            SENT.map(|sent| differs(&set.parameters, sent) || differs(&instance.overrides, sent));
        let observed =
            format!("the parameters are {}; {}", describe_values(&set.parameters), instance.describe_overrides());
        self.answers.record(TrimsListValues, list, &observed);
        self.answers.record(RespellsNumbers, number, &observed);
        self.answers.record(ConvertsBareDefaults, differs(&set.parameters, (BARE, OCTAL)), &observed);
        let labels = Vec::from_iter(set.description.iter().chain(set.tags.values()));
        let is_mangled = text || labels.iter().any(|label| label.contains('?'));
        self.answers.record(ManglesNonAsciiValues, is_mangled, format!("{observed}; description and tag: {labels:?}"));
        Ok(())
    }

    async fn reused_transformed_template(&mut self) -> Result<(), Problem> {
        for (template, level) in
            [(TemplateCall::Body(template::transformed().into()), "old"), (TemplateCall::Previous, "new")]
        {
            let mut definition = self.at_level(template, level);
            definition.access.capabilities.insert("CAPABILITY_AUTO_EXPAND".to_owned());
            self.probe_set.run(&Call::UpdateSet { definition, address: None }).await?;
        }
        match self.outputs().await? {
            Ok(outputs) => {
                let level = outputs.get(LEVEL).map_or("", String::as_str);
                self.answers.record(PreviousTemplateKeepsOldValues, level != "new", format!("the stack has {level:?}"));
            }
            Err(reason) => self.answers.skip(&[PreviousTemplateKeepsOldValues], &reason),
        }
        Ok(())
    }

    fn at_level(&self, template: TemplateCall, level: &str) -> DefinitionCall {
        let parameters = arguments(&[&SENT[..], &[(LEVEL, level)]].concat());
        DefinitionCall { parameters, ..self.definition(template) }
    }

    /// The inner error says why they cannot be read: the execution role need not trust the caller.
    async fn outputs(&self) -> Result<Result<BTreeMap<String, String>, String>, Problem> {
        let cell = self.cell(FIRST);
        let stack_id = self.probe_set.cell_once(&cell, Reading::is_current).await?.cell.stack_id;
        let Some(stack_id) = stack_id else { return Ok(Err("the instance reports no stack".to_owned())) };
        let role = self.site.access.execution_role_name.as_deref().unwrap_or(DEFAULT_EXECUTION_ROLE);
        Ok(match self.probe_set.cloud.stack_outputs(&cell, &stack_id, role).await {
            Ok(outputs) => outputs.ok_or_else(|| "the stack has gone".to_owned()),
            Err(error) => Err(format!("needs the stack's outputs: {}", error.problem.message)),
        })
    }
}
