//! A workspace's certificates. No error quotes a file, which may hold a key.

use echolot_proto::{Code, Error, Result};
use pkcs8::{EncryptedPrivateKeyInfoRef, LineEnding, SecretDocument};
use reqwest::{Certificate, Identity};

const ENCRYPTED_START: &str = "-----BEGIN ENCRYPTED PRIVATE KEY-----";
const ENCRYPTED_END: &str = "-----END ENCRYPTED PRIVATE KEY-----";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PemFile {
    pub name: String,
    pub text: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ClientCertificate {
    pub certificate: PemFile,
    pub key: PemFile,
    pub passphrase: String,
}

impl PemFile {
    pub(crate) fn certificates(&self) -> Result<Vec<Certificate>> {
        let found = Certificate::from_pem_bundle(self.text.as_bytes()).ok().filter(|all| !all.is_empty());
        found.ok_or_else(|| self.unusable("holds no certificate", "Name a file with BEGIN CERTIFICATE in it."))
    }

    fn unusable(&self, why: &str, hint: &str) -> Error {
        Error::new(Code::InvalidFile, format!("`{}` of [[certificates]] {why}.", self.name)).hint(hint)
    }
}

impl ClientCertificate {
    pub(crate) fn identity(&self) -> Result<Identity> {
        self.certificate.certificates()?;
        // The certificates of a file that has the key too must not come twice.
        let key = self.decrypted_key()?.or_else(|| (self.key != self.certificate).then(|| self.key.text.clone()));
        let both = format!("{}\n{}", self.certificate.text, key.unwrap_or_default());
        Identity::from_pem(both.as_bytes()).map_err(|_| {
            let hint = "Name it in `key`. Convert other forms with `openssl pkcs8 -topk8 -v2 aes256`.";
            self.key.unusable("holds no private key that can be read", hint)
        })
    }

    fn decrypted_key(&self) -> Result<Option<String>> {
        let text = &self.key.text;
        let Some(block) = text.find(ENCRYPTED_START).and_then(|at| text[at..].split_inclusive(ENCRYPTED_END).next())
        else {
            return Ok(None);
        };
        let decrypt = || {
            let (_, sealed) = SecretDocument::from_pem(block).ok()?;
            let key = EncryptedPrivateKeyInfoRef::try_from(sealed.as_bytes()).ok()?.decrypt(&self.passphrase).ok()?;
            Some(key.to_pem("PRIVATE KEY", LineEnding::LF).ok()?.to_string())
        };
        let hint = "Check `passphrase`. Convert a key with an old cipher with `openssl pkcs8 -topk8 -v2 aes256`.";
        decrypt().map(Some).ok_or_else(|| self.key.unusable("cannot be decrypted", hint))
    }
}

#[cfg(test)]
mod tests {
    use pkcs8::PrivateKeyInfoRef;
    use pkcs8::pkcs5::pbes2::Parameters;

    use super::*;

    #[test]
    fn an_encrypted_key_opens_with_its_passphrase_alone() {
        let made = rcgen::generate_simple_self_signed(["client".to_owned()]).unwrap();
        let (der, cipher) =
            (made.signing_key.serialize_der(), Parameters::generate_pbkdf2_sha256_aes256cbc(2_048, &[1; 8], [2; 16]));
        let sealed =
            PrivateKeyInfoRef::try_from(&der[..]).unwrap().encrypt_with_params(cipher.unwrap(), "right").unwrap();
        let key = sealed.to_pem("ENCRYPTED PRIVATE KEY", LineEnding::CRLF).unwrap();
        let file = PemFile { name: "me.pem".into(), text: made.cert.pem() + &key };
        let with = |passphrase: &str| {
            ClientCertificate { certificate: file.clone(), key: file.clone(), passphrase: passphrase.into() }.identity()
        };
        assert!(with("right").is_ok());
        assert!(with("wrong").unwrap_err().message.contains("cannot be decrypted"));
    }
}
