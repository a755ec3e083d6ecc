//! Finds the network of comparators that a program computes, if it computes one, by running it on symbols.
//!
//! A comparator may be written with `select`, a `mode`, integer sums or XORs. Padding counts if it is the least or the
//! greatest key of the word.

use super::keys;
use super::pair::{Basis, Key, PairValue, Wire};
use crate::formats::subject::Subject;
use crate::steps::{AddressMap, Observer, Preview, Step, Stream};
use rung_lang::source::Span;
use rung_lang::{Cause, Diagnostic, Op, Result, Word};
use rustc_hash::FxHashMap;

/// The least key of the word and the greatest, with which a network may be padded.
const LEAST: Wire = Wire::MAX - 1;
const GREATEST: Wire = Wire::MAX;

/// The first wires are the inputs. Each comparator then makes two: the lesser of its pair, and the greater.
pub struct Network {
    pub inputs: usize,
    pub comparators: Vec<[Wire; 2]>,
    pub outputs: Vec<Wire>,
}

/// What is known of whether a network sorts.
pub enum Conclusion {
    Sorts,
    /// An input of zeros and ones that it does not sort.
    Fails(Vec<bool>),
    /// No fault was found, and no proof.
    Open,
}

impl Network {
    /// The wires that a comparator makes.
    pub fn results(&self, comparator: usize) -> [Wire; 2] {
        let lesser = (self.inputs + 2 * comparator) as Wire;
        [lesser, lesser + 1]
    }

    pub fn wires(&self) -> usize {
        self.inputs + 2 * self.comparators.len()
    }
}

/// None unless every output is a wire of a network, and no run can stop. The program gives as many words as it takes.
pub fn extract(subject: &Subject, word: Word, inputs: usize) -> Option<Network> {
    let mut extraction = Extraction {
        word,
        network: Network { inputs, comparators: Vec::new(), outputs: Vec::new() },
        known: FxHashMap::default(),
        cells: AddressMap::default(),
        taken: 0,
        steps_to_ignore: 0,
    };
    subject.expand(&mut extraction).ok()?;
    Some(extraction.network)
}

struct Extraction {
    word: Word,
    network: Network,
    /// The comparator of each pair of wires.
    known: FxHashMap<[Wire; 2], usize>,
    cells: AddressMap<PairValue>,
    taken: u64,
    /// Those of a mode's arm, whose effect is already in the cells.
    steps_to_ignore: usize,
}

fn not_a_network() -> Diagnostic {
    Cause::Unsupported.error("this is no network of comparators")
}

impl Observer for Extraction {
    fn step(&mut self, step: &Step) -> Result<()> {
        if self.steps_to_ignore > 0 {
            self.steps_to_ignore -= 1;
            return Ok(());
        }
        let mut operands = [PairValue::default(); 3];
        for (operand, address) in operands.iter_mut().zip(step.sources()) {
            *operand = *self.cells.at(*address);
        }
        let [least, greatest] = keys::ends(self.word);
        *self.cells.at(step.target) = match step.op {
            Op::Send | Op::Output => {
                let wire = self.wire_of(&operands[0]).filter(|wire| *wire < LEAST).ok_or_else(not_a_network)?;
                self.network.outputs.push(wire);
                return Ok(());
            }
            Op::Recv | Op::Input => {
                self.taken += 1;
                PairValue::wire(self.taken as Wire - 1)
            }
            Op::Set if step.cell == least => PairValue::wire(LEAST),
            Op::Set if step.cell == greatest => PairValue::wire(GREATEST),
            Op::Set => PairValue::constant(step.cell),
            Op::Copy => operands[0],
            Op::Div if self.word != Word::F32 && !operands[1].is_always(|divisor| divisor != 0) => {
                return Err(not_a_network());
            }
            op => self.compute(op, &mut operands[..op.reads()]),
        };
        Ok(())
    }

