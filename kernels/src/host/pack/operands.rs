//! Copies the operands of one side of a product into the order in which its tiles read them.

use crate::analysis::work;
use crate::ir::*;

/// Operands that lie within this many words stay in the first cache unpacked.
const NEAR_WORDS: i64 = 1 << 13;
/// Windows that overlap, as a filter's do, are not packed into more words than this and than the
/// arrays that they come from.
const REPEATED_WORDS: i64 = 1 << 22;

/// The rows or the columns of a product, cut into tiles.
pub struct Side {
    /// The loop over the tiles, and that within one, both empty.
    pub tiles: Loop,
    pub within: Loop,
    /// The counters of the other side.
    pub others: Vec<Var>,
}

/// The search of a body for the operands of one side.
struct Packing<'a> {
    side: &'a Side,
    /// The locals of the body.
    scalars: Vec<ArrayId>,
    /// The counters of the loops that have been entered.
    around: Vec<Var>,
    arrays: &'a mut Vec<ArrayId>,
}

impl Side {
    /// Makes a body read this side's operands from new arrays, in the order in which it wants them.
    /// Gives the nest that fills those, and adds them to `arrays`.
    pub fn pack(&self, unit: &mut Unit, lanes: &mut Loop, arrays: &mut Vec<ArrayId>) -> Option<Loop> {
        let mut packing = Packing { side: self, scalars: work::locals(lanes), around: Vec::new(), arrays };
        let copies = packing.body(unit, &mut lanes.body);
        (!copies.is_empty()).then(|| Loop { body: copies, ..self.tiles.header() })
    }
}

impl Packing<'_> {
    fn body(&mut self, unit: &mut Unit, body: &mut [Stmt]) -> Vec<Stmt> {
        let mut copies = Vec::new();
        for stmt in body {
            match stmt {
                Stmt::Assign(_, value) if !self.around.is_empty() => self.expression(unit, value, &mut copies),
                Stmt::Loop(inner) => {
                    self.around.push(inner.counter);
                    let body = self.body(unit, &mut inner.body);
                    self.around.pop();
                    if !body.is_empty() {
                        copies.push(Stmt::Loop(Loop { body, ..inner.header() }));
                    }
                }
                _ => {}
            }
        }
        copies
    }

    fn expression(&mut self, unit: &mut Unit, value: &mut Expr, copies: &mut Vec<Stmt>) {
        if !self.is_operand(unit, value) {
            if let Expr::Apply(_, operands) = value {
                for operand in operands {
                    self.expression(unit, operand, copies);
                }
            }
            return;
        }
        if self.is_near(unit, value) {
            return;
        }
        let mut offset = Form::default();
        let mut words = 1;
        let innermost = [self.side.within.counter].into_iter().chain(self.around.iter().rev().copied());
        for counter in innermost.chain([self.side.tiles.counter]) {
            offset = offset + Form::from(counter) * words;
            words = (unit.vars.range(counter).high + 1).saturating_mul(words);
        }
        let mut allowed = REPEATED_WORDS;
        value.each_load(&mut |cell| allowed = allowed.max(unit.array(cell.array).words));
        if words > allowed {
            return;
        }
        let packed = Cell { array: unit.add_array("packed".into(), words), offset };
        self.arrays.push(packed.array);
        let copy = Stmt::Assign(packed.clone(), std::mem::replace(value, Expr::Load(packed)));
        copies.push(Stmt::Loop(Loop { body: vec![copy], ..self.side.within.header() }));
    }

    /// Whether a value differs along this side alone. All along the other side the same cells are
    /// then read, and as both loops are parallel, the product writes none of them.
    fn is_operand(&self, unit: &Unit, value: &Expr) -> bool {
        let mut is_steady = true;
        let mut differs = false;
        value.each_leaf(&mut |leaf| match leaf {
            Expr::Load(cell) => {
                is_steady &= !self.scalars.contains(&cell.array);
                is_steady &= !self.side.others.iter().any(|&other| unit.vars.follows(&cell.offset, other));
                differs |= unit.vars.follows(&cell.offset, self.side.within.counter);
            }
            Expr::Bits(_) => {}
            _ => is_steady = false,
        });
        is_steady && differs
    }

    /// Whether it is a plain load of neighbouring cells, all of which lie close together.
    fn is_near(&self, unit: &Unit, value: &Expr) -> bool {
        let Expr::Load(cell) = value else { return false };
        let reach = |&counter: &Var| {
            let stride = unit.vars.stride(&cell.offset, counter).unwrap_or(NEAR_WORDS);
            stride.abs().saturating_mul(unit.vars.range(counter).high)
        };
        let is_consecutive = unit.vars.stride(&cell.offset, self.side.within.counter) == Some(1);
        is_consecutive && self.around.iter().map(reach).fold(0, i64::saturating_add) <= NEAR_WORDS
    }
}
