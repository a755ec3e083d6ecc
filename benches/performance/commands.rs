//! The sections that time command lines.

use crate::case::Case;
use crate::timing::{self, figure, median, milliseconds};
use crate::{inputs, table};
use rung::internal::escape::markdown;

const RUNG: &str = env!("CARGO_BIN_EXE_rung");
/// A line with one of these is timed only as a process, since its files are part of its work.
const WRITING_OPTIONS: [&str; 3] = ["-o", "--plot", "--report"];

/// The time and the peak memory of a process, or why there are none.
fn process(binary: &str, line: &str) -> Result<[String; 2], [String; 2]> {
    let arguments: Vec<_> = line.split(' ').collect();
    inputs::generate(&arguments);
    match timing::process(binary, &arguments) {
        Ok(process) => Ok([milliseconds(process.seconds), figure(process.megabytes)]),
        Err(why) => Err([markdown(&why), String::new()]),
    }
}

/// A paragraph, and a row for each line of `lines`.
fn timed(about: &str, lines: &str) -> String {
    let row = |line: &str| {
        let (command, case) = line.split_once(' ').unwrap();
        let process = process(RUNG, line);
        let has_library = process.is_ok() && !line.split(' ').any(|word| WRITING_OPTIONS.contains(&word));
        let library = has_library.then(|| milliseconds(median(|| Case(case).through_library(command).unwrap())));
        let [time, peak] = process.unwrap_or_else(|failure| failure);
        vec![format!("`{line}`"), library.unwrap_or_default(), time, peak]
    };
    let headings = ["Command", "Library (ms)>", "Process (ms)>", "Peak (MB)>"];
    format!("{about}\n\n{}", table(&headings, lines.trim().lines().map(str::trim).map(row)))
}

pub fn start_up() -> String {
    let plain = std::env::var("RUNG_PLAIN").expect("scripts/bench names the binary without LLVM");
    let lines = [
        "--version",
        "score examples/naive.rung",
        "score matmul/hierarchy.rung -p n=8192",
        "score mnist/original.yaml",
        "schedules",
        "completions bash",
        "judge mnist/original.yaml",
    ];
    let row = |line| {
        let cells = [&plain, RUNG].map(|binary| process(binary, line).unwrap_or_else(|failure| failure));
        [vec![format!("`{line}`")], cells.concat()].concat()
    };
    let headings = ["Command", "Without `llvm` (ms)>", "Peak (MB)>", "With `llvm` (ms)>", "Peak (MB)>"];
    format!("Whole processes, in both builds.\n\n{}", table(&headings, lines.map(row)))
}

pub fn tiled() -> String {
    timed(
        "Each has its exact time as well as its energy, except the one in which 50 workers repeat a million times inside\n\
         one `par`. They never fall into step, so it has only its energy. `tiles.ir` is a tile trace of 10^6 lines.",
        "score mnist/tiled/small.yaml
        score mnist/tiled/medium-12.yaml
        score mnist/tiled/medium-5.yaml
        score mnist/tiled/original.yaml
        score mnist/tiled/original.yaml -p images=600000
        score mnist/tiled/medium-12.yaml -p images=100000 -p test=100000
        score mnist/tiled/original.yaml --by line
        score matmul/mesh.yaml
        score crowd.rung -p rounds=1 -p repeats=1
        score crowd.rung -p rounds=1000000 -p repeats=1
        score crowd.rung -p workers=2 -p rounds=1000000 -p repeats=1000000
        score crowd.rung -p repeats=1000000
        check crowd.rung -p rounds=10 -p repeats=10
        expand crowd.rung -p repeats=4000
        score tiles.ir
        dmd tiles.ir
        score mnist/tiled/original.yaml --plot mesh.svg
        judge mnist/tiled/original.yaml",
    )
}

pub fn small() -> String {
    timed(
        "`measure` needs a GPU, and its windows set its length.",
        "score examples/panel.rung
        score examples/panel.rung --by line
        score published/traces/matmul/tiled_16x16.ir
        check examples/panel.rung
        expand examples/panel.rung
        expand examples/blur.rung --emit loops
        formula examples/panel.rung
        run examples/panel.rung -i 512.txt
        judge examples/panel.rung
        lower examples/panel.rung --emit llvm
        lower examples/panel.rung --emit ptx
        sweep examples/panel.rung --over n=16..8192*2
        tune examples/panel.rung --budget 100
        board 100.jsonl
        dmd examples/panel.rung",
    )
}

