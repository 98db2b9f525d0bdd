//! Kanboard's rows. Only the fields named here are read, so the tokens in users and projects go no further.

use std::collections::BTreeMap;

use kanbridge_model::record::TagRecord;
use kanbridge_model::{TagKind, Time};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A number, which older servers send as text. Unset is `0`, `null` or `""`.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Real(pub f64);

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Real")]
pub(super) struct Int(pub i64);

/// Text that may be `null`.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(from = "Option<String>")]
pub(super) struct Text(pub String);

/// Names by id. PHP writes an empty one as a list.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Names {
    Some(BTreeMap<String, Text>),
    None([(); 0]),
}

#[derive(Clone, Deserialize)]
pub(super) struct User {
    pub id: Int,
    pub username: String,
    pub name: Text,
    pub role: String,
    #[serde(default)]
    pub email: Text,
    #[serde(default)]
    pub timezone: Text,
}

#[derive(Deserialize)]
pub(super) struct Project {
    pub id: Int,
    pub name: String,
    pub is_active: Int,
    pub description: Text,
    pub identifier: Text,
    pub priority_start: Int,
    pub priority_end: Int,
}

#[derive(Deserialize)]
pub(super) struct Column {
    pub id: Int,
    pub title: String,
    pub position: Int,
    pub task_limit: Int,
    pub description: Text,
}

/// A tag, category or swimlane.
#[derive(Clone, Deserialize)]
pub(super) struct Named {
    pub id: Int,
    pub name: String,
    #[serde(default)]
    pub project_id: Int,
    #[serde(default)]
    pub description: Text,
}

/// Search rows have every field; `getTask` and events lack the counts and some names.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Task {
    pub id: Int,
    pub title: Text,
    pub description: Text,
    pub reference: Text,
    pub project_id: Int,
    pub column_id: Int,
    pub swimlane_id: Int,
    pub category_id: Int,
    pub owner_id: Int,
    pub creator_id: Int,
    pub position: Int,
    pub is_active: Int,
    pub score: Int,
    pub priority: Int,
    pub color_id: Text,
    pub time_estimated: Real,
    pub time_spent: Real,
    pub date_creation: Int,
    pub date_modification: Int,
    pub date_completed: Int,
    pub date_moved: Int,
    pub date_started: Int,
    pub date_due: Int,
    pub project_name: Text,
    /// In events. A search calls it `column_name`.
    pub column_title: Text,
    pub column_name: Text,
    pub swimlane_name: Text,
    pub category_name: Text,
    pub assignee_name: Text,
    pub assignee_username: Text,
    pub nb_comments: Int,
    pub nb_subtasks: Int,
    pub nb_links: Int,
    pub nb_files: Int,
}

#[derive(Deserialize)]
pub(super) struct Subtask {
    pub id: Int,
    pub title: String,
    pub status: Int,
    pub time_estimated: Real,
    pub time_spent: Real,
    pub user_id: Int,
    pub username: Text,
    pub name: Text,
}

#[derive(Deserialize)]
pub(super) struct Comment {
    pub id: Int,
    pub date_creation: Int,
    pub comment: Text,
    pub user_id: Int,
    pub username: Text,
    pub name: Text,
    #[serde(default)]
    pub reference: Text,
}

/// Reads "this task `label` the other", and every other field is the other task's.
#[derive(Deserialize)]
pub(super) struct TaskLink {
    pub id: Int,
    pub label: String,
    pub task_id: Int,
    pub project_id: Int,
    pub column_id: Int,
    pub title: Text,
    pub is_active: Int,
}

#[derive(Deserialize)]
pub(super) struct File {
    pub id: Int,
    pub name: String,
    pub size: Int,
    pub date: Int,
    pub username: Text,
    pub user_name: Text,
}

impl Text {
    /// `None` for the empty text.
    pub(super) fn given(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0.clone())
    }
}

impl Int {
    pub(super) fn is_set(self) -> bool {
        self.0 != 0
    }

    pub(super) fn time(self) -> Time {
        Time(0).plus(self.0.saturating_mul(Time::SECOND))
    }

    /// The number in one of the model's keys, such as `12`, `#12` or `swimlane-12`.
    pub(super) fn of_key(key: &str) -> kanbridge_model::Result<Self> {
        let number = key.rsplit(['-', '#']).next().and_then(|digits| digits.parse().ok());
        let unknown = || format!("{} is not a Kanboard id", kanbridge_model::quoted(key));
        number.map(Self).ok_or_else(|| kanbridge_model::Error::unresolved(unknown()))
    }

    /// Swimlanes, categories and tags are numbered apart but looked up together, so their keys name their kind.
    pub(super) fn tag_key(self, kind: TagKind) -> String {
        if kind == TagKind::Member { self.to_string() } else { format!("{kind}-{self}") }
    }

    pub(super) fn tag(self, kind: TagKind, name: &str) -> TagRecord {
        TagRecord { kind, key: self.tag_key(kind), name: name.to_owned(), handle: None }
    }
}

/// Named as Kanboard's lists of members name them: by username where there is no name.
pub(super) fn member(id: Int, name: &Text, username: &str) -> TagRecord {
    id.tag(TagKind::Member, if name.0.is_empty() { username } else { &name.0 })
}

impl Names {
    pub(super) fn ids(self) -> Vec<String> {
        if let Self::Some(names) = self { names.into_keys().collect() } else { Vec::new() }
    }

    pub(super) fn tags(self, kind: TagKind) -> Vec<TagRecord> {
        let Self::Some(names) = self else { return Vec::new() };
        names.into_iter().filter_map(|(id, name)| Some(Int(id.parse().ok()?).tag(kind, &name.0))).collect()
    }
}

impl std::fmt::Display for Int {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl From<Real> for Int {
    fn from(Real(number): Real) -> Self {
        Self(number as i64)
    }
}

impl From<Option<String>> for Text {
    fn from(text: Option<String>) -> Self {
        Self(text.unwrap_or_default())
    }
}

impl<'de> Deserialize<'de> for Real {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self(0.0))
    }
}

impl Visitor<'_> for Real {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a number")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        Ok(Self(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(number as f64))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self, E> {
        Ok(Self(flag.into()))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self(0.0))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        if text.is_empty() { Ok(Self(0.0)) } else { text.parse().map(Self).map_err(E::custom) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_as_numbers_text_or_nothing() {
        let row = r#"{"id":"12","score":3,"date_due":null,"date_started":"","time_estimated":"1.5","title":null}"#;
        let task: Task = serde_json::from_str(row).unwrap();

        assert_eq!((task.id, task.score, task.date_due, task.date_started), (Int(12), Int(3), Int(0), Int(0)));
        assert_eq!(task.time_estimated.0, 1.5);
    }
}
