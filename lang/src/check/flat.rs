//! Verifies, for a program built by hand, all that elaboration and placement ensure of their own.
//!
//! Loops with fixed counts make a box of iterations, over which the extremes of an offset are
//! exact.

use crate::affine::{Index, Interval, Var};
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::limits;
use crate::program::*;
use crate::source::{Sources, Span};
use crate::word::Op;

pub enum Form {
    StraightLine,
    Loops,
}

pub fn verify(program: &Program) -> Result<Form> {
    let main = only_procedure(program)?;
    let task_span = program.task.as_ref().map(|(_, span)| *span);
    let buffer_spans = program.buffers.iter().map(|buffer| buffer.span);
    for span in buffer_spans.chain(task_span).chain([main.span]) {
        verify_span(&program.sources, span)?;
    }
    let mut verifier = Verifier {
        program,
        counters: vec![Counter::Unused; main.ranges.len()],
        depth: 0,
        is_reached: true,
        form: Form::StraightLine,
    };
    let in_sources = |error: Diagnostic| error.within(&program.sources);
    verify_buffers(&program.buffers).map_err(in_sources)?;
    verifier.top_level(&main.body).map_err(in_sources)?;
    Ok(verifier.form)
}

fn malformed(requirement: &str) -> Diagnostic {
    Cause::Unsupported.error(format!("a program that is built by hand must {requirement}"))
}

fn require(holds: bool, requirement: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(requirement)) }
}

fn only_procedure(program: &Program) -> Result<&Proc> {
    let [main] = &program.procs[..] else { return Err(malformed("be one procedure")) };
    let takes_nothing = main.arguments.is_empty() && main.scalars.is_empty();
    let stands_alone = main.original == ProcId(0) && main.template.is_none();
    require(takes_nothing && stands_alone, "be a top level")?;
    require(program.temporaries.is_empty(), "have no temporaries")?;
    require(program.tables.is_empty(), "have no tables")?;
    require(program.mesh.is_none(), "not be tiled")?;
    Ok(main)
}

fn verify_span(sources: &Sources, span: Span) -> Result<()> {
    let file = sources.files().nth(span.file.0 as usize);
    let text = file.and_then(|file| file.text.get(span.start as usize..span.end as usize));
    require(text.is_some(), "have its spans inside its sources")
}

fn verify_buffers(buffers: &[Buffer]) -> Result<()> {
    let mut first_free = 1;
    for buffer in buffers {
        first_free = verify_buffer(buffer, first_free).map_err(|error| error.at(buffer.span))?;
    }
    Ok(())
}

/// Gives the first address above it.
fn verify_buffer(buffer: &Buffer, first_free: i64) -> Result<i64> {
    let address = buffer.address.value();
    let words = buffer.words.value();
    let is_a_row = words >= 0 && buffer.shape == [words] && buffer.placement == Placement::Packed;
    require(buffer.home.is_none(), "not be tiled")?;
    require(is_a_row, "have packed buffers with one axis")?;
    require(address >= first_free, "have its buffers apart, ascending from address 1")?;
    let end = address.saturating_add(words);
    require(end <= limits::ADDRESS + 1, "stay within address 2^40")?;
    Ok(end)
}

#[derive(Clone, Copy, PartialEq)]
enum Counter {
    Unused,
    Open(Interval),
    Ended,
}

struct Verifier<'a> {
    program: &'a Program,
    /// For each variable.
    counters: Vec<Counter>,
    depth: usize,
    /// Whether every loop around here has a trip.
    is_reached: bool,
    form: Form,
}

