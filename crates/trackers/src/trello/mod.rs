//! Trello: its REST API and its JSON export, which share their shapes.

mod actions;
mod client;
mod export;
mod reads;
pub(crate) mod webhook;
mod wire;
mod writes;

pub(crate) use export::read_export;
use kanbridge_model::guard::Permit;
use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, History, Layout, TagRecord};
use kanbridge_model::{Result, Span, Time, TrackerKind, footer};
pub(crate) use wire::born;

use self::client::Client;
use crate::{Call, CardReport, Depth, Environment, Identity, Request, Target, Tracker, Write};

pub(crate) struct Trello {
    client: Client,
}

impl Trello {
    pub(crate) fn new(environment: Environment<'_>) -> Self {
        Self { client: Client::new(environment) }
    }
}

impl Tracker for Trello {
    fn kind(&self) -> TrackerKind {
        TrackerKind::Trello
    }

    fn variables(&self) -> Vec<(&'static str, bool)> {
        self.client.variables()
    }

    fn read_only_advice(&self) -> Option<&'static str> {
        Some(
            "writes are off, so use a read-only token: \
             https://trello.com/1/authorize?scope=read&expiration=30days&response_type=token&key=YOUR_KEY",
        )
    }

    fn is_configured(&self) -> bool {
        self.client.has_credential()
    }

    fn identity(&self) -> Result<Identity> {
        self.client.identity()
    }

    fn board_key(&self, text: &str) -> Option<String> {
        key_in(text, "b")
    }

    fn card_key(&self, text: &str) -> Option<String> {
        key_in(text, "c")
    }

    fn may_be_key(&self, text: &str) -> bool {
        is_id(text) || is_short_link(text)
    }

    fn born(&self, key: &str) -> Option<Time> {
        born(key)
    }

    fn me(&self, call: Call<'_>) -> Result<TagRecord> {
        reads::me(&self.client, call)
    }

    fn boards(&self, call: Call<'_>) -> Result<Vec<BoardRecord>> {
        reads::boards(&self.client, call)
    }

    fn layout(&self, call: Call<'_>, board: &str) -> Result<Layout> {
        reads::layout(&self.client, call, board)
    }

    fn cards(&self, call: Call<'_>, board: &str, known: Vec<String>, depth: Depth) -> Result<Vec<CardRecord>> {
        reads::cards(&self.client, call, board, known, depth)
    }

    fn history(&self, call: Call<'_>, board: &str, span: Span) -> Result<History> {
        reads::history(&self.client, call, board, span)
    }

    fn card(&self, call: Call<'_>, key: &str) -> Result<CardReport> {
        reads::card(&self.client, call, key)
    }

    fn card_history(&self, call: Call<'_>, key: &str, limit: usize) -> Result<Vec<EventRecord>> {
        reads::card_history(&self.client, call, key, limit)
    }

    fn find_card(&self, call: Call<'_>, board: &str, token: &str) -> Result<Option<String>> {
        let cards = reads::cards(&self.client, call, board, Vec::new(), Depth::Text)?;
        // A copy of the card carries the marker too, and the original is the oldest.
        let marked =
            cards.into_iter().filter(|card| card.description.as_deref().and_then(footer::marker) == Some(token));
        Ok(marked.map(|card| card.key).min())
    }

    fn find_comment(&self, _: Call<'_>, comments: &[EventRecord], token: &str, _: &str) -> Result<Option<String>> {
        let marked = comments.iter().find(|event| event.comment.as_deref().and_then(footer::marker) == Some(token));
        Ok(marked.and_then(|event| event.detail.key.clone()))
    }

    fn preview(&self, target: Target<'_>, write: Write<'_>) -> Result<Vec<Request>> {
        writes::requests(target.board, write)
    }

    fn apply(
        &self,
        permit: &Permit,
        target: Target<'_>,
        write: Write<'_>,
        completed: &mut Vec<String>,
    ) -> Result<Option<String>> {
        writes::send(&self.client, permit, writes::requests(target.board, write)?, completed)
    }
}

fn is_id(text: &str) -> bool {
    text.len() == 24 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_short_link(text: &str) -> bool {
    text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// An id, or the short link in `trello.com/b/…` or `/c/…`. The URL only names the thing; no request goes to it.
fn key_in(text: &str, kind: &str) -> Option<String> {
    let address = text.split_once("://").map_or(text, |(_, address)| address);
    let mut parts = address.split(['/', '?', '#']);
    let on_trello = parts.next().is_some_and(|host| ["trello.com", "www.trello.com"].contains(&&*host.to_lowercase()));
    let key = if on_trello && parts.next() == Some(kind) { parts.next()? } else { text };
    if is_id(key) { Some(key.to_lowercase()) } else { (on_trello && is_short_link(key)).then(|| key.to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trello_s_own_urls_and_ids_name_a_board() {
        assert_eq!(key_in("https://trello.com/b/aBcD1234/launch?x=1", "b").as_deref(), Some("aBcD1234"));
        assert_eq!(key_in("5A1532FE16724FBA28EE4C36", "b").as_deref(), Some("5a1532fe16724fba28ee4c36"));
        for text in
            ["https://trello.com.example/b/aBcD1234", "https://trello.com/c/aBcD1234", "trello.com/b/../x", "aBcD1234"]
        {
            assert_eq!(key_in(text, "b"), None, "{text}");
        }
    }
}
