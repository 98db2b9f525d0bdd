//! `kanbridge undo`: take back a change, or all of a session's.

use std::process::ExitCode;

use kanbridge_model::{Outcome, Result, counted};
use kanbridge_service::write::{StepView, UndoArgs};

use super::answer::{Writing, mention};
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A change's number, as kanbridge log shows it [default: your last change]
    change: Option<i64>,
    /// Undo all that this session did
    #[arg(long, conflicts_with = "change")]
    session: Option<String>,
    #[command(flatten)]
    writing: Writing,
}

pub(crate) fn run(setup: &Setup, args: Args) -> Result<ExitCode> {
    let undo = UndoArgs { change_id: args.change, session: args.session, write: args.writing.args() };
    let written = setup.service().and_then(|service| service.undo(&setup.caller(), &undo));
    args.writing.show(written, ["undo", "Undid"], |written| {
        let (skipped, done): (Vec<&StepView>, Vec<_>) =
            written.steps.iter().partition(|step| step.outcome == Outcome::Skipped);
        let what = match (&written.card, done.len() + written.more_steps.unwrap_or(0)) {
            (Some(card), _) if undo.session.is_none() => {
                let state = if card.archived.is_some() { "archived".into() } else { format!("in {}", card.status) };
                format!("a change; {} is {state}: {}", mention(card.id.as_deref().unwrap_or_default()), card.title)
            }
            (_, steps) => format!("{} on {}", counted(steps, "step"), written.board),
        };
        let reasons = skipped.iter().filter_map(|step| step.details.get("reason")?.as_str());
        reasons.fold(what, |text, reason| format!("{text}; left as it is: {reason}"))
    })
}
