//! A stable sort whose code every type shares. Each use of the standard one adds 4 KB to a WebAssembly module.

use std::cmp::Ordering;

/// `slice::sort_by`, for a list that is short or seldom sorted.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (first, second) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(first, second);
    }
}

/// The pairs of indexes to swap, one after another.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    if (1..count).all(|index| compare(index - 1, index).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::new();
    for start in 0..count {
        let mut place = start;
        while sources[place] != start {
            swaps.push((place, sources[place]));
            place = std::mem::replace(&mut sources[place], place);
        }
        sources[place] = place;
    }
    swaps
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_gives_the_order_of_the_standard_sort() {
        for count in 0..50 {
            let mut items: Vec<(usize, usize)> = (0..count).map(|index| (index * index * 7 % 11, index)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by(&mut items, |a, b| a.0.cmp(&b.0));
            assert_eq!(items, expected);
        }
    }
}
