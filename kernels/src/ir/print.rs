//! Loop nests as text, for people.

use super::*;

impl Unit {
    pub fn print(&self, body: &[Stmt], depth: usize, out: &mut String) {
        let indent = "  ".repeat(depth);
        for stmt in body {
            let head = match stmt {
                Stmt::Assign(target, value) => {
                    let target = self.cell_text(target);
                    format!("{target} = {}", self.expr_text(value))
                }
                Stmt::Loop(repeat) => self.loop_text(repeat),
                Stmt::If(test, _) => format!("if {} >= 0", self.form_text(test)),
                Stmt::Mode(selector, _) => format!("mode {}", self.cell_text(selector)),
                Stmt::Call(function, arguments) => self.call_text(*function, arguments),
                Stmt::Barrier => "barrier".to_owned(),
            };
            *out += &format!("{indent}{head}\n");
            for (arm, inner) in stmt.bodies().iter().enumerate() {
                if arm > 0 && (!inner.is_empty() || matches!(stmt, Stmt::Mode(..))) {
                    *out += &format!("{indent}else\n");
                }
                self.print(inner, depth + 1, out);
            }
        }
    }

    fn loop_text(&self, repeat: &Loop) -> String {
        let mut text = match repeat.style {
            Style::Rolled => "for".to_owned(),
            Style::Unrolled => "unroll".to_owned(),
            Style::Lanes(lanes) => format!("vector({lanes})"),
        };
        text += &format!(" i{} in 0..{}", repeat.counter.0, self.form_text(&repeat.trips));
        for &local in &repeat.locals {
            text += &format!("  mem {}[{}]", self.array_text(local), self.array(local).words);
        }
        text
    }

    fn array_text(&self, id: ArrayId) -> String {
        match id {
            INPUT => "input".to_owned(),
            OUTPUT => "output".to_owned(),
            _ => format!("{}.{}", self.array(id).name.escape_default(), id.0),
        }
    }

    fn cell_text(&self, cell: &Cell) -> String {
        format!("{}[{}]", self.array_text(cell.array), self.form_text(&cell.offset))
    }

    fn expr_text(&self, expr: &Expr) -> String {
        match expr {
            Expr::Load(cell) => self.cell_text(cell),
            Expr::Bits(bits) => format!("{bits:#x}"),
            Expr::Raw(form) => format!("bits({})", self.form_text(form)),
            Expr::Integer(form) => format!("real({})", self.form_text(form)),
            Expr::Real(_) => "real(…)".to_owned(),
            Expr::Apply(op, operands) => {
                let name = if let Op::Cmp(predicate) = op { predicate.name() } else { op.name() };
                let operands: Vec<_> = operands.iter().map(|inner| self.expr_text(inner)).collect();
                format!("{name}({})", operands.join(", "))
            }
        }
    }

    pub fn call_text(&self, function: usize, arguments: &[Form]) -> String {
        let arguments: Vec<_> = arguments.iter().map(|form| self.form_text(form)).collect();
        format!("function{function}({})", arguments.join(", "))
    }

    pub fn form_text(&self, form: &Form) -> String {
        let mut parts = Vec::new();
        for &(var, factor) in form.terms() {
            let name = self.var_text(var);
            parts.push(if factor == 1 { name } else { format!("{factor} {name}") });
        }
        if form.constant != 0 || parts.is_empty() {
            parts.push(form.constant.to_string());
        }
        parts.join(" + ").replace("+ -", "- ")
    }

    fn var_text(&self, var: Var) -> String {
        let text = |form| self.form_text(form);
        match self.vars.definition(var) {
            Definition::Counter(_) | Definition::Given => format!("i{}", var.0),
            Definition::Min(a, b) => format!("min({}, {})", text(a), text(b)),
            Definition::Quotient(a, divisor) => format!("floor({}, {divisor})", text(a)),
            Definition::Map(map, index, mask, _) => format!("{map:?}({}, {})", text(index), text(mask)),
            Definition::Product(steps, stride) => format!("({}) ({})", text(steps), text(stride)),
            Definition::Lookup(array, at) => format!("{}[{}]", self.array_text(*array), text(at)),
        }
    }
}
