//! NumPy's archives of arrays, as `savez` and `savez_compressed` write them.

use super::{Array, Coding, Words, npy};
use std::io::{self, Cursor, Read};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Arrays given by position come first, in their order, and then the others as they are stored. NumPy stores those
/// given by keyword first. Unpacked, the arrays may have `most` bytes together.
pub fn read(bytes: &[u8], coding: Coding, most: u64) -> Result<Vec<Array<'static>>, String> {
    let damaged = |error| format!("it is a damaged .npz archive: {error}");
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.has_duplicate_names() {
        return Err("two of its arrays have the same name".into());
    }
    let mut arrays = Vec::new();
    let mut room = most;
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(damaged)?;
        let name = member.name().map_err(damaged)?;
        let name = name.strip_suffix(".npy").unwrap_or(&name).to_owned();
        let in_array = |why: String| format!("in `{}`, {why}", super::shown(&name));

        // The size that the archive declares may be false.
        let mut unpacked = Vec::new();
        member
            .take(room + 1)
            .read_to_end(&mut unpacked)
            .map_err(|error| in_array(format!("it is damaged: {error}")))?;
        let left = room.checked_sub(unpacked.len() as u64);
        room = left.ok_or_else(|| format!("its arrays hold more than {most} bytes"))?;
        if !unpacked.starts_with(npy::MAGIC) {
            return Err(format!("`{}` is not a NumPy array", super::shown(&name)));
        }
        let array = npy::read(&unpacked, coding).map_err(in_array)?;
        arrays.push(Array { name: Some(name), ..array });
    }
    arrays.sort_by_key(|array| position(array).unwrap_or(usize::MAX));
    Ok(arrays)
}

pub fn write<'a>(arrays: impl Iterator<Item = (&'a str, &'a Words)>) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (name, array) in arrays {
        archive.start_file(format!("{name}.npy"), options)?;
        npy::write(&mut archive, &array.cells, &array.shape, array.coding)?;
    }
    Ok(archive.finish()?.into_inner())
}

fn position(array: &Array) -> Option<usize> {
    array.name.as_ref()?.strip_prefix("arr_")?.parse().ok()
}
