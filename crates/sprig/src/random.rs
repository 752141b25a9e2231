//! Random texts and numbers.

use base::Result;
use base64::Engine;
use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use data_encoding::HEXLOWER;
use gotemplate::{Evaluator, Function, Value, failure};

use crate::{INT, STRING};

pub static FUNCTIONS: &[Function] = &[
    Function::new("randAlphaNum", &[INT], |evaluator, args| text(evaluator, &args[0], u8::is_ascii_alphanumeric)),
    Function::new("randAlpha", &[INT], |evaluator, args| text(evaluator, &args[0], u8::is_ascii_alphabetic)),
    Function::new("randNumeric", &[INT], |evaluator, args| text(evaluator, &args[0], u8::is_ascii_digit)),
    Function::new("randAscii", &[INT], |evaluator, args| text(evaluator, &args[0], |_| true)),
    Function::new("randInt", &[INT, INT], |evaluator, args| {
        let (least, end) = (args[0].integer(), args[1].integer());
        let count = end.checked_sub(least).filter(|count| *count > 0).ok_or_else(|| failure("the range is empty"))?;
        Ok(Value::int(least + below(&mut generator(evaluator)?, count as u64) as i64))
    }),
    Function::new("randBytes", &[INT], |evaluator, args| {
        let count = crate::strings::count(&args[0])?;
        evaluator.reserve(count)?;
        let mut bytes = vec![0; count];
        generator(evaluator)?.fill_bytes(&mut bytes);
        Ok(base64::engine::general_purpose::STANDARD.encode(bytes).into())
    }),
    Function::new("shuffle", &[STRING], |evaluator, args| {
        let (mut characters, mut generator) = (args[0].text().chars().collect::<Vec<_>>(), generator(evaluator)?);
        evaluator.spend(characters.len())?;
        for last in 1..characters.len() {
            characters.swap(last, below(&mut generator, last as u64 + 1) as usize);
        }
        Ok(String::from_iter(characters).into())
    }),
    Function::new("uuidv4", &[], |evaluator, _| {
        let mut bytes: [u8; 16] = bytes(evaluator)?;
        (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
        Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| HEXLOWER.encode(&bytes[part])).join("-").into())
    }),
];

pub fn bytes<const N: usize>(evaluator: &mut Evaluator) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    evaluator.spend(20)?;
    evaluator.host().fill_random(&mut bytes).map(|()| bytes)
}

/// Each call of a function takes one seed from the host, however much it needs. So where two renders share a stream,
/// a longer password in one of them leaves the later values the same.
pub fn generator(evaluator: &mut Evaluator) -> Result<ChaCha20Rng> {
    bytes(evaluator).map(ChaCha20Rng::from_seed)
}

/// Every number below `count` is equally likely.
fn below(generator: &mut ChaCha20Rng, count: u64) -> u64 {
    loop {
        let number = generator.next_u64();
        if number < u64::MAX - u64::MAX % count {
            return number % count;
        }
    }
}

fn text(evaluator: &mut Evaluator, length: &Value, allows: fn(&u8) -> bool) -> Result<Value> {
    let length = crate::strings::count(length).unwrap_or(0);
    evaluator.reserve(length)?;
    evaluator.spend(length)?;
    let (alphabet, mut generator) = ((b' '..=b'~').filter(allows).collect::<Vec<_>>(), generator(evaluator)?);
    Ok((0..length).map(|_| alphabet[below(&mut generator, alphabet.len() as u64) as usize]).collect::<Vec<_>>().into())
}
