//! Fetches MNIST into the user's cache.

use super::data::{DataFile, verify};
use crate::files;
use crate::limits::DATA_BYTES;
use flate2::read::GzDecoder;
use rung_lang::{Cause, Result};
use std::io::Read;
use std::path::Path;
use std::time::Duration;
use ureq::tls::TlsConfig;

const MIRRORS: [&str; 2] =
    ["https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"];

/// Gives the unpacked bytes. Only a file that has been verified is kept.
pub fn fetch(file @ (name, _): &DataFile, mirror: Option<&str>, cache: &Path) -> Result<Vec<u8>> {
    let mut failures = Vec::new();
    for mirror in mirror.map_or(MIRRORS.to_vec(), |mirror| vec![mirror]) {
        let url = format!("{}/{name}.gz", mirror.trim_end_matches('/'));
        let fetched = get(&url).map_err(|error| Cause::Usage.error(format!("{url}: {error}")));
        match fetched.and_then(|(packed, bytes)| Ok((packed, verify(bytes, &url, file)?))) {
            Ok((packed, bytes)) => {
                files::create_folder(cache)?;
                let path = cache.join(format!("{name}.gz"));
                files::write_atomically(&path, |out| out.write_all(&packed).map_err(files::write_failure))?;
                return Ok(bytes);
            }
            Err(error) => failures.push(error.message.clone()),
        }
    }
    let error = Cause::Usage.error(format!("cannot download MNIST: {}", failures.join("; ")));
    Err(error.hint("name another source with `--mirror URL`, or fetch the files yourself and give `--data DIR`"))
}

/// The file packed and unpacked.
fn get(url: &str) -> std::result::Result<(Vec<u8>, Vec<u8>), ureq::Error> {
    #[allow(deprecated, reason = "the files are public and checksummed, and the other provider takes minutes to build")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into());
    let settings = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(20)))
        .timeout_global(Some(Duration::from_secs(600)));
    let mut response = settings.build().new_agent().get(url).call()?;
    let (packed, mut bytes) = (response.body_mut().with_config().limit(DATA_BYTES).read_to_vec()?, Vec::new());
    GzDecoder::new(&packed[..]).take(DATA_BYTES).read_to_end(&mut bytes)?;
    Ok((packed, bytes))
}
