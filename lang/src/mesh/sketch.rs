//! What one fold needs of a plan: its marks, and the loops, tests and variables that steer them.

use super::HOME;
use super::fold::{Fold, Marked};
use super::plan::{Act, Order, Plan, Repeat};
use crate::affine::{Derived, Index, Linear, Test, Var};
use crate::diagnostic::Result;
use crate::limits;
use crate::program::Tile;
use crate::traced::Int;
use crate::word::Predicate;

pub struct Sketch<'a, M> {
    pub main: Vec<Shape<'a, M>>,
    /// Each is one `Unit`, or empty.
    pub routines: Vec<Vec<Shape<'a, M>>>,
    /// Whether anything that steers follows a traced parameter.
    pub is_traced: bool,
}

pub enum Shape<'a, M> {
    Leaf(Marked<M, Linear>),
    Group(Marked<M, Linear>, Vec<Shape<'a, M>>),
    Loop(Sweep<'a, M>),
    If(&'a Test, [Vec<Shape<'a, M>>; 2]),
    Let(Var, &'a Derived<Int>),
    /// A routine, and the values of those of its scalars that steer it.
    Call(usize, Vec<(Var, &'a Index)>),
    Unit(Unit<'a, M>),
}

pub struct Sweep<'a, M> {
    pub counter: Var,
    pub trips: &'a Index,
    pub is_parallel: bool,
    /// If not, every iteration is alike.
    pub is_steered: bool,
    pub has_groups: bool,
    pub has_loops: bool,
    pub body: Vec<Shape<'a, M>>,
}

/// Shapes whose summary is remembered.
pub struct Unit<'a, M> {
    pub number: u32,
    /// Their values settle the summary.
    pub inputs: Vec<Linear>,
    pub body: Vec<Shape<'a, M>>,
}

impl<'a, M> Sketch<'a, M> {
    pub fn new<F: Fold<Mark = M>>(plan: &'a Plan, fold: &mut F) -> Result<Sketch<'a, M>> {
        let steers = vec![false; plan.variables.len()];
        let sketch = Sketch { main: Vec::new(), routines: Vec::new(), is_traced: false };
        let mut sketcher = Sketcher { plan, fold, sketch, steers, inputs: Vec::new(), units: 0, groups: 0, loops: 0 };
        let home = HOME.map(Index::of);
        for routine in &plan.routines {
            let acts = if F::ENTERS_ROUTINES { &routine.body[..] } else { &[] };
            let body = sketcher.unit(|sketcher, shapes| sketcher.acts(acts, &home, shapes))?;
            sketcher.sketch.routines.push(body);
            sketcher.inputs.clear();
        }
        let main = sketcher.list(&plan.main, &home)?;
        Ok(Sketch { main, ..sketcher.sketch })
    }
}

/// Goes backward through the plan, so that it knows at a definition whether anything needs it.
struct Sketcher<'a, 'f, F: Fold> {
    plan: &'a Plan,
    fold: &'f mut F,
    sketch: Sketch<'a, F::Mark>,
    /// For each variable.
    steers: Vec<bool>,
    /// The steering forms met so far.
    inputs: Vec<Linear>,
    units: u32,
    groups: usize,
    loops: usize,
}

type Shapes<'a, F> = Vec<Shape<'a, <F as Fold>::Mark>>;

impl<'a, F: Fold> Sketcher<'a, '_, F> {
    fn list(&mut self, acts: &'a [Act], running: &Tile) -> Result<Shapes<'a, F>> {
        let mut shapes = Vec::new();
        self.acts(acts, running, &mut shapes)?;
        shapes.reverse();
        Ok(shapes)
    }

    /// Adds their shapes, last first.
    fn acts(&mut self, acts: &'a [Act], running: &Tile, shapes: &mut Shapes<'a, F>) -> Result<()> {
        for act in acts.iter().rev() {
            limits::deeper(|| self.act(act, running, shapes))?;
        }
        Ok(())
    }

    fn act(&mut self, act: &'a Act, running: &Tile, shapes: &mut Shapes<'a, F>) -> Result<()> {
        let mut marks = Vec::new();
        for Marked { mark, forms } in self.fold.marks(act, running)? {
            let forms = forms.iter().map(|form| self.steer(form)).collect::<Result<_>>()?;
            marks.push(Marked { mark, forms });
        }
        match act {
            Act::Instruction { .. } | Act::Declare { .. } => shapes.extend(marks.into_iter().rev().map(Shape::Leaf)),
            Act::On { tile, body, .. } => match marks.pop() {
                Some(marked) => {
                    self.groups += 1;
                    let body = self.unit(|this, shapes| this.acts(body, tile, shapes))?;
                    shapes.push(Shape::Group(marked, body));
                }
                None => self.acts(body, tile, shapes)?,
            },
            Act::Call { routine, scalars, .. } if !self.sketch.routines[*routine].is_empty() => {
                let mut passed: Vec<_> = self.plan.routines[*routine].scalars.iter().copied().zip(scalars).collect();
                passed.retain(|(scalar, _)| self.steers[scalar.index()]);
                for (_, value) in &passed {
                    self.steer(value)?;
                }
                shapes.push(Shape::Call(*routine, passed));
            }
            Act::Loop(repeat) => shapes.extend(self.unit(|this, shapes| this.sweep(repeat, running, shapes))?),
            Act::If { test, then, otherwise } => {
                let arms = [self.list(then, running)?, self.list(otherwise, running)?];
                if arms.iter().any(|arm| !arm.is_empty()) {
                    let mut values = Vec::new();
                    test.each_value(&mut |value| values.push(value));
                    for value in values {
                        self.steer(value)?;
                    }
                    shapes.push(Shape::If(test, arms));
                }
            }
            Act::Let { var, value } if self.steers[var.index()] => {
                for operand in value.operands() {
                    self.steer(operand)?;
                }
                if let Derived::Quotient(_, size) | Derived::Map { size, .. } = value {
                    self.sketch.is_traced |= size.is_traced();
                }
                shapes.push(Shape::Let(*var, value));
            }
            Act::Call { .. } | Act::Let { .. } => {}
        }
        Ok(())
    }

    fn sweep(&mut self, repeat: &'a Repeat, running: &Tile, shapes: &mut Shapes<'a, F>) -> Result<()> {
        let groups = self.groups;
        let loops = self.loops;
        let body = self.list(&repeat.body, running)?;
        if body.is_empty() {
            return Ok(());
        }
        let is_steered = self.steers[repeat.counter.index()];
        match repeat.trips.as_constant() {
            // All that a parameter could change here is whether it runs, so that becomes a condition.
            Some(trips) if !is_steered => drop(trips.is(Predicate::Gt, &0.into())),
            _ => drop(self.steer(&repeat.trips)?),
        }
        shapes.push(Shape::Loop(Sweep {
            counter: repeat.counter,
            trips: &repeat.trips,
            is_parallel: repeat.order == Order::Parallel,
            is_steered,
            has_groups: self.groups > groups,
            has_loops: self.loops > loops,
            body,
        }));
        // One whose iterations are all alike costs no more than its body.
        self.loops += usize::from(is_steered);
        Ok(())
    }

    /// What `build` adds, as one unit if it adds anything.
    fn unit(&mut self, build: impl FnOnce(&mut Self, &mut Shapes<'a, F>) -> Result<()>) -> Result<Shapes<'a, F>> {
        let outer = self.inputs.len();
        let mut body = Vec::new();
        build(self, &mut body)?;
        if body.is_empty() {
            return Ok(body);
        }
        body.reverse();
        let first_inner = first_variable(&body);
        let mut inputs = self.inputs.split_off(outer);
        for input in &mut inputs {
            input.constant = 0;
            while let Some(inner) = input.vars().last().filter(|var| first_inner.is_some_and(|first| *var >= first)) {
                input.take(inner);
            }
        }
        inputs.retain(|input| input.as_constant().is_none());
        inputs.sort_unstable();
        inputs.dedup();
        self.inputs.extend_from_slice(&inputs);
        self.units += 1;
        Ok(vec![Shape::Unit(Unit { number: self.units, inputs, body })])
    }

    fn steer(&mut self, form: &Index) -> Result<Linear> {
        self.sketch.is_traced |= form.constant.is_traced();
        for (var, factor) in form.terms() {
            self.steers[var.index()] = true;
            self.sketch.is_traced |= factor.is_traced();
        }
        let plain = form.plain()?;
        self.inputs.push(plain.clone());
        Ok(plain)
    }
}

/// The first that these shapes define, outside the units among them. It has the lowest number.
fn first_variable<M>(shapes: &[Shape<M>]) -> Option<Var> {
    shapes.iter().find_map(|shape| match shape {
        Shape::Let(var, _) | Shape::Loop(Sweep { counter: var, .. }) => Some(*var),
        Shape::If(_, arms) => arms.iter().find_map(|arm| limits::deeper(|| first_variable(arm))),
        Shape::Leaf(_) | Shape::Group(..) | Shape::Call(..) | Shape::Unit(_) => None,
    })
}
