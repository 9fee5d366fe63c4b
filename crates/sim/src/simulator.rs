//! The handle: requests in, and control of time, faults and logs.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{Request, Response};

use crate::clock::system_time;
use crate::error::Result;
use crate::faults::{CallFailure, Injector};
use crate::wire::{self, Decoded, Input, Output};
use crate::world::{Caller, State, World};
use crate::{
    ApiError, Behaviour, Call, CellFailure, Deployment, Failure, Faults, Origin, Quotas, Service, Timing, ids,
};

/// A simulated AWS. Clones share it.
#[derive(Clone)]
pub struct Simulator {
    world: Arc<Mutex<World>>,
    hooks: Arc<Mutex<Vec<Hook>>>,
    /// Where this handle's own methods create things. A request's region is that of its signature.
    pub(crate) region: Arc<str>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the connection was lost (simulated)")]
pub struct ConnectionLost;

type Callback = Arc<Mutex<dyn FnMut(&Simulator, &Call) + Send>>;

struct Hook {
    action: String,
    after: bool,
    callback: Callback,
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Simulator")
    }
}

/// A failed test must not take the other users of the simulator down with it.
fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Simulator {
    pub(crate) fn from_state(state: State, region: &str) -> Self {
        Self { world: Arc::new(Mutex::new(World::new(state))), hooks: Arc::default(), region: region.into() }
    }

    /// The world, brought up to the present.
    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        let mut world = lock(&self.world);
        world.catch_up();
        world
    }

    /// Answers one signed AWS request.
    pub fn handle(&self, request: &Request<Bytes>) -> std::result::Result<Response<Bytes>, ConnectionLost> {
        let Decoded { service, action, input, access_key, region, payload } = match wire::decode(request) {
            Ok(decoded) => decoded,
            Err(error) => return Ok(wire::encode_error(Service::CloudFormation, "", &error)),
        };
        let (account, time) = {
            let world = self.world();
            (ids::account_of_key(&access_key).unwrap_or(world.state.usual_caller()), world.state.now)
        };
        let caller = Caller { account, region: &region, origin: Origin::Client, pace: None };
        let (account, region, time) = (account.to_string(), region.clone(), system_time(time));
        let mut call = Call { service, action, input, account, region, time, accepted: false, error: None };
        self.run_hooks(&call, false);
        let answer = self.world().answer(caller, &mut call, payload);
        self.run_hooks(&call, true);
        Ok(match answer.ok_or(ConnectionLost)? {
            Ok(output) => wire::encode(service, &call.action, output),
            Err(error) => wire::encode_error(service, &call.action, &error),
        })
    }

    fn run_hooks(&self, call: &Call, after: bool) {
        let is_due = |hook: &&Hook| hook.after == after && (hook.action == call.action || hook.action == "*");
        let due: Vec<Callback> = lock(&self.hooks).iter().filter(is_due).map(|hook| hook.callback.clone()).collect();
        due.iter().for_each(|callback| lock(callback)(self, call));
    }

    // Time

    /// The simulated time. In process it follows tokio's clock, paused or not.
    pub fn now(&self) -> SystemTime {
        system_time(self.world().state.now)
    }

    /// Follows real time from now on, `speed` times as fast. Replies then carry wall-clock timestamps.
    pub fn set_speed(&self, speed: f64) {
        self.world().clock.follow_real_time(speed);
    }

    /// Time moves only by [`Self::advance`] and [`Self::settle`] until [`Self::resume`].
    pub fn pause(&self) {
        self.world().clock.set_paused(true);
    }

    pub fn resume(&self) {
        self.world().clock.set_paused(false);
    }

    pub fn advance(&self, by: Duration) {
        self.world().clock.advance(by);
    }

    /// Advances the time until no operation runs, held ones aside.
    pub fn settle(&self) {
        let mut world = self.world();
        let before = world.state.now;
        while let Some(event) = world.next_event() {
            world.run_until(event.at);
        }
        let passed = world.state.now - before;
        world.clock.advance(Duration::from_millis(passed));
    }

    /// Operations are accepted, but make no progress until [`Self::release_operations`].
    pub fn hold_operations(&self) {
        self.world().holding = true;
    }

    pub fn release_operations(&self) {
        self.world().holding = false;
    }

    // Settings

    pub fn set_behaviour(&self, behaviour: Behaviour) {
        self.world().behaviour = behaviour;
    }

    pub fn behaviour(&self) -> Behaviour {
        self.world().behaviour.clone()
    }

    pub fn set_quotas(&self, quotas: Quotas) {
        self.world().quotas = quotas;
    }

    pub fn set_timing(&self, timing: Timing) {
        self.world().timing = timing;
    }

    pub fn timing(&self) -> Timing {
        self.world().timing.clone()
    }

    // Faults

    /// Replaces the rates, and starts their random numbers afresh from the seed.
    pub fn set_faults(&self, faults: Faults) {
        let injector = &mut self.world().faults;
        injector.random.seed(ids::scramble(faults.seed));
        injector.rates = faults;
    }

    /// Ends every fault: rates, failing calls and failing cells.
    pub fn clear_faults(&self) {
        self.world().faults = Injector::new();
    }

    /// CloudFormation cannot check the delegate for one of its calls: the `nth` from now, counted from 1.
    pub fn fail_nth_delegate_check(&self, nth: usize) {
        self.world().faults.delegate_checks_to_pass = Some(nth.saturating_sub(1));
    }

    pub fn fail_cells(&self, failure: CellFailure) {
        self.world().faults.cells.push(failure);
    }

    /// Fails the `nth` call of an action, counting from 1 and from now.
    pub fn fail_nth_call(&self, action: &str, nth: usize, failure: Failure) {
        self.fail_calls(action, nth.saturating_sub(1), 1, failure);
    }

    pub fn fail_every_call(&self, action: &str, failure: Failure) {
        self.fail_calls(action, 0, usize::MAX, failure);
    }

    /// Lets `after` calls of an action pass, then fails the next `times`.
    pub fn fail_calls(&self, action: &str, after: usize, times: usize, failure: Failure) {
        self.world().faults.calls.push(CallFailure { action: action.to_owned(), after, times, failure });
    }

    /// Runs before each call of an action (`*` for any) is looked at. It may use the simulator.
    pub fn before_call(&self, action: &str, callback: impl FnMut(&Self, &Call) + Send + 'static) {
        lock(&self.hooks).push(Hook { action: action.into(), after: false, callback: Arc::new(Mutex::new(callback)) });
    }

    /// Runs after each call of an action (`*` for any) was applied, before its reply is sent.
    pub fn after_call(&self, action: &str, callback: impl FnMut(&Self, &Call) + Send + 'static) {
        lock(&self.hooks).push(Hook { action: action.into(), after: true, callback: Arc::new(Mutex::new(callback)) });
    }

    pub fn clear_hooks(&self) {
        lock(&self.hooks).clear();
    }

    // Logs

    pub fn calls(&self) -> Vec<Call> {
        self.world().logs.calls.clone()
    }

    pub fn calls_of(&self, action: &str) -> Vec<Call> {
        self.world().logs.calls.iter().filter(|call| call.action == action).cloned().collect()
    }

    /// Every attempt to change something, accepted or not.
    pub fn writes(&self) -> Vec<Call> {
        self.world().logs.calls.iter().filter(|call| call.is_write()).cloned().collect()
    }

    pub fn deployments(&self) -> Vec<Deployment> {
        self.world().logs.deployments.clone()
    }

    /// Counted even when the logs are off.
    pub fn call_count(&self) -> usize {
        self.world().logs.call_count
    }

    pub fn deployment_count(&self) -> usize {
        self.world().logs.deployment_count
    }

    /// Empties both logs and their counts.
    pub fn clear_logs(&self) {
        let logs = &mut self.world().logs;
        *logs = crate::log::Logs { off: logs.off, ..Default::default() };
    }

    /// On by default, except in a sandbox.
    pub fn set_logging(&self, on: bool) {
        self.world().logs.off = !on;
    }
}

