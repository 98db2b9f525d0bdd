//! `kanbridge sync`: fetch whole remote boards ahead of the questions, or forget their mirrors.

use std::process::ExitCode;

use kanbridge_model::{Result, advice, counted, inert};
use kanbridge_service::Caller;

use super::{exit_code, import, print, print_json};
use crate::progress::Progress;
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A board, a comma-separated list, or all [default: each board that has a mirror]
    #[arg(value_name = "BOARD", group = "named")]
    name: Option<String>,
    /// The same as BOARD
    #[arg(long, group = "named")]
    board: Option<String>,
    /// Delete the local copy instead, with what only it holds: claims, list settings, and history that the tracker has dropped
    #[arg(long, requires = "named")]
    forget: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(setup: &Setup, args: &Args) -> Result<ExitCode> {
    let (service, board) = (setup.service()?, args.name.as_deref().or(args.board.as_deref()));
    if let Some(board) = board.filter(|_| args.forget) {
        let names = service.forget(board)?;
        if args.json {
            print_json(&serde_json::json!({ "forgotten": names }));
        } else {
            names.iter().for_each(|name| print(&format!("Forgot the mirror of {name:?}.")));
        }
        return Ok(ExitCode::SUCCESS);
    }
    let progress = Progress::new();
    let reports = service.sync(&Caller { watcher: &progress, ..setup.caller() }, board)?;
    drop(progress);
    for report in reports.iter().filter(|_| !args.json) {
        let name = inert::line(&report.board);
        match &report.error {
            Some(error) => eprintln!("{name}: {}", inert::line(&advice::in_shell(error))),
            None => print(&format!(
                "{name}: {}, {}. {}",
                counted(report.cards, "card"),
                counted(report.actions, "action"),
                import::history(&report.history_gaps)
            )),
        }
    }
    if args.json {
        print_json(&serde_json::json!({ "boards": reports }));
    }
    Ok(exit_code(reports.iter().all(|report| report.error.is_none())))
}
