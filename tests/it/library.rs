//! `Entry`'s own methods, beyond the examples at the head of src/lib.rs.

use rung::{Cause, Entry, Terms, Word};

fn doubling(word: &str) -> Entry {
    let text = format!("word {word}; mem x[2]; input x; x += x; output x");
    Entry::from_text("double.rung", &text, Terms::default()).unwrap()
}

#[test]
fn a_run_takes_the_rust_type_of_the_word_and_no_other() {
    assert_eq!(doubling("i8").run::<i8>(&[-3, 100]).unwrap(), [-6, -56]);
    assert_eq!(doubling("i32").run(&[-3, 100]).unwrap(), [-6, 200]);
    assert_eq!(doubling("f32").run::<f32>(&[-0.25, 100.0]).unwrap(), [-0.5, 200.0]);
    assert_eq!(doubling("f32").run(&[1, 2]).unwrap_err().cause, Cause::Usage);
    assert_eq!(doubling("i32").run(&[1]).unwrap_err().cause, Cause::Usage);
}

#[test]
fn a_trace_runs_only_once_its_constants_have_a_word() {
    let trace = |word| Entry::from_text("triple.ir", "1; set 2,3; mul 1,1,2; 1", Terms { word, ..Terms::default() });
    assert_eq!(trace(Some(Word::F32)).unwrap().run::<f32>(&[0.5]).unwrap(), [1.5]);
    assert_eq!(trace(None).unwrap().run::<f32>(&[0.5]).unwrap_err().cause, Cause::Usage);
}

#[test]
fn an_entry_is_scored_on_the_machine_of_its_task() {
    let entry = Entry::open(crate::common::repository("schedules/mnist/small.yaml"), Terms::default()).unwrap();
    assert_eq!(entry.score().unwrap().model, rung::Model::Grid);
}
