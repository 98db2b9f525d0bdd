//! Building a board from a file that knows its lists, people and labels only by name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, History, Layout, ListRecord, Snapshot, TagRecord};
use kanbridge_model::search::{fold, name_key};
use kanbridge_model::{
    Board, Category, Checklist, Code, Error, EventDetail, Item, Kinds, List, Priority, Result, Span, TagKind, Time,
    clip, limits, quoted,
};

use super::loops;

/// More than this means that the wrong column or field was taken for the status.
const MOST_LISTS: usize = 1000;
const SPACING: f64 = 1024.0;

#[derive(Default)]
pub(super) struct Draft {
    lists: Vec<List>,
    tags: Vec<Arc<TagRecord>>,
    /// Places in `lists`, `tags` and `cards`, by key.
    list_places: HashMap<String, usize>,
    tag_places: HashMap<(TagKind, String), usize>,
    card_places: HashMap<String, usize>,
    cards: Vec<CardRecord>,
    /// The row or file of each card.
    origins: Vec<String>,
    /// How many cards have had each shared id.
    namesakes: HashMap<String, usize>,
    comments: Vec<EventRecord>,
    left_out: BTreeMap<String, usize>,
    /// The source says which cards are completed. Otherwise those in a done list are.
    pub knows_completion: bool,
}

impl Draft {
    /// The key of the list with this name, in any letter case. A card whose list has no name goes to a fitting one.
    pub(super) fn list(&mut self, name: &str, category: Option<Category>) -> Result<String> {
        self.keyed_list(name_key(name), name, category, false)
    }

    /// Such a list may share its name with an open one, or with an archived one of another category.
    pub(super) fn archived_list(&mut self, name: &str, category: Option<Category>) -> Result<String> {
        let key = format!("{} (archived, {})", name_key(name), category.map_or("list", Category::word));
        self.keyed_list(key, name, category, true)
    }

    fn keyed_list(&mut self, key: String, name: &str, category: Option<Category>, archived: bool) -> Result<String> {
        if !key.is_empty() && !self.list_places.contains_key(&key) {
            if self.lists.len() == MOST_LISTS {
                return Err(Error::invalid(format!("there are more than {MOST_LISTS} statuses, which is the limit")));
            }
            let mut list = List::named(&limits::line("the status", name, limits::NAME_CHARS)?);
            (list.key, list.guessed, list.archived) = (Some(key.clone()), category.is_none(), archived);
            list.category = category.unwrap_or(list.category);
            self.list_places.insert(key.clone(), self.lists.len());
            self.lists.push(list);
        }
        Ok(key)
    }

    /// For a source in which the order of lists is only that of its cards.
    pub(super) fn sort_lists(&mut self) {
        // Each is guessed alone, since its neighbours mean nothing.
        self.lists.chunks_mut(1).for_each(|list| Category::guess(list, |_| true));
        self.lists.sort_by_key(|list| list.category);
    }

    pub(super) fn tag(&mut self, card: &mut CardRecord, kind: TagKind, name: &str, handle: Option<&str>) -> Result<()> {
        card.tags.extend(self.tag_record(kind, name, handle)?.map(|tag| (kind, tag.key.clone())));
        Ok(())
    }

    fn tag_record(&mut self, kind: TagKind, name: &str, handle: Option<&str>) -> Result<Option<Arc<TagRecord>>> {
        let username = name.trim().strip_prefix('@').filter(|_| kind == TagKind::Member);
        let (name, handle) = (username.unwrap_or(name).trim(), username.or(handle));
        limits::chars(&format!("the {kind}"), name, limits::NAME_CHARS)?;
        let key = name_key(if name.is_empty() { handle.unwrap_or_default() } else { name });
        if key.is_empty() {
            return Ok(None);
        }
        let place = *self.tag_places.entry((kind, key.clone())).or_insert(self.tags.len());
        if place == self.tags.len() {
            self.tags.push(Arc::new(TagRecord { kind, key, name: name.into(), handle: handle.map(Into::into) }));
        }
        Ok(Some(Arc::clone(&self.tags[place])))
    }

    /// A priority that is none of ours becomes a label, so it is not lost.
    pub(super) fn priority(&mut self, card: &mut CardRecord, word: &str) -> Result<()> {
        card.priority = match fold(word).as_str() {
            "urgent" | "critical" | "highest" | "blocker" => Priority::Urgent,
            "high" | "major" => Priority::High,
            "medium" | "normal" | "med" => Priority::Medium,
            "low" | "lowest" | "minor" | "trivial" => Priority::Low,
            "none" | "no priority" => Priority::None,
            _ if word.trim().is_empty() => Priority::None,
            _ => return self.tag(card, TagKind::Label, &format!("priority: {}", word.trim()), None),
        };
        Ok(())
    }

