//! NumPy's array files.

use super::{Array, Coding, Number};
use bytemuck::NoUninit;
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use rung_lang::Word;
use std::io::{self, Write};

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub fn read(bytes: &[u8], coding: Coding) -> Result<Array<'static>, String> {
    check_header(bytes)?;
    let mut data = bytes;
    let header = NpyHeader::from_reader(&mut data).map_err(|error| error.to_string())?;
    let file = NpyFile::with_header(header, data);
    let shape = file.shape().to_vec();
    let strides = file.strides().to_vec();
    let order = file.order();
    let kind = match file.dtype() {
        DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
        _ => None,
    };
    let cells = match kind {
        _ if holds_cells(&file.dtype(), coding) => verbatim(data, file.len()),
        Some((TypeChar::Float, 4)) => convert(file, coding, Number::Single),
        Some((TypeChar::Float, 8)) => convert(file, coding, Number::Double),
        Some((TypeChar::Bool, _)) => convert(file, coding, integer::<bool>),
        Some((TypeChar::Int, 1)) => convert(file, coding, integer::<i8>),
        Some((TypeChar::Int, 2)) => convert(file, coding, integer::<i16>),
        Some((TypeChar::Int, 4)) => convert(file, coding, integer::<i32>),
        Some((TypeChar::Int, 8)) => convert(file, coding, integer::<i64>),
        Some((TypeChar::Uint, 1)) => convert(file, coding, integer::<u8>),
        Some((TypeChar::Uint, 2)) => convert(file, coding, integer::<u16>),
        Some((TypeChar::Uint, 4)) => convert(file, coding, integer::<u32>),
        Some((TypeChar::Uint, 8)) => convert(file, coding, integer::<u64>),
        _ => Err(format!("its type is {}; save integers, float32 or float64", file.dtype().descr())),
    }?;
    if order == Order::C {
        return Ok(Array { name: None, shape, cells: cells.into() });
    }
    let stored = |position: u64| {
        let digit = |(rest, sum), (length, stride): (&u64, &u64)| (rest / length, sum + rest % length * stride);
        shape.iter().zip(&strides).rev().fold((position, 0), digit).1
    };
    let cells = (0..cells.len() as u64).map(|position| cells[stored(position) as usize]).collect();
    Ok(Array { name: None, shape, cells })
}

/// The library trusts the header: it allocates the length given, multiplies the shape unchecked, and backtracks on
/// nested brackets.
fn check_header(bytes: &[u8]) -> Result<(), String> {
    let start = if bytes.get(6) == Some(&1) { 10 } else { 12 };
    let length = bytes.get(8..start).map(|digits| digits.iter().rfold(0, |sum, digit| sum << 8 | usize::from(*digit)));
    let header = length.and_then(|length| bytes[start..].get(..length)).ok_or("its header is cut short")?;
    let header = String::from_utf8_lossy(header);
    if header.len() > usize::from(u16::MAX) || header.matches(['(', '[', '{']).count() != 2 {
        return Err("its header is not that of a plain array of numbers".into());
    }
    let shape = header.split(['(', ')']).nth(1).unwrap_or_default();
    let mut lengths = shape.split(',').map(str::trim).filter(|length| !length.is_empty());
    let size = lengths.try_fold(1u64, |size, length| size.checked_mul(length.parse::<u64>().ok()?.max(1)));
    size.map(drop).ok_or_else(|| "its shape is not valid".into())
}

/// Whether the items are the word's own bit patterns.
fn holds_cells(dtype: &DType, coding: Coding) -> bool {
    match coding.word {
        Word::F32 => *dtype == f32::default_dtype(),
        Word::I32 => *dtype == i32::default_dtype(),
        Word::I8 => false,
    }
}

fn verbatim(data: &[u8], count: u64) -> Result<Vec<u32>, String> {
    let found = data.len() / size_of::<u32>();
    if (found as u64) < count {
        return Err(format!("it is cut short at item {found}"));
    }
    let (items, _) = data.as_chunks();
    Ok(items[..count as usize].iter().map(|item| u32::from_ne_bytes(*item)).collect())
}

fn integer<T: Into<i128>>(value: T) -> Number {
    Number::Integer(value.into())
}

fn convert<T: Deserialize>(
    file: NpyFile<&[u8]>,
    coding: Coding,
    number: impl Fn(T) -> Number,
) -> Result<Vec<u32>, String> {
    let mut cells = Vec::new();
    for item in file.data().map_err(|error| error.to_string())? {
        let cell = item.map_err(|_| "it is cut short".to_owned()).and_then(|item| coding.cell(number(item)));
        cells.push(cell.map_err(|why| format!("{why} at item {}", cells.len()))?);
    }
    Ok(cells)
}

pub fn write(out: &mut dyn Write, cells: &[u32], shape: &[u64], coding: Coding) -> io::Result<()> {
    match coding.word {
        Word::I8 => write_array(out, shape, &cells.iter().map(|&cell| cell as i8).collect::<Vec<_>>()),
        Word::I32 => write_array::<i32>(out, shape, bytemuck::cast_slice(cells)),
        Word::F32 if coding.raw => write_array(out, shape, cells),
        Word::F32 => write_array::<f32>(out, shape, bytemuck::cast_slice(cells)),
    }
}

/// The library writes only the header, since it would take the items one by one. Its default types are this
/// processor's own.
fn write_array<T: AutoSerialize + NoUninit>(out: &mut dyn Write, shape: &[u64], items: &[T]) -> io::Result<()> {
    if shape.iter().product::<u64>() != items.len() as u64 {
        return Err(io::Error::other(format!("the shape {shape:?} does not hold {} items", items.len())));
    }
    drop(WriteOptions::<T>::new().default_dtype().shape(shape).writer(&mut *out).begin_nd()?);
    out.write_all(bytemuck::cast_slice(items))
}

#[test]
fn a_shape_that_does_not_fit_the_items_is_not_written() {
    let coding = Coding { word: Word::I32, raw: false };
    let mut bytes = Vec::new();
    let error = write(&mut bytes, &[1, 2, 3], &[2, 2], coding).unwrap_err();
    assert_eq!(error.to_string(), "the shape [2, 2] does not hold 3 items");
    assert!(bytes.is_empty());
}
