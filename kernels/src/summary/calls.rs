//! The effect of a call: that of the procedure on its views, moved to the caller's cells.

use super::effect::{Effect, Piece};
use super::region::{DEPTH, Kind, Region, axis, kind};
use super::shape::Shape;
use super::value::{Load, Value};
use super::walk::{Found, Frame, regular};
use super::{Invocation, Summaries};
use rung_lang::affine::Form;
use rung_lang::program::{Call, Root};
use rustc_hash::FxHashMap;

/// A view as the caller passes it.
#[derive(PartialEq)]
struct View {
    root: Root,
    offset: Form,
    shape: Shape,
}

/// Where the cells of a view lie among the caller's.
struct Embedding {
    /// Its subscripts follow the axes of the view.
    cell: Load,
    lengths: Vec<i64>,
}

impl Frame<'_> {
    pub fn call(&self, call: &Call, summaries: &mut Summaries) -> Found<Effect> {
        let scalars: Option<Vec<i64>> = call.scalars.iter().map(|scalar| self.form(scalar).fixed()).collect();
        let scalars = regular(scalars)?;
        let mut views = Vec::new();
        for (place, argument) in call.views.iter().zip(&summaries.program.proc(call.callee).arguments) {
            let lengths = argument.axes.iter().map(|axis| axis.length.evaluate(&scalars)).collect();
            let strides = argument.axes.iter().map(|axis| axis.stride.value()).collect();
            let shape = Shape { lengths, strides };
            views.push(View { root: self.root(place.root), offset: self.form(&place.offset), shape });
        }
        let twin = |view| views.iter().position(|other| other == view).expect("it is one of them") as u32;
        let twins = views.iter().map(twin).collect();
        let effect = regular(summaries.of_call(Invocation { callee: call.callee, scalars, twins }))?;
        regular(self.moved(&effect, &views))
    }

    fn moved(&self, effect: &Effect, views: &[View]) -> Option<Effect> {
        let mut embeddings = FxHashMap::default();
        for root in effect.roots() {
            let Root::Argument(at) = root else { return None };
            embeddings.insert(root, self.embedding(&views[at as usize])?);
        }
        for piece in &effect.pieces {
            let written = embeddings[&piece.region.root].region();
            let mut others = embeddings.iter().filter(|(root, _)| **root != piece.region.root);
            if others.any(|(_, other)| other.region().may_meet(&written, &self.ranges)) {
                return None;
            }
        }

        let mut moved = Effect { pieces: Vec::new(), work: effect.work };
        for piece in &effect.pieces {
            let (region, axes) = embeddings[&piece.region.root].image(&piece.region)?;
            let value = piece.value.replace_vars(|var| match kind(var) {
                Kind::Axis(at) => axis(axes[at]).into(),
                _ => var.into(),
            });
            let value =
                value.replace_loads(&mut |load, _| Some(Value::Load(embeddings[&load.root].at(&load.subscripts))))?;
            moved.add(Piece { region, value });
        }
        Some(moved)
    }

    fn embedding(&self, view: &View) -> Option<Embedding> {
        let Shape { lengths, .. } = &view.shape;
        if lengths.len() > DEPTH {
            return None;
        }
        let position = |(at, &length): (usize, &i64)| if length > 1 { axis(at).into() } else { Form::default() };
        let positions: Vec<Form> = lengths.iter().enumerate().map(position).collect();
        let offset = view.shape.offset(&positions) + &view.offset;
        let subscripts = self.shape(view.root)?.subscripts(&offset, lengths, &self.ranges)?;
        Some(Embedding { cell: Load { root: view.root, subscripts }, lengths: lengths.clone() })
    }
}

impl Embedding {
    /// The box around the whole view.
    fn region(&self) -> Region {
        self.cell.region(&self.lengths, &[])
    }

    fn at(&self, position: &[Form]) -> Load {
        let value = |var| if let Kind::Axis(at) = kind(var) { position[at].clone() } else { var.into() };
        let subscripts = self.cell.subscripts.iter().map(|subscript| subscript.replace_vars(value));
        Load { root: self.cell.root, subscripts: subscripts.collect() }
    }

    /// A region of the view as one of the caller's, and which of the caller's axes each of its own
    /// becomes. The view must take consecutive cells along each.
    fn image(&self, region: &Region) -> Option<(Region, Vec<usize>)> {
        let Load { root, subscripts } = self.at(&region.origin);
        let mut image = Region::cell(root, subscripts);
        let mut axes = vec![0; region.extents.len()];
        for (at, &extent) in region.extents.iter().enumerate().filter(|&(_, &extent)| extent > 1) {
            let steps = self.cell.subscripts.iter().map(|subscript| subscript.coefficient(axis(at)));
            let moving: Vec<(usize, i64)> = steps.enumerate().filter(|&(_, step)| step != 0).collect();
            let [(along, 1)] = moving[..] else { return None };
            if image.extents[along] > 1 {
                return None;
            }
            image.extents[along] = extent;
            axes[at] = along;
        }
        Some((image, axes))
    }
}
