//! JSON as Go's `encoding/json` reads and writes it.

mod read;
mod write;

use gotemplate::{Function, Value};

pub use self::read::decode;
pub use self::write::{Style, encode};
use crate::{ANY, STRING};

const RAW: Function = Function::new("toRawJson", &[ANY], |_, args| encode(&args[0], Style::Raw).map(Value::from));

pub static FUNCTIONS: &[Function] = &[
    Function::new("toJson", &[ANY], |_, args| Ok(encode(&args[0], Style::Compact).unwrap_or_default().into())),
    Function::new("mustToJson", &[ANY], |_, args| encode(&args[0], Style::Compact).map(Value::from)),
    Function::new("toPrettyJson", &[ANY], |_, args| Ok(encode(&args[0], Style::Pretty).unwrap_or_default().into())),
    Function::new("mustToPrettyJson", &[ANY], |_, args| encode(&args[0], Style::Pretty).map(Value::from)),
    RAW,
    RAW.named("mustToRawJson"),
    Function::new("fromJson", &[STRING], |evaluator, args| match decode(evaluator, args[0].bytes()) {
        Err(fault) if fault.code != base::Code::Limit => Ok(Value::NIL),
        result => result,
    }),
    Function::new("mustFromJson", &[STRING], |evaluator, args| decode(evaluator, args[0].bytes())),
];
