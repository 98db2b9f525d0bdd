//! Plane, self-hosted or cloud, through `/api/v1`. A project is a board, a state a list, and a work item a card.

mod activity;
mod allowance;
mod client;
mod client_tokens;
mod items;
mod names;
mod pieces;
mod projects;
pub(crate) mod webhook;
mod wire;
mod workspaces;
mod writes;

use std::collections::HashMap;
use std::fmt::Display;
use std::time::Instant;

use kanbridge_model::guard::Permit;
use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, History, Layout, TagRecord};
use kanbridge_model::{Code, Error, Result, Span, Time, TrackerKind};
use parking_lot::Mutex;

use self::client::{API, Client};
use self::names::{Id, ItemName, ProjectName, Within};
use self::wire::{Project, User};
use crate::{
    Call, CardReport, Depth, Environment, Identity, Part, Piecemeal, Request, Target, Tracker, Workspaces, Write, http,
};

const DEFAULT_WORKSPACE: &str = "PLANE_DEFAULT_WORKSPACE";
const DEFAULT_PROJECT_ID: &str = "PLANE_DEFAULT_PROJECT_ID";
const DEFAULT_IDENTIFIER: &str = "PLANE_DEFAULT_PROJECT_IDENTIFIER";

pub(crate) struct Plane {
    client: Client,
    default_workspace: Option<String>,
    default_project_id: Option<String>,
    default_identifier: Option<String>,
    /// By workspace, with the time of reading.
    projects: Mutex<HashMap<String, (Instant, Vec<Project>)>>,
    /// Of the items seen lately, by key.
    ids: Mutex<HashMap<String, Id>>,
}

impl Plane {
    pub(crate) fn new(environment: Environment<'_>) -> Self {
        let setting = |name| environment(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        Self {
            client: Client::new(environment),
            default_workspace: setting(DEFAULT_WORKSPACE),
            default_project_id: setting(DEFAULT_PROJECT_ID),
            default_identifier: setting(DEFAULT_IDENTIFIER),
            projects: Mutex::default(),
            ids: Mutex::default(),
        }
    }

    /// Where the web app is.
    fn site(&self) -> Result<String> {
        let origin = self.client.origin()?;
        Ok(if origin == "https://api.plane.so" { "https://app.plane.so".into() } else { origin })
    }

    /// A URL of another Plane names nothing here, though this one may well have the same keys.
    fn named_by_url(&self, url: &str) -> Option<Within<(ProjectName, Option<ItemName>)>> {
        let without_scheme = |url: &str| url.split_once("://").map_or(url, |(_, rest)| rest).to_owned();
        names::in_web_path(without_scheme(url).strip_prefix(&without_scheme(&self.site().ok()?))?.strip_prefix('/')?)
    }

    fn key_in(&self, workspace: &str, name: impl Display) -> String {
        if self.default_workspace.as_deref() == Some(workspace) {
            name.to_string()
        } else {
            format!("{workspace}/{name}")
        }
    }

    fn key(&self, (workspace, name): Within<impl Display>) -> String {
        workspace.map_or_else(|| name.to_string(), |workspace| self.key_in(&workspace, &name))
    }
}

impl Tracker for Plane {
    fn kind(&self) -> TrackerKind {
        TrackerKind::Plane
    }

    fn variables(&self) -> Vec<(&'static str, bool)> {
        let defaults = [
            (DEFAULT_WORKSPACE, self.default_workspace.is_some()),
            (DEFAULT_PROJECT_ID, self.default_project_id.is_some()),
            (DEFAULT_IDENTIFIER, self.default_identifier.is_some()),
        ];
        self.client.variables().into_iter().chain(defaults).collect()
    }

    fn read_only_advice(&self) -> Option<&'static str> {
        None
    }

    fn is_configured(&self) -> bool {
        self.client.has_credential()
    }

    /// Keys depend on the default workspace, so each default has mirrors of its own.
    fn identity(&self) -> Result<Identity> {
        let session = self.client.session()?;
        let workspace = self.default_workspace.as_ref().map(|_| self.slug(None)).transpose()?;
        let address = workspace.map_or(session.origin.clone(), |workspace| format!("{}/{workspace}", session.origin));
        Ok(Identity { fingerprint: http::fingerprint(&address, &session.key), address })
    }

