//! From a request to a plan. Nothing here writes to AWS.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::join_all;
use stackfleet_core::approval::Approval;
use stackfleet_core::dependencies::Dependencies;
use stackfleet_core::ecs::{ServicePlan, ServiceSpec, plan_service};
use stackfleet_core::guard::FEW_DELETES;
use stackfleet_core::planner::{Lack, Planned, holds_for_dependent, no_such_set};
use stackfleet_core::report::HaltKind;
use stackfleet_core::{
    Admin, Administrator, Directory, FORMAT_VERSION, Identity, Notice, Plan, Problem, Problems, Request, Secret,
    SetSpec, dependencies, saved,
};
use tokio::time::Instant;

use crate::Engine;
use crate::directory::{DirectoryReader, names};
use crate::fan_out::fan_out;
use crate::fleet::{Fleet, Reading, Run, history_depth, place_of};
use crate::observe::listings;
use crate::waiting::Stop;

/// A plan, with what applying it needs.
pub struct Prepared {
    pub(crate) plan: Plan,
    pub(crate) run: Run,
    /// In the order of `plan.stack_sets`.
    pub(crate) sets: Vec<PlannedFleet>,
    pub(crate) directory_read: Instant,
}

pub(crate) struct PlannedFleet {
    pub fleet: Fleet,
    pub planned: Planned,
}

impl Prepared {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn into_plan(self) -> Plan {
        self.plan
    }

    /// The declared hidden values, to keep out of what a front end reads from AWS by itself.
    pub fn secrets(&self) -> Vec<Secret> {
        self.sets.iter().flat_map(|set| set.fleet.secrets()).cloned().collect()
    }

    /// The hidden values that applying would have to send, and does not have.
    pub fn missing_secrets(&self) -> Vec<Problem> {
        let of_set = |set: &PlannedFleet| {
            let lacks = set.planned.steps.iter().filter_map(|step| step.work.as_ref().err()).flatten();
            let variables: BTreeSet<&Lack> = lacks.filter(|lack| matches!(lack, Lack::Variable { .. })).collect();
            variables
                .into_iter()
                .map(|lack| Problem::from(lack).at(place_of(&set.fleet.reading.spec)))
                .collect::<Vec<_>>()
        };
        self.sets.iter().flat_map(of_set).collect()
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Manner<'a> {
    /// Waits for running operations first.
    pub when_idle: bool,
    /// Reads every cell and its overrides, in scope or not.
    pub whole: bool,
    pub saved: Option<&'a Plan>,
}

impl Engine {
    pub async fn plan(&self, request: &Request) -> Result<Prepared, Problems> {
        self.prepare(request.clone(), Manner::default()).await
    }

    /// Plans once no operation runs on the sets, so that the plan is what is left after an interrupted run.
    pub async fn plan_when_idle(&self, request: &Request) -> Result<Prepared, Problems> {
        self.prepare(request.clone(), Manner { when_idle: true, ..Manner::default() }).await
    }

    /// Prepares exactly the saved plan, with its options, or says why it no longer holds.
    pub async fn plan_saved(&self, request: &Request, saved: &Plan) -> Result<Prepared, Problems> {
        let request = Request { options: saved.options.clone(), ..request.clone() };
        let prepared = self.prepare(request, Manner { when_idle: true, whole: false, saved: Some(saved) }).await?;
        Problems::check(saved::staleness(saved, &prepared.plan))?;
        // The saved waves were taken as given, so what stood against them still does.
        Problems::check(saved.refusals.iter().map(Problem::from).collect())?;
        Ok(prepared)
    }

    /// Refuses credentials for another account than the declared one.
    pub async fn check_identity(&self, admin: &Admin) -> Result<Identity, Problem> {
        let identity = self.cloud.identity().await?;
        match admin.account {
            Some(expected) if expected != identity.account => {
                Err(Problem::new(format!("the credentials are for account {}, not for {expected}", identity.account))
                    .hint("switch to that account's credentials (AWS_PROFILE, say), or correct admin.account")
                    .at("admin.account"))
            }
            _ => Ok(identity),
        }
    }

