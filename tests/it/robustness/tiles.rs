//! Damaged tiled schedules and tile traces.

use super::damage::{damage, misedit};
use super::{exercise, small_cases, survives};
use crate::properties::seeds;
use crate::tiles::generator::{Variant, schedule};
use crate::tiles::{load, tile_trace};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rung::score::{By, breakdown};
use rung::{IBig, Model, Result, Stream, Subject};

const WITH_EVERY_KIND_OF_ACCESS: &str = "word i32
    mem x[p in 0..4, 2] on (p, 1)
    par p in 0..4 on (p, 1) { recv x[p, 0] }
    par w in 0..4 on (1 + w % 2, 2 + w // 2) {
      mem s = 7
      for k in 0..2 { s = select(s < x[k, 0], s + x[w, 0], abs(s)) }
      x[w, 1] = s / 3
    }
    par p in 0..4 on (p, 1) { send x[p, 1] }";

fn spoil(text: &str, rng: &mut Pcg64) -> String {
    if rng.random_ratio(1, 3) { damage(text, rng) } else { misedit(text, rng) }
}

#[test]
fn damaged_tiled_schedules_never_panic() {
    let is_accepted = |seed: &u64| {
        let mut rng = Pcg64::seed_from_u64(*seed);
        let text = match seed % 4 {
            0 => schedule(*seed, Variant::Tiled).0,
            _ => WITH_EVERY_KIND_OF_ACCESS.to_owned(),
        };
        let text = spoil(&text, &mut rng);
        let by = *By::ALL.choose(&mut rng).unwrap();
        survives(*seed, text.as_bytes(), || {
            let subject = load("damaged.rung", &text)?;
            let (score, parts) = breakdown(&subject, Model::Grid, by)?;
            assert_eq!(parts.iter().map(|part| &part.cost.energy).sum::<IBig>(), score.energy());
            exercise(&subject, Model::Grid)
        })
    };
    assert!(seeds(120).into_par_iter().filter(is_accepted).count() > 0);
}

#[test]
fn damaged_tile_traces_never_panic() {
    let cases = small_cases("tiles.ir");
    let expanded = tile_trace(&load("whole.rung", WITH_EVERY_KIND_OF_ACCESS).unwrap()).unwrap();
    let is_accepted = |seed: &u64| {
        let mut rng = Pcg64::seed_from_u64(*seed);
        let text = if rng.random() { &expanded } else { cases.choose(&mut rng).unwrap() };
        let text = spoil(text, &mut rng);
        survives(*seed, text.as_bytes(), || exercise_trace(&text))
    };
    assert!(seeds(1_000).into_par_iter().filter(is_accepted).count() > 0);
}

/// The rules of the grid do not depend on when a trace starts. So the same trace, some cycles later, must have the
/// same verdict and energy, and end so much later.
fn exercise_trace(text: &str) -> Result<()> {
    const DELAY: u32 = 1_001;
    let figures = |subject: &Subject| rung::score(subject, Model::Grid).map(|score| (score.energy(), score.time()));
    let subject = load("damaged.ir", text);
    let later = load("later.ir", &delayed(text, DELAY));
    assert_eq!(subject.as_ref().err().map(|error| error.cause), later.as_ref().err().map(|error| error.cause));
    let subject = subject?;
    if subject.is_tiled() {
        let (energy, cycles) = figures(&subject)?;
        assert_eq!(figures(&later?)?, (energy, cycles.map(|cycles| cycles + DELAY)));
    }
    rung::dmd::dmd(&subject)?;
    rung::backend::compare(&subject, None, &Default::default())?;
    Ok(())
}

fn delayed(trace: &str, delay: u32) -> String {
    let mut pieces = trace.split('@');
    let mut later = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let piece = piece.trim_start_matches(' ');
        let (digits, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        later += &match digits.parse::<u64>() {
            Ok(cycle) => format!("@{}{rest}", u128::from(cycle) + u128::from(delay)),
            Err(_) => format!("@{piece}"),
        };
    }
    later
}
