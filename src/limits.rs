//! Bounds on files, scoring and expansion. `rung_lang::limits` has those of the language.

/// Bytes in one file, once unpacked.
pub const FILE_BYTES: u64 = 1 << 30;
/// Seeds in one judgement.
pub const SEEDS: u64 = 1 << 20;
/// Steps of closed-form scoring, each about as dear as pricing one row of a footprint.
pub const SCORING_STEPS: u64 = 2_000_000_000;
/// Instructions and loop iterations that `expand` writes or `check` compares.
pub const EXPANSION: u64 = 20_000_000_000;
/// Boxes kept for the views of calls. Each takes its share of `SCORING_STEPS`.
pub const STORED_TERMS: u64 = 10_000_000;
/// Different sets of addresses at which one mode may be met.
pub const MODE_SETTINGS: u64 = 1 << 20;
