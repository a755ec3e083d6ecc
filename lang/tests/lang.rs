//! The crate as its users see it: names, printing, and programs built by hand.

use rung_lang::affine::{Index, Interval, Var};
use rung_lang::program::*;
use rung_lang::source::{FileId, Sources, Span};
use rung_lang::{Cause, Checked, Importer, Op, Result, Schedule, Settings, Word};

/// Has one module, `library`, with this text.
struct Library(&'static str);

impl Importer for Library {
    fn import(&self, module: &str, _: &str) -> Result<Option<(String, String)>> {
        Ok((module == "library").then(|| ("library.rung".to_owned(), self.0.to_owned())))
    }
}

fn compile(text: &str, library: &'static str) -> Result<Checked> {
    let schedule = Schedule::parse("x.rung", text.to_owned(), &Library(library))?;
    rung_lang::compile(&schedule, &Settings::default())
}

#[test]
fn a_name_is_resolved_even_where_it_is_never_evaluated() {
    for (text, library, expected) in [
        ("proc f(x) { x = y }", "", "`y` is not defined here"),
        ("if 0 { g() }", "", "there is no procedure `g`"),
        ("unroll i in 0..0 { mem x = sine(i) }", "", "there is no function `sine`"),
        ("require 1 or n", "", "`n` is not defined here"),
        ("mem x\nproc f() { x = 1 }", "", "a procedure cannot see the outer `x`"),
        ("proc f(A[n], B[len(A)]) { }", "", "`A` is not defined here"),
        ("if 0 { { let a = 1 }; let b = a }", "", "`a` is not defined here"),
        ("if 0 { for i in 0..i { } }", "", "`i` is not defined here"),
        ("use library\nparam n = 1", "proc f(x) { x = n }", "`n` is not defined here"),
        ("use library\nproc g() { }", "proc f() { g() }", "there is no procedure `g`"),
    ] {
        let error = compile(text, library).unwrap_err();
        assert_eq!((error.cause, &*error.message), (Cause::Name, expected), "{text}");
    }
}

#[test]
fn a_procedure_sees_its_heading_its_file_and_its_imports() {
    let text = "use library\nproc f(A[m + k], B[m], const k) { A = late * n * pi; g(B) }\n\
                let late = 2\nmem x[3]\nf(x, x[..2], 1)";
    compile(text, "param n = 1\nproc g(y[n]) { y = n }").unwrap();
}

#[test]
fn a_program_prints_with_its_copies_addresses_and_offsets() {
    let text = "param n = 4
        proc scale(x[m], const k) { x *= k }
        mem A[n, n] = 1
        for i in 1..n { if i != 2 { scale(A[..min(i, 2), i], i) } }
        mode A[0, 0] { 0 { skip 1 } 1 { { mem t = A[1, 1] < 0.5 }; skip 1 } }
        for i in 0..2 { A[0, i] = sin(i) }";
    let expected = "\
word f32
param n = 4
temporary t1 at 1
table #0 of 2 entries

proc scale#0(x[v1 by 4], v0, v1) {
  for v2 in 0..v1 (elements) {
    set t1, real(v0)
    mul x[4*v2], x[4*v2], t1
  }
}

mem A[16] at 3
for v0 in 0..4 (rows) {
  for v1 in 0..4 (elements) {
    set A[4*v0 + v1], 1.0
  }
}
for v2 in 0..3 (i = v2 + 1) {
  if not (v2 - 1 == 0) {
    let v3 = min(2, v2 + 1)
    claim 0 <= v3
    claim -2305843009213693952 <= v3 - 1 <= 3
    claim 0 <= v2 + 1 <= 3
    scale#0(A[v2 + 1], v2 + 1, v3)
  }
}
mode A[0] {
  0 {
    skip 1
  }
  1 {
    {
      mem t[1] at 2
      set t1, 0.5
      cmp t[0], A[5], t1, lt
    }
    skip 1
  }
}
for v4 in 0..2 (i = v4) {
  claim 0 <= v4 <= 3
  set A[v4], table #0[v4]
}
";
    assert_eq!(compile(text, "").unwrap().to_string(), expected);
}

#[test]
fn a_checked_program_can_change_its_arithmetic() {
    let mut checked = compile("word i8\nmem x[2] = 1\nx = x * x + x - x", "").unwrap();
    checked.set_word(Word::I32);
    checked.set_task("matmul".into());
    checked.replace_sums_by_or();
    let mut ops = Vec::new();
    each_node(&checked.main().body, &mut |node| {
        if let Node::Instruction(instruction) = node {
            ops.push(instruction.op);
        }
    });
    assert_eq!(ops, [Op::Set, Op::Mul, Op::Or, Op::Or]);
    assert!(checked.to_string().starts_with("word i32\ntask matmul\n"));
}

const WORDS: i64 = 4;

fn instruction(op: Op, offsets: &[Index]) -> Node {
    let place = |offset: &Index| Place::new(Root::Buffer(BufferId(0)), offset.clone());
    let operands = offsets.iter().map(place).collect();
    let constant = (op == Op::Set).then(|| Constant::Cell(0).into());
    Node::Instruction(Instruction { op, operands, constant, span: Span::default() })
}

fn at(op: Op, offset: i64) -> Node {
    instruction(op, &[Index::of(offset)])
}

