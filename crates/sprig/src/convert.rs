//! Conversions between types, and questions about types. What cannot be converted becomes zero.

use std::borrow::Cow;

use base::Result;
use gotemplate::{Data, Evaluator, Function, List, ListType, Value, fmt, strconv};

use crate::{ANY, ITEM, STRING};

pub static FUNCTIONS: &[Function] = &[
    Function::new("toString", &[ITEM], |evaluator, args| as_string(evaluator, &args[0])),
    Function::new("toStrings", &[ANY], |_, args| Ok(to_strings(&args[0]).into())),
    Function::new("atoi", &[STRING], |_, args| Ok(Value::int(parse_saturating(&args[0].text())))),
    Function::new("int", &[ANY], |_, args| Ok(Value::int(to_int(&args[0])))),
    Function::new("int64", &[ANY], |_, args| Ok(Value::int64(to_int(&args[0])))),
    Function::new("float64", &[ANY], |_, args| Ok(to_float(&args[0]).into())),
    Function::new("toDecimal", &[ANY], |_, args| {
        Ok(Value::int64(i64::from_str_radix(&String::from_utf8_lossy(&fmt::display(&args[0])), 8).unwrap_or(0)))
    }),
    Function::new("typeOf", &[ITEM], |_, args| Ok(args[0].type_name().into())),
    Function::new("kindOf", &[ITEM], |_, args| Ok(args[0].kind().into())),
    Function::new("typeIs", &[STRING, ITEM], |_, args| Ok((args[0].bytes() == args[1].type_name().as_bytes()).into())),
    Function::new("kindIs", &[STRING, ITEM], |_, args| Ok((args[0].bytes() == args[1].kind().as_bytes()).into())),
    Function::new("typeIsLike", &[STRING, ITEM], |_, args| {
        let name = args[1].type_name();
        Ok([name, name.trim_start_matches('*')].contains(&&*args[0].text()).into())
    }),
    Function::new("deepEqual", &[ANY, ANY], |_, args| Ok(gotemplate::deep_equal(&args[0], &args[1]).into())),
];

/// As `toString` gives it. It recurses, so `value` must be an argument that the function reads whole.
pub fn to_string(value: &Value) -> Cow<'_, [u8]> {
    if let Data::Bytes(bytes) = &value.data { Cow::Borrowed(bytes) } else { fmt::display(value) }
}

/// `toString` for an argument that is only carried. The result has its marks.
pub fn as_string(evaluator: &mut Evaluator, value: &Value) -> Result<Value> {
    if value.as_str().is_some() {
        return Ok(value.clone());
    }
    let secrecy = evaluator.deep_secrecy(value)?;
    Ok(Value::from(&*to_string(value)).with_origin(value.pos, secrecy))
}

pub fn to_strings(value: &Value) -> List {
    let items = match crate::lists::items(value) {
        Ok(list) if list.ty().name == ListType::STRINGS.name => return list,
        Ok(list) => list,
        Err(_) => List::new(vec![value.clone()]),
    };
    List::strings(items.iter().filter(|item| !item.is_nil()).map(|item| Value::from(&*to_string(item))))
}

/// A decimal number. Go's parser gives the nearest limit along with its error, and Sprig ignores the error.
pub fn parse_saturating(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

pub fn to_int(value: &Value) -> i64 {
    match &value.data {
        Data::Int(number, _) => *number,
        // As Go does it on amd64.
        Data::Float(number) if number.is_nan() || number.abs() >= 2f64.powi(63) => i64::MIN,
        Data::Float(number) => *number as i64,
        Data::Bool(truth) => i64::from(*truth),
        Data::Str(_) => {
            let text = value.text();
            let whole = Some(&*text)
                .filter(|text| text.ends_with('0'))
                .and_then(|text| text.trim_end_matches('0').strip_suffix('.'));
            strconv::parse_integer(whole.unwrap_or(&text)).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        Data::Object(object) if value.kind() == "int" => object.underlying().map_or(0, |data| to_int(&data.into())),
        _ => 0,
    }
}

pub fn to_float(value: &Value) -> f64 {
    match &value.data {
        Data::Float(number) => *number,
        Data::Int(bits, ty) => ty.widen(*bits) as f64,
        Data::Str(_) => strconv::parse_float(&value.text()).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}
