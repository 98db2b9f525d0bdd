//! The product as its users meet it. One binary, so that it is linked once.

#![expect(clippy::unwrap_used, reason = "a test's set-up may panic")]

#[macro_use]
mod behaviour;
mod built_in;
mod files;
mod flow;
mod fuzz;
mod gateway;
mod kanboard;
mod plane;
mod reference;
mod schemas;
mod settings;
mod shell;
mod stored;
mod team;
mod transports;
mod trello;
mod web;
mod webhooks;
mod world;
