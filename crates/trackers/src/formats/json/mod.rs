//! Our own JSON, which holds all of a board. Its ids only tie the file together; an import gives new ones.

mod check;
mod shapes;

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};

use kanbridge_model::{
    Board, Card, CardId, Comment, Error, Event, EventDetail, Gaps, List, ListId, Presence, Result, Span, Time, inert,
};
use serde::{Deserialize, Deserializer, Serialize};

use self::shapes::{BoardShape, CardShape, CommentShape, EventShape, GapShape, ListShape, TagShape};
use super::bad_json;

/// Rises when an older kanbridge would misread the file.
const VERSION: u32 = 1;

/// Everything that the store knows of a board, but for the ledger.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Dump {
    pub board: Board,
    pub exported_at: Time,
    /// The latest moment that the board's source knew of.
    pub as_of: Option<Time>,
    pub gaps: Gaps,
    /// In order of number, those known only from history included.
    pub cards: Vec<Card>,
    /// Lists and cards as their last import had them, which a later import merges against.
    pub imported_lists: Vec<List>,
    pub imported_cards: Vec<Card>,
    /// Each card's oldest first.
    pub comments: Vec<Comment>,
    /// Newest first. Empty in an export, which streams its history through a `Writer`.
    pub history: Vec<(Event, EventDetail)>,
}

impl Dump {
    /// The cards that are on the board, in its order.
    pub(super) fn by_list(&self) -> Vec<(&List, Vec<&Card>)> {
        let mut cards: Vec<_> = self.cards.iter().filter(|card| card.presence == Presence::Here).collect();
        cards.sort_by(|a, b| a.position.total_cmp(&b.position));
        let mut by_list: HashMap<ListId, Vec<&Card>> = HashMap::new();
        cards.into_iter().for_each(|card| by_list.entry(card.list).or_default().push(card));
        self.board.lists.iter().map(|list| (list, by_list.remove(&list.id).unwrap_or_default())).collect()
    }

    pub(super) fn public_id(&self, id: CardId) -> String {
        self.board.card_id(id, self.card(id).and_then(|card| card.key.as_deref()))
    }

    /// The public ids of those that a link should still show.
    pub(super) fn linked(&self, ids: &[CardId]) -> impl Iterator<Item = String> {
        let shown = ids.iter().filter(|id| self.card(**id).is_none_or(|card| self.board.shows_links_to(card)));
        shown.map(|id| self.public_id(*id))
    }

    fn card(&self, id: CardId) -> Option<&Card> {
        self.cards.binary_search_by_key(&id.0.abs(), |card| card.id.0.abs()).ok().map(|place| &self.cards[place])
    }
}

/// Writes an item a line, so that two exports compare well.
pub struct Writer<W> {
    out: W,
    /// What goes before the next item of the open array.
    separator: &'static str,
}

impl<W: Write> Writer<W> {
    /// Writes all but the history.
    pub fn begin(dump: Dump, mut out: W) -> io::Result<Self> {
        let Dump { mut board, exported_at, as_of, gaps, cards, imported_lists, imported_cards, comments, history: _ } =
            dump;
        let (lists, tags) = (std::mem::take(&mut board.lists), std::mem::take(&mut board.tags));
        write!(
            out,
            "{{\n\"application\": \"kanbridge\",\n\"version\": {VERSION},\n\"exportedAt\": \"{exported_at}\",\n\"board\": "
        )?;
        let mut writer = Self { out, separator: "" };
        writer.item(&BoardShape::new(board, as_of))?;
        writer.array("historyGaps", gaps.within(Span::ALL).into_iter().map(GapShape::from))?;
        writer.array("lists", lists.into_iter().map(ListShape::from))?;
        writer.array("tags", tags.into_iter().map(TagShape::from))?;
        writer.array("cards", cards.into_iter().map(CardShape::from))?;
        writer.array("comments", comments.into_iter().map(CommentShape::from))?;
        writer.array("importedLists", imported_lists.into_iter().map(ListShape::from))?;
        writer.array("importedCards", imported_cards.into_iter().map(CardShape::from))?;
        writer.open("history").map(|()| writer)
    }

    /// Newest first.
    pub fn event(&mut self, event: Event, detail: EventDetail) -> io::Result<()> {
        self.item(&EventShape::new(event, detail)?)
    }

    pub fn end(mut self) -> io::Result<()> {
        self.out.write_all(b"\n]\n}\n").and_then(|()| self.out.flush())
    }

    fn array(&mut self, name: &str, mut items: impl Iterator<Item = impl Serialize>) -> io::Result<()> {
        self.open(name)?;
        items.try_for_each(|item| self.item(&item))?;
        self.out.write_all(b"\n]")
    }

    fn open(&mut self, name: &str) -> io::Result<()> {
        self.separator = "\n";
        write!(self.out, ",\n\"{name}\": [")
    }

    fn item(&mut self, item: &impl Serialize) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        self.out.write_all(inert::json(&serde_json::to_string(item)?).as_bytes())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    #[serde(rename = "version", deserialize_with = "known_version")]
    _version: (),
    exported_at: Time,
    board: BoardShape,
    history_gaps: Vec<GapShape>,
    lists: Vec<ListShape>,
    tags: Vec<TagShape>,
    cards: Vec<CardShape>,
    comments: Vec<CommentShape>,
    imported_lists: Vec<ListShape>,
    imported_cards: Vec<CardShape>,
    history: Vec<EventShape>,
}

/// Checked as it is met, so that a newer file is refused for its version and not for what follows.
fn known_version<'de, D: Deserializer<'de>>(input: D) -> Result<(), D::Error> {
    match u32::deserialize(input)? {
        1..=VERSION => Ok(()),
        other => Err(serde::de::Error::custom(format!(
            "it has version {other}, and this kanbridge reads up to {VERSION}; upgrade kanbridge"
        ))),
    }
}

pub(super) fn read(file: impl Read) -> Result<Dump> {
    fn all<A: Into<B>, B>(shapes: Vec<A>) -> Vec<B> {
        shapes.into_iter().map(Into::into).collect()
    }
    let document: Document = serde_json::from_reader(BufReader::with_capacity(1 << 16, file))
        .map_err(|error| bad_json(&error, "an export that can be read"))?;
    let (board, as_of) = document.board.into_parts();
    let mut dump = Dump {
        board: Board { lists: all(document.lists), tags: all(document.tags), ..board },
        exported_at: document.exported_at,
        as_of,
        gaps: Gaps::default(),
        cards: all(document.cards),
        imported_lists: all(document.imported_lists),
        imported_cards: all(document.imported_cards),
        comments: all(document.comments),
        history: all(document.history),
    };
    if document.history_gaps.len() > check::MOST_GAPS {
        return Err(Error::invalid(format!(
            "historyGaps has more than {} entries, which is the limit",
            check::MOST_GAPS
        )));
    }
    document.history_gaps.into_iter().for_each(|gap| dump.gaps.open(gap.into()));
    check::whole(&dump).map(|()| dump)
}
