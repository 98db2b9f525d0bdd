//! One tracker's settings: who may write what, and the short names for its boards, lists and people.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::{Board, Category, Code, Error, List, Result, Verb, same_name};

/// Unless the settings say otherwise, each means the first list of these categories.
const STANDARD_ALIASES: [(&str, &[Category]); 3] =
    [("wip", &[Category::Started]), ("done", &[Category::Done]), ("open", &[Category::Unstarted, Category::Backlog])];

/// Unknown keys here are ignored, since other tools keep theirs in the same file. Inside `autonomous` they are
/// errors: a misspelt limit must never become no limit.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    pub autonomous: Autonomous,
    pub locale: Option<String>,
    pub boards: Aliases,
    pub lists: Aliases,
    pub labels: Aliases,
    pub members: Aliases,
    pub task_aliases: Aliases,
    pub defaults: Defaults,
    /// Whether a remote board follows the subtask rules of built-in ones.
    pub workflow_rules: bool,
    pub claim_minutes: Option<u32>,
    /// Set from the environment, never from a file.
    #[serde(skip)]
    pub confirmed_writes: bool,
    /// Each caller brings their own credential, and the tracker enforces their rights.
    #[serde(skip)]
    pub open_writes: bool,
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Autonomous {
    pub enabled: bool,
    pub allow: Vec<Verb>,
    pub scope: Scope,
    pub rate_limit: RateLimit,
    pub audit_log: Option<PathBuf>,
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    pub boards: Vec<String>,
    pub lists: Vec<String>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct RateLimit {
    pub writes_per_minute: usize,
    pub comments_per_minute: usize,
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Defaults {
    pub board_alias: Option<String>,
    pub list_alias: Option<String>,
    pub close_list_alias: Option<String>,
    pub assignee_alias: Option<String>,
    pub escalate_to_alias: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a list of {id, alias}, or a table from alias to id")]
pub enum Aliases {
    Listed(Vec<Alias>),
    Table(BTreeMap<String, String>),
}

#[derive(Debug, Clone, Deserialize)]
pub struct Alias {
    pub id: String,
    pub alias: Option<String>,
}

impl Default for RateLimit {
    fn default() -> Self {
        Self { writes_per_minute: 30, comments_per_minute: 10 }
    }
}

impl Default for Aliases {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl Aliases {
    /// Several boards may each have a list with the same alias.
    pub fn ids(&self, alias: &str) -> Vec<&str> {
        match self {
            Self::Listed(entries) => {
                entries.iter().filter(|entry| entry.alias.as_deref() == Some(alias)).map(|entry| &*entry.id).collect()
            }
            Self::Table(table) => table.get(alias).map(String::as_str).into_iter().collect(),
        }
    }

    /// The id behind an alias; any other text stands for itself.
    pub fn expand<'a>(&'a self, text: &'a str) -> &'a str {
        self.ids(text).first().copied().unwrap_or(text)
    }
}

impl Scope {
    pub fn has_board(&self, board: &Board) -> bool {
        // Only Trello makes up a short link itself, and never gives it to another board.
        let short_link = board.short_link.as_ref().filter(|_| board.tracker == crate::TrackerKind::Trello);
        self.boards
            .iter()
            .any(|entry| means(board, entry, board.lasting_id(), &board.name) || short_link == Some(entry))
    }

    pub(crate) fn has_list(&self, board: &Board, list: &List) -> bool {
        self.lists.iter().any(|entry| means(board, entry, &list.public_id(), &list.name))
    }
}

/// Anyone can rename a remote board or list, so there only ids count.
fn means(board: &Board, entry: &str, id: &str, name: &str) -> bool {
    entry == id || (board.is_built_in() && same_name(entry, name))
}

impl Policy {
    pub fn validate(&self) -> Result<()> {
        let RateLimit { writes_per_minute, comments_per_minute } = self.autonomous.rate_limit;
        for (name, limit) in [("writesPerMinute", writes_per_minute), ("commentsPerMinute", comments_per_minute)] {
            if !(1..=600).contains(&limit) {
                let message = format!("autonomous.rateLimit.{name} must be from 1 to 600, not {limit}");
                return Err(Error::new(Code::InvalidConfig, message));
            }
        }
        if self.claim_minutes == Some(0) {
            return Err(Error::new(Code::InvalidConfig, "claimMinutes must be at least 1"));
        }
        Ok(())
    }

    pub fn claim_millis(&self) -> i64 {
        i64::from(self.claim_minutes.unwrap_or(240)) * crate::Time::MINUTE
    }

    fn aliased_list<'a>(&self, board: &'a Board, alias: &str) -> Option<&'a List> {
        self.lists.ids(alias).into_iter().find_map(|id| board.find_list(id).ok())
    }

    pub(crate) fn is_standard_alias(alias: &str) -> bool {
        STANDARD_ALIASES.iter().any(|(name, _)| *name == alias)
    }

    /// The list that the settings give an alias. Failing that, a standard alias goes by category, and any other by name.
    pub(crate) fn list_meant<'a>(&self, board: &'a Board, alias: &str) -> Option<&'a List> {
        self.aliased_list(board, alias).or_else(|| match STANDARD_ALIASES.iter().find(|(name, _)| *name == alias) {
            Some((_, categories)) => categories.iter().find_map(|category| board.first_list(*category)),
            None => board.find_list(alias).ok(),
        })
    }

    /// By an alias in the settings, then by id or name, then by a standard alias.
    pub fn find_list<'a>(&self, board: &'a Board, wanted: &str) -> Result<&'a List> {
        let alias = wanted.trim().to_lowercase();
        let standard = |error| self.list_meant(board, &alias).filter(|_| Self::is_standard_alias(&alias)).ok_or(error);
        self.aliased_list(board, wanted).map_or_else(|| board.find_list(wanted).or_else(standard), Ok)
    }

    /// The lists that the settings call `wip` and `done` are known to be started and done.
    pub fn categorise(&self, board: &mut Board) {
        let close = self.defaults.close_list_alias.as_deref().unwrap_or("done");
        for (alias, category) in [("wip", Category::Started), ("done", Category::Done), (close, Category::Done)] {
            let id = self.aliased_list(board, alias).map(|list| list.id);
            if let Some(list) = board.lists.iter_mut().find(|list| Some(list.id) == id && list.guessed) {
                (list.category, list.guessed) = (category, false);
            }
        }
    }
}
