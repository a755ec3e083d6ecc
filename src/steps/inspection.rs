//! A run of the reference interpreter that also looks at the values as they pass.

use super::values::Interpreter;
use super::watched::Recorder;
use super::{Address, Contents, Observer, Polled, Preview, Step, Watch, Watched, expand_watched};
use rung_lang::program::BufferId;
use rung_lang::source::Span;
use rung_lang::{Cause, Checked, Diagnostic, Op, Program, Progress, Result, Word};
use std::cell::RefCell;

/// What to look for in a run.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    /// The buffers whose contents are wanted.
    pub watched: Vec<Watched>,
    /// Whether to stop where arithmetic first gives a NaN.
    pub first_nan: bool,
}

/// What was seen.
pub struct Inspection {
    /// Up to the NaN, if one stopped the run.
    pub output: Vec<u32>,
    pub buffers: Vec<Contents>,
    /// With its line, indices and calls.
    pub first_nan: Option<Diagnostic>,
}

/// The input must have as many words as the program takes.
pub fn inspect(program: &Checked, input: &[u32], probe: &Probe, progress: &Progress) -> Result<Inspection> {
    if probe.first_nan && program.word != Word::F32 {
        return Err(Cause::Usage.error(format!("the word {} has no NaN to look for", program.word.name())));
    }
    let inspector = RefCell::new(Inspector {
        program,
        machine: Interpreter::new(program.word, input),
        recorder: Recorder::new(program, &probe.watched)?,
        seeks_nan: probe.first_nan,
        target: None,
        first_infinity: None,
        has_met_nan: false,
    });
    let outcome = expand_watched(program, &inspector, &mut Polled::new(&mut &inspector, progress));
    let Inspector { machine, recorder, has_met_nan, .. } = inspector.into_inner();
    let first_nan = match outcome {
        Err(error) if !has_met_nan => return Err(error),
        outcome => outcome.err(),
    };
    Ok(Inspection { output: machine.output, buffers: recorder.finish(), first_nan })
}

/// It is both the watch, which is told of buffers, and the observer, which is told of values.
struct Inspector<'a> {
    program: &'a Program,
    machine: Interpreter<'a>,
    recorder: Recorder<'a>,
    seeks_nan: bool,
    /// The buffer that the coming step writes.
    target: Option<BufferId>,
    first_infinity: Option<Span>,
    has_met_nan: bool,
}

impl Inspector<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let target = self.target.take();
        let sign = sign_of(step.op).filter(|_| self.seeks_nan);
        let operands = sign.map(|_| [self.real_at(step.sources[0]), self.real_at(step.sources[1])]);
        self.machine.step(step)?;
        if let Some(buffer) = target {
            self.recorder.write(buffer, step.target, *self.machine.memory.at(step.target));
        }
        let Some((sign, operands)) = sign.zip(operands) else { return Ok(()) };
        let result = self.real_at(step.target);
        if result.is_infinite() {
            self.first_infinity.get_or_insert(step.span);
        }
        self.has_met_nan = result.is_nan();
        if self.has_met_nan { Err(self.nan_error(step, target, sign, operands)) } else { Ok(()) }
    }

    fn real_at(&mut self, address: u64) -> f32 {
        f32::from_bits(*self.machine.memory.at(address))
    }

    fn nan_error(&self, step: &Step, target: Option<BufferId>, sign: char, [left, right]: [f32; 2]) -> Diagnostic {
        let mut message = format!("the first NaN is {left:?} {sign} {right:?}");
        if let Some(buffer) = target.map(|id| self.program.buffer(id)) {
            message += &format!(", written to `{}`", buffer.cell_name(step.target as i64 - buffer.address.value()));
        }
        let error = Cause::Run.error(message);
        match self.first_infinity.map(|span| self.program.sources.locate(span)) {
            _ if left.is_nan() || right.is_nan() => {
                error.hint("that operand came from the input, or from work on bits")
            }
            Some(place) if left.is_infinite() || right.is_infinite() => {
                error.hint(format!("the first infinite result came at {}:{}", place.file, place.line))
            }
            _ => error,
        }
    }
}

/// Only arithmetic counts, since a mask of bits may spell a NaN.
fn sign_of(op: Op) -> Option<char> {
    match op {
        Op::Add => Some('+'),
        Op::Sub => Some('-'),
        Op::Mul => Some('*'),
        Op::Div => Some('/'),
        _ => None,
    }
}

impl Watch for &RefCell<Inspector<'_>> {
    fn declare(&mut self, buffer: BufferId, _: &[i64]) -> Result<()> {
        self.borrow_mut().recorder.declare(buffer);
        Ok(())
    }

    fn write(&mut self, address: Address, _: Op) -> Result<()> {
        self.borrow_mut().target = address.buffer;
        Ok(())
    }
}

impl Observer for &RefCell<Inspector<'_>> {
    fn step(&mut self, step: &Step) -> Result<()> {
        self.borrow_mut().step(step)
    }

    fn skip(&mut self, words: u64, span: Span) -> Result<()> {
        self.borrow_mut().machine.skip(words, span)
    }

    fn choose(&mut self, selector: u64, arms: usize, preview: Preview) -> Result<usize> {
        self.borrow_mut().machine.choose(selector, arms, preview)
    }
}
