//! Proves that two programs give the same words, by running both on symbols.
//!
//! Each cell holds a term: an input word, a constant, or an opcode applied to earlier terms. A `copy` moves a term, and
//! any other instruction makes one. So a value that was overwritten while still needed shows as a wrong term. The
//! programs are equal if they use the tapes alike, give equal terms, and divide integers by the same terms.
//!
//! Terms are compared up to these laws, each of which holds bit for bit:
//!
//! - `and`, `or`, `xor` and integer `add` are associative and commutative. A chain of one of them, whose partial results
//!   are used nowhere else, counts as the bag of its operands.
//! - `x | 0`, `x ^ 0`, `x & ~0` and integer `x + 0` are `x`, and `x & 0` is 0.
//! - A computation that is repeated gives the same word.
//!
//! It is sound, and not complete: it may fail to prove programs equal that are.

use crate::formats::subject::Subject;
use crate::steps::{AddressMap, Observer, Step, Stream};
use rung_lang::source::Span;
use rung_lang::{Cause, Op, Result, Word};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// Fails with the cause `Mismatch` unless it can show that `result` gives what `original` does, on every input.
pub fn prove_equal(original: &Subject, result: &Subject, word: Option<Word>) -> Result<()> {
    let mut forms = Forms::default();
    let claimed = Run::of(result, word, Reading::Literal)?.meaning(&mut forms);
    // Simplifying changes which partial results are used twice, and so where chains end. Either reading is a proof.
    if Run::of(original, word, Reading::Simplified)?.meaning(&mut forms) == claimed {
        return Ok(());
    }
    let wanted = Run::of(original, word, Reading::Literal)?.meaning(&mut forms);
    if wanted == claimed {
        return Ok(());
    }
    let agreeing = wanted.events.iter().zip(&claimed.events).take_while(|(wanted, claimed)| wanted == claimed);
    let given = agreeing.filter(|(event, _)| matches!(event, Event::Gives(..))).count();
    let message =
        format!("the result cannot be proved equal to its input, beyond the first {given} words that it gives");
    Err(Cause::Mismatch.error(message))
}

/// The position of a term in its run, or of a form among the forms.
type Id = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    /// What the event at this position takes.
    Taken(usize),
    Constant(u32),
    Applied(Op, SmallVec<[Id; 3]>),
}

/// What the outside sees.
#[derive(Clone, Copy, PartialEq)]
enum Event {
    Takes(Op),
    Skips(u64),
    Gives(Op, Id),
}

#[derive(PartialEq)]
struct Meaning {
    events: Vec<Event>,
    /// Any of these may stop the run.
    divisions: BTreeSet<Id>,
}

/// Terms whose chains have become sorted bags, each with one number.
type Forms = FxHashMap<Term, Id>;

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// Every instruction but `copy` makes a new term.
    Literal,
    /// Repeats and neutral operands make none.
    Simplified,
}

struct Run {
    word: Option<Word>,
    reading: Reading,
    terms: Vec<Term>,
    known: FxHashMap<Term, Id>,
    memory: AddressMap<Id>,
    events: Vec<Event>,
}

impl Observer for Run {
    fn step(&mut self, step: &Step) -> Result<()> {
        let operands: SmallVec<_> = step.sources().iter().map(|address| *self.memory.at(*address)).collect();
        let term = match step.op {
            Op::Send | Op::Output => {
                self.events.push(Event::Gives(step.op, operands[0]));
                return Ok(());
            }
            Op::Recv | Op::Input => {
                self.events.push(Event::Takes(step.op));
                self.make(Term::Taken(self.events.len() - 1))
            }
            Op::Set => self.make(Term::Constant(step.cell)),
            Op::Copy => operands[0],
            op => self.apply(op, operands),
        };
        *self.memory.at(step.target) = term;
        Ok(())
    }

    fn skip(&mut self, words: u64, _: Span) -> Result<()> {
        self.events.push(Event::Skips(words));
        Ok(())
    }
}

