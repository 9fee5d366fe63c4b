//! The simulated AWS of one seed, its owners, and the changes between rounds.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use stackfleet_aws::{Aws, Connection};
use stackfleet_core::model::{Options, Request};
use stackfleet_engine::{Engine, Host};
use stackfleet_sim::{AccountState, Behaviour, MANAGEMENT_ACCOUNT, Simulator, Timing};
use tempfile::TempDir;

use crate::declaration::{Definition, Owner, REGIONS, SET, Selection, draw_overrides, draw_preferences, some_of};

pub struct World {
    pub random: Rng,
    pub sim: Simulator,
    pub definition: Definition,
    pub owners: Vec<Owner>,
    ous: Vec<String>,
    /// With two owners, the accounts of the second.
    guests: Vec<String>,
    cache: TempDir,
}

impl World {
    pub fn draw(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let sim = Simulator::new();
        // With these the other way, one apply cannot always converge: it can only report what is left.
        sim.set_behaviour(Behaviour {
            reported_ou_reaches_moved_account: true,
            filtered_create_arms_target: true,
            filtered_delete_disarms_empty_target: false,
            ..Behaviour::from_seed(seed)
        });
        // Short operations need few polls, which is most of a trial's cost.
        let [operation_start, cell, cell_spread, operation_end, latency] =
            [100, 200, 100, 20, 10].map(Duration::from_millis);
        sim.set_timing(Timing { operation_start, cell, cell_spread, operation_end, latency });
        let mut ous = vec!["/".to_owned()];
        for index in 0..random.usize(..6) {
            let path = format!("{}/U{index}", random.choice(&ous).unwrap().trim_end_matches('/'));
            sim.add_ou(&path).unwrap();
            ous.push(path);
        }
        let service_managed = random.bool();
        let definition = Definition {
            revision: 0,
            has_extra: random.bool(),
            level: None,
            tags: Default::default(),
            service_managed,
            auto_deployment: service_managed && random.bool(),
            managed_execution: random.bool(),
        };
        let mut world = Self {
            random,
            sim,
            definition,
            owners: Vec::new(),
            ous,
            guests: Vec::new(),
            cache: TempDir::new().unwrap(),
        };
        (0..world.random.usize(2..9)).for_each(|_| world.add_account());
        let shares = world.random.u32(..3) == 0;
        if shares {
            world.guests = world.accounts().into_iter().step_by(3).collect();
        }
        for owner in 0..=usize::from(shares) {
            world.owners.push(Owner {
                defines: owner == 0,
                shares,
                preferences: draw_preferences(&mut world.random),
                ..Owner::default()
            });
            for _ in 0..world.random.usize(1..4) {
                let target = world.draw_target(owner);
                world.owners[owner].targets.push(target);
            }
        }
        world
    }

    fn accounts(&self) -> Vec<String> {
        self.sim.accounts().into_iter().map(|account| account.id).filter(|id| id != MANAGEMENT_ACCOUNT).collect()
    }

    fn add_account(&mut self) {
        let id = format!("{:012}", 10_000_000_000 + self.accounts().len());
        self.sim.add_account(&id, &format!("account-{id}"), self.random.choice(&self.ous).unwrap()).unwrap();
    }

    fn draw_target(&mut self, owner: usize) -> Selection {
        let hosts: Vec<String> = self.accounts().into_iter().filter(|id| !self.guests.contains(id)).collect();
        let own = if owner == 0 { &hosts } else { &self.guests };
        let random = &mut self.random;
        let mut target = Selection {
            regions: some_of(random, &REGIONS, 2),
            overrides: draw_overrides(random, self.definition.has_extra),
            ..Selection::default()
        };
        target.regions.extend(target.regions.is_empty().then(|| REGIONS[0].to_owned()));
        if owner == 0 && random.bool() {
            target.ous = some_of(random, &self.ous, 3);
            target.excluded = some_of(random, own, 6).into_iter().chain(self.guests.clone()).collect();
        }
        if target.ous.is_empty() || random.u32(..4) == 0 {
            target.accounts = some_of(random, own, 2).into_iter().chain(random.choice(own).cloned()).collect();
        }
        target
    }

    /// A few edits to the declarations, and a few changes behind their back.
    pub fn stir(&mut self) {
        for _ in 0..self.random.usize(..3) {
            self.meddle();
            self.sim.settle();
        }
        (0..self.random.usize(1..4)).for_each(|_| self.edit());
    }

