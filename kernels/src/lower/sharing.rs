//! One function for all the loop nests that differ only in which arrays they touch.
//!
//! Recursion that branches is copied for each layout of its views, so Strassen's product has
//! hundreds of nests that add two matrices. None runs long enough to repay vectors, but together
//! they do. A shared nest sees each array through a window on all the pinned ones. Its caller
//! passes where the window starts and, for an array that is only read, its strides.

use crate::analysis::work;
use crate::ir::*;
use crate::layout::SPACED;
use crate::transform::shrink::steady_part;
use rustc_hash::{FxHashMap, FxHashSet};

/// Instructions in the text of the largest nest that is shared.
const SIZE: usize = 100;

pub struct Shared {
    /// Instructions in one run of a nest, from which a call costs little beside it.
    least_work: f64,
    /// By the text of the nest in `Pattern::key`.
    functions: FxHashMap<String, usize>,
}

/// A nest with its arrays taken out.
struct Pattern {
    nest: Stmt,
    parameters: Vec<Var>,
    arguments: Vec<Form>,
}

impl Shared {
    pub fn new(least_work: f64) -> Shared {
        Shared { least_work, functions: FxHashMap::default() }
    }

    /// Replaces the nests of a list by calls, where it can.
    pub fn share(&mut self, unit: &mut Unit, body: &mut [Stmt]) {
        for stmt in body {
            if work::of_stmt(unit, stmt) < self.least_work || !can_be_shared(unit, stmt) {
                continue;
            }
            let Some(pattern) = Pattern::of(unit, stmt.clone()) else { continue };
            let key = pattern.key(unit);
            let Pattern { nest, parameters, arguments } = pattern;
            let function = *self.functions.entry(key).or_insert_with(|| {
                let body = vec![Stmt::Loop(unit.scope(Vec::new(), vec![nest]))];
                let work = work::of(unit, &body);
                unit.functions.push(Function { parameters, body, work });
                unit.functions.len() - 1
            });
            *stmt = Stmt::Call(function, arguments);
        }
    }
}

/// A nest of fixed loops, whose offsets are plain sums and lie in pinned arrays or its own.
fn can_be_shared(unit: &Unit, nest: &Stmt) -> bool {
    let alone = std::slice::from_ref(nest);
    if work::size(alone) > SIZE {
        return false;
    }
    let mut is_plain = !any(alone, &mut |stmt| match stmt {
        Stmt::Loop(repeat) => repeat.trips.fixed().is_none(),
        Stmt::Assign(_, value) => {
            let mut uses_index = false;
            value.each_leaf(&mut |leaf| uses_index |= !matches!(leaf, Expr::Load(_) | Expr::Bits(_)));
            uses_index
        }
        _ => true,
    });
    let inner = counters(alone);
    let locals = work::locals_in(alone);
    nest.each_cell(&mut |cell, _| {
        is_plain &= inner.iter().all(|&counter| unit.vars.stride(&cell.offset, counter).is_some());
        let is_own = locals.contains(&cell.array) && cell.offset.vars().all(|var| inner.contains(&var));
        is_plain &= is_own || unit.array(cell.array).start.is_some();
    });
    is_plain
}

impl Pattern {
    fn of(unit: &mut Unit, nest: Stmt) -> Option<Pattern> {
        let alone = std::slice::from_ref(&nest);
        let inner = counters(alone);
        let written = written_arrays(alone);
        let mut cells: Vec<Cell> = Vec::new();
        nest.each_cell(&mut |cell, _| {
            if unit.array(cell.array).start.is_some() && !cells.contains(cell) {
                cells.push(cell.clone());
            }
        });

        let mut pattern = Pattern { nest, parameters: Vec::new(), arguments: Vec::new() };
        let mut moves = FxHashMap::default();
        for cell in &cells {
            if moves.contains_key(cell) {
                continue;
            }
            if written.contains(&cell.array) {
                let offsets = cells.iter().filter(|other| other.array == cell.array).map(|other| &other.offset);
                moves.extend(pattern.written(unit, cell.array, &offsets.collect::<Vec<_>>(), &inner)?);
            } else {
                moves.insert(cell.clone(), pattern.read(unit, cell, &inner));
            }
        }
        pattern.nest.move_cells(&moves);
        Some(pattern)
    }

