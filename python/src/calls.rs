//! Runs the library's work without the GIL, and stops it on Ctrl-C.

use crate::outcome::Result;
use pyo3::prelude::*;
use rung::{Cause, Progress};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

const BETWEEN_LOOKS_FOR_SIGNALS: Duration = Duration::from_millis(50);

/// Cancelled work has this long to end. Scoring and compiling cannot be cancelled, and then finish unobserved.
const TIME_TO_STOP: Duration = Duration::from_secs(1);

/// As the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The process in which the library's thread pools were started.
static PROCESS_WITH_POOLS: OnceLock<u32> = OnceLock::new();

/// Python handles signals only when it is called, so the work gets a thread of its own and the caller keeps looking.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Progress) -> rung::Result<T> + Send + 'static,
) -> Result<T> {
    let progress = Arc::new(Progress::default());
    let shared = progress.clone();
    let (sender, mut receiver) = mpsc::channel();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // After Ctrl-C nobody may be listening.
        let _ = sender.send(work(&shared));
    });
    let worker = worker.map_err(PyErr::from)?;
    loop {
        match wait(py, &mut receiver, BETWEEN_LOOKS_FOR_SIGNALS) {
            Ok(outcome) => return Ok(outcome?),
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("it ended without a result"))
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(interrupt) = py.check_signals() {
            progress.cancel();
            drop(wait(py, &mut receiver, TIME_TO_STOP));
            return Err(interrupt.into());
        }
    }
}

/// The same for work that uses all cores. A fork copies the thread pools without their threads, so it would never end.
pub fn parallel<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Progress) -> rung::Result<T> + Send + 'static,
) -> Result<T> {
    if *PROCESS_WITH_POOLS.get_or_init(std::process::id) != std::process::id() {
        let error = Cause::Usage.error("this process was forked after rung had started its threads");
        return Err(error.hint("start processes with `multiprocessing.get_context(\"spawn\")`").into());
    }
    interruptible(py, work)
}

fn wait<T: Send>(
    py: Python<'_>,
    receiver: &mut Receiver<T>,
    time: Duration,
) -> std::result::Result<T, RecvTimeoutError> {
    py.detach(move || receiver.recv_timeout(time))
}
