//! Tables across sizes of board, which flag whatever grows faster than its job.

use std::time::Duration;

use crate::measure::{bytes, memory, ms, row, table};

/// One thing timed on one size of board.
pub struct Figure {
    pub name: String,
    pub time: Duration,
    pub answer_bytes: usize,
    /// It counts over the board, and so may grow with it.
    pub covers_board: bool,
    /// Where it has a process to itself.
    pub peak_memory: Option<u64>,
}

/// `by_size` has the same figures, in the same order, for each of `sizes`.
pub fn print(title: &str, sizes: &[usize], by_size: &[Vec<Figure>]) {
    let has_memory = by_size.iter().flatten().any(|figure| figure.peak_memory.is_some());
    let mut heading =
        Vec::from_iter([String::new()].into_iter().chain(sizes.iter().map(|cards| format!("{cards} cards"))));
    heading.extend(["Largest answer".into(), "Growth".into()]);
    heading.extend(has_memory.then(|| "Peak memory".into()));
    table(title, &heading);
    for (at, first) in by_size[0].iter().enumerate() {
        let figures = Vec::from_iter(by_size.iter().map(|size| &size[at]));
        let mut cells = vec![first.name.clone()];
        cells.extend(figures.iter().map(|figure| ms(figure.time)));
        cells.push(bytes(figures.iter().map(|figure| figure.answer_bytes).max().unwrap_or(0)));
        cells.push(verdict(sizes, &figures));
        cells.extend(has_memory.then(|| memory(figures.iter().filter_map(|figure| figure.peak_memory).max())));
        row(&cells);
    }
}

/// Compares the two largest boards, where start-up costs no longer hide a trend.
fn verdict(sizes: &[usize], figures: &[&Figure]) -> String {
    let ([.., smaller, larger], [.., before, after]) = (sizes, figures) else { return String::new() };
    let (time, answer) =
        (after.time.div_duration_f64(before.time), after.answer_bytes as f64 / before.answer_bytes as f64);
    match time {
        _ if time <= 2.0 * answer.max(1.0) => String::new(),
        _ if after.covers_board && time <= 1.5 * *larger as f64 / *smaller as f64 => {
            format!("×{time:.0}, with the rows counted")
        }
        _ => format!("**×{time:.0}, faster than its job**"),
    }
}