    /// All accesses to a written array keep one window, so that their dependences stay in sight.
    fn written(
        &mut self,
        unit: &mut Unit,
        array: ArrayId,
        offsets: &[&Form],
        inner: &FxHashSet<Var>,
    ) -> Option<Vec<(Cell, Cell)>> {
        let origin = steady_part(&unit.vars, offsets, inner) + offsets[0].constant;
        let window = self.window(unit, array, origin.clone());
        let mut moves = Vec::new();
        for &offset in offsets {
            let within = offset.clone() - &origin;
            if within.vars().any(|var| !inner.contains(&var)) {
                return None;
            }
            let moved = Cell { array: window.array, offset: within + &window.offset };
            moves.push((Cell { array, offset: offset.clone() }, moved));
        }
        Some(moves)
    }

    fn read(&mut self, unit: &mut Unit, cell: &Cell, inner: &FxHashSet<Var>) -> Cell {
        let origin = steady_part(&unit.vars, &[&cell.offset], inner) + cell.offset.constant;
        let within = cell.offset.clone() - &origin;
        let mut moved = self.window(unit, cell.array, origin);
        for &(counter, stride) in within.terms() {
            let mut step = Form::from(counter) * stride;
            // Short strides decide which loop fills the lanes.
            if stride > SPACED {
                let stride = self.parameter(unit, stride.into());
                step = unit.vars.product(counter.into(), stride);
            }
            moved.offset = step + &moved.offset;
        }
        moved
    }

    /// A cell of a new window, which the caller makes that cell of this array.
    fn window(&mut self, unit: &mut Unit, array: ArrayId, offset: Form) -> Cell {
        let start = unit.array(array).start.expect("only pinned arrays are passed");
        let window = unit.add_window(unit.array(array).name.clone());
        Cell { array: window, offset: self.parameter(unit, offset + start) }
    }

    fn parameter(&mut self, unit: &mut Unit, argument: Form) -> Form {
        let parameter = unit.vars.given(Interval { low: -WINDOW_WORDS, high: WINDOW_WORDS });
        self.parameters.push(parameter);
        self.arguments.push(argument);
        parameter.into()
    }

    /// A text that two patterns share only if they are the same but for the numbers of their
    /// variables and arrays.
    fn key(&self, unit: &Unit) -> String {
        let mut names = Names { unit, vars: self.parameters.clone(), arrays: Vec::new() };
        names.stmt(&self.nest)
    }
}

/// Numbers variables and arrays in the order in which they appear.
struct Names<'a> {
    unit: &'a Unit,
    vars: Vec<Var>,
    arrays: Vec<ArrayId>,
}

impl Names<'_> {
    fn stmt(&mut self, stmt: &Stmt) -> String {
        match stmt {
            Stmt::Assign(target, value) => format!("{}={};", self.cell(target), self.expr(value)),
            Stmt::Loop(repeat) => {
                self.vars.push(repeat.counter);
                self.arrays.extend(&repeat.locals);
                let locals: Vec<i64> = repeat.locals.iter().map(|&local| self.unit.array(local).words).collect();
                let body: String = repeat.body.iter().map(|stmt| self.stmt(stmt)).collect();
                format!("{} {} {locals:?}{{{body}}}", repeat.trips.constant, repeat.is_par)
            }
            _ => unreachable!("a shared nest has only loops and assignments"),
        }
    }

    fn expr(&mut self, expr: &Expr) -> String {
        match expr {
            Expr::Load(cell) => self.cell(cell),
            Expr::Apply(op, operands) => {
                let operands: Vec<String> = operands.iter().map(|operand| self.expr(operand)).collect();
                format!("{op:?}({})", operands.join(","))
            }
            constant => format!("{constant:?}"),
        }
    }

    fn cell(&mut self, cell: &Cell) -> String {
        if !self.arrays.contains(&cell.array) {
            self.arrays.push(cell.array);
        }
        let array = self.arrays.iter().position(|&array| array == cell.array);
        format!("{array:?}[{}]", self.form(&cell.offset))
    }

    fn form(&self, form: &Form) -> String {
        let mut text = form.constant.to_string();
        for &(var, factor) in form.terms() {
            text += &match self.unit.vars.definition(var) {
                Definition::Product(a, b) => format!("+{factor}({})({})", self.form(a), self.form(b)),
                _ => format!("+{factor}v{:?}", self.vars.iter().position(|&other| other == var)),
            };
        }
        text
    }
}