impl Run {
    /// A subject has passed its checks, so it reads no cell that it has not written.
    fn of(subject: &Subject, word: Option<Word>, reading: Reading) -> Result<Run> {
        let memory = AddressMap::default();
        let mut run = Run { word, reading, terms: Vec::new(), known: FxHashMap::default(), memory, events: Vec::new() };
        subject.expand(&mut run)?;
        Ok(run)
    }

    fn forms_chains(&self, op: Op) -> bool {
        match op {
            Op::And | Op::Or | Op::Xor => true,
            Op::Add => self.word == Some(Word::I8) || self.word == Some(Word::I32),
            _ => false,
        }
    }

    fn make(&mut self, term: Term) -> Id {
        let new = self.terms.len();
        let id = if self.reading == Reading::Simplified { *self.known.entry(term.clone()).or_insert(new) } else { new };
        if id == new {
            self.terms.push(term);
        }
        id
    }

    fn apply(&mut self, op: Op, mut operands: SmallVec<[Id; 3]>) -> Id {
        if self.reading == Reading::Simplified && self.forms_chains(op) {
            for (one, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
                match (op, &self.terms[one]) {
                    (Op::And, Term::Constant(0)) => return one,
                    (_, Term::Constant(0)) => return other,
                    // Under a word that is not known, `set x,-1` may mean the float.
                    (Op::And, Term::Constant(u32::MAX)) if self.word.is_some() => return other,
                    _ => {}
                }
            }
            operands.sort_unstable();
        }
        self.make(Term::Applied(op, operands))
    }

    fn may_stop_the_run(&self, term: &Term) -> bool {
        matches!(term, Term::Applied(Op::Div, _)) && self.word != Some(Word::F32)
    }

    /// For each term that matters, whether it is a partial result that only its chain uses.
    fn partial_results(&self) -> Vec<Option<bool>> {
        let mut is_partial = vec![None; self.terms.len()];
        for event in &self.events {
            if let Event::Gives(_, id) = event {
                is_partial[*id] = Some(false);
            }
        }
        for (id, term) in self.terms.iter().enumerate().rev() {
            if self.may_stop_the_run(term) {
                is_partial[id] = Some(false);
            }
            let (Term::Applied(op, operands), Some(_)) = (term, is_partial[id]) else { continue };
            for operand in operands {
                let is_alike = matches!(&self.terms[*operand], Term::Applied(inner, _) if inner == op);
                let is_first_use = is_partial[*operand].is_none();
                is_partial[*operand] = Some(is_first_use && is_alike && self.forms_chains(*op));
            }
        }
        is_partial
    }

    fn meaning(self, forms: &mut Forms) -> Meaning {
        let is_partial = self.partial_results();
        let mut form_of = vec![0; self.terms.len()];
        let mut divisions = BTreeSet::new();
        for (id, term) in self.terms.iter().enumerate().filter(|(id, _)| is_partial[*id] == Some(false)) {
            let mut form = term.clone();
            if let Term::Applied(op, operands) = &mut form {
                let mut waiting = std::mem::take(operands);
                while let Some(operand) = waiting.pop() {
                    match &self.terms[operand] {
                        Term::Applied(_, inner) if is_partial[operand] == Some(true) => {
                            waiting.extend_from_slice(inner)
                        }
                        _ => operands.push(form_of[operand]),
                    }
                }
                if self.forms_chains(*op) {
                    operands.sort_unstable();
                }
            }
            let new = forms.len();
            form_of[id] = *forms.entry(form).or_insert(new);
            if self.may_stop_the_run(term) {
                divisions.insert(form_of[id]);
            }
        }
        let in_forms = |event: &Event| match *event {
            Event::Gives(op, id) => Event::Gives(op, form_of[id]),
            other => other,
        };
        Meaning { events: self.events.iter().map(in_forms).collect(), divisions }
    }
}
