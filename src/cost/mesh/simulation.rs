//! Times iterations that contend for links and slots.
//!
//! Each iteration is a thread, numbered in program order. A local access holds only the cycle in which it starts, and
//! any other processor must promise a slot at least a cycle ahead. So local accesses never hold up another thread, and
//! a stretch of them takes its own length plus the cycles promised to others meanwhile. That is one step here.

use super::alarms::Alarms;
use super::patterns::{Pattern, PatternId, Patterns, Placed, too_long};
use super::promises::{FIRST_CYCLE, Promises};
use super::steady::Snapshot;
use rung_lang::Result;
use rung_lang::domain::Budget;
use rung_lang::program::Tile;
use rung_lang::source::Span;
use std::collections::BTreeMap;

/// What the cycles of one chain of accesses went on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spent {
    /// Counts runs of a remote access or of a local pattern.
    Work(PatternId),
    /// Counts cycles.
    Waiting(Span),
}

pub type Account = BTreeMap<Spent, u128>;

pub struct Outcome {
    pub cycles: u128,
    /// Of the chain that ends last. It is empty unless it was asked for.
    pub account: Account,
}

#[derive(Clone, Default)]
pub struct Thread {
    /// The cycle in which it began.
    pub born: u64,
    pub parent: usize,
    /// Its open sequences and repeats, outermost first.
    pub frames: Vec<Frame>,
    pub state: State,
    /// Where its present access runs.
    pub tile: Tile<i32>,
    pub account: Account,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Frame {
    pub pattern: PatternId,
    pub tile: Tile<i32>,
    /// Parts or runs that have not begun.
    pub left: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Ended,
    /// In a `par`, with so many iterations still running. `last` is the first of those that ended most recently.
    Forked {
        running: usize,
        last: usize,
        at: u64,
    },
    /// Its access is ready, and has not yet started.
    Ready {
        access: PatternId,
        since: u64,
    },
    Accessing {
        access: PatternId,
        until: u64,
    },
    /// `start` moves on with each cycle that it is found to have waited.
    Local {
        stretch: PatternId,
        start: u64,
        until: u64,
    },
}

/// A simulated cycle stays below this, so that sums of two fit.
const LAST_CYCLE: u64 = 1 << 62;
/// For each access or stretch, beside the 1 for each try to start an access.
const ACCESS_STEPS: u64 = 2;

/// Of simulating every access of these iterations.
pub fn least_steps(patterns: &Patterns, members: &[Placed]) -> u128 {
    let accesses: u128 = members.iter().map(|member| u128::from(patterns.facts(member.pattern).remote)).sum();
    accesses * u128::from(ACCESS_STEPS + 1)
}

pub struct Simulator {
    keeps_accounts: bool,
    promises: Promises,
    alarms: Alarms,
    now: u64,
}

impl Simulator {
    pub fn new(keeps_accounts: bool) -> Simulator {
        Simulator { keeps_accounts, promises: Promises::new(), alarms: Alarms::new(), now: FIRST_CYCLE }
    }

    /// No coordinate that the members touch is negative.
    pub fn run(&mut self, patterns: &Patterns, members: &[Placed], budget: &mut Budget) -> Result<Outcome> {
        if self.now > LAST_CYCLE / 2 {
            *self = Simulator::new(self.keeps_accounts);
        }
        let threads: u64 = members.iter().map(|member| 1 + u64::from(patterns.facts(member.pattern).threads)).sum();
        budget.spend(threads)?;
        let mut run = Run {
            patterns,
            promises: &mut self.promises,
            keeps_accounts: self.keeps_accounts,
            now: self.now,
            threads: vec![Thread::default(); 1 + threads as usize],
            due: Vec::new(),
            ready: Vec::new(),
            alarms: &mut self.alarms,
            steps: 0,
        };
        run.fork(0, members, [0, 0]);
        let skipped = run.finish(budget)?;
        let cycles = skipped.checked_add((run.now - self.now).into()).ok_or_else(too_long)?;
        let account = std::mem::take(&mut run.threads[0].account);
        self.now = run.now;
        Ok(Outcome { cycles, account })
    }
}

pub struct Run<'a> {
    pub patterns: &'a Patterns,
    pub promises: &'a mut Promises,
    pub keeps_accounts: bool,
    pub now: u64,
    /// The first stands for the whole `par`. A thread's iterations follow it.
    pub threads: Vec<Thread>,
    /// Threads that go on in this cycle.
    due: Vec<usize>,
    ready: Vec<usize>,
    alarms: &'a mut Alarms,
    steps: u64,
}

