//! The one source of the time, so that tests can set it.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use kanbridge_model::Now;

pub trait Clock: Send + Sync {
    fn now(&self) -> Now;
    fn sleep(&self, duration: Duration);
}

/// The machine's clock.
#[derive(Clone)]
pub struct SystemClock {
    /// In place of the machine's own.
    pub zone: Option<TimeZone>,
}

impl Clock for SystemClock {
    fn now(&self) -> Now {
        Now { at: Timestamp::now().into(), zone: self.zone.clone().unwrap_or_else(TimeZone::system) }
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}
