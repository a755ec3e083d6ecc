//! The entries that are traces from `rung optimise`: their costs, their verdicts, and where they came from.

use crate::common::{repository, rung_json};
use rung::internal::figures::grouped;
use rung::optimise::{Budget, Options, optimise};
use rung::{Entry, Progress, Terms};
use serde_json::Value;

/// Each manifest, with the published record.
const ENTRIES: [(&str, u64); 7] = [
    ("matmul/best-4", 667),
    ("matmul/best-16", 63_290),
    ("sparse/live-20", 86_753),
    ("sparse/live-40", 141_218),
    ("sparse/live-60", 149_665),
    ("sparse/live-80", 182_744),
    ("sparse/live-100", 382_794),
];

fn open(name: &str) -> Entry {
    Entry::open(repository(&format!("schedules/{name}.yaml")), Terms::default()).unwrap()
}

fn judged(name: &str, options: &[&str]) -> Value {
    let (status, verdict) = rung_json(&[&["judge", &format!("schedules/{name}.yaml")], options].concat());
    assert!(status == 0 && verdict["published"] == "accepted", "{name} {options:?}: {verdict}");
    verdict
}

#[test]
fn each_passes_at_the_cost_that_the_page_states() {
    let page = std::fs::read_to_string(repository("docs/entries.md")).unwrap();
    for (name, record) in ENTRIES {
        let energy: u64 = judged(name, &[])["energy"].as_str().unwrap().parse().unwrap();
        assert!(energy <= record, "{name}");
        let row = format!("| `{name}.yaml` | **{}** | {} |", grouped(energy), grouped(record));
        assert!(page.contains(&row), "docs/entries.md lacks {row}");
    }
}

/// `RUNG_SUITES=20` tries that many further keys.
#[test]
fn the_sparse_entries_meet_their_bands_on_the_published_suites() {
    let further = std::env::var("RUNG_SUITES").map_or(0, |count| count.parse().unwrap());
    let keys = (1..=further).map(|number: u32| format!("key-{number}"));
    for key in keys.chain(["mask-dev".to_owned()]) {
        for (name, _) in ENTRIES.iter().filter(|(name, _)| name.starts_with("sparse")) {
            assert_eq!(judged(name, &["--suite", &key])["passed"], true);
        }
    }
}

/// The search takes too long to repeat here. But it changes no output, so the schedule must give what the trace does.
#[test]
fn each_sparse_trace_is_the_schedule_that_its_command_names() {
    for (name, _) in ENTRIES.iter().filter(|(name, _)| name.starts_with("sparse")) {
        let entry = open(name);
        let command = entry.description().unwrap();
        let settings = command.split(' ').filter_map(|word| word.split_once('='));
        let terms = settings.fold(Terms::default(), |terms, (name, value)| terms.with(name, value));
        let schedule = Entry::open(repository("schedules/sparse/live.rung"), terms).unwrap();
        rung::optimise::prove_equal(&schedule.subject, &entry.subject, schedule.subject.word()).unwrap();
    }
}

#[test]
fn a_short_search_takes_the_tiles_most_of_the_way() {
    let tiles = Entry::open(repository("schedules/matmul/tiles.rung"), Terms::default()).unwrap();
    let options = Options { budget: Budget::Steps(1_500_000), chains: Some(1), ..Options::default() };
    let energy = optimise(&tiles, &options, &Progress::default()).unwrap().score.energy();
    assert!(energy < 64_500.into(), "{energy}");
}
