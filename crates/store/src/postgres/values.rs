//! The store's three kinds of value, to and from PostgreSQL's types.

use std::borrow::Cow;

use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::engine::{Columns, Value};

type Converted<T> = Result<T, Box<dyn std::error::Error + Sync + Send>>;

/// PostgreSQL's text cannot hold NUL, so it is stored as this noncharacter and a `0`, and the noncharacter doubled.
const ESCAPE: char = '\u{ffff}';

pub(super) struct Param(Value<'static>);

impl Param {
    pub(super) fn new(value: &Value<'_>) -> Self {
        Self(match value {
            Value::Null => Value::Null,
            Value::Int(int) => Value::Int(*int),
            Value::Real(real) => Value::Real(*real),
            Value::Text(text) => {
                Value::Text(text.replace(ESCAPE, "\u{ffff}\u{ffff}").replace('\0', "\u{ffff}0").into())
            }
        })
    }
}

/// Declared for each parameter, since the server would take `?1 < 0` to be about 32-bit numbers.
pub(super) fn type_of(value: &Value<'_>) -> Type {
    match value {
        Value::Null => Type::UNKNOWN,
        Value::Int(_) => Type::INT8,
        Value::Real(_) => Type::FLOAT8,
        Value::Text(_) => Type::TEXT,
    }
}

/// The driver logs parameters, and logs never hold a card's content.
impl std::fmt::Debug for Param {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        type_of(&self.0).fmt(out)
    }
}

impl ToSql for Param {
    fn to_sql(&self, wanted: &Type, out: &mut bytes::BytesMut) -> Converted<IsNull> {
        match &self.0 {
            Value::Null => Ok(IsNull::Yes),
            Value::Int(int) => int.to_sql_checked(wanted, out),
            Value::Real(real) => real.to_sql_checked(wanted, out),
            Value::Text(text) => text.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(given: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(match *given {
            Type::INT8 => Self::Int(i64::from_sql(given, raw)?),
            Type::INT4 => Self::Int(i32::from_sql(given, raw)?.into()),
            Type::BOOL => Self::Int(bool::from_sql(given, raw)?.into()),
            Type::FLOAT8 => Self::Real(f64::from_sql(given, raw)?),
            Type::TEXT => Self::Text(unescape(str::from_utf8(raw)?)),
            _ => return Err(format!("it has the type {given}").into()),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Columns for tokio_postgres::Row {
    fn value(&self, column: usize) -> Option<Value<'_>> {
        self.try_get(column).ok()
    }
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains(ESCAPE) {
        return text.into();
    }
    let parts = text.split("\u{ffff}\u{ffff}").map(|part| part.replace("\u{ffff}0", "\0"));
    parts.collect::<Vec<_>>().join("\u{ffff}").into()
}
