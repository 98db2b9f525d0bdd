//! Stand-in servers and generated boards for tests and benchmarks.
//!
//! Nothing here depends on another kanbridge crate, so a mistake in the product cannot hide in its own fixtures.

mod generate;
pub mod kanboard;
pub mod plane;
pub mod postgres;
pub mod process;
mod transport;
pub mod trello;
pub mod visitor;
mod waiting;

pub use generate::Shape;
pub use plane::Plane;
pub use trello::Trello;
pub use waiting::eventually;
