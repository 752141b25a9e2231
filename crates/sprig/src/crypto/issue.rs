//! Issues a certificate with the fields and extensions that Sprig gives it.

use std::net::IpAddr;

use sha2::Digest;
use x509_cert::builder::profile::BuilderProfile;
use x509_cert::builder::{self, Builder, CertificateBuilder};
use x509_cert::der::asn1::{Any, BitString, Ia5String, OctetString, PrintableStringRef};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{self, Encode, Tag};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{self, KeyUsages};
use x509_cert::name::{Name, RdnSequence};
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::{SubjectPublicKeyInfoOwned, SubjectPublicKeyInfoRef};
use x509_cert::time::Validity;
use x509_cert::{Certificate, TbsCertificate};

use super::key::Key;

pub struct Request {
    pub common_name: String,
    pub host_names: Vec<Ia5String>,
    pub addresses: Vec<IpAddr>,
    pub validity: Validity,
    pub serial: [u8; 16],
    pub is_authority: bool,
}

struct Profile<'a> {
    request: &'a Request,
    subject: Name,
    issuer: Option<&'a TbsCertificate>,
}

/// Without an issuer, the certificate signs itself.
pub fn issue(request: &Request, key: &Key, issuer: Option<(&Certificate, &Key)>) -> Option<Certificate> {
    let profile = Profile {
        request,
        subject: name(&request.common_name).ok()?,
        issuer: issuer.map(|issuer| issuer.0.tbs_certificate()),
    };
    let signer = issuer.map_or(key, |(_, key)| key);
    let (serial, public) = (SerialNumber::new(&request.serial).ok()?, SubjectPublicKeyInfoOwned::from_key(key).ok()?);
    let mut builder = CertificateBuilder::new(profile, serial, request.validity, public).ok()?;
    let signature = signer.sign(&builder.finalize(signer).ok()?)?;
    builder.assemble(BitString::from_bytes(&signature).ok()?, signer).ok()
}

fn name(common_name: &str) -> der::Result<Name> {
    let mut names = RdnSequence::default();
    if !common_name.is_empty() {
        let tag = if PrintableStringRef::new(common_name).is_ok() { Tag::PrintableString } else { Tag::Utf8String };
        let value = Any::new(tag, common_name.as_bytes())?;
        names.push(vec![x509_cert::attr::AttributeTypeAndValue { oid: rfc4519::COMMON_NAME, value }].try_into()?);
    }
    Ok(Name::hazmat_from_rdn_sequence(names))
}

fn extension<T: AssociatedOid + Encode>(critical: bool, value: T) -> der::Result<Extension> {
    Ok(Extension { extn_id: T::OID, critical, extn_value: OctetString::new(value.to_der()?)? })
}

impl BuilderProfile for Profile<'_> {
    fn get_issuer(&self, subject: &Name) -> Name {
        self.issuer.map_or(subject, TbsCertificate::subject).clone()
    }

    fn get_subject(&self) -> Name {
        self.subject.clone()
    }

    fn build_extensions(
        &self,
        key: SubjectPublicKeyInfoRef,
        _: SubjectPublicKeyInfoRef,
        _: &TbsCertificate,
    ) -> builder::Result<Vec<Extension>> {
        let request = self.request;
        let usage = KeyUsages::DigitalSignature | KeyUsages::KeyEncipherment;
        let mut extensions = vec![
            extension(true, pkix::KeyUsage(if request.is_authority { usage | KeyUsages::KeyCertSign } else { usage }))?,
            extension(false, pkix::ExtendedKeyUsage(vec![rfc5280::ID_KP_SERVER_AUTH, rfc5280::ID_KP_CLIENT_AUTH]))?,
            extension(true, pkix::BasicConstraints { ca: request.is_authority, path_len_constraint: None })?,
        ];
        if request.is_authority {
            let digest = sha2::Sha256::digest(key.subject_public_key.raw_bytes());
            extensions.push(extension(false, pkix::SubjectKeyIdentifier(OctetString::new(&digest[..20])?))?);
        }
        if let Some(issuer) = self.issuer.filter(|issuer| *issuer.subject() != self.subject)
            && let Some((_, pkix::SubjectKeyIdentifier(identifier))) = issuer.get_extension()?
        {
            let authority = pkix::AuthorityKeyIdentifier { key_identifier: Some(identifier), ..Default::default() };
            extensions.push(extension(false, authority)?);
        }
        let mut names: Vec<_> = request.host_names.iter().cloned().map(GeneralName::DnsName).collect();
        for address in &request.addresses {
            names.push(GeneralName::IpAddress(match address.to_canonical() {
                IpAddr::V4(address) => OctetString::new(address.octets())?,
                IpAddr::V6(address) => OctetString::new(address.octets())?,
            }));
        }
        if !names.is_empty() {
            extensions.push(extension(self.subject.is_empty(), pkix::SubjectAltName(names))?);
        }
        Ok(extensions)
    }
}
