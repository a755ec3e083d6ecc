//! Expressions and indices.

use super::values::{Built, Value};
use super::{Emitter, Nans, Status};
use crate::ir::*;
use inkwell::values::InstructionOpcode::*;
use inkwell::{FloatPredicate, IntPredicate};
use rung_lang::maps::BitMap;
use rung_lang::{Op, Predicate, Word};

const QUIET: i64 = 0x0040_0000;
const DEFAULT_NAN: i64 = 0xffc0_0000;

impl<'c> Emitter<'_, 'c> {
    /// With `first_lane`, the value in lane 0, which is scalar.
    pub(super) fn index(&self, form: &Form, first_lane: bool) -> Built<Value<'c>> {
        let code = self.code;
        let mut sum = None;
        for &(var, factor) in form.terms() {
            let mut term = self.variable(var, first_lane)?;
            if factor != 1 {
                term = code.binary(Mul, term, code.int(64, factor))?;
            }
            sum = Some(sum.map_or(Ok(term), |sum| code.binary(Add, sum, term))?);
        }
        match sum {
            Some(sum) if form.constant == 0 => Ok(sum),
            Some(sum) => code.binary(Add, sum, code.int(64, form.constant)),
            None => Ok(code.int(64, form.constant)),
        }
    }

    fn variable(&self, var: Var, first_lane: bool) -> Built<Value<'c>> {
        let code = self.code;
        let index = |form| self.index(form, first_lane);
        match self.unit.vars.definition(var) {
            Definition::Counter(_) | Definition::Given => Ok(match &self.vector {
                Some(vector) if vector.counter == var && !first_lane => code.steps(64, vector.lanes, 1),
                _ => self.values[&var],
            }),
            Definition::Min(a, b) => code.function("llvm.smin", [index(a)?, index(b)?]),
            Definition::Quotient(a, divisor) => {
                let range = self.unit.vars.bounds(a);
                self.index_quotient(index(a)?, range, *divisor)
            }
            Definition::Product(steps, stride) => code.binary(Mul, index(steps)?, index(stride)?),
            Definition::Map(map, argument, mask, size) => {
                let within = |value| code.binary(And, value, code.int(64, size - 1));
                let argument = within(index(argument)?)?;
                match map {
                    BitMap::Reverse if *size == 1 => Ok(argument),
                    BitMap::Reverse => {
                        let unused = code.int(64, (64 - size.trailing_zeros()).into());
                        code.binary(LShr, code.function("llvm.bitreverse", [argument])?, unused)
                    }
                    BitMap::Gray => {
                        let halved = code.binary(LShr, argument, code.int(64, 1))?;
                        code.binary(Xor, argument, halved)
                    }
                    BitMap::Xor => within(code.binary(Xor, argument, index(mask)?)?),
                }
            }
            Definition::Lookup(array, offset) => {
                // A position may be asked for where its loop does not run, and the index is then
                // out of range.
                let last = code.int(64, self.unit.array(*array).words - 1);
                let offset = code.function("llvm.umin", [index(offset)?, last])?;
                let entry = self.load_at(*array, offset)?;
                code.cast(ZExt, code.as_bits(entry)?, code.int_type(64))
            }
        }
    }

    /// Rounds down. `range` holds the value.
    fn index_quotient(&self, value: Value<'c>, range: Interval, divisor: i64) -> Built<Value<'c>> {
        let code = self.code;
        if range.low >= 0 && range.high.max(divisor) <= i32::MAX.into() {
            let narrow = code.cast(Trunc, value, code.int_type(32))?;
            let quotient = code.binary(UDiv, narrow, code.int(32, divisor))?;
            return code.cast(ZExt, quotient, code.int_type(64));
        }
        // For a negative value, the quotient of the complement is the complement of the floor.
        let sign = code.binary(AShr, value, code.int(64, 63))?;
        let not_negative = code.binary(Xor, value, sign)?;
        let quotient = code.binary(UDiv, not_negative, code.int(64, divisor))?;
        code.binary(Xor, quotient, sign)
    }

    /// The result is a real or its bits, whichever comes naturally.
    pub(super) fn expression(&self, expr: &Expr) -> Built<Value<'c>> {
        let code = self.code;
        let real = self.code.context.f32_type().into();
        match expr {
            Expr::Load(cell) => self.load(cell),
            Expr::Bits(bits) => Ok(code.int(32, (*bits).into())),
            Expr::Raw(form) => {
                let value = self.index(form, false)?;
                self.wrap(code.cast(Trunc, value, code.int_type(32))?)
            }
            Expr::Integer(form) => code.cast(SIToFP, self.index(form, false)?, real),
            Expr::Real(ramp) => self.settle_nan(code.cast(FPTrunc, self.ramp(ramp)?, real)?, &[]),
            Expr::Apply(op, operands) => {
                let values = operands.iter().map(|operand| self.expression(operand));
                self.apply(*op, &values.collect::<Built<Vec<_>>>()?)
            }
        }
    }

    fn ramp(&self, ramp: &Ramp) -> Built<Value<'c>> {
        let double = self.code.context.f64_type();
        match ramp {
            Ramp::Literal(value) => Ok(double.const_float(*value).into()),
            Ramp::Integer(form) => self.code.cast(SIToFP, self.index(form, false)?, double.into()),
            Ramp::Binary(op, a, b) => {
                let a = self.ramp(a)?;
                let b = self.ramp(b)?;
                self.code.binary(real_opcode(*op), a, b)
            }
        }
    }

    fn apply(&self, op: Op, values: &[Value<'c>]) -> Built<Value<'c>> {
        let code = self.code;
        let bits = |at: usize| code.as_bits(values[at]);
        let real = |at: usize| code.as_real(values[at]);
        let truth = |test| code.cast(ZExt, test, code.int_type(32));
        let is_equality = matches!(op, Op::Cmp(Predicate::Eq | Predicate::Ne));
        if is_equality || matches!(op, Op::And | Op::Or | Op::Xor | Op::Not) {
            self.watch_nans(op, values)?;
        }
        match (op, self.unit.word) {
            (Op::Select, _) => {
                let test = code.compare(IntPredicate::NE, bits(0)?, code.int(32, 0))?;
                code.select(test, self.as_cell(values[1])?, self.as_cell(values[2])?)
            }
            (Op::And, _) => code.binary(And, bits(0)?, bits(1)?),
            (Op::Or, _) => code.binary(Or, bits(0)?, bits(1)?),
            (Op::Xor, _) => code.binary(Xor, bits(0)?, bits(1)?),
            (Op::Not, _) => code.binary(Xor, bits(0)?, code.int(32, -1)),
            (Op::Cmp(order), Word::F32) if !is_equality => {
                let holds = self.in_order(order, values[0], values[1])?;
                truth(holds)
            }
            (Op::Cmp(predicate), _) => truth(code.compare(signed(predicate), bits(0)?, bits(1)?)?),
            (Op::Abs, Word::F32) => code.binary(And, bits(0)?, code.int(32, i32::MAX.into())),
            (_, Word::F32) => {
                let result = code.binary(real_opcode(op), real(0)?, real(1)?)?;
                self.settle_nan(result, values)
            }
            (Op::Add, _) => self.wrap(code.binary(Add, values[0], values[1])?),
            (Op::Sub, _) => self.wrap(code.binary(Sub, values[0], values[1])?),
            (Op::Mul, _) => self.wrap(code.binary(Mul, values[0], values[1])?),
            (Op::Div, _) => self.wrap(self.floor_quotient(values[0], values[1])?),
            (Op::Abs, _) => {
                let negated = code.binary(Sub, code.int(32, 0), values[0])?;
                self.wrap(code.function("llvm.smax", [values[0], negated])?)
            }
            _ => unreachable!("{op:?} computes nothing"),
        }
    }

    /// Where NaNs are exact, reals are compared as integers. `ptxas` would make a comparison of
    /// reals and a selection into one minimum or maximum, which has a NaN of its own.
    fn in_order(&self, order: Predicate, a: Value<'c>, b: Value<'c>) -> Built<Value<'c>> {
        use FloatPredicate::*;
        let code = self.code;
        if self.options.nans == Nans::Watched {
            let predicate = [OEQ, UNE, OLT, OLE, OGT, OGE][order as usize];
            return code.compare_reals(predicate, code.as_real(a)?, code.as_real(b)?);
        }
        let rank = |value| {
            let bits = code.as_bits(value)?;
            let negated = code.binary(Sub, code.int(32, i32::MIN.into()), bits)?;
            code.select(code.compare(IntPredicate::SLT, bits, code.int(32, 0))?, negated, bits)
        };
        let unordered = code.binary(Or, self.is_nan(a)?, self.is_nan(b)?)?;
        code.select(unordered, code.int(1, 0), code.compare(signed(order), rank(a)?, rank(b)?)?)
    }

    /// In `f64`, which vector units have, and in which a quotient of 32-bit integers never rounds
    /// across an integer.
    fn floor_quotient(&self, a: Value<'c>, b: Value<'c>) -> Built<Value<'c>> {
        let code = self.code;
        let zero = code.compare(IntPredicate::EQ, b, code.int(32, 0))?;
        self.raise(Status::Stopped, zero)?;
        let double = |value| code.cast(SIToFP, value, code.context.f64_type().into());
        let dividend = double(a)?;
        let divisor = double(code.select(zero, code.int(32, 1), b)?)?;
        let floor = code.function("llvm.floor", [code.binary(FDiv, dividend, divisor)?])?;
        let floor = code.cast(FPToSI, floor, code.int_type(64))?;
        code.cast(Trunc, floor, code.int_type(32))
    }

    fn wrap(&self, value: Value<'c>) -> Built<Value<'c>> {
        let code = self.code;
        if self.unit.word != Word::I8 {
            return Ok(value);
        }
        let byte = code.cast(Trunc, value, code.int_type(8))?;
        code.cast(SExt, byte, code.int_type(32))
    }

    /// Tested on the bits, which the optimiser cannot reason away.
    fn is_nan(&self, value: Value<'c>) -> Built<Value<'c>> {
        let code = self.code;
        let magnitude = code.binary(And, code.as_bits(value)?, code.int(32, i32::MAX.into()))?;
        code.compare(IntPredicate::UGT, magnitude, code.int(32, f32::INFINITY.to_bits().into()))
    }

    /// Gives a NaN the reference's bits, if those are wanted.
    fn settle_nan(&self, result: Value<'c>, operands: &[Value<'c>]) -> Built<Value<'c>> {
        if self.options.nans == Nans::Watched {
            return Ok(result);
        }
        let code = self.code;
        let mut nan = code.int(32, DEFAULT_NAN);
        for &operand in operands.iter().rev() {
            let quieted = code.binary(Or, code.as_bits(operand)?, code.int(32, QUIET))?;
            nan = code.select(self.is_nan(operand)?, quieted, nan)?;
        }
        code.select(self.is_nan(result)?, nan, code.as_bits(result)?)
    }

    /// Notes when the result of `op` depends on the bits of a NaN. Equality does so only between
    /// two of them.
    fn watch_nans(&self, op: Op, values: &[Value<'c>]) -> Built<()> {
        if self.options.nans == Nans::Exact || self.unit.word != Word::F32 {
            return Ok(());
        }
        let first = self.is_nan(values[0])?;
        let last = self.is_nan(values[values.len() - 1])?;
        let join = if matches!(op, Op::Cmp(_)) { And } else { Or };
        self.raise(Status::SawNan, self.code.binary(join, first, last)?)
    }
}

fn signed(predicate: Predicate) -> IntPredicate {
    use IntPredicate::*;
    [EQ, NE, SLT, SLE, SGT, SGE][predicate as usize]
}

fn real_opcode(op: Op) -> inkwell::values::InstructionOpcode {
    match op {
        Op::Add => FAdd,
        Op::Sub => FSub,
        Op::Mul => FMul,
        _ => FDiv,
    }
}
