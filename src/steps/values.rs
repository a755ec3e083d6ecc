//! The reference arithmetic: what each instruction does to cells.

use super::{AddressMap, Observer, Polled, Preview, Step, Stream};
use num_integer::Integer;
use rung_lang::source::Span;
use rung_lang::{Cause, Diagnostic, Op, Predicate, Progress, Result, Word};

/// Runs a program on the words of its input, resident ones first, and returns those of its output.
pub fn interpret(stream: &impl Stream, word: Word, input: &[u32], progress: &Progress) -> Result<Vec<u32>> {
    let mut machine = Interpreter::new(word, input);
    stream.expand(&mut Polled::new(&mut machine, progress))?;
    if !machine.input.is_empty() {
        let given = input.len();
        let used = given - machine.input.len();
        return Err(Cause::Run.error(format!("the input has {given} words, but the program takes {used}")));
    }
    Ok(machine.output)
}

pub(super) struct Interpreter<'a> {
    word: Word,
    pub memory: AddressMap<u32>,
    input: &'a [u32],
    pub output: Vec<u32>,
}

impl Interpreter<'_> {
    pub fn new(word: Word, input: &[u32]) -> Interpreter<'_> {
        Interpreter { word, memory: AddressMap::default(), input, output: Vec::new() }
    }
}

impl Observer for Interpreter<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let mut sources = [0; 3];
        for (value, address) in sources.iter_mut().zip(step.sources()) {
            *value = *self.memory.at(*address);
        }
        *self.memory.at(step.target) = match step.op {
            Op::Set => step.cell,
            Op::Recv | Op::Input => self.word.wrap((*self.input.split_off_first().ok_or_else(exhausted)?).into()),
            Op::Send | Op::Output => {
                self.output.push(sources[0]);
                return Ok(());
            }
            op => execute(self.word, op, sources).ok_or_else(|| Cause::Run.error("division by zero"))?,
        };
        Ok(())
    }

    fn skip(&mut self, words: u64, _: Span) -> Result<()> {
        self.input.split_off(..words as usize).map(drop).ok_or_else(exhausted)
    }

    fn choose(&mut self, selector: u64, arms: usize, _: Preview) -> Result<usize> {
        match *self.memory.at(selector) {
            arm if (arm as usize) < arms => Ok(arm as usize),
            arm => Err(Cause::Run.error(format!("the selector is {}, outside 0..{arms}", arm as i32))),
        }
    }
}

fn exhausted() -> Diagnostic {
    Cause::Run.error("the input ends before the program has taken all that it needs")
}

/// The result of an opcode that computes from cells, or `None` for an integer division by zero.
pub fn execute(word: Word, op: Op, [a, b, c]: [u32; 3]) -> Option<u32> {
    const QUIET_BIT: u32 = 0x0040_0000;
    const DEFAULT_NAN: u32 = 0xffc0_0000;
    const MAGNITUDE: u32 = 0x7fff_ffff;
    let [x, y] = [a, b].map(|cell| i64::from(cell as i32));
    let [p, q] = [a, b].map(f32::from_bits);
    let real = |result: f32| match [p, q].into_iter().find(|operand| operand.is_nan()) {
        // Rust leaves the bits of a computed NaN open. These are the ones of the published runs.
        Some(nan) => nan.to_bits() | QUIET_BIT,
        None if result.is_nan() => DEFAULT_NAN,
        None => result.to_bits(),
    };
    Some(match (op, word) {
        (Op::Copy, _) => a,
        (Op::Select, _) => [c, b][usize::from(a != 0)],
        (Op::And, _) => a & b,
        (Op::Or, _) => a | b,
        (Op::Xor, _) => a ^ b,
        (Op::Not, _) => !a,
        (Op::Cmp(predicate @ (Predicate::Eq | Predicate::Ne)), _) => predicate.holds(a, b).into(),
        (Op::Cmp(predicate), Word::F32) => predicate.holds(p, q).into(),
        (Op::Add, Word::F32) => real(p + q),
        (Op::Sub, Word::F32) => real(p - q),
        (Op::Mul, Word::F32) => real(p * q),
        (Op::Div, Word::F32) => real(p / q),
        (Op::Abs, Word::F32) => a & MAGNITUDE,
        (Op::Cmp(predicate), _) => predicate.holds(x, y).into(),
        (Op::Add, _) => word.wrap(x + y),
        (Op::Sub, _) => word.wrap(x - y),
        (Op::Mul, _) => word.wrap(x * y),
        (Op::Div, _) if y == 0 => return None,
        (Op::Div, _) => word.wrap(Integer::div_floor(&x, &y)),
        (Op::Abs, _) => word.wrap(x.abs()),
        (Op::Set | Op::Recv | Op::Send | Op::Input | Op::Output, _) => unreachable!("{op:?} computes nothing"),
    })
}