/// A loop over variable 0.
fn repeat(trips: i64, body: Vec<Node>) -> Node {
    let trips = Index::of(trips);
    Node::Loop(Loop {
        counter: Var(0),
        trips,
        kind: LoopKind::Elements,
        is_parallel: false,
        body,
        span: Span::default(),
    })
}

fn at_counter(op: Op) -> Node {
    instruction(op, &[Index::var(Var(0))])
}

/// Over one buffer, with one variable.
fn by_hand(words: i64, mut body: Vec<Node>) -> Program {
    body.insert(0, Node::Declare(BufferId(0)));
    let buffer = Buffer::packed("x", Span::default(), 1, words);
    Program::flat(Word::I8, vec![buffer], body, 1, Sources::single("x", "é".to_owned()))
}

fn refusal(program: Program) -> String {
    let error = Checked::flat(program).unwrap_err();
    assert!(error.to_string().contains(&error.message));
    error.message.clone()
}

#[test]
fn a_flat_program_gets_its_ranges_from_the_checks() {
    let mut program = by_hand(WORDS, vec![repeat(WORDS, vec![at_counter(Op::Recv)]), at(Op::Output, 3)]);
    program.procs[0].ranges[0] = Interval::point(0);
    assert_eq!(Checked::flat(program).unwrap().main().ranges, [Interval::below(WORDS)]);
}

#[test]
fn a_flat_program_with_a_wrong_body_is_refused() {
    let span = Span::default();
    let call = Call { callee: ProcId(0), views: vec![], scalars: vec![], statics: vec![], span };
    for (body, expected) in [
        (vec![at(Op::Recv, WORDS)], "offset 4 is outside `x`"),
        (vec![at(Op::Recv, -1)], "offset -1 is outside `x`"),
        (vec![repeat(WORDS + 1, vec![at_counter(Op::Recv)])], "offset 4 is outside `x`"),
        (vec![at(Op::Recv, 0), at(Op::Send, 1)], "`x[1]` is read before it is written"),
        (vec![repeat(3, vec![at_counter(Op::Recv)]), at(Op::Send, 3)], "`x[3]` is read before"),
        (vec![at(Op::Input, 2), at(Op::Input, 2)], "`x[2]` is an input twice"),
        (vec![at(Op::Set, 0), at(Op::Input, 1)], "inputs first"),
        (vec![at(Op::Set, 0), at(Op::Output, 0), at(Op::Set, 0)], "outputs last"),
        (vec![at(Op::Add, 0)], "its number of operands"),
        (vec![repeat(1, vec![]), at_counter(Op::Recv)], "only inside its loop"),
        (vec![repeat(2, vec![repeat(2, vec![])])], "a variable of its own"),
        (vec![Node::Skip { words: Index::of(-1), span }], "fixed counts"),
        (vec![Node::Skip { words: Index::var(Var(0)), span }], "fixed counts"),
        (vec![Node::Declare(BufferId(0))], "only instructions"),
        (vec![Node::Call(call)], "only instructions"),
    ] {
        let message = refusal(by_hand(WORDS, body));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_flat_program_with_wrong_parts_is_refused() {
    fn set(program: &mut Program) -> &mut Instruction {
        let Node::Instruction(instruction) = &mut program.procs[0].body[1] else { unreachable!() };
        instruction
    }
    const ENTRY: fn() -> Constant = || Constant::Table { table: TableId(0), entry: Index::of(0) };
    type Damage = fn(&mut Program);
    let cases: [(Damage, &str); 13] = [
        (|program| program.procs.clear(), "one procedure"),
        (|program| program.procs[0].scalars.push("n".into()), "a top level"),
        (|program| program.tables.push(Table::default()), "no tables"),
        (|program| program.buffers.push(program.buffers[0].clone()), "buffers apart"),
        (|program| program.buffers[0].address = 0.into(), "from address 1"),
        (|program| program.buffers[0].address = i64::MAX.into(), "within address 2^40"),
        (|program| program.buffers[0].words = 1.into(), "one axis"),
        (|program| program.procs[0].body.swap(0, 1), "declaring each buffer"),
        (|program| set(program).constant = Some(ENTRY().into()), "a fixed cell"),
        (|program| set(program).constant = Some(Constant::Cell(128).into()), "of its word"),
        (|program| set(program).operands[0].root = Root::Temporary(0), "one of its buffers"),
        (|program| set(program).operands[0].root = Root::Buffer(BufferId(1)), "one of its buffers"),
        (|program| set(program).span = Span::new(FileId(0), 0, 1), "inside its sources"),
    ];
    let valid = by_hand(WORDS, vec![at(Op::Set, 0)]);
    Checked::flat(valid.clone()).unwrap();
    for (damage, expected) in cases {
        let mut program = valid.clone();
        damage(&mut program);
        let message = refusal(program);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_straight_line_may_be_scattered_over_all_addresses() {
    const CELLS: i64 = 100_000;
    let offsets = (0..CELLS).map(|cell| cell * 10_000_019);
    let writes = offsets.clone().map(|offset| at(Op::Input, offset));
    let reads = offsets.map(|offset| at(Op::Output, offset));
    Checked::flat(by_hand(1 << 40, writes.chain(reads).collect())).unwrap();
}
