//! `optimise`: how long placement takes, and what the default search gains.

use crate::case::Case;
use crate::timing::{median, milliseconds};
use crate::{inputs, table};
use rung::internal::figures::grouped;
use rung::optimise::{Budget, Optimised, Options, optimise};

const PLACED: [&str; 5] = [
    "matmul/tiles.rung",
    "published/traces/matmul/sa_cache_16x16.ir --task matmul",
    "sparse/live.rung",
    "examples/naive.rung -p n=80",
    "statements.rung",
];

const SEARCHED: [&str; 5] = [
    "published/traces/matmul/outer_product_4x4.ir --task matmul",
    "published/traces/matmul/sa_cache_16x16.ir --task matmul",
    "published/traces/matmul/weighted_lifetime_copyelim_66707.raw.ir --task matmul",
    "matmul/tiles.rung",
    "sparse/live.rung",
];

pub fn section() -> String {
    let placed = table(&["Program", "Instructions>", "Start>", "Placed>", "Library (ms)>"], PLACED.map(placed_row));
    let searched = table(&["Program", "Start>", "Placed>", "Searched>", "Steps>"], SEARCHED.map(searched_row));
    format!(
        "Placement alone, as with `--seconds 0`. The time includes expanding the program, and writing, scoring and \
         proving the result.\n\n{placed}\nThe default search, of 10 s on all cores.\n\n{searched}"
    )
}

fn optimised(case: &str, options: Options) -> Optimised {
    optimise(&Case(case).entry().unwrap(), &options, &Default::default()).unwrap()
}

fn placed_row(case: &str) -> Vec<String> {
    inputs::generate(&[case]);
    let options = Options { budget: Budget::Steps(0), ..Options::default() };
    let result = optimised(case, options);
    let counts = [result.start.instructions(), result.start.energy(), result.score.energy()].map(grouped);
    let time = milliseconds(median(|| optimised(case, options)));
    [vec![format!("`{case}`")], counts.into(), vec![time]].concat()
}

fn searched_row(case: &str) -> Vec<String> {
    let result = optimised(case, Options::default());
    let counts = [result.start.energy(), result.placed_energy, result.score.energy(), result.steps.into()].map(grouped);
    [vec![format!("`{case}`")], counts.into()].concat()
}
