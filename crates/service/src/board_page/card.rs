//! One card as its dialog shows it, and saving a description that someone else may have changed meanwhile.

use kanbridge_model::{Card, CardId, Code, Comment, Error, Presence, Result};
use kanbridge_store::Tx;
use serde::Deserialize;

use super::{CardLink, Scene, Source};
use crate::read::Happening;
use crate::write::{CardFields, DetailsArgs, WriteArgs, Written, digest};
use crate::{Caller, Service};

#[derive(Debug)]
pub struct CardPage {
    pub scene: Scene,
    pub card: Card,
    pub link: CardLink,
    pub parent: Option<CardLink>,
    pub subtasks: Vec<CardLink>,
    pub blockers: Vec<CardLink>,
    /// The cards that wait for this one.
    pub blocks: Vec<CardLink>,
    /// Newest first, as is the history.
    pub comments: Vec<Comment>,
    pub comment_count: usize,
    pub history: Vec<Happening>,
    pub has_older_history: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DescriptionArgs {
    pub task_id: String,
    pub description: String,
    /// The `digest` of the text that the editing began from.
    pub base: String,
    #[serde(flatten)]
    pub write: WriteArgs,
}

impl CardPage {
    fn read(tx: &Tx<'_>, scene: Scene, card: Card, mut history: Vec<Happening>, rows: usize) -> Result<Self> {
        let links = |ids: &[CardId], keeps_archived: bool| -> Result<Vec<CardLink>> {
            let cards = ids.iter().map(|id| tx.brief_card(*id)).collect::<Result<Vec<_>>>()?;
            let shown = cards
                .iter()
                .filter(|card| card.presence == Presence::Here && (keeps_archived || !scene.board.is_archived(card)));
            Ok(shown.map(|card| CardLink::of(&scene.board, card)).collect())
        };
        let has_older_history = history.len() > rows;
        history.truncate(rows);
        Ok(Self {
            link: CardLink::of(&scene.board, &card),
            parent: links(card.parent.as_slice(), true)?.pop(),
            subtasks: links(&tx.children(card.id)?, false)?,
            blockers: links(&card.blockers, true)?,
            blocks: links(&tx.waiting_for(card.id)?, false)?,
            comments: tx.comments(card.id, None, rows)?,
            comment_count: tx.comment_count(card.id)?,
            history,
            has_older_history,
            card,
            scene,
        })
    }

    /// Changes when the mirror learns something of a remote card. A built-in card has none, being cheap to read again.
    pub fn edition(&self) -> Option<String> {
        let Self { scene, card, parent, subtasks, blockers, blocks, comment_count, .. } = self;
        let shown = (card, parent, subtasks, blockers, blocks, comment_count, &scene.board.lists);
        (!scene.board.is_built_in()).then(|| digest(&format!("{shown:?}")))
    }
}

impl Service {
    /// With no board, a number means a built-in card, as it does in that card's URL.
    pub fn card_dialog(&self, caller: &Caller<'_>, board: Option<&str>, id: &str, rows: usize) -> Result<CardPage> {
        let url = id.parse().ok().filter(|_| board.is_none()).map(|number| self.card_page(CardId(number)));
        self.open_task(caller, board, url.as_deref().unwrap_or(id), rows + 1, |tx, card, history, stale| {
            let scene = self.scene_of(tx, caller, &tx.head(card.board)?, stale)?;
            CardPage::read(tx, scene, card, history, rows)
        })
    }

    /// The `edition` of a remote card's dialog, without asking its tracker.
    pub fn mirrored_edition(&self, caller: &Caller<'_>, board: Option<&str>, id: &str) -> Result<Option<String>> {
        self.on_stage(caller, board, Source::Mirror, |tx, _, scene| {
            let Ok(id) = self.card_on(tx, &scene.board, id) else { return Ok(None) };
            Ok(CardPage::read(tx, scene, tx.card(id)?, Vec::new(), 0)?.edition())
        })
    }

    /// A card's version counts every change, but only a change to the description is a conflict here.
    pub fn save_description(&self, caller: &Caller<'_>, args: &DescriptionArgs) -> Result<Written> {
        let DescriptionArgs { task_id, description, base, write } = args;
        let card = self.open_task(caller, write.board.as_deref(), task_id, 1, |_, card, _, _| Ok(card))?;
        if digest(&card.description) != *base && card.description != *description {
            let error = Error::new(Code::Conflict, "the description has changed since this edit began");
            return Err(error.with("description", card.description));
        }
        let edit = DetailsArgs {
            task_id: task_id.clone(),
            fields: CardFields { description: Some(description.clone()), ..CardFields::default() },
            expected_version: Some(card.version),
            write: write.clone(),
            ..DetailsArgs::default()
        };
        self.update_task_details(caller, &edit)
    }
}
