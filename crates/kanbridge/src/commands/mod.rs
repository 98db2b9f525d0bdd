//! One module for each command. None holds a rule: each parses, calls the service, and prints.

pub(crate) mod add;
pub(crate) mod answer;
pub(crate) mod backup;
pub(crate) mod call;
pub(crate) mod completions;
pub(crate) mod connect;
pub(crate) mod doctor;
pub(crate) mod export;
pub(crate) mod gateway;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod log;
pub(crate) mod ls;
pub(crate) mod migrate;
pub(crate) mod move_card;
mod paging;
pub(crate) mod search;
pub(crate) mod serve;
pub(crate) mod show;
pub(crate) mod stdio;
pub(crate) mod sync;
pub(crate) mod token;
pub(crate) mod undo;
pub(crate) mod use_board;
pub(crate) mod webhook;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use kanbridge_model::inert;

fn print(text: &str) {
    print_styled(&inert::text(text));
}

fn print_json(value: &impl serde::Serialize) {
    print_styled(&inert::json(&serde_json::json!(value).to_string()));
}

/// Users' text must already be inert. A reader that has gone, such as `head`, is no failure, but a full disk is.
fn print_styled(text: &str) {
    if let Err(error) = writeln!(std::io::stdout(), "{text}")
        && error.kind() != ErrorKind::BrokenPipe
    {
        eprintln!("kanbridge: the output cannot be written: {error}");
        std::process::exit(1);
    }
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
