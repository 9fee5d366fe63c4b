//! What Create, Update and Delete mean, and whose an instance is. Each starts from what AWS shows, so it can be repeated.

use std::collections::BTreeMap;

use stackfleet_core::diagnostic::{Place, Problem, Problems, some_of};

use crate::adoption;
use crate::event::Event;
use crate::instance::{Goal, Instance};
use crate::nonce::{Mark, Nonce, Step};
use crate::physical_id::{NOTHING, Origin, PhysicalId};
use crate::properties::{self, Properties, Settings};
use crate::response::{self, Success};

pub async fn run(event: Event) -> Result<Success, Problems> {
    match event.request_type.as_str() {
        "Create" | "Update" => {
            let deployment = Deployment::new(&event).await?;
            deployment.run().await.map_err(|problems| redacted(problems, &event, &deployment.instance))
        }
        "Delete" => delete(&event).await,
        other => Err(Problem::new(format!("the request type {other:?} is not known")).into()),
    }
}

/// It needs no call, so that it is right after a panic or with no time left. A failed Update keeps the old id.
pub fn id_on_failure(event: &Event) -> String {
    let attempted = |properties: Properties| {
        let origin = Origin::Attempted(Nonce::new(event, Step::Create));
        PhysicalId { set: properties.set, cell: properties.cell, origin }.to_string()
    };
    let new_id = || Properties::read(&event.resource_properties).map_or_else(|_| NOTHING.to_owned(), attempted);
    event.physical_resource_id.clone().filter(|id| !id.is_empty()).unwrap_or_else(new_id)
}

async fn delete(event: &Event) -> Result<Success, Problems> {
    let done = Success { physical_id: id_on_failure(event), attributes: None };
    let id = PhysicalId::parse(event.physical_resource_id.as_deref().unwrap_or_default())?;
    let Some(id) = id else { return Ok(done) };
    let deleted = async {
        let settings = Settings::for_delete(&event.resource_properties)?;
        let Some(instance) = Instance::find(&id.set, &id.cell, settings).await? else { return Ok(()) };
        remove(event, &id, &instance).await.map_err(|problems| redacted(problems, event, &instance))
    };
    let is_owned = Settings::for_delete(&event.resource_properties).is_ok_and(|settings| settings.own);
    match deleted.await {
        Err(problems) if id.origin == Origin::Adopted && !is_owned => log_not_let_go(event, &problems),
        deleted => deleted?,
    }
    Ok(done)
}

async fn remove(event: &Event, id: &PhysicalId, instance: &Instance) -> Result<(), Problems> {
    let stays =
        id.origin == Origin::Adopted && (!instance.is_owned() || adoption::is_held_by_another(event, instance).await?);
    // A failed Create may have got as far as adopting.
    if stays || !stands_for(id, instance).await? {
        if let Err(problems) = adoption::let_go(event, instance).await {
            log_not_let_go(event, &redacted(problems, event, instance));
        }
    } else if id.origin != Origin::Adopted && adoption::is_held(event, instance).await? {
        event.log(format_args!("{instance} stays, since another resource has adopted it"));
    } else {
        instance.converge(Nonce::new(event, Step::Delete), Goal::Gone).await?;
    }
    Ok(())
}

/// At worst the instance outlives its creator, which is no reason to hold up a stack's delete or rollback.
fn log_not_let_go(event: &Event, problems: &Problems) {
    event.log(format_args!("if the instance was adopted, it may still count as such: {}", response::reason(problems)));
}

/// A parameter that has left the template may have been NoEcho, and an old failure may still quote its value.
fn redacted(problems: Problems, event: &Event, instance: &Instance) -> Problems {
    let is_shown = |key: &str| instance.definition.parameters.get(key).is_some_and(Option::is_some);
    event.secrets(|key| !is_shown(key)).mask_problems(problems)
}

async fn stands_for(id: &PhysicalId, instance: &Instance) -> Result<bool, Problems> {
    let same_place = id.set.matches(&instance.definition.id) && id.cell == instance.cell;
    Ok(match id.origin {
        Origin::Attempted(nonce) => same_place && instance.operation(nonce).await?.is_some(),
        Origin::Created | Origin::Adopted => same_place,
    })
}

/// A Create or an Update.
struct Deployment<'a> {
    event: &'a Event,
    properties: Properties,
    instance: Instance,
}

impl<'a> Deployment<'a> {
    async fn new(event: &'a Event) -> Result<Self, Problems> {
        let properties = Properties::read(&event.resource_properties)?;
        let found = Instance::find(&properties.set, &properties.cell, properties.settings.clone()).await?;
        let instance = found.ok_or_else(|| {
            Problem::new(format!("there is no stack set {}", properties.set)).at(Place::argument("StackSetName")).hint(
                "the set must be in the function's account and region; a delegated administrator also needs \
                 CallAs: DELEGATED_ADMIN",
            )
        })?;
        Ok(Self { event, properties, instance })
    }

