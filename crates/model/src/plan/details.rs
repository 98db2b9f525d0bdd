//! Creating a card and editing its fields. Each verb gets a step of its own, so a policy can tell them apart.

use super::Plan;
use super::rules::violation;
use crate::advice::{READ_AGAIN, USE_CHECKLIST};
use crate::footer::{self, Footer};
use crate::{
    Card, CardId, CardState, Category, Code, Error, Field, Op, Priority, Result, Standing, Step, TagId, TagKind, Time,
    Verb, When, html, limits,
};

/// A change to a set. `replace` happens first.
#[derive(Debug, Clone)]
pub struct SetChange<T> {
    pub replace: Option<Vec<T>>,
    pub add: Vec<T>,
    pub remove: Vec<T>,
}

/// An outer `None` leaves a field alone; an inner one clears it.
#[derive(Debug, Default, Clone)]
pub struct Details {
    pub title: Option<String>,
    pub description: Option<String>,
    /// In place of `description`, on a tracker that keeps HTML.
    pub html: Option<String>,
    pub append_description: Option<String>,
    pub points: Option<Option<f64>>,
    pub estimate: Option<Option<String>>,
    pub priority: Option<Priority>,
    pub color: Option<String>,
    pub start: Option<Option<When>>,
    pub due: Option<Option<When>>,
    pub parent: Option<Option<CardId>>,
    pub labels: SetChange<String>,
    pub assignees: SetChange<String>,
    pub groups: SetChange<String>,
    pub blockers: SetChange<CardId>,
}

#[derive(Debug, Default, Clone)]
pub struct NewCard {
    pub details: Details,
    pub status: Option<String>,
    pub checklist: Vec<String>,
    /// A group that cannot be joined is skipped, and the card is made all the same.
    pub groups_if_possible: bool,
}

impl<T> Default for SetChange<T> {
    fn default() -> Self {
        Self { replace: None, add: Vec::new(), remove: Vec::new() }
    }
}

impl<T> SetChange<T> {
    fn wanted(&self) -> impl Iterator<Item = &T> {
        self.replace.iter().flatten().chain(&self.add)
    }

    fn is_empty(&self) -> bool {
        self.replace.is_none() && self.add.is_empty() && self.remove.is_empty()
    }
}

