//! A program's steps as the optimiser takes them, and its lines as a trace again.

use crate::formats::subject::Subject;
use crate::formats::trace::TraceWriter;
use crate::steps::{Observer, Step, Stream};
use rung_lang::source::Span;
use rung_lang::{Op, Result, Word};
use rung_optimiser::Line;

/// The optimiser keeps every `recv` and `send`, in order. So a `skip` need only remember how many came before it.
#[derive(Default)]
pub struct Listing {
    pub lines: Vec<Line>,
    skips: Vec<Skip>,
    transfers: u64,
}

struct Skip {
    transfers_before: u64,
    words: u64,
}

fn is_transfer(op: Op) -> bool {
    matches!(op, Op::Recv | Op::Send)
}

impl Listing {
    pub fn of(subject: &Subject) -> Result<Listing> {
        let mut listing = Listing::default();
        subject.expand(&mut listing)?;
        Ok(listing)
    }

    /// The trace that has other lines, and the same skips.
    pub fn text_with(&self, lines: &[Line], word: Option<Word>) -> Result<String> {
        let mut text = Vec::new();
        let mut writer = TraceWriter::new(word, &mut text);
        let mut skips = self.skips.iter().peekable();
        let mut transfers = 0;
        let span = Span::default();
        for line in lines {
            if is_transfer(line.op) || line.op == Op::Output {
                while let Some(skip) = skips.next_if(|skip| skip.transfers_before <= transfers) {
                    writer.skip(skip.words, span)?;
                }
                transfers += 1;
            }
            writer.step(&Step {
                op: line.op,
                target: line.target,
                sources: line.sources,
                cell: line.constant,
                span,
            })?;
        }
        for skip in skips {
            writer.skip(skip.words, span)?;
        }
        writer.finish()?;
        Ok(String::from_utf8(text).expect("a trace is text"))
    }
}

impl Observer for Listing {
    fn step(&mut self, step: &Step) -> Result<()> {
        self.transfers += u64::from(is_transfer(step.op));
        self.lines.push(Line { op: step.op, target: step.target, sources: step.sources, constant: step.cell });
        Ok(())
    }

    fn skip(&mut self, words: u64, _: Span) -> Result<()> {
        self.skips.push(Skip { transfers_before: self.transfers, words });
        Ok(())
    }
}
