//! The domain around a node, kept up to date while a pass walks a procedure.

use super::Domain;
use super::branches::branches;
use crate::affine::{Derived, Index, Interval, Linear, Test, Var};
use crate::diagnostic::Result;
use crate::limits;
use crate::mesh::Plan;
use crate::program::{Call, Loop, Place, Proc, Root};
use crate::traced::Int;

/// Dimensions are only added on the way in and removed on the way out, so outer ones keep their
/// names.
#[derive(Clone)]
pub struct Nest {
    pub domain: Domain,
    /// Each variable of the procedure being walked, over the domain's dimensions.
    values: Vec<Linear>,
    /// Inside an inlined call, where each of its views starts.
    views: Option<Vec<(Root, Linear)>>,
}

impl Nest {
    /// At the entry of a procedure, with each scalar argument anywhere in the given range.
    pub fn new(proc: &Proc, scalars: impl IntoIterator<Item = Interval>) -> Nest {
        let mut domain = Domain::default();
        let value = |range: Interval| match range.as_point() {
            Some(value) => Linear::of(value),
            None => Linear::var(domain.add_dim(range)),
        };
        let mut values: Vec<Linear> = scalars.into_iter().map(value).collect();
        values.resize(proc.ranges.len(), Linear::default());
        Nest { domain, values, views: None }
    }

    /// For any call that the program might make.
    pub fn of_any_call(proc: &Proc) -> Nest {
        Nest::new(proc, proc.ranges[..proc.scalars.len()].iter().copied())
    }

    /// At the start of a tiled program's plan.
    pub fn of_plan(plan: &Plan) -> Nest {
        Nest { domain: Domain::default(), values: vec![Linear::default(); plan.variables.len()], views: None }
    }

    #[inline]
    pub fn value(&self, index: &Index) -> Result<Linear> {
        index.compose(|var| &self.values[var.index()])
    }

    /// A place's root in the outermost procedure, or a buffer of an inlined one.
    #[inline]
    pub fn root(&self, place: &Place) -> Root {
        match (place.root, &self.views) {
            (Root::Argument(index), Some(views)) => views[index as usize].0,
            (root, _) => root,
        }
    }

    /// A place's offset from its `root`.
    #[inline]
    pub fn offset(&self, place: &Place) -> Result<Linear> {
        match (place.root, &self.views) {
            (Root::Argument(index), Some(views)) => {
                let (_, start) = &views[index as usize];
                self.value(&place.offset)?.plus(start)
            }
            _ => self.value(&place.offset),
        }
    }

    /// Follows a `Let`.
    pub fn define(&mut self, var: Var, derived: &Derived<Int>) -> Result<()> {
        let derived = derived.map(|operand| self.value(operand))?;
        self.values[var.index()] = self.domain.define(derived)?;
        Ok(())
    }

    /// Undoes the dimensions and constraints that `inside` adds.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Nest) -> T) -> T {
        let dims = self.domain.dims.len();
        let constraints = self.domain.constraints.len();
        let result = inside(self);
        self.domain.dims.truncate(dims);
        self.domain.constraints.truncate(constraints);
        result
    }

    /// Walks on in another domain, which must have this one's dimensions first.
    pub fn within<T>(&mut self, domain: Domain, inside: impl FnOnce(&mut Nest) -> T) -> T {
        let outer = std::mem::replace(&mut self.domain, domain);
        let result = inside(self);
        self.domain = outer;
        result
    }

    /// Adds a dimension that counts from 0 up to `trips`, unless that is never positive.
    pub fn add_counter(&mut self, trips: Linear) -> Result<Option<Var>> {
        // This refuses a count that is too large.
        trips.range(|var| self.domain.range(var))?;
        let range = self.domain.close_range(&trips);
        if range.high <= 0 {
            return Ok(None);
        }
        let counter = self.domain.add_dim(Interval::below(range.high));
        if range.count() > 1 {
            self.domain.constraints.push(trips.offset(-1)?.minus(&Linear::var(counter))?);
        }
        Ok(Some(counter))
    }

    /// The same with a dimension that counts from `origin`. Gives the count from 0.
    pub fn add_counter_from(&mut self, trips: Linear, origin: Linear) -> Result<Option<Linear>> {
        if origin.as_constant().is_some() {
            return Ok(self.add_counter(trips)?.map(Linear::var));
        }
        let last = trips.plus(&origin)?.offset(-1)?;
        let low = origin.range(|var| self.domain.range(var))?.low;
        let high = last.range(|var| self.domain.range(var))?.high;
        if high < low {
            return Ok(None);
        }
        let dim = Linear::var(self.domain.add_dim(Interval { low, high }));
        let count = dim.clone().minus(&origin)?;
        self.domain.constraints.extend([count.clone(), last.minus(&dim)?]);
        Ok(Some(count))
    }

    /// Calls `inside` in the body of a loop, unless it plainly never runs.
    pub fn enter_loop(&mut self, repeat: &Loop, inside: impl FnOnce(&mut Nest) -> Result<()>) -> Result<()> {
        self.enter_count(repeat.counter, &repeat.trips, inside)
    }

    /// The same for a loop given by its parts. Its counter is the last dimension inside.
    pub fn enter_count(
        &mut self,
        counter: Var,
        trips: &Index,
        inside: impl FnOnce(&mut Nest) -> Result<()>,
    ) -> Result<()> {
        self.enter_count_from(counter, trips, Linear::default(), inside)
    }

    /// The same with a dimension that counts from `origin`.
    pub fn enter_count_from(
        &mut self,
        counter: Var,
        trips: &Index,
        origin: Linear,
        inside: impl FnOnce(&mut Nest) -> Result<()>,
    ) -> Result<()> {
        self.scoped(|nest| {
            let trips = nest.value(trips)?;
            let Some(count) = nest.add_counter_from(trips, origin)? else { return Ok(()) };
            nest.values[counter.index()] = count;
            inside(nest)
        })
    }

    /// Calls `inside` for each convex case of each arm of an index test.
    pub fn enter_arms<'a, T>(
        &mut self,
        test: &Test,
        arms: [&'a [T]; 2],
        mut inside: impl FnMut(&mut Nest, &'a [T]) -> Result<()>,
    ) -> Result<()> {
        let wanted = arms.map(|arm| !arm.is_empty());
        for (case, holds) in branches(&self.domain, test, wanted, &|index| self.value(index))? {
            self.within(case, |nest| inside(nest, arms[usize::from(!holds)]))?;
        }
        Ok(())
    }

    /// Walks the callee's body as part of the caller.
    pub fn inline(&mut self, call: &Call, callee: &Proc, inside: impl FnOnce(&mut Nest) -> Result<()>) -> Result<()> {
        let scalars = call.scalars.iter().map(|scalar| self.value(scalar));
        let mut values = scalars.collect::<Result<Vec<_>>>()?;
        values.resize(callee.ranges.len(), Linear::default());
        let starts = call.views.iter().map(|view| Ok((self.root(view), self.offset(view)?)));
        let views = starts.collect::<Result<_>>()?;
        let outer_values = std::mem::replace(&mut self.values, values);
        let outer_views = self.views.replace(views);
        let result = limits::deeper(|| self.scoped(inside));
        self.values = outer_values;
        self.views = outer_views;
        result.map_err(|error| error.called_from(call.span))
    }
}
