//! Data movement distance against a stack kept as a plain list.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rung::{Settings, Source};

fn dmd(name: &str, text: &str) -> rung::dmd::Dmd {
    rung::dmd::dmd(&Source::from_text(name, text).unwrap().load(&Settings::default(), None).unwrap()).unwrap()
}

#[test]
fn a_product_by_hand() {
    // The stack is 2, 1 from the top, and then 3, 2, 1.
    let total = dmd("small.ir", "1,2;mul 3,1,2;3,1").total();
    assert!((total - (2f64.sqrt() + 1.0 + 1.0 + 3f64.sqrt())).abs() < 1e-12);
    assert_eq!(dmd("small.rung", "word i32\nmem a; mem b; mem c\ninput a, b\nc = a * b\noutput c, a").total(), total);
}

#[test]
fn random_traces_agree_with_a_list() {
    for (seed, cells, lines) in [(0, 1, 50), (1, 3, 9_000), (2, 70, 20_000), (3, 3_000, 30_000), (4, 500, 300)] {
        let mut random = Pcg64::seed_from_u64(seed);
        // The top is last.
        let mut stack = vec![7u64];
        let mut reads = vec![0u64; cells as usize + 1];
        let mut text = "7\n".to_owned();
        for _ in 0..lines {
            let (opcode, sources) =
                [("recv", 0), ("copy", 1), ("add", 2), ("select", 3), ("send", 1)][random.random_range(0..5)];
            let target = (opcode != "send").then(|| 1 + random.random_range(0..cells) * (1 + (seed << 24)));
            let mut operands: Vec<_> = target.iter().map(u64::to_string).collect();
            for _ in 0..sources {
                let reach = stack.len().min([4, usize::MAX][random.random_range(0..2)]);
                let depth = random.random_range(1..=reach);
                reads[depth - 1] += 1;
                operands.push(stack[stack.len() - depth].to_string());
            }
            stack.retain(|cell| Some(*cell) != target);
            stack.extend(target);
            text += &format!("{opcode} {}\n", operands.join(","));
        }
        let found = dmd("random.ir", &(text + ","));
        assert_eq!(found.reads, reads[..stack.len()]);
        let total: f64 = (1..).zip(&reads).map(|(depth, reads)| f64::from(depth).sqrt() * *reads as f64).sum();
        assert!((found.total() - total).abs() <= 1e-12 * total);
    }
}

/// So many that their slots are first kept in a map, and then moved to an array.
#[test]
fn millions_of_cells_are_followed_exactly() {
    let cells = 4_500_000;
    let text = format!("mem x[{cells}] = 0\nx[0] = 1\noutput x[1], x[{cells} - 1], x[0]");
    let reads = dmd("wide.rung", &text).reads;
    let depths: Vec<_> = (1..).zip(&reads).filter(|(_, reads)| **reads > 0).map(|(depth, _)| depth).collect();
    assert_eq!((reads.len(), depths), (cells, vec![1, 2, cells]));
}
