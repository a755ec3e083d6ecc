//! Fetches MNIST into the user's cache.

use super::data::{DataFile, verify};
use crate::support::limits::DATA_BYTES;
use crate::support::{files, writing};
use rung_lang::{Cause, Diagnostic, Result};
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use ureq::tls::{RootCerts, TlsConfig};

const MIRRORS: [&str; 2] =
    ["https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"];

/// A mirror has stalled when it takes longer than `PATIENCE` over the next `PART_BYTES`.
const PATIENCE: Duration = Duration::from_secs(12);
const PART_BYTES: u64 = 1 << 14;
/// The longest that one file may take, which also ends the thread of a transfer that has been given up.
const LONGEST_TRANSFER: Duration = Duration::from_secs(600);
const NOT_FOUND: u16 = 404;

/// Gives the unpacked bytes. Only a file that has been verified is kept.
pub fn fetch(file @ (name, _): &DataFile, mirror: Option<&str>, cache: &Path) -> Result<Vec<u8>> {
    let mut failures = Vec::new();
    for mirror in mirror.map_or(MIRRORS.to_vec(), |mirror| vec![mirror]) {
        match fetch_from(mirror, file) {
            Ok(Fetched { served, unpacked }) => {
                writing::create_folder(cache)?;
                let ending = if served == unpacked { "" } else { ".gz" };
                let path = cache.join(format!("{name}{ending}"));
                writing::write_atomically(&path, |out| out.write_all(&served).map_err(writing::write_failure))?;
                return Ok(unpacked);
            }
            Err(error) => failures.push(error.message.clone()),
        }
    }
    let error = Cause::Usage.error(format!("cannot download MNIST: {}", failures.join("; ")));
    Err(error.hint("name another source with `--mirror URL`, or fetch the files yourself and give `--data DIR`"))
}

struct Fetched {
    served: Vec<u8>,
    unpacked: Vec<u8>,
}

/// A mirror may hold a file under its plain name, as a folder on disk may.
fn fetch_from(mirror: &str, file @ (name, _): &DataFile) -> Result<Fetched> {
    let plain_url = format!("{}/{name}", mirror.trim_end_matches('/'));
    let mut url = format!("{plain_url}.gz");
    let mut served = get(&url);
    if matches!(served, Err(Failure::Transfer(ureq::Error::StatusCode(NOT_FOUND)))) {
        url = plain_url;
        served = get(&url);
    }
    let served = served.map_err(|failure| failure.at(&url))?;
    let unpacked = files::read_from(Cursor::new(served.clone()), Path::new(&url), DATA_BYTES)?;
    Ok(Fetched { served, unpacked: verify(unpacked, &url, "MNIST", file)? })
}

enum Failure {
    Stalled,
    Transfer(ureq::Error),
}

impl Failure {
    fn at(self, url: &str) -> Diagnostic {
        let why = match self {
            Failure::Stalled => format!("it stalled, sending under {PART_BYTES} bytes in {} s", PATIENCE.as_secs()),
            Failure::Transfer(error) => error.to_string(),
        };
        Cause::Usage.error(format!("{url}: {why}"))
    }
}

/// The client's own time limits start again at every byte and every redirection, so a trickle would pass them all.
/// The transfer therefore has a thread of its own, and this one watches its progress.
fn get(url: &str) -> std::result::Result<Vec<u8>, Failure> {
    let (progress, parts) = mpsc::channel();
    let url = url.to_owned();
    let transfer = std::thread::spawn(move || transfer(&url, &progress));
    let mut bytes = Vec::new();
    loop {
        match parts.recv_timeout(PATIENCE) {
            Ok(part) => bytes.extend(part),
            Err(RecvTimeoutError::Timeout) => return Err(Failure::Stalled),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    transfer.join().expect("a transfer does not panic").map_err(Failure::Transfer)?;
    Ok(bytes)
}

/// Sends the body on in parts, until it ends or nobody waits for it.
fn transfer(url: &str, parts: &Sender<Vec<u8>>) -> std::result::Result<(), ureq::Error> {
    #[allow(deprecated, reason = "the files are public and checksummed, and the other provider takes minutes to build")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider.into())
        .root_certs(RootCerts::PlatformVerifier)
        .build();
    let settings = ureq::Agent::config_builder().tls_config(tls).timeout_global(Some(LONGEST_TRANSFER)).build();
    let mut response = settings.new_agent().get(url).call()?;
    let mut body = response.body_mut().with_config().limit(DATA_BYTES).reader();
    loop {
        let mut part = Vec::new();
        body.by_ref().take(PART_BYTES).read_to_end(&mut part)?;
        if part.is_empty() || parts.send(part).is_err() {
            return Ok(());
        }
    }
}