    pub(crate) async fn prepare(&self, request: Request, manner: Manner<'_>) -> Result<Prepared, Problems> {
        let (specs, services) = choose(&request)?;
        let run = Run { identity: self.check_identity(&request.admin).await?, request };
        let readings =
            all_or_problems(join_all(specs.into_iter().map(|spec| self.begin_reading(spec, manner.when_idle))).await)?;
        let directory_read = Instant::now();
        let (sets, directory) = self.unless_interrupted(Box::pin(self.plan_sets(&run, readings, manner))).await??;
        let services = all_or_problems(
            fan_out(services, |spec| async move { Ok::<_, Problems>(self.plan_service(&spec).await) }).await?,
        )?;
        let set_warnings = sets.iter().flat_map(|set| &set.planned.warnings);
        let mut plan = Plan {
            format_version: FORMAT_VERSION,
            admin: Administrator {
                account: run.identity.account,
                region: self.cloud.region().clone(),
                call_as: self.cloud.call_as(),
            },
            options: run.request.options.clone(),
            warnings: set_warnings.chain(services.iter().flat_map(|(_, warnings)| warnings)).cloned().collect(),
            refusals: sets.iter().flat_map(|set| set.planned.refusals.clone()).collect(),
            stack_sets: sets.iter().map(|set| set.planned.plan.clone()).collect(),
            ecs_services: services.into_iter().map(|(plan, _)| plan).collect(),
            names: names(&directory),
        };
        self.mind_sets_left_out(&run.request, &mut plan).await?;
        Ok(Prepared { plan, run, sets, directory_read })
    }

    async fn plan_service(&self, spec: &ServiceSpec) -> Result<(ServicePlan, Vec<Notice>), Problems> {
        plan_service(spec, self.cloud.describe_service(&spec.id).await?.as_ref())
    }

    async fn begin_reading(&self, spec: Arc<SetSpec>, when_idle: bool) -> Result<Reading, Problems> {
        let read = async {
            let template = self.declared_template(&spec).await?;
            loop {
                let observed = self
                    .unless_interrupted(self.read_head(&spec.name, template.as_ref(), history_depth(&spec)))
                    .await??;
                if observed.is_none() && spec.definition.is_none() && !spec.absent {
                    return Err(no_such_set(&spec.name).into());
                }
                if !when_idle || observed.as_ref().is_none_or(|observed| observed.running().is_none()) {
                    return Ok(Reading { spec: spec.clone(), template, observed, is_partial: false });
                }
                if self.wait_until_idle(&spec.name).await? {
                    let problem = Problem::new(
                        "someone stopped the operation that this run was waiting for, so it starts no other",
                    );
                    return Err(Stop::new(HaltKind::Stopped, problem.hint("find out why, then run the command again")));
                }
            }
        };
        read.await.map_err(|stop: Stop| stop.problems.at(&place_of(&spec)))
    }

    async fn plan_sets(
        &self,
        run: &Run,
        mut readings: Vec<Reading>,
        manner: Manner<'_>,
    ) -> Result<(Vec<PlannedFleet>, Arc<Directory>), Problems> {
        let mut reader = DirectoryReader::new();
        self.finish_readings(run, &mut readings, &mut reader, manner.whole).await?;
        let directory = Arc::new(reader.directory);
        let order: Vec<_> = readings.iter().map(|reading| reading.spec.name.clone()).collect();
        let mut sets: Vec<PlannedFleet> = Vec::new();
        // A set is planned after those that it depends on, since their plans say which outputs are about to change.
        while !readings.is_empty() {
            let unplanned: BTreeSet<_> = readings.iter().map(|reading| reading.spec.name.clone()).collect();
            let is_ready = |reading: &Reading| reading.spec.dependencies().iter().all(|name| !unplanned.contains(name));
            let ready: Vec<Reading>;
            (ready, readings) = readings.into_iter().partition(is_ready);
            let plans =
                join_all(ready.into_iter().map(|reading| self.plan_set(run, reading, &directory, &sets, manner))).await;
            sets.extend(all_or_problems(plans)?);
        }
        sets.sort_by_key(|set| order.iter().position(|name| name == set.fleet.name()));
        self.hold_under_dependents(run, &mut sets, manner).await?;
        Ok((sets, directory))
    }

    /// `sets` has dependencies first, so going backwards carries a hold down a whole chain.
    async fn hold_under_dependents(
        &self,
        run: &Run,
        sets: &mut [PlannedFleet],
        manner: Manner<'_>,
    ) -> Result<(), Problems> {
        let dependencies = Dependencies::of(&run.request.sets);
        let mut rest = sets;
        let mut dependents: Vec<&PlannedFleet> = Vec::new();
        while let Some((set, earlier)) = rest.split_last_mut() {
            let mut holds = Vec::new();
            for dependent in &dependents {
                if let (true, Some(observed)) =
                    (dependencies.depends(dependent.fleet.name(), set.fleet.name()), set.fleet.observed())
                {
                    holds.extend(holds_for_dependent(
                        &set.fleet.desired,
                        observed,
                        &dependent.fleet.desired,
                        &dependent.planned.plan,
                    ));
                }
            }
            if !holds.is_empty() {
                Arc::make_mut(&mut set.fleet.reading.spec).holds.extend(holds);
                set.fleet.resolve_again(&run.request.options)?;
                set.planned = self.plan_in_manner(run, &mut set.fleet, manner).await?;
            }
            dependents.push(set);
            rest = earlier;
        }
        Ok(())
    }

