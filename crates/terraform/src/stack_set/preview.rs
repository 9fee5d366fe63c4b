//! What the apply will do, as far as a plan can know it.

use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_core::model::TemplateSource;
use stackfleet_core::plan::{CellAction, Plan};
use stackfleet_engine::Engine;

use super::arguments::Share;
use super::connected::ConnectedSet;
use super::record::Record;
use super::schema::COMPUTED;
use super::{shown, targets};
use crate::deletes;
use crate::messages::{cell_list, refuse_contested, wording};
use crate::plugin::{Diagnostics, Object, Value};
use crate::session::Session;
use crate::survey::Survey;

/// With the targets' selections, these decide which cells come and go.
const SELECTING: [&str; 8] =
    ["name", "region", "call_as", "ownership", "detach_stuck", "protect", "max_deletes", "retain_stacks"];

pub struct Preview<'a> {
    pub session: &'a Session,
    pub prior: &'a Object,
    pub planned: &'a Value,
    pub config: &'a Value,
    pub may_follow_a_change: bool,
}

type Attributes = Vec<(&'static str, Value)>;

impl Preview<'_> {
    /// Says what the apply will do. What an earlier step of the same apply may mend is no error yet.
    pub async fn attributes(&self, diagnostics: &mut Diagnostics) -> Result<Attributes, Problems> {
        let Self { session, prior, planned, config, .. } = *self;
        if !session.is_configured() {
            return self.not_counted("the provider's configuration is known after apply", diagnostics);
        }
        let unknown = planned.entries().find(|(name, it)| !COMPUTED.contains(&name.as_str()) && !it.is_known());
        let unknown = unknown.map(|(name, _)| format!("{name} is known after apply"));
        let selects = targets::are_selections_known(planned) && SELECTING.iter().all(|it| planned.get(it).is_known());
        if let Some(why) = unknown.as_ref().filter(|_| !selects) {
            return self.not_counted(why, diagnostics);
        }
        let mut set = ConnectedSet::connect(session, prior, planned, config).await?;
        match set.find(session, prior, config, diagnostics).await {
            // The same apply may register the delegated administrator.
            Err(problems) if prior.value.is_null() => return self.not_counted(&problems.to_string(), diagnostics),
            found => found?,
        }
        set.prepare_change(prior, planned)?;
        if set.live.is_none() && set.arguments.share == Share::Attached {
            return self.not_counted("the stack set does not exist yet", diagnostics);
        }
        let engine = session.engine(&set.cloud, None);
        let doubt = match unknown {
            None if set.record.as_ref().is_some_and(|record| record.was_busy) => Some(BUSY.to_owned()),
            None if self.may_follow_a_change => Some("the same apply may change the set first".into()),
            unknown => unknown,
        };
        match doubt {
            Some(why) => self.in_part(&set, &engine, &why, diagnostics).await,
            None => self.whole(&set, &engine, diagnostics).await,
        }
    }

    async fn whole(
        &self,
        set: &ConnectedSet,
        engine: &Engine,
        diagnostics: &mut Diagnostics,
    ) -> Result<Attributes, Problems> {
        let request = set.request()?;
        let prepared = match engine.plan(&request).await {
            Ok(prepared) if !shown::is_busy(prepared.plan()) => prepared,
            Ok(_) if set.record.is_none() => return self.in_part(set, engine, BUSY, diagnostics).await,
            // It began after the refresh, so this may be the second plan, which must give what the first did.
            Ok(_) => engine.plan_when_idle(&request).await?,
            Err(problems) if is_template_missing(set).await => {
                return self.in_part(set, engine, &problems.worded(wording).to_string(), diagnostics).await;
            }
            Err(problems) => return Err(problems),
        };
        diagnostics.hide(prepared.secrets());
        let survey = Survey::of(&prepared);
        // A refused plan is shown too, since it has the reasons.
        if let Err(problems) = set.guard(&prepared, &survey) {
            let plan = Plan { refusals: Vec::new(), ..prepared.into_plan() };
            diagnostics.warn(format!("Stack set {}: the plan that is refused", set.name()), shown::text(&plan));
            return Err(problems);
        }
        let announced = self.announce(set, &survey)?;
        shown::sum_up(prepared.plan(), &self.remarks(set), diagnostics);
        Ok(shown::attributes(prepared.plan()).into_iter().chain([announced]).collect())
    }

    /// Holds the apply to its deletes alone, and shows the rest as it stands now.
    async fn in_part(
        &self,
        set: &ConnectedSet,
        engine: &Engine,
        why: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Attributes, Problems> {
        let mut announced = (deletes::ATTRIBUTE, self.prior.value.get(deletes::ATTRIBUTE).clone());
        let mut deletes = "Nothing will be deleted.".to_owned();
        if set.live.is_some() {
            let prepared = engine.plan(&set.request_for_cells()?).await?;
            let survey = Survey::of(&prepared);
            set.guard(&prepared, &survey)?;
            announced = self.announce(set, &survey)?;
            let going = survey.cells(|cell| cell.action == CellAction::Delete);
            if !going.is_empty() {
                deletes =
                    format!("It deletes {}, and no other:\n{}", count(going.len(), "instance"), cell_list(&going));
            }
        }
        let mut paragraphs =
            vec![format!("The apply may create or update any instance. {deletes}"), format!("Why: {why}")];
        paragraphs.extend(self.remarks(set));
        if let Ok(prepared) = engine.plan(&set.request()?).await {
            diagnostics.hide(prepared.secrets());
            paragraphs.push(format!("By what is known now:\n\n{}", shown::text(prepared.plan())));
        }
        diagnostics.warn(format!("Stack set {}: planned at apply", set.name()), paragraphs.join("\n\n"));
        Ok(vec![(shown::TEXT, Value::Unknown), (shown::JSON, Value::Unknown), announced])
    }

    fn not_counted(&self, why: &str, diagnostics: &mut Diagnostics) -> Result<Attributes, Problems> {
        let (at_stake, announced) = match Record::of(self.prior)?.map_or(0, |record| record.cells.len()) {
            0 => ("Nothing will be deleted.".to_owned(), self.prior.value.get(deletes::ATTRIBUTE).clone()),
            all => {
                let all = count(all, "instance");
                (
                    format!("Any of its {all} may be deleted, if no longer declared. A mass delete is refused."),
                    Value::Unknown,
                )
            }
        };
        let name = self.planned.get("name").as_str().map(|name| format!(" {name}")).unwrap_or_default();
        diagnostics.warn(format!("Stack set{name}: planned at apply"), format!("{at_stake}\n\nWhy: {why}"));
        Ok(vec![(shown::TEXT, Value::Unknown), (shown::JSON, Value::Unknown), (deletes::ATTRIBUTE, announced)])
    }

    /// Tells the set's other resources what this one declares and deletes, and gives `announced_deletes`.
    fn announce(&self, set: &ConnectedSet, survey: &Survey) -> Result<(&'static str, Value), Problem> {
        let (declared, dropped) = (survey.cells(|cell| cell.declared), survey.dropped());
        if let Some(live) = &set.live {
            refuse_contested(&self.session.claims.with(&live.id, |ledger| {
                let contested = [ledger.declared(&dropped), ledger.dropped(&declared), ledger.purged(&declared)];
                ledger.note_purged(&dropped);
                ledger.declare(declared, Default::default());
                contested.into_iter().flatten().collect()
            }))?;
        }
        Ok((deletes::ATTRIBUTE, deletes::announcement(survey, &set.refreshed(), &self.prior.value)?))
    }

    fn remarks(&self, set: &ConnectedSet) -> Vec<String> {
        let had_targets = !self.prior.value.get("target").items().is_empty();
        let remarks = [
            (
                set.live.is_some() && set.record.is_none() && !self.may_follow_a_change,
                "The set exists. This apply takes it over, and leaves any undeclared instance to the next.",
            ),
            (
                had_targets && set.arguments.spec.targets.is_empty(),
                "With no target block the resource owns the definition alone, so the instances stay.",
            ),
            (
                set.record.as_ref().is_some_and(|record| record.is_unfinished) && !set.arguments.spec.waves.is_empty(),
                "The apply passes each wave's gate, whether or not that wave has work left.",
            ),
        ];
        remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()).collect()
    }
}

const BUSY: &str = "an operation is under way, and the apply may have to wait for it";

/// The same apply may upload it.
async fn is_template_missing(set: &ConnectedSet) -> bool {
    match set.arguments.spec.ownership.definition.as_ref().map(|definition| &definition.template) {
        Some(TemplateSource::Url(url)) => set.cloud.read_object(url, 2 << 20).await.is_err(),
        _ => false,
    }
}
