//! Fetches the input of a stream's next iteration while the present one computes.
//!
//! A loop that receives an image and then works on it leaves memory idle while it works, and the
//! processor idle while it receives.

use crate::analysis::work;
use crate::ir::*;
use crate::layout::LINE;
use crate::routine::Lookahead;
use crate::transform::shrink::steady_part;

/// Words that an iteration receives: enough to wait for, and few enough to stay in cache.
const RECEIVED_WORDS: std::ops::RangeInclusive<i64> = 256..=1 << 15;
/// An input of fewer words stays in cache.
const LEAST_INPUT: i64 = 1 << 22;
/// The most cache lines that are asked for at once.
const LINES: i64 = 24;

/// For a kernel's loop. The fetches are spread over the iterations of the heaviest loop inside it.
pub fn plan(unit: &Unit, stream: &Loop) -> Option<Lookahead> {
    if unit.array(INPUT).words < LEAST_INPUT {
        return None;
    }
    let mut received = None;
    stream.body.first()?.each_cell(&mut |cell, _| {
        if cell.array == INPUT {
            received.get_or_insert(&cell.offset);
        }
    });
    let received = received?;
    let words = unit.vars.stride(received, stream.counter).filter(|words| RECEIVED_WORDS.contains(words))?;
    let start = steady_part(&unit.vars, &[received], &counters(&stream.body)) + received.constant;

    let heaviest = stream.body[1..].iter().max_by(|a, b| work::of_stmt(unit, a).total_cmp(&work::of_stmt(unit, b)))?;
    let during = heaviest.as_loop().filter(|repeat| repeat.style == Style::Rolled)?;
    let trips = during.trips.fixed().filter(|&trips| trips > 0)?;
    let lines = num_integer::div_ceil(words, trips.saturating_mul(LINE));
    let first = start + words + Form::from(during.counter) * (lines * LINE);
    (lines <= LINES).then_some(Lookahead { during: during.counter, first, lines })
}
