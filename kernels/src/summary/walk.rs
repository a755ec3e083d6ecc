//! Finds the effect of the nodes of one procedure.

use super::Summaries;
use super::effect::{Effect, Piece};
use super::region::{DEPTH, Ranges, Region, named};
use super::shape::Shape;
use super::value::{Load, Value};
use rung_lang::affine::{Derived, Form, Index, Interval, Test, Var};
use rung_lang::program::{Constant, Instruction, Loop, Node, Place, Proc, Root};
use rung_lang::traced::Int;
use rung_lang::{Op, Program, Word};
use rustc_hash::FxHashMap;

/// The most parts that one loop is cut into.
const PARTS: usize = 4;

/// Why no effect was found.
pub enum Stop {
    /// A test changes its outcome when this counter reaches this value.
    Cut(Var, i64),
    Irregular,
}

pub type Found<T> = Result<T, Stop>;

pub fn regular<T>(value: Option<T>) -> Found<T> {
    value.ok_or(Stop::Irregular)
}

/// One call of a procedure.
pub struct Frame<'a> {
    program: &'a Program,
    proc: &'a Proc,
    /// For each view, the first that is the very same cells.
    twins: Vec<u32>,
    /// Of the procedure's variables, in terms of named ones.
    values: Vec<Form>,
    pub ranges: Ranges,
    temporaries: FxHashMap<u32, Value>,
}

impl<'a> Frame<'a> {
    /// `known` gives the variables whose value is fixed.
    pub fn new(program: &'a Program, proc: &'a Proc, twins: Vec<u32>, known: impl Fn(Var) -> Option<i64>) -> Self {
        let value = |at: usize| {
            let var = Var(at as u32);
            known(var).or(proc.ranges[at].as_point()).map_or(named(var).into(), Form::from)
        };
        let values = (0..proc.ranges.len()).map(value).collect();
        let ranges = Ranges(proc.ranges.clone());
        Frame { program, proc, twins, values, ranges, temporaries: FxHashMap::default() }
    }

    pub fn form(&self, index: &Index) -> Form {
        index.replace_vars(|var| self.values[var.index()].clone())
    }

    pub fn root(&self, root: Root) -> Root {
        if let Root::Argument(at) = root { Root::Argument(self.twins[at as usize]) } else { root }
    }

    pub fn shape(&self, root: Root) -> Option<Shape> {
        match root {
            Root::Buffer(id) => Some(Shape::row_major(&self.program.buffer(id).shape)),
            Root::Argument(at) => {
                let axes = &self.proc.arguments[at as usize].axes;
                let lengths = axes.iter().map(|axis| self.form(&axis.length).fixed());
                let strides = axes.iter().map(|axis| axis.stride.value());
                Some(Shape { lengths: lengths.collect::<Option<_>>()?, strides: strides.collect() })
            }
            Root::Temporary(_) => None,
        }
    }

    pub fn nodes(&mut self, nodes: &[Node], summaries: &mut Summaries) -> Found<Effect> {
        let mut effect = Effect::default();
        for node in nodes {
            let next = self.node(node, summaries)?;
            effect = regular(effect.then(next, &self.ranges))?;
            summaries.spend(effect.pieces.iter().map(|piece| piece.value.size()).sum())?;
        }
        for node in nodes {
            if let Node::Declare(id) = node {
                effect.forget(Root::Buffer(*id));
            }
        }
        Ok(effect)
    }

    pub fn node(&mut self, node: &Node, summaries: &mut Summaries) -> Found<Effect> {
        summaries.spend(1)?;
        match node {
            Node::Instruction(instruction) => self.instruction(instruction),
            Node::Loop(repeat) => self.repeat(repeat, summaries),
            Node::If { test, then, otherwise, .. } => {
                let taken = if self.holds(test)? { then } else { otherwise };
                self.nodes(taken, summaries)
            }
            Node::Call(call) => self.call(call, summaries),
            Node::Block(body) => self.nodes(body, summaries),
            Node::Let { var, value, .. } => {
                self.values[var.index()] = self.derived(value)?;
                Ok(Effect::default())
            }
            Node::Declare(_) | Node::On(_) | Node::Claim(_) => Ok(Effect::default()),
            Node::Skip { .. } | Node::Mode { .. } => Err(Stop::Irregular),
        }
    }

    fn load(&self, place: &Place) -> Found<Load> {
        let root = self.root(place.root);
        let shape = regular(self.shape(root))?;
        let subscripts = regular(shape.subscripts(&self.form(&place.offset), &[], &self.ranges))?;
        Ok(Load { root, subscripts })
    }

