//! What AWS stores of a set's definition, and what a change of it does to the cells.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CellStatus, Preferences, Values};
use stackfleet_core::plan::{Arguments, Call, DefinitionCall, Setting, TemplateCall};
use stackfleet_template::Template;

use super::{CHOSEN, FIRST, Probe, SECOND, self_managed};
use crate::questions::Question::{self, *};
use crate::reading::{Reading, describe_answer, describe_values};
use crate::template::{self, DEFAULT, EXTRA, LEVEL, TOKEN};

impl Probe<'_> {
    pub(super) async fn new_set(&mut self) -> Result<(), Problem> {
        let body = template::first();
        self.probe_set.create(&self_managed(self.definition(TemplateCall::Body(body.as_str().into())))).await?;
        let set = self.probe_set.definition().await?;
        let echo = &set.template_body;
        let is_echoed = Template::parse(&body).is_ok_and(|template| template.matches_echo_text(echo));
        self.answers.record(TemplateIsEchoed, is_echoed, format!("sent {} bytes, read {}", body.len(), echo.len()));
        let first_line = echo.lines().next().unwrap_or_default();
        self.answers.record(ManglesNonAscii, echo.is_ascii(), format!("the first line reads {first_line:?}"));
        let expected = [(LEVEL, Some(CHOSEN)), (EXTRA, Some(DEFAULT)), (TOKEN, None)];
        let expected: Values = expected.map(|(key, value)| (key.to_owned(), value.map(str::to_owned))).into();
        self.answers.record(ParametersAreEchoed, set.parameters == expected, describe_parameters(&set.parameters));

        let update = Call::UpdateSet { definition: self.definition(TemplateCall::Previous), address: None };
        let started = self.probe_set.attempt(&self.probe_set.new_id(), &update, &Preferences::default()).await?;
        let operation = match &started {
            Ok(id) => self.probe_set.cloud.describe_operation(self.probe_set.set(), id).await?,
            Err(_) => None,
        };
        self.answers.record(EmptySetRunsOperation, operation.is_some(), describe_answer(&started));
        match operation {
            Some(operation) => self.probe_set.succeed(&operation.id).await,
            None => Ok(()),
        }
    }

    pub(super) async fn identical_definition(&mut self) -> Result<(), Problem> {
        let identical =
            DefinitionCall { description: None, ..self.definition(TemplateCall::Body(template::first().into())) };
        self.ask_if_marks_outdated(IdenticalDefinitionMarksOutdated, identical).await?;
        let description = self.probe_set.definition().await?.description;
        let observed = description.as_ref().map_or("it has none".to_owned(), |text| format!("it reads {text:?}"));
        self.answers.record(OmittedDescriptionIsCleared, description.is_none(), observed);
        Ok(())
    }

    /// The first update may reset the parameters, so that only the second changes tags and nothing else.
    pub(super) async fn tags_alone(&mut self) -> Result<(), Problem> {
        let bare = DefinitionCall { parameters: Arguments::new(), ..self.definition(TemplateCall::Previous) };
        self.probe_set.run(&Call::UpdateSet { definition: bare.clone(), address: None }).await?;
        let parameters = self.probe_set.definition().await?.parameters;
        let is_kept = parameters.get(LEVEL).is_some_and(|value| value.as_deref() == Some(CHOSEN));
        self.answers.record(OmittedParametersAreKept, is_kept, describe_parameters(&parameters));
        let tags = Some([("stackfleet-selftest".to_owned(), "yes".to_owned())].into());
        self.ask_if_marks_outdated(TagChangeMarksOutdated, DefinitionCall { tags, ..bare }).await
    }

    async fn ask_if_marks_outdated(&mut self, question: Question, definition: DefinitionCall) -> Result<(), Problem> {
        let (_, left_out) = self.update_first_cell(definition).await?;
        self.answers.record(question, !left_out.is_current(), left_out.describe_status());
        if !left_out.is_current() {
            self.probe_set.run(&self.update_instances(&[SECOND], None)).await?;
        }
        Ok(())
    }

    /// Gives the operation's id, and the cell that it left out.
    async fn update_first_cell(&self, definition: DefinitionCall) -> Result<(String, Reading), Problem> {
        let id = self.probe_set.run(&Call::UpdateSet { definition, address: Some(self.address(&[FIRST])) }).await?;
        Ok((id, self.probe_set.settled_cell(&self.cell(SECOND)).await?))
    }

    pub(super) async fn new_template(&mut self) -> Result<(), Problem> {
        let before = self.probe_set.settled_cell(&self.cell(FIRST)).await?;
        let (id, left_out) =
            self.update_first_cell(self.definition(TemplateCall::Body(template::second().into()))).await?;
        let is_outdated = left_out.cell.status == CellStatus::Outdated;
        self.answers.record(LeftOutCellsAreOutdated, is_outdated, left_out.describe_status());
        self.answers.record(LastOperationMovesWhenMarked, left_out.carries(&id), left_out.describe_last_operation(&id));

        let updated = self.probe_set.cell_once(&self.cell(FIRST), Reading::is_current).await?;
        if before.overrides.contains_key(EXTRA) {
            let survives = updated.value(LEVEL) == before.value(LEVEL);
            self.answers.record(OverridesSurviveUpdate, survives, updated.describe_overrides());
            self.answers.record(
                KeepsOrphanOverrides,
                updated.overrides.contains_key(EXTRA),
                updated.describe_overrides(),
            );
        } else {
            self.answers.record(OverridesSurviveUpdate, false, "they had gone before the template changed");
            self.answers.skip(&[KeepsOrphanOverrides], "the override had gone already");
        }

        self.probe_set.run(&self.update_instances(&[SECOND], None)).await?;
        let caught_up = self.probe_set.cell_once(&self.cell(SECOND), Reading::is_current).await?;
        self.answers.record(InstanceUpdateCatchesUp, caught_up.is_current(), caught_up.describe_status());
        Ok(())
    }

    pub(super) async fn managed_execution(&mut self) -> Result<(), Problem> {
        let before = self.probe_set.definition().await?;
        let setting =
            Call::UpdateSetting { setting: Setting::ManagedExecution(true), access: self.site.access.clone() };
        let id = self.probe_set.run(&setting).await?;
        let after = self.probe_set.definition().await?;
        let is_kept = (&before.parameters, &before.tags) == (&after.parameters, &after.tags);
        let observed =
            format!("{}, and it has {} of its tags", describe_parameters(&after.parameters), after.tags.len());
        self.answers.record(SettingKeepsDefinition, is_kept, observed);
        // Results lag too, so they are read after the cell has settled.
        let cell = self.probe_set.settled_cell(&self.cell(FIRST)).await?;
        let results = self.probe_set.cloud.list_results(self.probe_set.set(), &id, None).await?.len();
        let observed = format!("the operation has results for {results} of the 2 instances");
        self.answers.record(ManagedExecutionChangeDeploys, results > 0 || cell.carries(&id), observed);
        Ok(())
    }
}

fn describe_parameters(parameters: &Values) -> String {
    format!("the set's parameters are {}", describe_values(parameters))
}
