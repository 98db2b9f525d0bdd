//! Adding, ticking and removing checklist items.

use super::Plan;
use crate::advice::USE_SUBTASKS;
use crate::{Card, CardId, Field, Item, Op, Result, Step, Verb, limits, pick, same_name};

impl Plan<'_> {
    /// An item that the card already has is not added again, so the call can be repeated.
    pub fn add_item(&mut self, id: CardId, checklist: Option<&str>, text: &str) -> Result<()> {
        self.require_checklists()?;
        let text = limits::line("a checklist item", text, limits::TITLE_CHARS)?;
        let checklist = checklist.map(|name| limits::line("checklistName", name, limits::NAME_CHARS)).transpose()?;
        let mut card = self.card(id)?;
        if items(&card, checklist.as_deref()).any(|item| item.text == text) {
            return self.edit(Verb::EditChecklist, card).map(drop);
        }
        card.add_item(checklist.as_deref(), &text);
        let (item, added_to) = (format!("new-{}", self.steps.len()), card.checklist(checklist.as_deref()));
        if let Some(added) = added_to.and_then(|at| card.checklists[at].items.last_mut()) {
            added.id.clone_from(&item);
        }
        self.touched.insert(id, card);
        self.steps.push(Step::new(Verb::EditChecklist, Op::AddItem { card: id, checklist, text, item }));
        Ok(())
    }

    pub fn check_item(&mut self, id: CardId, checklist: Option<&str>, wanted: &str, checked: bool) -> Result<()> {
        self.require_checklists()?;
        let item = find_item(&self.card(id)?, checklist, wanted)?;
        self.set(if checked { Verb::Check } else { Verb::EditChecklist }, id, [Field::Checked(item, checked)])
    }

    pub fn remove_item(&mut self, id: CardId, checklist: Option<&str>, wanted: &str) -> Result<()> {
        self.require(self.can().removes_items, "a removed checklist item, and kanbridge never deletes")?;
        let item = find_item(&self.card(id)?, checklist, wanted)?;
        self.set(Verb::EditChecklist, id, [Field::ItemRemoved(item, true)])
    }

    pub(super) fn require_checklists(&self) -> Result<()> {
        self.require(self.can().checklists, &format!("checklists ({USE_SUBTASKS})"))
    }
}

fn items<'a>(card: &'a Card, checklist: Option<&'a str>) -> impl Iterator<Item = &'a Item> + Clone {
    let lists = card.checklists.iter().filter(move |list| checklist.is_none_or(|name| same_name(&list.name, name)));
    lists.flat_map(|list| &list.items).filter(|item| !item.removed)
}

/// By id, or by its whole text.
pub(super) fn find_item(card: &Card, checklist: Option<&str>, wanted: &str) -> Result<String> {
    let by_id = items(card, checklist).any(|item| item.id == wanted.trim());
    let matches = |item: &Item| if by_id { item.id == wanted.trim() } else { same_name(&item.text, wanted) };
    let show = |item: &Item| (item.id.clone(), item.text.clone());
    pick("checklist item", wanted, items(card, checklist), matches, show).map(|item| item.id.clone())
}