impl Verifier<'_> {
    fn top_level(&mut self, body: &[Node]) -> Result<()> {
        let buffers = self.program.buffers.len();
        let is_declared = |id| matches!(body.get(id), Some(Node::Declare(own)) if own.0 as usize == id);
        require((0..buffers).all(is_declared), "begin by declaring each buffer, in order")?;
        let body = &body[buffers..];
        let is = |node: &Node, op| matches!(node, Node::Instruction(own) if own.op == op);
        let inputs = body.iter().take_while(|node| is(node, Op::Input)).count();
        let outputs = body.iter().rev().take_while(|node| is(node, Op::Output)).count();
        for (position, node) in body.iter().enumerate() {
            let is_at_an_end = position < inputs || position >= body.len() - outputs;
            self.node(node, is_at_an_end)?;
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, is_at_an_end: bool) -> Result<()> {
        let span = node.span().unwrap_or_default();
        verify_span(&self.program.sources, span)?;
        let outcome = match node {
            Node::Instruction(instruction) => self.instruction(instruction, is_at_an_end),
            Node::Skip { words, .. } => fixed_count(words).map(drop),
            Node::Loop(repeat) => self.repeat(repeat),
            _ => Err(malformed("hold only instructions, skips and loops")),
        };
        outcome.map_err(|error| error.at(span))
    }

    fn repeat(&mut self, repeat: &Loop) -> Result<()> {
        let trips = fixed_count(&repeat.trips)?;
        require(!repeat.is_parallel, "have no `par`")?;
        let counter = repeat.counter.index();
        let is_unused = self.counters.get(counter) == Some(&Counter::Unused);
        require(is_unused, "give each loop a variable of its own")?;
        require(self.depth < limits::NESTING, "keep to the limit on nesting")?;
        self.counters[counter] = Counter::Open(Interval::below(trips));
        match &repeat.kind {
            LoopKind::Written(index) => self.extremes(&index.1).map(drop)?,
            LoopKind::Elements | LoopKind::Rows => {}
            LoopKind::Copy { .. } => return Err(malformed("have no unrolled copies")),
        }
        let was_reached = self.is_reached;
        self.is_reached &= trips > 0;
        self.depth += 1;
        for node in &repeat.body {
            self.node(node, false)?;
        }
        self.depth -= 1;
        self.is_reached = was_reached;
        self.counters[counter] = Counter::Ended;
        self.form = Form::Loops;
        Ok(())
    }

    fn instruction(&self, instruction: &Instruction, is_at_an_end: bool) -> Result<()> {
        let op = instruction.op;
        require(op.is_instruction() || is_at_an_end, "have its inputs first and its outputs last")?;
        let operands = op.reads() + usize::from(op.writes());
        require(instruction.operands.len() == operands, "give each opcode its number of operands")?;
        let has_its_constant = match instruction.constant.as_deref() {
            None => op != Op::Set,
            Some(Constant::Cell(cell)) => {
                let is_of_the_word = self.program.word.wrap((*cell).into()) == *cell;
                op == Op::Set && is_of_the_word
            }
            Some(_) => false,
        };
        require(has_its_constant, "give `set`, and nothing else, a fixed cell of its word")?;
        instruction.operands.iter().try_for_each(|place| self.place(place))
    }

    fn place(&self, place: &Place) -> Result<()> {
        let buffer = match place.root {
            Root::Buffer(id) => self.program.buffers.get(id.0 as usize),
            Root::Argument(_) | Root::Temporary(_) => None,
        };
        let buffer = buffer.ok_or_else(|| malformed("have every operand in one of its buffers"))?;
        let (least, greatest) = self.extremes(&place.offset)?;
        let words = buffer.words.value();
        if self.is_reached && (least < 0 || greatest >= words.into()) {
            let reached = if least < 0 { least } else { greatest };
            let name = &buffer.name;
            let message = format!("offset {reached} is outside `{name}`, which has {words} words");
            return Err(Cause::Bounds.error(message));
        }
        Ok(())
    }

    #[inline]
    fn extremes(&self, index: &Index) -> Result<(i128, i128)> {
        let range = |var: Var| match self.counters.get(var.index()) {
            Some(Counter::Open(range)) => Some(*range),
            _ => None,
        };
        require(index.vars().all(|var| range(var).is_some()), "use a variable only inside its loop")?;
        Ok(index.extremes(|var| range(var).expect("required above")))
    }
}

fn fixed_count(count: &Index) -> Result<i64> {
    let fixed = count.as_constant().map(|count| count.value());
    fixed.filter(|count| *count >= 0).ok_or_else(|| malformed("have fixed counts of 0 or more"))
}
