//! A server that takes requests and never answers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use stackfleet_sim::{Call, Simulator};

use crate::SimServer;

/// The server answers again once this is dropped.
#[must_use]
pub struct Silence {
    begun: Arc<AtomicBool>,
    _ends_on_drop: mpsc::Sender<()>,
}

impl Silence {
    pub fn has_begun(&self) -> bool {
        self.begun.load(Ordering::SeqCst)
    }
}

impl SimServer {
    /// Carries out the next call of `action` (`*` for any), and answers neither it nor any other. Meanwhile the test may
    /// read the simulator, but must make no call.
    pub fn fall_silent_at(&self, action: &str) -> Silence {
        let (begun, (sender, dropped)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let silence = Silence { begun: begun.clone(), _ends_on_drop: sender };
        // The server has one thread, so blocking it holds up every connection.
        self.after_call(action, move |_: &Simulator, _: &Call| {
            begun.store(true, Ordering::SeqCst);
            let _ = dropped.recv();
        });
        silence
    }
}