    fn skip(&mut self, words: u64, _: Span) -> Result<()> {
        self.taken += words;
        Ok(())
    }

    /// A mode of two arms is a `select` for each cell that either writes.
    fn choose(&mut self, selector: u64, arms: usize, preview: Preview) -> Result<usize> {
        let choice = *self.cells.at(selector);
        if arms != 2 || !choice.is_always(|arm| arm < 2) {
            return Err(not_a_network());
        }
        let mut recorded = [Arm::default(), Arm::default()];
        for (number, arm) in recorded.iter_mut().enumerate() {
            preview(number, arm)?;
        }
        let targets: Vec<_> = recorded.iter().flat_map(|arm| &arm.0).map(|step| step.target).collect();
        let if_zero = self.try_arm(&recorded[0], &targets)?;
        let if_one = self.try_arm(&recorded[1], &targets)?;
        for (at, target) in targets.iter().enumerate() {
            *self.cells.at(*target) = self.compute(Op::Select, &mut [choice, if_one[at], if_zero[at]]);
        }
        self.steps_to_ignore = recorded[0].0.len();
        Ok(0)
    }
}

impl Extraction {
    /// What some cells would hold after an arm. They include all that it writes, and are left as they were.
    fn try_arm(&mut self, arm: &Arm, cells: &[u64]) -> Result<Vec<PairValue>> {
        let before: Vec<_> = cells.iter().map(|cell| *self.cells.at(*cell)).collect();
        for step in &arm.0 {
            self.step(step)?;
        }
        let after = cells.iter().map(|cell| *self.cells.at(*cell)).collect();
        for (cell, value) in cells.iter().zip(before) {
            *self.cells.at(*cell) = value;
        }
        Ok(after)
    }

    /// The lesser or greater of two wires becomes a wire itself only once it meets a third.
    fn compute(&mut self, op: Op, operands: &mut [PairValue]) -> PairValue {
        if common_basis(operands).is_none() {
            let is_test = |operand: &&PairValue| matches!(operand.basis, Basis::Two(..)) && operand.as_key().is_none();
            let kept = operands.iter().find(is_test).map(|operand| operand.basis);
            for operand in operands.iter_mut().filter(|operand| Some(operand.basis) != kept) {
                if let Some(wire) = self.wire_of(operand) {
                    *operand = PairValue::wire(wire);
                }
            }
        }
        match common_basis(operands) {
            Some(basis) => PairValue::compute(self.word, op, basis, operands),
            None => PairValue::default(),
        }
    }

    fn wire_of(&mut self, value: &PairValue) -> Option<Wire> {
        Some(match value.as_key()? {
            Key::Wire(wire) => wire,
            Key::Lesser(a, b) => self.ordered([a, b])[0],
            Key::Greater(a, b) => self.ordered([a, b])[1],
        })
    }

    fn ordered(&mut self, pair: [Wire; 2]) -> [Wire; 2] {
        match pair {
            [_, GREATEST] => pair,
            [other, LEAST] => [LEAST, other],
            _ => {
                let comparators = &mut self.network.comparators;
                let comparator = *self.known.entry(pair).or_insert_with(|| {
                    comparators.push(pair);
                    comparators.len() - 1
                });
                self.network.results(comparator)
            }
        }
    }
}

fn common_basis(operands: &[PairValue]) -> Option<Basis> {
    operands.iter().try_fold(Basis::None, |basis, operand| basis.with(operand.basis))
}

/// The steps of an arm that has no tape and no further mode.
#[derive(Default)]
struct Arm(Vec<Step>);

impl Observer for Arm {
    fn step(&mut self, step: &Step) -> Result<()> {
        if matches!(step.op, Op::Recv | Op::Send) {
            return Err(not_a_network());
        }
        self.0.push(*step);
        Ok(())
    }

    fn skip(&mut self, _: u64, _: Span) -> Result<()> {
        Err(not_a_network())
    }
}
