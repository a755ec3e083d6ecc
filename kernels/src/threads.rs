//! Threads with stacks that hold private arrays, and the recursion over a deeply nested program.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

/// Address space only: a stack takes memory as it is touched.
const STACK_BYTES: usize = 256 << 20;

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("threads can be started"));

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
