//! `rung optimise`, and the checker that proves its results.

use crate::common::{self, interpret};
use crate::folder::Folder;
use crate::properties::seeds;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rung::optimise::{Budget, Optimised, Options, optimise, prove_equal};
use rung::{Cause, Entry, Model, Progress, Terms, Word};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

fn trace(text: &str, word: Option<Word>) -> Entry {
    Entry::from_text("trace.ir", text, Terms { word, ..Terms::default() }).unwrap()
}

fn naive(n: u64) -> Entry {
    Entry::open(common::repository("schedules/examples/naive.rung"), Terms::default().with("n", n)).unwrap()
}

fn steps(steps: u64) -> Options {
    Options { budget: Budget::Steps(steps), chains: Some(1), ..Options::default() }
}

fn optimised(entry: &Entry, options: Options) -> Optimised {
    optimise(entry, &options, &Progress::default()).unwrap()
}

/// A valid trace, and the words that it takes. It is rich in chains, repeats, constants and dead work.
pub fn random_trace(random: &mut Pcg64) -> (String, usize) {
    const BINARY: [&str; 7] = ["add", "xor", "and", "or", "sub", "mul", "div"];
    const CONSTANTS: [&str; 4] = ["0", "-1", "1", "7"];
    let top = random.random_range(6..60);
    let mut written: Vec<u32> = (1..=top).rev().step_by(random.random_range(2..6)).collect();
    let list = |addresses: &[u32]| addresses.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let mut lines = vec![list(&written)];
    let mut words = written.len();
    let favourite = BINARY[random.random_range(0..4)];
    for _ in 0..random.random_range(0..120) {
        let [a, b, c] = [0; 3].map(|_| written[random.random_range(0..written.len())]);
        let last = written[written.len() - 1];
        let target = random.random_range(1..=top);
        let line = match random.random_range(0..24) {
            0..10 => format!("{favourite} {target},{last},{a}"),
            10..14 => format!("{} {target},{a},{b}", BINARY[random.random_range(0..BINARY.len())]),
            14 => format!("{} {target},{a}", ["not", "abs"][random.random_range(0..2)]),
            15 => format!("cmp {target},{a},{b},{}", ["eq", "lt", "ge"][random.random_range(0..3)]),
            16 => format!("select {target},{a},{b},{c}"),
            17 | 18 => format!("copy {target},{a}"),
            19 | 20 => format!("set {target},{}", CONSTANTS[random.random_range(0..CONSTANTS.len())]),
            21 => format!("recv {target}"),
            22 => format!("send {a}"),
            _ => "skip 1".to_owned(),
        };
        words += usize::from(line.starts_with("recv") || line.starts_with("skip"));
        if !line.starts_with("send") && !line.starts_with("skip") {
            written.push(target);
        }
        lines.push(line);
    }
    let outputs = random.random_range(0..=written.len().min(8));
    lines.push(if outputs == 0 { ",".to_owned() } else { list(&written[written.len() - outputs..]) });
    (lines.join("\n"), words)
}

/// Any bits, but often those on which floats and divisions go wrong.
pub fn random_word(random: &mut Pcg64) -> u32 {
    const EDGES: [u32; 6] = [0, 0x8000_0000, 0x7f80_0000, 0x7fc0_0001, 0xffc0_0002, u32::MAX];
    if random.random_ratio(1, 5) { EDGES[random.random_range(0..EDGES.len())] } else { random.random() }
}

#[test]
fn random_traces_give_the_same_bits_and_cost_no_more() {
    let seeds = seeds(360);
    let count = seeds.end - seeds.start;
    let mut searches_that_gained = 0;
    for seed in seeds {
        let mut random = Pcg64::seed_from_u64(seed);
        let (text, words) = random_trace(&mut random);
        let word = [Some(Word::I8), Some(Word::I32), Some(Word::F32), None][seed as usize % 4];
        let model = Model::ALL[seed as usize % 3];
        let result = optimised(&trace(&text, word), Options { model: Some(model), seed, ..steps(4_000) });
        assert!(result.score.energy() <= result.placed_energy, "seed {seed}");
        assert!(result.placed_energy <= result.start.energy(), "seed {seed}");
        searches_that_gained += u64::from(result.score.energy() < result.placed_energy);
        // A trace that was given no word must hold in all three.
        for word in word.map_or(Word::ALL.to_vec(), |word| vec![word]) {
            let both = [&text, &result.text].map(|text| trace(text, Some(word)));
            for _ in 0..8 {
                let input: Vec<_> = (0..words).map(|_| random_word(&mut random)).collect();
                let run =
                    |entry: &Entry| interpret(&entry.subject, word, &input).map_err(|error| error.message.clone());
                assert_eq!(run(&both[0]), run(&both[1]), "seed {seed} under {word:?}");
            }
        }
    }
    assert!(searches_that_gained >= count / 8, "{searches_that_gained}");
}

