//! Shares of a whole, as colours and as bars.

use super::svg::{Anchor, FAINT, INK, MUTED, Point, Svg};
use crate::support::figures::two_figures;

pub const BAR_COLOUR: &str = "#4a6fa5";
/// Powers of ten that the colours span, below the hottest place.
const DECADES: f64 = 3.0;

impl Svg {
    pub fn bar(&mut self, (x, y): Point, (width, height): Point, colour: &str, share: f64) {
        self.rectangle((x, y), (width, height), colour);
        self.text((x + width + 5.0, y + height / 2.0 + 4.0), Anchor::Start, INK, &percent(share));
    }

    /// The scale of `heat`.
    pub fn key(&mut self, (x, y): Point, hottest: f64, what: &str) {
        const STEPS: u8 = 30;
        let share = |step: u8| hottest * libm::exp10(DECADES * (f64::from(step) / f64::from(STEPS) - 1.0));
        for step in 0..=STEPS {
            self.rectangle((x + 6.0 * f64::from(step), y), (6.5, 10.0), &heat(share(step), hottest));
        }
        self.text((x, y + 24.0), Anchor::Start, MUTED, &format!("≤ {}", percent(share(0))));
        self.text((x + 186.0, y + 24.0), Anchor::End, MUTED, &percent(hottest));
        self.text((x + 194.0, y + 10.0), Anchor::Start, MUTED, what);
    }
}

/// 1 where all are 0, so that it can divide.
pub fn largest(shares: &[f64]) -> f64 {
    shares.iter().copied().filter(|share| *share > 0.0).reduce(f64::max).unwrap_or(1.0)
}

pub fn percent(share: f64) -> String {
    if share == 0.0 { "0%".to_owned() } else { two_figures(100.0 * share) + "%" }
}

/// From pale yellow to dark red on a logarithmic scale, and grey for nothing at all.
pub fn heat(share: f64, hottest: f64) -> String {
    const STOPS: [[f64; 3]; 4] = [[255., 244., 180.], [253., 190., 90.], [232., 90., 40.], [110., 0., 40.]];
    if share <= 0.0 {
        return FAINT.to_owned();
    }
    let position = (1.0 + libm::log10(share / hottest) / DECADES).clamp(0.0, 1.0) * 3.0;
    let stop = (position as usize).min(2);
    let mixed =
        |at: usize| (STOPS[stop][at] + (STOPS[stop + 1][at] - STOPS[stop][at]) * (position - stop as f64)) as u8;
    format!("#{:02x}{:02x}{:02x}", mixed(0), mixed(1), mixed(2))
}
