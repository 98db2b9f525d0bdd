//! The tools for what only some trackers have: edited comments and items, relations, and transfers between boards.

use kanbridge_model::plan::{Details, ItemChange};
use kanbridge_model::{Amendment, Board, Code, Error, Landing, Result, TagKind, Tie, Verb, WriteTool, limits, quoted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Focus, PlanView, Request, Subject, WriteArgs, Written};
use crate::mirror::Need;
use crate::resolve::given;
use crate::{Caller, Service};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditCommentArgs {
    pub task_id: String,
    pub comment_id: String,
    pub text: String,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditItemArgs {
    pub task_id: String,
    /// Id or text
    pub item: String,
    pub text: Option<String>,
    /// A member, or none
    pub assignee: Option<String>,
    pub started: Option<bool>,
    /// Hours, as 8h or 90m; 0 clears
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_spent: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkArgs {
    pub task_id: String,
    /// A link type's name or number, such as relates to, duplicates or fixes
    pub relation: String,
    pub other_id: String,
    pub remove: Option<bool>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransferArgs {
    pub task_id: String,
    pub to_board: String,
    pub copy: Option<bool>,
    /// A list of toBoard
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    /// A swimlane and a category of toBoard
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

impl Service {
    pub fn edit_comment(&self, caller: &Caller<'_>, args: &EditCommentArgs) -> Result<Written> {
        let request = Request::new(WriteTool::EditComment, Verb::Edit, args, &args.write, Subject::Card(&args.task_id));
        self.write_card(caller, &request.naming_no_tags(), |plan, card, _| {
            plan.edit_comment(card, args.comment_id.trim().trim_start_matches('#'), &args.text)
        })
    }

    pub fn edit_checklist_item(&self, caller: &Caller<'_>, args: &EditItemArgs) -> Result<Written> {
        let assignee = given(args.assignee.as_deref()).map(|name| (!name.eq_ignore_ascii_case("none")).then_some(name));
        let subject = Subject::Card(&args.task_id);
        let request = Request::new(WriteTool::EditChecklistItem, Verb::EditChecklist, args, &args.write, subject);
        let request = Request { names_tags: assignee.is_some(), ..request };
        self.write_card(caller, &request, |plan, card, view| {
            let (estimate, spent) = (hours(view, args.estimate.as_deref())?, hours(view, args.time_spent.as_deref())?);
            let change = ItemChange {
                text: given(args.text.as_deref()),
                assignee,
                started: args.started,
                estimate: estimate.as_ref().map(Option::as_deref),
                time_spent: spent.as_ref().map(Option::as_deref),
            };
            plan.edit_item(card, &args.item, change)
        })
    }

    pub fn link_tasks(&self, caller: &Caller<'_>, args: &LinkArgs) -> Result<Written> {
        let request = Request::new(WriteTool::LinkTasks, Verb::Edit, args, &args.write, Subject::Card(&args.task_id));
        // Taking a link away needs no sight of its other end, which may be on a board closed to the caller.
        let (present, text) = (args.remove != Some(true), args.other_id.trim());
        let request = Request { elsewhere: present.then_some(text), ..request.naming_no_tags() };
        self.write_card(caller, &request, |plan, card, view| {
            let relation = limits::line("relation", &args.relation, limits::NAME_CHARS)?;
            let number = relation.parse().ok();
            let relation = if number.is_some() { String::new() } else { relation };
            let keyed = view.site.tracker.as_ref().and_then(|tracker| tracker.card_key(text));
            let other = keyed.unwrap_or_else(|| text.trim_start_matches(['#', '0']).to_owned());
            plan.link(card, present.then(|| view.site.related(text)), Tie { relation, number, other, present })
        })
    }

    pub fn transfer_task(&self, caller: &Caller<'_>, args: &TransferArgs) -> Result<Written> {
        let request =
            Request::new(WriteTool::TransferTask, Verb::Edit, args, &args.write, Subject::Card(&args.task_id));
        let to = self.audited(caller, &request, |_| {
            let wanted = given(Some(&args.to_board)).ok_or_else(|| Error::invalid("toBoard is empty; name a board"))?;
            let (to, _) = self.open_board(caller, &self.resolve_board(caller, Some(wanted))?, Need::default())?;
            self.store.read(|tx| self.board(tx, to))
        })?;
        let copy = args.copy == Some(true);
        self.write(caller, &request.naming_no_tags(), &|plan, view| {
            if to.tracker != plan.board().tracker {
                let message = format!("{} is not on the same tracker as the task", quoted(&to.name));
                return Err(Error::new(Code::Unsupported, message));
            }
            let landing = self.landing(&to, args, view.site.account.as_deref())?;
            if to.id == plan.board().id && !copy {
                if landing != Landing::default() {
                    return Err(Error::invalid("the task is on that board already; use update_task_details"));
                }
                return Ok(Focus { card: view.site.card, reason: Some("the task is on that board already".into()) });
            }
            // The answer has no card: the one that was read is no longer the one that matters.
            let transfer = Amendment::Transfer { to: to.public_id().to_owned(), copy, landing };
            plan.amend(Verb::Edit, view.site.card.unwrap_or_default(), transfer).map(|()| Focus::default())
        })
    }

    /// Only from `to`'s own layout: a tracker may take any id, and then put the task somewhere else.
    fn landing(&self, to: &Board, args: &TransferArgs, me: Option<&str>) -> Result<Landing> {
        let policy = self.settings.policy(to.tracker);
        let list = given(args.status.as_deref()).map(|status| policy.find_list(to, status)).transpose()?;
        let member = given(args.assignee.as_deref())
            .map(|name| me.filter(|_| name.eq_ignore_ascii_case("me")).unwrap_or_else(|| policy.members.expand(name)))
            .map(|name| to.find_tag(&[TagKind::Member], name));
        let groups = args.groups.iter().flatten().map(|group| to.find_group(group, self.now().at));
        let mut tags = Vec::new();
        for tag in groups.chain(member) {
            let tag = tag?;
            if tag.gone {
                return Err(Error::unresolved(format!(
                    "the {} {:?} is no longer on that board",
                    tag.kind,
                    tag.shown()
                )));
            }
            if tags.iter().any(|(kind, _)| *kind == tag.kind) {
                return Err(Error::new(Code::Unsupported, format!("a task has only one {}", tag.kind)));
            }
            tags.push((tag.kind, tag.public_id()));
        }
        Ok(Landing { list: list.map(|list| list.public_id()), tags })
    }
}

/// A length of time as the tracker will give it back, which is how it gives a card's estimate.
fn hours(view: &PlanView<'_>, text: Option<&str>) -> Result<Option<Option<String>>> {
    let mut details = Details { estimate: given(text).map(|text| Some(text.to_owned())), ..Details::default() };
    view.site.tracker.as_ref().map_or(Ok(()), |tracker| tracker.fit(&mut details)).map(|()| details.estimate)
}