#[test]
fn the_checker_accepts_only_what_its_laws_prove() {
    let is_proved = |original: &str, result: &str, word: Word| {
        let [original, result] = [original, result].map(|text| trace(text, Some(word)));
        match prove_equal(&original.subject, &result.subject, Some(word)) {
            Ok(()) => true,
            Err(error) if error.cause == Cause::Mismatch => false,
            Err(error) => panic!("{error}"),
        }
    };
    let products = "1,2,3; mul 4,1,2; mul 5,1,3; sub 6,4,5; 6";
    assert!(is_proved(products, "3,2,1; mul 1,3,1; copy 4,2; mul 2,3,4; sub 1,2,1; 1", Word::F32));
    let two_live_values_in_one_cell = "1,2,3; mul 1,1,2; mul 3,1,3; sub 1,1,3; 1";
    assert!(!is_proved(products, two_live_values_in_one_cell, Word::I32));

    let sum = "1,2,3; add 4,1,2; add 4,4,3; 4";
    let regrouped = "1,2,3; add 2,3,2; add 1,2,1; 1";
    assert!(is_proved(sum, regrouped, Word::I8) && !is_proved(sum, regrouped, Word::F32));
    let plus_zero = "1; set 2,0; add 1,1,2; 1";
    assert!(is_proved(plus_zero, "1; 1", Word::I32) && !is_proved(plus_zero, "1; 1", Word::F32));

    for (original, result) in [
        (sum, "1,2,3; add 1,1,2; add 1,1,2; 1"),
        (sum, "1,2,3; add 1,1,2; xor 1,1,3; 1"),
        ("1,2; sub 1,1,2; 1", "1,2; sub 1,2,1; 1"),
        ("1,2; cmp 1,1,2,lt; 1", "1,2; cmp 1,1,2,le; 1"),
        ("1,2; 1,2", "1,2; 2,1"),
        ("1,2; div 3,1,2; 1", "1,2; 1"),
        ("1; set 2,0; and 1,1,2; 1", "1; 1"),
        ("recv 1; skip 1; send 1", "skip 1; recv 1; send 1"),
        ("recv 1; recv 2; send 1", "recv 1; recv 1; send 1"),
    ] {
        assert!(!is_proved(original, result, Word::I32), "{result}");
    }
}

#[test]
fn what_the_checker_accepts_of_damaged_results_still_gives_the_same_bits() {
    let mut rejected = 0;
    for seed in 0..300 {
        let mut random = Pcg64::seed_from_u64(seed);
        let (text, words) = random_trace(&mut random);
        let word = Word::ALL[seed as usize % 3];
        let original = trace(&text, Some(word));
        let result = optimised(&original, steps(0)).text;
        let mut lines: Vec<_> = result.lines().map(str::to_owned).collect();
        let at = random.random_range(0..lines.len());
        let Some((opcode, operands)) = lines[at].split_once(' ') else { continue };
        let Some((_, sources)) = operands.split_once(',') else { continue };
        lines[at] = format!("{opcode} {},{sources}", random.random_range(1..5));
        let terms = Terms { word: Some(word), ..Terms::default() };
        let Ok(damaged) = Entry::from_text("damaged.ir", &lines.join("\n"), terms) else { continue };
        if prove_equal(&original.subject, &damaged.subject, Some(word)).is_err() {
            rejected += 1;
            continue;
        }
        let input: Vec<_> = (0..words).map(|_| random.random()).collect();
        let [wanted, given] = [&original, &damaged].map(|entry| interpret(&entry.subject, word, &input).ok());
        assert_eq!(wanted, given, "seed {seed}");
    }
    assert!(rejected > 50, "{rejected}");
}

#[test]
fn dead_and_repeated_work_goes() {
    let text = "9,8; mul 7,9,8; not 6,9; mul 5,9,8; set 4,0; xor 5,5,4; sub 3,7,5; 3";
    assert_eq!(optimised(&trace(text, None), steps(0)).text, "1,2\nmul 1,1,2\nsub 1,1,1\n1\n");
}

