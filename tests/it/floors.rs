//! The floors, the classes that they hold for, and the entries that approach them.

use crate::common::{read_tsv, repository, rung_json, shared};
use crate::tasks::{judged, terms};
use rung::Stream;
use rung::floor::{self, Class, Floor};
use rung::internal::lang::Op;
use rung::internal::lang::source::Span;
use rung::internal::{Observer, Step};
use rung::judge::{Entry, Terms};
use rung::score::profile;
use rung::{IBig, Model, Settings};
use std::collections::BTreeSet;

const MULTILEVEL: &str = "schedules/matmul/multilevel.rung";

fn open(path: &str, settings: &[(&str, i64)]) -> Entry {
    let settings = settings.iter().fold(Settings::default(), |all, (name, value)| all.with(name, value));
    Entry::open(repository(path), Terms { settings, ..Terms::default() }).unwrap()
}

fn example(name: &str, settings: &[(&str, i64)]) -> Entry {
    open(&format!("schedules/examples/{name}.rung"), settings)
}

fn energy_and_floor(entry: &Entry) -> (IBig, Option<Floor>) {
    let score = rung::score(&entry.subject, Model::Dally).unwrap();
    (score.energy(), floor::of(entry, &score))
}

fn class(entry: &Entry) -> Option<Class> {
    energy_and_floor(entry).1.map(|floor| floor.class)
}

fn compulsory(inputs: u64, outputs: u64) -> Option<Class> {
    Some(Class::Compulsory { inputs, outputs })
}

fn assert_above_the_bound_at_every_radius(entry: &Entry) {
    let (energy, floor) = energy_and_floor(entry);
    let Floor { class, energy: least } = floor.unwrap();
    let gaps = class.gaps(&entry.subject).unwrap();
    assert!(gaps.iter().all(|gap| gap.reads >= gap.bound), "{}", entry.name());
    assert_eq!(gaps.iter().map(|gap| &gap.reads).sum::<IBig>(), energy, "{}", entry.name());
    assert_eq!(gaps.iter().map(|gap| &gap.bound).sum::<IBig>(), least, "{}", entry.name());
}

#[test]
fn the_floors_of_a_product_have_their_known_values() {
    let known: [(i64, u64, u64); 4] = [
        (4, 187, 480),
        (16, 10_837, 42_643),
        (256, 42_918_447, 268_271_554),
        (8192, 1_403_234_042_015, 12_603_818_797_278),
    ];
    for (n, any, classical) in known {
        let floor = |name| energy_and_floor(&example(name, &[("n", n)])).1.unwrap().energy;
        assert_eq!(floor("strassen"), any.into(), "n = {n}");
        assert_eq!(["naive", "panel", "halving"].map(floor), [classical; 3].map(IBig::from), "n = {n}");
    }
}

#[test]
fn every_published_product_lies_above_the_bound_at_every_radius() {
    let Some(folder) = shared("published/traces") else { return };
    let mut rows = read_tsv(&folder.join("expected.tsv"));
    rows.retain(|row| row["problem"].starts_with("matmul"));
    assert_eq!(rows.len(), 21);
    for row in rows {
        let entry = Entry::open(folder.join(&row["file"]), Terms::default()).unwrap();
        let n = row["outputs"].parse::<u64>().unwrap().isqrt();
        assert_eq!(class(&entry), Some(Class::Classical { n }), "{}", row["file"]);
        assert_above_the_bound_at_every_radius(&entry);
    }
}

#[test]
fn schedules_lie_above_the_bound_at_every_radius() {
    for name in ["naive", "panel", "halving", "strassen", "fft", "bitonic"] {
        for n in [2, 64, 2048] {
            assert_above_the_bound_at_every_radius(&example(name, &[("n", n)]));
        }
    }
    for n in [1, 7, 100, 8192] {
        assert_above_the_bound_at_every_radius(&open(MULTILEVEL, &[("n", n)]));
    }
}

