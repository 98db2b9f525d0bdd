//! Kanboard, over JSON-RPC. Each call can cost it 60 ms of checking the token, batched or not, so calls are kept few.

mod activity;
mod client;
mod link_types;
mod links;
mod lockout;
mod lookups;
mod pages;
mod projects;
mod reasons;
mod retries;
mod search;
mod sending;
mod subtask_writes;
mod task;
mod task_writes;
mod tasks;
mod user;
mod values;
pub(crate) mod webhook;
mod wire;
mod writes;

use std::collections::HashMap;

use kanbridge_model::guard::Permit;
use kanbridge_model::plan::Details;
use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, History, Layout, TagRecord};
use kanbridge_model::{Result, Span, Time, TrackerKind};
use parking_lot::Mutex;

use self::client::Client;

use self::wire::Int;
use crate::{Beside, Call, CardReport, Depth, Environment, Glance, Identity, Lookups, Request, Target, Tracker, Write};

pub struct Kanboard {
    client: Client,
    /// For each project, how far back its activity is whole while it starts with the same event.
    reach: Mutex<HashMap<Int, (FirstEvent, Time)>>,
}

/// Its id and its time.
type FirstEvent = (Int, Time);

impl Kanboard {
    pub fn new(environment: Environment<'_>) -> Self {
        Self { client: Client::new(environment), reach: Mutex::default() }
    }

    fn task(&self, call: Call<'_>, key: &str, with_lists: bool, beside: Beside) -> Result<Glance> {
        let id = Int::of_key(key)?;
        let read_in = |project| task::read(&self.client, call, project, id, with_lists, beside);
        match self.client.last_project_of(id).map(read_in) {
            Some(Ok(Some(read))) => return Ok(read),
            Some(Err(error)) if error.is_outage() => return Err(error),
            _ => {}
        }
        let project = task::project_of(&self.client, call, id)?;
        self.client.note_task(id, project)?;
        read_in(project)?.ok_or_else(|| task::moved_meanwhile(id))
    }
}

impl Tracker for Kanboard {
    fn kind(&self) -> TrackerKind {
        TrackerKind::Kanboard
    }

    fn variables(&self) -> Vec<(&'static str, bool)> {
        self.client.variables.clone()
    }

    fn read_only_advice(&self) -> Option<&'static str> {
        Some("writes are off, so a user who is only a viewer of the projects is enough")
    }

    fn is_configured(&self) -> bool {
        self.client.has_credential()
    }

    fn identity(&self) -> Result<Identity> {
        let fingerprint = self.client.session()?.fingerprint.clone();
        Ok(Identity { address: self.client.site()?.to_owned(), fingerprint })
    }

    fn board_key(&self, text: &str) -> Option<String> {
        pages::key_in(self.client.site().ok(), text, pages::PROJECT)
    }

    fn card_key(&self, text: &str) -> Option<String> {
        pages::key_in(self.client.site().ok(), text, pages::TASK)
    }

    fn may_be_key(&self, text: &str) -> bool {
        pages::number(text).is_some()
    }

    fn born(&self, _: &str) -> Option<Time> {
        None
    }

    fn lookups(&self) -> Option<&dyn Lookups> {
        Some(&self.client)
    }

    fn me(&self, call: Call<'_>) -> Result<TagRecord> {
        let user = self.client.user(call)?;
        Ok(TagRecord { handle: Some(user.username.clone()), ..wire::member(user.id, &user.name, &user.username) })
    }

    fn knows_me(&self) -> bool {
        self.client.knows_user()
    }

    fn boards(&self, call: Call<'_>) -> Result<Vec<BoardRecord>> {
        projects::boards(&self.client, call)
    }

    fn layout(&self, call: Call<'_>, board: &str) -> Result<Layout> {
        projects::layout(&self.client, call, Int::of_key(board)?)
    }

    fn cards(&self, call: Call<'_>, board: &str, _: Vec<String>, depth: Depth) -> Result<Vec<CardRecord>> {
        tasks::read(&self.client, call, Int::of_key(board)?, depth)
    }

    fn history(&self, call: Call<'_>, board: &str, span: Span) -> Result<History> {
        // The newest page is the only one, and whoever asks for an older span has just had it.
        if span.to != Time::MAX {
            return Ok(History { events: Vec::new(), covers: Span { from: span.to, to: span.to } });
        }
        let project = Int::of_key(board)?;
        let page = activity::read(&self.client, call, project)?;
        let known = self.reach.lock().get(&project).copied().filter(|(oldest, _)| Some(*oldest) == page.oldest);
        let from = known.map_or_else(|| page.whole_from(&self.client, call, project), |(_, from)| Ok(from))?;
        self.reach.lock().extend(page.oldest.map(|oldest| (project, (oldest, from))));
        Ok(History { events: page.events, covers: Span { from, to: Time::MAX } })
    }

    fn events_kept(&self) -> Option<usize> {
        Some(activity::PAGE)
    }

    fn card(&self, call: Call<'_>, key: &str) -> Result<CardReport> {
        self.task(call, key, false, Beside::COMMENTS).map(|glance| glance.card)
    }

    fn glance(&self, call: Call<'_>, key: &str, beside: Beside) -> Option<Result<Glance>> {
        Some(self.task(call, key, true, beside))
    }

    fn comments(&self, call: Call<'_>, key: &str) -> Option<Result<Vec<EventRecord>>> {
        Some(Int::of_key(key).and_then(|id| task::comments(&self.client, call, id)))
    }

    fn find_card(&self, call: Call<'_>, board: &str, token: &str) -> Result<Option<String>> {
        retries::find_task(&self.client, call, Int::of_key(board)?, token)
    }

    fn find_comment(
        &self,
        call: Call<'_>,
        comments: &[EventRecord],
        token: &str,
        text: &str,
    ) -> Result<Option<String>> {
        retries::find_comment(&self.client, call, comments, token, text)
    }

    fn fit(&self, details: &mut Details) -> Result<()> {
        values::fit(details)
    }

    fn preview(&self, target: Target<'_>, write: Write<'_>) -> Result<Vec<Request>> {
        writes::calls(&self.client, target, write).map(sending::preview)
    }

    fn apply(
        &self,
        permit: &Permit,
        target: Target<'_>,
        write: Write<'_>,
        completed: &mut Vec<String>,
    ) -> Result<Option<String>> {
        let made = sending::apply(&self.client, permit, writes::calls(&self.client, target, write)?, completed)?;
        match (write, made) {
            (Write::AddTag(tag), Some(id)) => Ok(Some(Int::of_key(&id)?.tag_key(tag.kind))),
            (Write::CreateCard { .. }, Some(id)) => {
                self.client.note_task(Int::of_key(&id)?, writes::project(target.board)?)?;
                Ok(Some(id))
            }
            (_, made) => Ok(made),
        }
    }
}
