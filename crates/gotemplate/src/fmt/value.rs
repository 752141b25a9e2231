//! Chooses how a verb prints a value of each type.

use super::Printer;
use crate::{Data, IntType, Object, Value};

impl Printer<'_> {
    /// `is_argument` is false within a collection.
    pub(super) fn value(&mut self, value: &Value, verb: char, is_argument: bool) {
        if self.is_full() {
            return;
        }
        let is_printed = match &value.data {
            Data::Missing | Data::Nil if !is_argument => {
                self.push(if self.flags.sharp_v { b"interface {}(nil)" } else { b"<nil>" });
                true
            }
            Data::Missing | Data::Nil => matches!(verb, 'v' | 'T') && self.word("<nil>"),
            _ if verb == 'T' => self.string(value.type_name().as_bytes(), 's'),
            // An address would make the output differ from run to run.
            _ if verb == 'p' || verb == 'w' => false,
            Data::Bytes(bytes) if matches!(verb, 's' | 'q' | 'x' | 'X') => self.string(bytes, verb),
            Data::Bytes(bytes) => {
                let name = if is_argument { "[]byte" } else { "[]uint8" };
                self.sequence(name, "[", bytes.iter(), |printer, byte| {
                    printer.value(&Data::Int((*byte).into(), IntType::Uint8).into(), verb, false);
                })
            }
            Data::List(list) if self.flags.sharp_v && list.is_nil() => self.typed_nil(value),
            Data::Map(map) if self.flags.sharp_v && map.is_nil() => self.typed_nil(value),
            Data::List(list) => {
                self.sequence(list.ty().name, "[", list.iter(), |printer, item| printer.value(item, verb, false))
            }
            Data::Map(map) => {
                self.sequence(map.ty().name, "map[", map.entries().into_iter(), |printer, (key, item)| {
                    printer.value(&Value::string(key), verb, false);
                    printer.push(b":");
                    printer.value(&item, verb, false);
                })
            }
            Data::Object(object) => self.object(&**object, verb),
            scalar => self.scalar(scalar, verb),
        };
        if !is_printed {
            self.start_report(verb);
            self.push(b"(");
            let was_reporting = std::mem::replace(&mut self.is_reporting, true);
            self.typed(value);
            self.is_reporting = was_reporting;
            self.push(b")");
        }
    }

    /// Prints `type=value`, as the reports of mistakes do.
    pub(super) fn typed(&mut self, value: &Value) {
        self.push(value.type_name().as_bytes());
        if !value.is_nil() {
            self.push(b"=");
            self.value(value, 'v', true);
        }
    }

    fn typed_nil(&mut self, value: &Value) -> bool {
        self.push(value.type_name().as_bytes());
        self.push(b"(nil)");
        true
    }

    fn sequence<T>(
        &mut self,
        name: &str,
        open: &str,
        items: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, T),
    ) -> bool {
        let is_go = self.flags.sharp_v;
        self.push(if is_go { name.as_bytes() } else { b"" });
        self.push(if is_go { b"{" } else { open.as_bytes() });
        for (index, item) in items.enumerate() {
            if self.is_full() {
                break;
            }
            if index > 0 {
                self.push(if is_go { b", " } else { b" " });
            }
            print(self, item);
        }
        self.push(if is_go || open == "{" { b"}" } else { b"]" });
        true
    }

    fn object(&mut self, object: &dyn Object, verb: char) -> bool {
        let takes_string = matches!(verb, 'v' | 's' | 'q' | 'x' | 'X') && !self.flags.sharp_v && !self.is_reporting;
        if takes_string && let Some(text) = object.string() {
            return self.string(text.as_bytes(), verb);
        }
        if let Some(scalar) = object.underlying() {
            return self.scalar(&scalar, verb);
        }
        let name = object.type_name();
        self.push(if name.starts_with('*') { b"&" } else { b"" });
        self.sequence(name.trim_start_matches('*'), "{", object.fields().into_iter(), |printer, (name, field)| {
            if printer.flags.plus_v || printer.flags.sharp_v {
                printer.push(name.as_bytes());
                printer.push(b":");
            }
            printer.value(&field, verb, false);
        })
    }
}
