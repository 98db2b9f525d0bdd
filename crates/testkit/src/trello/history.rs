//! A board's actions in date order, which within a second is not the order of their ids.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::board::text;
use super::id::{created_at, parse_date};
use super::params::Params;
use super::refusal::{Refusal, Result};
use super::render::{self, Fields, Object};

/// Whether `since` and `before` take in an action at exactly that date. Atlassian does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DateBounds {
    #[default]
    Exclusive,
    Inclusive,
}

/// The date, then the order of arrival.
type Key = (i64, usize);

#[derive(Clone, Default)]
pub(super) struct History {
    actions: BTreeMap<Key, Arc<Action>>,
    by_id: HashMap<String, Key>,
    by_card: HashMap<String, BTreeSet<Key>>,
    arrivals: usize,
    /// The widest gap between an action's date and the time in its id, which bounds a search by id.
    skew: i64,
}

/// Kept as text: a tree of values takes several times the memory and must be written out on every read.
pub(super) struct Action {
    id: String,
    pub at: i64,
    kind: String,
    card: String,
    changed: Vec<String>,
    fields: Vec<(String, String)>,
}

impl History {
    pub fn push(&mut self, action: &Value) {
        let action = Action::new(action);
        self.arrivals += 1;
        let key = (action.at, self.arrivals);
        self.skew = self.skew.max(created_at(&action.id).map_or(0, |created| (action.at - created).abs()));
        self.by_id.insert(action.id.clone(), key);
        self.by_card.entry(action.card.clone()).or_default().insert(key);
        self.actions.insert(key, Arc::new(action));
    }

    pub fn get(&self, id: &str) -> Option<&Action> {
        self.actions.get(self.by_id.get(id)?).map(Arc::as_ref)
    }

    pub fn replace(&mut self, action: &Value) {
        if let Some(&key) = self.by_id.get(text(action, "id")) {
            self.actions.insert(key, Arc::new(Action::new(action)));
        }
    }

    pub fn erase_card(&mut self, card: &str) {
        for key in self.by_card.remove(card).unwrap_or_default() {
            self.actions.remove(&key);
        }
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Action> {
        self.actions.values().rev().map(Arc::as_ref)
    }

    /// Newest first.
    pub fn of_card(&self, card: &str) -> impl Iterator<Item = &Action> {
        let keys = self.by_card.get(card).into_iter().flatten().rev();
        keys.filter_map(|key| self.actions.get(key)).map(Arc::as_ref)
    }

    /// Newest first, narrowed to the dates that `query` could match.
    pub fn around(&self, query: &Query) -> impl Iterator<Item = &Action> {
        let from = query.since.as_ref().map_or(i64::MIN, |since| since.at - since.slack(self.skew));
        let to = query.before.as_ref().map_or(i64::MAX, |before| before.at + before.slack(self.skew));
        self.actions.range((from, 0)..=(to.max(from), usize::MAX)).rev().map(|(_, action)| action.as_ref())
    }
}

impl Action {
    fn new(action: &Value) -> Self {
        let entries = action.as_object().into_iter().flatten();
        Self {
            id: text(action, "id").to_owned(),
            at: parse_date(text(action, "date")).or_else(|| created_at(text(action, "id"))).unwrap_or_default(),
            kind: text(action, "type").to_owned(),
            card: text(&action["data"]["card"], "id").to_owned(),
            changed: action["data"]["old"].as_object().into_iter().flat_map(|old| old.keys().cloned()).collect(),
            fields: entries.map(|(key, value)| (key.clone(), value.to_string())).collect(),
        }
    }

    pub fn to_value(&self) -> Value {
        self.fields.iter().map(|(key, json)| (key.as_str(), render::parse(json))).collect()
    }

    /// `filter` is a type, or a type and a changed field as in `updateCard:idList`.
    fn is(&self, filter: &str) -> bool {
        match filter.split_once(':') {
            Some((kind, field)) => self.kind == kind && self.changed.iter().any(|changed| changed == field),
            None => filter == "all" || self.kind == filter,
        }
    }
}

/// Which actions a request wants, and how much of each.
pub(super) struct Query<'a> {
    filter: Vec<&'a str>,
    since: Option<Bound<'a>>,
    before: Option<Bound<'a>>,
    inclusive: bool,
    skip: usize,
    limit: usize,
    fields: Fields<'a>,
    /// `member` and `memberCreator`, unless switched off.
    people: Vec<(&'static str, Fields<'a>)>,
}

