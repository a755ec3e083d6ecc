use super::*;
use rung::Cause;
use rung::backend::Backend;
use rung::internal::kernels::{Host, Thresholds};

/// Treats a small program as a long one, which is worth vectors and threads.
const EAGER: Thresholds = Thresholds { threads: 8.0, steps: 5000.0, runs: 1e6, product_side: 2 };

fn host_agrees(subject: &Subject, thresholds: Thresholds, label: &str) -> (Host, usize) {
    let host = Host::plan(program(subject), thresholds).unwrap();
    let stopped = agrees(subject, label, |input| host.run(input, &Default::default()));
    (host, stopped)
}

#[test]
fn examples_equal_the_reference() {
    for (name, parameters) in EXAMPLES {
        for thresholds in [Thresholds::default(), Thresholds { runs: 100.0, ..EAGER }] {
            host_agrees(&example(name, parameters), thresholds, &format!("{name} {parameters:?}"));
        }
    }
}

#[test]
fn random_schedules_equal_the_reference() {
    let mut stopped = 0;
    let mut vectorised = 0;
    let mut threaded = 0;
    for (subject, label) in random_schedules(120) {
        let (host, stops) = host_agrees(&subject, EAGER, &label);
        stopped += stops;
        vectorised += usize::from(host.vector_loops() > 2);
        threaded += usize::from(host.parallel_kernels() > 2);
    }
    assert!(stopped > 3 && vectorised > 50 && threaded > 50, "{stopped} {vectorised} {threaded}");
}

#[test]
fn tiled_products_and_near_misses_equal_the_reference() {
    let mut rewritten = 0;
    for seed in seeds(70) {
        let text = products::schedule(seed);
        let (host, _) = host_agrees(&schedule(&text), EAGER, &format!("seed {seed}\n{text}"));
        rewritten += usize::from(host.nests().contains("mem sum."));
    }
    assert!(rewritten > 25, "{rewritten}");
}

/// In `f32`, where the order of a sum shows. The widest has enough strips for its rows to be packed too.
#[test]
fn shipped_products_lose_their_tiling_and_keep_their_bits() {
    let paths = ["examples/naive", "examples/panel", "matmul/multilevel", "matmul/hierarchy"];
    for (path, n) in paths.into_iter().flat_map(|path| [(path, 61), (path, 160)]).chain([("matmul/multilevel", 523)]) {
        let text = std::fs::read_to_string(common::repository(&format!("schedules/{path}.rung"))).unwrap();
        let text = text.replace("word i32", "word f32").replace("param n = 16", &format!("param n = {n}"));
        let subject = schedule(&text);
        let host = Host::plan(program(&subject), Thresholds { runs: 1e3, ..Thresholds::default() }).unwrap();
        let nests = host.nests();
        assert!(nests.contains("mem sum.") && !nests.contains("function"), "{path} {n}");
        assert!(n < 100 || nests.contains("packed."), "{path} {n}");

        let [input, _] = inputs(&subject);
        let interpreter = Backend::Interp.prepare(&subject, Word::F32).unwrap();
        let expected = Outcome::Finished(interpreter.run(&input, &Default::default()).unwrap());
        assert!(host.run(&input, &Default::default()).unwrap() == expected, "{path} {n}");
    }
}

/// The judge of a large product runs it once in this form.
#[test]
fn a_product_whose_sums_are_made_ors_loses_its_tiling_too() {
    let mut program = program(&open("schedules/matmul/multilevel.rung", &[("n", 61)])).clone();
    program.replace_sums_by_or();
    let (host, _) = host_agrees(&Subject::Program(program), Thresholds::default(), "multilevel");
    assert!(host.nests().contains("= or(sum."), "{}", host.nests());
}

#[test]
fn windows_that_overlap_are_not_packed_into_far_more_memory() {
    let text = "mem taps[16, 4000]; mem x[204000]; mem y[16, 100000] = 0; input taps, x
        for f in 0..16 { for k in 0..4000 { y[f] += taps[f, k] * x[k..k + 200000 by 2] } }
        output y";
    let nests = Host::plan(program(&schedule(text)), Thresholds::default()).unwrap().nests();
    let is_sum = |line: &&str| line.contains("= add(sum.");
    let sums: Vec<_> = nests.lines().filter(is_sum).collect();
    assert!(!sums.is_empty() && sums.iter().all(|line| line.contains("x.")), "{nests}");
}

#[test]
fn the_nests_of_a_recursion_share_their_code() {
    let subject = example("strassen", &[("n", 128), ("leaf", 32)]);
    let (host, _) = host_agrees(&subject, Thresholds { runs: 100.0, ..EAGER }, "strassen");
    let nests = host.nests();
    let products = nests.lines().filter(|line| line.contains("mem sum.")).count();
    assert_eq!(products, 1, "{nests}");
}

#[test]
fn lanes_may_make_different_numbers_of_trips() {
    for (n, block) in [(200, 4), (99, 8)] {
        let subject = example("attention", &[("n", n), ("d", 5), ("block", block), ("causal", 1)]);
        let (host, _) = host_agrees(&subject, EAGER, "attention");
        let nests = host.nests();
        let has_blocks_in_lanes = |line: &str| line.trim_start().starts_with("vector") && line.contains("mem queries.");
        assert!(nests.lines().any(has_blocks_in_lanes), "{nests}");
    }
}

