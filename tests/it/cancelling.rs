//! Long work stops when another thread asks, and every result can cross threads.

use crate::common::repository;
use rung::report::judge::{JudgeReport, JudgeRequest};
use rung::{Cause, Entry, Model, Progress, Result, Settings, Terms, Word};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

fn example(name: &str, n: u64) -> Entry {
    Entry::open(repository(&format!("schedules/examples/{name}.rung")), Terms::default().with("n", n)).unwrap()
}

/// Cancels the work once it has shown some progress. Left alone, each of these would run for minutes or more.
fn assert_stops<T>(work: impl FnOnce(&Progress) -> Result<T> + Send) {
    let progress = Progress::default();
    let error = std::thread::scope(|scope| {
        let worker = scope.spawn(|| work(&progress).err());
        while progress.done.load(Relaxed) == 0 && !worker.is_finished() {
            std::thread::sleep(Duration::from_millis(1));
        }
        progress.cancel();
        worker.join().unwrap()
    });
    assert_eq!(error.map(|error| error.cause), Some(Cause::Cancelled));
}

#[test]
fn a_run_stops_on_each_back_end() {
    let text = "word i32; mem x = 1; for i in 0..10 ** 13 { x = x * x + 1 }; output x";
    let entry = Entry::from_text("endless.rung", text, Terms::default()).unwrap();
    for backend in rung::backend::Backend::on_host() {
        assert_stops(|progress| rung::backend::run(&entry.subject, Word::I32, Some(*backend), &[], 1, progress));
    }
}

#[test]
fn walks_through_every_step_stop() {
    let entry = example("naive", 1_200);
    let full = rung::check::Options { full: true, ..Default::default() };
    assert_stops(|progress| rung::check::check_with(&entry, full, progress));
    assert_stops(|progress| rung::dmd::dmd_with(&entry.subject, progress));
    assert_stops(|progress| rung::internal::trace::write_trace(&entry.subject, None, &mut std::io::sink(), progress));
}

#[test]
fn a_cancelled_judgement_is_no_verdict_and_logs_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("results.jsonl");
    let request = JudgeRequest { log: Some(log.clone()), ..Default::default() };
    let entry = example("naive", 2_048);
    assert_stops(|progress| JudgeReport::make(&entry, &request, progress));
    assert_eq!(std::fs::read_to_string(log).unwrap(), "");
}

#[test]
fn searches_stop() {
    let range = "n=1..10000".parse().unwrap();
    let entries = [example("ldl", 16)];
    assert_stops(|progress| rung::sweep::sweep(&entries, &Settings::default(), range, Model::Dally, progress));
    let options = rung::tune::Options {
        model: Model::Dally,
        seed: 0,
        budget: u64::MAX / 8,
        time: Duration::from_secs(3_600),
        fixed: Vec::new(),
        placement: true,
        ..Default::default()
    };
    assert_stops(|progress| rung::tune::tune(example("panel", 8_192), &options, progress));
}

/// The compiler does the checking.
const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<Entry>();
    is_send::<rung::Diagnostic>();
    is_send::<rung::Score>();
    is_send::<rung::formula::Formula>();
    is_send::<rung::judge::Verdict>();
    is_send::<rung::check::Checks>();
    is_send::<rung::sweep::Sweep>();
    is_send::<rung::tune::Tuned>();
    is_send::<rung::dmd::Dmd>();
};
