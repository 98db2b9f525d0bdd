//! One page of a list of any length, in memory that depends only on the page.
//!
//! A cursor is the sort key of the last row shown, so rows that come or go between pages shift nothing.

use std::collections::BTreeMap;

use kanbridge_model::{Error, Result, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const USUAL_ROWS: usize = 50;
/// Leaves room for the rest of an answer within 20 KB.
const USUAL_BYTES: usize = 15_000;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
pub struct PageArgs {
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub total: usize,
    pub next_cursor: Option<String>,
}

/// Rows come in ascending order of key, and no two have the same.
pub(crate) type Key = [i64; 4];

pub(crate) struct Pager<T> {
    after: Option<Key>,
    limit: usize,
    bytes: usize,
    total: usize,
    /// The first rows after the cursor, and one more to show that there are more.
    rows: BTreeMap<Key, T>,
    last: Key,
}

impl<T> Pager<T> {
    pub(crate) fn new(args: &PageArgs) -> Result<Self> {
        let limit = row_limit(args)?;
        let after = args.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(parse_cursor).transpose()?;
        let bytes = if args.limit.is_some() { usize::MAX } else { USUAL_BYTES };
        Ok(Self { after, limit, bytes, total: 0, rows: BTreeMap::new(), last: [i64::MAX; 4] })
    }

    /// For an answer that needs room for more than its rows. A `limit` that the caller gave still has no cap.
    pub(crate) fn within(self, bytes: usize) -> Self {
        Self { bytes: if self.bytes == USUAL_BYTES { bytes } else { self.bytes }, ..self }
    }

    pub(crate) fn offer(&mut self, key: Key, row: T) {
        self.total += 1;
        if key < self.last && self.after.is_none_or(|after| after < key) {
            self.rows.insert(key, row);
            if self.rows.len() > self.limit + 1 {
                self.rows.pop_last();
                self.last = self.rows.last_key_value().map_or(self.last, |(key, _)| *key);
            }
        }
    }

    /// Returns how many there were.
    pub(crate) fn offer_all(&mut self, rows: impl Iterator<Item = (Key, T)>) -> usize {
        rows.map(|(key, row)| self.offer(key, row)).count()
    }

    pub(crate) fn after(&self) -> Option<Key> {
        self.after
    }

    /// Whether a row with this key or a later one could still be on the page.
    pub(crate) fn has_room_for(&self, key: Key) -> bool {
        key < self.last
    }

    /// For a caller that stopped offering rows once the page was full.
    pub(crate) fn set_total(&mut self, total: usize) {
        self.total = total;
    }

    pub(crate) fn total(&self) -> usize {
        self.total
    }

    /// Only the rows that are shown are passed to `show`.
    pub(crate) fn finish<R: Serialize>(self, mut show: impl FnMut(T) -> Result<R>) -> Result<(Vec<R>, Page)> {
        let (mut shown, mut bytes, mut last, count) = (Vec::new(), 0, None, self.rows.len());
        for (key, row) in self.rows.into_iter().take(self.limit) {
            let row = show(row)?;
            bytes += json_length(&row) + 1;
            if bytes > self.bytes && last.is_some() {
                break;
            }
            shown.push(row);
            last = Some(key);
        }
        let next_cursor = last.filter(|_| shown.len() < count).map(cursor);
        Ok((shown, Page { total: self.total, next_cursor }))
    }
}

pub(crate) fn row_limit(args: &PageArgs) -> Result<usize> {
    match args.limit.unwrap_or(USUAL_ROWS) {
        limit @ 1..=limits::PAGE_ROWS => Ok(limit),
        _ => Err(Error::invalid(format!("limit must be from 1 to {}; follow nextCursor for more", limits::PAGE_ROWS))),
    }
}

pub(crate) fn json_length(value: &impl Serialize) -> usize {
    let mut json = Vec::with_capacity(1000);
    serde_json::to_writer(&mut json, value).map_or(0, |()| json.len())
}

/// As many of `rows` as fit in `bytes`, and always the first.
pub(crate) fn fitting<R: Serialize>(rows: impl Iterator<Item = Result<R>>, bytes: usize) -> Result<Vec<R>> {
    let (mut shown, mut used) = (Vec::new(), 0);
    for row in rows {
        let row = row?;
        used += json_length(&row) + 1;
        if used > bytes && !shown.is_empty() {
            break;
        }
        shown.push(row);
    }
    Ok(shown)
}

/// An integer that sorts as `number` does.
pub(crate) fn ordinal(number: f64) -> i64 {
    let bits = number.to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

pub(crate) fn cursor(key: Key) -> String {
    key.map(|part| format!("{}{:x}", if part < 0 { "-" } else { "" }, part.unsigned_abs())).join("_")
}

pub(crate) fn parse_cursor(cursor: &str) -> Result<Key> {
    let parts: Option<Vec<i64>> = cursor.split('_').take(5).map(|part| i64::from_str_radix(part, 16).ok()).collect();
    parts
        .and_then(|parts| parts.try_into().ok())
        .ok_or_else(|| Error::invalid("cursor must be the nextCursor of the page before; leave it out to start again"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_cover_every_row_once_and_long_rows_make_short_pages() {
        let (mut args, mut seen, mut pages) = (PageArgs::default(), Vec::new(), 0);
        loop {
            let mut pager = Pager::new(&args).unwrap();
            (0..100).map(|n| n * 37 % 100).for_each(|n| pager.offer([n - 50, 0, 0, 0], n));
            let (rows, page) = pager.finish(|n| Ok((n, "x".repeat(1000)))).unwrap();
            assert_eq!(page.total, 100);
            seen.extend(rows.iter().map(|(n, _)| *n));
            (args.cursor, pages) = (page.next_cursor, pages + 1);
            if args.cursor.is_none() {
                break;
            }
        }
        assert_eq!((seen, pages), ((0..100).collect(), 8));
    }
}
