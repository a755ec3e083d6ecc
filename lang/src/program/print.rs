//! A program as text, for people. Nothing reads it back.
//!
//! Variables are `v0`, `v1` and so on in each procedure, and temporaries `t1`, `t2`. An operand is
//! an offset from the first cell of a buffer or view, and an instruction names its target first.

use super::*;
use crate::affine::{Derived, Test};
use crate::maps::BitMap;
use crate::word::Op;
use std::fmt::{Display, Formatter, Result};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "word {}", self.word.name())?;
        if let Some((task, _)) = &self.task {
            writeln!(out, "task {task}")?;
        }
        for parameter in &self.parameters {
            writeln!(out, "param {} = {}", parameter.name, parameter.value)?;
        }
        for (number, address) in (1..).zip(&self.temporaries) {
            writeln!(out, "temporary t{number} at {}", address.value())?;
        }
        for (number, table) in self.tables.iter().enumerate() {
            writeln!(out, "table #{number} of {} entries", table.entries.len())?;
        }
        for (id, proc) in self.each_proc() {
            let printer = Printer { program: self, proc };
            writeln!(out)?;
            if id == self.main_id() {
                printer.block(out, &proc.body, 0)?;
            } else {
                printer.braced(out, &heading(id, proc), &proc.body, 0)?;
            }
        }
        Ok(())
    }
}

struct Printer<'a> {
    program: &'a Program,
    proc: &'a Proc,
}

impl Printer<'_> {
    fn block(&self, out: &mut Formatter, nodes: &[Node], depth: usize) -> Result {
        nodes.iter().try_for_each(|node| self.node(out, node, depth))
    }

    /// `heading` is empty, or ends in a blank.
    fn braced(&self, out: &mut Formatter, heading: &str, body: &[Node], depth: usize) -> Result {
        line(out, &format!("{heading}{{"), depth)?;
        self.block(out, body, depth + 1)?;
        line(out, "}", depth)
    }

    fn node(&self, out: &mut Formatter, node: &Node, depth: usize) -> Result {
        let text = match node {
            Node::Instruction(instruction) => self.instruction(instruction),
            Node::Skip { words, .. } => format!("skip {}", index(words)),
            Node::Call(call) => self.call(call),
            Node::Declare(id) => declaration(self.program.buffer(*id)),
            Node::Let { var, value, .. } => format!("let v{} = {}", var.0, derived(value)),
            Node::On(on) => format!("on ({}, {})", index(&on.tile[0]), index(&on.tile[1])),
            Node::Claim(claim) => {
                let high = claim.high.as_ref().map(|high| format!(" <= {}", index(high)));
                let high = high.unwrap_or_default();
                format!("claim {} <= {}{high}", index(&claim.low), index(&claim.value))
            }
            Node::Block(body) => return self.braced(out, "", body, depth),
            Node::Loop(repeat) => return self.braced(out, &loop_heading(repeat), &repeat.body, depth),
            Node::If { test, then, otherwise, .. } => {
                self.braced(out, &format!("if {} ", condition(test)), then, depth)?;
                if !otherwise.is_empty() {
                    self.braced(out, "else ", otherwise, depth)?;
                }
                return Ok(());
            }
            Node::Mode { selector, arms, .. } => {
                line(out, &format!("mode {} {{", self.place(selector)), depth)?;
                for (number, arm) in arms.iter().enumerate() {
                    self.braced(out, &format!("{number} "), arm, depth + 1)?;
                }
                "}".to_owned()
            }
        };
        line(out, &text, depth)
    }

    fn instruction(&self, instruction: &Instruction) -> String {
        let places = instruction.target().into_iter().chain(instruction.sources());
        let mut operands: Vec<String> = places.map(|place| self.place(place)).collect();
        operands.extend(instruction.constant.as_deref().map(|constant| self.constant(constant)));
        if let Op::Cmp(predicate) = instruction.op {
            operands.push(predicate.name().to_owned());
        }
        format!("{} {}", instruction.op.name(), operands.join(", "))
    }

    fn call(&self, call: &Call) -> String {
        let views = call.views.iter().map(|view| self.place(view));
        let arguments: Vec<String> = views.chain(call.scalars.iter().map(index)).collect();
        let name = &self.program.proc(call.callee).name;
        format!("{name}#{}({})", call.callee.0, arguments.join(", "))
    }

    fn place(&self, place: &Place) -> String {
        let name = match place.root {
            Root::Buffer(id) => &self.program.buffer(id).name,
            Root::Argument(number) => &self.proc.arguments[number as usize].name,
            Root::Temporary(number) => return format!("t{}", number + 1),
        };
        format!("{name}[{}]", index(&place.offset))
    }

    fn constant(&self, constant: &Constant) -> String {
        match constant {
            Constant::Cell(cell) if self.program.word != Word::F32 => (*cell as i32).to_string(),
            Constant::Cell(cell) => match f32::from_bits(*cell) {
                real if real.is_normal() || real == 0.0 => format!("{real:?}"),
                _ => format!("bits({cell:#x})"),
            },
            Constant::Raw(value) => format!("bits({})", index(value)),
            Constant::Integer(value) => format!("real({})", index(value)),
            Constant::Real(value) => ramp(value),
            Constant::Table { table, entry } => format!("table #{}[{}]", table.0, index(entry)),
        }
    }
}

