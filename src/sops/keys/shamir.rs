//! Shares of a data key for key groups. A share is a polynomial's value for each byte of the key, and then its x.

use base::Result;
use vsss_rs::Gf256;
use zeroize::Zeroizing;

use crate::sops::envelope::{Secret, random_secret};

pub fn split(secret: &[u8], count: u8, threshold: usize) -> Result<Vec<Secret>> {
    let coefficients = random_secret(secret.len() * (threshold - 1))?;
    let share_at = |x: u8| {
        let values = secret.iter().zip(coefficients.chunks(threshold - 1)).map(|(byte, higher)| {
            higher.iter().chain([byte]).fold(Gf256(0), |sum, &coefficient| sum * Gf256(x) + Gf256(coefficient)).0
        });
        Zeroizing::new(values.chain([x]).collect())
    };
    Ok((1..=count).map(share_at).collect())
}

/// `None` unless the shares have one length and different x.
pub fn combine(shares: &[Secret]) -> Option<Secret> {
    let points: Vec<(&u8, &[u8])> = shares.iter().map(|share| share.split_last()).collect::<Option<_>>()?;
    let mut secret = Zeroizing::new(vec![0; points.first()?.1.len()]);
    for (index, &(&x, values)) in points.iter().enumerate() {
        let others = points.iter().enumerate().filter(|(other, _)| *other != index).map(|(_, point)| *point.0);
        if values.len() != secret.len() || others.clone().any(|other| other == x) {
            return None;
        }
        let weight: Gf256 = others.map(|other| Gf256(other) / (Gf256(other) - Gf256(x))).product();
        for (byte, &value) in secret.iter_mut().zip(values) {
            *byte = (Gf256(*byte) + weight * Gf256(value)).0;
        }
    }
    Some(secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_three_of_five_shares_give_the_secret_and_two_do_not() {
        let secret: Vec<u8> = (100..132).collect();
        let shares = split(&secret, 5, 3).unwrap();
        let from = |chosen: &[usize]| combine(&chosen.iter().map(|&i| shares[i].clone()).collect::<Vec<_>>());

        for chosen in [[0, 1, 2], [4, 2, 0], [1, 3, 4]] {
            assert_eq!(*from(&chosen).unwrap(), secret);
        }
        assert_ne!(*from(&[0, 1]).unwrap(), secret);
        assert!(from(&[0, 1, 1]).is_none());
    }
}
