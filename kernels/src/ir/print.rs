//! Loop nests as text, for people.

use super::*;

impl Unit {
    pub fn print(&self, body: &[Stmt], depth: usize, out: &mut String) {
        let indent = "  ".repeat(depth);
        for stmt in body {
            let head = match stmt {
                Stmt::Assign(target, value) => format!("{} = {}", self.cell_text(target), self.expr_text(value)),
                Stmt::Loop(repeat) => {
                    let style = match repeat.style {
                        Style::Rolled => "for".to_owned(),
                        Style::Unrolled => "unroll".to_owned(),
                        Style::Lanes(lanes) => format!("vector({lanes})"),
                    };
                    let local = |&id: &ArrayId| format!("  mem {}[{}]", self.array_text(id), self.array(id).words);
                    let locals: String = repeat.locals.iter().map(local).collect();
                    format!("{style} i{} in 0..{}{locals}", repeat.counter.0, self.form_text(&repeat.trips))
                }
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

    fn array_text(&self, id: ArrayId) -> String {
        let array = self.array(id);
        match array.space {
            _ if id <= OUTPUT => ["input", "output"][id.0 as usize].to_owned(),
            Space::Shared => format!("shared.{}.{}", array.name.escape_default(), id.0),
            _ => format!("{}.{}", array.name.escape_default(), id.0),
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
                format!(
                    "{name}({})",
                    operands.iter().map(|operand| self.expr_text(operand)).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }

    pub fn call_text(&self, function: usize, arguments: &[Form]) -> String {
        let arguments: Vec<_> = arguments.iter().map(|form| self.form_text(form)).collect();
        format!("function{function}({})", arguments.join(", "))
    }

    pub fn form_text(&self, form: &Form) -> String {
        let term = |&(var, factor): &(Var, i64)| {
            let name = match self.vars.definition(var) {
                Definition::Counter(_) | Definition::Given => format!("i{}", var.0),
                Definition::Min(a, b) => format!("min({}, {})", self.form_text(a), self.form_text(b)),
                Definition::Quotient(a, divisor) => format!("floor({}, {divisor})", self.form_text(a)),
                Definition::Map(map, index, mask, _) => {
                    format!("{map:?}({}, {})", self.form_text(index), self.form_text(mask))
                }
                Definition::Lookup(array, index) => format!("{}[{}]", self.array_text(*array), self.form_text(index)),
            };
            if factor == 1 { name } else { format!("{factor} {name}") }
        };
        let constant = (form.constant != 0 || form.terms().is_empty()).then(|| form.constant.to_string());
        form.terms().iter().map(term).chain(constant).collect::<Vec<_>>().join(" + ").replace("+ -", "- ")
    }
}
