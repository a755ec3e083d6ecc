//! How far long work has come, and a way to stop it.

use crate::diagnostic::{Cause, Result};
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Shared between the threads that do some work and one that shows or cancels it. The work is
/// counted in its own unit, such as instructions or candidates.
#[derive(Debug, Default)]
pub struct Progress {
    /// So far.
    pub done: AtomicU64,
    /// In all, as far as is known yet.
    pub planned: AtomicU64,
    cancelled: AtomicBool,
    deadline: OnceLock<Instant>,
}

/// The steps of a limited search between two calls of `poll`. It is a power of two.
const STEPS_PER_POLL: u64 = 1 << 12;

thread_local! {
    static GOVERNOR: RefCell<Option<Arc<Progress>>> = const { RefCell::new(None) };
}

impl Progress {
    /// From now on, cancelling this also stops the parsing, elaboration, checks and scoring on the calling thread,
    /// which take no `Progress`. What they give after that must be thrown away.
    pub fn govern_this_thread(self: Arc<Progress>) {
        GOVERNOR.set(Some(self));
    }

    /// Asks the work to stop. It soon ends with an error whose cause is `Cancelled`.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Counts work that is still to be done.
    pub fn plan(&self, units: u64) {
        self.planned.fetch_add(units, Relaxed);
    }

    /// Says that the work stops at about this time, however much of it is left. The first such time stands.
    pub fn plan_to_end_by(&self, deadline: Instant) {
        self.deadline.get_or_init(|| deadline);
    }

    /// Until that time, if there is one.
    pub fn time_allowed(&self) -> Option<Duration> {
        self.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Counts work that has been done, and fails once it is cancelled.
    #[inline]
    pub fn advance(&self, units: u64) -> Result<()> {
        self.done.fetch_add(units, Relaxed);
        self.check()
    }

    /// Fails once the work is cancelled.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { cancelled() } else { Ok(()) }
    }
}

/// Fails once the work of this thread is cancelled.
pub(crate) fn poll() -> Result<()> {
    GOVERNOR.with_borrow(|progress| progress.as_ref().map_or(Ok(()), |progress| progress.check()))
}

/// The same, but only now and then as a count of steps moves from one value to another.
#[inline]
pub(crate) fn poll_between(before: u64, after: u64) -> Result<()> {
    if before ^ after < STEPS_PER_POLL { Ok(()) } else { poll() }
}

#[cold]
fn cancelled() -> Result<()> {
    Err(Cause::Cancelled.error("the work was cancelled"))
}
