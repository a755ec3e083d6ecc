//! The clock, for the library and for whole processes.

use rung::internal::figures::{grouped, two_figures};
use std::ffi::OsStr;
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Runs are repeated until they have taken this long.
pub const REPEAT: Duration = Duration::from_millis(250);
/// One run may be slowed by fresh pages, so any shorter than this is made three times at least.
pub const LONG: Duration = Duration::from_secs(3);
/// A process that takes longer is stopped, so that one slow command does not hold up the page.
const MOST_SECONDS: &str = "20";
/// A machine counts as idle below this load average.
const IDLE_LOAD: f64 = 0.5;
const MOST_WAIT: Duration = Duration::from_secs(300);

/// Waits for the load of the build to pass, and gives the load average that is left.
pub fn settled_load() -> f64 {
    let start = Instant::now();
    loop {
        let loads = std::fs::read_to_string("/proc/loadavg").expect("the benchmark runs on Linux");
        let load = loads.split(' ').next().and_then(|load| load.parse().ok()).expect("it starts with a number");
        if load < IDLE_LOAD || start.elapsed() > MOST_WAIT {
            return load;
        }
        std::thread::sleep(Duration::from_secs(1));
    }
}

/// The median of the seconds that `run` reports.
pub fn median_reported(mut run: impl FnMut() -> f64) -> f64 {
    let start = Instant::now();
    let mut times = vec![run()];
    while start.elapsed() < REPEAT || (times.len() < 3 && times[0] < LONG.as_secs_f64()) {
        times.push(run());
    }
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2]
}

pub fn median<R>(mut work: impl FnMut() -> R) -> f64 {
    median_reported(|| once(&mut work).0)
}

pub fn once<R>(work: impl FnOnce() -> R) -> (f64, R) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64(), result)
}

/// The command, built without LLVM.
pub fn plain_binary() -> String {
    std::env::var("RUNG_PLAIN").expect("scripts/bench names the binary without LLVM")
}

pub struct Process {
    pub seconds: f64,
    pub megabytes: f64,
}

/// The error says in a few words why the command gave no result.
pub fn process(binary: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Process, String> {
    // A child inherits its parent's peak, so the peak is taken by a parent that is small.
    let mut watched = Command::new("time");
    watched.args(["--format=%M", "timeout", MOST_SECONDS]).arg(&binary).args(arguments).stdout(Stdio::null());
    let (first, output) = once(|| watched.output().expect("GNU time is installed"));
    let messages = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => {}
        Some(124) => return Err(format!("over {MOST_SECONDS} s")),
        _ => return Err(messages.lines().find(|line| !line.starts_with("running")).unwrap_or_default().to_owned()),
    }
    let kibibytes: f64 = messages.lines().last().and_then(|line| line.parse().ok()).expect("time gives the peak");
    let mut alone = Command::new(binary);
    alone.args(arguments).stdout(Stdio::null()).stderr(Stdio::null());
    let seconds =
        if first > LONG.as_secs_f64() { first } else { median(|| assert!(alone.status().unwrap().success())) };
    Ok(Process { seconds, megabytes: kibibytes * 1.024e-3 })
}

/// Whole from 10 up, and otherwise to two figures.
pub fn figure(value: f64) -> String {
    if value < 10.0 { two_figures(value) } else { grouped(value.round()) }
}

pub fn milliseconds(seconds: f64) -> String {
    figure(seconds * 1e3)
}
