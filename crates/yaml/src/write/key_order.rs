//! The order in which kustomize prints keys.

use std::cmp::Ordering;

use ecow::EcoVec;

use crate::Entry;

pub fn sort_as_printed(entries: &mut EcoVec<Entry>) {
    let mut order: Vec<&Entry> = entries.iter().collect();
    sort(&mut order, &|a, b| compare(a.key.text(), b.key.text()).is_lt());
    *entries = order.into_iter().cloned().collect();
}

/// Compares at the first differing character: letters come last, and runs of digits go by their value.
///
/// This is not a total order (`a12 < a22 < a2a < a12`), so the standard library's sorts may panic on it.
#[inline]
pub fn compare(a: &str, b: &str) -> Ordering {
    let (left, right) = (a.as_bytes(), b.as_bytes());
    let shared = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    match (left.get(shared), right.get(shared)) {
        (Some(left), Some(right)) if left.is_ascii_alphabetic() && right.is_ascii_alphabetic() => left.cmp(right),
        (Some(_), Some(_)) => compare_from(a, b, a.floor_char_boundary(shared)),
        _ => a.len().cmp(&b.len()),
    }
}

/// True only if [`compare`] puts `a` first and so does the order of bytes. A chain of such keys repeats none.
#[inline(always)]
pub fn evidently_precedes(a: &str, b: &str) -> bool {
    match a.bytes().zip(b.bytes()).find(|(left, right)| left != right) {
        Some((left, right)) => left < right && left.is_ascii_alphabetic() && right.is_ascii_alphabetic(),
        None => a.len() < b.len(),
    }
}

fn compare_from(a: &str, b: &str, at: usize) -> Ordering {
    let (shared, left, right) = (&a[..at], &a[at..], &b[at..]);
    let starts_with_letter = |text: &str| text.starts_with(|first: char| first.is_alphabetic() && !first.is_numeric());
    match (starts_with_letter(left), starts_with_letter(right)) {
        (true, true) => left.cmp(right),
        (false, false) => {
            // Zeros count once the number has begun.
            let has_begun = (left.starts_with('0') || right.starts_with('0'))
                && shared.bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
            let value_and_length = |text: &str| {
                text.bytes().take_while(u8::is_ascii_digit).fold((i64::from(has_begun), 0), |(value, length), digit| {
                    (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), length + 1)
                })
            };
            value_and_length(left).cmp(&value_and_length(right)).then(left.cmp(right))
        }
        (left, right) => left.cmp(&right),
    }
}

/// A stable sort that accepts any comparison.
#[inline]
pub fn sort<T: Copy>(items: &mut [T], is_less: &impl Fn(T, T) -> bool) {
    if items.len() > 16 {
        return merge_sort(items, is_less);
    }
    for next in 1..items.len() {
        let item = items[next];
        let mut place = next;
        while place > 0 && is_less(item, items[place - 1]) {
            items[place] = items[place - 1];
            place -= 1;
        }
        items[place] = item;
    }
}

fn merge_sort<T: Copy>(items: &mut [T], is_less: &impl Fn(T, T) -> bool) {
    let middle = items.len() / 2;
    sort(&mut items[..middle], is_less);
    sort(&mut items[middle..], is_less);
    if !is_less(items[middle], items[middle - 1]) {
        return;
    }
    let first_half = items[..middle].to_vec();
    let (mut place, mut right) = (0, middle);
    for item in first_half {
        while right < items.len() && is_less(items[right], item) {
            items[place] = items[right];
            (place, right) = (place + 1, right + 1);
        }
        items[place] = item;
        place += 1;
    }
}
