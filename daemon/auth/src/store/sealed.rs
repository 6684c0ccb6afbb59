//! Keeps what became of a printed sign-in once it was renewed.
//!
//! A process variable cannot change, and a refresh token often works once only. So the renewed sign-in goes into the
//! state directory, encrypted with a key that is derived from the printed line. Whoever can read it had the line.

use echolot_proto::{Error, Home, Result};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};

use super::files;
use crate::digest::{digest, sha256};
use crate::{SignInRecord, format};

const HEADER: &[u8] = b"echolot sealed 1\n";

/// Reads the latest renewal of `line`. Returns `None` if it was never renewed here, or the file is of no use. The line
/// itself is then the best there is.
pub(crate) fn read(home: &Home, line: &str) -> Option<SignInRecord> {
    let mut bytes = files::read(&files::path(home, &name(line), "sealed")).ok()??;
    let (header, rest) = bytes.split_at_mut_checked(HEADER.len())?;
    let (nonce, sealed) = rest.split_at_mut_checked(NONCE_LEN)?;
    let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
    let plain = key(line).ok()?.open_in_place(nonce, Aad::from(header), sealed).ok()?;
    format::decode(plain).ok()
}

pub(crate) fn write(home: &Home, line: &str, sign_in: &SignInRecord) -> Result<()> {
    let mut sealed = format::encode(sign_in).into_bytes();
    let mut nonce = [0; NONCE_LEN];
    SystemRandom::new().fill(&mut nonce).map_err(Error::internal)?;
    key(line)?
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(HEADER), &mut sealed)
        .map_err(Error::internal)?;
    files::write(&files::path(home, &name(line), "sealed"), &[HEADER, &nonce, &sealed].concat())
}

/// Returns the name of the files that belong to `line`.
pub(crate) fn name(line: &str) -> String {
    digest(&["name of a printed sign-in", line])
}

/// Derives the key for `line`. The line holds random tokens, so a plain hash makes a sound key.
fn key(line: &str) -> Result<LessSafeKey> {
    let key = UnboundKey::new(&CHACHA20_POLY1305, &sha256(&["key of a printed sign-in", line]));
    key.map(LessSafeKey::new).map_err(Error::internal)
}