fn line(out: &mut Formatter, text: &str, depth: usize) -> Result {
    writeln!(out, "{:indent$}{text}", "", indent = 2 * depth)
}

fn heading(id: ProcId, proc: &Proc) -> String {
    let axis = |axis: &Axis| format!("{} by {}", index(&axis.length), axis.stride.value());
    let mut formals = Vec::new();
    for view in &proc.arguments {
        let axes: Vec<String> = view.axes.iter().map(axis).collect();
        formals.push(format!("{}[{}]", view.name, axes.join(", ")));
    }
    formals.extend((0..proc.scalars.len()).map(|var| format!("v{var}")));
    format!("proc {}#{}({}) ", proc.name, id.0, formals.join(", "))
}

fn declaration(buffer: &Buffer) -> String {
    format!("mem {}[{}] at {}", buffer.name, buffer.words.value(), buffer.address.value())
}

fn loop_heading(repeat: &Loop) -> String {
    let kind = match &repeat.kind {
        LoopKind::Written(written) => format!("{} = {}", written.0, index(&written.1)),
        LoopKind::Elements => "elements".to_owned(),
        LoopKind::Rows => "rows".to_owned(),
        LoopKind::Copy { position, .. } => format!("copy {position}"),
    };
    let keyword = if repeat.is_parallel { "par" } else { "for" };
    format!("{keyword} v{} in 0..{} ({kind}) ", repeat.counter.0, index(&repeat.trips))
}

fn index(index: &Index) -> String {
    let mut text = String::new();
    let mut add = |factor: i64, term: String| {
        let sign = match (text.is_empty(), factor < 0) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        text.extend([sign, &term]);
    };
    for (var, factor) in index.terms() {
        match factor.value().unsigned_abs() {
            1 => add(factor.value(), format!("v{}", var.0)),
            size => add(factor.value(), format!("{size}*v{}", var.0)),
        }
    }
    let constant = index.constant.value();
    if constant != 0 || index.terms().is_empty() {
        add(constant, constant.unsigned_abs().to_string());
    }
    text
}

fn derived(value: &Derived<Int>) -> String {
    match value {
        Derived::Min(a, b) => format!("min({}, {})", index(a), index(b)),
        Derived::Max(a, b) => format!("max({}, {})", index(a), index(b)),
        Derived::Quotient(a, divisor) => format!("({}) // {}", index(a), divisor.value()),
        Derived::Map { map, index: argument, mask, size } => {
            let argument = index(argument);
            let size = size.value();
            match map {
                BitMap::Reverse => format!("bitrev({argument}, {size})"),
                BitMap::Gray => format!("gray({argument}, {size})"),
                BitMap::Xor => format!("xor({argument}, {}, {size})", index(mask)),
            }
        }
    }
}

fn condition(test: &Test) -> String {
    let inner = |test| crate::limits::deeper(|| condition(test));
    match test {
        Test::NotNegative(value) => format!("{} >= 0", index(value)),
        Test::Zero(value) => format!("{} == 0", index(value)),
        Test::Not(test) => format!("not ({})", inner(test)),
        Test::And(a, b) => format!("({}) and ({})", inner(a), inner(b)),
        Test::Or(a, b) => format!("({}) or ({})", inner(a), inner(b)),
    }
}

fn ramp(value: &Ramp) -> String {
    let inner = |value| crate::limits::deeper(|| ramp(value));
    match value {
        Ramp::Literal(real) => format!("{real:?}"),
        Ramp::Integer(value) => format!("real({})", index(value)),
        Ramp::Binary(op, a, b) => format!("{}({}, {})", op.name(), inner(a), inner(b)),
    }
}
