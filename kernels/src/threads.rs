//! Threads with stacks that hold private arrays, and the recursion over a deeply nested program.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

/// Address space only: a stack takes memory as it is touched.
const STACK_BYTES: usize = 256 << 20;

/// What compiled code may take of that. The rest is for the plan that calls it.
pub const COMPILED_STACK_BYTES: u64 = STACK_BYTES as u64 / 8 * 7;

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let threads = rayon::current_num_threads().min(address_space() / 3 / STACK_BYTES).max(1);
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().expect("threads can be started")
});

/// The cap that `ulimit -v` sets, of which the stacks may take a third.
fn address_space() -> usize {
    #[cfg(not(unix))]
    return usize::MAX;
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call writes only `limit`, and leaves it as it is if it fails.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
        usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX)
    }
}

pub fn install<R: Send>(job: impl FnOnce() -> R + Send) -> R {
    if rayon::current_thread_index().is_none() || POOL.current_thread_index().is_some() {
        return POOL.install(job);
    }
    // A thread of another pool would take up more of that pool's jobs as it waits, and start any number of runs.
    let outcome = std::thread::scope(|scope| scope.spawn(|| POOL.install(job)).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn count() -> usize {
    POOL.current_num_threads()
}
