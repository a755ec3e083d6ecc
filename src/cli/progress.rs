//! Shows on standard error how far a long run is.

use rung::backend::Progress;
use std::io::{IsTerminal, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const TERMINAL_PERIOD: Duration = Duration::from_secs(1);
const LOG_PERIOD: Duration = Duration::from_secs(10);

/// Does the work while a line shows its progress: in place on a terminal, and now and then in a log.
pub fn showing<R>(work: impl FnOnce(&Progress) -> R) -> R {
    counting("instructions", work)
}

/// The same, for work that is counted in other things.
pub fn counting<R>(things: &str, work: impl FnOnce(&Progress) -> R) -> R {
    let progress = Progress::default();
    watching(&progress, Some(things), || work(&progress))
}

/// The same, for work that has its progress already. Work that is counted in time names no things.
pub fn watching<R>(progress: &Progress, things: Option<&str>, work: impl FnOnce() -> R) -> R {
    let (working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let start = Instant::now();
            let terminal = std::io::stderr().is_terminal();
            let period = if terminal { TERMINAL_PERIOD } else { LOG_PERIOD };
            let mut width = 0;
            // A failure to show progress is no reason to stop the run.
            let show = |text: String| drop(std::io::stderr().write_all(text.as_bytes()));
            while finished.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                let line = describe(progress, things, start.elapsed().as_secs_f64());
                width = width.max(line.len());
                show(if terminal { format!("\r{line:width$}") } else { format!("{line}\n") });
            }
            if terminal && width > 0 {
                show(format!("\r{:width$}\r", ""));
            }
        });
        let _until_the_work_ends = working;
        work()
    })
}

fn describe(progress: &Progress, things: Option<&str>, seconds: f64) -> String {
    let done = progress.done.load(Relaxed) as f64;
    let planned = progress.planned.load(Relaxed) as f64;
    if done == 0.0 || done > planned {
        return format!("running for {seconds:.0} s");
    }
    let percent = (100.0 * done / planned).floor();
    let allowed = progress.time_allowed().map_or(f64::INFINITY, |time| time.as_secs_f64());
    let left = allowed.min(seconds * (planned - done) / done);
    let whole = things.map_or(String::new(), |things| format!(" of {planned:.1e} {things}"));
    format!("running for {seconds:.0} s: {percent}%{whole}, about {left:.0} s left")
}

#[test]
fn the_time_left_ends_at_a_deadline() {
    let progress = Progress::default();
    progress.plan(1_000);
    progress.advance(10).unwrap();
    assert_eq!(describe(&progress, Some("steps"), 2.0), "running for 2 s: 1% of 1.0e3 steps, about 198 s left");
    progress.plan_to_end_by(Instant::now());
    assert_eq!(describe(&progress, None, 2.0), "running for 2 s: 1%, about 0 s left");
}
