//! Moves between lists: each one, who made the most, and the flow through each list.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kanbridge_model::facts::{MoveFilter, Moves};
use kanbridge_model::{EventId, Kinds, Result, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::events::{actor, event_id, list_ref};
use super::scan::Walk;
use super::{Actor, Answer, AskedBoard, Asking, HistoryArgs, Ref, Scanned};
use crate::page::{Page, Pager};
use crate::{Caller, PageArgs, Service};

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MovementsArgs {
    #[serde(flatten)]
    pub history: HistoryArgs,
    pub member_id: Option<String>,
    pub card_id: Option<String>,
    pub from_list_id: Option<String>,
    pub to_list_id: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Movement {
    pub action_id: String,
    pub timestamp: Time,
    pub actor: Actor,
    pub board_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board_name: Option<String>,
    pub card: Option<Ref>,
    pub from_list: Ref,
    pub to_list: Ref,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Movements {
    pub movements: Vec<Movement>,
    pub matched_movements: usize,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub scan: Scanned,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mover {
    pub rank: usize,
    pub member_id: String,
    pub member_name: Option<String>,
    pub username: String,
    pub cards_moved: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Movers {
    pub movers: Vec<Mover>,
    pub total_movements: usize,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub scan: Scanned,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowRow {
    pub list_id: String,
    pub list_name: Option<String>,
    pub incoming_moves: usize,
    pub outgoing_moves: usize,
    pub net_flow: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListFlow {
    pub flow: Vec<FlowRow>,
    pub total_movements: usize,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub scan: Scanned,
}

impl Service {
    pub fn get_card_movements(&self, caller: &Caller<'_>, args: &MovementsArgs) -> Result<Answer<Movements>> {
        self.ask_history(caller, &args.history, None, |asking, mut walk| {
            let mut pager = Pager::new(&args.history.page)?;
            asking.each(|asked| {
                let filter = MoveFilter {
                    actor: asking.member(asked, args.member_id.as_deref())?,
                    card: asking.card(asked, args.card_id.as_deref())?,
                    from: asking.list(asked, args.from_list_id.as_deref())?,
                    to: asking.list(asked, args.to_list_id.as_deref())?,
                };
                asking.offer_events(asked, &mut walk, Kinds::MOVED, |event| filter.admits(event), &mut pager)
            })?;
            let (movements, page) = pager.finish(|(asked, id)| asking.movement(asked, id))?;
            Ok(Movements { movements, matched_movements: page.total, page, scan: walk.finish() })
        })
    }

    pub fn get_top_card_movers(&self, caller: &Caller<'_>, args: &HistoryArgs) -> Result<Answer<Movers>> {
        self.ask_history(caller, args, Some(7.0), |asking, mut walk| {
            // One person on several boards is one mover: by the tracker's id or, on built-in boards, by name.
            let mut movers: BTreeMap<String, (Actor, usize)> = BTreeMap::new();
            let total_movements = asking.count_moves(&mut walk, |asked, moves| {
                for (member, count) in &moves.by_member {
                    let tag = member.and_then(|id| asked.board.tag(id));
                    let identity = tag.map(|tag| tag.key.clone().unwrap_or_else(|| tag.name.to_lowercase()));
                    movers
                        .entry(identity.unwrap_or_default())
                        .or_insert_with(|| (actor(&asked.board, *member), 0))
                        .1 += count;
                }
            })?;
            let mut movers: Vec<(Actor, usize)> = movers.into_values().collect();
            movers.sort_by(|(a, a_moves), (b, b_moves)| b_moves.cmp(a_moves).then(a.id.cmp(&b.id)));
            let mover = |(rank, (actor, cards_moved)): (usize, (Actor, usize))| Mover {
                rank,
                member_id: actor.id,
                member_name: actor.name,
                username: actor.username,
                cards_moved,
            };
            let (movers, page) = page_of((1..).zip(movers).map(mover), &args.page)?;
            Ok(Movers { movers, total_movements, page, scan: walk.finish() })
        })
    }

    pub fn get_list_flow(&self, caller: &Caller<'_>, args: &HistoryArgs) -> Result<Answer<ListFlow>> {
        self.ask_history(caller, args, Some(7.0), |asking, mut walk| {
            let mut rows = Vec::new();
            let total_movements = asking.count_moves(&mut walk, |asked, moves| {
                rows.extend(moves.by_list.iter().map(|(list, flow)| {
                    let list = list_ref(&asked.board, Some(*list), None);
                    FlowRow {
                        list_id: list.id,
                        list_name: list.name,
                        incoming_moves: flow.incoming,
                        outgoing_moves: flow.outgoing,
                        net_flow: flow.incoming as i64 - flow.outgoing as i64,
                        board: asking.board_name(asked),
                    }
                }));
            })?;
            rows.sort_by_cached_key(|row| (Reverse(row.incoming_moves + row.outgoing_moves), row.list_id.clone()));
            let (flow, page) = page_of(rows.into_iter(), &args.page)?;
            Ok(ListFlow { flow, total_movements, page, scan: walk.finish() })
        })
    }
}

impl Asking<'_> {
    /// Returns the moves of all the boards together.
    fn count_moves(&self, walk: &mut Walk<'_>, mut take: impl FnMut(&AskedBoard, &Moves)) -> Result<usize> {
        let mut total = 0;
        self.each(|asked| {
            let mut moves = Moves::default();
            walk.board(asked, Some(Kinds::MOVED), |event| moves.see(event))?;
            take(asked, &moves);
            total += moves.total;
            Ok(moves.total)
        })?;
        Ok(total)
    }

    fn movement(&self, asked: &AskedBoard, id: EventId) -> Result<Movement> {
        let (board, (event, detail)) = (&asked.board, self.tx.event(id)?);
        Ok(Movement {
            action_id: event_id(&event, &detail),
            timestamp: event.at,
            actor: actor(board, event.actor),
            board_id: board.public_id().to_owned(),
            board_name: self.board_name(asked),
            card: self.card_ref(asked, &event, &detail)?,
            from_list: list_ref(board, event.from, detail.from_name.as_deref()),
            to_list: list_ref(board, event.list, detail.list_name.as_deref()),
        })
    }
}

fn page_of<R: Serialize>(ranked: impl Iterator<Item = R>, args: &PageArgs) -> Result<(Vec<R>, Page)> {
    let mut pager = Pager::new(args)?;
    pager.offer_all((0..).map(|at| [at, 0, 0, 0]).zip(ranked));
    pager.finish(Ok)
}
