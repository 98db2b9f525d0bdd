//! How cards and events are shown. A field that is not set is left out, since every byte costs an agent.

use std::borrow::Cow;

use kanbridge_model::{Board, Card, CardId, Priority, Result, Standing, TagKind, Time, When, clip};
use kanbridge_store::Tx;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::Service;

/// Lists show this much of a name; `get_task` shows all of it.
const NAME_CHARS: usize = 300;

pub(crate) fn short(name: &str) -> String {
    clip(name, NAME_CHARS).into_owned()
}

/// Written without a fraction when it has none.
#[derive(Debug, Default, Clone, Copy, PartialEq, JsonSchema)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 && self.0.abs() < 9e15 {
            out.serialize_i64(self.0 as i64)
        } else {
            out.serialize_f64(self.0)
        }
    }
}

impl Number {
    /// A sum of points, without the noise of binary fractions.
    pub(crate) fn total(sum: f64) -> Self {
        // An empty sum is negative zero, and adding zero makes it plain.
        Self((sum * 1e6).round() / 1e6 + 0.0)
    }
}

#[skip_serializing_none]
#[derive(Debug, Default, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardView {
    /// A card that a dry run would create has no id, URL or version.
    pub id: Option<String>,
    pub title: String,
    pub status: String,
    pub url: Option<String>,
    pub version: Option<i64>,
    /// Only where an answer spans boards.
    pub board: Option<String>,
    pub story_points: Option<Number>,
    pub priority: Option<Priority>,
    pub color: Option<String>,
    pub start_date: Option<When>,
    pub due_date: Option<When>,
    pub completed: Option<bool>,
    pub closed_at: Option<Time>,
    pub archived: Option<bool>,
    pub parent_id: Option<String>,
    pub labels: Option<Vec<String>>,
    pub assignees: Option<Vec<String>>,
    pub groups: Option<Vec<String>>,
    pub blocked_by: Option<Vec<String>>,
    pub claimed_by: Option<String>,
    pub claimed_until: Option<Time>,
    pub withheld: Option<bool>,
}

pub(crate) fn some<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

pub(crate) fn flag(is_set: bool) -> Option<bool> {
    is_set.then_some(true)
}

/// The id that callers know a card by.
pub(crate) fn public_id(tx: &Tx<'_>, board: &Board, id: CardId) -> Result<String> {
    let key = if board.is_built_in() { None } else { tx.brief_card(id)?.key };
    Ok(board.card_id(id, key.as_deref()))
}

/// Those of `ids` that a link should still show.
pub(crate) fn linked(tx: &Tx<'_>, board: &Board, ids: &[CardId]) -> Result<Vec<CardId>> {
    let mut shown = Vec::new();
    for id in ids {
        if board.shows_links_to(&tx.brief_card(*id)?.state) {
            shown.push(*id);
        }
    }
    Ok(shown)
}

impl Service {
    pub(crate) fn card_view(&self, tx: &Tx<'_>, board: &Board, card: &Card, now: Time) -> Result<CardView> {
        let names = |kinds: &[TagKind]| {
            some(kinds.iter().flat_map(|kind| board.tags_of(card, *kind)).map(|tag| shown_or_id(tag).into()).collect())
        };
        let linked_ids = |ids| -> Result<Vec<_>> {
            linked(tx, board, ids)?.into_iter().map(|id| public_id(tx, board, id)).collect()
        };
        let (exists, claim) = (card.id != CardId::default(), card.live_claim(now));
        Ok(CardView {
            id: exists.then(|| board.card_id(card.id, card.key.as_deref())),
            title: short(&card.title),
            status: short(board.list_name(card.list)),
            url: if board.is_built_in() { exists.then(|| self.card_page(card.id)) } else { card.url.clone() },
            version: (exists && !self.settings.stateless).then_some(card.version),
            board: None,
            story_points: card.points.map(Number),
            priority: Some(card.priority).filter(|priority| *priority != Priority::None),
            color: card.extras.chosen_color(),
            start_date: card.start,
            due_date: card.due,
            completed: flag(card.completed),
            closed_at: board.closed_at(card),
            archived: flag(board.is_archived(card)),
            parent_id: linked_ids(card.parent.as_slice())?.pop(),
            labels: names(&[TagKind::Label]),
            assignees: names(&[TagKind::Member]),
            groups: names(TagKind::GROUPS),
            blocked_by: some(linked_ids(&card.blockers)?),
            claimed_by: claim.map(|claim| claim.name.clone()),
            claimed_until: claim.map(|claim| claim.until),
            withheld: flag(card.standing == Standing::Withheld),
        })
    }

    pub(crate) fn board_page(&self, name: &str) -> String {
        let name = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
        format!("{}/boards/{name}", self.settings.web_address)
    }

    pub(crate) fn card_page(&self, id: CardId) -> String {
        format!("{}/cards/{id}", self.settings.web_address)
    }
}

/// Someone who has left the board may be known only by id.
pub(crate) fn shown_or_id(tag: &kanbridge_model::Tag) -> Cow<'_, str> {
    if tag.shown().is_empty() { tag.public_id().into() } else { clip(tag.shown(), NAME_CHARS) }
}

pub(crate) fn json_object(text: Option<&str>) -> Option<Map<String, Value>> {
    serde_json::from_str(text?).ok()
}
