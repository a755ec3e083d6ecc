//! The settings of a cycle. They were chosen by trials on products of 4 × 4 and 16 × 16.
//!
//! Temperatures and fines are in steps between two prices. A pair gives a setting at the start and at the end.

use super::crowding::{Adjustment, Tariff};

pub struct Style {
    temperature: [f32; 2],
    flat_fine: [f32; 2],
    rent: [f32; 2],
    /// The share by which a fine rises in one sweep.
    rise: f32,
    /// A fine falls so much more slowly than it rises, and so settles where its gap is overfull for about this share
    /// of the time.
    overfull: [f32; 2],
    /// As a multiple of the guess at a cell's worth.
    pub first_fine: f32,
    pub sweeps_between_placements: u64,
    /// Whether the search goes on from each fresh placement. That repairs at once what would take many single changes.
    pub adopts_placements: bool,
}

impl Style {
    /// Keeps the broad order, and lets values crowd so that copies and homes change freely.
    pub const LOOSE: Style = Style {
        temperature: [0.1, 0.07],
        flat_fine: [0.3, 0.6],
        rent: [0.7, 0.5],
        rise: 0.01,
        overfull: [0.2, 0.04],
        first_fine: 1.5,
        sweeps_between_placements: 100,
        adopts_placements: true,
    };

    /// Forgets the order that it starts from.
    pub const MELTING: Style = Style {
        temperature: [0.42, 0.1],
        flat_fine: [0.1, 0.5],
        rent: [0.6, 0.25],
        adopts_placements: false,
        ..Style::LOOSE
    };

    /// Stays near valid traces.
    pub const TIGHT: Style = Style {
        temperature: [0.12, 0.08],
        flat_fine: [0.3, 0.6],
        rent: [0.5, 0.3],
        rise: 0.03,
        overfull: [0.05, 0.02],
        first_fine: 2.5,
        sweeps_between_placements: 30,
        adopts_placements: false,
    };

    pub fn temperature(&self, stage: f32) -> f32 {
        between(self.temperature, stage)
    }

    pub fn tariff(&self, stage: f32) -> Tariff {
        Tariff { flat_fine: between(self.flat_fine, stage), rent: between(self.rent, stage) }
    }

    pub fn adjustment(&self, stage: f32) -> Adjustment {
        Adjustment { rise: 1.0 + self.rise, fall: 1.0 - self.rise * between(self.overfull, stage) }
    }
}

fn between([first, last]: [f32; 2], stage: f32) -> f32 {
    first + (last - first) * stage
}
