//! The code that drives a card and measures it, against stand-ins for NVIDIA's libraries.

use super::*;
use rung::Cause;
use rung::judge::{self, Entry};
use rung::kernels::energy::{self, Load, Measurement, Rig, Sensor};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const A100: &str = "NVIDIA A100-SXM4-40GB";
const IDLE_WATTS: f64 = 55.0;

/// The folder of the stand-in, under both its names.
static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
    std::fs::create_dir_all(&folder).unwrap();
    let mut rustc = std::process::Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(folder.join("libcuda.so"));
    assert!(rustc.arg(common::repository("tests/stand-in/driver.rs")).status().unwrap().success());
    // A link, so that both names load one library with one state.
    let _ = std::fs::remove_file(folder.join("libnvidia-ml.so.1"));
    std::fs::hard_link(folder.join("libcuda.so"), folder.join("libnvidia-ml.so.1")).unwrap();
    folder
});

/// A card in simulated time, whose counter steps every 100 ms.
struct Simulated {
    file: tempfile::NamedTempFile,
    name: &'static str,
    now: f64,
    joules: f64,
    counter: f64,
    /// Seconds and watts above idle, for each load.
    loads: [(f64, f64); 3],
    /// Given the time and the true counter, the counter shown and the number of processes.
    fault: fn(f64, f64) -> (f64, u32),
    wrong_after: f64,
    /// Seconds for which the card stays 200 W above idle after a load.
    afterglow: f64,
    calm_at: f64,
}

impl Simulated {
    /// The program takes 12 ms and 1,200 mJ, an empty run 0.1 mJ, and the known load 14.6 J for 10^12 operations.
    fn new(fault: fn(f64, f64) -> (f64, u32)) -> Simulated {
        let (file, loads) = (tempfile::NamedTempFile::new().unwrap(), [(0.012, 100.0), (5e-6, 20.0), (0.02, 100.0)]);
        let (name, now, joules, wrong_after) = (A100, 0.037, 9e4, f64::INFINITY);
        Simulated { file, name, now, joules, counter: joules, loads, fault, wrong_after, afterglow: 0.0, calm_at: 0.0 }
    }

    fn pass(&mut self, seconds: f64, watts: f64) {
        let (end, watts) = (self.now + seconds, watts + IDLE_WATTS);
        let last_step = (end * 10.0).floor() / 10.0;
        if last_step >= self.now {
            self.counter = self.joules + watts * (last_step - self.now);
        }
        (self.now, self.joules) = (end, self.joules + watts * seconds);
        let (shown, processes) = (self.fault)(self.now, self.counter);
        std::fs::write(&self.file, format!("{},{processes},{}", (1e3 * shown) as u64, self.name)).unwrap();
    }

    fn measure(self) -> Result<Measurement> {
        self.measure_over(energy::WINDOW)
    }

    fn measure_over(mut self, window: f64) -> Result<Measurement> {
        self.pass(0.0, 0.0);
        let sensor = Sensor::open(self.file.path().to_str().unwrap(), Some(LIBRARIES.join("libcuda.so").as_os_str()))?;
        energy::measure(&sensor, &mut self, window)
    }
}

impl Rig for Simulated {
    fn run(&mut self, load: Load, runs: u64) -> Result<()> {
        let (seconds, watts) = self.loads[load as usize];
        self.pass(seconds * runs as f64, watts);
        self.calm_at = self.now + self.afterglow;
        Ok(())
    }

    fn check_output(&mut self) -> Result<()> {
        if self.now > self.wrong_after { Err(Cause::Mismatch.error("wrong output")) } else { Ok(()) }
    }

    fn rest(&mut self, seconds: f64) {
        let warm = (self.calm_at - self.now).clamp(0.0, seconds);
        self.pass(warm, 200.0);
        self.pass(seconds - warm, 0.0);
    }

    fn seconds(&self) -> f64 {
        self.now
    }
}

fn sound() -> Simulated {
    Simulated::new(|_, counter| (counter, 1))
}

#[test]
fn a_counter_that_steps_gives_the_energy_above_idle() {
    let measured = sound().measure().unwrap();
    let near = |value: f64, truth: f64| assert!((value / truth - 1.0).abs() < 0.02, "{value} {truth}: {measured:?}");
    near(measured.median.net_joules, 1.2);
    near(measured.median.gross_joules, 1.86);
    near(measured.median.seconds, 0.012);
    near(measured.median.idle_watts, IDLE_WATTS);
    assert!((measured.known - 14.55).abs() < 0.5 && (0.8e-4..1.2e-4).contains(&measured.control), "{measured:?}");
    assert!(measured.windows.iter().all(|window| window.runs as f64 * window.seconds >= 20.0));
    assert_eq!((measured.windows.len(), &*measured.card), (3, A100));
}

