//! A large product in `f32`, as a whole process, beside NumPy.

use crate::table;
use crate::timing::{milliseconds, once};
use std::fs;
use std::process::{Command, Stdio};

pub const SIDE: usize = 4096;
const SCHEDULES: [&str; 3] = ["examples/naive.rung", "examples/panel.rung", "matmul/multilevel.rung"];
const ROUNDS: usize = 5;

pub struct Product {
    pub schedule: &'static str,
    pub seconds: f64,
    pub numpy_seconds: f64,
}

pub fn section() -> String {
    let row = |product: Product| {
        let Product { schedule, seconds, numpy_seconds } = product;
        let ratio = format!("{:.2}", seconds / numpy_seconds);
        vec![format!("`{schedule}`"), milliseconds(seconds), milliseconds(numpy_seconds), ratio]
    };
    format!(
        "\
Each process reads two `f32` matrices of side {SIDE} from a .npy file, multiplies them on all cores, and writes the product.
rung's time includes checking and compiling. The two take turns {ROUNDS} times, and the median counts.

{}",
        table(&["Schedule", "rung (ms)>", "NumPy (ms)>", "Ratio>"], measure().map(row))
    )
}

pub fn measure() -> [Product; 3] {
    seconds(&mut numpy(["draw", &SIDE.to_string(), "factors.npy"]));
    SCHEDULES.map(|schedule| {
        fs::write("real.rung", fs::read_to_string(schedule).unwrap().replace("word i32", "word f32")).unwrap();
        let mut ours = Command::new(env!("CARGO_BIN_EXE_rung"));
        ours.args(["run", "real.rung", "-p", &format!("n={SIDE}"), "-i", "factors.npy", "-o", "ours.npy"]);
        let mut theirs = numpy(["multiply", "factors.npy", "theirs.npy"]);
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            times[0].push(seconds(&mut ours));
            times[1].push(seconds(&mut theirs));
        }
        seconds(&mut numpy(["compare", "ours.npy", "theirs.npy"]));
        let [seconds, numpy_seconds] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[ROUNDS / 2]
        });
        Product { schedule, seconds, numpy_seconds }
    })
}

fn numpy(arguments: [&str; 3]) -> Command {
    let mut command = Command::new(crate::python::interpreter());
    command.args(["-c", include_str!("numpy_product.py")]).args(arguments);
    command
}

fn seconds(command: &mut Command) -> f64 {
    let (seconds, output) = once(|| command.stdout(Stdio::null()).output().unwrap());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    seconds
}
