//! Boards, with their lists and tags.

use kanbridge_model::record::BoardRecord;
use kanbridge_model::{
    Board, BoardId, Category, ChangeId, Error, Gaps, List, ListId, Result, Tag, TagId, TagKind, Time, TrackerKind,
};
use serde::{Deserialize, Serialize};

use crate::Tx;
use crate::engine::{Row, json, params};
use crate::tx::Counter;

/// A board's own row.
#[derive(Debug, Clone)]
pub struct BoardHead {
    /// With no lists or tags.
    pub board: Board,
    pub source: String,
    /// The last change to anything on the board, and to its layout.
    pub seq: ChangeId,
    pub layout_seq: ChangeId,
    pub sync: SyncState,
}

/// How much of its source a board holds.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncState {
    pub gaps: Gaps,
    /// When the layout and the newest history were read; for an import, the latest moment in the file.
    pub as_of: Option<Time>,
    /// When all the cards were read, and when all were read with their descriptions.
    pub cards_as_of: Option<Time>,
    pub text_as_of: Option<Time>,
    /// The newest event at the first reading of history, by the tracker's clock.
    pub first_seen: Option<Time>,
    /// The change up to which the cards' closing times have been worked out.
    pub settled: ChangeId,
    /// Where comments are fetched apart from other events: what is missing of them, beyond `gaps`.
    pub comment_gaps: Gaps,
    /// Where cards are listed by last update: the newest update seen, by the tracker's clock.
    pub listed_until: Option<Time>,
}

macro_rules! select_heads {
    ($rest:literal) => {
        concat!(
            "SELECT id, tracker, key, name, short_link, url, closed, source, seq, layout_seq, sync FROM boards ",
            $rest
        )
    };
}

fn head(mut row: Row<'_>) -> Result<BoardHead> {
    let board = Board {
        id: row.take()?,
        tracker: row.word(TrackerKind::from_word)?,
        key: row.take()?,
        name: row.take()?,
        short_link: row.take()?,
        url: row.take()?,
        closed: row.take()?,
        ..Board::default()
    };
    Ok(BoardHead { board, source: row.take()?, seq: row.take()?, layout_seq: row.take()?, sync: row.json()? })
}

