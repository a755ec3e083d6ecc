//! A lower bound on the steps of nested `unroll`s, so that a hopeless nest is refused before it
//! takes any memory.

use super::Elaborator;
use super::value::Value;
use crate::number::Number;
use crate::syntax::{Block, Expr, ExprKind, Identifier, Range, Repeat, StatementKind, Symbol};
use rustc_hash::FxHashSet;

/// Names that the nest defines, whose values are not yet known.
type Hidden = FxHashSet<Symbol>;

impl Elaborator<'_> {
    /// For each copy of the body.
    pub(super) fn least_steps(&self, repeat: &Repeat) -> u64 {
        self.steps_of_body(repeat, &mut Hidden::default())
    }

    fn steps_of_body(&self, repeat: &Repeat, hidden: &mut Hidden) -> u64 {
        hidden.insert(repeat.index.symbol);
        self.steps_of_block(&repeat.body, hidden)
    }

    fn steps_of_block(&self, block: &Block, hidden: &mut Hidden) -> u64 {
        let inside = block.iter().map(|statement| match &statement.kind {
            StatementKind::Let(name, _) => {
                hidden.insert(name.symbol);
                0
            }
            StatementKind::Mem(mem) => {
                hidden.insert(mem.name.symbol);
                0
            }
            StatementKind::Block(block) | StatementKind::On(_, block) => self.steps_of_block(block, hidden),
            StatementKind::For(repeat) | StatementKind::Par(repeat, _) => self.steps_of_body(repeat, hidden),
            StatementKind::Unroll(repeat) => match self.known_count(&repeat.range, hidden) {
                None | Some(0) => 0,
                Some(copies) => {
                    let each = self.steps_of_body(repeat, hidden).saturating_add(1);
                    copies.saturating_mul(each)
                }
            },
            _ => 0,
        });
        inside.fold(block.len() as u64, u64::saturating_add)
    }

    /// Rounded down.
    fn known_count(&self, range: &Range, hidden: &Hidden) -> Option<u64> {
        let integer = |expr: &Option<Expr>| self.known(expr.as_ref()?, hidden)?.integer().ok();
        let step = if range.step.is_some() { integer(&range.step)? } else { 1 };
        let extent = integer(&range.end)?.checked_sub(integer(&range.start)?)?;
        extent.checked_div(step)?.try_into().ok()
    }

    fn known(&self, expr: &Expr, hidden: &Hidden) -> Option<Number> {
        match &expr.kind {
            ExprKind::Number(number) => Some(*number),
            ExprKind::Name(symbol) if !hidden.contains(symbol) => {
                let name = Identifier { symbol: *symbol, span: expr.span };
                match self.scope.value(self.proc.module, name) {
                    Ok(Value::Static(number)) => Some(number.value()),
                    _ => None,
                }
            }
            ExprKind::Operator(function, operands) => {
                let known = |operand| crate::limits::deeper(|| self.known(operand, hidden));
                function.apply(&operands.iter().map(known).collect::<Option<Vec<_>>>()?).ok()
            }
            _ => None,
        }
    }
}
