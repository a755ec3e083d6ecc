//! Reads a trace in one pass over its bytes, without allocating.

use crate::steps::{Observer, Step};
use rung_lang::number::Number;
use rung_lang::source::{FileId, Span};
use rung_lang::{Cause, Diagnostic, Op, Predicate, Result, Word, limits};

pub fn read(text: &str, word: Option<Word>, observer: &mut impl Observer) -> Result<()> {
    let last = read_lines(text, Expected::Start, word, observer)?;
    let end = text.trim_end().len();
    last.at_end().map_err(|error| error.at(Span::new(FileId(0), end, end)))
}

/// What the next line may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    /// The input addresses, or the first instruction of a trace that lists no addresses.
    Start,
    InstructionOrOutputs,
    /// In a trace that lists no addresses, and has only its tapes.
    Instruction,
    Nothing,
}

const LISTS: &str = "the first line lists the inputs and the last the outputs; a lone `,` is the empty list";

impl Expected {
    pub fn at_end(self) -> Result<()> {
        let missing = match self {
            Expected::Start => "input",
            Expected::InstructionOrOutputs => "output",
            Expected::Instruction | Expected::Nothing => return Ok(()),
        };
        Err(Cause::Syntax.error(format!("the trace ends without its {missing} addresses")).hint(LISTS))
    }
}

/// Reads whole lines of a trace. Spans count from the start of `text`.
pub fn read_lines(
    text: &str,
    mut expected: Expected,
    word: Option<Word>,
    observer: &mut impl Observer,
) -> Result<Expected> {
    let mut reader = Reader::new(text, word);
    while reader.next_line() {
        match (expected, reader.peek().is_ascii_alphabetic()) {
            (Expected::InstructionOrOutputs | Expected::Instruction, true) => reader.instruction(observer)?,
            (Expected::InstructionOrOutputs | Expected::Instruction, false) if reader.peek() == b'%' => {
                reader.assignment(observer)?
            }
            // The line is then read again, as an instruction.
            (Expected::Start, is_letter) if is_letter || reader.peek() == b'%' => expected = Expected::Instruction,
            (Expected::InstructionOrOutputs, false) => {
                reader.addresses(Op::Output, observer)?;
                expected = Expected::Nothing;
            }
            (Expected::Start, _) => {
                reader.addresses(Op::Input, observer)?;
                expected = Expected::InstructionOrOutputs;
            }
            (Expected::Instruction, false) => {
                return Err(reader.expected("an instruction, as the trace lists no inputs").hint(LISTS));
            }
            (Expected::Nothing, _) => return Err(reader.error("this follows the output addresses, which end a trace")),
        }
    }
    Ok(expected)
}

