//! Boxes of cells, and the variables in their subscripts.

use rung_lang::affine::{Form, Interval, Var};
use rung_lang::program::Root;
use smallvec::SmallVec;

/// The most axes of an array, and the deepest nest of sums.
pub const DEPTH: usize = 8;

pub type Subscripts = SmallVec<[Form; 2]>;

/// The position of a cell along one axis of its region, from 0.
pub fn axis(at: usize) -> Var {
    Var(at as u32)
}

/// The number of a term, in a sum that lies in the terms of `depth` others.
pub fn term(depth: usize) -> Var {
    Var((DEPTH + depth) as u32)
}

/// Stands for a variable of the procedure.
pub fn named(var: Var) -> Var {
    Var(2 * DEPTH as u32 + var.0)
}

/// Which of those three a variable is.
pub enum Kind {
    Axis(usize),
    Term(usize),
    Named(Var),
}

pub fn kind(var: Var) -> Kind {
    match var.index() {
        at @ ..DEPTH => Kind::Axis(at),
        at if at < 2 * DEPTH => Kind::Term(at - DEPTH),
        at => Kind::Named(Var((at - 2 * DEPTH) as u32)),
    }
}

/// The values that each variable of the procedure may take.
pub struct Ranges(pub Vec<Interval>);

impl Ranges {
    /// The least and greatest values of a form in named variables.
    pub fn extremes(&self, form: &Form) -> (i128, i128) {
        let mut least = i128::from(form.constant);
        let mut greatest = least;
        for &(var, factor) in form.terms() {
            let Kind::Named(var) = kind(var) else { unreachable!("only named variables have a range") };
            let range = self.0[var.index()];
            let ends = [range.low, range.high].map(|end| i128::from(end) * i128::from(factor));
            least = least.saturating_add(ends[0].min(ends[1]));
            greatest = greatest.saturating_add(ends[0].max(ends[1]));
        }
        (least, greatest)
    }
}

/// The cells of a buffer or a view from `origin` on, so many along each axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub root: Root,
    /// In named variables.
    pub origin: Subscripts,
    pub extents: SmallVec<[i64; 2]>,
}

impl Region {
    pub fn cell(root: Root, origin: Subscripts) -> Region {
        Region { root, extents: origin.iter().map(|_| 1).collect(), origin }
    }

    pub fn cells(&self) -> f64 {
        self.extents.iter().map(|&extent| extent as f64).product()
    }

    /// The box around the region at all values of a variable, from 0 up to `count`.
    pub fn swept(mut self, var: Var, count: i64) -> Region {
        for (origin, extent) in self.origin.iter_mut().zip(&mut self.extents) {
            let reach = origin.take(var).unwrap_or(0) * (count - 1);
            origin.constant += reach.min(0);
            *extent += reach.abs();
        }
        self
    }

    /// How far this region starts past another along an axis, at least and at most.
    fn lead(&self, other: &Region, at: usize, ranges: &Ranges) -> (i128, i128) {
        ranges.extremes(&(self.origin[at].clone() - &other.origin[at]))
    }

    /// Different roots are taken to share no cell. Whoever knows what they are must check that.
    pub fn may_meet(&self, other: &Region, ranges: &Ranges) -> bool {
        let overlaps = |at: usize| {
            let (least, most) = self.lead(other, at, ranges);
            least < other.extents[at].into() && most > (-self.extents[at]).into()
        };
        self.root == other.root && (0..self.origin.len()).all(overlaps)
    }

    pub fn is_within(&self, other: &Region, ranges: &Ranges) -> bool {
        let fits = |at: usize| {
            let (least, most) = self.lead(other, at, ranges);
            least >= 0 && most <= (other.extents[at] - self.extents[at]).into()
        };
        self.root == other.root && (0..self.origin.len()).all(fits)
    }

    /// The axis along which another region starts where this one ends, if they match in the others.
    pub fn seam(&self, next: &Region) -> Option<usize> {
        if self.root != next.root {
            return None;
        }
        let differs = |&at: &usize| self.origin[at] != next.origin[at] || self.extents[at] != next.extents[at];
        let mut differing = (0..self.origin.len()).filter(differs);
        let at = differing.next()?;
        let follows = self.origin[at].clone() + self.extents[at] == next.origin[at];
        (follows && differing.next().is_none()).then_some(at)
    }
}