    fn instruction(&mut self, instruction: &Instruction) -> Found<Effect> {
        let mut sources = Vec::new();
        for place in instruction.sources() {
            sources.push(match place.root {
                Root::Temporary(at) => regular(self.temporaries.remove(&at))?,
                _ => Value::Load(self.load(place)?),
            });
        }
        let mut effect = Effect::default();
        let value = match (instruction.op, instruction.constant.as_deref()) {
            (_, Some(Constant::Cell(bits))) => Value::Bits(*bits),
            (Op::Set | Op::Recv | Op::Input | Op::Send | Op::Output, _) => return Err(Stop::Irregular),
            // It may stop the run, even if nothing reads its result.
            (Op::Div, _) if self.program.word != Word::F32 => return Err(Stop::Irregular),
            (Op::Copy, _) => sources.remove(0),
            (op, _) => {
                effect.work = 1.0;
                Value::apply(op, sources)
            }
        };
        if value.depth() >= DEPTH {
            return Err(Stop::Irregular);
        }
        let target = regular(instruction.target())?;
        if let Root::Temporary(at) = target.root {
            self.temporaries.insert(at, value);
        } else {
            let Load { root, subscripts } = self.load(target)?;
            effect.pieces.push(Piece { region: Region::cell(root, subscripts), value });
        }
        Ok(effect)
    }

    /// The loop is cut into parts, in each of which every test and minimum has one outcome.
    fn repeat(&mut self, repeat: &Loop, summaries: &mut Summaries) -> Found<Effect> {
        let trips = regular(self.form(&repeat.trips).fixed())?;
        let counter = named(repeat.counter);
        let mut effect = Effect::default();
        let mut start = 0;
        let mut length = trips;
        let mut parts = 0;
        while length > 0 {
            self.values[repeat.counter.index()] = if length == 1 { start.into() } else { Form::from(counter) + start };
            self.ranges.0[repeat.counter.index()] = Interval::below(length);
            let part = match self.nodes(&repeat.body, summaries) {
                Ok(body) if length == 1 => body,
                Ok(body) => regular(body.repeated(counter, length, &self.ranges))?,
                Err(Stop::Cut(var, at)) if var == counter && parts + 1 < PARTS => {
                    length = at;
                    continue;
                }
                Err(Stop::Cut(var, _)) if var == counter => return Err(Stop::Irregular),
                Err(stop) => return Err(stop),
            };
            effect = regular(effect.then(part, &self.ranges))?;
            parts += 1;
            start += length;
            length = trips - start;
        }
        Ok(effect)
    }

    fn is_not_negative(&self, form: &Form) -> Found<bool> {
        let (least, greatest) = self.ranges.extremes(form);
        if least >= 0 || greatest < 0 {
            return Ok(least >= 0);
        }
        let &[(var, factor)] = form.terms() else { return Err(Stop::Irregular) };
        // A counter starts from 0, where the form is its constant.
        let distance = if factor > 0 { -form.constant - 1 } else { form.constant };
        Err(Stop::Cut(var, distance / factor.abs() + 1))
    }

    fn holds(&self, test: &Test) -> Found<bool> {
        Ok(match test {
            Test::NotNegative(value) => self.is_not_negative(&self.form(value))?,
            Test::Zero(value) => {
                let value = self.form(value);
                self.is_not_negative(&value)? && self.is_not_negative(&-value)?
            }
            Test::Not(test) => !self.holds(test)?,
            Test::And(a, b) => self.holds(a)? && self.holds(b)?,
            Test::Or(a, b) => self.holds(a)? || self.holds(b)?,
        })
    }

    fn least(&self, a: Form, b: Form) -> Found<Form> {
        // Where the two are equal at one end of a loop, either serves, and no cut is needed.
        let (least, _) = self.ranges.extremes(&(b.clone() - &a));
        let is_first = least >= 0 || !self.is_not_negative(&(a.clone() - &b))?;
        Ok(if is_first { a } else { b })
    }

    fn derived(&self, value: &Derived<Int>) -> Found<Form> {
        let fixed = |index: &Index| regular(self.form(index).fixed());
        match value {
            Derived::Min(a, b) => self.least(self.form(a), self.form(b)),
            Derived::Max(a, b) => Ok(-self.least(-self.form(a), -self.form(b))?),
            Derived::Quotient(a, divisor) => Ok(fixed(a)?.div_euclid(divisor.value()).into()),
            Derived::Map { .. } => Err(Stop::Irregular),
        }
    }
}
