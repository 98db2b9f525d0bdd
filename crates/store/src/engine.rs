//! What the queries need of a database. Only migrations, search, locking and change notices differ between engines.

use std::borrow::Cow;
use std::ops::{ControlFlow, RangeInclusive};
use std::path::Path;

use kanbridge_model::search::Query;
use kanbridge_model::{BoardId, CardId, ChangeId, Code, Error, EventId, Kinds, ListId, Result, TagId, Time};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) trait Engine: Send + Sync {
    fn connect(&self) -> Result<Box<dyn Connection>>;
    fn lock(&self, name: &str) -> Result<Lock>;
    /// Where the store is, without any credential.
    fn describe(&self) -> String;
    /// Whether a query travels over a network.
    fn is_remote(&self) -> bool {
        false
    }
    /// Makes the empty `file` a SQLite store that holds one consistent state. Writers do not wait for it.
    fn copy_to(&self, file: &Path) -> Result<()>;
}

/// Held until dropped.
pub struct Lock {
    pub(crate) _holder: Box<dyn Send>,
}

pub(crate) type Visit<'a> = &'a mut dyn FnMut(Row<'_>) -> Result<ControlFlow<()>>;

/// Parameters are written `?1`, `?2`. A visitor must not run another query.
pub(crate) trait Connection: Send {
    fn begin(&self, write: bool) -> Result<()>;
    fn commit(&self) -> Result<()>;
    /// Rolls back whatever is open. Says whether the connection can be used again.
    fn reset(&self) -> bool;
    /// May return before the statement has run. Its failure then comes from the next query, `settle` or `commit`.
    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<()>;
    /// Waits until every statement so far has run.
    fn settle(&self) -> Result<()>;
    /// Returns soon after any process has committed, and now and then when none has.
    fn await_commit(&self) -> Result<()>;
    fn query(&self, sql: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<()>;
    /// Says that the open transaction will write a great many rows.
    fn expect_bulk(&self) -> Result<()>;
    /// Takes folded text. `None` takes the card out of the index.
    fn index(&self, card: CardId, title_and_description: Option<(&str, &str)>) -> Result<()>;
    /// Matches among `cards`, each with its relevance; higher is better.
    fn search(&self, query: &Query, cards: RangeInclusive<CardId>, visit: Visit<'_>) -> Result<()>;
}

#[derive(Debug, Clone)]
pub(crate) enum Value<'a> {
    Null,
    Int(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

/// `None` is a value that cannot be read.
pub(crate) trait Columns {
    fn value(&self, column: usize) -> Option<Value<'_>>;

    /// An integer or null. Scans read little else, and this form comes back in registers.
    fn integer(&self, column: usize) -> Option<Option<i64>> {
        FromValue::from_value(self.value(column)?)
    }
}

/// Hands out a row's columns from left to right.
pub(crate) struct Row<'a> {
    columns: &'a dyn Columns,
    next: usize,
}

impl<'a> Row<'a> {
    pub(crate) fn new(columns: &'a dyn Columns) -> Self {
        Self { columns, next: 0 }
    }

    #[inline]
    pub(crate) fn take<T: FromValue<'a>>(&mut self) -> Result<T> {
        let column = self.next;
        self.next += 1;
        let value = match T::IS_INTEGER {
            true => self.columns.integer(column).map(|int| int.map_or(Value::Null, Value::Int)),
            false => self.columns.value(column),
        };
        value.and_then(T::from_value).ok_or_else(|| unreadable(column))
    }

    pub(crate) fn word<T>(&mut self, parse: fn(&str) -> Option<T>) -> Result<T> {
        let word: Cow<'_, str> = self.take()?;
        parse(&word).ok_or_else(|| damaged(word))
    }

    /// `NULL` is the default value.
    pub(crate) fn json<T: DeserializeOwned + Default>(&mut self) -> Result<T> {
        self.take::<Option<Cow<'_, str>>>()?.map_or_else(|| Ok(T::default()), |text| from_json(&text))
    }
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(damaged)
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(damaged)
}

#[cold]
fn unreadable(column: usize) -> Error {
    damaged(format!("column {}", column + 1))
}

pub(crate) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(Code::StoreFailed, format!("the store holds a value that cannot be read ({what}); restore a backup"))
}

pub(crate) trait ToValue {
    fn to_value(&self) -> Value<'_>;
}

pub(crate) trait FromValue<'a>: Sized {
    const IS_INTEGER: bool = false;

    fn from_value(value: Value<'a>) -> Option<Self>;
}

macro_rules! params {
    ($($param:expr),* $(,)?) => { &[$($crate::engine::ToValue::to_value(&$param)),*] };
}
pub(crate) use params;

macro_rules! integers {
    ($($name:ty: |$value:ident| $to:expr, |$int:ident| $from:expr;)+) => {$(
        impl ToValue for $name {
            fn to_value(&self) -> Value<'_> {
                let $value = *self;
                Value::Int($to)
            }
        }

        impl FromValue<'_> for $name {
            const IS_INTEGER: bool = true;

            fn from_value(value: Value<'_>) -> Option<Self> {
                if let Value::Int($int) = value { $from } else { None }
            }
        }
    )+};
}

integers! {
    i64: |value| value, |int| Some(int);
    u32: |value| value.into(), |int| int.try_into().ok();
    usize: |value| value.try_into().unwrap_or(i64::MAX), |int| int.try_into().ok();
    bool: |value| value.into(), |int| Some(int != 0);
    Kinds: |value| value.0.into(), |int| int.try_into().ok().map(Kinds);
    Time: |value| value.0, |int| Some(Time(int));
    BoardId: |value| value.0, |int| Some(BoardId(int));
    ListId: |value| value.0, |int| Some(ListId(int));
    TagId: |value| value.0, |int| Some(TagId(int));
    CardId: |value| value.0, |int| Some(CardId(int));
    EventId: |value| value.0, |int| Some(EventId(int));
    ChangeId: |value| value.0, |int| Some(ChangeId(int));
}

impl ToValue for f64 {
    fn to_value(&self) -> Value<'_> {
        Value::Real(*self)
    }
}

impl ToValue for str {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl ToValue for String {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value<'_> {
        (**self).to_value()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<'a> FromValue<'a> for Value<'a> {
    fn from_value(value: Self) -> Option<Self> {
        Some(value)
    }
}

impl FromValue<'_> for f64 {
    fn from_value(value: Value<'_>) -> Option<Self> {
        if let Value::Real(real) = value { Some(real) } else { None }
    }
}

impl<'a> FromValue<'a> for Cow<'a, str> {
    fn from_value(value: Value<'a>) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }
}

impl FromValue<'_> for String {
    fn from_value(value: Value<'_>) -> Option<Self> {
        Cow::from_value(value).map(Cow::into_owned)
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    const IS_INTEGER: bool = T::IS_INTEGER;

    fn from_value(value: Value<'a>) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}