pub struct Reader<'a> {
    pub text: &'a str,
    pub at: usize,
    word: Option<Word>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, word: Option<Word>) -> Reader<'a> {
        Reader { text, at: 0, word }
    }

    /// Up to any comment.
    pub fn rest_of_line(&self) -> &'a str {
        let rest = &self.text[self.at..];
        &rest[..rest.find(['\n', '\r', ';', '#']).unwrap_or(rest.len())]
    }

    /// The end of the text reads as a line end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
    }

    #[inline(always)]
    fn at_line_end(&self) -> bool {
        matches!(self.peek(), b'\n' | b'\r' | b';' | b'#')
    }

    /// Moves to the start of the next line that says anything.
    #[inline(always)]
    pub fn next_line(&mut self) -> bool {
        loop {
            match &self.text.as_bytes()[self.at..] {
                [] => return false,
                [b'\n' | b'\r' | b';' | b' ' | b'\t', ..] => self.at += 1,
                rest @ [b'#', ..] => self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                _ => return true,
            }
        }
    }

    pub fn span_from(&self, start: usize) -> Span {
        Span::new(FileId(0), start, self.at)
    }

    /// The text up to the next separator.
    fn field(&self) -> &'a str {
        let rest = &self.text[self.at..];
        &rest[..rest.find([',', ' ', '\t', '\n', '\r', ';', '#']).unwrap_or(rest.len())]
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Cause::Syntax.error(message).at(Span::new(FileId(0), self.at, self.at + self.field().len()))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        match self.field() {
            "" if self.at_line_end() => self.error(format!("expected {what}, found the end of the line")),
            "" => self.error(format!("expected {what}, found `,`")),
            found => {
                self.error(format!("expected {what}, found `{}`", found.escape_debug().take(40).collect::<String>()))
            }
        }
    }

    #[inline(always)]
    fn address(&mut self) -> Result<u64> {
        self.skip_blanks();
        let start = self.at;
        let mut value = 0u64;
        while let digit @ 0..10 = self.peek().wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            self.at += 1;
        }
        // Up to 18 digits cannot have wrapped.
        if value.wrapping_sub(1) >= limits::ADDRESS as u64 || self.at - start > 18 {
            self.at = start;
            return Err(self.expected("an address from 1 to 2^40"));
        }
        self.skip_blanks();
        Ok(value)
    }

    #[inline(always)]
    fn comma(&mut self) -> Result<()> {
        if self.peek() != b',' {
            return Err(self.expected("`,` and a further operand"));
        }
        self.at += 1;
        Ok(())
    }

    fn addresses(&mut self, op: Op, observer: &mut impl Observer) -> Result<()> {
        if self.peek() == b',' {
            self.at += 1;
            self.skip_blanks();
            return if self.at_line_end() { Ok(()) } else { Err(self.error("a list has an empty first entry")) };
        }
        loop {
            let start = self.at;
            let address = self.address()?;
            let step = Step { op, target: address, sources: [address; 3], cell: 0, span: self.span_from(start) };
            observer.step(&step).map_err(|error| error.at(step.span))?;
            if self.at_line_end() {
                return Ok(());
            }
            self.comma()?;
        }
    }

    /// `None` is `skip`.
    #[inline(always)]
    pub fn opcode(&mut self) -> Result<Option<Op>> {
        let (op, length) = match &self.text.as_bytes()[self.at..] {
            [b'a', b'd', b'd', b' ', ..] => (Op::Add, 4),
            [b's', b'u', b'b', b' ', ..] => (Op::Sub, 4),
            [b'm', b'u', b'l', b' ', ..] => (Op::Mul, 4),
            [b'a', b'n', b'd', b' ', ..] => (Op::And, 4),
            [b'x', b'o', b'r', b' ', ..] => (Op::Xor, 4),
            [b'c', b'o', b'p', b'y', b' ', ..] => (Op::Copy, 5),
            _ => return self.any_opcode(),
        };
        self.at += length;
        Ok(Some(op))
    }

    fn any_opcode(&mut self) -> Result<Option<Op>> {
        let name = self.field();
        let op = Op::named(name);
        if op.is_none() && !name.eq_ignore_ascii_case("skip") {
            return Err(self.expected("an opcode").suggest(name, Op::OPCODES.map(Op::name)));
        }
        self.at += name.len();
        self.skip_blanks();
        // `send %1` is the one instruction of the `%` spelling that is no assignment.
        if op == Some(Op::Send) && self.peek() == b'%' {
            self.at += 1;
        }
        Ok(op)
    }

    /// Takes the next field, which `parse` must accept.
    fn value<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Option<Result<T>>) -> Result<T> {
        self.skip_blanks();
        let start = self.at;
        let field = self.field();
        let parsed = parse(field).ok_or_else(|| self.expected(what))?;
        self.at += field.len();
        let span = self.span_from(start);
        self.skip_blanks();
        parsed.map_err(|error| error.at(span))
    }

    fn immediate(&mut self) -> Result<u32> {
        self.constant(Word::encode)
    }

    /// Its digits give the bits, even under `f32`.
    pub fn raw_constant(&mut self) -> Result<u32> {
        self.constant(Word::raw)
    }

    fn constant(&mut self, from_decimal: fn(Word, Number) -> Result<u32>) -> Result<u32> {
        let word = self.word.unwrap_or(Word::I32);
        self.value("an integer", |field| match field.strip_prefix("0x").or(field.strip_prefix("0X")) {
            Some(digits) => u32::from_str_radix(digits, 16).ok().map(|bits| word.raw(Number::Int(bits.into()))),
            None => field.parse().ok().map(|value| from_decimal(word, Number::Int(value))),
        })
    }

    pub fn predicate(&mut self) -> Result<Predicate> {
        self.value("one of eq ne lt le gt ge", |field| Predicate::named(field).map(Ok))
    }

    #[inline(always)]
    pub fn end_of_instruction(&self) -> Result<()> {
        if self.at_line_end() { Ok(()) } else { Err(self.expected("the end of the instruction")) }
    }

    #[inline(always)]
    fn instruction(&mut self, observer: &mut impl Observer) -> Result<()> {
        let start = self.at;
        let Some(mut op) = self.opcode()? else {
            let count = |field: &str| field.parse().ok().filter(|words| *words <= limits::INDEX as u64).map(Ok);
            let words = self.value("a number of words", count)?;
            self.end_of_instruction()?;
            return observer.skip(words, self.span_from(start)).map_err(|error| error.at(self.span_from(start)));
        };
        let target = self.address()?;
        let mut sources = [target; 3];
        let mut cell = 0;
        match op {
            Op::Recv | Op::Send => {}
            Op::Set => {
                self.comma()?;
                cell = self.immediate()?;
            }
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::And | Op::Or | Op::Xor => {
                self.comma()?;
                sources[1] = self.address()?;
                // With two operands, the target is also the first source.
                if self.peek() == b',' {
                    self.at += 1;
                    (sources[0], sources[1]) = (sources[1], self.address()?);
                }
            }
            _ => {
                for source in &mut sources[..op.reads()] {
                    self.comma()?;
                    *source = self.address()?;
                }
                if let Op::Cmp(_) = op {
                    self.comma()?;
                    op = Op::Cmp(self.predicate()?);
                }
            }
        }
        self.end_of_instruction()?;
        let step = Step { op, target, sources, cell, span: self.span_from(start) };
        observer.step(&step).map_err(|error| error.at(step.span))
    }

    /// An address written as `%1`.
    fn cell(&mut self) -> Result<u64> {
        self.skip_blanks();
        if self.peek() != b'%' {
            return Err(self.expected("`%` and an address"));
        }
        self.at += 1;
        self.address()
    }

    /// An instruction written as `%3 = add %1, %2`. Kept apart, so that the usual spelling's loop stays small.
    #[inline(never)]
    fn assignment(&mut self, observer: &mut impl Observer) -> Result<()> {
        let start = self.at;
        let target = self.cell()?;
        if self.peek() != b'=' {
            return Err(self.expected("`=`"));
        }
        self.at += 1;
        self.skip_blanks();
        let name = self.field();
        let Some(mut op) = Op::named(name).filter(|op| op.writes()) else {
            return Err(self.expected("an opcode that writes a cell").suggest(name, Op::OPCODES.map(Op::name)));
        };
        self.at += name.len();
        self.skip_blanks();
        let mut sources = [target; 3];
        for (position, source) in sources[..op.reads()].iter_mut().enumerate() {
            if position > 0 {
                self.comma()?;
            }
            *source = self.cell()?;
        }
        let cell = if op == Op::Set { self.immediate()? } else { 0 };
        if let Op::Cmp(_) = op {
            self.comma()?;
            op = Op::Cmp(self.predicate()?);
        }
        self.end_of_instruction()?;
        let step = Step { op, target, sources, cell, span: self.span_from(start) };
        observer.step(&step).map_err(|error| error.at(step.span))
    }
}
