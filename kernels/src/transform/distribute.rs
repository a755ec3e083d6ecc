//! Distributes a serial loop over the strongly connected components of its dependence graph (Allen and Kennedy).
//!
//! A streaming learner becomes a loop that makes features, parallel over images, and one that learns from them.

use super::{Policy, fuse, interchange, tile};
use crate::analysis::{dependence, work};
use crate::ir::*;
use petgraph::Direction::Incoming;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

/// Distribution must free this many instructions of each iteration to run in parallel,
const LEAST_GAIN: f64 = 16.0;
/// this many for each word that it stores between the loops,
const GAIN_PER_WORD: f64 = 2.0;
/// and, where tiling is kept, this share of all of them.
const LEAST_SHARE: f64 = 0.2;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Parallel,
    /// One inner loop, which is parallel once it has moved outside.
    Hoistable,
    Serial,
}

/// The loops that replace `repeat`. Arrays that pass values between them are added to `locals`.
pub fn distribute(unit: &mut Unit, mut repeat: Loop, locals: &mut Vec<ArrayId>, policy: Policy) -> Vec<Stmt> {
    let Some((groups, owners)) = choose(unit, &repeat, policy) else {
        return vec![Stmt::Loop(interchange::hoist(unit, repeat, policy))];
    };
    let passed: Vec<ArrayId> = repeat.locals.iter().copied().filter(|local| owners.get(local) == Some(&None)).collect();
    let fitting = policy.expanded_words / work::words(unit, &passed).max(1);
    if !passed.is_empty() && unit.vars.upper(&repeat.trips) > fitting {
        let mut strips = tile::strips(unit, &repeat, 1 << fitting.ilog2());
        let Some(Stmt::Loop(strip)) = strips.body.pop() else { unreachable!("it holds one strip") };
        strips.body = distribute(unit, strip, &mut strips.locals, policy);
        return vec![Stmt::Loop(strips)];
    }
    tile::expand(unit, &mut repeat.body, &passed, repeat.counter);
    locals.extend(passed);
    let make = |(group, (kind, members)): (usize, &(Kind, Vec<usize>))| {
        let locals = repeat.locals.iter().copied().filter(|local| owners.get(local) == Some(&Some(group))).collect();
        let part =
            Loop { body: members.iter().map(|&at| repeat.body[at].clone()).collect(), locals, ..repeat.header() };
        let finish = if *kind == Kind::Parallel { fuse::merge_nest } else { interchange::hoist };
        Stmt::Loop(finish(unit, part, policy))
    };
    groups.iter().enumerate().map(make).collect()
}

type Groups = Vec<(Kind, Vec<usize>)>;
/// For each array, the one group that touches it, if there is only one.
type Owners = FxHashMap<ArrayId, Option<usize>>;

/// The statements of each new loop, if distribution pays.
fn choose(unit: &Unit, repeat: &Loop, policy: Policy) -> Option<(Groups, Owners)> {
    let total = work::of(unit, &repeat.body);
    if repeat.body.len() < 2 || total < LEAST_GAIN {
        return None;
    }
    let groups = groups(unit, repeat, &dependence::graph(unit, repeat)?, policy);
    let (mut owners, mut gain) = (Owners::default(), 0.0);
    for (group, (kind, members)) in groups.iter().enumerate() {
        for stmt in members.iter().map(|&at| &repeat.body[at]) {
            gain += if *kind == Kind::Serial { 0.0 } else { work::of_stmt(unit, stmt) };
            stmt.each_cell(&mut |cell, _| {
                let owner = owners.entry(cell.array).or_insert(Some(group));
                *owner = owner.filter(|&owner| owner == group);
            });
        }
    }
    let passed: Vec<ArrayId> = repeat.locals.iter().copied().filter(|local| owners.get(local) == Some(&None)).collect();
    let words = work::words(unit, &passed);
    let share = if policy.keeps_tiling { LEAST_SHARE } else { LEAST_SHARE / 4.0 };
    let pays = gain >= LEAST_GAIN.max(GAIN_PER_WORD * words as f64).max(share * total);
    (groups.len() > 1 && pays && words <= policy.expanded_words / 2).then_some((groups, owners))
}

/// Orders the components, taking as many of one kind together as their dependences allow.
fn groups(unit: &Unit, repeat: &Loop, graph: &DiGraph<(), bool>, policy: Policy) -> Groups {
    let mut components = petgraph::algo::kosaraju_scc(graph);
    components.reverse();
    let kind = |members: &[petgraph::graph::NodeIndex]| match *members {
        [only] if !graph.contains_edge(only, only) => Kind::Parallel,
        [only] => {
            let alone = Loop { body: vec![repeat.body[only.index()].clone()], ..repeat.header() };
            let heavy = !policy.keeps_tiling || work::of(unit, &alone.body) >= 16.0 * LEAST_GAIN;
            if heavy && interchange::exchangeable(unit, &alone).is_some() { Kind::Hoistable } else { Kind::Serial }
        }
        _ => Kind::Serial,
    };
    let mut waiting: Vec<_> = components.iter().map(|members| (kind(members), members)).collect();
    let (mut groups, mut group_of) = (Groups::new(), vec![None; repeat.body.len()]);
    for wanted in [Kind::Parallel, Kind::Hoistable, Kind::Serial].into_iter().cycle() {
        let mut taken: Vec<usize> = Vec::new();
        waiting.retain(|&(kind, members)| {
            let ready = |edge: petgraph::graph::EdgeReference<bool>| {
                let source = petgraph::visit::EdgeRef::source(&edge);
                // A dependence between iterations may not fall inside a parallel loop.
                let inside = |group| group == groups.len() && *edge.weight() && wanted == Kind::Parallel;
                members.contains(&source) || group_of[source.index()].is_some_and(|group| !inside(group))
            };
            let take = kind == wanted
                && (wanted != Kind::Hoistable || taken.is_empty())
                && members.iter().all(|&member| graph.edges_directed(member, Incoming).all(ready));
            for member in members.iter().filter(|_| take) {
                group_of[member.index()] = Some(groups.len());
                taken.push(member.index());
            }
            !take
        });
        taken.sort_unstable();
        groups.extend((!taken.is_empty()).then_some((wanted, taken)));
        if waiting.is_empty() {
            break;
        }
    }
    groups
}
