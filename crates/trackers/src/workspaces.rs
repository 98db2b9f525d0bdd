//! A tracker whose boards are kept in workspaces, of which the settings name at most one.

use kanbridge_model::Result;
use kanbridge_model::record::BoardRecord;

use crate::Call;

pub trait Workspaces: Send + Sync {
    /// `None` if the tracker will not say.
    fn list(&self, call: Call<'_>) -> Result<Option<Vec<Workspace>>>;
    /// The one `given`, if it can be a workspace's name, or else the default.
    fn workspace(&self, given: Option<&str>) -> Result<String>;
    /// With the boards that the account can see and has not joined.
    fn boards_in(&self, call: Call<'_>, workspace: Option<&str>) -> Result<Vec<BoardRecord>>;
    /// Text that `Tracker::board_key` takes.
    fn board(&self, at: Address<'_>) -> Result<String>;
    /// Text that `Tracker::card_key` takes.
    fn card(&self, at: Address<'_>, card: &str) -> Result<String>;
    /// The tracker's own search of titles, in the board at `at` or else in all of its workspace.
    fn search(&self, call: Call<'_>, at: Address<'_>, query: &str, limit: usize) -> Result<Vec<Hit>>;
}

#[derive(Debug, Clone, serde::Deserialize)]
pub struct Workspace {
    pub slug: String,
    pub name: Option<String>,
}

/// The settings supply what is missing.
#[derive(Debug, Default, Clone, Copy)]
pub struct Address<'a> {
    pub workspace: Option<&'a str>,
    pub board_id: Option<&'a str>,
    /// What the keys of the board's cards begin with.
    pub prefix: Option<&'a str>,
}

#[derive(Debug)]
pub struct Hit {
    pub key: String,
    pub short_link: String,
    pub title: String,
    pub board_lasting_id: String,
    pub board_link: String,
}
