//! Turns a request into steps, against a view of the board in which the earlier steps have already happened.
//!
//! Planning changes nothing, so a refused or previewed plan leaves the board untouched.

mod amend;
mod checklist;
mod details;
mod layout;
mod lifecycle;
mod movement;
mod rules;
mod undo;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

pub use amend::ItemChange;
pub use details::{Details, NewCard, SetChange};
pub use layout::ListChange;
pub use lifecycle::Finish;
pub use movement::Place;
pub use undo::{Done, Sequel};

use crate::policy::Policy;
use crate::{
    Board, Capabilities, Card, CardId, Code, Comment, CommentStyle, Edit, Error, Field, ListId, Now, Op, Result, Step,
    Tag, TagId, TagKind, Time, Verb, limits,
};

/// The cards that a plan may need to look at.
pub trait Cards {
    fn card(&self, id: CardId) -> Result<Card>;
    fn children(&self, id: CardId) -> Result<Vec<CardId>>;
    fn comments(&self, id: CardId) -> Result<Vec<Comment>>;
    fn in_list(&self, list: ListId) -> Result<Vec<CardId>>;
    /// When the card last entered its list, if history says.
    fn entered_at(&self, card: &Card) -> Result<Option<Time>>;
    /// What surrounds a place in a list, leaving out the card that is `moving`.
    fn slot(&self, list: ListId, place: Place, moving: CardId, following: usize) -> Result<Slot>;
    fn next_tag(&self) -> Result<TagId>;
    fn next_list(&self) -> Result<ListId>;
}

#[derive(Debug, Default)]
pub struct Slot {
    pub previous: Option<f64>,
    pub following: Vec<(CardId, f64)>,
}

/// Who is making the change.
#[derive(Debug, Clone)]
pub struct Actor {
    pub name: String,
    /// Whose claims and changes these are. `None` when the caller cannot be told from others.
    pub owner: Option<String>,
    /// A person may take over an agent's claim.
    pub person: bool,
    /// The member that `me` means on a remote board.
    pub account: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub cards: &'a dyn Cards,
    pub policy: &'a Policy,
    pub now: &'a Now,
    pub actor: &'a Actor,
}

pub struct Plan<'a> {
    board: Cow<'a, Board>,
    context: Context<'a>,
    touched: BTreeMap<CardId, Card>,
    /// The cards that this plan has at some step put under each parent.
    adopted: BTreeMap<CardId, BTreeSet<CardId>>,
    /// The position of the last card that this plan put at the end of each list.
    ends: BTreeMap<ListId, f64>,
    unchecked: rules::Unchecked,
    steps: Vec<Step>,
}

/// A plan that obeys the rules, with the board and the cards as it would leave them.
pub struct Planned {
    pub steps: Vec<Step>,
    /// `None` if the plan leaves the layout alone.
    pub board: Option<Board>,
    pub cards: BTreeMap<CardId, Card>,
}

