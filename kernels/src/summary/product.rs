//! Which effects are better run from their formulas than as they were written.

use super::effect::{Effect, Piece};
use super::region::axis;

/// A formula is repeated wherever its cell was read, which may take at most this many times the work.
const GROWTH: f64 = 1.25;
/// The share of the work that must lie in products.
const SHARE: f64 = 0.8;

pub fn is_mostly_products(effect: &Effect, least_side: i64) -> bool {
    let total: f64 = effect.pieces.iter().map(Piece::work).sum();
    let products = effect.pieces.iter().filter(|piece| is_product(piece, least_side));
    let in_products: f64 = products.map(Piece::work).sum();
    total > 0.0 && total <= GROWTH * effect.work && in_products >= SHARE * total
}

/// Whether its last two axes and its sums are long, and no operand of a term follows both axes.
fn is_product(piece: &Piece, least_side: i64) -> bool {
    let extents = &piece.region.extents;
    let axes: Vec<usize> = (0..extents.len()).filter(|&at| extents[at] > 1).collect();
    let [.., rows, columns] = axes[..] else { return false };
    if extents[rows].min(extents[columns]) < least_side {
        return false;
    }
    let loads = piece.value.loads();
    let mut in_terms = loads.iter().filter(|(_, counts)| counts.iter().any(|&count| count > 1)).peekable();
    let has_terms = in_terms.peek().is_some();
    let is_reused = in_terms.all(|(load, _)| {
        let follows = |at: usize| load.subscripts.iter().any(|subscript| subscript.coefficient(axis(at)) != 0);
        !follows(rows) || !follows(columns)
    });
    has_terms && is_reused && piece.value.work() >= least_side as f64
}
