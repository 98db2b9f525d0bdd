//! The tool that makes boards and changes their lists and groups.

use kanbridge_model::plan::{ListChange, Place};
use kanbridge_model::{
    Board, BoardId, BoardOptions, Category, Code, Error, List, Result, TagKind, TrackerKind, Verb, WriteTool, limits,
    quoted,
};
use kanbridge_store::{SyncState, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Focus, Looks, Request, Subject, WriteArgs, Written};
use crate::resolve::{built_in_named, given};
use crate::{Caller, Service};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BoardAction {
    #[default]
    CreateBoard,
    AddList,
    UpdateList,
    AddGroup,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManageBoardArgs {
    pub action: BoardAction,
    pub name: Option<String>,
    pub list_id: Option<String>,
    pub position: Option<String>,
    pub archived: Option<bool>,
    pub category: Option<Category>,
    pub wip_limit: Option<u32>,
    pub kind: Option<TagKind>,
    pub tracker: Option<TrackerKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A new project's short code
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identifier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<bool>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

impl Service {
    /// Built-in names are tried first, so one must not be anything else that `board` may hold.
    pub(crate) fn check_built_in_name(&self, name: &str) -> Result<()> {
        if name.eq_ignore_ascii_case("all") {
            return Err(Error::invalid("\"all\" means every board, so it cannot name one"));
        }
        let has_prefix = name.split_once(':').is_some_and(|(kind, _)| TrackerKind::from_word(kind).is_some());
        if has_prefix || name.contains("://") || self.trackers.iter().any(|tracker| tracker.board_key(name).is_some()) {
            return Err(Error::invalid(format!(
                "{} reads as the address of a board, so it cannot name one",
                quoted(name)
            )));
        }
        Ok(())
    }

    pub fn manage_board(&self, caller: &Caller<'_>, args: &ManageBoardArgs) -> Result<Written> {
        let name = || given(args.name.as_deref()).ok_or_else(|| Error::invalid("name is missing"));
        let place = given(args.position.as_deref()).map(Place::parse).transpose()?;
        let change = ListChange {
            name: None,
            place,
            archived: args.archived,
            category: args.category,
            wip_limit: args.wip_limit,
            description: args.description.clone(),
        };
        let identifier = given(args.identifier.as_deref()).map(str::to_owned);
        if args.action != BoardAction::CreateBoard && (identifier.is_some() || args.private.is_some()) {
            return Err(Error::invalid("only create_board takes identifier and private"));
        }
        let options = BoardOptions { description: args.description.clone(), identifier, private: args.private };
        args.category.map_or(Ok(()), |_| {
            self.require_store("categories of lists; its operator can name wip and done in config.toml")
        })?;
        let sole = self.configured_trackers().map(|tracker| tracker.kind()).next().filter(|_| self.settings.stateless);
        let new_board = (args.action == BoardAction::CreateBoard)
            .then(|| limits::line("the board's name", name()?, limits::NAME_CHARS))
            .transpose()?;
        let subject = new_board
            .as_deref()
            .map_or(Subject::Board, |name| Subject::NewBoard(args.tracker.or(sole).unwrap_or_default(), name));
        self.write(
            caller,
            &Request {
                looks: Looks {
                    tags: Vec::from_iter((args.action == BoardAction::AddGroup).then_some(TagKind::Label)),
                    ..Looks::default()
                },
                ..Request::new(WriteTool::ManageBoard, Verb::EditBoard, args, &args.write, subject)
            },
            &|plan, view| {
                if args.wip_limit.is_some() && !plan.board().tracker.capabilities().wip_limits {
                    self.require_store("WIP limits of its own")?;
                }
                match (args.action, given(args.list_id.as_deref())) {
                    (BoardAction::CreateBoard, _) => {
                        let name = plan.board().name.clone();
                        if plan.board().is_built_in() {
                            self.check_built_in_name(&name)?;
                        }
                        if plan.board().is_built_in() && built_in_named(view.tx, &name)?.is_some() {
                            return Err(Error::new(
                                Code::Conflict,
                                format!("a board is already called {name:?}; use it, or choose another name"),
                            ));
                        }
                        plan.add_board(&name, options.clone())?;
                    }
                    (BoardAction::AddList, _) => plan.add_list(name()?, &change)?,
                    (BoardAction::UpdateList, Some(list)) => {
                        plan.edit_list(list, &ListChange { name: name().ok().map(str::to_owned), ..change.clone() })?;
                    }
                    (BoardAction::UpdateList, None) => {
                        plan.edit_list(name().map_err(|_| Error::invalid("listId is missing"))?, &change)?
                    }
                    (BoardAction::AddGroup, _) => {
                        plan.add_board_tag(args.kind.unwrap_or(TagKind::Label), name()?, args.description.as_deref())?
                    }
                }
                Ok(Focus::default())
            },
        )
    }
}

pub(crate) fn add_built_in_board(tx: &Tx<'_>, name: &str) -> Result<BoardId> {
    let board = tx.add_board(TrackerKind::Local, "", name, &SyncState::default())?;
    for (place, (name, category)) in (1..).zip(Board::DEFAULT_LISTS) {
        let list =
            List { id: tx.next_list()?, position: f64::from(place), category, guessed: false, ..List::named(name) };
        tx.save_list(board, &list)?;
    }
    Ok(board)
}
