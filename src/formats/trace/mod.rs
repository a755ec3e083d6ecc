//! Straight-line programs in the published `.ir` and `.v4` formats, and tile traces.

mod reader;
mod stream;
mod tiled;
mod writer;

pub use stream::TraceFile;
pub use tiled::write_tile_trace;
pub use writer::{TraceWriter, write_trace};

use crate::machine::access::Access;
use crate::steps::{Observer, Step, Tally};
use rung_lang::affine::Index;
use rung_lang::program::*;
use rung_lang::source::{Sources, Span};
use rung_lang::{Cause, Checked, Op, Result, Word};
use std::sync::Arc;

/// A trace that has been read and found valid.
pub struct Trace {
    /// For one that stays on disk, its name alone.
    sources: Arc<Sources>,
    file: Option<TraceFile>,
    /// The format names none, and a score needs none.
    word: Option<Word>,
    tally: Box<Tally>,
}

impl Trace {
    pub fn read(sources: Arc<Sources>, word: Option<Word>) -> Result<Trace> {
        if !tiled::is_tiled(sources.entry_text()) {
            return Trace::checked(sources, None, word);
        }
        let tally = tiled::check(&sources, word).map_err(|error| error.within(&sources))?.into();
        Ok(Trace { sources, file: None, word, tally })
    }

    pub(crate) fn stream(file: &TraceFile, word: Option<Word>) -> Result<Trace> {
        Trace::checked(Sources::single(file.name(), String::new()), Some(file.clone()), word)
    }

    fn checked(sources: Arc<Sources>, file: Option<TraceFile>, word: Option<Word>) -> Result<Trace> {
        let trace = Trace { sources, file, word, tally: Box::default() };
        let mut checker = Checker::default();
        trace.replay(&mut checker)?;
        Ok(Trace { tally: checker.tally, ..trace })
    }

    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    pub fn word(&self) -> Option<Word> {
        self.word
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub fn replay(&self, observer: &mut impl Observer) -> Result<()> {
        match &self.file {
            Some(file) => file.read(self.word, observer),
            None => self.replay_text(&self.sources, observer),
        }
    }

    fn replay_text(&self, sources: &Arc<Sources>, observer: &mut impl Observer) -> Result<()> {
        let text = sources.entry_text();
        let replayed = match &self.tally.mesh {
            None => reader::read(text, self.word, observer),
            Some(mesh) if mesh.follows_tapes => tiled::replay(text, self.word, observer),
            Some(_) => Err(Cause::Unsupported
                .error("this tile trace can be priced but not run, as it lists the words of a tape out of turn")
                .hint("list each `recv` and `send` in the order of its tape: port 0, port 1 and so on")),
        };
        replayed.map_err(|error| error.within(sources))
    }

    /// Instructions, and addresses of inputs and outputs.
    pub fn lines(&self) -> u64 {
        self.tally.ops.iter().sum::<u64>() + self.tally.skips
    }

    /// The same instructions as one procedure over one buffer. Without a word, constants are those of `i32`.
    pub(crate) fn to_program(&self, most_lines: u64) -> Result<Checked> {
        if self.lines() > most_lines {
            let message = format!("this needs a trace of at most {most_lines} lines");
            return Err(Cause::Limit.error(message).hint("a plain `score`, `run`, `dmd` or `expand` takes any length"));
        }
        let sources = self.file.as_ref().map_or(Ok(self.sources.clone()), TraceFile::whole)?;
        let mut builder = Builder(Vec::with_capacity(1 + self.lines() as usize));
        builder.0.push(Node::Declare(BufferId(0)));
        self.replay_text(&sources, &mut builder)?;
        let words = self.tally.mesh.as_ref().map_or_else(|| self.tally.top_address(), |mesh| mesh.cells);
        let memory = Buffer::packed("memory", Span::default(), 1, words as i64);
        let program = Program::flat(self.word.unwrap_or(Word::I32), vec![memory], builder.0, 0, sources);
        Checked::flat(program)
    }
}

/// Counts accesses, which also shows what has been written.
#[derive(Default)]
struct Checker {
    tally: Box<Tally>,
}

impl Checker {
    #[inline]
    fn is_written(&mut self, address: u64) -> bool {
        let counts = self.tally.accesses.at(address);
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
        self.tally.step(step)
    }

    fn skip(&mut self, words: u64, span: Span) -> Result<()> {
        self.tally.skip(words, span)
    }
}

struct Builder(Vec<Node>);

impl Observer for Builder {
    fn step(&mut self, step: &Step) -> Result<()> {
        let place = |address: &u64| Place::new(Root::Buffer(BufferId(0)), Index::of(*address as i64 - 1));
        let mut operands = Vec::with_capacity(step.op.reads() + usize::from(step.op.writes()));
        operands.extend(step.sources().iter().map(place));
        if step.op.writes() {
            operands.push(place(&step.target));
        }
        let constant = (step.op == Op::Set).then(|| Constant::Cell(step.cell).into());
        self.0.push(Node::Instruction(Instruction { op: step.op, operands, constant, span: step.span }));
        Ok(())
    }

    fn skip(&mut self, words: u64, span: Span) -> Result<()> {
        self.0.push(Node::Skip { words: Index::of(words as i64), span });
        Ok(())
    }
}
