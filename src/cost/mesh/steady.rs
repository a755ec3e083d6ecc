//! Finds where contending threads have fallen into a steady round, and skips its repeats.
//!
//! What is promised follows from the accesses under way. So if every thread is where it was some cycles ago, except for
//! how many runs one of its repeats has left, the same round will come again until a repeat runs out. Snapshots are
//! taken at doubling intervals, as in Brent's search for a cycle.

use super::patterns::Pattern;
use super::simulation::{Run, Spent, State, Thread};

/// The first snapshot waits for so many steps for each thread, so that a short run pays little for it.
const FIRST_STEPS: u64 = 64;

pub struct Snapshot {
    cycle: u64,
    /// Empty until one is taken.
    threads: Vec<Thread>,
    /// For each of them, how many cycles ago others took its slot, if it has yet to count those.
    uncounted: Vec<Vec<u64>>,
    /// The thread that differed last, which will most likely differ again.
    suspect: usize,
    steps_left: u64,
    interval: u64,
}

impl Snapshot {
    pub fn new(threads: usize) -> Snapshot {
        let interval = FIRST_STEPS * threads as u64;
        Snapshot { cycle: 0, threads: Vec::new(), uncounted: Vec::new(), suspect: 0, steps_left: interval, interval }
    }

    /// Is called at the end of each cycle, which took so many steps. Gives the cycles skipped, unless they overflow.
    #[inline]
    pub fn skip_rounds(&mut self, run: &mut Run, steps: u64) -> Option<u128> {
        if !self.threads.is_empty()
            && let Some(rounds) = self.rounds_left(run).filter(|rounds| *rounds > 0)
        {
            let skipped = self.skip(run, rounds);
            *self = Snapshot::new(run.threads.len());
            return skipped;
        }
        self.steps_left = self.steps_left.saturating_sub(steps);
        if self.steps_left == 0 {
            self.interval *= 2;
            self.steps_left = self.interval;
            self.take(run);
        }
        Some(0)
    }

    fn take(&mut self, run: &mut Run) {
        settle_waiting(run);
        self.cycle = run.now;
        self.threads.clone_from(&run.threads);
        self.uncounted = (0..run.threads.len()).map(|thread| uncounted(run, thread)).collect();
    }

    /// How many more times the round since the snapshot is sure to come, if it is one.
    fn rounds_left(&mut self, run: &mut Run) -> Option<u64> {
        let mut rounds = u64::MAX;
        for number in (self.suspect..run.threads.len()).chain(0..self.suspect) {
            let Some(own) = self.rounds_of(run, number) else {
                self.suspect = number;
                return None;
            };
            rounds = rounds.min(own);
        }
        if (0..run.threads.len()).any(|number| uncounted(run, number) != self.uncounted[number]) {
            return None;
        }
        // A thread that began anew is part of the round, so it must have spent its time as it did before.
        settle_waiting(run);
        let mut pairs = self.threads.iter().zip(&run.threads);
        pairs.all(|(then, now)| then.born == now.born || then.account == now.account).then_some(rounds)
    }

    fn rounds_of(&self, run: &Run, number: usize) -> Option<u64> {
        let then = &self.threads[number];
        let now = &run.threads[number];
        let period = run.now - self.cycle;
        let is_alike = match (then.state, now.state) {
            (State::Ended, State::Ended) => return Some(u64::MAX),
            (State::Forked { running: a, .. }, State::Forked { running: b, .. }) => a == b,
            (State::Ready { access: a, .. }, State::Ready { access: b, .. }) => a == b,
            (State::Accessing { access, until }, later) => later == State::Accessing { access, until: until + period },
            (State::Local { stretch, until, .. }, State::Local { stretch: same, until: later, .. }) => {
                stretch == same && later == until + period
            }
            _ => false,
        };
        if !is_alike || then.tile != now.tile || then.parent != now.parent || then.frames.len() != now.frames.len() {
            return None;
        }
        let mut changed = then.frames.iter().zip(&now.frames).filter(|(then, now)| then != now);
        let Some((earlier, later)) = changed.next() else { return Some(u64::MAX) };
        let is_repeat = matches!(run.patterns.get(later.pattern), Pattern::Repeat(..));
        let is_same_repeat = then.born == now.born && (earlier.pattern, earlier.tile) == (later.pattern, later.tile);
        let is_only_change = is_repeat && is_same_repeat && later.left < earlier.left && changed.next().is_none();
        // A frame ends as its last run begins, so one must stay.
        is_only_change.then(|| (later.left - 1) / (earlier.left - later.left))
    }

    fn skip(&self, run: &mut Run, rounds: u64) -> Option<u128> {
        for (then, now) in self.threads.iter().zip(&mut run.threads) {
            if now.state == State::Ended || then.born != now.born {
                continue;
            }
            for (earlier, later) in then.frames.iter().zip(&mut now.frames) {
                later.left -= rounds * (earlier.left - later.left);
            }
            for (on, amount) in &mut now.account {
                let gain = *amount - then.account.get(on).copied().unwrap_or(0);
                *amount = amount.checked_add(gain.checked_mul(rounds.into())?)?;
            }
        }
        Some(u128::from(rounds) * u128::from(run.now - self.cycle))
    }
}

/// Enters in the accounts the cycles that ready threads have waited so far.
fn settle_waiting(run: &mut Run) {
    for number in 0..run.threads.len() {
        if let State::Ready { access, since } = run.threads[number].state {
            run.spend(number, Spent::Waiting(run.patterns.span_at(access, 0)), run.now - since);
            run.threads[number].state = State::Ready { access, since: run.now };
        }
    }
}

fn uncounted(run: &mut Run, number: usize) -> Vec<u64> {
    let thread = &run.threads[number];
    if !matches!(thread.state, State::Local { .. }) {
        return Vec::new();
    }
    let passed = run.promises.slot(thread.tile).cycles.iter().take_while(|cycle| **cycle <= run.now);
    passed.map(|cycle| run.now - cycle).collect()
}