impl Plan<'_> {
    pub fn create(&mut self, new: &NewCard) -> Result<()> {
        let (now, defaults) = (self.context.now.at, &self.context.policy.defaults);
        let state = CardState { board: self.board.id, created_at: now, active_at: now, ..CardState::default() };
        let mut card = Card { state, ..Card::default() };
        let mut details = new.details.clone();
        details.title.get_or_insert_default();
        if details.assignees.is_empty() {
            details.assignees.add.extend(defaults.assignee_alias.clone());
        }
        let mut left_out = Vec::new();
        if let Some(groups) = details.groups.replace.as_mut().filter(|_| new.groups_if_possible) {
            groups.retain(|group| {
                let alone = SetChange { add: vec![group.clone()], ..SetChange::default() };
                self.tag_changes(&card, Verb::Create, TagKind::GROUPS, &alone)
                    .map_err(|error| left_out.push(error.message))
                    .is_ok()
            });
        }
        for (_, values) in self.changes(&card, &details, Some(Verb::Create))? {
            values.into_iter().for_each(|value| card.set(value));
        }
        limits::count("checklist", new.checklist.len(), limits::ITEMS_A_CALL)?;
        for item in &new.checklist {
            self.require_checklists()?;
            card.add_item(None, &limits::line("a checklist item", item, limits::TITLE_CHARS)?);
        }
        let mut inherited = None;
        if let Some(parent) = card.parent {
            self.check_parent(None, parent)?;
            card.blockers.iter().try_for_each(|blocker| self.check_no_cycle(parent, *blocker))?;
            inherited = Some(self.card(parent)?.list).filter(|list| Some(*list) == self.aliased("wip"));
        }
        let list = match (new.status.as_ref(), inherited, &defaults.list_alias) {
            (Some(status), ..) => self.destination(status)?.ok_or_else(|| {
                Error::unresolved(format!("no list is set as {status} on this board; name a list instead"))
            })?,
            (None, Some(list), _) => {
                card.standing = Standing::Offered;
                list
            }
            (None, None, None) if let Some(list) = self.board.open_lists().find(|list| list.is_default) => list.id,
            (None, None, alias) => match self.aliased(alias.as_deref().unwrap_or("open")) {
                Some(list) if alias.is_some() || !self.board.is_built_in() => list,
                _ => self.board.entry_list()?.id,
            },
        };
        self.put(&mut card, list, None)?;
        self.steps.push(Step { lands_in: Some(list), ..Step::new(Verb::Create, Op::Create(Box::new(card))) });
        left_out.into_iter().for_each(|reason| self.skip(Verb::Create, None, reason));
        Ok(())
    }

    pub fn expect_version(&self, id: CardId, expected: i64) -> Result<()> {
        let card = self.card(id)?;
        if card.version == expected {
            return Ok(());
        }
        let message = format!("{} is at version {}, not {expected}; {READ_AGAIN}", card.mention(), card.version);
        Err(Error::new(Code::Conflict, message).with("version", card.version))
    }

    pub fn update(&mut self, id: CardId, details: &Details) -> Result<()> {
        for (verb, values) in self.changes(&self.card(id)?, details, None)? {
            self.set(verb, id, values)?;
        }
        Ok(())
    }

    pub fn archive(&mut self, id: CardId, archived: bool) -> Result<()> {
        self.require(self.can().archives || !archived, "an archived card (completed: true closes it)")?;
        self.check_claim(&self.card(id)?)?;
        self.set(
            Verb::Archive,
            id,
            [Field::Archived(archived)].into_iter().chain(archived.then_some(Field::Claim(None))),
        )
    }

    /// Refuses to call a card restored while its list still hides it.
    pub fn expect_open_list(&self, id: CardId) -> Result<()> {
        let card = self.card(id)?;
        if !self.board.in_archived_list(&card) {
            return Ok(());
        }
        let (mention, list) = (card.mention(), self.board.list_name(card.list));
        Err(violation(format!(
            "{mention} is in the archived list {list:?}; restore the list, or give the card another status"
        )))
    }

    pub fn reopen(&mut self, id: CardId) -> Result<()> {
        let mut card = self.movable(id)?;
        card.completed = false;
        if self.can().completes_by_list && self.board.category(card.list) == Category::Done {
            return self.relocate(Verb::Reopen, card, self.board.entry_list()?.id, None, |_| {});
        }
        card.closed_at = card.closed_at.filter(|_| self.board.is_finished(&card));
        self.edit(Verb::Reopen, card).map(drop)
    }

    /// The values that `details` asks for, by verb. `within` is the verb that takes in all others.
    fn changes(&mut self, card: &Card, details: &Details, within: Option<Verb>) -> Result<Vec<(Verb, Vec<Field>)>> {
        let (can, locale) = (self.can(), self.context.policy.locale.as_deref());
        let mut edits = Vec::new();
        if let Some(title) = &details.title {
            edits.push(Field::Title(limits::line("title", title, limits::TITLE_CHARS.min(can.title_chars))?));
        }
        let estimate = details.estimate.as_ref().map(|estimate| {
            estimate
                .as_ref()
                .map(|text| limits::line("estimate", &text.replace('\n', " "), limits::NAME_CHARS))
                .transpose()
        });
        let estimate = estimate.transpose()?;
        let description = self.description(card, details, estimate.clone())?;
        self.require(can.html || details.html.is_none(), "HTML")?;
        if can.html {
            edits.extend(self.html_description(card, details)?);
        } else {
            edits.extend(description.clone().map(Field::Description));
        }
        self.require(can.estimates || !matches!(estimate, Some(Some(_))), "an estimate")?;
        edits.extend(estimate.filter(|_| !can.plan_footer).map(Field::Estimate));
        if let Some(points) = details.points {
            self.require(can.points || points.is_none(), "story points")?;
            edits.push(Field::Points(points.map(limits::points).transpose()?));
        }
        if let Some(priority) = details.priority {
            self.require(can.priorities || priority == Priority::None, "priorities")?;
            edits.push(Field::Priority(priority));
        }
        if let Some(color) = &details.color {
            self.require(can.colors, "a card's colour")?;
            edits.push(Field::Color(Some(limits::line("color", color, limits::NAME_CHARS)?)));
        }
        if let Some(parent) = details.parent {
            self.require(can.parents || parent.is_none(), &format!("subtasks ({USE_CHECKLIST})"))?;
            edits.push(Field::Parent(parent));
        }
        self.require(can.blockers || details.blockers.wanted().next().is_none(), "blockers")?;
        let replaced = card.blockers.iter().filter(|_| details.blockers.replace.is_some());
        edits.extend(replaced.map(|id| Field::Blocker(*id, false)));
        edits.extend(details.blockers.wanted().map(|id| Field::Blocker(*id, true)));
        edits.extend(details.blockers.remove.iter().map(|id| Field::Blocker(*id, false)));
        let unblocks = |id| {
            details.blockers.remove.contains(id)
                || details.blockers.replace.as_ref().is_some_and(|_| !details.blockers.wanted().any(|kept| kept == id))
        };
        if !can.removes_blockers && card.blockers.iter().any(unblocks) {
            let tracker = self.board.tracker.name();
            return Err(Error::new(Code::Unsupported, format!("a blocker can be removed only in {tracker} itself")));
        }

        let mut due_date = Vec::new();
        if details.start.is_some() || details.due.is_some() {
            self.check_dates(details.start.unwrap_or(card.start), details.due.unwrap_or(card.due))?;
        }
        due_date.extend(details.start.map(|start| Field::Start(start.map(|start| self.held(start)))));
        if let Some(due) = details.due {
            due_date.push(Field::Due(due.map(|due| self.held(due))));
            let text = description.as_ref().unwrap_or(&card.description);
            if let Some(footer) = Footer::read(text).filter(|footer| can.plan_footer && footer.due.is_some()) {
                let due = due.map(|due| due.date(&self.context.now.zone).to_string());
                due_date.push(Field::Description(Footer { due, ..footer }.write(text, locale)));
            }
        }
        let mut labels = self.tag_changes(card, within.unwrap_or(Verb::Label), &[TagKind::Label], &details.labels)?;
        labels.extend(self.tag_changes(card, within.unwrap_or(Verb::Label), TagKind::GROUPS, &details.groups)?);
        let members = self.tag_changes(card, within.unwrap_or(Verb::Assign), &[TagKind::Member], &details.assignees)?;
        let (mut assigned, unassigned): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|value| matches!(value, Field::Tag(_, true)));
        if can.one_assignee && !assigned.is_empty() {
            // One takes the other's place in a single step. The idle one after it still shows the guard both verbs.
            assigned.extend(unassigned.clone());
        }
        Ok(vec![
            (Verb::Edit, edits),
            (Verb::SetDue, due_date),
            (Verb::Label, labels),
            // In this order, a member whom the tracker turns down does not leave the card with nobody.
            (Verb::Assign, assigned),
            (Verb::Unassign, unassigned),
        ])
    }

    /// The new description, if it changes. Where the tracker keeps our marker and footer there, they survive.
    fn description(&self, card: &Card, details: &Details, estimate: Option<Option<String>>) -> Result<Option<String>> {
        let estimate = estimate.filter(|_| self.can().plan_footer);
        if details.description.is_none() && details.append_description.is_none() && estimate.is_none() {
            return Ok(None);
        }
        let mut text = details.description.as_ref().unwrap_or(&card.description).clone();
        let mut footer = None;
        if self.can().plan_footer {
            footer = Some(Footer::read(&text).or_else(|| Footer::read(&card.description)).unwrap_or_default());
            if details.append_description.is_some() {
                text = Footer::default().write(&text, None);
            }
            if let Some(token) = footer::marker(&card.description).filter(|_| footer::marker(&text).is_none()) {
                text = footer::marked(token, &text);
            }
        }
        if let Some(paragraph) = &details.append_description {
            text = footer::append(&text, paragraph);
        }
        if let Some(footer) = footer {
            let estimate = estimate.unwrap_or(footer.estimate);
            text = Footer { estimate, ..footer }.write(&text, self.context.policy.locale.as_deref());
        }
        self.check_text("description", &text).map(|()| Some(text))
    }

    /// Markdown that is handed back as it was read changes nothing.
    fn html_description(&self, card: &Card, details: &Details) -> Result<Vec<Field>> {
        let present = card.html.as_deref().unwrap_or(html::BLANK);
        let edited = details.description.as_ref().filter(|markdown| markdown.trim() != card.description);
        let mut new = match &details.html {
            Some(given) if given.trim().is_empty() => Some(html::BLANK.to_owned()),
            Some(given) => Some(self.check_text("description", given).map(|()| given.clone())?),
            None => edited.map(|markdown| html::from_markdown(markdown, present)),
        };
        if let Some(more) = &details.append_description {
            new = Some(html::append(new.as_deref().unwrap_or(present), more));
        }
        Ok(match new {
            Some(new) => vec![Field::Description(html::to_markdown(&new)), Field::Html(Some(new))],
            None if details.description.is_some() => vec![Field::Description(card.description.clone())],
            None => Vec::new(),
        })
    }

    pub(super) fn check_dates(&self, start: Option<When>, due: Option<When>) -> Result<()> {
        let (can, zone) = (self.can(), &self.context.now.zone);
        let timed = [start, due].iter().any(|when| matches!(when, Some(When::At(_))));
        self.require(can.moments || !timed, "a time of day (give a date such as 2030-05-06)")?;
        match start.zip(due) {
            Some((start, due)) if can.ordered_dates && start.date(zone) > due.date(zone) => {
                Err(Error::invalid(format!("the card would start on {start}, after it is due on {due}")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn tag_changes(
        &mut self,
        card: &Card,
        verb: Verb,
        kinds: &[TagKind],
        change: &SetChange<String>,
    ) -> Result<Vec<Field>> {
        let mut add = Vec::new();
        for name in change.wanted() {
            add.push(self.usable_tag(verb, kinds, name)?);
        }
        let mut remove =
            change.remove.iter().map(|name| Ok(self.find_tag(kinds, name)?.id)).collect::<Result<Vec<_>>>()?;
        add.retain(|tag| !remove.contains(tag));
        if change.replace.is_some() {
            let present = kinds.iter().flat_map(|kind| self.board.tags_of(card, *kind));
            remove.extend(present.map(|tag| tag.id).filter(|tag| !add.contains(tag)));
        }
        for kind in kinds.iter().filter(|kind| kind.is_exclusive() && !self.board.is_built_in()) {
            let mut joined = self.board.tags.iter().filter(|tag| tag.kind == *kind && add.contains(&tag.id));
            let Some(group) = joined.next() else { continue };
            self.require(joined.next().is_none(), &format!("a card in more than one {kind}"))?;
            let end = group.facts.as_ref().and_then(|facts| facts.end).filter(|_| !card.tags.contains(&group.id));
            if end.is_some_and(|end| end.ends(&self.context.now.zone) < self.context.now.at) {
                return Err(violation(format!("the {kind} {:?} has ended, so it takes no more cards", group.name)));
            }
            remove.extend(self.board.tags_of(card, *kind).map(|tag| tag.id).filter(|tag| *tag != group.id));
        }
        let is_lane = |tag: &TagId| self.board.tag(*tag).is_some_and(|tag| tag.kind == TagKind::Swimlane);
        if !self.board.is_built_in() && !add.iter().any(is_lane) {
            self.require(change.replace.is_some() || !remove.iter().any(is_lane), "a card in no swimlane")?;
            remove.retain(|tag| !is_lane(tag));
        }
        if kinds == [TagKind::Member] && self.can().one_assignee {
            let staying =
                self.board.tags_of(card, TagKind::Member).map(|tag| tag.id).filter(|tag| !remove.contains(tag));
            let alone =
                add.iter().copied().chain(staying).all(|member| add.first().is_none_or(|first| *first == member));
            self.require(alone, "a second assignee (assignees replaces the one it has)")?;
        }
        let added = add.into_iter().map(|tag| Field::Tag(tag, true));
        Ok(added.chain(remove.into_iter().map(|tag| Field::Tag(tag, false))).collect())
    }

    /// A tracker that holds only moments gets a day as its local noon, which is that day for colleagues far away too.
    pub(super) fn held(&self, when: When) -> When {
        match when {
            When::Day(_) if !self.can().whole_days => {
                When::At(when.begins(&self.context.now.zone).plus(12 * Time::HOUR))
            }
            _ => when,
        }
    }
}
