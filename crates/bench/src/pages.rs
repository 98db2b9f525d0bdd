//! Every page and part that a signed-in person can get of the web board, as the server gives it.

use crate::Bench;
use crate::growth::{self, Figure};
use crate::measure::{median, memory};

/// Each with whether it counts over the board. `WEEK_AGO` stands for that moment.
const PAGES: [(&str, bool); 14] = [
    ("/", true),
    ("/cards/1", true),
    ("/parts/board", true),
    ("/parts/board?q=login", true),
    ("/parts/cards/1", false),
    ("/parts/activity", false),
    ("/parts/lists", true),
    ("/parts/boards", false),
    ("/parts/suggestion", true),
    ("/insights", true),
    ("/insights/cycle-time.csv", true),
    ("/export/board.csv", true),
    ("/history", true),
    ("/parts/history?at=WEEK_AGO", true),
];

pub fn run(bench: &Bench) {
    let week_ago = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(7 * 24)).to_string();
    let (agent, mut by_size, mut peaks) = (ureq::agent(), Vec::new(), Vec::new());
    for &cards in &bench.sizes {
        let home = bench.board(cards);
        let served = home.serve();
        by_size.push(Vec::from(PAGES.map(|(path, covers_board)| {
            let (url, mut answer_bytes) = (format!("{}{}", served.url, path.replace("WEEK_AGO", &week_ago)), 0);
            let time = median(50, |_| {
                let page = agent
                    .get(&url)
                    .call()
                    .and_then(|mut page| page.body_mut().with_config().limit(u64::MAX).read_to_vec());
                answer_bytes = page.unwrap_or_else(|error| panic!("{path} failed: {error}")).len();
            });
            Figure { name: format!("`{path}`"), time, answer_bytes, covers_board, peak_memory: None }
        })));
        peaks.push(memory(served.process.peak_memory()));
    }
    growth::print("Pages, with their sizes before compression", &bench.sizes, &by_size);
    println!("\nPeak memory of the server: {}.", peaks.join(", "));
}
