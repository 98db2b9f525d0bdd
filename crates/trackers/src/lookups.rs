//! Questions that only some trackers can answer. The answers go straight to the caller, and into no mirror.

use kanbridge_model::record::{CardRecord, Layout};
use kanbridge_model::{Result, Tie};

use crate::Call;

/// Boards and cards go by their keys.
pub trait Lookups {
    fn profile(&self, call: Call<'_>) -> Result<Profile>;
    /// The members who can be given a card.
    fn assignable(&self, call: Call<'_>, board: &str) -> Result<Vec<String>>;
    /// The kinds of link between cards, as far as this user can learn them.
    fn relations(&self, call: Call<'_>, board: &str) -> Result<Vec<LinkType>>;
    /// `tie` with both the name and the number of its relation, if the card has that link now.
    fn identify(&self, call: Call<'_>, board: &str, card: &str, tie: &Tie) -> Result<Option<Tie>>;
    /// Whether the query is in the tracker's own search language.
    fn has_filters(&self, query: &str) -> bool;
    /// The cards that match, without labels, parents or blockers, and as much of the layout as they name.
    fn filter(&self, call: Call<'_>, board: &str, query: &str) -> Result<(Layout, Vec<CardRecord>)>;
}

#[derive(Debug, Default)]
pub struct Profile {
    pub name: Option<String>,
    pub email: Option<String>,
    pub role: Option<String>,
    /// Where the user has chosen one.
    pub timezone: Option<String>,
}

#[derive(Debug)]
pub struct LinkType {
    pub name: String,
    pub number: Option<u32>,
    /// A new install has it, and nothing shows that this one still does.
    pub assumed: bool,
}
