//! The benchmark: builds the release binary, makes boards from a fresh seed, and prints tables in Markdown.

mod boards;
mod commands;
mod fleet;
mod flow;
mod gateway;
mod growth;
mod interface;
mod load;
mod measure;
mod pages;
mod peers;
mod plane;
mod shapes;
mod tools;
mod trackers;
mod trello;
mod web;

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use tempfile::TempDir;

type Suite = fn(&Bench);

const SUITES: &[(&str, Suite)] = &[
    ("tools", tools::run),
    ("shapes", shapes::run),
    ("trello", trello::run),
    ("plane", plane::run),
    ("trackers", trackers::run),
    ("flow", flow::run),
    ("fleet", fleet::run),
    ("peers", peers::run),
    ("load", load::run),
    ("commands", commands::run),
    ("pages", pages::run),
    ("web", web::run),
    ("gateway", gateway::run),
];

#[derive(Parser)]
struct Args {
    /// Which suites to run [default: all]
    #[arg(value_parser = Vec::from_iter(SUITES.iter().map(|(name, _)| *name)))]
    suites: Vec<String>,
    /// The sizes of board, each with ten events a card
    #[arg(long, value_delimiter = ',', default_value = "100,10000,100000")]
    cards: Vec<usize>,
    /// Repeats an earlier run's boards
    #[arg(long)]
    seed: Option<u64>,
    /// Time this binary instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub struct Bench {
    pub binary: PathBuf,
    pub sizes: Vec<usize>,
    pub seed: u64,
    /// Under `target`, since the system's temporary folder may be in memory, where an fsync costs nothing.
    scratch: TempDir,
}

fn main() {
    let args = Args::parse();
    let binary = args.binary.map_or_else(build, |binary| binary.canonicalize().expect("the binary exists"));
    std::fs::create_dir_all(repository().join("target")).expect("target can be made");
    let scratch = tempfile::tempdir_in(repository().join("target")).expect("target is writable");
    let bench =
        Bench { binary, sizes: args.cards, seed: args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000)), scratch };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    println!("Seed {}, {cores} cores. Times are medians.", bench.seed);
    for (_, run) in
        SUITES.iter().filter(|(name, _)| args.suites.is_empty() || args.suites.iter().any(|chosen| chosen == name))
    {
        run(&bench);
    }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn build() -> PathBuf {
    let built = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "kanbridge"])
        .current_dir(repository())
        .status();
    assert!(built.is_ok_and(|status| status.success()), "the release build failed");
    repository().join("target/release/kanbridge").with_extension(std::env::consts::EXE_EXTENSION)
}
