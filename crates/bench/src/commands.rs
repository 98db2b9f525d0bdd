//! The commands that people type, each as a whole process from start to exit.

use crate::Bench;
use crate::boards::Home;
use crate::growth::{self, Figure};
use crate::measure::{median, once};

/// Their cost must not depend on the board.
const OF_ONE_CARD: [&[&str]; 9] = [
    &["--version"],
    &["show", "1"],
    &["add", "A new card"],
    &["log"],
    &["doctor"],
    &["token", "list"],
    &["connect", "claude-code"],
    &["completions", "bash"],
    &["use", "main"],
];
const OF_THE_BOARD: [&[&str]; 3] = [&["ls"], &["ls", "--ready"], &["search", "invoice"]];
/// Each with the file that it writes or reads.
const FILES: [(&[&str], &str); 6] = [
    (&["export", "-o", "board.json"], "board.json"),
    (&["export", "-o", "board.csv"], "board.csv"),
    (&["export", "-o", "board.md"], "board.md"),
    (&["backup", "copy.db"], "copy.db"),
    (&["import", "board.json", "-b", "From JSON"], "board.json"),
    (&["import", "board.csv", "-b", "From CSV"], "board.csv"),
];

pub fn run(bench: &Bench) {
    let by_size = Vec::from_iter(bench.sizes.iter().map(|&cards| every_command(&bench.board(cards), cards)));
    growth::print("Commands, as whole processes", &bench.sizes, &by_size);
}

fn every_command(home: &Home, cards: usize) -> Vec<Figure> {
    let repeated = |turns: &[&[&str]], covers_board| {
        let (peak_memory, mut answer_bytes) = (home.run_watched(turns[0]), 0);
        let time = median(30, |run| answer_bytes = home.run(turns[(run + 1) % turns.len()]).stdout.len());
        Figure { name: turns[0].join(" "), time, answer_bytes, covers_board, peak_memory }
    };
    let mut figures = Vec::from_iter(OF_ONE_CARD.map(|args| repeated(&[args], false)));
    figures.extend(OF_THE_BOARD.map(|args| repeated(&[args], true)));
    let newest = (cards + 1).to_string();
    let moves = repeated(&[&["move", &newest, "Doing"], &["move", &newest, "Review"]], false);
    figures.push(Figure { name: "move".into(), ..moves });
    let single = |args: &[&str], file: &str| {
        let (time, peak_memory) = once(|| home.run_watched(args));
        let answer_bytes = home.path().join(file).metadata().map_or(0, |file| file.len() as usize);
        Figure { name: args.join(" "), time, answer_bytes, covers_board: true, peak_memory }
    };
    figures.push(Figure { answer_bytes: 0, covers_board: false, ..single(&["undo"], "") });
    figures.extend(FILES.map(|(args, file)| single(args, file)));
    figures
}
