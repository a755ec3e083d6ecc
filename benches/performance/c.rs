//! A program's own loop nests as C: an array for each buffer, a function for each procedure, a variable for each temporary.

use rung::internal::lang::affine::{Derived, Index, Test};
use rung::internal::lang::program::*;
use rung::internal::lang::{Op, Predicate};
use rung::{Program, Word};

const PRELUDE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
static inline unsigned bits(cell x) { unsigned b; memcpy(&b, &x, 4); return b; }
static inline cell raw(unsigned b) { cell x; memcpy(&x, &b, 4); return x; }
static inline long least(long a, long b) { return a < b ? a : b; }
static cell *in, *out;
static void run(void);
int main(int argc, char **argv) {
  long inputs = atol(argv[1]), outputs = atol(argv[2]);
  cell *first = out = malloc(4 * outputs);
  in = malloc(4 * inputs);
  if (fread(in, 4, inputs, stdin) != inputs) return 1;
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  run();
  clock_gettime(CLOCK_MONOTONIC, &end);
  fprintf(stderr, "%f", end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec));
  fwrite(first, 4, outputs, stdout);
}
"#;

pub fn source(program: &Program) -> String {
    assert!(program.word != Word::I8, "the benchmark has no 8-bit programs");
    let mut text = format!("typedef {} cell;{PRELUDE}", if program.word == Word::F32 { "float" } else { "int" });
    for (id, buffer) in program.buffers.iter().enumerate() {
        text += &format!("static cell b{id}[{}];\n", buffer.words.value());
    }
    for (id, table) in program.tables.iter().enumerate() {
        text += &format!("static const unsigned table{id}[] = {{{}}};\n", list(table.entries.iter()));
    }
    let temporaries: String = (0..program.temporaries.len()).map(|at| format!("cell t{at}; ")).collect();
    for (id, proc) in program.each_proc().filter(|(id, _)| *id != program.main_id()) {
        let views = (0..proc.arguments.len()).map(|at| format!("cell *a{at}"));
        let parameters = list(views.chain((0..proc.scalars.len()).map(|at| format!("long v{at}"))));
        text += &format!("static void p{}({parameters}) {{ {temporaries}\n{}}}\n", id.0, block(program, &proc.body));
    }
    // Optimising tens of thousands of statements that run once would take gcc minutes, and gain it nothing.
    let mut top = String::new();
    for (at, node) in program.main().body.iter().enumerate() {
        if node.bodies().next().is_some() {
            text += &format!("static void top{at}(void) {{ {temporaries}\n{}}}\n", statement(program, node));
            top += &format!("top{at}();\n");
        } else {
            top += &statement(program, node);
        }
    }
    text + &format!("__attribute__((optimize(0))) static void run(void) {{ {temporaries}\n{top}}}\n")
}