#[test]
fn the_class_comes_from_the_program() {
    let naive = std::fs::read_to_string(repository("schedules/examples/naive.rung")).unwrap();
    let of_one_size = Entry::from_text("fixed.rung", &naive.replace("param n = 16", "let n = 1024"), Terms::default());
    assert_eq!(class(&of_one_size.unwrap()), compulsory(2 << 20, 1 << 20));
    // The small instances of this one are classical, but it has too few multiplications.
    assert_eq!(class(&example("strassen", &[("n", 1024), ("leaf", 512)])), compulsory(2 << 20, 1 << 20));
    assert_eq!(class(&example("strassen", &[("n", 1024), ("leaf", 1024)])), Some(Class::Classical { n: 1024 }));
    assert_eq!(class(&example("fft", &[("n", 1 << 20)])), compulsory(3 << 20, 2 << 20));
    assert_eq!(class(&example("bitonic", &[("n", 1 << 20)])), compulsory(1 << 20, 1 << 20));
    // Only the lower triangle is new, less its first cell.
    assert_eq!(class(&example("ldl", &[("n", 60)])), compulsory(3600, 60 * 61 / 2 - 1));
    assert_eq!(class(&example("blur", &[])), None);
    assert_eq!(class(&open("schedules/sparse/parity.rung", &[])), None);

    let product = |body: &str| {
        let text = format!(
            "word i32\nparam side = 512\nrequire side % 7 == 1\nmem A[side, side]; mem B[side, side]; mem C[side, side]\n\
             input A, B\nC = 0\nfor i in 0..side {{ for j in 0..side {{ for k in 0..side {{ {body} }} }} }}\noutput C"
        );
        class(&Entry::from_text("product.rung", &text, Terms::default()).unwrap())
    };
    assert_eq!(product("C[i, j] += B[k, j] * A[i, k]"), Some(Class::Classical { n: 512 }));
    for other in ["C[i, j] += A[i, k] * B[j, k]", "C[j, i] += A[i, k] * B[k, j]", "C[i, j] -= A[i, k] * B[k, j]"] {
        assert_eq!(product(other), compulsory(2 << 18, 1 << 18), "{other}");
    }
    assert_eq!(product("C[i, j] += A[i, 0] * B[0, j]"), compulsory(2 << 9, 1 << 18));
}

#[test]
fn a_floor_counts_what_is_read_at_the_scored_size() {
    let (cheaper, _) = energy_and_floor(&open("tests/cases/floor_band.rung", &[("fast", 1)]));
    let floor = energy_and_floor(&open("tests/cases/floor_band.rung", &[])).1.unwrap();
    assert!(cheaper == 5_454_973_860u64.into() && floor.energy <= cheaper);
    assert_eq!(Some(floor.class), compulsory(17 * 4096 - 8 * 9 + 4096, 4096));
    for n in [1 << 4, 1 << 16, 1 << 20, 1 << 39] {
        assert_eq!(class(&open("tests/cases/prefix_sum.rung", &[("n", n)])), compulsory(n as u64, n as u64 - 1));
    }
    let of = |body: &str| {
        let text = format!("let n = 8192\nmem A[n, n]; mem s = 0\ninput A\n{body}\noutput s");
        class(&Entry::from_text("sum.rung", &text, Terms::default()).unwrap())
    };
    assert_eq!(of("for i in 0..n { for j in 0..i + 1 { s += A[i, j] } }"), compulsory(4096 * 8193, 1));
    assert_eq!(of("for r in 0..n { for i in 0..n { s += A[i, i] } }"), compulsory(8192, 1));
    assert_eq!(of("for i in 0..n { for j in 0..n by 2 { s += A[i, j] } }"), compulsory(4096 * 8192, 1));
}

/// The cells of the compulsory class, counted one step at a time.
#[derive(Default)]
struct Cells {
    placed: BTreeSet<u64>,
    read: BTreeSet<u64>,
    written: BTreeSet<u64>,
    delivered: BTreeSet<u64>,
}

impl Observer for Cells {
    fn step(&mut self, step: &Step) -> rung::Result<()> {
        let Cells { placed, read, written, delivered } = self;
        if step.op == Op::Output { delivered } else { read }.extend(step.sources());
        if step.op == Op::Input { placed } else { written }.extend(step.op.writes().then_some(step.target));
        Ok(())
    }

    fn skip(&mut self, _: u64, _: Span) -> rung::Result<()> {
        Ok(())
    }
}

#[test]
fn the_count_of_cells_is_exact_on_random_schedules() {
    let mut compared = 0;
    for seed in 0..400 {
        let text = crate::generator::schedule(seed, Default::default());
        let Ok(entry) = Entry::from_text("random.rung", &text, Terms::default()) else { continue };
        let mut counter = Cells::default();
        // Pinned buffers may share cells that this count takes for one, and a mode has no single trace.
        if text.contains(" at ") || entry.subject.expand(&mut counter).is_err() {
            continue;
        }
        let Cells { placed, read, written, delivered } = counter;
        let is_read = |cell: &&u64| read.contains(cell) || (delivered.contains(cell) && !written.contains(cell));
        let expected = compulsory(placed.iter().filter(is_read).count() as u64, (&delivered & &written).len() as u64);
        assert_eq!(floor::compulsory_class(&entry.subject).ok(), expected, "seed {seed}:\n{text}");
        compared += usize::from(!placed.is_empty());
    }
    assert!(compared > 50, "{compared}");
}

