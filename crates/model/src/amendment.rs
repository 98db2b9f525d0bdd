//! Changes to what hangs on a card, or to where it lives. Only a tracker makes these; the model has no field for them.

use serde::{Deserialize, Serialize};

use crate::{Card, Code, Error, Item, TagKind, same_name};

/// Comments, cards and boards go by the tracker's keys.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Amendment {
    Comment {
        key: String,
        before: String,
        after: String,
    },
    Item {
        before: Item,
        after: Item,
        /// The card's own hours that the item's displaced, for an undo to put back.
        #[serde(default)]
        displaced: Box<Hours>,
    },
    Link(Tie),
    Transfer {
        to: String,
        copy: bool,
        #[serde(default)]
        landing: Landing,
    },
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hours {
    pub estimate: Option<String>,
    pub time_spent: Option<String>,
}

/// A link that reads "this card `relation` `other`", and whether it should be there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tie {
    /// Empty while only the number is known.
    pub relation: String,
    /// The tracker's number for the relation.
    pub number: Option<u32>,
    pub other: String,
    pub present: bool,
}

/// Where a transferred card goes on its new board. The tracker chooses what is not said.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landing {
    pub list: Option<String>,
    pub tags: Vec<(TagKind, String)>,
}

impl Tie {
    pub const BLOCKS: &str = "blocks";
    pub const BLOCKED_BY: &str = "is blocked by";
    pub const CHILD_OF: &str = "is a child of";
    pub const PARENT_OF: &str = "is a parent of";

    /// Within one board such a link is a card's parent or blocker, and not among its links.
    pub fn shapes_work(relation: &str) -> bool {
        [Self::BLOCKS, Self::BLOCKED_BY, Self::CHILD_OF, Self::PARENT_OF].iter().any(|name| same_name(name, relation))
    }

    pub fn belongs_to_details(relation: &str) -> Error {
        let advice = "use parentId or blockedBy of update_task_details";
        Error::new(Code::Unsupported, format!("within one board, {relation:?} is a parent or a blocker; {advice}"))
    }

    pub fn is_named(&self) -> bool {
        !self.relation.is_empty()
    }

    pub(crate) fn is_on(&self, card: &Card) -> bool {
        let lead = link_name(&self.relation, &self.other, "").to_lowercase();
        self.is_named() && card.links.iter().any(|link| link.name.to_lowercase().starts_with(&lead))
    }
}

impl Amendment {
    /// `None` for a transfer.
    pub fn reversed(&self) -> Option<Self> {
        match self.clone() {
            Self::Comment { key, before, after } => Some(Self::Comment { key, before: after, after: before }),
            Self::Item { before, after, displaced } => Some(Self::Item { before: after, after: before, displaced }),
            Self::Link(tie) => Some(Self::Link(Tie { present: !tie.present, ..tie })),
            Self::Transfer { .. } => None,
        }
    }

    /// Whether the card is as this would leave it. `comment` gives the text of one of its comments.
    pub fn holds<'a>(&self, card: &Card, comment: impl Fn(&str) -> Option<&'a str>) -> bool {
        match self {
            Self::Comment { key, after, .. } => comment(key) == Some(after),
            Self::Item { after, .. } => card.item(&after.id) == Some(after),
            Self::Link(tie) => tie.is_on(card) == tie.present,
            Self::Transfer { .. } => false,
        }
    }
}

/// The name under which a card's links show its relation to the card with the key `other`.
pub fn link_name(relation: &str, other: &str, title: &str) -> String {
    format!("{relation} #{other} {title}")
}
