//! Straight-line programs in the published `.ir` format.

mod reader;
mod stream;
mod writer;

pub use stream::score_file;
pub use writer::write_trace;

use crate::access::Access;
use crate::oracle::{Observer, Step, Tally};
use rung_lang::affine::Index;
use rung_lang::program::*;
use rung_lang::source::{FileId, Sources, Span};
use rung_lang::{Cause, Op, Result, Word, limits};
use std::sync::Arc;

/// A trace that has been read and found valid.
pub struct Trace {
    pub sources: Arc<Sources>,
    /// The format names none, and a score needs none.
    pub word: Option<Word>,
    pub task: Option<crate::tasks::Task>,
    pub tally: Box<Tally>,
}

impl Trace {
    pub fn read(sources: Arc<Sources>, word: Option<Word>) -> Result<Trace> {
        let mut checker = Checker(Box::default());
        reader::read(&sources.file(FileId(0)).text, word, &mut checker).map_err(|error| error.within(&sources))?;
        Ok(Trace { sources, word, task: None, tally: checker.0 })
    }

    pub fn replay(&self, observer: &mut impl Observer) -> Result<()> {
        let text = &self.sources.file(FileId(0)).text;
        reader::read(text, self.word, observer).map_err(|error| error.within(&self.sources))
    }

    /// The same instructions as one procedure over one buffer. Without a word, constants are those of `i32`.
    pub fn to_program(&self) -> Result<Program> {
        let lines = self.tally.ops.iter().sum::<u64>() + self.tally.skips;
        if lines > limits::ELABORATED_SIZE as u64 {
            let message = format!("this needs a trace of at most {} lines", limits::ELABORATED_SIZE);
            return Err(Cause::Limit.error(message).hint("a plain `score`, `run` or `expand` takes any length"));
        }
        let mut builder = Builder(vec![Node::Declare(BufferId(0))]);
        self.replay(&mut builder)?;
        let words = self.tally.top_address() as i64;
        let memory = Buffer::packed("memory", Span::default(), 1, words);
        Ok(Program::flat(self.word.unwrap_or(Word::I32), vec![memory], builder.0, 0, self.sources.clone()))
    }
}

/// Counts accesses, which also shows what has been written.
struct Checker(Box<Tally>);

impl Checker {
    #[inline]
    fn is_written(&mut self, address: u64) -> bool {
        let counts = self.0.accesses.at(address);
        counts[Access::Write as usize] | counts[Access::Receive as usize] != 0
    }
}

impl Observer for Checker {
    #[inline(always)]
    fn step(&mut self, step: &Step) -> Result<()> {
        if let Some(address) = step.sources().iter().find(|address| !self.is_written(**address)) {
            let error = Cause::Unwritten.error(format!("address {address} is read before it is written"));
            return Err(error.hint("list it among the inputs on the first line, or write it first"));
        }
        if step.op == Op::Input && self.is_written(step.target) {
            let error = Cause::Overlap.error(format!("address {} holds two inputs", step.target));
            return Err(error.hint("give each input an address of its own"));
        }
        self.0.step(step)
    }

    fn skip(&mut self, words: u64, span: Span) -> Result<()> {
        self.0.skip(words, span)
    }
}

struct Builder(Vec<Node>);

impl Observer for Builder {
    fn step(&mut self, step: &Step) -> Result<()> {
        let place = |address: &u64| Place { root: Root::Buffer(BufferId(0)), offset: Index::of(*address as i64 - 1) };
        let operands = step.sources().iter().chain(step.op.writes().then_some(&step.target)).map(place).collect();
        let constant = (step.op == Op::Set).then(|| Constant::Cell(step.cell).into());
        self.0.push(Node::Instruction(Instruction { op: step.op, operands, constant, span: step.span }));
        Ok(())
    }

    fn skip(&mut self, words: u64, span: Span) -> Result<()> {
        self.0.push(Node::Skip { words: Index::of(words as i64), span });
        Ok(())
    }
}
