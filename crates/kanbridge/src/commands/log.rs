//! `kanbridge log`: the audit log, filtered.

use std::process::ExitCode;

use kanbridge_model::{Result, WindowArgs};
use kanbridge_service::audit::LogFilter;
use serde_json::{Map, Value};

use super::{print_json, print_styled};
use crate::setup::Setup;
use crate::table::{self, Cell};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long)]
    session: Option<String>,
    /// Who made the change
    #[arg(long)]
    agent: Option<String>,
    /// Such as task.move
    #[arg(long)]
    verb: Option<String>,
    /// A built-in board's name, or a remote one's id
    #[arg(long)]
    board: Option<String>,
    #[arg(long, value_name = "ID")]
    card: Option<String>,
    /// Only refusals and failures
    #[arg(long)]
    failed: bool,
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    #[arg(long, value_name = "DATE")]
    before: Option<String>,
    /// How many of the newest lines
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: usize,
    /// One JSON object a line, as in the file
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(setup: &Setup, args: Args) -> Result<ExitCode> {
    let card = args.card.map(|card| card.trim_start_matches('#').to_owned());
    let fields =
        [("session", args.session), ("actor", args.agent), ("verb", args.verb), ("board", args.board), ("id", card)];
    let filter = LogFilter {
        fields: fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
        failed_only: args.failed,
        window: WindowArgs { since: args.since, before: args.before, ..WindowArgs::default() },
        limit: args.limit,
    };
    let lines = setup.service()?.read_log(&filter)?;
    if args.json {
        lines.iter().for_each(print_json);
    } else if lines.is_empty() {
        eprintln!("The log has no matching line.");
    } else {
        let headings = ["TIME", "CHANGE", "SESSION", "BY", "VERB", "OUTCOME", "CARD", "DETAIL"];
        // Not cut, since a session's name is needed whole to undo it.
        print_styled(&table::render_within(None, headings, lines.iter().map(row).collect()));
    }
    Ok(ExitCode::SUCCESS)
}

fn row(line: &Map<String, Value>) -> [Cell; 8] {
    let first_of = |keys: &[&str]| {
        let value = keys.iter().find_map(|key| line.get(*key).filter(|value| !value.is_null()));
        value.map(in_words).unwrap_or_default()
    };
    let card = Some(first_of(&["id"])).filter(|id| !id.is_empty());
    [
        first_of(&["ts"]),
        first_of(&["changeId"]),
        first_of(&["session"]),
        first_of(&["actor"]),
        first_of(&["verb"]),
        first_of(&["code", "outcome"]),
        card.map(|id| format!("{}:{id}", first_of(&["tool"]))).unwrap_or_default(),
        first_of(&["message", "warning", "name", "listName", "targetList", "item", "due", "userAlias", "changed"]),
    ]
    .map(Cell::new)
}

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(values) => Vec::from_iter(values.iter().map(in_words)).join(", "),
        other => other.to_string(),
    }
}
