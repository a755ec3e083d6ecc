//! The threads that go on in each later cycle.

use std::collections::BTreeMap;

/// Cycles ahead that have a list each. No single access lasts as long.
const NEAR: u64 = 1024;
const WORDS: usize = NEAR as usize / 64;

pub struct Alarms {
    /// By cycle, modulo `NEAR`.
    near: Vec<Vec<usize>>,
    /// A bit for each of those lists that holds a thread.
    occupied: [u64; WORDS],
    /// The ends of long local stretches.
    far: BTreeMap<u64, Vec<usize>>,
}

impl Alarms {
    pub fn new() -> Alarms {
        Alarms { near: vec![Vec::new(); NEAR as usize], occupied: [0; WORDS], far: BTreeMap::new() }
    }

    #[inline]
    pub fn set(&mut self, thread: usize, cycle: u64, now: u64) {
        if cycle - now >= NEAR {
            self.far.entry(cycle).or_default().push(thread);
            return;
        }
        let position = (cycle % NEAR) as usize;
        self.near[position].push(thread);
        self.occupied[position / 64] |= 1 << (position % 64);
    }

    /// The first cycle that has an alarm. None lies before `now`.
    #[inline]
    pub fn next(&self, now: u64) -> Option<u64> {
        let far = self.far.first_key_value().map(|(cycle, _)| *cycle);
        let mut cycle = now;
        while cycle < now + NEAR {
            let later = self.occupied[(cycle % NEAR / 64) as usize] >> (cycle % 64);
            if later != 0 {
                let near = cycle + u64::from(later.trailing_zeros());
                return Some(far.map_or(near, |far| far.min(near)));
            }
            cycle += 64 - cycle % 64;
        }
        far
    }

    /// Moves the threads of this cycle to `due`, which is empty.
    #[inline]
    pub fn ring(&mut self, now: u64, due: &mut Vec<usize>) {
        let position = (now % NEAR) as usize;
        std::mem::swap(due, &mut self.near[position]);
        self.occupied[position / 64] &= !(1 << (position % 64));
        if let Some(alarm) = self.far.first_entry().filter(|alarm| *alarm.key() == now) {
            due.extend(alarm.remove());
        }
    }
}

#[test]
fn alarms_ring_in_order_however_far_ahead_they_were_set() {
    for start in [0, 63, 1_000, 1_023, 5_000] {
        let mut delays = [1, 2, 63, 64, 65, 1_000, 1_023, 1_024, 1_025, 2_048, 1 << 40];
        let mut alarms = Alarms::new();
        for (thread, delay) in delays.iter().enumerate() {
            alarms.set(thread, start + delay, start);
        }
        let mut now = start;
        while let Some(cycle) = alarms.next(now) {
            now = cycle;
            let mut due = Vec::new();
            alarms.ring(now, &mut due);
            assert_eq!(due.iter().map(|thread| start + delays[*thread]).collect::<Vec<_>>(), [now]);
            delays[due[0]] = 0;
        }
        assert!(delays.iter().all(|delay| *delay == 0), "{delays:?}");
    }
}
