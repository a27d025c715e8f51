//! Reads chosen members of a JSON object, in one pass and without copying them.
//!
//! Real peers send the wrong type in any position, so no field's type can fail the parse.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::message::{Raw, string};

/// An object of which some members are read.
pub trait Fields<'a>: Default {
    /// Reads or skips the value of the member `key`.
    fn read<A: MapAccess<'a>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error>;

    /// `None` for text that is not JSON. A value that is no object has no fields.
    #[inline]
    fn from_json(json: &'a str) -> Option<Self> {
        let (mut fields, mut reader) = (Self::default(), serde_json::Deserializer::from_str(json));
        Filling(&mut fields).deserialize(&mut reader).and_then(|()| reader.end()).ok()?;
        Some(fields)
    }
}

/// A member that should be an object. Anything else counts as present, with no fields.
#[derive(Debug, Default)]
pub struct Member<T> {
    pub present: bool,
    pub fields: T,
}

/// A value that is read where it stays. Moving a message's fields up through each level is slow.
pub trait Field<'a> {
    /// Takes the map's next value, in place of any earlier one.
    fn fill<A: MapAccess<'a>>(&mut self, map: &mut A) -> Result<(), A::Error>;
}

impl<'a> Field<'a> for Raw<'a> {
    fn fill<A: MapAccess<'a>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        map.next_value().map(|value| *self = value)
    }
}

impl<'a, T: Fields<'a>> Field<'a> for Member<T> {
    fn fill<A: MapAccess<'a>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        if std::mem::replace(&mut self.present, true) {
            self.fields = T::default();
        }
        map.next_value_seed(Filling(&mut self.fields))
    }
}

/// Declares a struct to read as a [`Member`](crate::fields::Member). A derived `Deserialize` would refuse a key
/// that is set twice; this keeps the last, as the SDKs do.
#[macro_export]
macro_rules! fields {
    ($(#[$doc:meta])* $visibility:vis $name:ident { $($(#[$about:meta])* $key:literal => $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Default)]
        $visibility struct $name<'a> {
            $($(#[$about])* pub $field: $type,)*
        }

        impl<'a> $crate::fields::Fields<'a> for $name<'a> {
            fn read<A: serde::de::MapAccess<'a>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
                match key {
                    $($key => $crate::fields::Field::fill(&mut self.$field, map),)*
                    _ => map.next_value().map(|serde::de::IgnoredAny| ()),
                }
            }
        }
    };
}

/// Reads an object's members into `T`, and skips any other value.
struct Filling<'f, T>(&'f mut T);

impl<'de, T: Fields<'de>> DeserializeSeed<'de> for Filling<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! skip {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de, T: Fields<'de>> Visitor<'de> for Filling<'_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        // As a string, a key with half a surrogate pair would fail the parse.
        while let Some(key) = map.next_key()? {
            self.0.read(&string(Some(key)).unwrap_or_default(), &mut map)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        IgnoredAny.visit_seq(items).map(drop)
    }

    skip!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));
}

#[cfg(test)]
mod tests {
    use super::*;

    fields!(Outer {
        "a" => a: Raw<'a>,
        "inner" => inner: Member<Inner<'a>>,
    });

    fields!(Inner {
        "b" => b: Raw<'a>,
        "c" => c: Raw<'a>,
    });

    fn read(json: &str) -> Option<[Option<&str>; 3]> {
        let Outer { a, inner } = Outer::from_json(json)?;
        Some([a, inner.fields.b, inner.fields.c].map(|raw| raw.map(|it| it.get())))
    }

    #[test]
    fn a_repeated_key_replaces_the_whole_earlier_value() {
        let json = r#"{"a":1,"inner":{"b":2},"a":null,"inner":{"c":3}}"#;
        assert_eq!(read(json), Some([None, None, Some("3")]));
        assert_eq!(read(r#"{"inner":{"b":2},"inner":[]}"#), Some([None; 3]));
    }

    #[test]
    fn keys_are_read_as_json_spells_them() {
        assert_eq!(read(r#"{"\ud83d":0,"\t":0,"\u0061":1}"#), Some([Some("1"), None, None]));
        assert_eq!(read("{\"\t\":0,\"a\":1}"), None);
        assert_eq!(read("{\"\\n\t\":0,\"a\":1}"), None);
        assert_eq!(read(r#"{"a":1} 2"#), None);
    }
}
