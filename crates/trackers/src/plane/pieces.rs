//! The pieces in which the service reads a project, one request each.

use std::time::Duration;

use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, Layout};
use kanbridge_model::{Board, Card, Presence, Result, Tag, Time};

use super::Plane;
use super::activity::{self, Present};
use super::names::Id;
use super::projects::Place;
use super::wire::{Comment, Membership};
use crate::{Call, Listing, Part, Piecemeal, Relations};

impl Piecemeal for Plane {
    fn board_record(&self, call: Call<'_>, key: &str) -> Result<BoardRecord> {
        Ok(self.project_keyed(call, key)?.1)
    }

    fn layout_parts(&self, call: Call<'_>, board: &Board, parts: &[Part]) -> Result<Layout> {
        let record = parts.contains(&Part::Board).then(|| self.board_record(call, board.public_id()));
        self.read_layout(call, &self.place(board)?, record.transpose()?.unwrap_or_default(), parts)
    }

    fn listing(&self, call: Call<'_>, board: &Board, since: Option<Time>) -> Result<Listing> {
        self.list_items(call, &self.place(board)?, since)
    }

    fn bare_card(
        &self,
        call: Call<'_>,
        key: &str,
        known: Option<(&Board, &Card)>,
    ) -> Result<(BoardRecord, CardRecord)> {
        let (place, item) = match known {
            Some((board, card)) => self.known_item(call, key, board, card)?,
            None => self.find_item(call, key)?,
        };
        let (key, id) = (self.key_in(&place.workspace, &place.identifier), self.key_in(&place.workspace, &place.id));
        Ok((BoardRecord { key, short_link: Some(id), ..BoardRecord::default() }, self.card_record(call, &place, item)?))
    }

    fn events(&self, call: Call<'_>, board: &Board, card: &Card) -> Result<Vec<EventRecord>> {
        let present = Present {
            key: card.key.as_deref().unwrap_or_default(),
            title: &card.title,
            list: board
                .list(card.list)
                .filter(|_| card.presence == Presence::Here)
                .and_then(|list| list.key.as_deref()),
            tags: card.tags.iter().filter_map(|tag| board.tag(*tag)?.key.clone()).collect(),
        };
        let (place, id) = (self.place(board)?, self.id_of(call, card)?);
        let activities = self.client.all(call, &place.item_path(&id, "activities"), "expand=actor")?;
        Ok(activity::events(activities, &id.to_string(), present))
    }

    fn comments(&self, call: Call<'_>, board: &Board, card: &Card) -> Result<Vec<EventRecord>> {
        let key = card.key.as_deref().unwrap_or_default();
        self.read_comments(call, &self.place(board)?, &self.id_of(call, card)?, key, &card.title)
    }

    fn relations(&self, call: Call<'_>, board: &Board, card: &Card) -> Result<Relations> {
        self.read_relations(call, &self.place(board)?, &self.id_of(call, card)?)
    }

    fn cards_in(&self, call: Call<'_>, board: &Board, group: &Tag) -> Result<Vec<String>> {
        let path = self.place(board)?.group_path(group.kind, &Id::stored(group.key.as_deref())?);
        let rows: Vec<Membership> = self.client.all(call, &path, "fields=id,issue")?;
        Ok(rows.into_iter().filter_map(Membership::item).map(|id| id.to_string()).collect())
    }

    fn spare_request(&self, call: Call<'_>) -> bool {
        self.client.allowance.take(call.background)
    }

    fn time_for(&self, requests: usize, background: bool) -> Duration {
        self.client.allowance.time_for(requests, background)
    }
}

impl Plane {
    /// Oldest first.
    pub(super) fn read_comments(
        &self,
        call: Call<'_>,
        place: &Place,
        id: &Id,
        key: &str,
        title: &str,
    ) -> Result<Vec<EventRecord>> {
        let comments: Vec<Comment> = self.client.all(call, &place.item_path(id, "comments"), "expand=actor")?;
        Ok(comments.into_iter().rev().map(|comment| activity::comment(comment, key, title)).collect())
    }
}