    async fn run(&self) -> Result<Success, Problems> {
        // An empty value may be meant. If it is not, the right one is a change of the properties, and is sent.
        for (key, value) in &self.properties.overrides {
            if value.expose().is_empty() && self.instance.definition.hides(key) {
                self.event.log(format_args!("the hidden override {key} is empty: is its secret defined?"));
            }
        }
        let old_id = self.event.physical_resource_id.as_deref().map(PhysicalId::parse).transpose()?.flatten();
        match old_id {
            Some(id) if stands_for(&id, &self.instance).await? => {
                let old = properties::overrides(&self.event.old_resource_properties);
                self.update(old.as_ref() != Ok(&self.properties.overrides)).await?;
                if id.origin == Origin::Adopted && self.instance.is_owned() {
                    adoption::hold(self.event, &self.instance).await?;
                }
                self.success(id).await
            }
            _ if self.event.request_type == "Update" => self.replace().await,
            _ => self.create().await,
        }
    }

    async fn success(&self, id: PhysicalId) -> Result<Success, Problems> {
        let mut attributes = self.instance.attributes().await?;
        let outputs = self.chosen(self.instance.outputs(&attributes.stack_id).await?)?;
        let secrets = self.event.secrets(|key| self.instance.definition.hides(key));
        attributes.no_echo = outputs.values().any(|text| secrets.mask(text) != *text);
        attributes.outputs = outputs.into_iter().map(|(key, text)| (format!("Outputs.{key}"), text)).collect();
        let success = Success { physical_id: id.to_string(), attributes: Some(attributes) };
        response::check_size(self.event, &success)?;
        Ok(success)
    }

    fn chosen(&self, mut outputs: BTreeMap<String, String>) -> Result<BTreeMap<String, String>, Problem> {
        let Some(keys) = &self.properties.outputs else { return Ok(outputs) };
        if let Some(key) = keys.iter().find(|key| !outputs.contains_key(*key)) {
            let problem = Problem::new(format!("the stack has no output {key}")).at(Place::argument("Outputs"));
            return Err(problem.hint(format!("its outputs are: {}", some_of(outputs.keys()))));
        }
        outputs.retain(|key, _| keys.contains(key));
        Ok(outputs)
    }

    async fn update(&self, resend_hidden: bool) -> Result<(), Problems> {
        let goal = Goal::Has { overrides: &self.properties.overrides, resend_hidden };
        self.instance.converge(Nonce::new(self.event, Step::Update), goal).await.map(drop)
    }

    async fn create(&self) -> Result<Success, Problems> {
        if self.instance.converge(Nonce::new(self.event, Step::Create), Goal::New(&self.properties.overrides)).await? {
            return self.success(self.instance.id(Origin::Created)).await;
        }
        // Rolling a replacement back returns to an instance that this resource made, and has not yet deleted.
        let origin = if self.event.request_type == "Update"
            && self.instance.made_in_any_request(Nonce::new(self.event, Step::Create)).await?
        {
            Origin::Created
        } else if self.properties.adopt && self.instance.is_owned() {
            // If the stack's update then rolled back, this resource's Delete would take an instance that was there before.
            return Err(Problem::new(format!(
                "{} already exists, and cannot be adopted and owned at once",
                self.instance
            ))
            .hint("adopt it without Own, and set Own to true in a later update")
            .into());
        } else if self.properties.adopt {
            Origin::Adopted
        } else {
            return Err(Problem::new(format!("{} already exists", self.instance))
                .hint("set Adopt to true to manage its overrides from here; deleting the resource then leaves it")
                .into());
        };
        if origin == Origin::Adopted && !adoption::is_unclaimed(&self.instance).await? {
            let hold = Nonce::marking(self.event, Mark::Holds, &self.instance.cell);
            self.instance.converge(hold, Goal::Adopted(&self.properties.overrides)).await?;
        } else {
            self.update(true).await?;
        }
        self.success(self.instance.id(origin)).await
    }

    /// After a failed Update, CloudFormation never learns of the new instance, so it is removed here.
    async fn replace(&self) -> Result<Success, Problems> {
        let mut problems = match self.create().await {
            Ok(success) => return Ok(success),
            Err(problems) => problems,
        };
        let undo = async {
            if self.instance.operation(Nonce::new(self.event, Step::Create)).await?.is_some() {
                self.instance.converge(Nonce::new(self.event, Step::Delete), Goal::Gone).await?;
            }
            Ok(())
        };
        if let Err(Problems(more)) = undo.await {
            problems.0.push(Problem::new(format!("{} may be left behind", self.instance)));
            problems.0.extend(more);
        }
        Err(problems)
    }
}
