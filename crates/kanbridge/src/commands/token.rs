//! `kanbridge token`: who may sign in to `serve --auth`.

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kanbridge_model::Result;
use kanbridge_service::Role;
use kanbridge_service::tokens::TokenRow;
use secrecy::ExposeSecret;

use super::{print, print_json, print_styled};
use crate::setup::Setup;
use crate::table::{self, Cell};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a token and print it, this once
    Create {
        /// Whom its changes are attributed to
        name: String,
        /// An admin may also make boards and change their lists
        #[arg(long, value_parser = roles())]
        role: Role,
        /// Open only this board; repeat it for more [default: every board]
        #[arg(long)]
        board: Vec<String>,
    },
    /// Show the tokens in force
    List {
        #[arg(long)]
        json: bool,
    },
    /// End a token at once, with its sign-ins and open streams
    Revoke { name: String },
}

fn roles() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::ALL.iter().map(|role| role.word()))
        .try_map(|word| Role::from_word(&word).ok_or("no such role"))
}

pub(crate) fn run(setup: &Setup, command: &Command) -> Result<ExitCode> {
    let service = setup.service()?;
    match command {
        Command::Create { name, role, board } => {
            print(service.create_token(name, *role, board)?.expose_secret());
            eprintln!("Keep this token now: only its hash is stored, so it cannot be shown again.");
        }
        Command::List { json: true } => print_json(&serde_json::json!({ "tokens": service.tokens()? })),
        Command::List { json: false } => list(&service.tokens()?),
        Command::Revoke { name } => {
            service.revoke_token(name)?;
            print(&format!("Revoked {name:?}."));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn list(tokens: &[TokenRow]) {
    if tokens.is_empty() {
        return eprintln!("There are no tokens. Make one with: kanbridge token create NAME --role write");
    }
    let row = |TokenRow { name, role, boards, created_at }: &TokenRow| {
        let boards = boards.as_ref().map_or("every board".into(), |boards| boards.join(", "));
        [name, role.word(), &created_at.to_string(), &boards].map(Cell::new)
    };
    print_styled(&table::render_within(None, [""; 4], tokens.iter().map(row).collect()));
}
