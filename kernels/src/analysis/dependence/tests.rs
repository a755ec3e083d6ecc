use super::*;
use crate::testing::Case;

/// The statements may use `x` and `y`, of 64 cells, and `A`, of 10 by 10.
fn case(statements: &str) -> Case {
    Case::new(&format!("mem x[64]; mem y[64]; mem A[10, 10]; input x, y, A\n{statements}"))
}

/// The buffer that orders the iterations of the one loop.
fn carrier(statements: &str) -> Option<String> {
    let case = case(statements);
    match carried(&case.unit, case.only_loop(), None)? {
        Carried::Array(array) => Some(case.unit.array(array).name.to_string()),
        Carried::Call => Some("a call".into()),
    }
}

#[test]
fn a_loop_is_serial_where_two_iterations_meet_at_a_written_cell() {
    let loops = [
        "for i in 1..64 { x[i] = x[i - 1] }",
        "for i in 1..64 { x[i - 1] = x[i] }",
        "for i in 0..64 { x[0] = y[i] }",
        "for i in 0..64 { x[min(i, 40)] = y[i] }",
        "for i in 0..64 { x[bitrev(i, 64)] = x[i] }",
        "for i in 0..8 { for j in 0..5 { x[4 * i + j] = y[i] } }",
    ];
    for text in loops {
        assert_eq!(carrier(text).as_deref(), Some("x"), "{text}");
    }
}

#[test]
fn a_par_is_parallel_though_it_has_too_many_accesses_to_compare() {
    let carrier = |heading: &str| {
        let case = Case::new(&format!("mem x[2, 700]; {heading} {{ unroll k in 0..700 {{ x[i, k] = 1 }} }}"));
        carried(&case.unit, case.only_loop(), None)
    };
    assert!(carrier("for i in 0..2").is_some());
    assert_eq!(carrier("par i in 0..2 on (i, 0)"), None);
}

#[test]
fn a_loop_is_parallel_where_none_do() {
    let loops = [
        "for i in 0..64 { x[i] += y[0] * y[i] }",
        "for i in 0..32 { x[2 * i] = x[63 - 2 * i] }",
        "for i in 0..64 { x[bitrev(i, 64)] += y[i] }",
        "for i in 0..64 { mem t = x[i]; x[i] = t * t }",
        "for i in 0..8 { for j in 0..4 { x[4 * i + j] = y[i] } }",
        // The last tile of columns is short, and its box would reach into the next row.
        "for t in 0..10 by 4 { for i in 0..10 { for j in t..min(t + 4, 10) { A[i, j] += 1 } } }",
    ];
    for text in loops {
        assert_eq!(carrier(text), None, "{text}");
    }
}

#[test]
fn a_call_that_is_not_inlined_orders_its_loop() {
    let recursive = "proc f(v[n]) { if n == 1 { v += 1 } else { f(v[..n / 2]); f(v[n / 2..]) } }\n\
        mem z[2, 4096]; input z\nfor i in 0..2 { f(z[i]) }";
    assert_eq!(carrier(recursive).as_deref(), Some("a call"));
}

/// No "parallel" may be wrong. Where the two strides are equal, no "serial" is either.
#[test]
fn strided_accesses_agree_with_enumeration() {
    const TRIPS: i64 = 4;
    for write_stride in -3..=3 {
        for read_stride in -3..=3 {
            for shift in -6..=6 {
                let write = |i: i64| write_stride * i;
                let read = |i: i64| read_stride * i + shift;
                let meets = |i, j| i != j && (write(i) == write(j) || write(i) == read(j));
                let is_serial = (0..TRIPS).any(|i| (0..TRIPS).any(|j| meets(i, j)));
                let target = format!("x[30 + {write_stride} * i]");
                let source = format!("x[30 + {read_stride} * i + {shift}]");
                let text = format!("for i in 0..{TRIPS} {{ {target} = {source} }}");
                let found = carrier(&text).is_some();
                assert!(found || !is_serial, "{text}");
                assert!(found == is_serial || write_stride != read_stride, "{text}");
            }
        }
    }
}

#[test]
fn an_inner_loop_may_be_parallel_and_yet_not_move_outwards() {
    for (source, may_move) in [("A[i - 1, j]", true), ("A[i - 1, j + 1]", false)] {
        let case = case(&format!("for i in 1..10 {{ for j in 0..9 {{ A[i, j] = {source} }} }}"));
        let outer = case.only_loop();
        let inner = outer.only_child().unwrap();
        assert!(is_parallel(&case.unit, inner));
        assert_eq!(carried(&case.unit, inner, Some(outer)).is_none(), may_move, "{source}");
    }
}

#[test]
fn the_graph_tells_dependences_within_an_iteration_from_those_between() {
    let case = case("for i in 1..64 { mem t = y[i]; x[i] = x[i - 1] + t; A[0, 0] = 1 }");
    let graph = graph(&case.unit, case.only_loop()).unwrap();
    let ends = |edge: &petgraph::graph::Edge<_>| (edge.source().index(), edge.target().index());
    let mut edges: Vec<_> = graph.raw_edges().iter().map(|edge| (ends(edge), edge.weight)).collect();
    edges.sort_by_key(|&(ends, _)| ends);
    let expected =
        [((0, 1), Distance::SameIteration), ((1, 1), Distance::LaterIteration), ((2, 2), Distance::LaterIteration)];
    assert_eq!(edges, expected);
}

#[test]
fn two_statements_conflict_if_one_writes_what_the_other_touches() {
    let pairs = [
        ("x[..32] = 1; y[..32] = x[32..]", false),
        ("x[..33] = 1; y[..32] = x[32..]", true),
        ("y[..32] = x[32..]; x[..33] = 1", true),
        ("y[..32] = x[..32]; y[32..] = x[..32]", false),
    ];
    for (text, expected) in pairs {
        let case = case(text);
        let [first, second] = [0, 1].map(|at| [case.body()[at].clone()]);
        assert_eq!(conflict(&case.unit, &first, &second), expected, "{text}");
    }
}
