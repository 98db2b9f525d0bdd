//! `kanbridge import`: a board from a file, with a report of what came and what could not.

use std::path::PathBuf;
use std::process::ExitCode;

use kanbridge_model::{Result, counted, inert};
use kanbridge_service::Caller;
use kanbridge_service::import::{DateOrder, ImportOptions, ImportReport};
use kanbridge_service::read::Range;

use super::{print, print_json};
use crate::progress::Progress;
use crate::setup::Setup;

const MOST_EDITS_NAMED: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON from kanbridge or Trello, CSV, Task Master's tasks.json, or a Backlog.md folder
    file: PathBuf,
    /// The board's name here [default: its name in the file]
    #[arg(long, short, value_name = "NAME")]
    board: Option<String>,
    /// How to read a date such as 01/02/2030, where the file does not show it
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    dates: Option<Dates>,
    /// Such as windows-1252, for a file that is not UTF-8
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Dates {
    DayFirst,
    MonthFirst,
}

pub(crate) fn run(setup: &Setup, args: &Args) -> Result<ExitCode> {
    let dates =
        args.dates.map(|dates| if dates == Dates::DayFirst { DateOrder::DayFirst } else { DateOrder::MonthFirst });
    let progress = Progress::new();
    let report = setup.service()?.import_file(
        &Caller { watcher: &progress, ..setup.caller() },
        &args.file,
        &ImportOptions { board: args.board.clone(), dates, encoding: args.encoding.clone(), file_name: None },
    )?;
    drop(progress);
    if args.json {
        print_json(&report)
    } else {
        print(&in_words(&report))
    }
    Ok(ExitCode::SUCCESS)
}

fn in_words(report: &ImportReport) -> String {
    let parts = [
        (report.lists, "list"),
        (report.cards, "card"),
        (report.members, "member"),
        (report.labels, "label"),
        (report.checklists, "checklist"),
        (report.attachments, "attachment"),
        (report.comments, "comment"),
        (report.actions, "action"),
    ];
    let parts = parts.map(|(number, noun)| counted(number, noun)).join(", ");
    let mut lines =
        vec![format!("{} {:?}: {parts}.", if report.created { "Imported" } else { "Updated" }, report.board)];
    if !report.created {
        let (cards, actions) = (counted(report.cards_added, "card"), counted(report.actions_added, "new action"));
        lines.push(format!(
            "{cards} added, {} updated, {} removed; {actions}.",
            report.cards_updated, report.cards_removed
        ));
    }
    lines.push(history(&report.history_gaps));
    let kept = &report.local_edits_kept;
    if !kept.is_empty() {
        let named =
            kept.iter().take(MOST_EDITS_NAMED).map(|kept| format!("{} of {}", kept.field, inert::line(&kept.what)));
        let more = if kept.len() > MOST_EDITS_NAMED { "; --json lists them all" } else { "" };
        lines.push(format!("Kept {}: {}{more}.", counted(kept.len(), "local edit"), Vec::from_iter(named).join(", ")));
    }
    lines.extend(report.notes.iter().map(|note| inert::line(note).into_owned()));
    if !report.left_out.is_empty() {
        let counts = report.left_out.iter().map(|(what, count)| format!("{what}: {count}"));
        lines.push(format!("Not carried over: {}.", Vec::from_iter(counts).join(", ")));
    }
    lines.join("\n")
}

pub(super) fn history(gaps: &[Range]) -> String {
    let gap = |gap: &Range| match (gap.since, gap.before) {
        (Some(since), Some(before)) => format!("from {since} to {before}"),
        (None, Some(before)) => format!("before {before}"),
        (Some(since), None) => format!("since {since}"),
        (None, None) => "altogether".to_owned(),
    };
    match gaps {
        [] => "History is complete.".into(),
        _ => format!(
            "History is missing {}; answers about that time will say so.",
            Vec::from_iter(gaps.iter().map(gap)).join(", and ")
        ),
    }
}
