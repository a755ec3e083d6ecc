//! Expressions on cells, in C.

use super::Printer;
use crate::ir::*;
use rung_lang::{Op, Predicate, Word};

/// Whole reals below this are written as integers.
const WHOLE: f32 = 1e7;

/// How tightly the text of an expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Comparison,
    Sum,
    Product,
    /// A number of C's own, which becomes a `word` beside another.
    Number,
    Word,
}

struct Printed {
    text: String,
    binding: Binding,
}

impl Printed {
    fn word(text: String) -> Printed {
        Printed { text, binding: Binding::Word }
    }

    fn enclosed_if(&self, is_loose: bool) -> String {
        if is_loose || self.text.starts_with('-') { format!("({})", self.text) } else { self.text.clone() }
    }
}

impl Printer<'_> {
    pub(super) fn assignment(&self, target: &Cell, value: &Expr) -> String {
        if let Expr::Apply(op, operands) = value
            && let [Expr::Load(first), second] = &operands[..]
            && let Some((sign, Binding::Sum | Binding::Product)) = self.operator(*op)
            && first == target
        {
            return format!("{}{sign}={};", self.cell(target), self.expression(second).text);
        }
        format!("{}={};", self.cell(target), self.expression(value).text)
    }

    pub(super) fn cell(&self, cell: &Cell) -> String {
        let name = &self.arrays[&cell.array];
        if self.is_scalar(cell.array) {
            return name.clone();
        }
        let text = format!("{name}[{}]", self.index(&cell.offset));
        if self.unit.array(cell.array).contents.is_some() { format!("bits({text})") } else { text }
    }

    fn expression(&self, expr: &Expr) -> Printed {
        match expr {
            Expr::Load(cell) => Printed::word(self.cell(cell)),
            Expr::Bits(bits) => self.constant(*bits),
            Expr::Raw(form) => Printed::word(format!("bits({})", self.index(form))),
            Expr::Integer(form) => Printed::word(format!("word({})", self.index(form))),
            Expr::Real(ramp) => Printed::word(format!("rounded({})", self.ramp(ramp))),
            Expr::Apply(op, operands) => self.apply(*op, operands),
        }
    }

    fn constant(&self, bits: u32) -> Printed {
        let real = f32::from_bits(bits);
        let text = match self.unit.word {
            Word::F32 if bits != 0 && !real.is_normal() => return Printed::word(format!("bits({})", bits as i32)),
            Word::F32 if real.fract() == 0.0 && real.abs() < WHOLE => real.to_string(),
            // The fewest digits that read back as the same real.
            Word::F32 => format!("{real:?}f"),
            Word::I32 | Word::I8 => (bits as i32).to_string(),
        };
        Printed { text, binding: Binding::Number }
    }

    fn ramp(&self, ramp: &Ramp) -> String {
        match ramp {
            Ramp::Literal(value) => format!("{value:?}"),
            Ramp::Integer(form) => format!("double({})", self.index(form)),
            Ramp::Binary(op, a, b) => format!("__d{}_rn({},{})", op.name(), self.ramp(a), self.ramp(b)),
        }
    }

    fn operator(&self, op: Op) -> Option<(&'static str, Binding)> {
        Some(match op {
            Op::Add => ("+", Binding::Sum),
            Op::Sub => ("-", Binding::Sum),
            Op::Mul => ("*", Binding::Product),
            Op::Div if self.unit.word == Word::F32 => ("/", Binding::Product),
            Op::Cmp(predicate) => (["==", "!=", "<", "<=", ">", ">="][predicate as usize], Binding::Comparison),
            _ => return None,
        })
    }

    fn apply(&self, op: Op, operands: &[Expr]) -> Printed {
        let mut printed: Vec<Printed> = operands.iter().map(|operand| self.expression(operand)).collect();
        let call = |name: &str, printed: &[Printed], last: &str| {
            let arguments: Vec<_> = printed.iter().map(|operand| &operand.text[..]).collect();
            Printed::word(format!("{name}({}{last})", arguments.join(",")))
        };
        match op {
            Op::Cmp(Predicate::Eq) if operands.iter().all(|each| self.may_be_nan(each)) => {
                return call("same", &printed, ",status");
            }
            Op::Cmp(Predicate::Ne) if operands.iter().all(|each| self.may_be_nan(each)) => {
                return call("differ", &printed, ",status");
            }
            Op::And | Op::Or | Op::Xor | Op::Not => {
                for (text, operand) in printed.iter_mut().zip(operands) {
                    if self.may_be_nan(operand) {
                        *text = call("watch", std::slice::from_ref(text), ",status");
                    }
                }
                return call(&format!("bit_{}", op.name()), &printed, "");
            }
            Op::Div if self.unit.word != Word::F32 => return call("quotient", &printed, ",status"),
            _ => {}
        }
        let Some((sign, binding)) = self.operator(op) else { return call(op.name(), &printed, "") };
        if printed.iter().all(|operand| operand.binding == Binding::Number) {
            printed[0] = call("word", &printed[..1], "");
        }
        let left = printed[0].enclosed_if(printed[0].binding < binding || printed[0].binding == Binding::Comparison);
        let right = printed[1].enclosed_if(printed[1].binding <= binding);
        Printed { text: format!("{left}{sign}{right}"), binding }
    }

    fn may_be_nan(&self, expr: &Expr) -> bool {
        let vars = &self.unit.vars;
        match expr {
            _ if self.unit.word != Word::F32 => false,
            Expr::Bits(bits) => f32::from_bits(*bits).is_nan(),
            Expr::Raw(form) => vars.lower(form) < 0 || vars.upper(form) > f32::INFINITY.to_bits().into(),
            Expr::Integer(_) | Expr::Apply(Op::Cmp(_), _) => false,
            _ => true,
        }
    }
}