    fn edit(&mut self) {
        let owner = self.random.usize(..self.owners.len());
        let (fresh, accounts) = (self.draw_target(owner), self.accounts());
        let Self { random, definition, owners, .. } = self;
        let targets = &mut owners[owner].targets;
        let index = random.usize(..targets.len());
        match random.u32(..14) {
            0 => targets.push(fresh),
            1 if targets.len() > 1 => drop(targets.remove(index)),
            2 => targets[index] = fresh,
            3 | 4 => targets[index].regions = fresh.regions,
            5 | 6 => targets[index].overrides = fresh.overrides,
            7 => definition.revision += 1,
            8 => definition.level = [None, Some("high".to_owned())][random.usize(..2)].clone(),
            9 => {
                definition.tags = some_of(random, &["a", "b"], 2).into_iter().map(|key| (key, "x".to_owned())).collect()
            }
            10 => {
                definition.has_extra ^= true;
                for target in owners.iter_mut().flat_map(|owner| &mut owner.targets) {
                    target.overrides.remove("Extra");
                    target
                        .overrides
                        .extend((definition.has_extra && random.bool()).then(|| ("Extra".into(), "new".into())));
                }
            }
            11 => owners[owner].held = some_of(random, &accounts, 6),
            12 => owners[owner].wave_percent = random.bool().then(|| random.u32(1..=100)),
            _ => definition.auto_deployment = definition.service_managed && random.bool(),
        }
    }

    fn meddle(&mut self) {
        let accounts = self.accounts();
        let account = self.random.choice(&accounts).unwrap();
        let cell = self.sim.stack_set(SET).and_then(|set| self.random.choice(set.cells.into_keys()));
        // The simulator may refuse an outside call, as AWS would; the round then has one change fewer.
        let _ = match (self.random.u32(..7), cell) {
            (0, _) => return self.add_account(),
            (1 | 2, _) => self.sim.move_account(account, self.random.choice(&self.ous).unwrap()),
            (3, _) if self.definition.service_managed => self.sim.set_account_state(account, AccountState::Suspended),
            (4, Some((account, region))) => self.sim.delete_instance(SET, &account, &region).map(drop),
            (_, Some((account, region))) => {
                self.sim.set_overrides(SET, &account, &region, &[("Level", "meddled")]).map(drop)
            }
            (_, None) => return,
        };
    }

    pub fn request(&self, owner: usize, options: Options) -> Request {
        self.owners[owner].request(&self.definition, options)
    }

    /// A new process: it shares nothing with the last but, some of the time, the cache on disk.
    pub async fn engine(&mut self) -> Engine {
        let connection = Connection {
            region: Some("us-east-1".parse().unwrap()),
            http_client: Some(self.sim.http_client()),
            seed: Some(self.random.u64(..)),
            ..Connection::default()
        };
        let sim = self.sim.clone();
        let host = Host {
            clock: Arc::new(move || sim.now()),
            nonce: self.random.u64(..),
            cache_dir: self.random.bool().then(|| self.cache.path().to_owned()),
            ..Host::default()
        };
        Engine::new(Arc::new(Aws::connect(connection).await.unwrap()), host)
    }

    pub fn cache_text(&self) -> String {
        let files = std::fs::read_dir(self.cache.path()).unwrap();
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    }
}

/// A failed trial shows the world that it failed in.
impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let places: Vec<_> = self
                .sim
                .accounts()
                .into_iter()
                .map(|account| (account.id, account.parent_path, account.state))
                .collect();
            let ous: Vec<_> = self.ous.iter().map(|path| (path, self.sim.ou_id(path))).collect();
            let armed = self.sim.stack_set(SET).map(|set| set.armed_targets);
            eprintln!("{:?}\n{:?}\n{places:?}\n{ous:?}\narmed: {armed:?}", self.definition, self.owners);
            eprintln!("{}", timeline(&self.sim));
        }
    }
}

/// The set's operations, and the deployments and calls since the logs were last cleared, in simulated milliseconds.
fn timeline(sim: &Simulator) -> String {
    let operations = sim.operations(SET);
    let start = operations.first().map_or(SystemTime::UNIX_EPOCH, |first| first.created);
    let at = |time: SystemTime| time.duration_since(start).unwrap_or_default().as_millis();
    let operations = operations.iter().map(|op| {
        (at(op.created), format!("operation {} {:?}, {:?} at {:?}", op.id, op.origin, op.status, op.ended.map(at)))
    });
    let deployments = sim
        .deployments()
        .into_iter()
        .map(|done| (at(done.ended), format!("  {}/{} {:?} {:?}", done.account, done.region, done.kind, done.result)));
    let calls = sim.calls().into_iter().filter(|call| call.action != "DescribeStackSetOperation").map(|call| {
        let account = call.text("StackInstanceAccount").unwrap_or_default();
        (at(call.time), format!("    {} {account} {}", call.action, call.error.as_deref().unwrap_or_default()))
    });
    let mut lines: Vec<(u128, String)> = operations.chain(deployments).chain(calls).collect();
    lines.sort_by_key(|(time, _)| *time);
    lines.iter().map(|(time, line)| format!("{time:>8} {}\n", line.trim_end())).collect()
}