#[test]
fn steps_and_a_seed_give_one_trace_on_any_number_of_cores() {
    let entry = naive(3);
    let on_cores = |cores, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap();
        pool.install(|| optimised(&entry, Options { seed, chains: None, ..steps(20_000) }).text)
    };
    assert_eq!(on_cores(1, 5), on_cores(3, 5));
    assert_ne!(on_cores(1, 5), on_cores(1, 6));
}

#[test]
fn a_cancelled_search_gives_the_best_so_far() {
    let entry = naive(4);
    let progress = Progress::default();
    let options = Options { budget: Budget::Time(Duration::from_secs(3600)), chains: Some(1), ..Options::default() };
    let result = std::thread::scope(|scope| {
        let worker = scope.spawn(|| optimise(&entry, &options, &progress));
        while progress.done.load(Relaxed) == 0 && !worker.is_finished() {
            std::thread::sleep(Duration::from_millis(1));
        }
        progress.cancel();
        worker.join().unwrap().unwrap()
    });
    assert!(result.steps > 0 && result.score.energy() <= result.placed_energy);
}

#[test]
fn a_product_is_written_as_its_published_judge_takes_it() {
    let folder = Folder::new();
    let sums = "for i in 0..4 { for k in 0..4 { C[i] += A[i, k] * B[k] } }";
    let buffers = "mem A[4, 4]\nmem B[4, 4]\nmem C[4, 4] = 0";
    folder.write("zeros.rung", &format!("task matmul\nword i32\n{buffers}\nrecv A, B\n{sums}\nsend C"));
    let (status, report) = folder.json("optimize zeros.rung --steps 200000 --chains 1 -o out.ir");
    assert!(status == 0 && report["rewrites"].as_array().unwrap().len() == 2, "{report}");
    let (_, verdict) = folder.json("judge out.ir --task matmul");
    assert!(verdict["published"] == "accepted" && verdict["energy"] == report["energy"], "{verdict}");
    assert!(report["energy"].as_str().unwrap().parse::<u64>().unwrap() < 723, "{report}");
}

#[test]
fn what_it_cannot_take_is_refused_and_nothing_is_written() {
    let folder = Folder::new();
    folder.write("raw.ir", "1\nset 2,0x3f800000\nadd 1,1,2\n1\n");
    folder.write("large.ir", "1\nset 2,4294967295\nadd 1,1,2\n1\n");
    folder.write("tiled.rung", "on (0, 0) { mem x; recv x; send x }");
    folder.write("mode.rung", "word i32\nmem x\ninput x\nmode x { 0 { x = 1 } 1 { x = 2 } }\noutput x");
    for (arguments, words) in [
        ("raw.ir -o out.ir", "what arithmetic"),
        ("large.ir -o out.ir", "what arithmetic"),
        ("tiled.rung -o out.ir", "tiled program"),
        ("mode.rung -o out.ir", "no single trace"),
        ("naive.rung -p n=1000 -o out.ir", "at most 4194304"),
        ("naive.rung -o naive.rung", "would destroy it"),
        ("naive.rung --seconds 3600 -o missing/out.ir", "cannot write"),
    ] {
        let (status, json) = folder.json(&format!("optimise {arguments}"));
        assert!(status != 0 && json["error"]["message"].as_str().unwrap().contains(words), "{json}");
        assert!(!folder.path("out.ir").exists());
    }
    assert_eq!(folder.json("optimise raw.ir --word f32 --seconds 0 -o out.ir").0, 0);
    assert!(folder.read("out.ir").contains("0x3f800000"));
}

#[test]
fn no_published_trace_gets_dearer_and_three_beat_a_plain_allocator() {
    let Some(folder) = common::shared("published/traces") else { return };
    let plain = [
        ("matmul/outer_product_4x4.ir", 723),
        ("matmul/sa_cache_16x16.ir", 69_656),
        ("matmul/weighted_lifetime_copyelim_66707.raw.ir", 66_879),
    ];
    let open = |path| Entry::open(path, Terms::default()).unwrap();
    for (name, allocated) in plain {
        assert!(optimised(&open(folder.join(name)), steps(100_000)).score.energy() < allocated.into(), "{name}");
    }
    for task in ["matmul", "sparse-parity", "symmetry"] {
        for file in folder.join(task).read_dir().unwrap().map(Result::unwrap) {
            let result = optimised(&open(file.path()), steps(0));
            assert!(result.score.energy() <= result.start.energy(), "{file:?}");
        }
    }
}
