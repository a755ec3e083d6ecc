//! Copies of statements with variables replaced.

use super::*;
use rustc_hash::FxHashMap;

/// A copy has its own counters and locals, and is simplified by what the new values reveal.
#[derive(Default)]
pub struct Rewrite {
    values: FxHashMap<Var, Form>,
    arrays: FxHashMap<ArrayId, ArrayId>,
}

impl Rewrite {
    pub fn of(var: Var, value: Form) -> Rewrite {
        Rewrite::default().and(var, value)
    }

    pub fn and(mut self, var: Var, value: Form) -> Rewrite {
        self.values.insert(var, value);
        self
    }

    /// Copies a loop's body to the end of `into`, and adds the copy's arrays to `locals`.
    pub fn iteration(&mut self, unit: &mut Unit, repeat: &Loop, into: &mut Vec<Stmt>, locals: &mut Vec<ArrayId>) {
        for &local in &repeat.locals {
            let copy = unit.duplicate(local);
            self.arrays.insert(local, copy);
            locals.push(copy);
        }
        self.body(unit, &repeat.body, into, locals);
    }

    /// `shell`, with a copy of the body of `repeat`.
    pub fn fill(mut self, unit: &mut Unit, repeat: &Loop, mut shell: Loop) -> Loop {
        self.iteration(unit, repeat, &mut shell.body, &mut shell.locals);
        shell
    }

    pub fn body(&mut self, unit: &mut Unit, body: &[Stmt], into: &mut Vec<Stmt>, locals: &mut Vec<ArrayId>) {
        for stmt in body {
            self.stmt(unit, stmt, into, locals);
        }
    }

    fn stmt(&mut self, unit: &mut Unit, stmt: &Stmt, into: &mut Vec<Stmt>, locals: &mut Vec<ArrayId>) {
        let mut arm = |this: &mut Rewrite, unit: &mut Unit, body: &[Stmt]| {
            let mut copy = Vec::new();
            this.body(unit, body, &mut copy, locals);
            copy
        };
        match stmt {
            Stmt::Assign(target, value) => {
                let mut value = value.clone();
                value.each_leaf_mut(&mut |leaf| self.leaf(&mut unit.vars, leaf));
                into.push(Stmt::Assign(self.cell(&mut unit.vars, target), value));
            }
            Stmt::Loop(repeat) => {
                let trips = self.form(&mut unit.vars, &repeat.trips);
                if trips.fixed() == Some(1) {
                    self.values.insert(repeat.counter, 0.into());
                    self.iteration(unit, repeat, into, locals);
                } else if unit.vars.upper(&trips) > 0 {
                    let shell = unit.new_loop(trips, repeat.span);
                    let mut copy =
                        Loop { style: repeat.style, parallel: repeat.parallel, is_par: repeat.is_par, ..shell };
                    self.values.insert(repeat.counter, copy.counter.into());
                    self.iteration(unit, repeat, &mut copy.body, &mut copy.locals);
                    into.push(Stmt::Loop(copy));
                }
            }
            Stmt::If(test, arms) => {
                let test = self.form(&mut unit.vars, test);
                into.extend(match unit.vars.bounds(&test) {
                    Interval { low: 0.., .. } => arm(self, unit, &arms[0]),
                    Interval { high: ..0, .. } => arm(self, unit, &arms[1]),
                    _ => vec![Stmt::If(test, arms.each_ref().map(|body| arm(self, unit, body)))],
                });
            }
            Stmt::Mode(selector, arms) => {
                let selector = self.cell(&mut unit.vars, selector);
                let arms = arms.iter().map(|body| arm(self, unit, body)).collect();
                into.push(Stmt::Mode(selector, arms));
            }
            Stmt::Call(function, arguments) => {
                let arguments = arguments.iter().map(|form| self.form(&mut unit.vars, form));
                into.push(Stmt::Call(*function, arguments.collect()));
            }
            Stmt::Barrier => into.push(Stmt::Barrier),
        }
    }

    pub fn form(&self, vars: &mut Vars, form: &Form) -> Form {
        form.replace_vars(|var| match self.values.get(&var) {
            Some(value) => value.clone(),
            None => vars.redefine(var, |vars, operand| self.form(vars, operand)),
        })
    }

    fn cell(&self, vars: &mut Vars, cell: &Cell) -> Cell {
        let array = *self.arrays.get(&cell.array).unwrap_or(&cell.array);
        Cell { array, offset: self.form(vars, &cell.offset) }
    }

    fn leaf(&self, vars: &mut Vars, leaf: &mut Expr) {
        match leaf {
            Expr::Load(cell) => *cell = self.cell(vars, cell),
            Expr::Raw(form) | Expr::Integer(form) => *form = self.form(vars, form),
            Expr::Real(ramp) => *ramp = ramp.map(&mut |form| self.form(vars, form)),
            Expr::Bits(_) | Expr::Apply(..) => {}
        }
    }
}