    /// `number` tells the card's comments apart.
    pub(super) fn comment(
        &mut self,
        card: &CardRecord,
        number: usize,
        author: &str,
        at: Time,
        text: String,
    ) -> Result<()> {
        limits::text("a comment", &text)?;
        let detail = EventDetail {
            key: Some(format!("{}/comment-{number}", card.key)),
            action: "commentCard".into(),
            card_name: Some(card.title.clone()),
            ..EventDetail::default()
        };
        let (actor, card) = (self.tag_record(TagKind::Member, author, None)?, Some(card.key.clone()));
        self.comments.push(EventRecord {
            at,
            kinds: Kinds::COMMENTED,
            actor,
            card,
            comment: Some(text),
            detail,
            ..EventRecord::default()
        });
        Ok(())
    }

    pub(super) fn leave_out(&mut self, what: &str, count: usize) {
        if count > 0 {
            *self.left_out.entry(what.into()).or_default() += count;
        }
    }

    /// For a card whose source lets it share an id. Links to the id lead to the first card that had it.
    pub(super) fn free_key(&mut self, key: String) -> String {
        if !self.card_places.contains_key(&key) {
            return key;
        }
        let number = self.namesakes.entry(key.clone()).and_modify(|count| *count += 1).or_insert(2);
        format!("{key}~{number}")
    }

    /// A card with no position goes below the cards before it.
    pub(super) fn add(&mut self, origin: &str, mut card: CardRecord) -> Result<()> {
        card.title = limits::line("the title", &card.title.replace('\u{a0}', " "), limits::TITLE_CHARS)?;
        limits::text("the description", card.description.get_or_insert_default())?;
        limits::chars("the id", &card.key, limits::NAME_CHARS)?;
        limits::chars("the estimate", card.estimate.as_deref().unwrap_or_default(), limits::NAME_CHARS)?;
        if let Some(other) = self.card_places.insert(card.key.clone(), self.cards.len()) {
            return Err(Error::invalid(format!(
                "the id {} is also that of {}",
                quoted(&card.key),
                self.origins[other]
            )));
        }
        if card.position == 0.0 {
            card.position = self.cards.last().map_or(0.0, |last| last.position) + SPACING;
        }
        card.checklists.get_or_insert_default();
        card.links.get_or_insert_default();
        card.active_at = card.active_at.max(card.created_at);
        self.origins.push(origin.into());
        self.cards.push(card);
        Ok(())
    }

    pub(super) fn cards_mut(&mut self) -> impl Iterator<Item = &mut CardRecord> {
        self.cards.iter_mut()
    }

    /// Turns the ways in which cards name one another into keys.
    pub(super) fn rename_links(&mut self, key_of: impl Fn(&str) -> Option<String>) {
        for link in self.cards.iter_mut().flat_map(|card| card.parent.iter_mut().chain(&mut card.blockers)) {
            if let Some(key) =
                Some(&*link).filter(|link| !self.card_places.contains_key(*link)).and_then(|link| key_of(link))
            {
                *link = key;
            }
        }
    }

    pub(super) fn finish(mut self, board: BoardRecord, as_of: Time) -> Result<Snapshot> {
        self.complete_lists();
        let categories: HashMap<_, _> = self.lists.iter().map(|list| (list.public_id(), list.category)).collect();
        let first = |wanted: &[Category]| {
            self.lists.iter().find(|list| list.is_open() && wanted.contains(&list.category)).map(List::public_id)
        };
        let (entry, done) = (first(&[Category::Backlog, Category::Unstarted]), first(&[Category::Done]));
        for card in &mut self.cards {
            if card.list.is_empty() {
                card.list =
                    if card.completed { &done } else { &entry }.clone().unwrap_or_else(|| self.lists[0].public_id());
            }
            // With no date at all, a card would seem untouched since 1970.
            card.active_at = Some(card.active_at).filter(|at| *at != Time::default()).unwrap_or(as_of);
            let in_done = categories.get(&card.list) == Some(&Category::Done);
            card.completed |= in_done && !self.knows_completion;
            card.closed_at = card.closed_at.filter(|_| in_done || card.completed);
        }
        let over = self.lists.iter().filter(|list| list.archived || list.category.is_final());
        let over: HashSet<_> = over.map(List::public_id).collect();
        self.check_links(|card| !card.archived && !card.completed && !over.contains(&card.list))?;
        let list = |(list, place): (List, u32)| ListRecord {
            key: list.public_id(),
            position: f64::from(place) * SPACING,
            category: Some(list.category).filter(|_| !list.guessed),
            name: list.name,
            archived: list.archived,
            ..ListRecord::default()
        };
        let lists = self.lists.into_iter().zip(1..).map(list).collect();
        self.comments.sort_by_key(|comment| comment.at);
        Ok(Snapshot {
            layout: Layout {
                board,
                lists,
                tags: self.tags.into_iter().map(Arc::unwrap_or_clone).collect(),
                ..Layout::default()
            },
            cards: self.cards,
            history: History { events: self.comments, covers: Span { from: Time::MAX, to: Time::MAX } },
            as_of,
            left_out: self.left_out.into_iter().collect(),
        })
    }

