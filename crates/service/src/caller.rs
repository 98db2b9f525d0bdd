//! Who is asking, and how they follow or stop a long call.

use kanbridge_model::plan::Actor;
use kanbridge_model::{Code, Error, Result, limits};

use crate::Grant;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Mcp,
    Shell,
    Web,
}

pub trait Watcher: Sync {
    fn progress(&self, _done: u64, _total: Option<u64>, _doing: &str) {}

    fn is_cancelled(&self) -> bool {
        false
    }
}

pub struct Unwatched;

impl Watcher for Unwatched {}

#[derive(Clone)]
pub struct Caller<'a> {
    pub via: Via,
    /// The MCP client's name, or the login name. Many processes share it, so nothing belongs to it.
    pub name: String,
    /// A name chosen for this agent.
    pub agent: Option<String>,
    /// One stdio process, browser tab or command. Stateless HTTP has none.
    pub session: Option<String>,
    pub grant: Grant,
    pub watcher: &'a dyn Watcher,
}

pub fn new_session() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

impl Caller<'_> {
    /// With a session of its own, no limits and nobody watching.
    pub fn new(via: Via, name: &str) -> Self {
        let session = Some(new_session());
        Self { via, name: name.to_owned(), agent: None, session, grant: Grant::unlimited(), watcher: &Unwatched }
    }

    /// The same caller, under the name that a write's `agent` argument gives.
    pub(crate) fn as_agent(&self, agent: Option<&str>) -> Result<Self> {
        let agent = agent.map(|name| limits::line("agent", name, limits::NAME_CHARS)).transpose()?;
        Ok(Self { agent: agent.or_else(|| self.agent.clone()), ..self.clone() })
    }

    pub(crate) fn check_wanted(&self) -> Result<()> {
        if self.watcher.is_cancelled() { Err(Error::new(Code::Cancelled, "the call was cancelled")) } else { Ok(()) }
    }

    /// Whom changes are attributed to. An agent's name never hides the token that it came with.
    pub fn shown(&self) -> String {
        self.signed(self.agent.clone()).unwrap_or_else(|| self.name.clone())
    }

    pub(crate) fn session(&self) -> String {
        let by_agent = || self.agent.as_ref().map(|agent| format!("agent:{agent}"));
        self.signed(self.session.clone().or_else(by_agent)).unwrap_or_else(|| "http".into())
    }

    /// Whose claims and changes these are.
    pub(crate) fn owner(&self) -> Option<String> {
        let owner = match (&self.agent, self.via) {
            (Some(agent), _) => Some(format!("agent:{agent}")),
            (None, Via::Shell) => Some(format!("login:{}", self.name)),
            (None, _) => self.session.clone(),
        };
        self.signed(owner).map(|owner| if self.grant.name().is_some() { format!("token:{owner}") } else { owner })
    }

    /// Puts the token's name before one that the caller chose, so that nobody can pass for someone else.
    fn signed(&self, chosen: Option<String>) -> Option<String> {
        match (self.grant.name(), chosen) {
            (Some(token), Some(chosen)) => Some(format!("{token}/{chosen}")),
            (token, chosen) => token.map(str::to_owned).or(chosen),
        }
    }

    pub(crate) fn actor(&self, account: Option<String>) -> Actor {
        let person = self.via != Via::Mcp && self.agent.is_none();
        Actor { name: self.shown(), owner: self.owner(), person, account }
    }
}
