//! `kanbridge search`: cards by the words of their titles and descriptions, best first.

use std::process::ExitCode;

use console::Style;
use kanbridge_model::Result;
use kanbridge_service::read::{BoardArgs, Hit, SearchArgs};

use super::answer::On;
use super::paging::{Paging, with_count};
use crate::setup::Setup;
use crate::table::{self, Cell};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// All must match; a word also matches longer ones that begin with it
    #[arg(required = true)]
    words: Vec<String>,
    /// Only this list
    #[arg(long, short, visible_alias = "list", value_name = "LIST")]
    status: Option<String>,
    /// Archived cards too
    #[arg(long)]
    archived: bool,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    on: On,
}

pub(crate) fn run(setup: &Setup, args: &Args) -> Result<ExitCode> {
    let (service, caller) = (setup.service()?, setup.caller());
    let ask = |page| {
        let (query, on) = (args.words.join(" "), BoardArgs { board: args.on.board.clone(), page });
        service.search_tasks(
            &caller,
            &SearchArgs { query, status_filter: args.status.clone(), include_closed: Some(args.archived), on },
        )
    };
    let row = |Hit { card, snippet }: Hit| {
        let snippet = snippet.filter(|snippet| !card.title.contains(snippet.trim_matches('…'))).unwrap_or_default();
        let id = Cell::styled(card.id.unwrap_or_default(), Style::new().cyan());
        [
            id,
            Cell::maybe(card.board),
            Cell::new(card.status),
            Cell::new(card.title),
            Cell::styled(snippet, Style::new().dim()),
        ]
    };
    args.on.show_answer(args.paging.gather(ask, |found| (&mut found.cards, &mut found.page)), |answer| {
        let (found, shown) = (answer.facts.page.total, answer.facts.cards.len());
        let table = table::render(
            ["ID", "BOARD", "STATUS", "TITLE", "MATCH"],
            answer.facts.cards.into_iter().map(row).collect(),
        );
        let archived = answer.facts.archived_matches.map(|count| format!("\n--archived finds {count} more"));
        with_count(&table, shown, found, &answer.board) + &archived.unwrap_or_default()
    })
}
