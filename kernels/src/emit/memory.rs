//! Loads and stores. An array that is local to a vector loop holds a whole vector for each of its
//! cells.

use super::values::{Built, Value, lanes, widened};
use super::{Emitter, Nans, Private, Target, Vector};
use crate::ir::*;
use crate::layout::{LINE, SPACED};
use crate::routine::Lookahead;
use inkwell::AddressSpace;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, InstructionOpcode, InstructionValue};
use rung_lang::Word;

/// Where the lanes of one access lie.
enum Address<'c> {
    Same(Value<'c>),
    Consecutive {
        first: Value<'c>,
        mask: Option<Value<'c>>,
    },
    /// A few cells apart, in all lanes.
    Spaced {
        first: Value<'c>,
        stride: u32,
    },
    Scattered(Value<'c>),
}

impl<'c> Emitter<'_, 'c> {
    fn cell_type(&self) -> BasicTypeEnum<'c> {
        let reals = self.unit.word == Word::F32 && self.options.nans == Nans::Watched;
        if reals { self.code.context.f32_type().into() } else { self.code.int_type(32) }
    }

    pub(super) fn as_cell(&self, value: Value<'c>) -> Built<Value<'c>> {
        self.code.cast(InstructionOpcode::BitCast, value, self.cell_type())
    }

    /// Gives a private array its storage, on the stack.
    pub(super) fn allocate(&mut self, array: ArrayId) -> Built<()> {
        let lanes = self.vector.as_ref().map(|vector| vector.lanes);
        let copies = lanes.map_or(1, u32::next_power_of_two);
        let words = self.unit.array(array).words * i64::from(copies);
        let kind = self.code.context.i32_type().array_type(words as u32);
        let address = self.prologue.build_alloca(kind, "")?;
        if lanes.is_some() || words >= LINE {
            aligned(address.as_instruction().expect("it is an instruction"), 4 * LINE as u32);
        }
        let ragged_depth = self.vector.map_or(0, |vector| vector.ragged_depth);
        self.private.insert(array, Private { address: address.into(), lanes, ragged_depth });
        Ok(())
    }

    /// Lets private arrays of different loops share their storage.
    pub(super) fn mark_lives(&self, intrinsic: &str, arrays: &[ArrayId]) -> Built<()> {
        for array in arrays.iter().filter(|&&array| self.unit.array(array).words > 1) {
            if let Some(&Private { address, .. }) = self.private.get(array) {
                let whole = self.code.int(64, -1);
                self.code.intrinsic(intrinsic, &[address.get_type()], &[whole, address])?;
            }
        }
        Ok(())
    }

    fn base(&self, array: ArrayId) -> Value<'c> {
        let at = |region| self.code.advance(region, self.code.int(64, self.layout.offset(array)));
        match self.unit.array(array).space {
            _ if array <= OUTPUT => self.regions[1 + array.0 as usize],
            Space::Global => at(self.regions[0]),
            Space::Private => self.private[&array].address,
            Space::Shared => at(self.shared.expect("only a GPU kernel has shared arrays")),
        }
    }

    fn address(&self, cell: &Cell) -> Built<Address<'c>> {
        let code = self.code;
        let base = self.base(cell.array);
        // With the constant added last, LLVM sees which cells of one row differ.
        let first = |offset: &Form| -> Built<Value<'c>> {
            let row = code.advance(base, self.index(&offset.varying_part(), true)?);
            Ok(code.advance(row, code.int(64, offset.constant)))
        };
        let Some(vector) = &self.vector else { return Ok(Address::Same(first(&cell.offset)?)) };
        let own = self.private.get(&cell.array).and_then(|private| private.lanes);
        let offset = cell.offset.clone() * own.map_or(1, u32::next_power_of_two).into();
        Ok(match (self.unit.vars.stride(&offset, vector.counter), own) {
            (Some(0), None) => Address::Same(first(&offset)?),
            (Some(0), Some(_)) => Address::Consecutive { first: first(&offset)?, mask: None },
            (Some(1), None) => Address::Consecutive { first: first(&offset)?, mask: vector.mask },
            (Some(stride @ 2..=SPACED), None) if vector.mask.is_none() => {
                Address::Spaced { first: first(&offset)?, stride: stride as u32 }
            }
            (Some(stride), _) => {
                let steps = code.steps(64, vector.lanes, stride + i64::from(own.is_some()));
                Address::Scattered(code.advance(first(&offset)?, steps))
            }
            (None, _) => {
                let lane = code.steps(64, vector.lanes, own.is_some().into());
                let cells = self.index(&offset, false)?;
                let offsets = code.binary(InstructionOpcode::Add, cells, lane)?;
                Address::Scattered(code.advance(base, offsets))
            }
        })
    }

    pub(super) fn load(&self, cell: &Cell) -> Built<Value<'c>> {
        let address = match (self.address(cell)?, &self.vector) {
            // Idle lanes read the array's first cell, so that the gather needs no branches.
            (Address::Scattered(all), Some(Vector { mask: Some(mask), lanes, .. })) => {
                let first = self.code.advance(self.base(cell.array), self.code.steps(64, *lanes, 0));
                Address::Scattered(self.code.select(*mask, all, first)?)
            }
            (address, _) => address,
        };
        self.load_from(cell.array, address)
    }

    pub(super) fn load_at(&self, array: ArrayId, offset: Value<'c>) -> Built<Value<'c>> {
        let address = self.code.advance(self.base(array), offset);
        match lanes(offset) {
            Some(_) => self.load_from(array, Address::Scattered(address)),
            None => self.load_from(array, Address::Same(address)),
        }
    }

    fn load_from(&self, array: ArrayId, address: Address<'c>) -> Built<Value<'c>> {
        let kind = widened(self.cell_type(), self.vector.as_ref().map(|vector| vector.lanes));
        let masked = |name, from: Value<'c>, mask| -> Built<Value<'c>> {
            let kind = widened(self.cell_type(), lanes(mask));
            let arguments = [from, self.code.int(32, 4), mask, kind.const_zero()];
            let call = self.code.intrinsic(name, &[kind, from.get_type()], &arguments)?;
            Ok(call.try_as_basic_value().unwrap_basic())
        };
        let value = match address {
            Address::Same(from) => self.code.load(self.cell_type(), from)?,
            Address::Consecutive { first, mask: None } => self.code.load(kind, first)?,
            Address::Consecutive { first, mask: Some(mask) } => masked("llvm.masked.load", first, mask)?,
            Address::Spaced { first, stride } => {
                let span = masked("llvm.masked.load", first, self.spaced_mask(stride))?;
                self.describe(as_instruction(span), array);
                return self.code.shuffle(span, (0..self.lane_count()).map(|lane| lane * stride));
            }
            Address::Scattered(from) => masked("llvm.masked.gather", from, self.all_lanes()?)?,
        };
        self.describe(as_instruction(value), array);
        Ok(value)
    }

    pub(super) fn prefetch(&self, lookahead: &Lookahead) -> Built<()> {
        let code = self.code;
        let first = code.advance(self.base(INPUT), self.index(&lookahead.first, true)?);
        // To read, into the second cache, as data.
        let [purpose, locality, kind] = [0, 2, 1].map(|value| code.int(32, value));
        for line in 0..lookahead.lines {
            let address = code.advance(first, code.int(64, line * LINE));
            code.intrinsic("llvm.prefetch", &[address.get_type()], &[address, purpose, locality, kind])?;
        }
        Ok(())
    }

    pub(super) fn store(&self, cell: &Cell, value: Value<'c>) -> Built<()> {
        let vector_lanes = self.vector.as_ref().map(|vector| vector.lanes);
        let mut value = self.code.splat(self.as_cell(value)?, vector_lanes)?;
        let masked = |name, value: Value<'c>, to: Value<'c>, mask| -> Built<InstructionValue<'c>> {
            let types = [value.get_type(), to.get_type()];
            let call = self.code.intrinsic(name, &types, &[value, to, self.code.int(32, 4), mask]);
            Ok(call?.try_as_basic_value().unwrap_instruction())
        };
        let address = self.address(cell)?;
        if matches!(address, Address::Consecutive { mask: None, .. }) && self.outlives_mask(cell.array) {
            value = self.code.select(self.mask()?, value, self.load(cell)?)?;
        }
        let store = match address {
            Address::Same(to) if lanes(value).is_some() => {
                // The lanes are independent, so only one of them can be active here.
                let zero = self.code.int(32, 0).into_int_value();
                let vector = value.into_vector_value();
                let value = self.code.builder.build_extract_element(vector, zero, "")?;
                self.code.builder.build_store(to.into_pointer_value(), value)?
            }
            Address::Same(to) | Address::Consecutive { first: to, mask: None } => {
                self.code.builder.build_store(to.into_pointer_value(), value)?
            }
            Address::Consecutive { first, mask: Some(mask) } => masked("llvm.masked.store", value, first, mask)?,
            Address::Spaced { first, stride } => {
                let mask = self.spaced_mask(stride);
                let last = self.lane_count() - 1;
                let sources = (0..lanes(mask).unwrap_or(0)).map(|at| last.min(at / stride));
                let span = self.code.shuffle(value, sources)?;
                masked("llvm.masked.store", span, first, mask)?
            }
            Address::Scattered(to) => masked("llvm.masked.scatter", value, to, self.mask()?)?,
        };
        self.describe(store, cell.array);
        Ok(())
    }

    /// Whether a lane that is idle now may read this array later.
    fn outlives_mask(&self, array: ArrayId) -> bool {
        let (Some(vector), Some(private)) = (&self.vector, self.private.get(&array)) else { return false };
        private.ragged_depth < vector.ragged_depth
    }

    fn lane_count(&self) -> u32 {
        self.vector.as_ref().map_or(1, |vector| vector.lanes)
    }

    pub(super) fn mask(&self) -> Built<Value<'c>> {
        self.vector.as_ref().and_then(|vector| vector.mask).map_or_else(|| self.all_lanes(), Ok)
    }

    fn all_lanes(&self) -> Built<Value<'c>> {
        self.code.splat(self.code.int(1, 1), Some(self.lane_count()))
    }

    fn spaced_mask(&self, stride: u32) -> Value<'c> {
        let span = (self.lane_count() - 1) * stride + 1;
        let is_lane = |at: u32| i64::from(at < span && at.is_multiple_of(stride));
        self.code.constants(1, (0..span.next_power_of_two()).map(is_lane))
    }

    /// Tells LLVM that arrays never overlap, by giving each a type of its own.
    fn describe(&self, access: InstructionValue<'c>, array: ArrayId) {
        if access.get_opcode() != InstructionOpcode::Call {
            aligned(access, 4);
        }
        if self.options.optimised && self.unit.array(array).space != Space::Private {
            let context = self.code.context;
            let zero = self.code.int(64, 0).into();
            let root = context.metadata_node(&[context.metadata_string("arrays").into()]);
            let name = context.metadata_string(&format!("array {}", array.0));
            let kind = context.metadata_node(&[name.into(), root.into(), zero]).into();
            let tag = context.metadata_node(&[kind, kind, zero]);
            access.set_metadata(tag, context.get_kind_id("tbaa")).expect("it is a node");
        }
    }
}

impl Target {
    pub(super) fn global_space(self) -> AddressSpace {
        AddressSpace::from(u16::from(self == Target::Ptx))
    }
}

fn as_instruction(load: Value) -> InstructionValue {
    load.as_instruction_value().expect("a load is an instruction")
}

fn aligned(access: InstructionValue, bytes: u32) {
    access.set_alignment(bytes).expect("the instruction touches memory");
}
