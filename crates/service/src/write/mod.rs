//! The one door for changes: locate, plan, guard, record, apply, report.
//!
//! On a built-in board all of that is one transaction. On a tracker each step is recorded before it is sent.

mod amendments;
mod boards;
mod built_in;
mod events;
mod lifecycle;
mod pieces;
mod prepare;
mod remote;
mod report;
mod retry;
mod site;
mod steps;
mod tasks;
mod trail;
mod undo;
mod work;

use std::cell::Cell;
use std::time::Duration;

pub use amendments::{EditCommentArgs, EditItemArgs, LinkArgs, TransferArgs};
pub(crate) use boards::add_built_in_board;
pub use boards::{BoardAction, ManageBoardArgs};
use kanbridge_model::guard::{self, Mode};
use kanbridge_model::plan::Plan;
use kanbridge_model::{Board, CardId, Error, Now, Result, TrackerKind, Verb, WriteTool, limits};
use kanbridge_store::Tx;
pub use lifecycle::{FinishArgs, StartArgs};
pub use report::Written;
pub use retry::digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use steps::StepView;
pub use tasks::*;
pub use undo::UndoArgs;

use self::pieces::Looks;
use self::prepare::Prepared;
use self::site::{Site, Subject};
use crate::resolve::given;
use crate::{Caller, Role, Service, Via};

/// What every write takes. None of it is part of what was asked, so a retry may vary it.
#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WriteArgs {
    pub board: Option<String>,
    pub dry_run: Option<bool>,
    pub confirm: Option<bool>,
    pub client_token: Option<String>,
    pub agent: Option<String>,
}

/// A call of a write tool.
#[derive(Clone)]
struct Request<'a> {
    tool: WriteTool,
    /// For the audit line of a call that fails before it has steps. An undo that finds nothing to undo has none.
    verb: Option<Verb>,
    common: &'a WriteArgs,
    /// The tool's own arguments, which a retry must repeat.
    asked: serde_json::Value,
    subject: Subject<'a>,
    /// Other cards that the call names.
    related: Vec<&'a str>,
    /// Cards that it names only to remove a link, so they may have left the board.
    unlinked: Vec<&'a str>,
    /// The destination, as the caller put it.
    target: Option<&'a str>,
    /// The plan looks at cards that the call does not name.
    whole_board: bool,
    /// The plan may look up members, labels or groups that the card does not carry.
    names_tags: bool,
    /// Unless it names tags, whether the plan may look at the card's comments.
    reads_comments: bool,
    /// A card that the call names, which may be on another board of the tracker.
    elsewhere: Option<&'a str>,
    looks: Looks,
}

/// What a plan can look at.
struct PlanView<'a> {
    tx: &'a Tx<'a>,
    site: &'a Site,
    now: &'a Now,
}

/// What the answer is about: a card, or why there is none. With neither, it is the card that the plan makes.
#[derive(Debug, Default)]
struct Focus {
    card: Option<CardId>,
    reason: Option<String>,
}

type Planner<'a> = &'a dyn Fn(&mut Plan<'_>, &PlanView<'_>) -> Result<Focus>;

/// A request on its way through the door.
struct Job<'a> {
    service: &'a Service,
    caller: &'a Caller<'a>,
    request: &'a Request<'a>,
    token: Option<&'a str>,
    dry_run: bool,
    /// Where the write is going, as far as is known yet.
    tracker: Cell<TrackerKind>,
}

impl<'a> Request<'a> {
    fn new(
        tool: WriteTool,
        verb: impl Into<Option<Verb>>,
        args: &impl Serialize,
        common: &'a WriteArgs,
        subject: Subject<'a>,
    ) -> Self {
        let asked = serde_json::json!(args);
        Self {
            tool,
            verb: verb.into(),
            common,
            asked,
            subject,
            related: Vec::new(),
            unlinked: Vec::new(),
            target: None,
            whole_board: false,
            names_tags: true,
            reads_comments: true,
            elsewhere: None,
            looks: Looks::default(),
        }
    }

    fn naming_no_tags(self) -> Self {
        Self { names_tags: false, ..self }
    }
}

impl Service {
    pub fn mode(&self, tracker: TrackerKind) -> Mode {
        Mode::of(self.settings.read_only, tracker == TrackerKind::Local, self.settings.policy(tracker))
    }

    /// The fence around built-in boards is for agents. A person at the web board stands outside it.
    pub(crate) fn mode_for(&self, caller: &Caller<'_>, tracker: TrackerKind) -> Mode {
        match self.mode(tracker) {
            Mode::Autonomous if caller.via == Via::Web && tracker == TrackerKind::Local => Mode::Open,
            mode => mode,
        }
    }

