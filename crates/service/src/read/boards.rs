//! Which boards there are, and their lists, members and groups.

use kanbridge_model::record::BoardRecord;
use kanbridge_model::{Board, Category, List, Result, Tag, TagKind, TrackerKind, When, clip, limits};
use kanbridge_store::Account;
use kanbridge_trackers::{Call, LinkType, Part, Profile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Age, Answer, AskedBoard, Asking, BoardTotal};
use crate::mirror::Need;
use crate::page::{Page, Pager};
use crate::resolve::built_in_named;
use crate::view::{Number, flag, short, shown_or_id, some};
use crate::{Caller, MAIN, PageArgs, Service};

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
pub struct BoardArgs {
    pub board: Option<String>,
    #[serde(flatten)]
    pub page: PageArgs,
}

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListsArgs {
    pub include_closed: Option<bool>,
    #[serde(flatten)]
    pub on: BoardArgs,
}

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
pub struct MembersArgs {
    /// Only those who can be given a task
    pub assignable: Option<bool>,
    #[serde(flatten)]
    pub on: BoardArgs,
}

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
pub struct GroupsArgs {
    pub kind: Option<TagKind>,
    /// Also the link types that link_tasks takes
    pub relations: Option<bool>,
    #[serde(flatten)]
    pub on: BoardArgs,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Boards {
    pub boards: Vec<BoardRow>,
    #[serde(flatten)]
    pub page: Page,
    /// Who the caller is on each tracker. Not for a sign-in that is limited to some boards.
    pub accounts: Option<Vec<AccountRow>>,
    /// The trackers that could not be asked.
    pub failures: Option<Vec<BoardTotal>>,
    #[serde(flatten)]
    pub age: Age,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BoardRow {
    pub id: String,
    pub name: String,
    pub short_link: String,
    pub url: String,
    pub closed: bool,
    pub tracker: TrackerKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct AccountRow {
    pub tracker: TrackerKind,
    pub id: String,
    pub username: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub role: Option<String>,
    pub timezone: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Lists {
    pub lists: Vec<ListRow>,
    #[serde(flatten)]
    pub page: Page,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListRow {
    pub id: String,
    pub name: String,
    pub closed: bool,
    pub pos: Number,
    pub category: Category,
    pub category_guessed: Option<bool>,
    pub wip_limit: Option<u32>,
    pub description: Option<String>,
    pub board: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Members {
    pub members: Vec<MemberRow>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberRow {
    pub id: String,
    pub full_name: Option<String>,
    pub username: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Groups {
    pub groups: Vec<GroupRow>,
    #[serde(flatten)]
    pub page: Page,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relations: Option<Vec<RelationRow>>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct RelationRow {
    pub name: String,
    pub number: Option<u32>,
    /// A new install has it, and nothing shows that this one still does.
    pub assumed: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct GroupRow {
    pub id: String,
    pub kind: TagKind,
    pub name: String,
    pub color: Option<String>,
    /// The cycle that is running.
    pub current: Option<bool>,
    pub start_date: Option<When>,
    pub end_date: Option<When>,
    pub status: Option<String>,
    pub card_count: Option<u32>,
    pub description: Option<String>,
    pub board: Option<String>,
}

impl Service {
    pub fn get_boards(&self, caller: &Caller<'_>, args: &PageArgs) -> Result<Boards> {
        let mut pager = Pager::new(args)?;
        let built_in = self.store.read(|tx| tx.heads(""))?.into_iter().map(|head| head.board);
        let built_in = built_in.filter(|board| caller.grant.check(board).is_ok()).map(|board| self.built_in_row(board));
        let (mut rows, mut failures, mut stale): (Vec<BoardRow>, _, _) = (built_in.collect(), Vec::new(), None);
        let (mut accounts, mut unread_profiles) = (Vec::new(), Vec::new());
        for tracker in self.configured_trackers() {
            match self.directory(Call::STEADY, &**tracker, |_| false) {
                Ok((boards, age)) => {
                    let seen = boards.into_iter().filter(|board| caller.grant.admits_listed(tracker.kind(), board));
                    rows.extend(seen.map(|board| remote_row(tracker.kind(), board)));
                    // The account is its owner's, and a sign-in limited to some boards is someone else.
                    if caller.grant.boards().is_none() {
                        let lookups = tracker.lookups().filter(|_| age.is_none());
                        let profile = lookups.map(|lookups| lookups.profile(Call::STEADY)).transpose();
                        let profile = profile.unwrap_or_else(|error| {
                            unread_profiles.push((tracker.kind(), error.about("the account's profile")));
                            None
                        });
                        let account = self.account(Call::STEADY, &**tracker)?;
                        accounts.push(account_row(tracker.kind(), account, profile.unwrap_or_default()));
                    }
                    stale = stale.or(age);
                }
                Err(error) => failures.push((tracker.kind(), error)),
            }
        }
        // Someone whose one tracker refuses them must not be told that they have a single empty board.
        if let Some((_, error)) = failures.first()
            && rows.iter().all(|row| row.tracker == TrackerKind::Local && row.id == MAIN)
            && !self.store.read(|tx| built_in_named(tx, MAIN)?.map_or(Ok(false), |main| tx.has_cards(main)))?
        {
            return Err(error.clone());
        }
        for (at, row) in (0..).zip(rows) {
            pager.offer([at, 0, 0, 0], row);
        }
        let (boards, page) = pager.finish(Ok)?;
        let failures = failures.into_iter().chain(unread_profiles).map(|(tracker, error)| BoardTotal {
            board: tracker.name().into(),
            error: Some(error.message),
            ..BoardTotal::default()
        });
        Ok(Boards { boards, page, accounts: some(accounts), failures: some(failures.collect()), age: Age::of(stale) })
    }

    fn built_in_row(&self, board: Board) -> BoardRow {
        BoardRow {
            url: board.url.unwrap_or_else(|| self.board_page(&board.name)),
            short_link: board.short_link.unwrap_or_else(|| board.name.clone()),
            id: board.name.clone(),
            name: board.name,
            closed: board.closed,
            tracker: TrackerKind::Local,
            description: None,
        }
    }

    pub fn get_board_lists(&self, caller: &Caller<'_>, args: &ListsArgs) -> Result<Answer<Lists>> {
        let wanted = |list: &List| !list.gone && (!list.archived || args.include_closed == Some(true));
        let row = |list: &List, board| ListRow {
            id: list.public_id(),
            name: short(&list.name),
            closed: list.archived,
            pos: Number(list.position),
            category: list.category,
            category_guessed: flag(list.guessed),
            wip_limit: list.wip_limit,
            description: list.description.as_deref().map(blurb),
            board,
        };
        self.ask_layout(caller, &args.on, &[Part::Lists], |asking| {
            let (lists, page) = asking.layout_page(&args.on.page, |board| &board.lists, wanted, row)?;
            Ok(Lists { lists, page })
        })
    }

    pub fn get_board_members(&self, caller: &Caller<'_>, args: &MembersArgs) -> Result<Answer<Members>> {
        let assignable = self.look_up(caller, &args.on, ("assignable", args.assignable), |lookups, board| {
            lookups.assignable(Call::STEADY, board)
        })?;
        let wanted = |tag: &Tag| {
            !tag.gone
                && tag.kind == TagKind::Member
                && assignable.as_ref().is_none_or(|keys| keys.contains(&tag.public_id()))
        };
        let row = |tag: &Tag, board| MemberRow {
            id: tag.public_id(),
            full_name: full_name(tag),
            username: username(tag),
            board,
        };
        self.ask_layout(caller, &args.on, &[Part::Tags(TagKind::Member)], |asking| {
            let (members, page) = asking.layout_page(&args.on.page, |board| &board.tags, wanted, row)?;
            Ok(Members { members, page })
        })
    }

    pub fn get_board_groups(&self, caller: &Caller<'_>, args: &GroupsArgs) -> Result<Answer<Groups>> {
        let wanted = |tag: &Tag| !tag.gone && args.kind.map_or(tag.kind != TagKind::Member, |kind| tag.kind == kind);
        let (now, facts) = (self.now().at, |tag: &Tag| tag.facts.as_deref().cloned().unwrap_or_default());
        let row = |tag: &Tag, board| GroupRow {
            current: flag(tag.is_current(now)),
            start_date: facts(tag).start,
            end_date: facts(tag).end,
            status: facts(tag).status,
            card_count: facts(tag).cards,
            description: facts(tag).description.as_deref().map(blurb),
            id: tag.public_id(),
            kind: tag.kind,
            name: shown_or_id(tag).into(),
            color: tag.handle.clone().filter(|_| tag.kind == TagKind::Label),
            board,
        };
        let relations = self.look_up(caller, &args.on, ("relations", args.relations), |lookups, board| {
            lookups.relations(Call::STEADY, board)
        })?;
        let relation =
            |row: &LinkType| RelationRow { name: short(&row.name), number: row.number, assumed: flag(row.assumed) };
        let parts = &[Part::Tags(TagKind::Label), Part::Tags(TagKind::Cycle), Part::Tags(TagKind::Module)];
        self.ask_layout(caller, &args.on, parts, |asking| {
            let (groups, page) = asking.layout_page(&args.on.page, |board| &board.tags, wanted, row)?;
            Ok(Groups { groups, page, relations: relations.as_ref().map(|rows| rows.iter().map(relation).collect()) })
        })
    }

    fn ask_layout<T>(
        &self,
        caller: &Caller<'_>,
        on: &BoardArgs,
        layout: &'static [Part],
        answer: impl Fn(&Asking<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        self.ask(caller, on.board.as_deref(), &self.now(), Need { layout, ..Need::default() }, answer)
    }
}

impl Asking<'_> {
    fn layout_page<T, R: Serialize>(
        &self,
        page: &PageArgs,
        part: impl Fn(&Board) -> &Vec<T>,
        wanted: impl Fn(&T) -> bool,
        row: impl Fn(&T, Option<String>) -> R,
    ) -> Result<(Vec<R>, Page)> {
        let mut pager: Pager<(&AskedBoard, &T)> = Pager::new(page)?;
        self.each(|asked| {
            let things = (0..).zip(part(&asked.board)).filter(|(_, thing)| wanted(thing));
            Ok(pager.offer_all(things.map(|(at, thing)| ([asked.order, at, 0, 0], (asked, thing)))))
        })?;
        pager.finish(|(asked, thing)| Ok(row(thing, self.board_name(asked))))
    }
}

fn account_row(tracker: TrackerKind, account: Account, profile: Profile) -> AccountRow {
    let Profile { name, email, role, timezone } = profile;
    AccountRow { tracker, id: account.member_key, username: account.name, name, email, role, timezone }
}

fn remote_row(tracker: TrackerKind, board: BoardRecord) -> BoardRow {
    BoardRow {
        short_link: board.short_link.unwrap_or_else(|| board.key.clone()),
        id: board.key,
        name: short(&board.name),
        url: board.url.unwrap_or_default(),
        closed: board.closed,
        tracker,
        description: board.description.as_deref().filter(|text| !text.is_empty()).map(blurb),
    }
}

fn blurb(description: &str) -> String {
    clip(description, limits::BLURB_CHARS).into_owned()
}

pub(crate) fn full_name(member: &Tag) -> Option<String> {
    (!member.name.is_empty()).then(|| short(&member.name))
}

pub(crate) fn username(member: &Tag) -> String {
    member.handle.clone().unwrap_or_else(|| shown_or_id(member).into())
}