    async fn plan_in_manner(&self, run: &Run, fleet: &mut Fleet, manner: Manner<'_>) -> Result<Planned, Problems> {
        let saved = manner.saved.and_then(|saved| saved.stack_sets.iter().find(|set| set.name == *fleet.name()));
        self.plan_fleet(run, fleet, &run.request.options, saved.map(Approval::of).as_ref(), manner.whole).await
    }

    /// Reads the sets' cells, and what they and their declarations need of the organization.
    pub(crate) async fn finish_readings(
        &self,
        run: &Run,
        readings: &mut [Reading],
        reader: &mut DirectoryReader,
        whole: bool,
    ) -> Result<(), Problems> {
        for reading in readings.iter() {
            let read = reader.read_declared(&*self.cloud, &reading.spec, reading.model(), &run.request.options).await;
            read.map_err(|error| error.problem.at(place_of(&reading.spec)))?;
        }
        let directory = &reader.directory;
        all_or_problems(join_all(readings.iter_mut().map(|reading| self.list(reading, directory, whole))).await)?;
        for reading in readings.iter() {
            if let Some(observed) = &reading.observed {
                let read = reader.read_observed(&*self.cloud, &reading.spec, observed).await;
                read.map_err(|error| error.problem.at(place_of(&reading.spec)))?;
            }
        }
        Ok(())
    }

    pub(crate) async fn list(&self, reading: &mut Reading, directory: &Directory, whole: bool) -> Result<(), Problems> {
        let Some(observed) = &mut reading.observed else { return Ok(()) };
        let listings = listings(&reading.spec, &observed.definition, directory, whole);
        reading.is_partial = listings.iter().any(|filter| filter.account.is_some());
        Ok(self
            .read_cells(&reading.spec.name, observed, listings)
            .await
            .map_err(|error| error.problem.at(place_of(&reading.spec)))?)
    }

    async fn plan_set(
        &self,
        run: &Run,
        reading: Reading,
        directory: &Arc<Directory>,
        earlier: &[PlannedFleet],
        manner: Manner<'_>,
    ) -> Result<PlannedFleet, Problems> {
        let spec = reading.spec.clone();
        let plan = async {
            let options = &run.request.options;
            let links = self.read_links(&run.request, &spec, directory, earlier).await?;
            let mut fleet = Fleet::new(reading, links, directory.clone(), options)?;
            let mut planned = self.plan_in_manner(run, &mut fleet, manner).await?;
            // The guard on mass deletes weighs them against the whole set, of which a guest may have listed only its part.
            if fleet.reading.is_partial && planned.plan.instances.delete > FEW_DELETES {
                self.list(&mut fleet.reading, directory, true).await?;
                planned = self.plan_in_manner(run, &mut fleet, manner).await?;
            }
            Ok(PlannedFleet { fleet, planned })
        };
        plan.await.map_err(|problems: Problems| problems.at(&place_of(&spec)))
    }
}

fn all_or_problems<T>(results: Vec<Result<T, Problems>>) -> Result<Vec<T>, Problems> {
    let (mut values, mut problems) = (Vec::new(), Vec::<Problem>::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(more) => problems.extend(more.0),
        }
    }
    // A fault of the connection or of a flag is met by every set alike.
    problems.dedup();
    Problems::check(problems).map(|()| values)
}

/// The sets of this run, dependencies first, and its services.
fn choose(request: &Request) -> Result<(Vec<Arc<SetSpec>>, Vec<ServiceSpec>), Problems> {
    let options = &request.options;
    let sets = request.sets.iter().map(|set| set.name.to_string());
    let declared: Vec<String> = sets.chain(request.services.iter().map(|service| service.id.name())).collect();
    let unknown = |name: &String| {
        Problem::new(format!("{name:?} is not declared")).hint(match &declared[..] {
            [] => "the manifest declares nothing".to_owned(),
            _ => format!("the manifest declares {}", declared.join(", ")),
        })
    };
    Problems::check(options.only.iter().filter(|name| !declared.contains(name)).map(unknown).collect())?;
    let chosen = dependencies::dependency_order(&request.sets)?
        .into_iter()
        .filter(|set| options.only.is_empty() || options.only.contains(&set.name.to_string()));
    let specs = chosen.map(|set| Arc::new(SetSpec { absent: set.absent || options.destroy, ..set.clone() })).collect();
    // A service has no cells, so a narrowed run takes it only by name; and its placement is never destroyed.
    let is_whole_run = options.only.is_empty() && options.accounts.is_empty() && options.regions.is_empty();
    let services = request
        .services
        .iter()
        .filter(|service| !options.destroy && (is_whole_run || options.only.contains(&service.id.name())));
    Ok((specs, services.cloned().collect()))
}