impl<'a> Plan<'a> {
    pub fn new(board: &'a Board, context: Context<'a>) -> Self {
        Self {
            board: Cow::Borrowed(board),
            context,
            touched: BTreeMap::new(),
            adopted: BTreeMap::new(),
            ends: BTreeMap::new(),
            unchecked: rules::Unchecked::default(),
            steps: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Result<Planned> {
        self.check_rules()?;
        let board = match self.board {
            Cow::Owned(board) => Some(board),
            Cow::Borrowed(_) => None,
        };
        Ok(Planned { steps: self.steps, board, cards: self.touched })
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    pub fn card(&self, id: CardId) -> Result<Card> {
        self.touched.get(&id).cloned().map_or_else(|| self.context.cards.card(id), Ok)
    }

    pub fn comment(&mut self, card: CardId, text: &str) -> Result<()> {
        self.styled_comment(card, text, CommentStyle::default())
    }

    pub fn styled_comment(&mut self, card: CardId, text: &str, style: CommentStyle) -> Result<()> {
        self.require(self.can().html || style == CommentStyle::default(), "a public or HTML comment")?;
        if text.trim().is_empty() {
            return Err(Error::invalid("the comment is empty; give it some text"));
        }
        self.check_text("the comment", text)?;
        self.steps.push(Step::new(Verb::Comment, Op::Comment { card, text: text.to_owned(), style }));
        Ok(())
    }

    /// Adds the step that turns the card into `after`.
    fn edit(&mut self, verb: Verb, after: Card) -> Result<&mut Step> {
        let before = self.card(after.id)?;
        self.unchecked.note(&self.board, &before, &after);
        if let Some(parent) = after.parent.filter(|_| after.parent != before.parent) {
            self.adopted.entry(parent).or_default().insert(after.id);
        }
        let edits: Vec<Edit> = before.edits_to(&after);
        let op = Op::Edit { card: after.id, edits };
        self.touched.insert(after.id, after);
        Ok(self.steps.push_mut(Step::new(verb, op)))
    }

    fn set(&mut self, verb: Verb, id: CardId, values: impl IntoIterator<Item = Field>) -> Result<()> {
        let mut values = values.into_iter().peekable();
        if values.peek().is_some() {
            let mut card = self.card(id)?;
            values.for_each(|value| card.set(value));
            self.edit(verb, card)?;
        }
        Ok(())
    }

    fn skip(&mut self, verb: Verb, card: Option<CardId>, reason: String) {
        self.steps.push(Step::new(verb, Op::Skip { card, reason }));
    }

    fn children(&self, parent: CardId) -> Result<Vec<Card>> {
        let mut ids = self.context.cards.children(parent)?;
        ids.extend(self.adopted.get(&parent).into_iter().flatten());
        ids.sort_unstable();
        ids.dedup();
        let cards = ids.into_iter().map(|id| self.card(id)).collect::<Result<Vec<_>>>()?;
        Ok(cards.into_iter().filter(|card| card.parent == Some(parent)).collect())
    }

    fn find_tag(&self, kinds: &[TagKind], wanted: &str) -> Result<&Tag> {
        let Context { policy, actor, .. } = self.context;
        let wanted = match kinds {
            [TagKind::Member] if wanted.eq_ignore_ascii_case("me") => actor.account.as_ref().unwrap_or(&actor.name),
            [TagKind::Member] => policy.members.expand(wanted),
            [TagKind::Label] => policy.labels.expand(wanted),
            TagKind::GROUPS => return self.board.find_group(wanted, self.context.now.at),
            _ => wanted,
        };
        self.board.find_tag(kinds, wanted)
    }

    /// A tag to put on a card. A built-in board makes a label or member on first use.
    fn usable_tag(&mut self, verb: Verb, kinds: &[TagKind], wanted: &str) -> Result<TagId> {
        let built_in = self.board.is_built_in();
        let name = if kinds == [TagKind::Member] && wanted.eq_ignore_ascii_case("me") {
            &self.context.actor.name
        } else {
            wanted
        };
        match (self.find_tag(kinds, wanted), kinds) {
            (Ok(tag), _) if tag.gone && !built_in => {
                Err(Error::unresolved(format!("the {} {:?} is no longer on this board", tag.kind, tag.shown())))
            }
            (Ok(tag), _) => Ok(tag.id),
            (Err(_), [kind])
                if built_in && !self.board.tags.iter().any(|tag| tag.kind == *kind && tag.is_called(name)) =>
            {
                self.add_tag(verb, *kind, name, None)
            }
            (Err(error), _) => Err(error),
        }
    }

    fn can(&self) -> Capabilities {
        self.board.tracker.capabilities()
    }

    fn require(&self, capable: bool, what: &str) -> Result<()> {
        if capable {
            return Ok(());
        }
        let message = format!("{} cannot hold {what}; leave that out", self.board.tracker.name());
        Err(Error::new(Code::Unsupported, message))
    }

    fn check_text(&self, what: &str, text: &str) -> Result<()> {
        limits::text(what, text)?;
        limits::chars(what, text, self.can().text_chars).map_err(|error| error.about(self.board.tracker.name()))
    }
}
