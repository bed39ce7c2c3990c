//! A program's names and values as JSON, with no allocation.

use serde::{Serialize, Serializer};
use std::fmt::{self, Display, Write};
use wavetap_manifest::Mark;
use wavetap_regions::{Annotation, Value};

pub type Line<'a> = Mark<Text<'a>, Values<'a>>;

/// Bytes that are not UTF-8 become replacement characters.
pub struct Text<'a>(pub &'a [u8]);

/// Those with no name or an unknown type are left out.
pub struct Values<'a>(pub &'a [Annotation<'a>]);

struct One<'a>(Value<'a>);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.utf8_chunks().try_for_each(|chunk| {
            f.write_str(chunk.valid())?;
            if chunk.invalid().is_empty() { Ok(()) } else { f.write_char(char::REPLACEMENT_CHARACTER) }
        })
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(self.0.iter().filter_map(Annotation::get).map(|(name, it)| (Text(name.to_bytes()), One(it))))
    }
}

impl Serialize for One<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::None => serializer.serialize_none(),
            Value::Text(text) => Text(text.to_bytes()).serialize(serializer),
            Value::Address(address) => serializer.collect_str(&format_args!("{address:#x}")),
            Value::Signed(number) => serializer.serialize_i64(number),
            Value::Unsigned(number) => serializer.serialize_u64(number),
            Value::Single(number) if number.is_finite() => serializer.serialize_f32(number),
            Value::Double(number) if number.is_finite() => serializer.serialize_f64(number),
            Value::Single(number) => serializer.collect_str(&number),
            Value::Double(number) => serializer.collect_str(&number),
        }
    }
}
