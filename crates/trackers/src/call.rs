//! Who is waiting for a read, and whether they still are.

use std::time::{Duration, Instant};

use kanbridge_model::{Code, Error, Result};

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub cancelled: &'a (dyn Fn() -> bool + Sync),
    /// Nobody is waiting, so it leaves most of the rate limit to those who are.
    pub background: bool,
}

impl Call<'_> {
    /// For reads that must run to their end, such as the read-back of a write.
    pub const STEADY: Call<'static> = Call { cancelled: &|| false, background: false };

    pub fn check(self) -> Result<()> {
        if (self.cancelled)() { Err(Error::new(Code::Cancelled, "the call was cancelled")) } else { Ok(()) }
    }

    pub fn sleep(self, duration: Duration) -> Result<()> {
        let end = Instant::now() + duration;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.check()?;
            std::thread::sleep(left.min(Duration::from_millis(50)));
        }
        Ok(())
    }
}
