//! The links and slots that a pattern ever holds, and so which iterations of a `par` can meet.

use super::patterns::{Pattern, PatternId, Patterns, Placed};
use crate::machine::mesh::Heading;
use rung_lang::Result;
use rung_lang::domain::Budget;
use rung_lang::limits::deeper;
use rung_lang::program::Tile;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A run of links with one heading, or without one, of the slots in a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Strip {
    heading: Option<Heading>,
    line: i16,
    low: i16,
    high: i16,
}

impl Strip {
    fn slot([column, row]: Tile<i32>) -> Strip {
        Strip { heading: None, line: row as i16, low: column as i16, high: column as i16 }
    }

    fn axis(self) -> usize {
        self.heading.map_or(0, Heading::axis)
    }

    fn moved(self, offset: Tile<i16>) -> Strip {
        let along = offset[self.axis()];
        Strip { line: self.line + offset[1 - self.axis()], low: self.low + along, high: self.high + along, ..self }
    }

    /// For a strip that is not ordered before this one.
    fn reaches(self, later: Strip, gap: i16) -> bool {
        (self.heading, self.line) == (later.heading, later.line) && later.low <= self.high + gap
    }
}

#[derive(Default)]
pub struct Territories {
    /// Ascending and apart.
    known: FxHashMap<PatternId, Rc<[Strip]>>,
}

/// Iterations that are linked by what they share, in program order.
#[derive(PartialEq, Eq, Hash)]
pub struct Crowd {
    /// Measured from the lowest column and row that they touch, which may be that of the ports.
    pub members: Vec<Placed>,
}

/// For each strip that is sorted.
const STRIP_STEPS: u64 = 2;

impl Territories {
    /// Splits the iterations of a `par` into crowds that share nothing.
    pub fn crowds(&mut self, patterns: &Patterns, members: &[Placed], budget: &mut Budget) -> Result<Vec<Crowd>> {
        let mut strips = Vec::new();
        for (number, member) in members.iter().enumerate() {
            let own = self.of(patterns, member.pattern, budget)?;
            budget.spend(STRIP_STEPS * own.len() as u64)?;
            strips.extend(own.iter().map(|strip| (strip.moved(member.offset), number as u32)));
        }
        strips.sort_unstable();
        let mut leaders = Leaders((0..members.len() as u32).collect());
        let mut covered: Option<(Strip, u32)> = None;
        for &(strip, member) in &strips {
            match &mut covered {
                Some((open, owner)) if open.reaches(strip, 0) => {
                    open.high = open.high.max(strip.high);
                    leaders.join(*owner, member);
                }
                _ => covered = Some((strip, member)),
            }
        }
        let mut origins = vec![[i16::MAX; 2]; members.len()];
        for (strip, member) in strips {
            let origin = &mut origins[leaders.of(member) as usize];
            origin[strip.axis()] = origin[strip.axis()].min(strip.low);
            origin[1 - strip.axis()] = origin[1 - strip.axis()].min(strip.line);
        }
        let mut crowds: Vec<Crowd> = Vec::new();
        let mut positions = vec![0; members.len()];
        for (number, member) in members.iter().enumerate() {
            let leader = leaders.of(number as u32) as usize;
            if leader == number {
                positions[leader] = crowds.len();
                crowds.push(Crowd { members: Vec::new() });
            }
            crowds[positions[leader]].members.push(member.moved(origins[leader].map(|coordinate| -coordinate)));
        }
        Ok(crowds)
    }

    fn of(&mut self, patterns: &Patterns, id: PatternId, budget: &mut Budget) -> Result<Rc<[Strip]>> {
        if let Some(known) = self.known.get(&id) {
            return Ok(known.clone());
        }
        let mut strips = Vec::new();
        match patterns.get(id) {
            _ if patterns.facts(id).is_local => strips.push(Strip::slot([0, 0])),
            Pattern::Local(..) => unreachable!("it is local"),
            Pattern::Remote(route, _) => {
                strips.push(Strip::slot(route.owner));
                for leg in &route.legs {
                    let [line, low, high] = [leg.line, leg.low, leg.high].map(|coordinate| coordinate as i16);
                    strips.push(Strip { heading: Some(leg.heading), line, low, high });
                }
            }
            Pattern::Repeat(body, _) => return deeper(|| self.of(patterns, *body, budget)),
            Pattern::Sequence(parts) | Pattern::Together(parts) => {
                for part in parts {
                    let own = deeper(|| self.of(patterns, part.pattern, budget))?;
                    budget.spend(STRIP_STEPS * own.len() as u64)?;
                    strips.extend(own.iter().map(|strip| strip.moved(part.offset)));
                }
            }
        }
        strips.sort_unstable();
        strips.dedup_by(|later, open| {
            let continues = open.reaches(*later, 1);
            if continues {
                open.high = open.high.max(later.high);
            }
            continues
        });
        Ok(self.known.entry(id).or_insert(strips.into()).clone())
    }
}

/// Disjoint sets, each led by its lowest member.
struct Leaders(Vec<u32>);

impl Leaders {
    fn of(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let above = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = above;
            member = above;
        }
        member
    }

    fn join(&mut self, a: u32, b: u32) {
        let a = self.of(a);
        let b = self.of(b);
        self.0[a.max(b) as usize] = a.min(b);
    }
}
