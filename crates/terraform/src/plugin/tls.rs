//! Mutual TLS: each side makes a certificate for this one launch, and trusts only the other's.

use std::error::Error;
use std::sync::Arc;

use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme};
use tokio_rustls::TlsAcceptor;

/// Gives the acceptor, and the certificate to announce to the client.
pub fn acceptor(client_pem: &str) -> Result<(TlsAcceptor, CertificateDer<'static>), Box<dyn Error>> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let client = OnlyClient {
        certificate: CertificateDer::from_pem_slice(client_pem.as_bytes())?,
        algorithms: provider.signature_verification_algorithms,
    };
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let certificate = own.cert.der().clone();
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(Arc::new(client))
        .with_single_cert(vec![certificate.clone()], key.into())?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok((Arc::new(config).into(), certificate))
}

/// The stock verifier refuses Terraform's certificate, which is its own authority. This one accepts that certificate
/// alone, and still checks that the client holds its key.
#[derive(Debug)]
struct OnlyClient {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for OnlyClient {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        if *presented == self.certificate {
            Ok(ClientCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_announced_client_is_accepted() {
        let new = || rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap().cert.der().clone();
        let algorithms = crypto::aws_lc_rs::default_provider().signature_verification_algorithms;
        let verifier = OnlyClient { certificate: new(), algorithms };
        assert!(verifier.client_auth_mandatory());
        assert!(verifier.verify_client_cert(&verifier.certificate, &[], UnixTime::now()).is_ok());
        assert!(verifier.verify_client_cert(&new(), &[], UnixTime::now()).is_err());
    }
}