    fn write(&self, caller: &Caller<'_>, request: &Request<'_>, planner: Planner<'_>) -> Result<Written> {
        self.audited(caller, request, |job| job.run(planner))
    }

    /// Runs any part of a call that can be refused, and puts a failure in the audit log.
    fn audited<T>(
        &self,
        caller: &Caller<'_>,
        request: &Request<'_>,
        work: impl FnOnce(&Job<'_>) -> Result<T>,
    ) -> Result<T> {
        let caller = &caller.as_agent(given(request.common.agent.as_deref()))?;
        let (token, dry_run) = (given(request.common.client_token.as_deref()), request.common.dry_run == Some(true));
        let job = Job { service: self, caller, request, token, dry_run, tracker: Cell::new(TrackerKind::Local) };
        work(&job).map_err(|error| {
            let error = job.with_candidates(error);
            if !dry_run && !self.settings.read_only {
                job.log_failure(&error);
            }
            error
        })
    }

    /// Changes the one card that `task` names.
    fn write_card(
        &self,
        caller: &Caller<'_>,
        request: &Request<'_>,
        change: impl Fn(&mut Plan<'_>, CardId, &PlanView<'_>) -> Result<()>,
    ) -> Result<Written> {
        self.write(caller, request, &|plan, view| {
            let card = view.site.card.ok_or_else(|| Error::invalid("taskId is missing"))?;
            change(plan, card, view).map(|()| Focus { card: Some(card), reason: None })
        })
    }
}

impl Job<'_> {
    fn run(&self, planner: Planner<'_>) -> Result<Written> {
        let Self { service, caller, .. } = self;
        if service.settings.read_only {
            return Err(guard::read_only_refusal());
        }
        caller.grant.require(Role::Write)?;
        self.token.map_or(Ok(()), check_token)?;
        let mut waited = 0;
        loop {
            let site = self.locate()?;
            self.read_pieces(&site, planner)?;
            if self.dry_run {
                return service.store.read(|tx| self.preview(tx, &site, planner));
            }
            let log = service.audit_log(site.kind)?;
            let prepared = service.store.write(|tx| match self.prepare(tx, &site, planner)? {
                Prepared::Ready(mut work, _) if site.tracker.is_none() => {
                    self.apply_built_in(tx, &mut work)?;
                    Ok(Prepared::Applied(self.audit_lines(tx, &work, work.ran.clone())?, self.report(tx, &work).into()))
                }
                prepared => Ok(prepared),
            })?;
            match prepared {
                Prepared::Applied(lines, written) => {
                    log.append(lines);
                    return *written;
                }
                Prepared::Ready(work, permit) => return self.apply_remote(site, work, &permit, &log),
                Prepared::Wait(millis) => {
                    // Nobody else should queue behind a call that is only waiting.
                    drop(site);
                    waited += millis;
                    if waited > guard::LONGEST_WAIT {
                        return Err(guard::over_budget(self.policy().autonomous.rate_limit, millis));
                    }
                    service.clock.sleep(Duration::from_millis(millis.unsigned_abs()));
                    caller.check_wanted()?;
                }
            }
        }
    }

    fn policy(&self) -> &kanbridge_model::policy::Policy {
        self.service.settings.policy(self.tracker.get())
    }

    fn mode(&self) -> Mode {
        self.service.mode_for(self.caller, self.tracker.get())
    }

    fn confirmed(&self) -> bool {
        self.request.common.confirm == Some(true)
    }

    /// Notes the tracker, and refuses at once what its mode would refuse whatever the plan.
    fn headed_for(&self, tracker: TrackerKind) -> Result<()> {
        self.tracker.set(tracker);
        // Only the steps can tell whether these need write access, which a list's settings do not.
        let depends_on_steps = matches!(self.request.tool, WriteTool::ManageBoard | WriteTool::Undo);
        if self.dry_run || depends_on_steps || self.mode() == Mode::Autonomous {
            return Ok(());
        }
        guard::check(self.mode(), self.confirmed(), self.policy(), &Board { tracker, ..Board::default() }, &[])
            .map(drop)
    }
}

/// A token becomes part of a marker in the card's text.
fn check_token(token: &str) -> Result<()> {
    limits::chars("clientToken", token, limits::NAME_CHARS)?;
    if token.contains(|c: char| c == ']' || c.is_whitespace() || c.is_control()) {
        return Err(Error::invalid("clientToken cannot hold spaces or ]; a UUID is a good one"));
    }
    Ok(())
}
