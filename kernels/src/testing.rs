//! What the unit tests share: loop nests from source text, and a plain way to run them.

use crate::analysis::dependence;
use crate::ir::*;
use crate::lower::Purpose;
use crate::transform::Policy;
use rung_lang::{Checked, NoImports, Op, Schedule, Settings};
use rustc_hash::FxHashMap;

/// Takes every chance, however small.
pub const EAGER: Policy = Policy {
    enough_iterations: 1e9,
    expanded_words: 1 << 20,
    keeps_tiling: false,
    least_work: 0.0,
    product_side: None,
};

/// The text is a schedule on `i32`.
pub fn program(text: &str) -> Checked {
    let schedule = Schedule::parse("test.rung", format!("word i32\n{text}"), &NoImports).unwrap();
    rung_lang::compile(&schedule, &Settings::default()).unwrap()
}

pub struct Case {
    pub unit: Unit,
    pub top: Loop,
}

impl Case {
    pub fn new(text: &str) -> Case {
        Case::lowered(text, Purpose::AsWritten)
    }

    pub fn lowered(text: &str, purpose: Purpose) -> Case {
        let (unit, top) = crate::lower::lower(&program(text), purpose).unwrap();
        Case { unit, top }
    }

    /// Runs a pass on the top level, and asserts that the output stays the same.
    #[track_caller]
    pub fn after(mut self, pass: impl FnOnce(&mut Unit, &mut Loop)) -> Case {
        let before = self.output();
        pass(&mut self.unit, &mut self.top);
        assert_eq!(self.output(), before, "{}", self.text());
        self
    }

    /// The same for a pass that replaces the one loop of `body`. It is given the top level's
    /// locals.
    #[track_caller]
    pub fn after_on_loop(self, pass: impl FnOnce(&mut Unit, Loop, &mut Vec<ArrayId>) -> Vec<Stmt>) -> Case {
        let repeat = self.only_loop().clone();
        let at = self.top.body.iter().position(|stmt| !uses_tape(stmt)).unwrap();
        self.after(|unit, top| {
            let replacement = pass(unit, repeat, &mut top.locals);
            top.body.splice(at..=at, replacement);
        })
    }

    /// The statements of the top level, without its input and output.
    pub fn body(&self) -> Vec<&Stmt> {
        self.top.body.iter().filter(|stmt| !uses_tape(stmt)).collect()
    }

    #[track_caller]
    pub fn only_loop(&self) -> &Loop {
        let [Stmt::Loop(repeat)] = self.body()[..] else { panic!("not one loop:\n{}", self.text()) };
        repeat
    }

    /// The loops of `body` in short, such as `p8(s4) s3`. Each is parallel or serial, and has its
    /// most trips and the loops inside it.
    pub fn outline(&self) -> String {
        self.outline_of(self.body())
    }

    fn outline_of<'a>(&self, body: impl IntoIterator<Item = &'a Stmt>) -> String {
        let mut parts = Vec::new();
        for stmt in body {
            let mut part = match stmt {
                Stmt::Loop(repeat) => {
                    let kind = if dependence::is_parallel(&self.unit, repeat) { 'p' } else { 's' };
                    format!("{kind}{}", self.unit.vars.upper(&repeat.trips))
                }
                Stmt::If(..) => "if".to_owned(),
                _ => continue,
            };
            let inside = self.outline_of(stmt.bodies().iter().flatten());
            if !inside.is_empty() {
                part += &format!("({inside})");
            }
            parts.push(part);
        }
        parts.join(" ")
    }

    /// The sizes of a loop's locals.
    pub fn local_words(&self, repeat: &Loop) -> Vec<i64> {
        repeat.locals.iter().map(|&local| self.unit.array(local).words).collect()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        self.unit.print(&self.top.body, 0, &mut text);
        text
    }

    /// On a fixed input. It panics at a cell that is outside its array, or is read unwritten.
    pub fn output(&self) -> Vec<u32> {
        let unit = &self.unit;
        let values = vec![0; unit.vars.count()];
        let mut machine = Machine { unit, values, arrays: FxHashMap::default() };
        let input = (0..unit.array(INPUT).words).map(|at| (at, (at * at * 7919 + 3) as u32));
        machine.arrays.insert(INPUT, input.collect());
        machine.run(&self.top.body);
        (0..unit.array(OUTPUT).words).map(|at| machine.arrays[&OUTPUT][&at]).collect()
    }
}

/// Whether all that a statement does is to copy from the input or to the output.
fn uses_tape(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Assign(target, Expr::Load(source)) => target.array == OUTPUT || source.array == INPUT,
        Stmt::Loop(repeat) => repeat.body.iter().all(uses_tape),
        _ => false,
    }
}

/// Runs statements in order, one at a time. Its arithmetic obeys no law, so that any change in the
/// order of operands or the brackets of a sum shows.
struct Machine<'a> {
    unit: &'a Unit,
    values: Vec<i64>,
    /// The cells that have been written.
    arrays: FxHashMap<ArrayId, FxHashMap<i64, u32>>,
}

impl Machine<'_> {
    fn run(&mut self, body: &[Stmt]) {
        for stmt in body {
            match stmt {
                Stmt::Assign(target, value) => {
                    let value = self.value(value);
                    let offset = self.offset(target);
                    self.arrays.entry(target.array).or_default().insert(offset, value);
                }
                Stmt::Loop(repeat) => {
                    for count in 0..self.index(&repeat.trips) {
                        self.values[repeat.counter.index()] = count;
                        self.run(&repeat.body);
                        self.arrays.retain(|array, _| !repeat.locals.contains(array));
                    }
                }
                Stmt::If(test, [then, otherwise]) => {
                    self.run(if self.index(test) >= 0 { then } else { otherwise });
                }
                _ => panic!("no test runs {stmt:?}"),
            }
        }
    }

    fn index(&self, form: &Form) -> i64 {
        self.unit.vars.evaluate(form, &self.values)
    }

    fn offset(&self, cell: &Cell) -> i64 {
        let offset = self.index(&cell.offset);
        assert!((0..self.unit.array(cell.array).words).contains(&offset), "{cell:?} is outside");
        offset
    }

    fn value(&self, expr: &Expr) -> u32 {
        match expr {
            Expr::Load(cell) => match &self.unit.array(cell.array).contents {
                Some(contents) => contents[self.offset(cell) as usize],
                None => self.arrays[&cell.array][&self.offset(cell)],
            },
            Expr::Bits(bits) => *bits,
            Expr::Raw(form) => self.index(form) as u32,
            Expr::Apply(op @ (Op::Add | Op::Sub | Op::Mul), operands) => {
                let a = self.value(&operands[0]);
                let b = self.value(&operands[1]);
                match op {
                    Op::Add => a.rotate_left(1).wrapping_add(b),
                    Op::Sub => a.rotate_left(2).wrapping_sub(b),
                    _ => a.wrapping_mul(b | 1).wrapping_add(b.rotate_left(3)),
                }
            }
            _ => panic!("no test computes {expr:?}"),
        }
    }
}
