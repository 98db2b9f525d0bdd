//! Boards, cards and events, the rules that change them and the facts drawn from them.
//!
//! Nothing here does I/O or reads a clock: the time and the zone are arguments.

pub mod advice;
mod amendment;
mod board;
mod card;
mod category;
mod coverage;
mod error;
mod event;
pub mod facts;
mod field;
pub mod flow;
pub mod footer;
pub mod guard;
pub mod html;
mod id;
pub mod inert;
pub mod limits;
pub mod merge;
mod names;
pub mod plan;
pub mod policy;
pub mod record;
pub mod search;
mod step;
mod time;
mod tracker;
mod window;

pub use amendment::{Amendment, Hours, Landing, Tie, link_name};
pub use board::{Board, GroupFacts, List, Tag, TagKind};
pub use card::{Card, CardState, Checklist, Claim, Comment, Extras, Item, Link, Presence, Priority, Standing};
pub use category::Category;
pub use coverage::{Gaps, Piece, Span};
pub use error::{Code, Error, Result};
pub use event::{Event, EventDetail, Kinds};
pub use field::{Edit, Field};
pub use id::{BoardId, CardId, ChangeId, EventId, ListId, TagId};
pub use names::{clip, counted, pick, quoted, same_name};
pub use step::{BoardOptions, CommentStyle, Op, Outcome, Step, StepId, Verb, WriteTool};
pub use time::{Now, Time, When};
pub use tracker::{Capabilities, TrackerKind};
pub use window::{WindowArgs, days_to_millis};

/// Gives a fieldless enum the words that stand for it in settings, results and the store.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name { $($(#[$variant_meta])* #[serde(rename = $word)] $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.word().eq_ignore_ascii_case(word))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(self.word())
            }
        }
    };
}
pub(crate) use words;
