//! `kanbridge doctor`: what is set, whether it works, as whom, and how to fix it.

use std::process::ExitCode;

use kanbridge_model::{Result, inert};
use kanbridge_service::doctor::Health;

use super::{exit_code, print, print_json};
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(setup: &Setup, args: &Args) -> Result<ExitCode> {
    let checkups = setup.service()?.doctor()?;
    for checkup in checkups.iter().filter(|_| !args.json) {
        let health = match checkup.health {
            Health::Working => "ok",
            Health::Unused => "not set up",
            Health::Failing => "FAILING",
        };
        print(&format!("{}: {health}\n  {}", checkup.tracker, inert::line(&checkup.finding)));
        if checkup.health != Health::Unused {
            let variables =
                [("set", &checkup.set), ("not set", &checkup.unset)].into_iter().filter(|(_, names)| !names.is_empty());
            variables.for_each(|(state, names)| print(&format!("  {state}: {}", names.join(", "))));
            print(&format!("  writes: {}", checkup.writes));
            checkup.advice.iter().for_each(|advice| print(&format!("  advice: {advice}")));
        }
    }
    if args.json {
        print_json(&serde_json::json!({ "connections": checkups }));
    }
    Ok(exit_code(checkups.iter().all(|checkup| checkup.health != Health::Failing)))
}
