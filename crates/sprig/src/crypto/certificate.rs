//! Certificates in templates. Charts often make one that they then do not use, so its key is made on first use.

use std::cell::LazyCell;
use std::rc::Rc;
use std::time::Duration;

use base::Result;
use gotemplate::{Evaluator, Object, Value, failure};
use x509_cert::Certificate;
use x509_cert::der::asn1::Ia5String;
use x509_cert::der::{DateTime, Decode, Encode};
use x509_cert::spki::SubjectPublicKeyInfoOwned;
use x509_cert::time::Validity;

use super::SLOW_STEPS;
use super::issue::{Request, issue};
use super::key::{Key, decode_pem, encode_pem};
use crate::encodings::decode_base64;
use crate::random;

pub const TYPE_NAME: &str = "sprig.certificate";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Issuer {
    /// Itself, as an authority.
    Authority,
    Itself,
    Other,
}

struct Pair {
    certificate: Certificate,
    key: Key,
    certificate_pem: String,
    key_pem: String,
}

type Make = Box<dyn FnOnce() -> Option<Pair>>;

#[derive(Clone)]
struct Lazy {
    pair: Rc<LazyCell<Option<Pair>, Make>>,
    /// Whether a template gave the key. Only then can signing with it fail.
    is_given: bool,
}

impl Object for Lazy {
    fn type_name(&self) -> &'static str {
        TYPE_NAME
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let fields =
            |pair: &Pair| vec![("Cert", pair.certificate_pem.as_str().into()), ("Key", pair.key_pem.as_str().into())];
        (**self.pair).as_ref().map(fields).unwrap_or_default()
    }
}

/// The function `buildCustomCert`.
pub fn custom(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let decode = |text: &Value, what: &str| {
        let pem = decode_base64(text.bytes()).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        pem.ok_or_else(|| failure(format!("unable to decode base64 {what}")))
    };
    evaluator.spend(SLOW_STEPS / 10)?;
    let (certificate_pem, key_pem) = (decode(&args[0], "certificate")?, decode(&args[1], "private key")?);
    evaluator.allocate(8 * certificate_pem.len() + key_pem.len())?;
    let certificate = decode_pem(&certificate_pem).and_then(|(_, der)| Certificate::from_der(&der).ok());
    let certificate = certificate.ok_or_else(|| failure("unable to decode certificate"))?;
    let pair = Pair { certificate, key: Key::from_pem(&key_pem)?, certificate_pem, key_pem };
    Ok(Value::object(Lazy { pair: Rc::new(LazyCell::new(Box::new(|| Some(pair)))), is_given: true }))
}

/// The arguments are a name; addresses and host names, but not for an authority; days; the issuer, if it is another;
/// and perhaps a key.
pub fn generate(evaluator: &mut Evaluator, args: &[Value], issuer: Issuer) -> Result<Value> {
    evaluator.spend(SLOW_STEPS)?;
    let (lists, rest) = args[1..].split_at(if issuer == Issuer::Authority { 0 } else { 2 });
    let request = Request {
        common_name: args[0].text().into(),
        addresses: each(lists.first(), "an IP address", |text| text.parse().ok())?,
        host_names: each(lists.get(1), "a DNS name", |text| Ia5String::new(text).ok())?,
        validity: validity(evaluator.host().now()?, rest[0].integer())
            .ok_or_else(|| failure("the number of days is out of range"))?,
        serial: random::bytes(evaluator)?,
        is_authority: issuer == Issuer::Authority,
    };
    let names = request.host_names.iter().map(|name| name.as_bytes().len() + 32).sum::<usize>();
    evaluator.allocate(8 * (request.common_name.len() + names + 32 * request.addresses.len()))?;
    let signer = rest.get(1).and_then(Value::as_object::<Lazy>).cloned();
    let given = rest.last().filter(|last| last.as_str().is_some()).map(|pem| Key::from_pem(&pem.text())).transpose()?;
    let (is_given, signer_is_given) = (given.is_some(), signer.as_ref().is_some_and(|signer| signer.is_given));
    let mut generator = random::generator(evaluator)?;
    let make: Make = Box::new(move || {
        let signer = match &signer {
            Some(signer) => Some((**signer.pair).as_ref().filter(|pair| pair.belongs_together())?),
            None => None,
        };
        let key = given.or_else(|| Key::rsa(&mut generator, 2048))?;
        let certificate = issue(&request, &key, signer.map(|signer| (&signer.certificate, &signer.key)))?;
        let certificate_pem = encode_pem("CERTIFICATE", &certificate.to_der().ok()?)?;
        Some(Pair { certificate, certificate_pem, key_pem: key.to_pem()?, key })
    });
    let pair = Rc::new(LazyCell::new(make));
    if (is_given || signer_is_given) && pair.is_none() {
        return Err(failure(
            "error creating certificate: the signing key is too small, or does not belong to the issuer",
        ));
    }
    Ok(Value::object(Lazy { pair, is_given }))
}

impl Pair {
    fn belongs_together(&self) -> bool {
        let stated = self.certificate.tbs_certificate().subject_public_key_info();
        SubjectPublicKeyInfoOwned::from_key(&self.key)
            .is_ok_and(|own| own.subject_public_key == stated.subject_public_key)
    }
}

fn each<T>(list: Option<&Value>, what: &str, parse: fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let parse_item = |item: &Value| {
        let parsed = item.as_str().and_then(|_| parse(&item.text()));
        parsed.ok_or_else(|| failure(format!("`{}` is not {what}", String::from_utf8_lossy(&crate::to_string(item)))))
    };
    list.and_then(Value::as_list).map_or(Ok(Vec::new()), |list| list.iter().map(parse_item).collect())
}

fn validity(now: Duration, days: i64) -> Option<Validity> {
    let time = |seconds: u64| DateTime::from_unix_duration(Duration::from_secs(seconds)).ok().map(Into::into);
    Some(Validity::new(time(now.as_secs())?, time(now.as_secs().checked_add_signed(days.checked_mul(86_400)?)?)?))
}
