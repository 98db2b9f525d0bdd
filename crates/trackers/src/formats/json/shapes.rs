//! The file's objects. Each names every field of its model type, so a new field cannot be left out of an export.

use kanbridge_model::{
    Board, Card, CardId, CardState, Category, Checklist, Claim, Comment, Event, EventDetail, Extras, GroupFacts, Kinds,
    Link, List, ListId, Presence, Priority, Span, Standing, Tag, TagId, TagKind, Time, TrackerKind, When,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Fields under `if_set` are written only when they differ from their default. Those under `never` are the store's.
macro_rules! shape {
    ($shape:ident for $model:ident {
        always { $($(#[$meta:meta])* $always:ident: $always_type:ty),* $(,)? }
        if_set { $($if_set:ident: $if_set_type:ty),* $(,)? }
        never { $($never:ident),* }
    }) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $shape {
            $($(#[$meta])* $always: $always_type,)*
            $(#[serde(default, skip_serializing_if = "is_unset")] $if_set: $if_set_type,)*
        }

        impl From<$model> for $shape {
            fn from($model { $($always,)* $($if_set,)* $($never: _,)* }: $model) -> Self {
                Self { $($always: $always.into(),)* $($if_set,)* }
            }
        }

        impl From<$shape> for $model {
            fn from($shape { $($always,)* $($if_set,)* }: $shape) -> Self {
                Self { $($always: $always.into(),)* $($if_set,)* $($never: Default::default(),)* }
            }
        }
    };
}

shape!(ListShape for List {
    always { id: ListId, name: String, position: f64, category: Category }
    if_set {
        key: Option<String>, guessed: bool, wip_limit: Option<u32>, archived: bool, gone: bool, is_default: bool,
        color: Option<String>, description: Option<String>,
    }
    never {}
});

shape!(TagShape for Tag {
    always { id: TagId, kind: TagKind, name: String }
    if_set { key: Option<String>, handle: Option<String>, gone: bool, facts: Option<Box<GroupFacts>> }
    never {}
});

shape!(StateShape for CardState {
    always { id: CardId, position: f64, created_at: Time, active_at: Time, version: i64 }
    if_set {
        list: ListId, parent: Option<CardId>, blockers: Vec<CardId>, tags: Vec<TagId>, points: Option<f64>,
        priority: Priority, start: Option<When>, due: Option<When>, completed: bool, closed_at: Option<Time>,
        archived: bool, presence: Presence, placeholder: bool, standing: Standing, claim: Option<Box<Claim>>,
    }
    never { board }
});

shape!(CardShape for Card {
    always { title: String, #[serde(flatten)] state: StateShape }
    if_set {
        key: Option<String>, short_link: Option<String>, url: Option<String>, estimate: Option<String>,
        description: String, html: Option<String>, checklists: Vec<Checklist>, links: Vec<Link>, extras: Extras,
    }
    never {}
});

shape!(CommentShape for Comment {
    always { card: CardId, at: Time, text: String }
    if_set { author: Option<TagId>, key: Option<String> }
    never { id }
});

#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BoardShape {
    name: String,
    tracker: TrackerKind,
    key: Option<String>,
    short_link: Option<String>,
    url: Option<String>,
    #[serde(default, skip_serializing_if = "is_unset")]
    closed: bool,
    as_of: Option<Time>,
}

impl BoardShape {
    pub(super) fn new(board: Board, as_of: Option<Time>) -> Self {
        let Board { id: _, lists: _, tags: _, name, tracker, key, short_link, url, closed } = board;
        Self { name, tracker, key, short_link, url, closed, as_of }
    }

    pub(super) fn into_parts(self) -> (Board, Option<Time>) {
        let Self { name, tracker, key, short_link, url, closed, as_of } = self;
        (Board { name, tracker, key, short_link, url, closed, ..Board::default() }, as_of)
    }
}

/// An end that is null is open.
#[derive(Serialize, Deserialize)]
pub(super) struct GapShape {
    from: Option<Time>,
    to: Option<Time>,
}

impl From<Span> for GapShape {
    fn from(span: Span) -> Self {
        Self { from: span.from.finite(), to: span.to.finite() }
    }
}

impl From<GapShape> for Span {
    fn from(gap: GapShape) -> Self {
        Self { from: gap.from.unwrap_or(Time::MIN), to: gap.to.unwrap_or(Time::MAX) }
    }
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EventShape {
    at: Time,
    action: String,
    #[serde(default, skip_serializing_if = "is_unset", with = "kind_words")]
    kinds: Kinds,
    actor: Option<TagId>,
    card: Option<CardId>,
    list: Option<ListId>,
    from: Option<ListId>,
    #[serde(default, skip_serializing_if = "is_unset")]
    erased: bool,
    key: Option<String>,
    card_name: Option<String>,
    list_name: Option<String>,
    from_name: Option<String>,
    old: Option<Box<RawValue>>,
    new: Option<Box<RawValue>>,
}

impl EventShape {
    pub(super) fn new(event: Event, detail: EventDetail) -> serde_json::Result<Self> {
        let Event { id: _, at, kinds, actor, card, list, from, erased } = event;
        let EventDetail { key, action, card_name, list_name, from_name, old, new } = detail;
        let (old, new) = (old.map(RawValue::from_string).transpose()?, new.map(RawValue::from_string).transpose()?);
        Ok(Self { at, action, kinds, actor, card, list, from, erased, key, card_name, list_name, from_name, old, new })
    }
}

impl From<EventShape> for (Event, EventDetail) {
    fn from(shape: EventShape) -> Self {
        let EventShape {
            at,
            action,
            kinds,
            actor,
            card,
            list,
            from,
            erased,
            key,
            card_name,
            list_name,
            from_name,
            old,
            new,
        } = shape;
        let [old, new] = [old, new].map(|json| json.map(|json| Box::<str>::from(json).into()));
        let event = Event { at, kinds, actor, card, list, from, erased, ..Event::default() };
        (event, EventDetail { key, action, card_name, list_name, from_name, old, new })
    }
}

mod kind_words {
    use kanbridge_model::{Kinds, quoted};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(kinds: &Kinds, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(Kinds::WORDS.iter().filter(|(kind, _)| kinds.has(*kind)).map(|(_, word)| word))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Kinds, D::Error> {
        Vec::<String>::deserialize(input)?.iter().try_fold(Kinds::NONE, |kinds, word| {
            let known = Kinds::WORDS.iter().find(|(_, known)| known == word);
            known
                .map(|(kind, _)| kinds | *kind)
                .ok_or_else(|| Error::custom(format!("{} is no kind of event", quoted(word))))
        })
    }
}