    /// Adds what a board needs for work to be created, started and finished.
    fn complete_lists(&mut self) {
        Category::guess(&mut self.lists, |_| true);
        let had: Vec<_> = self
            .lists
            .iter()
            .filter(|list| list.is_open())
            .map(|list| list.category.max(Category::Unstarted))
            .collect();
        for (name, category) in Board::DEFAULT_LISTS {
            let second_started =
                !had.is_empty() && self.lists.iter().any(|list| list.is_open() && list.category == category);
            if !had.contains(&category) && !second_started && !self.list_places.contains_key(&name_key(name)) {
                let place = self.lists.iter().position(|list| list.category > category).unwrap_or(self.lists.len());
                self.lists
                    .insert(place, List { key: Some(name_key(name)), category, guessed: false, ..List::named(name) });
            }
        }
    }

    /// Drops and counts links that lead nowhere, and refuses cards that could never be finished.
    fn check_links(&mut self, is_open: impl Fn(&CardRecord) -> bool) -> Result<()> {
        let place = |key: &String| self.card_places.get(key).copied();
        let parents: Vec<_> = self.cards.iter().map(|card| card.parent.as_ref().and_then(place)).collect();
        let mut waits_for = vec![Vec::new(); self.cards.len()];
        let (mut no_parent, mut no_blocker, mut on_ancestor) = (0, 0, 0);
        for (at, card) in self.cards.iter_mut().enumerate() {
            let ancestors = std::iter::successors(parents[at], |parent| parents[*parent]);
            let ancestors: Vec<_> = ancestors.take(limits::SUBTASK_DEPTH + 1).collect();
            if ancestors.len() > limits::SUBTASK_DEPTH {
                let message = format!("subtasks nest at most {} deep, and not in a circle", limits::SUBTASK_DEPTH);
                return Err(Error::invalid(message).about(&self.origins[at]));
            }
            no_parent += usize::from(card.parent.take_if(|_| parents[at].is_none()).is_some());
            parents[at].into_iter().for_each(|parent| waits_for[parent].push(at));
            card.blockers.retain(|key| {
                let blocker = self.card_places.get(key).copied();
                // A parent waits for its subtasks here, so one that waited for its parent would wait for ever.
                let kept = blocker.filter(|blocker| !ancestors.contains(blocker));
                no_blocker += usize::from(blocker.is_none());
                on_ancestor += usize::from(kept != blocker);
                waits_for[at].extend(kept);
                kept.is_some()
            });
        }
        self.leave_out("links to a parent that is not in the source", no_parent);
        self.leave_out("dependencies on a card that is not in the source", no_blocker);
        self.leave_out("dependencies of a subtask on its own parent", on_ancestor);
        // A cycle through a finished card holds nothing up, and old boards have them.
        waits_for.iter_mut().zip(&self.cards).filter(|(_, card)| !is_open(card)).for_each(|(links, _)| links.clear());
        let Some(cycle) = loops::find(&waits_for) else { return Ok(()) };
        let path = cycle.iter().map(|at| self.origins[*at].as_str()).collect::<Vec<_>>().join(" → ");
        let message = format!("these make a cycle, each waiting for the next; remove one link: {}", clip(&path, 1000));
        Err(Error::new(Code::RuleViolation, message))
    }
}

/// Items are lines such as `- [x] Text`, each with the box or without.
pub(super) fn checklist<'a>(name: &str, lines: impl Iterator<Item = &'a str>) -> Option<Checklist> {
    let id = fold(name).replace(' ', "-");
    let item = |(line, place): (&str, usize)| {
        let line = line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")).unwrap_or(line);
        let ticked = line.strip_prefix("[x]").or_else(|| line.strip_prefix("[X]"));
        let text = ticked.or_else(|| line.strip_prefix("[ ]")).unwrap_or(line).trim();
        Item { id: format!("{id}-{place}"), text: text.into(), checked: ticked.is_some(), ..Item::default() }
    };
    let items: Vec<_> = lines.map(str::trim).filter(|line| !line.is_empty()).zip(1..).map(item).collect();
    (!items.is_empty()).then(|| Checklist { id, name: name.into(), items })
}
