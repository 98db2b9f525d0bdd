//! `kanbridge use`: a board for this repository and all its worktrees.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use kanbridge_model::{Code, Error, Result, guard, inert};
use kanbridge_service::read::ListsArgs;
use kanbridge_service::write::{BoardAction, ManageBoardArgs};
use kanbridge_service::{Caller, Service};
use tempfile::NamedTempFile;
use toml_edit::DocumentMut;

use super::print;
use crate::environment::{invalid, read_text};
use crate::folders::{Place, real_path};
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Any board, or the name of a new one [default: a new one, named after the repository]
    board: Option<String>,
    /// Go back to the default board. No card is touched
    #[arg(long, conflicts_with = "board")]
    forget: bool,
}

pub(crate) fn run(setup: &Setup, args: &Args) -> Result<ExitCode> {
    if setup.settings.read_only {
        return Err(guard::read_only_refusal());
    }
    let (service, caller) = (setup.service()?, setup.caller());
    let repository =
        Place::find().map_err(|error| invalid(format!("the working folder cannot be read: {error}")))?.repository;
    let folder = repository.to_str().ok_or_else(|| invalid("this folder's name is not valid Unicode"))?;
    let board = change_folders(&setup.settings.home, |folders| {
        let key =
            folders.iter().map(|(key, _)| key.to_owned()).find(|key| real_path(key).as_ref() == Some(&repository));
        let key = key.as_deref().unwrap_or(folder);
        let board = match (&args.board, folders.get(key).and_then(|board| board.as_str())) {
            _ if args.forget => return Ok(folders.remove(key).and(None)),
            (Some(board), _) => found_or_made(&service, &caller, board.trim())?,
            (None, Some(board)) => board.to_owned(),
            (None, None) => new_board(&service, &caller, &repository)?,
        };
        folders.insert(key, toml_edit::value(&board));
        Ok(Some(board))
    })?;
    match board {
        Some(board) => print(&inert::line(&format!(
            "{folder} and its worktrees use the board {board:?}. Restart any agent that is running there."
        ))),
        None => print(&inert::line(&format!("{folder} has no board of its own."))),
    }
    if setup.environment.get("KANBRIDGE_BOARD").is_some() {
        eprintln!("kanbridge: KANBRIDGE_BOARD is set, and comes first until it is unset");
    }
    Ok(ExitCode::SUCCESS)
}

fn found_or_made(service: &Service, caller: &Caller<'_>, board: &str) -> Result<String> {
    if board.is_empty() || board.eq_ignore_ascii_case("all") || board.contains(',') {
        return Err(Error::invalid("a folder uses one board; give its name"));
    }
    let mut lists = ListsArgs::default();
    lists.on.board = Some(board.into());
    match service.get_board_lists(caller, &lists) {
        // A URL or a tracker's prefix that leads nowhere is a mistake, not a name.
        Err(error) if error.code == Code::RefNotResolved && !board.contains(':') => make(service, caller, board),
        found => found.map(|_| board.into()),
    }
}

/// Two repositories may have one name, and must not get one board.
fn new_board(service: &Service, caller: &Caller<'_>, repository: &Path) -> Result<String> {
    let name = repository.file_name().unwrap_or("root".as_ref()).to_string_lossy().replace(',', " ");
    let name = name.trim_end_matches(".git");
    let names = (1..).map(|number| {
        if number == 1 && !name.eq_ignore_ascii_case("all") { name.into() } else { format!("{name}-{number}") }
    });
    let mut attempts = names.map(|name| make(service, caller, &name));
    attempts
        .find(|made| !made.as_ref().is_err_and(|error| error.code == Code::Conflict))
        .expect("numbers do not run out")
}

fn make(service: &Service, caller: &Caller<'_>, name: &str) -> Result<String> {
    let create =
        ManageBoardArgs { action: BoardAction::CreateBoard, name: Some(name.into()), ..ManageBoardArgs::default() };
    service.manage_board(caller, &create).map(|written| written.board)
}

/// Keeps the rest of `config.toml` as it was typed. It holds write policies, so it is never seen half written.
fn change_folders<T>(home: &Path, change: impl FnOnce(&mut dyn toml_edit::TableLike) -> Result<T>) -> Result<T> {
    let path = home.join("config.toml");
    let path = path.canonicalize().unwrap_or(path);
    let failed = |error| invalid(format!("{} cannot be written: {error}", path.display()));
    let turn = File::create(home.join("config.lock")).map_err(failed)?;
    turn.lock().map_err(failed)?;
    let text = if path.exists() { read_text(&path)? } else { include_str!("../../templates/config.toml").into() };
    let broken = || invalid(format!("{} has changed and cannot be read; try again", path.display()));
    let mut config: DocumentMut = text.parse().map_err(|_| broken())?;
    if !config.contains_key("folders") {
        // Parsed at the end, so that the file's closing comments stay with the section that they belong to.
        config = format!("{text}\n[folders]\n").parse().map_err(|_| broken())?;
    }
    let result = change(config["folders"].as_table_like_mut().ok_or_else(broken)?)?;
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(home)).map_err(failed)?;
    draft.write_all(config.to_string().as_bytes()).and_then(|()| draft.as_file().sync_all()).map_err(failed)?;
    draft.persist(&path).map(|_| result).map_err(|error| failed(error.error))
}
