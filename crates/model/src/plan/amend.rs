//! Planning the changes that only some trackers have: edited comments and items, relations, and transfers.

use super::Plan;
use super::checklist::find_item;
use crate::{Amendment, CardId, Code, Error, Item, Op, Result, Step, TagKind, Tie, Verb, limits, pick};

/// `None` leaves a part alone.
#[derive(Debug, Default, Clone, Copy)]
pub struct ItemChange<'a> {
    pub text: Option<&'a str>,
    /// The inner `None` unassigns.
    pub assignee: Option<Option<&'a str>>,
    pub started: Option<bool>,
    pub estimate: Option<Option<&'a str>>,
    pub time_spent: Option<Option<&'a str>>,
}

impl Plan<'_> {
    pub fn edit_comment(&mut self, id: CardId, key: &str, text: &str) -> Result<()> {
        self.require_amendments()?;
        limits::line("the comment", text, usize::MAX)?;
        self.check_text("the comment", text)?;
        let comments = self.context.cards.comments(id)?;
        let keyed = comments.iter().filter_map(|comment| Some((comment.key.as_deref()?, comment)));
        let (key, comment) =
            pick("comment", key, keyed, |(its, _)| its == key, |(key, _)| (key.into(), String::new()))?;
        let author = comment.author.and_then(|author| self.board.tag(author)?.key.as_ref());
        if author != self.context.actor.account.as_ref() {
            return Err(Error::new(Code::RuleViolation, "only its author can edit a comment; add one of your own"));
        }
        self.amend(
            Verb::Edit,
            id,
            Amendment::Comment { key: key.into(), before: comment.text.clone(), after: text.into() },
        )
    }

    pub fn edit_item(&mut self, id: CardId, wanted: &str, change: ItemChange<'_>) -> Result<()> {
        self.require_amendments()?;
        let card = self.card(id)?;
        let before = card.item(&find_item(&card, None, wanted)?).cloned().unwrap_or_default();
        let mut after = Item { started: change.started.unwrap_or(before.started), ..before.clone() };
        after.checked &= !after.started;
        if let Some(text) = change.text {
            after.text = limits::line("text", text, limits::TITLE_CHARS)?;
        }
        after.estimate = change.estimate.map_or(after.estimate, |hours| hours.map(str::to_owned));
        after.time_spent = change.time_spent.map_or(after.time_spent, |hours| hours.map(str::to_owned));
        if let Some(assignee) = change.assignee {
            let member = assignee.map(|name| self.usable_tag(Verb::EditChecklist, &[TagKind::Member], name));
            after.assignee = member.transpose()?.and_then(|member| self.board.tag(member)?.key.clone());
        }
        self.amend(Verb::EditChecklist, id, Amendment::Item { before, after, displaced: Box::default() })
    }

    /// `other` is the card at the far end, which is not looked for when the link is only to be taken away.
    pub fn link(&mut self, id: CardId, other: Option<CardId>, tie: Tie) -> Result<()> {
        self.require_amendments()?;
        if other == Some(id) {
            return Err(Error::new(Code::RuleViolation, "a task cannot be linked to itself"));
        }
        let may_be_beside = match other {
            Some(other) => self.card(other)?.board == self.board.id,
            None => !tie.is_on(&self.card(id)?),
        };
        if may_be_beside && Tie::shapes_work(&tie.relation) {
            return Err(Tie::belongs_to_details(&tie.relation));
        }
        self.amend(Verb::Edit, id, Amendment::Link(tie))
    }

    /// With a card that is already so, the step changes nothing.
    pub fn amend(&mut self, verb: Verb, id: CardId, mut amendment: Amendment) -> Result<()> {
        self.require_amendments()?;
        if let Amendment::Item { after, displaced, .. } = &mut amendment {
            let card = self.card(id)?;
            if after.estimate.is_some() && card.items().all(|item| item.estimate.is_none()) {
                displaced.estimate.clone_from(&card.estimate);
            }
            if after.time_spent.is_some() && card.items().all(|item| item.time_spent.is_none()) {
                displaced.time_spent.clone_from(&card.extras.time_spent);
            }
        }
        if matches!(amendment, Amendment::Transfer { copy: false, .. }) {
            self.check_claim(&self.card(id)?)?;
        }
        let only_tracker_knows = matches!(&amendment, Amendment::Link(tie) if !tie.is_named());
        if !only_tracker_knows && self.holds(id, &amendment)? {
            return self.edit(verb, self.card(id)?).map(drop);
        }
        self.steps.push(Step::new(verb, Op::Amend { card: id, amendment }));
        Ok(())
    }

    pub(super) fn reverse_amendment(&mut self, verb: Verb, id: CardId, done: &Amendment) -> Result<()> {
        let reason = match done.reversed() {
            Some(reversed) if self.holds(id, done)? || self.holds(id, &reversed)? => {
                return self.amend(verb, id, reversed);
            }
            Some(_) => "left alone: it has changed since",
            None => "cannot be undone: move the task back with transfer_task, or close the copy",
        };
        self.skip(verb, Some(id), reason.into());
        Ok(())
    }

    fn holds(&self, id: CardId, amendment: &Amendment) -> Result<bool> {
        let comments = self.context.cards.comments(id)?;
        let text = |key: &str| Some(&*comments.iter().find(|comment| comment.key.as_deref() == Some(key))?.text);
        Ok(amendment.holds(&self.card(id)?, text))
    }

    fn require_amendments(&self) -> Result<()> {
        if self.can().amendments {
            return Ok(());
        }
        Err(Error::new(Code::Unsupported, format!("this tool does not work on {}", self.board.tracker.name())))
    }
}
