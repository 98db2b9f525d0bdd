//! What the everyday commands share: their options, and how an answer or a failure is shown.

use std::process::ExitCode;

use jiff::tz::TimeZone;
use kanbridge_model::{Code, Error, Outcome, Result, When, advice, inert};
use kanbridge_service::read::Answer;
use kanbridge_service::write::{WriteArgs, Written};
use serde::Serialize;

use super::{print_json, print_styled};

#[derive(clap::Args)]
pub(crate) struct On {
    /// [default: KANBRIDGE_BOARD, else this folder's board, else main]
    #[arg(long, short)]
    pub board: Option<String>,
    /// Print the result, or the failure, as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub(crate) struct Writing {
    #[command(flatten)]
    pub on: On,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Needed on a tracker whose writes are enabled
    #[arg(long)]
    confirm: bool,
    /// Act as this agent [default: KANBRIDGE_AGENT, else your login name]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

/// Scripts can tell these apart without reading the message. 2 is for a command that cannot be parsed.
pub(crate) fn exit_code_of(code: Code) -> ExitCode {
    ExitCode::from(match code {
        Code::RefNotResolved => 3,
        Code::RuleViolation | Code::Conflict | Code::Claimed => 4,
        Code::AuthError | Code::WritesDisabled | Code::ConfirmationRequired => 5,
        Code::ForbiddenVerb | Code::AllowlistViolation | Code::OutOfScope => 5,
        Code::RateLimited | Code::TrackerFailed => 6,
        _ => 1,
    })
}

impl On {
    /// `in_words` may add colour, so it must itself make users' text inert, as `Cell` does.
    pub(crate) fn show<T: Serialize>(&self, result: Result<T>, in_words: impl FnOnce(T) -> String) -> Result<ExitCode> {
        match result {
            Ok(answer) if self.json => print_json(&answer),
            Ok(answer) => print_styled(&in_words(answer)),
            Err(error) if self.json => {
                print_json(&error.to_json());
                return Ok(exit_code_of(error.code));
            }
            Err(error) => return Err(error),
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Also says where an answer is not whole or not fresh.
    pub(crate) fn show_answer<T: Serialize>(
        &self,
        result: Result<Answer<T>>,
        in_words: impl FnOnce(Answer<T>) -> String,
    ) -> Result<ExitCode> {
        self.show(result, |answer| {
            warn_if_stale(&answer.age);
            for board in answer.per_board.iter().flatten() {
                board.error.iter().for_each(|error| {
                    eprintln!(
                        "kanbridge: {}",
                        inert::line(&format!("{} is left out: {}", board.board, advice::in_shell(error)))
                    )
                });
            }
            in_words(answer)
        })
    }
}

pub(crate) fn warn_if_stale(age: &kanbridge_service::read::Age) {
    if let Some((as_of, reason)) = age.as_of.zip(age.stale_reason.as_ref()) {
        eprintln!("kanbridge: this is the board as of {as_of}, because {}", inert::line(reason));
    }
}

impl Writing {
    pub(crate) fn args(&self) -> WriteArgs {
        let (board, agent) = (self.on.board.clone(), self.agent.clone());
        WriteArgs { board, agent, dry_run: Some(self.dry_run), confirm: Some(self.confirm), ..WriteArgs::default() }
    }

    /// `verbs` is what is done and what was done, such as "add" and "Added"; `what` says to what.
    pub(crate) fn show(
        &self,
        result: Result<Written>,
        verbs: [&str; 2],
        what: impl FnOnce(&Written) -> String,
    ) -> Result<ExitCode> {
        let refusal = result.as_ref().ok().and_then(|written| written.refusal.as_ref()).map(|refusal| {
            let code = refusal["code"].as_str().and_then(Code::from_word).unwrap_or(Code::InvalidInput);
            Error::new(code, refusal["message"].as_str().unwrap_or_default()).about("that would be refused")
        });
        let shown = self.on.show(result, |written| {
            let reason = written.reason.as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
            let line = match written.outcome {
                Outcome::Planned => format!("Would {} {}", verbs[0], what(&written)),
                Outcome::Unchanged | Outcome::Skipped => format!("Nothing changed{reason}"),
                Outcome::Unverified => format!("{} {}, though it could not be read back", verbs[1], what(&written)),
                _ => format!("{} {}", verbs[1], what(&written)),
            };
            inert::line(&line).into_owned()
        });
        refusal.map_or(shown, Err)
    }
}

/// A tracker's own ids are not numbers, and go without the sign.
pub(crate) fn mention(id: &str) -> String {
    if id.parse::<u64>().is_ok() && id.len() < 12 { format!("#{id}") } else { id.into() }
}

pub(crate) fn local(when: When, zone: &TimeZone) -> String {
    match when {
        When::Day(day) => day.to_string(),
        When::At(at) => zone.to_datetime(at.timestamp()).strftime("%F %R").to_string(),
    }
}
