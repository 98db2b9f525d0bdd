//! The tools that make and edit cards: their arguments, and the plan that each becomes.

use kanbridge_model::plan::{Details, NewCard, Place, SetChange};
use kanbridge_model::{CommentStyle, Error, Piece, Priority, Result, TagKind, Verb, When, WriteTool, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Focus, Looks, PlanView, Request, Subject, WriteArgs, Written};
use crate::resolve::given;
use crate::{Caller, Service};

type Names = Option<Vec<String>>;

/// The fields that a new card and an edit have in common.
#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardFields {
    pub description: Option<String>,
    pub status: Option<String>,
    pub story_points: Option<f64>,
    pub due_date: Option<String>,
    pub parent_id: Option<String>,
    pub estimate: Option<String>,
    pub priority: Option<Priority>,
    pub labels: Names,
    pub assignees: Names,
    pub groups: Names,
    pub blocked_by: Names,
    pub checklist: Names,
    pub start_date: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// This and the next are set only by front ends with arguments of their own.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub description_html: Option<String>,
    #[serde(skip)]
    pub groups_if_possible: bool,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreateArgs {
    pub title: String,
    #[serde(flatten)]
    pub fields: CardFields,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusArgs {
    pub task_id: String,
    /// A list, wip or done
    pub status: String,
    /// top, bottom, N, or before:ID
    pub position: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swimlane: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DetailsArgs {
    pub task_id: String,
    pub title: Option<String>,
    #[serde(flatten)]
    pub fields: CardFields,
    pub append_description: Option<String>,
    pub add_labels: Names,
    pub remove_labels: Names,
    pub add_assignees: Names,
    pub remove_assignees: Names,
    pub add_groups: Names,
    pub remove_groups: Names,
    pub add_blocked_by: Names,
    pub remove_blocked_by: Names,
    /// Field names
    pub clear: Names,
    pub archived: Option<bool>,
    pub completed: Option<bool>,
    pub expected_version: Option<i64>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BreakDownArgs {
    pub task_id: String,
    pub subtasks: Vec<Subtask>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Subtask {
    pub title: String,
    pub description: Option<String>,
    pub story_points: Option<f64>,
    pub due_date: Option<String>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommentArgs {
    pub task_id: String,
    pub text: String,
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub style: CommentStyle,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChecklistArgs {
    pub task_id: String,
    pub add: Names,
    pub check: Names,
    pub uncheck: Names,
    pub remove: Names,
    pub checklist_name: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

impl Service {
    pub fn create_task(&self, caller: &Caller<'_>, args: &CreateArgs) -> Result<Written> {
        let (fields, parent) = (&args.fields, given(args.fields.parent_id.as_deref()));
        // A subtask belongs on its parent's board, whichever board is in effect.
        let subject =
            parent.filter(|_| given(args.write.board.as_deref()).is_none()).map_or(Subject::Board, Subject::Card);
        let related = parent.into_iter().chain(names(&fields.blocked_by)).collect();
        self.write(
            caller,
            &Request {
                related,
                looks: Looks { tags: fields.kinds_named([&None; 3]), ..Looks::default() },
                ..Request::new(WriteTool::CreateTask, Verb::Create, args, &args.write, subject)
            },
            &|plan, view| {
                let details = Details { title: Some(args.title.clone()), ..fields.details(view)? };
                let (status, checklist) =
                    (given(fields.status.as_deref()).map(str::to_owned), fields.checklist.clone().unwrap_or_default());
                plan.create(&NewCard { details, status, checklist, groups_if_possible: fields.groups_if_possible })
                    .map(|()| Focus::default())
            },
        )
    }

    pub fn update_task_status(&self, caller: &Caller<'_>, args: &StatusArgs) -> Result<Written> {
        let position = given(args.position.as_deref());
        let next = position.and_then(|position| position.strip_prefix("before:")).map(str::trim);
        let place = position.filter(|_| next.is_none()).map(Place::parse).transpose()?;
        let lane = given(args.swimlane.as_deref());
        let request = Request {
            target: Some(&args.status),
            whole_board: position.is_some(),
            names_tags: lane.is_some(),
            ..Request::new(WriteTool::UpdateTaskStatus, Verb::Move, args, &args.write, Subject::Card(&args.task_id))
        };
        self.write_card(caller, &request, |plan, card, view| {
            let next = next.map(|next| self.card_on(view.tx, plan.board(), next)).transpose()?;
            plan.move_card(card, &args.status, lane, next.map(Place::Before).or(place))?;
            let Some(next) = next else { return Ok(()) };
            let (next, moved, board) = (plan.card(next)?, plan.card(card)?, plan.board());
            let lane_of = |card| board.tags_of(card, TagKind::Swimlane).next().map(|lane| lane.id);
            let elsewhere = |place| {
                Error::unresolved(format!(
                    "{} is not in that {place}, so nothing can go before it there",
                    next.mention()
                ))
            };
            if next.list != moved.list {
                return Err(elsewhere("list"));
            }
            let is_apart = board.tracker.capabilities().swimlanes && lane_of(&next) != lane_of(&moved);
            if is_apart { Err(elsewhere("swimlane")) } else { Ok(()) }
        })
    }

    pub fn update_task_details(&self, caller: &Caller<'_>, args: &DetailsArgs) -> Result<Written> {
        let (fields, status) = (&args.fields, given(args.fields.status.as_deref()));
        args.expected_version.map_or(Ok(()), |_| self.require_store("versions of cards; leave out expectedVersion"))?;
        let (added, removed) = (
            [&args.add_labels, &args.add_assignees, &args.add_groups],
            [&args.remove_labels, &args.remove_assignees, &args.remove_groups],
        );
        let tags = [&fields.labels, &fields.assignees, &fields.groups].into_iter().chain(added).chain(removed);
        let blockers = [&fields.blocked_by, &args.add_blocked_by].into_iter().flat_map(names);
        let request = Request {
            related: blockers.chain(given(fields.parent_id.as_deref())).collect(),
            unlinked: names(&args.remove_blocked_by).collect(),
            target: status,
            looks: args.looks(),
            names_tags: tags.flat_map(names).next().is_some(),
            ..Request::new(WriteTool::UpdateTaskDetails, Verb::Edit, args, &args.write, Subject::Card(&args.task_id))
        };
        self.write_card(caller, &request, |plan, card, view| {
            args.expected_version.map_or(Ok(()), |version| plan.expect_version(card, version))?;
            if args.archived == Some(false) {
                plan.archive(card, false)?;
            }
            plan.update(card, &args.details(view)?)?;
            counted("checklist", &fields.checklist)?.try_for_each(|item| plan.add_item(card, None, item))?;
            status.map_or(Ok(()), |status| plan.move_card(card, status, None, None))?;
            args.completed.map_or(Ok(()), |completed| if completed { plan.close(card) } else { plan.reopen(card) })?;
            args.archived.map_or(
                Ok(()),
                |archived| if archived { plan.archive(card, true) } else { plan.expect_open_list(card) },
            )
        })
    }

    pub fn break_down_task(&self, caller: &Caller<'_>, args: &BreakDownArgs) -> Result<Written> {
        limits::count("subtasks", args.subtasks.len(), limits::SUBTASKS_A_CALL)?;
        if args.subtasks.is_empty() {
            return Err(Error::invalid("subtasks is empty; give at least one, each with a title"));
        }
        let request =
            Request::new(WriteTool::BreakDownTask, Verb::Create, args, &args.write, Subject::Card(&args.task_id));
        self.write_card(caller, &request, |plan, parent, view| {
            args.subtasks.iter().enumerate().try_for_each(|(at, subtask)| {
                let Subtask { title, description, story_points, due_date } = subtask.clone();
                let details = CardFields { description, story_points, due_date, ..CardFields::default() }.details(view);
                let new = |details| NewCard {
                    details: Details { title: Some(title), parent: Some(Some(parent)), ..details },
                    ..NewCard::default()
                };
                details.and_then(|details| plan.create(&new(details))).map_err(|error| match error.code {
                    kanbridge_model::Code::InvalidInput => error.about(format!("subtask {}", at + 1)),
                    _ => error,
                })
            })
        })
    }

    pub fn add_comment(&self, caller: &Caller<'_>, args: &CommentArgs) -> Result<Written> {
        let request =
            Request::new(WriteTool::AddComment, Verb::Comment, args, &args.write, Subject::Card(&args.task_id));
        let request = Request { reads_comments: false, ..request.naming_no_tags() };
        self.write_card(caller, &request, |plan, card, _| plan.styled_comment(card, &args.text, args.style))
    }

    pub fn update_checklist(&self, caller: &Caller<'_>, args: &ChecklistArgs) -> Result<Written> {
        if [&args.add, &args.check, &args.uncheck, &args.remove].into_iter().flat_map(names).next().is_none() {
            return Err(Error::invalid("give items in add, check, uncheck or remove"));
        }
        let (request, list) = (
            Request::new(WriteTool::UpdateChecklist, Verb::Check, args, &args.write, Subject::Card(&args.task_id)),
            given(args.checklist_name.as_deref()),
        );
        self.write_card(caller, &request.naming_no_tags(), |plan, card, _| {
            counted("remove", &args.remove)?.try_for_each(|item| plan.remove_item(card, list, item))?;
            counted("add", &args.add)?.try_for_each(|item| plan.add_item(card, list, item))?;
            counted("check", &args.check)?.try_for_each(|item| plan.check_item(card, list, item, true))?;
            counted("uncheck", &args.uncheck)?.try_for_each(|item| plan.check_item(card, list, item, false))
        })
    }
}

impl CardFields {
    /// `more` are further labels, assignees and groups.
    fn kinds_named(&self, more: [&Names; 3]) -> Vec<TagKind> {
        let kinds: [&[TagKind]; 3] = [&[TagKind::Label], &[TagKind::Member], TagKind::GROUPS];
        let given = [&self.labels, &self.assignees, &self.groups].into_iter().zip(more);
        let named =
            kinds.into_iter().zip(given).filter(|(_, (own, more))| names(own).chain(names(more)).next().is_some());
        named.flat_map(|(kinds, _)| kinds).copied().collect()
    }

    fn details(&self, view: &PlanView<'_>) -> Result<Details> {
        let due = given(self.due_date.as_deref()).map(|due| When::parse(due, &view.now.zone));
        // An empty text means "not given", as it does for every other argument.
        let start = self.start_date.as_ref().filter(|start| start.as_ref().is_none_or(|text| !text.trim().is_empty()));
        let start =
            start.map(|start| start.as_ref().map(|start| When::parse(start.trim(), &view.now.zone)).transpose());
        let set = |what, all| Ok::<_, Error>(SetChange { replace: owned(what, all)?, ..SetChange::default() });
        let blockers = self.blocked_by.as_ref().map(|cards| cards.iter().map(|card| view.site.related(card)).collect());
        let mut details = Details {
            description: self.description.clone(),
            html: self.description_html.clone(),
            start: start.transpose().map_err(|error| error.about("the start date"))?,
            points: self.story_points.map(Some),
            estimate: given(self.estimate.as_deref()).map(|estimate| Some(estimate.to_owned())),
            priority: self.priority,
            color: given(self.color.as_deref()).map(str::to_owned),
            due: due.transpose().map_err(|error| error.about("the due date"))?.map(Some),
            parent: given(self.parent_id.as_deref()).map(|parent| Some(view.site.related(parent))),
            labels: set("labels", &self.labels)?,
            assignees: set("assignees", &self.assignees)?,
            groups: set("groups", &self.groups)?,
            blockers: SetChange { replace: blockers, ..SetChange::default() },
            ..Details::default()
        };
        view.site.tracker.as_ref().map_or(Ok(()), |tracker| tracker.fit(&mut details)).map(|()| details)
    }
}

impl DetailsArgs {
    fn looks(&self) -> Looks {
        let (fields, any) = (&self.fields, |list| names(list).next().is_some());
        let clears = |field| names(&self.clear).any(|name| spelling(name) == field);
        let mut tags = fields.kinds_named([&self.add_labels, &self.add_assignees, &self.add_groups]);
        tags.extend(fields.kinds_named([&self.remove_labels, &self.remove_assignees, &self.remove_groups]));
        let ungroups = fields.groups.is_some() || any(&self.remove_groups) || clears("groups");
        let blockers = fields.blocked_by.is_some()
            || any(&self.add_blocked_by)
            || any(&self.remove_blocked_by)
            || clears("blockedby");
        Looks {
            // Reading the board for its groups reads their names too.
            tags: tags.into_iter().filter(|kind| !TagKind::GROUPS.contains(kind)).collect(),
            pieces: blockers.then_some(Piece::Blockers).into_iter().collect(),
            regroups: (ungroups || any(&self.add_groups)).then_some(ungroups),
            family: given(fields.parent_id.as_deref()).is_some(),
        }
    }

    fn details(&self, view: &PlanView<'_>) -> Result<Details> {
        let (title, append_description) =
            (self.title.clone(), self.append_description.clone().filter(|text| !text.trim().is_empty()));
        let mut details = Details { title, append_description, ..self.fields.details(view)? };
        let sets = [
            (&mut details.labels, &self.add_labels, &self.remove_labels),
            (&mut details.assignees, &self.add_assignees, &self.remove_assignees),
            (&mut details.groups, &self.add_groups, &self.remove_groups),
        ];
        for (set, add, remove) in sets {
            (set.add, set.remove) = (
                owned("a list to add", add)?.unwrap_or_default(),
                owned("a list to remove", remove)?.unwrap_or_default(),
            );
        }
        details.blockers.add = names(&self.add_blocked_by).map(|card| view.site.related(card)).collect();
        details.blockers.remove = names(&self.remove_blocked_by).map(|card| view.site.related(card)).collect();
        names(&self.clear).try_for_each(|field| clear(&mut details, field)).map(|()| details)
    }
}

fn clear(details: &mut Details, field: &str) -> Result<()> {
    let was_given = match spelling(field).as_str() {
        "description" => details.description.replace(String::new()).is_some_and(|text| !text.is_empty()),
        "storypoints" => details.points.replace(None).flatten().is_some(),
        "estimate" => details.estimate.replace(None).flatten().is_some(),
        "priority" => details.priority.replace(Priority::None).is_some_and(|given| given != Priority::None),
        "startdate" => details.start.replace(None).flatten().is_some(),
        "duedate" => details.due.replace(None).flatten().is_some(),
        "parentid" => details.parent.replace(None).flatten().is_some(),
        "labels" => details.labels.replace.replace(Vec::new()).is_some_and(|given| !given.is_empty()),
        "assignees" => details.assignees.replace.replace(Vec::new()).is_some_and(|given| !given.is_empty()),
        "groups" => details.groups.replace.replace(Vec::new()).is_some_and(|given| !given.is_empty()),
        "blockedby" => details.blockers.replace.replace(Vec::new()).is_some_and(|given| !given.is_empty()),
        _ => {
            return Err(Error::invalid(format!(
                "clear cannot take {}; use description, storyPoints, estimate, priority, startDate, dueDate, parentId, \
                 labels, assignees, groups or blockedBy",
                kanbridge_model::quoted(field)
            )));
        }
    };
    if was_given { Err(Error::invalid(format!("{field} is both set and cleared; choose one"))) } else { Ok(()) }
}

fn spelling(field: &str) -> String {
    field.trim().to_lowercase().replace('_', "")
}

fn names(names: &Names) -> impl Iterator<Item = &str> {
    names.iter().flatten().map(String::as_str)
}

fn counted<'a>(what: &str, list: &'a Names) -> Result<impl Iterator<Item = &'a str> + use<'a>> {
    limits::count(what, names(list).count(), limits::ITEMS_A_CALL).map(|()| names(list))
}

fn owned(what: &str, list: &Names) -> Result<Names> {
    counted(what, list).map(|_| list.clone())
}