#[test]
fn the_bits_of_a_computed_nan_are_the_references_wherever_they_show() {
    let uses = ["r = x", "r = (x & bits(0x807fffff)) | 1.0", "r = x == y", "r = x != z / z", "r = ~x", "r = abs(x)"];
    for computed in ["a + b", "b * a", "a * 1", "a * -1", "0 - a", "z / z", "a / b - (b - a)"] {
        for used in uses {
            let text = format!(
                "word f32\nfor i in 0..300 {{\nmem a; mem b; mem r; mem z = 0\nrecv a, b\n\
                 mem x = {computed}\nmem y = b + a\n{used}\nsend r\n}}"
            );
            host_agrees(&schedule(&text), EAGER, &text);
        }
    }
}

#[test]
fn a_fault_is_named_as_the_interpreter_names_it() {
    let subject = schedule("word i32\nmem x[100]\ninput x\nfor i in 0..100 { x[i] = 7 / x[i] }\noutput x");
    let compiled = Backend::Cpu.prepare(&subject, Word::I32).unwrap();
    for input in [(0..100).map(|i| i % 40 - 5i32).map(|i| i as u32).collect(), vec![1; 99], vec![1; 101]] {
        let error = compiled.run(&input, &Default::default()).unwrap_err();
        assert_eq!(error.cause, Cause::Run);
        assert_eq!(error.to_string(), crate::common::interpret(&subject, Word::I32, &input).unwrap_err().to_string());
    }
}

#[test]
fn far_pins_and_vast_buffers_take_little_memory() {
    let pinned = "word i32\nmem x[4] at 2**40 - 3\nmem y[4] at 2**33\ninput x\ny = x * x\noutput y";
    let vast = "word i32\nmem x[2**39]\nfor i in 0..4 { recv x[i * 2**37 + 5] }\nsend x[3 * 2**37 + 5], x[5]";
    for text in [pinned, vast] {
        host_agrees(&schedule(text), Thresholds::default(), text);
    }
}

#[test]
fn scratch_at_the_top_level_does_not_keep_a_product_serial() {
    for (name, n) in [("panel", 256), ("panel", 250), ("naive", 256), ("halving", 256)] {
        let subject = example(name, &[("n", n)]);
        let progress = rung::backend::Progress::default();
        let host = Host::compile(program(&subject)).unwrap();
        assert!(host.parallel_kernels() > 0 && host.vector_loops() > 0, "{name} {n}");
        host.run(&vec![1; 2 * (n * n) as usize], &progress).unwrap();
        let reported = progress.done.into_inner() as f64 / (2 * n.pow(3)) as f64;
        assert!((0.8..2.0).contains(&reported), "{name} {n}: {reported}");
    }
}

#[test]
fn vector_loops_down_a_deep_recursion_cannot_overrun_the_stack() {
    let text = "proc f(A[n], const d) {
          for i in 0..n {
            mem t[32000]
            for j in 0..16 { t[j * 2000] = A[i] * j }
            for j in 1..16 { t[j * 2000] += t[j * 2000 - 2000] * t[30000 - j * 2000] }
            A[i] = t[30000] * 0
          }
          if d > 0 { f(A[n - 1..-1 by -1], d - 1) }
        }
        mem x[32] = 1
        for r in 0..3000 { f(x, 600) }
        output x[0]";
    // Whether it is vectorised depends on the processor.
    match Host::plan(program(&schedule(text)), Thresholds::default()) {
        Ok(host) => assert_eq!(host.vector_loops(), 0),
        Err(error) => assert!(error.cause == Cause::Limit && error.message.contains("bytes of stack"), "{error}"),
    }
}

#[test]
fn a_simulated_thread_has_the_stack_for_a_deep_recursion() {
    let text = "proc f(A[n], c, const d) {
          mem t[n] = A
          mode c { 0 { } 1 { A[0] = 1 } }
          if d > 0 { f(A, c, d - 1) }
          unroll i in 0..4 { A[i] += t[i] }
        }
        mem x[30] = 0; mem c = bits(0)
        f(x, c, 12000)
        output x[0]";
    let subject = schedule(text);
    let simulation = Backend::CudaSim.prepare(&subject, rung::Word::F32).unwrap();
    assert_eq!(simulation.run(&[], &Default::default()).unwrap(), [0]);
}

#[test]
fn loops_down_a_deep_recursion_are_compiled_or_refused() {
    let plan = |depth: usize| {
        let open = "for i in 0..1 { ".repeat(7);
        let close = "}".repeat(7);
        let text = format!("proc f(x, const d) {{ x += 1; if d > 0 {{ {open} f(x, d - 1) {close} }} }}");
        Host::plan(program(&schedule(&format!("{text}; mem x = 0; f(x, {depth}); output x"))), Thresholds::default())
    };
    assert!(plan(5_600).is_ok());
    assert_eq!(plan(19_000).err().unwrap().cause, Cause::Unsupported);
}
