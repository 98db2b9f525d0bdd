//! `kanbridge ls`: a board's cards, in board order.

use std::process::ExitCode;

use console::Style;
use kanbridge_model::{Now, Priority, Result};
use kanbridge_service::read::{BoardArgs, CardFilterArgs, CardRow, CardsArgs};

use super::answer::{On, local};
use super::paging::{Paging, with_count};
use crate::setup::Setup;
use crate::table::{self, Cell};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this list
    #[arg(long, short, visible_alias = "list", value_name = "LIST")]
    status: Option<String>,
    #[arg(long, short, value_name = "NAME")]
    label: Option<String>,
    /// A member, or me
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// A cycle, module, swimlane or category
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Only this card's subtasks
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// Only cards that can be started now
    #[arg(long)]
    ready: bool,
    /// Archived cards too
    #[arg(long)]
    archived: bool,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    on: On,
}

pub(crate) fn run(setup: &Setup, args: Args) -> Result<ExitCode> {
    let wanted = CardsArgs {
        include_closed: args.archived.then_some(true),
        filter: CardFilterArgs { list_id: args.status, member_id: args.assignee, label: args.label },
        group: args.group,
        parent_id: args.parent,
        ready: args.ready.then_some(true),
        ..CardsArgs::default()
    };
    let (service, caller) = (setup.service()?, setup.caller());
    let ask = |page| {
        service.get_board_cards(
            &caller,
            &CardsArgs { on: BoardArgs { board: args.on.board.clone(), page }, ..wanted.clone() },
        )
    };
    let cards = args.paging.gather(ask, |cards| (&mut cards.cards, &mut cards.page));
    args.on.show_answer(cards, |answer| {
        let now = service.now();
        let rows: Vec<_> = answer.facts.cards.into_iter().map(|card| row(card, &now)).collect();
        let (shown, headings) = (
            rows.len(),
            ["ID", "BOARD", "STATUS", "TITLE", "PRIORITY", "POINTS", "DUE", "PARENT", "CLAIMED BY", "LABELS"],
        );
        with_count(&table::render(headings, rows), shown, answer.facts.page.total, &answer.board)
    })
}

fn row(card: CardRow, now: &Now) -> [Cell; 10] {
    let archived = card.closed || card.list_closed.is_some();
    let over = archived || card.due_complete || card.closed_at.is_some();
    let red_if = |alarming: bool| if alarming && !over { Style::new().red() } else { Style::new() };
    let (due, late) = card.due.map(|due| (local(due, &now.zone), due.ends(&now.zone) < now.at)).unwrap_or_default();
    [
        Cell::styled(card.id, Style::new().cyan()),
        Cell::maybe(card.board),
        Cell::new(if archived { format!("{} (archived)", card.list_name) } else { card.list_name }),
        Cell::styled(card.name, if over { Style::new().dim() } else { Style::new() }),
        Cell::styled(card.priority.map_or("", Priority::word), red_if(card.priority == Some(Priority::Urgent))),
        Cell::maybe(card.story_points.map(|points| points.0)),
        Cell::styled(due, red_if(late)),
        Cell::maybe(card.parent_id),
        Cell::maybe(card.claimed_by),
        Cell::maybe(card.labels.map(|labels| labels.join(", "))),
    ]
}