impl<'a> Query<'a> {
    /// For a path that ends in `/actions`.
    pub fn direct(params: &'a Params, default_filter: &'a str, bounds: DateBounds) -> Result<Self> {
        let query = Self::new(params, params.get("filter").unwrap_or(default_filter), ("", ""), bounds)?;
        let skip = params.count("page", 1000)?.unwrap_or(0) * query.limit;
        if skip + query.limit > 1000 { Err(Refusal::invalid("page")) } else { Ok(Self { skip, ..query }) }
    }

    /// For `actions=…` on a board or card.
    pub fn nested(params: &'a Params, default_filter: &'a str, bounds: DateBounds) -> Result<Option<Self>> {
        let filter = params.get("actions").unwrap_or(default_filter);
        (filter != "none").then(|| Self::new(params, filter, ("actions_", "action_"), bounds)).transpose()
    }

    fn new(params: &'a Params, filter: &'a str, (many, each): (&str, &str), bounds: DateBounds) -> Result<Self> {
        let mut people = Vec::new();
        for role in ["member", "memberCreator"] {
            if params.flag(&format!("{each}{role}"))? != Some(false) {
                people.push((role, params.fields(&format!("{each}{role}_fields"), "all")));
            }
        }
        Ok(Self {
            filter: filter.split(',').map(str::trim).collect(),
            since: Bound::read(params, &format!("{many}since"))?,
            before: Bound::read(params, &format!("{many}before"))?,
            inclusive: bounds == DateBounds::Inclusive,
            skip: 0,
            limit: params.count(&format!("{many}limit"), 1000)?.unwrap_or(50),
            fields: params.fields(&format!("{each}fields"), "all"),
            people,
        })
    }

    pub fn page<'h>(&self, actions: impl Iterator<Item = &'h Action>) -> String {
        let mut people = HashMap::new();
        let page = actions.filter(|action| self.matches(action)).skip(self.skip).take(self.limit);
        render::array(page.map(|action| self.render(action, &mut people)))
    }

    /// A page repeats the same few people, so each is trimmed once.
    fn render<'h>(&self, action: &'h Action, people: &mut HashMap<(&'h str, &'h str), String>) -> String {
        let mut object = Object::default();
        for (key, json) in &action.fields {
            if let Some((_, fields)) = self.people.iter().find(|(role, _)| role == key) {
                let trim = || if json == "null" { json.clone() } else { fields.trim(&render::parse(json)).finish() };
                object.push(key, people.entry((key, json)).or_insert_with(trim));
            } else if key != "member" && key != "memberCreator" && self.fields.has(key) {
                object.push(key, json);
            }
        }
        object.finish()
    }

    fn matches(&self, action: &Action) -> bool {
        let within = |bound: &Option<Bound>, side| {
            bound.as_ref().is_none_or(|bound| bound.admits(&action.id, action.at, side, self.inclusive))
        };
        self.filter.iter().any(|filter| action.is(filter))
            && within(&self.since, Ordering::Greater)
            && within(&self.before, Ordering::Less)
    }
}

/// A `since` or `before`. An id is compared with ids, not dates, so paging by id loses and repeats actions.
pub(super) struct Bound<'a> {
    pub id: Option<&'a str>,
    pub at: i64,
}

impl<'a> Bound<'a> {
    pub fn read(params: &'a Params, key: &str) -> Result<Option<Self>> {
        let parse = |text: &'a str| {
            let by_id = created_at(text).map(|at| Self { id: Some(text), at });
            by_id.or_else(|| parse_date(text).map(|at| Self { id: None, at })).ok_or_else(|| Refusal::invalid(key))
        };
        params.get(key).map(parse).transpose()
    }

    fn admits(&self, id: &str, at: i64, side: Ordering, inclusive: bool) -> bool {
        match self.id {
            Some(bound) => id.cmp(bound) == side,
            None => at.cmp(&self.at) == side || (inclusive && at == self.at),
        }
    }

    fn slack(&self, skew: i64) -> i64 {
        if self.id.is_some() { skew } else { 0 }
    }
}
