//! Flow metrics, snapshots, trends and forecasts, through the tools and the binary.

mod answers;
mod history;
mod worked_example;
