//! Inputs and outputs as arrays in memory, under the rules of an archive.

use super::{Array, Coding, Number, Words, arrange, slots};
use indexmap::IndexMap;
use rung_lang::{Cause, Program, Result, Word};
use std::borrow::Cow;

/// One array of a run's input.
pub struct Given<'a> {
    /// The input that it fills. Arrays without a name fill what is left, in order.
    pub name: Option<String>,
    pub shape: Vec<u64>,
    pub numbers: Numbers<'a>,
}

/// In row-major order.
#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    I32(&'a [i32]),
    I64(&'a [i64]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

impl Coding {
    /// The input of so many runs that each take `words`. Unlike in an archive, a name must be that of an input.
    pub fn take_input(
        self,
        given: &[Given],
        program: Option<&Program>,
        words: u64,
        instances: usize,
    ) -> Result<Vec<u32>> {
        let slots = program.map_or_else(Vec::new, |program| slots::of(program, words));
        let mut arrays = Vec::new();
        for (position, Given { name, shape, numbers }) in given.iter().enumerate() {
            if let Some(name) = name {
                check_name(name, &slots)?;
            }
            let cells = self.cells(*numbers).map_err(|why| {
                let which = name.as_ref().map_or_else(|| format!("array {position}"), |name| format!("`{name}`"));
                Cause::Usage.error(format!("cannot read {which}: {why}"))
            })?;
            arrays.push(Array { name: name.clone(), shape: shape.clone(), cells });
        }
        let length: usize = arrays.iter().map(|array| array.cells.len()).sum();
        let is_whole = words.checked_mul(instances as u64) == Some(length as u64);
        if is_whole && arrays.len() == 1 && arrays[0].name.is_none() {
            return Ok(super::joined(arrays));
        }
        arrange::arrange(&arrays, &slots, words, instances)
    }

    /// Numbers that are cells already are not copied.
    fn cells(self, numbers: Numbers<'_>) -> std::result::Result<Cow<'_, [u32]>, String> {
        match numbers {
            Numbers::I32(values) if self.word == Word::I32 => Ok(bytemuck::cast_slice(values).into()),
            Numbers::F32(values) if self.word == Word::F32 => Ok(bytemuck::cast_slice(values).into()),
            Numbers::I32(values) => self.converted(values, |value| Number::Integer(value.into())),
            Numbers::I64(values) => self.converted(values, |value| Number::Integer(value.into())),
            Numbers::F32(values) => self.converted(values, Number::Single),
            Numbers::F64(values) => self.converted(values, Number::Double),
        }
    }

    fn converted<T: Copy>(
        self,
        values: &[T],
        number: impl Fn(T) -> Number,
    ) -> std::result::Result<Cow<'static, [u32]>, String> {
        let mut cells = Vec::with_capacity(values.len());
        for (item, value) in values.iter().enumerate() {
            cells.push(self.cell(number(*value)).map_err(|why| format!("{why} at item {item}"))?);
        }
        Ok(cells.into())
    }
}

fn check_name(name: &str, slots: &[slots::Slot]) -> Result<()> {
    if slots.iter().any(|slot| slot.name.to_lowercase() == name.to_lowercase()) {
        return Ok(());
    }
    let error = Cause::Usage.error(format!("the program has no input `{}`", super::shown(name)));
    let error = error.hint("an array without a name fills what the named ones leave, as a tape that is read in a loop");
    Err(error.suggest(name, slots.iter().map(|slot| slot.name.as_str())))
}

impl Words {
    /// Splits a run's output into the program's views, each in its own shape after any axis of instances. Views of
    /// one name are joined, on one axis.
    pub fn by_name(self, program: Option<&Program>) -> IndexMap<String, Words> {
        let Words { coding, cells, mut shape } = self;
        let words = shape.pop().expect("an output has an axis of words");
        let shaped = |own: &[u64], cells| Words { coding, cells, shape: [&shape, own].concat() };
        let slots = slots::of_output(program, words);
        if let [only] = &slots[..] {
            return IndexMap::from([(only.name.clone(), shaped(&only.shape, cells))]);
        }

        let mut arrays: IndexMap<String, Words> = IndexMap::new();
        let mut lengths = vec![0; slots.len()];
        for slot in &slots {
            let entry = arrays.entry(slot.name.clone());
            let length = &mut lengths[entry.index()];
            *length += slot.words();
            entry
                .and_modify(|array| *array = shaped(&[*length], Vec::new()))
                .or_insert(shaped(&slot.shape, Vec::new()));
        }
        let mut rest = &cells[..];
        while !rest.is_empty() {
            for slot in &slots {
                let (own, later) = rest.split_at(slot.words() as usize);
                arrays[&slot.name].cells.extend_from_slice(own);
                rest = later;
            }
        }
        arrays
    }
}