#[test]
fn a_missing_floor_has_a_reason() {
    let reasons = [
        ("schedules/examples/naive.rung --model tape", "only for dally"),
        ("schedules/sparse/parity.rung", "a learner"),
        ("schedules/examples/blur.rung", "no resident input"),
    ];
    for (arguments, reason) in reasons {
        let arguments: Vec<_> = ["score"].into_iter().chain(arguments.split(' ')).collect();
        let (_, json) = rung_json(&arguments);
        assert!(json["floor"].is_null() && json["no_floor"].as_str().unwrap().contains(reason), "{json}");
        assert!(crate::common::printed(crate::common::rung().args(arguments)).contains(reason));
    }
}

#[test]
fn unused_inputs_and_repeated_results_are_not_counted() {
    let text = "mem x[9]; mem y[3]; input x\ny[0] = x[0] + x[1]; y[1] = y[0]; y[2] = x[2]; x[3] *= x[4]\noutput y";
    assert_eq!(class(&Entry::from_text("some.rung", text, Terms::default()).unwrap()), compulsory(3, 1));
}

#[test]
fn a_profile_sums_to_the_score_on_every_machine() {
    let sizes = [("ldl", "n", 300), ("partial_maps", "n", 1 << 14), ("placement", "rows", 3000), ("blur", "side", 200)];
    for ((name, size, value), model) in sizes.into_iter().flat_map(|case| Model::ALL.map(|model| (case, model))) {
        let subject = example(name, &[(size, value)]).into_subject();
        let score = rung::score(&subject, model).unwrap();
        let bands = profile(&subject, model).unwrap();
        let in_memory: IBig = bands.iter().map(|band| &band.energy).sum();
        assert_eq!(in_memory + &score.tape_in.energy + &score.tape_out.energy, score.energy(), "{name} on {model:?}");
    }
}

#[test]
fn the_multilevel_product_stays_near_the_floor() {
    for n in (4..=16).map(|power| 1 << power).chain([100, 1000, 10_000]) {
        let (energy, floor) = energy_and_floor(&open(MULTILEVEL, &[("n", n)]));
        let floor = floor.unwrap();
        assert_eq!(floor.class, Class::Classical { n: n as u64 });
        assert!(&energy * 100 <= floor.energy * 169, "n = {n}");
        assert!(n != 8192 || energy <= 20_790_000_000_000u64.into());
    }
}

#[test]
fn the_multilevel_product_is_correct_at_any_size() {
    for n in [1, 2, 3, 13, 27, 45, 100, 1024] {
        let verdict = judged(Entry::open(repository(MULTILEVEL), terms("matmul", &[("n", n)])));
        assert!(verdict.passed(), "n = {n}: {:?}", verdict.failure);
    }
    // Every level, each with ragged pieces, at a size that can be proved.
    let spans: Vec<_> = (1..=12).map(|level| (format!("span{level}"), 2 + level)).collect();
    let mut settings: Vec<_> = spans.iter().map(|(name, span)| (name.as_str(), *span)).collect();
    settings.extend([("n", 29), ("levels", 13)]);
    assert!(judged(Entry::open(repository(MULTILEVEL), terms("matmul", &settings))).passed());
}

#[test]
fn the_entries_pass_and_show_their_floors() {
    let products = ["matmul/naive", "matmul/panel", "matmul/multilevel"].map(|name| (name, "classical"));
    let others = ["matmul/strassen", "fft/radix2", "sort/bitonic"].map(|name| (name, "compulsory"));
    for (name, class) in products.into_iter().chain(others) {
        let file = format!("schedules/{name}.yaml");
        let [(status, judged), (_, scored)] =
            ["judge", "score"].map(|command| rung_json(&[command, &file, "-p", "n=32"]));
        assert!(status == 0 && judged["floor_class"] == class, "{judged}");
        assert!(judged["floor"].is_string() && judged["floor"] == scored["floor"], "{scored}");
    }
    let (_, json) = rung_json(&["score", "schedules/examples/naive.rung", "-p", "n=4", "--gap"]);
    assert!(json["floor"] == "480" && json["gap"][0]["reads"] == "240" && json["gap"][0]["bound"] == "240", "{json}");
    assert!(rung_json(&["score", "schedules/examples/naive.rung", "--model", "tape"]).1["floor"].is_null());
    assert_eq!(rung_json(&["score", "schedules/examples/naive.rung", "--model", "grid"]).1["floor_class"], "ports");
    assert_eq!(rung_json(&["score", "schedules/examples/blur.rung", "--gap"]).0, 1);
}
