//! The example schedules against scores that were counted by brute force or by hand.

use crate::common::{read_tsv, shared};
use rung::{Model, Settings, Source};

#[test]
fn every_listed_score_is_exact_on_all_three_machines() {
    let Some(folder) = shared("examples") else { return };
    let rows = read_tsv(&folder.join("expected.tsv"));
    assert_eq!(rows.len(), 27);
    for row in rows {
        let assignments = row["params"].split(' ').filter_map(|assignment| assignment.split_once('='));
        let settings = assignments.fold(Settings::default(), |settings, (name, value)| settings.with(name, value));
        let subject = Source::open(&folder.join(&row["file"])).unwrap().load(&settings, None).unwrap();
        let score = |model| rung::score(&subject, model).unwrap();
        let mut found =
            vec![("instructions", score(Model::Dally).instructions()), ("dally_energy", score(Model::Dally).energy())];
        if row["grid_cycles"] != "-" {
            let grid = score(Model::Grid).cost();
            found.extend([
                ("tape_energy_fj", score(Model::Tape).energy()),
                ("grid_energy_fj", grid.energy),
                ("grid_cycles", grid.time),
            ]);
        }
        for (column, value) in found {
            assert_eq!(value.to_string(), row[column], "{column} of {} at {}", row["file"], row["params"]);
        }
    }
}

#[test]
fn strassen_at_8192_is_thirteen_copies_of_its_procedure() {
    let source = Source::open(&crate::common::repository("schedules/examples/strassen.rung")).unwrap();
    let subject = source.load(&Settings::default().with("n", 8192), None).unwrap();
    let program = subject.program().unwrap();
    let products = || program.each_proc().filter(|(_, proc)| &*proc.name == "product");
    assert_eq!((products().filter(|(id, proc)| proc.original == *id).count(), products().count()), (13, 169));
}
