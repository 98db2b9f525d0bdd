//! `kanbridge move`: a card to another list, or another place in its own.

use std::process::ExitCode;

use kanbridge_model::{Outcome, Result};
use kanbridge_service::write::StatusArgs;

use super::answer::{Writing, mention};
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A card's number, id or URL
    card: String,
    /// A list's name, wip or done
    #[arg(required = true)]
    list: Vec<String>,
    /// top, bottom, a place counted from 1, or before:ID
    #[arg(long)]
    position: Option<String>,
    #[command(flatten)]
    writing: Writing,
}

pub(crate) fn run(setup: &Setup, args: Args) -> Result<ExitCode> {
    let status = StatusArgs {
        task_id: args.card,
        status: args.list.join(" "),
        position: args.position,
        swimlane: None,
        write: args.writing.args(),
    };
    let written = setup.service().and_then(|service| service.update_task_status(&setup.caller(), &status));
    args.writing.show(written, ["move", "Moved"], |written| {
        let Some(card) = &written.card else { return mention(&status.task_id) };
        let others = written
            .steps
            .iter()
            .filter(|step| step.outcome != Outcome::Unchanged)
            .filter_map(|step| step.card_id.as_deref());
        let along = Some(Vec::from_iter(others.map(mention)).join(", ")).filter(|others| !others.is_empty());
        let along = along.map_or(String::new(), |others| format!(" (and {others} with it)"));
        format!(
            "{} to {} on {}{along}: {}",
            mention(card.id.as_deref().unwrap_or(&status.task_id)),
            card.status,
            written.board,
            card.title
        )
    })
}