impl Run<'_> {
    /// Gives the cycles that it skipped, where the threads had fallen into a steady round.
    fn finish(&mut self, budget: &mut Budget) -> Result<u128> {
        let mut skipped = 0u128;
        let mut snapshot = Snapshot::new(self.threads.len());
        loop {
            let was_sorted = self.ready.len();
            while let Some(thread) = self.due.pop() {
                self.resume(thread)?;
            }
            if self.ready.len() > was_sorted {
                self.ready.sort();
            }
            self.start_accesses();
            let steps = std::mem::take(&mut self.steps);
            budget.spend(steps)?;
            skipped =
                skipped.checked_add(snapshot.skip_rounds(self, steps).ok_or_else(too_long)?).ok_or_else(too_long)?;
            let next = if self.ready.is_empty() { self.alarms.next(self.now) } else { Some(self.now + 1) };
            let Some(next) = next else { return Ok(skipped) };
            self.now = next;
            self.alarms.ring(self.now, &mut self.due);
        }
    }

    fn start_accesses(&mut self) {
        self.steps += self.ready.len() as u64;
        let mut ready = std::mem::take(&mut self.ready);
        ready.retain(|thread| !self.start_access(*thread));
        self.ready = ready;
    }

    #[inline]
    fn start_access(&mut self, number: usize) -> bool {
        let thread = &mut self.threads[number];
        let State::Ready { access, since } = thread.state else { unreachable!("it is listed as ready") };
        let Pattern::Remote(route, span) = self.patterns.get(access) else { unreachable!("only those are tried") };
        if !self.promises.claim(route, thread.tile, self.now) {
            return false;
        }
        let until = self.now + route.cycles as u64;
        thread.state = State::Accessing { access, until };
        self.spend(number, Spent::Waiting(*span), self.now - since);
        self.spend(number, Spent::Work(access), 1);
        self.wake(number, until);
        true
    }

    #[inline]
    pub fn spend(&mut self, thread: usize, on: Spent, amount: u64) {
        if self.keeps_accounts && amount > 0 {
            *self.threads[thread].account.entry(on).or_default() += u128::from(amount);
        }
    }

    fn wake(&mut self, thread: usize, cycle: u64) {
        self.steps += ACCESS_STEPS;
        self.alarms.set(thread, cycle, self.now);
    }

    /// Takes a thread on to its next access.
    fn resume(&mut self, number: usize) -> Result<()> {
        if self.prolong_stretch(number) {
            return Ok(());
        }
        let patterns = self.patterns;
        loop {
            let thread = &mut self.threads[number];
            let Some(frame) = thread.frames.last_mut() else {
                self.end(number);
                return Ok(());
            };
            let (id, tile) = frame.next(patterns);
            if frame.left == 0 {
                thread.frames.pop();
            }
            thread.tile = tile;
            match patterns.get(id) {
                _ if patterns.facts(id).is_local => return self.begin_stretch(number, id),
                Pattern::Local(..) => unreachable!("it is local"),
                Pattern::Remote(..) => {
                    thread.state = State::Ready { access: id, since: self.now };
                    self.ready.push(number);
                    return Ok(());
                }
                Pattern::Together(members) => {
                    self.fork(number, members, tile);
                    return Ok(());
                }
                Pattern::Sequence(parts) => thread.frames.push(Frame { pattern: id, tile, left: parts.len() as u64 }),
                Pattern::Repeat(_, times) => thread.frames.push(Frame { pattern: id, tile, left: *times }),
            }
        }
    }

    fn begin_stretch(&mut self, number: usize, stretch: PatternId) -> Result<()> {
        let until = u64::try_from(self.patterns.facts(stretch).work).ok().and_then(|work| work.checked_add(self.now));
        let until = until.filter(|until| *until < LAST_CYCLE).ok_or_else(too_long)?;
        let slot = self.promises.slot(self.threads[number].tile);
        slot.forget_before(self.now);
        slot.is_counted = true;
        self.threads[number].state = State::Local { stretch, start: self.now, until };
        self.spend(number, Spent::Work(stretch), 1);
        self.wake(number, until);
        Ok(())
    }

    /// Whether a thread is in a local stretch that others have held up, and which so has not ended yet.
    fn prolong_stretch(&mut self, number: usize) -> bool {
        let Thread { state: State::Local { stretch, mut start, .. }, tile, .. } = self.threads[number] else {
            return false;
        };
        let mut until = self.now;
        while let Some(taken) = self.promises.slot(tile).take_before(self.now) {
            if self.keeps_accounts {
                self.spend(number, Spent::Waiting(self.patterns.span_at(stretch, (taken - start).into())), 1);
            }
            start += 1;
            until += 1;
        }
        self.promises.slot(tile).is_counted = until > self.now;
        if until > self.now {
            self.threads[number].state = State::Local { stretch, start, until };
            self.wake(number, until);
        }
        until > self.now
    }

    fn fork(&mut self, parent: usize, members: &[Placed], tile: Tile<i32>) {
        self.threads[parent].state = State::Forked { running: members.len(), last: 0, at: 0 };
        let mut number = parent + 1;
        for member in members {
            let thread = &mut self.threads[number];
            thread.born = self.now;
            thread.parent = parent;
            thread.frames.push(Frame { pattern: member.pattern, tile: beside(tile, member), left: WHOLE });
            self.due.push(number);
            number += 1 + self.patterns.facts(member.pattern).threads as usize;
        }
    }

    fn end(&mut self, number: usize) {
        self.threads[number].state = State::Ended;
        if number == 0 {
            return;
        }
        let parent = self.threads[number].parent;
        let State::Forked { running, last, at } = self.threads[parent].state else { unreachable!("it has a child") };
        // Only the account of the last to end is kept.
        let (last, passed) = if at < self.now || number < last { (number, last) } else { (last, number) };
        if passed != 0 {
            self.threads[passed].account.clear();
        }
        self.threads[parent].state = State::Forked { running: running - 1, last, at: self.now };
        if running == 1 {
            for (on, amount) in std::mem::take(&mut self.threads[last].account) {
                *self.threads[parent].account.entry(on).or_default() += amount;
            }
            self.due.push(parent);
        }
    }
}

/// For `Frame::left`: the frame's one part is its own pattern, as at the start of a thread.
const WHOLE: u64 = u64::MAX;

impl Frame {
    /// The next part, and where it runs.
    #[inline]
    fn next(&mut self, patterns: &Patterns) -> (PatternId, Tile<i32>) {
        if self.left == WHOLE {
            self.left = 0;
            return (self.pattern, self.tile);
        }
        self.left -= 1;
        match patterns.get(self.pattern) {
            Pattern::Repeat(body, _) => (*body, self.tile),
            Pattern::Sequence(parts) => {
                let part = &parts[parts.len() - 1 - self.left as usize];
                (part.pattern, beside(self.tile, part))
            }
            _ => unreachable!("nothing else has a frame"),
        }
    }
}

fn beside([column, row]: Tile<i32>, part: &Placed) -> Tile<i32> {
    [column + i32::from(part.offset[0]), row + i32::from(part.offset[1])]
}
