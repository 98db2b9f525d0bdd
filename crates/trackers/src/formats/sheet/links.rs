//! The rows that a Parent or Depends On cell names, by id or by title.

use std::collections::{HashMap, HashSet};

use kanbridge_model::record::CardRecord;
use kanbridge_model::search::name_key;

use super::cell;

/// Among several names in a cell, a title is looked for across this many commas.
const MOST_PIECES: usize = 8;

#[derive(Default)]
pub(super) struct RowNames {
    keys: HashSet<String>,
    /// Keys by title. `None` where rows share a title.
    titled: HashMap<String, Option<String>>,
}

pub(super) fn id(text: &str) -> &str {
    text.trim_start_matches('#')
}

/// The same for a title whether or not it has been split at its commas.
fn title_key(title: &str) -> String {
    name_key(&cell::split(title).join(","))
}

impl RowNames {
    pub(super) fn add(&mut self, card: &CardRecord) {
        self.keys.insert(card.key.clone());
        self.titled
            .entry(title_key(&card.title))
            .and_modify(|key| *key = None)
            .or_insert_with(|| Some(card.key.clone()));
    }

    /// Turns the card's cells into keys. A name that fits no row stays as it is.
    pub(super) fn resolve(&self, card: &mut CardRecord) {
        card.parent = card.parent.take().map(|name| self.find(&name).unwrap_or(name));
        card.blockers = card.blockers.iter().flat_map(|cell| self.find_all(cell)).collect();
    }

    fn find(&self, name: &str) -> Option<String> {
        let titled = |title| self.titled.get(&title_key(title))?.clone();
        self.keys.get(id(name)).cloned().or_else(|| titled(name)).or_else(|| titled(id(name)))
    }

    fn find_all(&self, cell: &str) -> Vec<String> {
        let (pieces, mut keys) = (cell::split(cell), Vec::new());
        if pieces.iter().all(|piece| self.keys.contains(id(piece))) {
            return pieces.iter().map(|piece| id(piece).to_owned()).collect();
        }
        if let Some(key) = self.find(cell) {
            return vec![key];
        }
        let mut rest = &pieces[..];
        while let Some(first) = rest.first() {
            let spanning = |count: usize| Some((self.find(&rest[..count].join(","))?, count));
            let longest = (1..=rest.len().min(MOST_PIECES)).rev().find_map(spanning);
            let (key, count) = longest.unwrap_or_else(|| (first.clone(), 1));
            keys.push(key);
            rest = &rest[count..];
        }
        keys
    }
}
