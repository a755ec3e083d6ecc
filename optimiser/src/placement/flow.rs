//! The lifetimes with the most accesses that fit some cells, as a minimum-cost flow.
//!
//! The nodes are moments. Each cell is one unit of flow from the first to the last. It either idles to the next moment,
//! or follows a lifetime from its start to its end and gains its accesses. Each unit takes the shortest path that the
//! earlier ones leave, on which it may run against them and so undo their choices.

use crate::values::Lifetime;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// An access outweighs any length. Of equal choices the longer is taken, which leaves more room in the next ring.
const ACCESS: i64 = 1 << 30;

/// Which of the lifetimes, in order of their starts, to put in so many cells.
pub fn choose(lifetimes: &[Lifetime], cells: usize) -> Vec<bool> {
    let mut network = Network::new(lifetimes);
    for _ in 0..cells {
        if !network.add_cell() {
            break;
        }
    }
    network.arcs.iter().map(|arc| arc.is_chosen).collect()
}

/// A lifetime.
struct Arc {
    from: usize,
    to: usize,
    gain: i64,
    is_chosen: bool,
}

/// How a shortest path reaches a moment.
#[derive(Clone, Copy)]
enum Via {
    Earlier,
    Later,
    Arc(u32),
}

struct Network {
    /// In order of their starts.
    arcs: Vec<Arc>,
    /// For each moment and one more, the first arc that starts at it or later.
    first_starting: Vec<usize>,
    /// For each moment, the chosen arcs that end at it.
    chosen_ending: Vec<Vec<u32>>,
    /// The cells that idle from each moment to the next.
    idle: Vec<u32>,
    /// The last distances, against which no step is negative.
    potentials: Vec<i64>,
}

impl Network {
    fn new(lifetimes: &[Lifetime]) -> Network {
        // A new moment begins only where an end follows a start, since nothing else separates two lifetimes.
        let mut ends: Vec<u32> = lifetimes.iter().map(|lifetime| lifetime.end).collect();
        ends.sort_unstable();
        let mut moments = vec![0];
        let mut first_starting = vec![0];
        let mut started = 0;
        for end in ends {
            if lifetimes.get(started).is_some_and(|next| next.start < end) {
                started += lifetimes[started..].iter().take_while(|lifetime| lifetime.start < end).count();
                moments.push(end);
                first_starting.push(started);
            }
        }
        first_starting.push(started);

        let moment_of = |gap: u32| moments.partition_point(|first| *first <= gap) - 1;
        let arc = |lifetime: &Lifetime| Arc {
            from: moment_of(lifetime.start),
            to: moment_of(lifetime.end),
            gain: i64::from(lifetime.accesses) * ACCESS + i64::from(lifetime.end - lifetime.start),
            is_chosen: false,
        };
        let arcs: Vec<Arc> = lifetimes.iter().map(arc).collect();

        let mut potentials = vec![0; moments.len()];
        for moment in 0..moments.len() - 1 {
            potentials[moment + 1] = potentials[moment + 1].min(potentials[moment]);
            for arc in &arcs[first_starting[moment]..first_starting[moment + 1]] {
                potentials[arc.to] = potentials[arc.to].min(potentials[moment] - arc.gain);
            }
        }
        let chosen_ending = vec![Vec::new(); moments.len()];
        Network { arcs, first_starting, chosen_ending, idle: vec![0; moments.len()], potentials }
    }

    /// False if another cell would gain nothing.
    fn add_cell(&mut self) -> bool {
        let path = self.shortest_paths();
        let mut moment = path.len() - 1;
        if self.potentials[moment] >= 0 {
            return false;
        }
        while moment != 0 {
            match path[moment] {
                Via::Earlier => {
                    moment -= 1;
                    self.idle[moment] += 1;
                }
                Via::Later => {
                    self.idle[moment] -= 1;
                    moment += 1;
                }
                Via::Arc(at) => {
                    let arc = &mut self.arcs[at as usize];
                    arc.is_chosen = !arc.is_chosen;
                    if arc.is_chosen {
                        self.chosen_ending[arc.to].push(at);
                        moment = arc.from;
                    } else {
                        self.chosen_ending[arc.to].retain(|other| *other != at);
                        moment = arc.to;
                    }
                }
            }
        }
        true
    }

    /// Dijkstra's method from the first moment. It leaves the distances as the potentials.
    fn shortest_paths(&mut self) -> Vec<Via> {
        let count = self.potentials.len();
        let mut distances = vec![i64::MAX; count];
        let mut path = vec![Via::Earlier; count];
        let mut queue = BinaryHeap::from([Reverse((0, 0))]);
        // Most steps cost nothing against the potentials, and need not pass through the queue.
        let mut ties = Vec::new();
        distances[0] = 0;
        while let Some(Reverse((distance, moment))) = ties.pop().or_else(|| queue.pop()) {
            if distance > distances[moment] {
                continue;
            }
            let mut reach = |next: usize, cost: i64, via: Via| {
                let further = distance + cost + self.potentials[moment] - self.potentials[next];
                if further < distances[next] {
                    distances[next] = further;
                    path[next] = via;
                    if further == distance {
                        ties.push(Reverse((further, next)));
                    } else {
                        queue.push(Reverse((further, next)));
                    }
                }
            };
            if moment + 1 < count {
                reach(moment + 1, 0, Via::Earlier);
            }
            if moment > 0 && self.idle[moment - 1] > 0 {
                reach(moment - 1, 0, Via::Later);
            }
            for at in self.first_starting[moment]..self.first_starting[moment + 1] {
                let arc = &self.arcs[at];
                if !arc.is_chosen {
                    reach(arc.to, -arc.gain, Via::Arc(at as u32));
                }
            }
            for at in &self.chosen_ending[moment] {
                let arc = &self.arcs[*at as usize];
                reach(arc.from, arc.gain, Via::Arc(*at));
            }
        }
        for (potential, distance) in self.potentials.iter_mut().zip(distances) {
            *potential += distance;
        }
        path
    }
}

#[test]
fn no_other_choice_has_more_accesses() {
    const COUNT: u32 = 9;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let cells = random.usize(1..4);
        let lifetime =
            |start| Lifetime { value: start, start, end: start + random.u32(1..7), accesses: random.u32(..5) };
        let lifetimes: Vec<_> = (0..COUNT).map(lifetime).collect();
        let accesses_if_it_fits = |set: u32| {
            let members = || lifetimes.iter().filter(|lifetime| set >> lifetime.value & 1 == 1);
            let fits = |gap| members().filter(|member| (member.start..member.end).contains(&gap)).count() <= cells;
            (0..COUNT).all(fits).then(|| members().map(|member| member.accesses).sum::<u32>())
        };
        let chosen = choose(&lifetimes, cells).iter().rev().fold(0, |set, is_chosen| 2 * set + u32::from(*is_chosen));
        assert_eq!(accesses_if_it_fits(chosen), (0..1 << COUNT).filter_map(accesses_if_it_fits).max());
    }
}
