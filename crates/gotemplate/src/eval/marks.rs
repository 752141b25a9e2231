//! Carries secrecy from value to value. The crate's own comment gives the rules.

use std::cell::RefCell;

use base::{Pos, Result, Secrecy};
use rustc_hash::FxHashMap;

use super::Evaluator;
use super::budget::BYTES_PER_STEP;
use crate::{Data, Map, Span, Str, Value};

#[derive(Default)]
pub(super) struct Marks {
    /// The secrets that the open branches depend on.
    pub steering: Secrecy,
    /// The secrets that have ended a loop.
    pub unbounded: Secrecy,
    /// The simple marks in each joined one, so that joining the same secrets again makes no new mark.
    joined: RefCell<Joined>,
}

#[derive(Default)]
struct Joined {
    pairs: FxHashMap<(Secrecy, Secrecy), Secrecy>,
    parts: FxHashMap<Secrecy, Vec<Secrecy>>,
}

impl Evaluator<'_> {
    #[inline]
    pub fn join(&self, a: Secrecy, b: Secrecy) -> Secrecy {
        match (a, b) {
            (Secrecy::CLEAR, other) | (other, Secrecy::CLEAR) => other,
            _ if a == b => a,
            _ => self.join_secrets(a, b),
        }
    }

    fn join_secrets(&self, a: Secrecy, b: Secrecy) -> Secrecy {
        let Joined { pairs, parts } = &mut *self.marks.joined.borrow_mut();
        *pairs.entry((a, b)).or_insert_with(|| {
            let [mut all, of_b] = [a, b].map(|mark| parts.get(&mark).cloned().unwrap_or_else(|| vec![mark]));
            let in_a = all.len();
            let added: Vec<_> = of_b.iter().filter(|part| !all.contains(part)).collect();
            all.extend(added);
            match all.len() {
                count if count == in_a => a,
                count if count == of_b.len() => b,
                _ => {
                    let joined = self.host.join(a, b);
                    parts.insert(joined, all);
                    joined
                }
            }
        })
    }

    /// Makes all of `value` secret, unless `secrecy` is clear.
    #[inline]
    pub fn mark(&self, value: &mut Value, secrecy: Secrecy) {
        if secrecy.is_secret() {
            value.forget_spans();
            value.secrecy = self.join(value.secrecy, secrecy);
        }
    }

    /// Records that a key of `map` was made from a secret. All that is read from the map is then secret.
    pub fn mark_keys(&self, map: &Map, secrecy: Secrecy) {
        map.set_key_secrecy(self.join(map.key_secrecy(), secrecy));
    }

    /// The mark of a value, without those of the items in it.
    #[inline]
    pub fn surface_secrecy(&self, value: &Value) -> Secrecy {
        match &value.data {
            Data::Map(map) => self.join(value.secrecy, map.key_secrecy()),
            _ => value.secrecy,
        }
    }

    /// Marks an item that was taken out of `holder`.
    #[inline]
    pub fn inherit(&self, item: &mut Value, holder: &Value) {
        self.mark(item, self.surface_secrecy(holder));
    }

    /// All marks in `value`. It fails on a value that is too deep or too large to be walked or printed.
    #[inline]
    pub fn deep_secrecy(&mut self, value: &Value) -> Result<Secrecy> {
        let mut bytes = 0;
        let secrecy = self.walk(value, 0, &mut bytes)?;
        self.spend(bytes / BYTES_PER_STEP).map(|()| secrecy)
    }

    /// `bytes` grows by about the length of the value as text. Collections can be shared, so that can be far more than
    /// the value takes in memory.
    pub(super) fn walk(&self, value: &Value, depth: usize, bytes: &mut usize) -> Result<Secrecy> {
        let mut secrecy = self.surface_secrecy(value);
        let mut visit = |key: &[u8], item: &Value| {
            *bytes += key.len() + BYTES_PER_STEP / 2 + 2 * depth;
            self.reserve(*bytes)?;
            self.check_value_depth(depth + 1)?;
            self.walk(item, depth + 1, bytes).map(|inner| secrecy = self.join(secrecy, inner))
        };
        match &value.data {
            Data::List(list) => list.iter().try_for_each(|item| visit(&[], item))?,
            Data::Map(map) => map.try_for_each(|key, item| visit(key, item))?,
            _ => *bytes += value.bytes().len(),
        }
        Ok(secrecy)
    }

    /// The secret that a branch on `value` would depend on. Whether a value from a file, or text that a template
    /// wrote, is empty does not count.
    #[inline]
    pub fn steering_of(&self, value: &Value) -> Secrecy {
        let is_computed = value.secrecy.is_secret() && value.pos == Pos::NONE && value.spans().is_none();
        if is_computed { value.secrecy } else { Secrecy::CLEAR }
    }

    /// A boolean that tells whether `value` is empty.
    pub fn emptiness(&self, value: &Value, answer: bool) -> Value {
        Value::from(answer).with_origin(Pos::NONE, self.steering_of(value))
    }

    /// Marks a value that was chosen by testing others, whose [`Evaluator::steering_of`] is `steering`.
    pub fn mark_choice(&self, value: &mut Value, steering: Secrecy) {
        if steering.is_secret() {
            self.mark(value, steering);
            value.pos = Pos::NONE;
        }
    }

    /// Lets what follows depend on `secrecy`, and returns the mark to go back to.
    #[inline]
    pub(super) fn steer(&mut self, secrecy: Secrecy) -> Secrecy {
        let inner = self.join(self.marks.steering, secrecy);
        std::mem::replace(&mut self.marks.steering, inner)
    }

    pub(super) fn traced(&self, bytes: &[u8], spans: Vec<Span>) -> Value {
        let join = |all, span: &Span| self.join(self.join(all, span.secrecy), span.steering);
        let secrecy = spans.iter().fold(Secrecy::CLEAR, join);
        Value { data: Data::Str(Str::traced(bytes.into(), spans, secrecy)), pos: Pos::NONE, secrecy }
    }
}
