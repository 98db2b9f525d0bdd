//! The command line: reads settings, wires the parts together, and runs one command.

mod commands;
mod config;
mod environment;
mod folders;
mod gate;
mod listener;
mod monitoring;
mod progress;
mod setup;
mod table;
mod webhook_listener;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use kanbridge_model::{Result, advice, inert};

use crate::commands::{
    add, answer, backup, call, completions, connect, doctor, export, gateway, import, init, log, ls, migrate,
    move_card, search, serve, show, stdio, sync, token, undo, use_board,
};
use crate::setup::Setup;

/// A kanban board that AI agents and people share
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
struct Options {
    /// List no write tool and make no write
    #[arg(long, global = true)]
    read_only: bool,
    /// Any of facts,flow,work,plane [default: the first three]
    #[arg(long, global = true, value_name = "LIST")]
    toolsets: Option<String>,
    /// Take the Trello policy from an existing .trello.json
    #[arg(long, global = true, value_name = "FILE")]
    trello_config: Option<PathBuf>,
    /// Read this instead of the .env in KANBRIDGE_HOME
    #[arg(long, global = true, value_name = "FILE")]
    env_file: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Add a card
    Add(add::Args),
    /// List a board's cards
    #[command(alias = "list")]
    Ls(ls::Args),
    /// Show one card in full
    Show(show::Args),
    /// Move a card to a list
    #[command(alias = "mv")]
    Move(move_card::Args),
    /// Find cards by their words
    Search(search::Args),
    /// Take back your last change, or another
    Undo(undo::Args),
    /// Give this repository, with its worktrees, a board of its own
    Use(use_board::Args),
    /// Print an MCP client's configuration
    Connect(connect::Args),
    /// Serve the web board, and MCP over HTTP
    Serve(serve::Args),
    /// Make, list and revoke the tokens that sign in to serve
    #[command(subcommand)]
    Token(token::Command),
    /// Speak MCP on standard input and output
    Stdio,
    /// Serve MCP to a team whose members bring their own credentials; keeps nothing
    Gateway(gateway::Args),
    /// Call any tool, and print its result as JSON
    Call(call::Args),
    /// Bring a board in from a file
    Import(import::Args),
    /// Write a board out as JSON, CSV or Markdown
    Export(export::Args),
    /// Copy the whole store to a file, even while others write
    Backup(backup::Args),
    /// Copy the whole store to PostgreSQL
    Migrate(migrate::Args),
    /// Fetch the whole of a remote board, or forget its mirror
    Sync(sync::Args),
    /// Register or remove a Trello board's webhook
    #[command(subcommand)]
    Webhook(commands::webhook::Command),
    /// Show the audit log
    Log(log::Args),
    /// Write settings files to fill in
    Init,
    /// Check each connection, and say how to fix it
    Doctor(doctor::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    run(cli).unwrap_or_else(|error| {
        eprintln!("kanbridge: {}", inert::text(&advice::in_shell(&error.message)));
        answer::exit_code_of(error.code)
    })
}

fn run(Cli { options, command }: Cli) -> Result<ExitCode> {
    let setup = Setup::load(&options, matches!(command, Command::Gateway(_)))?;
    match command {
        Command::Add(args) => add::run(&setup, args),
        Command::Ls(args) => ls::run(&setup, args),
        Command::Show(args) => show::run(&setup, args),
        Command::Move(args) => move_card::run(&setup, args),
        Command::Search(args) => search::run(&setup, &args),
        Command::Undo(args) => undo::run(&setup, args),
        Command::Use(args) => use_board::run(&setup, &args),
        Command::Connect(args) => connect::run(&setup, &options, &args),
        Command::Export(args) => export::run(&setup, &args),
        Command::Backup(args) => backup::run(&setup, &args),
        Command::Completions { shell } => Ok(completions::run(shell, Cli::command())),
        Command::Serve(args) => serve::run(setup, &args),
        Command::Token(command) => token::run(&setup, &command),
        Command::Migrate(args) => migrate::run(&setup, &args),
        Command::Gateway(args) => gateway::run(setup, &args),
        Command::Stdio => stdio::run(setup),
        Command::Call(args) => call::run(&setup, &args),
        Command::Import(args) => import::run(&setup, &args),
        Command::Sync(args) => sync::run(&setup, &args),
        Command::Webhook(command) => commands::webhook::run(&setup, &command),
        Command::Log(args) => log::run(&setup, args),
        Command::Init => init::run(&setup),
        Command::Doctor(args) => doctor::run(&setup, &args),
    }
}