impl Tx<'_> {
    pub fn head(&self, id: BoardId) -> Result<BoardHead> {
        if let Some(head) = self.last_head.borrow().as_ref().filter(|head| head.board.id == id) {
            return Ok(head.clone());
        }
        let head = self.one(select_heads!("WHERE id = ?1"), params![id], head)?;
        self.last_head.replace(head.clone());
        head.ok_or_else(|| Error::unresolved("that board's mirror has been forgotten; ask for the board again"))
    }

    /// The mirrors of one source or, with the empty source, the built-in boards.
    pub fn heads(&self, source: &str) -> Result<Vec<BoardHead>> {
        self.all(select_heads!("WHERE source = ?1 ORDER BY id"), params![source], head)
    }

    pub fn mirrors(&self) -> Result<Vec<BoardHead>> {
        self.all(select_heads!("WHERE source <> '' ORDER BY id"), &[], head)
    }

    pub fn mirror(&self, source: &str, key_or_short_link: &str) -> Result<Option<BoardHead>> {
        let sql = select_heads!("WHERE source = ?1 AND (key = ?2 OR short_link = ?2)");
        self.one(sql, params![source, key_or_short_link], head)
    }

    pub fn built_in_names(&self) -> Result<Vec<(BoardId, String)>> {
        self.all("SELECT id, name FROM boards WHERE source = '' ORDER BY id", &[], |mut row| {
            Ok((row.take()?, row.take()?))
        })
    }

    pub fn board(&self, id: BoardId) -> Result<Board> {
        let mut board = self.head(id)?.board;
        let sql = "SELECT id, key, name, position, archived, gone, category, guessed, wip_limit, is_default, color,
            description FROM lists WHERE board_id = ?1";
        board.lists = self.all(sql, params![id], |mut row| {
            Ok(List {
                id: row.take()?,
                key: row.take()?,
                name: row.take()?,
                position: row.take()?,
                archived: row.take()?,
                gone: row.take()?,
                category: row.word(Category::from_word)?,
                guessed: row.take()?,
                wip_limit: row.take()?,
                is_default: row.take()?,
                color: row.take()?,
                description: row.take()?,
            })
        })?;
        board.sort_lists();
        let sql = "SELECT id, kind, key, name, handle, gone, facts FROM tags WHERE board_id = ?1 ORDER BY id";
        board.tags = self.all(sql, params![id], |mut row| {
            Ok(Tag {
                id: row.take()?,
                kind: row.word(TagKind::from_word)?,
                key: row.take()?,
                name: row.take()?,
                handle: row.take()?,
                gone: row.take()?,
                facts: row.json()?,
            })
        })?;
        Ok(board)
    }

    /// A board with no lists.
    pub fn add_board(&self, tracker: TrackerKind, source: &str, name: &str, sync: &SyncState) -> Result<BoardId> {
        let id = BoardId(self.next(Counter::Board)?);
        self.change_heads(
            "INSERT INTO boards (id, tracker, source, name, closed, seq, layout_seq, sync)
                VALUES (?1, ?2, ?3, ?4, 0, 0, 0, ?5)",
            params![id, tracker.word(), source, name, json(sync)?],
        )?;
        self.touch(id, true).map(|_| id)
    }

    pub fn describe_board(&self, id: BoardId, record: &BoardRecord) -> Result<()> {
        self.touch(id, true)?;
        self.change_heads(
            "UPDATE boards SET key = ?2, name = ?3, short_link = ?4, url = ?5, closed = ?6 WHERE id = ?1",
            params![id, record.key, record.name, record.short_link, record.url, record.closed],
        )
    }

    /// Takes no number in the change sequence: having looked is not a change.
    pub fn save_sync(&self, id: BoardId, sync: &SyncState) -> Result<()> {
        self.change_heads("UPDATE boards SET sync = ?2 WHERE id = ?1", params![id, json(sync)?])
    }

    /// Free until a list is saved under it.
    pub fn next_list(&self) -> Result<ListId> {
        Ok(ListId(self.last(Counter::List)? + 1))
    }

    pub fn next_tag(&self) -> Result<TagId> {
        Ok(TagId(self.last(Counter::Tag)? + 1))
    }

    pub fn save_list(&self, board: BoardId, list: &List) -> Result<()> {
        self.touch(board, true)?;
        self.reach(Counter::List, list.id.0)?;
        let List {
            id,
            key,
            name,
            position,
            archived,
            gone,
            category,
            guessed,
            wip_limit,
            is_default,
            color,
            description,
        } = list;
        self.execute(
            "INSERT INTO lists (id, board_id, key, name, position, archived, gone, category, guessed, wip_limit,
                    is_default, color, description)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
                ON CONFLICT (id) DO UPDATE SET name = ?4, position = ?5, archived = ?6, gone = ?7, category = ?8,
                    guessed = ?9, wip_limit = ?10, is_default = ?11, color = ?12, description = ?13",
            params![
                id,
                board,
                key,
                name,
                position,
                archived,
                gone,
                category.word(),
                guessed,
                wip_limit,
                is_default,
                color,
                description
            ],
        )
    }

    /// The list as its last import had it.
    pub fn imported_list(&self, id: ListId) -> Result<Option<List>> {
        Ok(self.one("SELECT imported FROM lists WHERE id = ?1", params![id], |mut row| row.json())?.flatten())
    }

    pub fn save_imported_list(&self, list: &List) -> Result<()> {
        self.execute("UPDATE lists SET imported = ?2 WHERE id = ?1", params![list.id, json(list)?])
    }

    pub fn save_tag(&self, board: BoardId, tag: &Tag) -> Result<()> {
        self.touch(board, true)?;
        self.reach(Counter::Tag, tag.id.0)?;
        let facts = tag.facts.as_ref().map(json).transpose()?;
        self.execute(
            "INSERT INTO tags (id, board_id, kind, key, name, handle, gone, facts)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
                ON CONFLICT (id) DO UPDATE SET name = ?5, handle = ?6, gone = ?7, facts = ?8",
            params![tag.id, board, tag.kind.word(), tag.key, tag.name, tag.handle, tag.gone, facts],
        )
    }

    /// The one hard delete. Claims, list settings and history that the tracker has dropped are lost with the copy.
    pub fn forget_mirror(&self, id: BoardId) -> Result<()> {
        self.change()?;
        for card in self.all("SELECT id FROM cards WHERE board_id = ?1", params![id], |mut row| row.take())? {
            self.connection.index(card, None)?;
        }
        let of_cards = ["comments", "blocks", "card_texts"]
            .map(|table| format!("DELETE FROM {table} WHERE card_id IN (SELECT id FROM cards WHERE board_id = ?1)"));
        let of_board = ["readings", "events", "cards", "tags", "lists"]
            .map(|table| format!("DELETE FROM {table} WHERE board_id = ?1"));
        of_cards.iter().chain(&of_board).try_for_each(|sql| self.execute(sql, params![id]))?;
        self.change_heads("DELETE FROM boards WHERE id = ?1", params![id])
    }
}
