//! Changes to a board's lists, labels and members.

use super::movement::SPACING;
use super::rules::violation;
use super::{Place, Plan};
use crate::{
    BoardOptions, Category, Code, Error, GroupFacts, List, Op, Result, Step, Tag, TagId, TagKind, Time, Verb, limits,
    same_name,
};

#[derive(Debug, Default, Clone)]
pub struct ListChange {
    pub name: Option<String>,
    pub place: Option<Place>,
    pub archived: Option<bool>,
    pub category: Option<Category>,
    /// Zero removes the limit.
    pub wip_limit: Option<u32>,
    /// The empty text removes it.
    pub description: Option<String>,
}

impl Plan<'_> {
    pub fn add_board(&mut self, name: &str, mut options: BoardOptions) -> Result<()> {
        options.description = blurb(options.description.as_deref())?;
        self.require(
            self.can().board_options || options == BoardOptions::default(),
            "a new board's description, identifier or privacy",
        )?;
        self.steps.push(Step::new(Verb::EditBoard, Op::AddBoard { name: name.to_owned(), options }));
        Ok(())
    }

    pub fn add_list(&mut self, name: &str, change: &ListChange) -> Result<()> {
        let blank = List { id: self.context.cards.next_list()?, ..List::named("") };
        let change =
            ListChange { name: Some(name.to_owned()), place: change.place.or(Some(Place::Bottom)), ..change.clone() };
        let (id, list) = (blank.id, self.changed_list(&blank, &change)?);
        self.check_name_free(None, &list)?;
        let board = self.board.to_mut();
        board.lists.push(list);
        board.sort_lists();
        Category::guess(&mut board.lists, |list| list.id == id);
        self.steps.extend(board.list(id).map(|list| Step::new(Verb::EditBoard, Op::AddList(list.clone()))));
        Ok(())
    }

    pub fn edit_list(&mut self, wanted: &str, change: &ListChange) -> Result<()> {
        let before = self.board.find_list(self.context.policy.lists.expand(wanted))?.clone();
        let after = self.changed_list(&before, change)?;
        let recategorised = self.can().fixed_categories && before.category != after.category;
        self.require(!recategorised, "a category other than the one in its own settings")?;
        self.replace_list(before, after, None)
    }

    /// On a built-in board, the cards of a list that becomes or stops being done close or open with it.
    /// An undo restores the cards that were there at the time, so it passes that time to leave them out.
    pub(super) fn replace_list(&mut self, before: List, after: List, arrived_after: Option<Time>) -> Result<()> {
        if before.is_open() && !after.is_open() && self.board.open_lists().count() == 1 {
            return Err(violation(format!("{:?} is the board's last list; add another first", before.name)));
        }
        self.check_name_free(Some(&before), &after)?;
        let recategorised = self.board.is_built_in() && before.category != after.category;
        let ids = if recategorised { self.context.cards.in_list(before.id)? } else { Vec::new() };
        let mut cards = Vec::new();
        for card in
            ids.into_iter().chain(self.touched.keys().copied().filter(|_| recategorised)).map(|id| self.card(id))
        {
            let card = card?;
            cards.extend(
                (card.list == before.id).then(|| (self.board.is_closed(&card), self.board.is_open(&card), card)),
            );
        }
        cards.sort_by_key(|(.., card)| card.id);
        cards.dedup_by_key(|(.., card)| card.id);
        let board = self.board.to_mut();
        board.lists.retain(|list| list.id != before.id);
        board.lists.push(after.clone());
        board.sort_lists();
        if before.archived && !after.archived && self.follows_rules() {
            for id in self.context.cards.in_list(after.id)? {
                let card = self.card(id)?;
                self.unchecked.note_standing(id, self.board.is_closed(&card), false, &self.board, &card);
            }
        }
        let (was_done, is_done) = (before.category == Category::Done, after.category == Category::Done);
        self.steps.push(Step::new(Verb::EditBoard, Op::EditList { before, after }));
        for (was_closed, was_open, mut card) in cards {
            let entered = self.context.cards.entered_at(&card)?;
            if arrived_after.is_some() && entered <= arrived_after {
                continue;
            }
            self.settle(&mut card, was_done);
            if is_done {
                card.closed_at = Some(entered.unwrap_or(card.active_at));
            }
            self.unchecked.note_standing(card.id, was_closed, was_open, &self.board, &card);
            if was_done != is_done {
                self.edit(Verb::EditBoard, card)?;
            }
        }
        Ok(())
    }

    /// A list may not open under, or take, the name of another open one. Twins that a tracker made stay editable.
    pub(super) fn check_name_free(&self, before: Option<&List>, after: &List) -> Result<()> {
        let is_twin = |list: &List| list.is_open() && same_name(&list.name, &after.name);
        if after.is_open() && !before.is_some_and(is_twin) && self.board.lists.iter().any(is_twin) {
            let message = format!("{} already has a list called {:?}", self.board.name, after.name);
            return Err(Error::new(Code::Conflict, message));
        }
        Ok(())
    }

    fn changed_list(&self, before: &List, change: &ListChange) -> Result<List> {
        let mut list = before.clone();
        let others: Vec<&List> = self.board.open_lists().filter(|other| other.id != before.id).collect();
        if let Some(name) = &change.name {
            list.name = limits::line("name", name, limits::NAME_CHARS)?;
        }
        if let Some(place) = change.place {
            let at = if let Place::Index(at) = place { at.min(others.len()) } else { others.len() };
            let previous = at.checked_sub(1).map_or(0.0, |at| others[at].position);
            let next = others.get(at).map_or(f64::INFINITY, |next| next.position);
            if !(previous < list.position && list.position < next) {
                list.position = if next.is_finite() { previous.midpoint(next) } else { previous + SPACING };
            }
        }
        if let Some(category) = change.category {
            (list.category, list.guessed) = (category, false);
        }
        self.require(self.can().archives_lists || change.archived != Some(true), "an archived list")?;
        list.archived = change.archived.unwrap_or(list.archived);
        list.wip_limit = change.wip_limit.map_or(list.wip_limit, |limit| (limit > 0).then_some(limit));
        if let Some(text) = &change.description {
            list.description = blurb(Some(text))?;
            self.require(self.can().list_descriptions || list.description.is_none(), "a list's description")?;
        }
        Ok(list)
    }

    pub fn add_board_tag(&mut self, kind: TagKind, name: &str, description: Option<&str>) -> Result<()> {
        let facts = blurb(description)?.map(|text| GroupFacts { description: Some(text), ..GroupFacts::default() });
        let is_lane = self.can().swimlanes && kind == TagKind::Swimlane;
        self.require(is_lane || facts.is_none(), &format!("a new {kind}'s description"))?;
        self.require(self.can().new_tags.contains(&kind), &format!("a new {kind}"))?;
        if self.board.tags.iter().any(|tag| tag.kind == kind && !tag.gone && tag.is_called(name)) {
            return Err(Error::new(
                Code::Conflict,
                format!("{} already has a {kind} called {name:?}", self.board.name),
            ));
        }
        self.add_tag(Verb::EditBoard, kind, name, facts).map(drop)
    }

    pub(super) fn add_tag(
        &mut self,
        verb: Verb,
        kind: TagKind,
        name: &str,
        facts: Option<GroupFacts>,
    ) -> Result<TagId> {
        let name = limits::line(kind.word(), name, limits::NAME_CHARS)?;
        let after_own = self.board.tags.last().map_or(TagId(0), |tag| TagId(tag.id.0 + 1));
        let id = self.context.cards.next_tag()?.max(after_own);
        let tag = Tag { id, kind, key: None, name, handle: None, gone: false, facts: facts.map(Box::new) };
        self.board.to_mut().tags.push(tag.clone());
        self.steps.push(Step::new(verb, Op::AddTag(tag)));
        Ok(id)
    }
}

/// `None` for no text.
fn blurb(text: Option<&str>) -> Result<Option<String>> {
    let text = text.map(str::trim).filter(|text| !text.is_empty());
    text.map(|text| limits::chars("description", text, limits::BLURB_CHARS).map(|()| text.to_owned())).transpose()
}
