//! What prices a program needs of it, whichever file it came from.

use super::{Observer, Preview, Step, Tally};
use rung_lang::source::Span;
use rung_lang::{Checked, Progress, Result};
use std::borrow::Cow;

/// Steps between two looks at whether the work has been cancelled.
const POLLING_STEPS: u64 = 1 << 16;

/// A program that has passed its checks, and can show its steps.
pub trait Stream {
    /// How its cost is found.
    fn shape(&self) -> Shape<'_>;

    /// Shows an observer every step in order.
    fn expand(&self, observer: &mut impl Observer) -> Result<()>;

    /// Whether it runs on many processors of the grid.
    fn is_tiled(&self) -> bool {
        match self.shape() {
            Shape::Program(program) => program.mesh.is_some(),
            Shape::Trace(tally) => tally.mesh.is_some(),
        }
    }

    /// A trace is converted, unless it has more than so many lines.
    fn program_within(&self, lines: u64) -> Result<Cow<'_, Checked>>;
}

impl Stream for Checked {
    fn shape(&self) -> Shape<'_> {
        Shape::Program(self)
    }

    fn expand(&self, observer: &mut impl Observer) -> Result<()> {
        super::expand(self, observer)
    }

    fn program_within(&self, _: u64) -> Result<Cow<'_, Checked>> {
        Ok(Cow::Borrowed(self))
    }
}

/// The two forms in which a program is priced.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    /// Loops and procedures, which are summed in closed form.
    Program(&'a Checked),
    /// A trace, whose steps were counted as it was read.
    Trace(&'a Tally),
}

/// Passes steps on to another observer, counts them as progress, and stops once the work is cancelled.
pub struct Polled<'a, O> {
    observer: &'a mut O,
    progress: &'a Progress,
    steps: u64,
}

impl<'a, O> Polled<'a, O> {
    pub fn new(observer: &'a mut O, progress: &'a Progress) -> Polled<'a, O> {
        Polled { observer, progress, steps: 0 }
    }

    #[inline]
    fn count(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps.is_multiple_of(POLLING_STEPS) { self.progress.advance(POLLING_STEPS) } else { Ok(()) }
    }
}

impl<O: Observer> Observer for Polled<'_, O> {
    #[inline(always)]
    fn step(&mut self, step: &Step) -> Result<()> {
        self.count()?;
        self.observer.step(step)
    }

    fn skip(&mut self, words: u64, span: Span) -> Result<()> {
        self.count()?;
        self.observer.skip(words, span)
    }

    fn choose(&mut self, selector: u64, arms: usize, preview: Preview) -> Result<usize> {
        self.observer.choose(selector, arms, preview)
    }

    #[inline]
    fn jump(&mut self, is_fetched: bool) -> Result<()> {
        self.count()?;
        self.observer.jump(is_fetched)
    }
}