    fn board_key(&self, text: &str) -> Option<String> {
        let named = match text.split_once(':').filter(|(kind, _)| kind.eq_ignore_ascii_case("plane")) {
            // A bare word may be a project's name, which the list of boards will tell.
            Some((_, name)) => {
                names::within(name.trim(), ProjectName::parse).filter(|(workspace, _)| workspace.is_some())
            }
            None => self.named_by_url(text).map(|(workspace, (project, _))| (workspace, project)),
        };
        named.map(|named| self.key(named))
    }

    fn card_key(&self, text: &str) -> Option<String> {
        let shown = || self.named_by_url(text).and_then(|(workspace, (_, item))| Some((workspace, item?)));
        names::within(text, ItemName::parse).or_else(shown).map(|named| self.key(named))
    }

    fn may_be_key(&self, text: &str) -> bool {
        let named = names::within(text, ProjectName::parse).filter(|(workspace, _)| workspace.is_some());
        named.is_some_and(|named| self.key(named) == text)
    }

    fn born(&self, _: &str) -> Option<Time> {
        None
    }

    fn me(&self, call: Call<'_>) -> Result<TagRecord> {
        let me: User = self.client.get(call, &format!("{API}/users/me/"), "")?;
        me.record().ok_or_else(|| Error::new(Code::TrackerFailed, "Plane did not say whose key this is"))
    }

    fn boards(&self, call: Call<'_>) -> Result<Vec<BoardRecord>> {
        let listed = if self.default_workspace.is_some() { None } else { self.list(call)? };
        let workspaces: Vec<Option<String>> =
            listed.map_or(vec![None], |listed| listed.into_iter().map(|workspace| Some(workspace.slug)).collect());
        let mut boards = Vec::new();
        for workspace in workspaces {
            let workspace = self.slug(workspace.as_deref())?;
            let projects = self.projects(call, &workspace, |_| false)?;
            for project in projects.into_iter().filter(|project| project.is_member != Some(false)) {
                boards.push(self.described(&workspace, project)?);
            }
        }
        Ok(boards)
    }

    fn layout(&self, call: Call<'_>, board: &str) -> Result<Layout> {
        let (place, board) = self.project_keyed(call, board)?;
        self.read_layout(call, &place, board, Part::ALL)
    }

    fn cards(&self, _: Call<'_>, _: &str, _: Vec<String>, _: Depth) -> Result<Vec<CardRecord>> {
        Err(only_in_pieces())
    }

    fn history(&self, _: Call<'_>, _: &str, _: Span) -> Result<History> {
        Err(only_in_pieces())
    }

    fn card(&self, call: Call<'_>, key: &str) -> Result<CardReport> {
        let (place, item) = self.find_item(call, key)?;
        let (id, card) = (item.id.clone(), self.card_record(call, &place, item)?);
        let comments = self.read_comments(call, &place, &id, &card.key, &card.title)?;
        Ok(CardReport {
            board: self.key_in(&place.workspace, &place.identifier),
            card,
            comments: Some(comments),
            relatives: None,
        })
    }

    fn find_card(&self, call: Call<'_>, board: &str, token: &str) -> Result<Option<String>> {
        self.item_made_with(call, board, token)
    }

    fn find_comment(&self, call: Call<'_>, comments: &[EventRecord], token: &str, _: &str) -> Result<Option<String>> {
        self.comment_made_with(call, comments, token)
    }

    fn preview(&self, target: Target<'_>, write: Write<'_>) -> Result<Vec<Request>> {
        self.requests(target, write)
    }

    fn apply(
        &self,
        permit: &Permit,
        target: Target<'_>,
        write: Write<'_>,
        completed: &mut Vec<String>,
    ) -> Result<Option<String>> {
        self.send(permit, target, write, completed)
    }

    fn piecemeal(&self) -> Option<&dyn Piecemeal> {
        Some(self)
    }

    fn workspaces(&self) -> Option<&dyn Workspaces> {
        Some(self)
    }
}

/// The service asks a tracker that is `Piecemeal` for none of these.
fn only_in_pieces() -> Error {
    Error::new(Code::Unsupported, "Plane's cards and history are read piece by piece")
}
