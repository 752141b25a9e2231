//! Hashed and derived passwords.

use base::Result;
use gotemplate::{Evaluator, Value, failure};
use hmac::{Hmac, KeyInit, Mac};

use super::SLOW_STEPS;
use crate::random;

pub fn bcrypt(evaluator: &mut Evaluator, password: &[u8]) -> Result<String> {
    if password.len() > 72 {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into());
    }
    evaluator.spend(SLOW_STEPS)?;
    let hash = bcrypt::hash_with_salt(password, 10, random::bytes(evaluator)?).map_err(|_| failure("bcrypt failed"))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA))
}

pub fn htpasswd(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let user = args[0].bytes();
    if user.contains(&b':') {
        return Ok([b"invalid username: ", user].concat().into());
    }
    Ok([user, b":", bcrypt(evaluator, args[1].bytes())?.as_bytes()].concat().into())
}

/// The shapes of each kind of password, as version 3 of the Master Password algorithm fixes them.
fn shapes(kind: &[u8]) -> Option<&'static str> {
    Some(match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn alphabet(class: u8) -> &'static [u8] {
    match class {
        b'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
        b'c' => b"bcdfghjklmnpqrstvwxyz",
        b'v' => b"aeiou",
        b'n' => b"0123456789",
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        b'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}

pub fn derive(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let [kind, password, user, site] = [1, 2, 3, 4].map(|index| args[index].bytes());
    let counter = u64::try_from(args[0].integer()).map_err(|_| failure("the counter is negative"))? as u32;
    let Some(shapes) = shapes(kind) else { return Ok([b"cannot find password template ", kind].concat().into()) };
    evaluator.spend(2 * SLOW_STEPS)?;
    let scoped = |name: &[u8]| [&b"com.lyndir.masterpassword"[..], &(name.len() as u32).to_be_bytes(), name].concat();
    let mut key = [0; 64];
    let derived = scrypt::Params::new(15, 8, 2)
        .ok()
        .and_then(|cost| scrypt::scrypt(password, &scoped(user), &cost, &mut key).ok());
    derived.ok_or_else(|| failure("scrypt failed"))?;
    let mac = Hmac::<sha2::Sha256>::new(&key.into()).chain_update(scoped(site)).chain_update(counter.to_be_bytes());
    let seed = mac.finalize().into_bytes();
    let shapes: Vec<&str> = shapes.split(' ').collect();
    let alphabets = shapes[usize::from(seed[0]) % shapes.len()].bytes().map(alphabet);
    Ok(alphabets
        .zip(&seed[1..])
        .map(|(letters, byte)| letters[usize::from(*byte) % letters.len()])
        .collect::<Vec<_>>()
        .into())
}
