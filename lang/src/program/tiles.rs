//! What a tiled program says about tiles. None of it changes a value, so a back end may ignore it.

use super::{Axis, Node, Place, each_node};
use crate::affine::{Derived, Index, Var};
use crate::diagnostic::Result;
use crate::source::Span;
use crate::traced::Int;

/// The column and the row of a tile.
pub type Tile<T = Index> = [T; 2];

#[derive(Clone, Debug)]
pub struct On {
    pub tile: Tile,
    /// Counts the program's `On` nodes from 0.
    pub number: u32,
    pub span: Span,
}

/// Where a buffer lies, if not on the tile that declares it.
///
/// A spread buffer is stored with its named axes outermost, so each tile's share is one run of
/// offsets.
#[derive(Clone, Debug)]
pub struct Home {
    /// The counter and the length of each named axis.
    pub axes: Vec<(Var, Int)>,
    /// One loop for each of those, around the `Let`s and claims that `tile` needs. It is not run.
    pub nest: Vec<Node>,
    /// In the variables of the procedure that declares it, and those of `nest`.
    pub tile: Tile,
    /// Words on each tile.
    pub share: Int,
    /// For each axis as written, its position in `Buffer::shape`.
    pub order: Vec<usize>,
}

/// How far a place has moved along the named axes of a spread buffer.
#[derive(Clone, Debug, Default)]
pub struct Across {
    /// Along each named axis. Those not listed have not moved.
    pub steps: Vec<Index>,
    /// The part of the place's offset that those steps make. The rest lies within a share.
    pub offset: Index,
}

/// Says that an axis of a view runs along a named axis.
#[derive(Clone, Debug)]
pub struct Along {
    pub named_axis: usize,
    pub step: Int,
}

impl Home {
    /// The variables that `tile` needs besides the counters, in order.
    pub fn definitions(&self) -> Vec<(Var, &Derived<Int>)> {
        let mut definitions = Vec::new();
        each_node(&self.nest, &mut |node| {
            if let Node::Let { var, value, .. } = node {
                definitions.push((*var, &**value));
            }
        });
        definitions
    }
}

impl Axis {
    /// Every `step`th cell of this axis.
    pub fn stepped(&self, length: Index, step: &Int) -> Result<Axis> {
        let mut along = self.along.clone();
        if let Some(along) = &mut along {
            along.step = along.step.times(step)?;
        }
        Ok(Axis { length, stride: self.stride.times(step)?, along })
    }
}

impl Place {
    /// Moves so many cells along an axis.
    pub fn advance(&mut self, cells: &Index, axis: &Axis) -> Result<()> {
        self.offset.add_scaled(cells, &axis.stride)?;
        let Some(along) = &axis.along else { return Ok(()) };
        let across = self.across.get_or_insert_default();
        across.offset.add_scaled(cells, &axis.stride)?;
        if across.steps.len() <= along.named_axis {
            across.steps.resize(along.named_axis + 1, Index::default());
        }
        across.steps[along.named_axis].add_scaled(cells, &along.step)
    }

    /// The part of its offset that lies within one tile.
    pub fn offset_in_tile(&self) -> Result<Index> {
        match &self.across {
            Some(across) => self.offset.clone().minus(&across.offset),
            None => Ok(self.offset.clone()),
        }
    }
}