impl World {
    /// `None` is a lost connection.
    fn answer(&mut self, caller: Caller, call: &mut Call, payload: Bytes) -> Option<Result<Output>> {
        let input = Input(&call.input);
        let answer = match self.faults.call_failure(&call.action) {
            Some(Failure::Dropped) => None,
            Some(Failure::Throttled) => Some(Err(wire::throttling(call.service))),
            Some(Failure::Error(error)) => Some(Err(error)),
            loss => {
                self.maybe_start_rival(caller, input);
                let result = self.dispatch(caller, call.service, &call.action, input, payload);
                call.accepted = result.is_ok();
                match (loss, self.save_if_changed()) {
                    (_, Err(error)) => Some(Err(ApiError::new("SandboxNotSaved", error.to_string()))),
                    (Some(Failure::LostReply), _) => None,
                    (Some(_), _) => Some(Err(ApiError::new("InternalFailure", "Internal failure (simulated)"))),
                    (None, _) => Some(result),
                }
            }
        };
        call.error = match &answer {
            Some(result) => result.as_ref().err().map(|error| error.code.clone()),
            None => Some("ConnectionLost".to_owned()),
        };
        self.logs.call_count += 1;
        if !self.logs.off {
            self.logs.calls.push(call.clone());
        }
        answer
    }
}