fn list(items: impl Iterator<Item = impl ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn block(program: &Program, nodes: &[Node]) -> String {
    nodes.iter().map(|node| statement(program, node)).collect()
}

fn statement(program: &Program, node: &Node) -> String {
    match node {
        Node::Instruction(step) => instruction(program.word, step),
        Node::Skip { words, .. } => format!("in += {};\n", index(words)),
        Node::Loop(Loop { counter, trips, body, .. }) => {
            format!(
                "for (long v{0} = 0; v{0} < {1}; v{0}++) {{\n{2}}}\n",
                counter.0,
                index(trips),
                block(program, body)
            )
        }
        Node::If { test: condition, then, otherwise, .. } => {
            format!(
                "if ({}) {{\n{}}} else {{\n{}}}\n",
                test(condition),
                block(program, then),
                block(program, otherwise)
            )
        }
        Node::Call(call) => {
            let views = call.views.iter().map(|view| format!("&{}", place(view)));
            format!("p{}({});\n", call.callee.0, list(views.chain(call.scalars.iter().map(index))))
        }
        Node::Block(body) => block(program, body),
        Node::Let { var, value, .. } => match &**value {
            Derived::Min(a, b) => format!("long v{} = least({}, {});\n", var.0, index(a), index(b)),
            Derived::Max(a, b) => format!("long v{} = -least(-{}, -{});\n", var.0, index(a), index(b)),
            Derived::Quotient(a, divisor) => {
                // C rounds towards zero, and a schedule rounds down.
                let dividend = index(a);
                let divisor = divisor.value();
                format!("long v{} = ({dividend}) / {divisor} - (({dividend}) % {divisor} < 0);\n", var.0)
            }
            Derived::Map { .. } => panic!("the benchmark has no maps"),
        },
        Node::Mode { .. } => panic!("the benchmark has no modes"),
        Node::Declare(_) | Node::On(_) | Node::Claim(_) => String::new(),
    }
}

fn instruction(word: Word, step: &Instruction) -> String {
    let operands: Vec<String> = step.operands.iter().map(place).collect();
    let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).map_or("", String::as_str));
    let value = match (step.op, step.constant.as_deref()) {
        (_, Some(Constant::Cell(cell))) => format!("raw({cell}u)"),
        (_, Some(Constant::Raw(value))) => format!("raw({})", index(value)),
        (_, Some(Constant::Integer(value))) => index(value),
        (_, Some(Constant::Real(value))) => ramp(value),
        (_, Some(Constant::Table { table, entry })) => format!("raw(table{}[{}])", table.0, index(entry)),
        (Op::Send | Op::Output, _) => return format!("*out++ = {a};\n"),
        (Op::Recv | Op::Input, _) => "*in++".to_owned(),
        (Op::Copy, _) => a.to_owned(),
        (Op::Select, _) => format!("bits({a}) ? {b} : {c}"),
        (Op::Not, _) => format!("raw(~bits({a}))"),
        (Op::Abs, _) => format!("__builtin_{}({a})", if word == Word::F32 { "fabsf" } else { "abs" }),
        (op @ (Op::And | Op::Or | Op::Xor | Op::Cmp(Predicate::Eq | Predicate::Ne)), _) => {
            format!("raw(bits({a}) {} bits({b}))", symbol(op))
        }
        (op @ Op::Cmp(_), _) => format!("raw({a} {} {b})", symbol(op)),
        (op, _) => format!("{a} {} {b}", symbol(op)),
    };
    format!("{} = {value};\n", operands[operands.len() - 1])
}

fn symbol(op: Op) -> &'static str {
    match op {
        Op::Cmp(predicate) => ["==", "!=", "<", "<=", ">", ">="][predicate as usize],
        _ => ["+", "-", "*", "/", "&", "|", "^"][op.number()],
    }
}

fn place(place: &Place) -> String {
    match place.root {
        Root::Buffer(id) => format!("b{}[{}]", id.0, index(&place.offset)),
        Root::Argument(at) => format!("a{at}[{}]", index(&place.offset)),
        Root::Temporary(at) => format!("t{at}"),
    }
}

fn index(value: &Index) -> String {
    let terms: String =
        value.terms().iter().map(|(var, factor)| format!(" + {} * v{}", factor.value(), var.0)).collect();
    format!("({}L{terms})", value.constant.value())
}

fn ramp(value: &Ramp) -> String {
    match value {
        Ramp::Literal(value) => format!("{value:e}"),
        Ramp::Integer(value) => format!("(double){}", index(value)),
        Ramp::Binary(op, a, b) => format!("({} {} {})", ramp(a), symbol(*op), ramp(b)),
    }
}

fn test(condition: &Test) -> String {
    match condition {
        Test::NotNegative(value) => format!("({} >= 0)", index(value)),
        Test::Zero(value) => format!("({} == 0)", index(value)),
        Test::Not(inner) => format!("!{}", test(inner)),
        Test::And(a, b) => format!("({} && {})", test(a), test(b)),
        Test::Or(a, b) => format!("({} || {})", test(a), test(b)),
    }
}
