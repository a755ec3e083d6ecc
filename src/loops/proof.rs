//! Whether the published scorer's proof of initialisation fits its budget.
//!
//! That proof visits nodes in order until every word is written. It runs a loop once if no address follows its
//! variable, and gives up after `2 × words + 100,000` visits.

use super::rewrite::{Flat, Item};
use rung_lang::affine::Var;

pub fn is_affordable(flat: &Flat) -> bool {
    let words: i64 = flat.regions().map(|(_, words)| words).sum();
    let mut proof =
        Proof { flat, written: vec![0; words as usize / 64 + 1], unwritten: words, visits_left: 2 * words + 100_000 };
    proof.visit(&flat.body, &mut Vec::new());
    proof.visits_left >= 0
}

struct Proof<'a> {
    flat: &'a Flat,
    written: Vec<u64>,
    unwritten: i64,
    visits_left: i64,
}

impl Proof<'_> {
    /// Returns false once the proof has ended, either way.
    fn visit(&mut self, items: &[Item], counters: &mut Vec<i64>) -> bool {
        items.iter().all(|item| {
            self.visits_left -= 1;
            match item {
                Item::Loop { count, body } => {
                    let trips = if follows(body, Var(counters.len() as u32)) { *count } else { 1 };
                    (0..trips).all(|counter| {
                        counters.push(counter);
                        let goes_on = self.visit(body, counters);
                        counters.pop();
                        goes_on
                    });
                }
                Item::Instruction { op, cells, .. } => {
                    if let Some(target) = cells.get(op.reads()) {
                        let before: i64 = self.flat.words[..target.region as usize].iter().sum();
                        let word = (before + target.offset.evaluate(counters)) as usize;
                        self.unwritten -= i64::from(self.written[word / 64] >> (word % 64) & 1 == 0);
                        self.written[word / 64] |= 1 << (word % 64);
                    }
                }
            }
            self.unwritten > 0 && self.visits_left >= 0
        })
    }
}

fn follows(items: &[Item], counter: Var) -> bool {
    items.iter().any(|item| match item {
        Item::Loop { body, .. } => follows(body, counter),
        Item::Instruction { cells, .. } => cells.iter().any(|cell| cell.offset.coefficient(counter) != 0),
    })
}
