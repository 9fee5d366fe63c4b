//! Simulated time.

use std::time::{Duration, Instant, SystemTime};

/// Milliseconds since 1970.
pub(crate) type Millis = u64;

/// How many times faster than real time a server runs: an hour's rollout takes under 4 ms.
pub const DEFAULT_SPEED: f64 = 1_000_000.0;

/// 2026-01-01T00:00:00Z.
pub(crate) const EPOCH: Millis = 1_767_225_600_000;

pub(crate) struct Clock {
    now: Duration,
    source: Source,
    paused: bool,
}

enum Source {
    /// Each runtime has a clock of its own, so a reading counts only against one from the same runtime.
    Tokio(Option<(tokio::runtime::Id, tokio::time::Instant)>),
    Real {
        last: Instant,
        speed: f64,
    },
}

impl Clock {
    pub fn starting_at(now: Millis) -> Self {
        Self { now: Duration::from_millis(now), source: Source::Tokio(None), paused: false }
    }

    pub fn read(&mut self) -> Millis {
        let elapsed = match &mut self.source {
            Source::Tokio(last) => tokio::runtime::Handle::try_current().map_or(Duration::ZERO, |runtime| {
                let now = tokio::time::Instant::now();
                let before = last.replace((runtime.id(), now)).filter(|(id, _)| *id == runtime.id());
                before.map_or(Duration::ZERO, |(_, before)| now.saturating_duration_since(before))
            }),
            Source::Real { last, speed } => {
                let before = std::mem::replace(last, Instant::now());
                Duration::try_from_secs_f64(last.duration_since(before).as_secs_f64() * *speed).unwrap_or_default()
            }
        };
        if !self.paused {
            self.advance(elapsed);
        }
        millis(self.now)
    }

    pub fn advance(&mut self, by: Duration) {
        self.now = self.now.saturating_add(by);
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    pub fn follow_real_time(&mut self, speed: f64) {
        self.source = Source::Real { last: Instant::now(), speed };
    }

    pub fn follows_real_time(&self) -> bool {
        matches!(self.source, Source::Real { .. })
    }

    /// What a client is told of a simulated moment. A server's clients live by the wall clock and compare AWS's
    /// timestamps with it, so they get the real time at which that moment passed.
    pub fn reported(&self, moment: Millis) -> Millis {
        match self.source {
            Source::Tokio(_) => moment,
            Source::Real { speed, .. } => {
                let ago = millis(self.now).saturating_sub(moment) as f64 / speed.max(1.0);
                wall_clock().saturating_sub(ago as Millis)
            }
        }
    }
}

pub(crate) fn millis(duration: Duration) -> Millis {
    Millis::try_from(duration.as_millis()).unwrap_or(Millis::MAX)
}

pub(crate) fn wall_clock() -> Millis {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

pub(crate) fn system_time(moment: Millis) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(moment)
}

pub(crate) fn timestamp(moment: Millis) -> String {
    let moment = i64::try_from(moment).ok().and_then(|moment| jiff::Timestamp::from_millisecond(moment).ok());
    moment.unwrap_or(jiff::Timestamp::MAX).to_string()
}
