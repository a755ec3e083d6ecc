//! `on`, and buffers that lie on other tiles.

use super::Elaborator;
use super::value::{Value, View};
use crate::affine::Index;
use crate::diagnostic::{Cause, Result};
use crate::program::{Along, Home, Loop, LoopKind, Node, On};
use crate::syntax::{Block, Mem, Tile};
use crate::traced::Int;

impl<'a> Elaborator<'a> {
    /// The statements of a block that is already open, on a tile if one is given.
    pub(super) fn statements_on(&mut self, tile: Option<&Tile>, block: &'a Block) -> Result<()> {
        if let Some(written) = tile {
            let tile = self.coordinates(written)?;
            self.emit(Node::On(On { tile, number: self.moves, span: written.span }.into()))?;
            self.moves += 1;
        }
        self.statements(block)
    }

    fn coordinates(&mut self, tile: &Tile) -> Result<[Index; 2]> {
        self.first_tiled.get_or_insert(tile.span);
        let [column, row] = &tile.coordinates;
        Ok([self.affine(column)?, self.affine(row)?])
    }

    /// Where a `mem` says that it lies. This puts `lengths` in the order in which they are stored.
    pub(super) fn home(&mut self, mem: &Mem, lengths: &mut Vec<Int>) -> Result<Option<Box<Home>>> {
        let named: Vec<_> = mem.shape.iter().filter_map(|axis| axis.named.as_deref()).collect();
        let Some(written) = &mem.tile else {
            let Some((name, _)) = named.first() else { return Ok(None) };
            let error = Cause::Syntax.error("a named axis picks a tile, but this buffer has no `on`");
            return Err(error.at(name.span).hint("add `on (column, row)`, or give only the axis's size"));
        };
        for (_, start) in &named {
            if !self.static_integer(start)?.equals(0) {
                let error = Cause::Value.error("a named axis starts at 0, as every subscript does");
                return Err(error.at(start.span).hint("add the start in `on`, as in `[i in 0..8] on (100 + i, 1)`"));
            }
        }
        let mut stored: Vec<usize> = (0..lengths.len()).collect();
        stored.sort_by_key(|axis| mem.shape[*axis].named.is_none());
        let mut order = vec![0; stored.len()];
        for (position, axis) in stored.iter().enumerate() {
            order[*axis] = position;
        }
        *lengths = stored.iter().map(|axis| lengths[*axis].clone()).collect();
        let mut share = Int::from(1);
        for length in &lengths[named.len()..] {
            share = share.times(length)?;
        }

        let axes: Vec<_> = lengths[..named.len()].iter().map(|length| (self.fresh_var(), length.clone())).collect();
        let mut tile = Default::default();
        let mut nest = self.collect(|this| {
            for ((name, _), (counter, _)) in named.iter().zip(&axes) {
                this.scope.bind(*name, Value::Index(Index::var(*counter)))?;
            }
            tile = this.coordinates(written)?;
            Ok(())
        })?;
        for ((name, _), (counter, length)) in named.iter().zip(&axes).rev() {
            nest = vec![Node::Loop(Loop {
                counter: *counter,
                trips: Index::of(length.clone()),
                kind: LoopKind::Written((self.scope.name(*name).clone(), Index::var(*counter)).into()),
                is_parallel: true,
                body: nest,
                span: written.span,
            })];
        }
        Ok(Some(Home { axes, nest, tile, share, order }.into()))
    }
}

impl View {
    /// The whole of a buffer as its declaration has it, from the same as it is stored.
    pub fn spread(mut self, home: &Home) -> View {
        for (named_axis, axis) in self.axes[..home.axes.len()].iter_mut().enumerate() {
            axis.along = Some(Along { named_axis, step: 1.into() }.into());
        }
        let axes = home.order.iter().map(|position| self.axes[*position].clone()).collect();
        View { axes, ..self }
    }
}