#[test]
fn a_short_window_still_lets_the_card_calm_down() {
    let measured = Simulated { afterglow: 2.0, ..sound() }.measure_over(8.0).unwrap();
    assert!((measured.median.net_joules - 1.2).abs() < 0.06, "{measured:?}");
}

#[test]
fn one_disturbed_window_does_not_move_the_figure() {
    let measured =
        Simulated::new(|now, counter| (counter + if now > 75.0 { 900.0 } else { 0.0 }, 1)).measure().unwrap();
    assert!(measured.windows.iter().any(|window| window.net_joules > 1.6), "{measured:?}");
    assert!((measured.median.net_joules - 1.2).abs() < 0.03, "{measured:?}");
}

#[test]
fn a_faulty_card_gives_no_figure() {
    let faults = [
        (Simulated::new(|now, counter| (counter - if now > 50.0 { 8e4 } else { 0.0 }, 1)), "ran backwards"),
        (Simulated::new(|_, counter| (counter, 2)), "another process"),
        (Simulated::new(|now, counter| (counter, 1 + u32::from(now > 80.0))), "another process"),
        (Simulated::new(|_, counter| (counter / 45.0, 1)), "the sensor reads 0.3"),
        (Simulated::new(|_, _| (5.0, 1)), "the sensor reads 0.00"),
        (Simulated { loads: [(0.012, -1.0), (5e-6, 20.0), (0.02, 100.0)], ..sound() }, "no more than idling"),
        (Simulated { wrong_after: 60.0, ..sound() }, "wrong output"),
    ];
    for (card, why) in faults {
        let error = card.measure().unwrap_err();
        assert!(error.message.contains(why), "{error}");
    }
}

#[test]
fn only_an_a100_fills_the_reports_a100_columns() {
    let entry = Entry::open(common::repository("schedules/examples/naive.rung"), Default::default()).unwrap();
    let cards = [(A100, "1200 mJ | 12 ms"), ("NVIDIA H100 80GB HBM3", "— | —"), ("NVIDIA RTX A1000", "— | —")];
    for (name, columns) in cards {
        let mut verdict = judge::judge(&entry, &Default::default(), &Default::default()).unwrap();
        verdict.gpu = Some(rung::measure::figures(&Simulated { name, ..sound() }.measure().unwrap()));
        let folder = tempfile::tempdir().unwrap();
        judge::write_report(folder.path(), &entry, &verdict).unwrap();
        let read = |file| std::fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(read("row.md").contains(&format!("| exact | {columns} |")), "{}", read("row.md"));
        assert!(read("report.md").contains(&format!("{name}: 1200 mJ above idle, and 12 ms")), "{}", read("report.md"));
        assert!(read("data.json").contains(name));
    }
}

/// No kernel runs on the stand-in, so every output is zero.
fn on_stand_in(fault: &str, command: &[&str], text: &str) -> (i32, serde_json::Value) {
    let file = tempfile::Builder::new().suffix(".rung").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut rung = common::rung();
    rung.env("LD_LIBRARY_PATH", &*LIBRARIES).env("STAND_IN", fault).args(command).arg(file.path()).arg("--json");
    let output = rung.output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")))
}

const ZEROS: &str = "word i32\nmem x[500000]\nx = 3\nx -= 3\noutput x";

#[test]
fn the_command_measures_through_the_driver() {
    let (status, json) = on_stand_in("", &["measure", "--window", "1"], ZEROS);
    assert_eq!((status, &json["card"]), (0, &A100.into()), "{json}");
    assert!((json["energy_mj"].as_f64().unwrap() - 249.0).abs() < 1e-6, "{json}");
    for command in [&["measure"][..], &["check", "--backend", "cuda"]] {
        let (status, json) = on_stand_in("", command, "word i32\nmem x = 7\noutput x");
        assert_eq!((status, &json["error"]["cause"]), (1, &"mismatch".into()), "{json}");
    }
}

#[test]
fn a_missing_or_unfit_card_is_a_clear_error() {
    let faults = [("no card", "finds no card"), ("old card", "need sm_80"), ("little memory", "has 1 MiB free")];
    for (fault, message) in faults {
        let (status, json) = on_stand_in(fault, &["run", "--backend", "cuda"], ZEROS);
        assert!(status == 1 && json["error"]["message"].as_str().unwrap().contains(message), "{json}");
    }
    let mut rung = common::rung();
    let output =
        rung.env("CUDA_VISIBLE_DEVICES", "").args(["measure", "schedules/examples/naive.rung"]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("no CUDA driver") || message.contains("no card"), "{message}");
    assert_eq!(output.status.code(), Some(1));
}
