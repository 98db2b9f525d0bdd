//! Waiting for what another thread or process does in its own time.

use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);

/// Returns as soon as `happened` does, and panics if it never does.
#[track_caller]
pub fn eventually(mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !happened() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
