//! Paths as `file:` URIs. The `url` crate would do it, but takes longer to build than all the server.

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// None for what is no file of this machine, such as an untitled buffer.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let rest = uri.0.strip_prefix("file:")?;
    let path = rest.strip_prefix("//").map_or(rest, |rest| rest.trim_start_matches("localhost"));
    let path = percent_decode_str(path).decode_utf8().ok()?;
    let path = if cfg!(windows) { path.strip_prefix('/')? } else { &path };
    Some(Path::new(path).components().collect::<PathBuf>()).filter(|path| path.is_absolute())
}

pub fn uri_of(path: &Path) -> Uri {
    let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    Uri(format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_file_has_a_path() {
        let path = Path::new("/my work/größe #1 100%.rung");
        assert_eq!(uri_of(path).0, "file:///my%20work/gr%C3%B6%C3%9Fe%20%231%20100%25.rung");
        assert_eq!(path_of(&uri_of(path)).unwrap(), path);
        for local in ["file:/a/b.rung", "file://localhost/a/b.rung", "file:///a/%62.rung"] {
            assert_eq!(path_of(&Uri(local.into())).unwrap(), Path::new("/a/b.rung"));
        }
        for other in ["untitled:Untitled-1", "file://", "file://server/a.rung", "git:/a.rung"] {
            assert_eq!(path_of(&Uri(other.into())), None);
        }
    }
}
