//! Finds and verifies the four IDX files of MNIST (LeCun, Cortes and Burges), and two of Fashion-MNIST
//! (Xiao, Rasul and Vollgraf).

use super::download;
use crate::support::{files, hash, limits};
use rung_lang::{Cause, Result};
use std::path::{Path, PathBuf};

pub const SIDE: usize = 28;

/// A name, and the SHA-256 of the file once unpacked.
pub type DataFile = (&'static str, &'static str);

/// Images, then labels.
pub const TRAINING: [DataFile; 2] = [
    ("train-images-idx3-ubyte", "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"),
    ("train-labels-idx1-ubyte", "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"),
];
pub const TEST: [DataFile; 2] = [
    ("t10k-images-idx3-ubyte", "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"),
    ("t10k-labels-idx1-ubyte", "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
];

const FASHION: [DataFile; 2] = [
    ("train-images-idx3-ubyte", "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"),
    ("train-labels-idx1-ubyte", "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"),
];
/// Where a system keeps its data, unless `XDG_DATA_DIRS` says otherwise.
const SYSTEM_DATA: &str = "/usr/local/share:/usr/share";

/// Where MNIST comes from.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// Without one, the user's cache.
    pub folder: Option<PathBuf>,
    /// Fetch into the cache any file that the folder lacks.
    pub download: bool,
    /// The address of a folder of gzipped files, in place of the public ones.
    pub mirror: Option<String>,
}

/// Two verified files, so their headers need no reading.
pub struct Split {
    images: Vec<u8>,
    labels: Vec<u8>,
}

impl Split {
    pub fn pixels(&self) -> &[u8] {
        &self.images[16..]
    }

    pub fn labels(&self) -> &[u8] {
        &self.labels[8..]
    }
}

impl Data {
    pub(super) fn split(&self, [images, labels]: &[DataFile; 2]) -> Result<Split> {
        Ok(Split { images: self.read(images)?, labels: self.read(labels)? })
    }

    /// Fashion-MNIST's training images, if they lie beside MNIST or where Debian's package puts them.
    pub(super) fn fashion(&self) -> Result<Option<Split>> {
        let own = self.folder.iter().flat_map(|folder| [folder.join("fashion-mnist"), folder.join("FashionMNIST")]);
        let system = std::env::var_os("XDG_DATA_DIRS").unwrap_or(SYSTEM_DATA.into());
        let installed = std::env::split_paths(&system).map(|folder| folder.join("datasets/fashion-mnist"));
        let [images, labels] = &FASHION;
        for folder in own.chain(installed) {
            let (Some(images_path), Some(labels_path)) = (find(&folder, images.0), find(&folder, labels.0)) else {
                continue;
            };
            let read = |path: &Path, file| {
                read_checked(path, "Fashion-MNIST", file).map_err(|error| error.hint("replace the file, or remove it"))
            };
            return Ok(Some(Split { images: read(&images_path, images)?, labels: read(&labels_path, labels)? }));
        }
        Ok(None)
    }

    fn read(&self, file @ (name, _): &DataFile) -> Result<Vec<u8>> {
        if let Some(path) = self.folder.as_ref().and_then(|folder| find(folder, name)) {
            return read_verified(&path, file);
        }
        let cache = dirs::cache_dir().map(|cache| cache.join("rung").join("mnist"));
        let cached = cache.as_ref().filter(|_| self.download || self.folder.is_none()).and_then(|at| find(at, name));
        match (cached.map(|path| read_verified(&path, file)), cache) {
            (Some(Ok(bytes)), _) => Ok(bytes),
            (_, Some(cache)) if self.download => download::fetch(file, self.mirror.as_deref(), &cache),
            (Some(damaged), _) => damaged,
            (None, _) => {
                let message = match &self.folder {
                    Some(folder) => format!("there is no {name} or {name}.gz in {}", folder.display()),
                    None => "this task needs the MNIST files".to_owned(),
                };
                let hint =
                    "name their folder with `--data DIR` or RUNG_DATA, or add `--download` to fetch them (11 MB)";
                Err(Cause::Usage.error(message).hint(hint))
            }
        }
    }
}

/// In the folder itself, or where torchvision puts it. Some unpackers turn the last `-` but one into a dot.
fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let names = [name.to_owned(), format!("{name}.gz"), name.replace("-idx", ".idx")];
    let folders = ["", "MNIST/raw", "raw", "MNIST", "mnist"].map(|inner| folder.join(inner));
    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|path| path.is_file())
}

fn read_verified(path: &Path, file: &DataFile) -> Result<Vec<u8>> {
    let bytes = read_checked(path, "MNIST", file);
    bytes.map_err(|error| error.hint("replace the file, or leave out `--data` and add `--download`"))
}

fn read_checked(path: &Path, dataset: &str, file: &DataFile) -> Result<Vec<u8>> {
    // A damaged archive is a fault of the request, not of the program judged.
    let bytes = files::read_at_most(path, limits::DATA_BYTES).map_err(|error| Cause::Usage.error(&error.message))?;
    verify(bytes, &path.display().to_string(), dataset, file)
}

pub fn verify(bytes: Vec<u8>, origin: &str, dataset: &str, (name, expected): &DataFile) -> Result<Vec<u8>> {
    match hash::of_bytes(&bytes) {
        found if found == *expected => Ok(bytes),
        found => Err(Cause::Usage.error(format!(
            "{origin} is not {dataset}'s {name}: unpacked, its SHA-256 checksum is {found}, not {expected}"
        ))),
    }
}