pub fn large() -> String {
    timed(
        "\
| File | Holds |
|---|---|
| `statements.rung` | 10^6 statements, each a sum of two cells |
| `trace.ir` | The 1.01 × 10^7 lines of `naive.rung` at n = 172. The published scorers are not run here; the one in Python is recorded at 0.35 million lines a second, and the one in Rust at 17 million |
| `buffers.rung` | 10^4 buffers, all live at once |
| `recursion.rung` | Calls 10^4 deep |
| `strides.rung` | Three interleaved strides with no common factor, over 5 × 10^9 addresses |
| `cells.rung` | 10^8 cells, each written twice |
| `ldl.rung` | Triangular loops |
| `100000.jsonl` | A log of 10^5 different results |",
        "score statements.rung
        score statements.rung --by line
        check statements.rung
        expand statements.rung
        run statements.rung -i 1000.txt
        lower statements.rung --emit host-nests
        dmd statements.rung
        score trace.ir
        expand trace.ir
        run trace.ir --word i32 -i 59168.txt
        judge trace.ir --task matmul
        dmd trace.ir
        score buffers.rung
        score buffers.rung --by buffer
        check buffers.rung
        expand buffers.rung --emit loops
        formula buffers.rung
        run buffers.rung -i 16.txt
        lower buffers.rung --emit llvm
        lower buffers.rung --emit ptx
        tune buffers.rung --budget 20
        score recursion.rung
        check recursion.rung
        formula recursion.rung
        run recursion.rung -i 10000.txt
        lower recursion.rung --emit llvm
        score strides.rung -p n=300
        score strides.rung -p n=3000
        score examples/ldl.rung -p n=81920
        check examples/ldl.rung -p n=81920
        lower examples/ldl.rung -p n=8192 --emit ptx
        expand examples/naive.rung -p n=256
        dmd examples/naive.rung -p n=256
        run examples/panel.rung -p n=2048 -i 8388608.txt
        sweep examples/panel.rung --over n=1..10000
        dmd cells.rung
        score buffers.rung --plot memory.svg
        optimise examples/naive.rung -p n=40 --steps 10000 -o optimised.ir
        draw mnist_original -o draw.npz
        board 100000.jsonl",
    )
}

pub fn schedules() -> String {
    timed(
        "\
Every time includes elaboration and all static checks, on one core. It follows the square root of the top address, or the
rows of a triangle if they are fewer, and not a repeat count.",
        "score examples/naive.rung -p n=8192
        score examples/naive.rung -p n=500000
        score examples/panel.rung -p n=8192 -p rows=256 -p cols=128
        score examples/panel.rung -p n=8191 -p rows=100 -p cols=77
        score matmul/multilevel.rung -p n=10000
        score examples/halving.rung -p n=8192
        score examples/strassen.rung -p n=8192
        score examples/strassen.rung -p n=6144 -p leaf=12
        score examples/fft.rung -p n=2**20
        score examples/bitonic.rung -p n=2**20
        score examples/partial_maps.rung -p n=2**20
        score examples/ldl.rung -p n=8192
        score examples/blur.rung -p images=1000 -p side=28
        score examples/blur.rung -p images=10**9 -p side=28
        score examples/placement.rung -p rows=3000000 --model grid
        score examples/attention.rung
        score examples/stencil.rung
        score examples/convnet.rung
        score mnist/original.yaml
        score mnist/medium-2.yaml
        score mnist/small.yaml",
    )
}

pub fn irregular() -> String {
    timed(
        "Modes, simplices, skewed tiles and long tests, from `cases/` in the same folder as the published programs.",
        "score cases/experts.rung
        score cases/wavefront.rung -p n=8192
        score cases/mode_zero_skip.rung -p n=8192
        score cases/tetra.rung -p n=10000
        score cases/slower_than_trace.rung
        score cases/skew2d.rung -p n=8192
        score cases/cholesky_tiled.rung -p n=8192
        score cases/many_tests.rung",
    )
}

pub fn formulas() -> String {
    timed(
        "Each is in `n`, unless it names another parameter.",
        "formula examples/naive.rung
        formula examples/halving.rung
        formula examples/strassen.rung
        formula examples/fft.rung
        formula examples/bitonic.rung
        formula examples/ldl.rung
        formula examples/blur.rung --in side",
    )
}

pub fn loop_files() -> String {
    timed(
        "These are the leaderboard's entries. Its authors report 676 s for the published scorer on the last.",
        "score published/loops/entries/small-qda.json.gz
        score published/loops/entries/small-mlp-h32.json
        score published/loops/entries/medium-pca-qda.json.gz
        score published/loops/entries/medium-mlp-h512.json.gz
        score published/loops/entries/reduced-cg-pair.json.gz
        score published/loops/entries/medium-cg-pair.json.gz",
    )
}

pub fn judging() -> String {
    timed(
        "\
On all cores and the default back end, with reading the data and every draw or instance that the rules ask for. A large
product is run twice at its full size, so its time grows as n³.",
        "judge published/traces/matmul/tiled_16x16.ir --task matmul
        judge examples/panel.rung -p n=1024
        judge matmul/multilevel.rung -p n=4096
        judge sort/bitonic.yaml -p n=65536
        judge fft/radix2.yaml -p n=65536
        judge sparse/live-20.yaml
        judge sparse/parity.rung -p k=19
        judge symmetry/pairs-8.yaml
        judge episodic/centroid.yaml
        judge mnist/original.yaml
        judge mnist/original-60000.yaml
        judge mnist/medium-2.yaml
        judge mnist/medium-3.yaml
        judge mnist/medium-5.yaml
        judge mnist/medium-8.yaml
        judge mnist/medium-12.yaml
        judge mnist/medium-12.yaml --report report
        judge mnist/small.yaml
        judge published/loops/entries/small-qda.json.gz --task mnist_small
        judge published/loops/entries/medium-pca-qda.json.gz --task mnist_medium",
    )
}

pub fn searching() -> String {
    timed(
        "`sweep` and `tune` use every core.",
        "sweep examples/panel.rung --over n=1..1000
        sweep examples/panel.rung --over n=7193..8192
        sweep examples/panel.rung -p n=8192 --over rows=1..100 --over cols=1..100 --plot sweep.svg
        sweep matmul/multilevel.rung --over n=16..65536*2
        tune examples/panel.rung -p n=8192 --budget 10000
        tune matmul/multilevel.rung -p n=8192 --budget 200
        sweep mnist/medium-8.yaml --over train=400..4000+400 --accuracy
        tune mnist/medium-8.yaml --budget 40",
    )
}
