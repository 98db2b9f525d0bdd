//! `kanbridge export`: a board as JSON, CSV or Markdown.

use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;

use kanbridge_model::{Code, Result, counted, inert};
use kanbridge_service::Caller;
use kanbridge_service::export::Format;

use super::answer::warn_if_stale;
use crate::progress::Progress;
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: KANBRIDGE_BOARD, else this folder's board, else main]
    #[arg(long, short)]
    board: Option<String>,
    /// [default: by the extension of --output, else json]
    #[arg(long, short, ignore_case = true, value_parser = ["json", "csv", "markdown", "md"])]
    format: Option<String>,
    /// Instead of standard output. The file is replaced only once the export is whole
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn run(setup: &Setup, args: &Args) -> Result<ExitCode> {
    let word = args.format.as_deref().or_else(|| args.output.as_ref()?.extension()?.to_str());
    let format = match word.unwrap_or_default().to_lowercase().as_str() {
        "csv" => Format::Csv,
        "markdown" | "md" => Format::Markdown,
        _ => Format::Json,
    };
    let (service, progress, board) = (setup.service()?, Progress::new(), args.board.as_deref());
    let caller = Caller { watcher: &progress, ..setup.caller() };
    let exported = match &args.output {
        Some(file) => service.export_file(&caller, board, format, file),
        None => service.export(&caller, board, format, BufWriter::with_capacity(1 << 16, std::io::stdout().lock())),
    };
    drop(progress);
    let report = match exported {
        Err(error) if error.code == Code::Cancelled => return Ok(ExitCode::SUCCESS),
        report => report?,
    };
    warn_if_stale(&report.age);
    if let Some(file) = &args.output {
        super::print(&format!(
            "Exported {} of {} to {}",
            counted(report.cards, "card"),
            inert::line(&report.board),
            file.display()
        ));
    }
    Ok(ExitCode::SUCCESS)
}
