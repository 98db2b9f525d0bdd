//! The places where a board can live, and what each can hold.

use crate::TagKind;

crate::words! {
    /// Where a board lives.
    #[derive(Default)]
    TrackerKind {
        #[default]
        Local = "local",
        Trello = "trello",
        Kanboard = "kanboard",
        Plane = "plane",
    }
}

/// What a tracker can hold. Asking for more is refused, so nothing is dropped silently.
#[derive(Debug, Clone, Copy)]
pub struct Capabilities {
    pub parents: bool,
    pub blockers: bool,
    pub points: bool,
    pub priorities: bool,
    /// Due dates that are whole days.
    pub whole_days: bool,
    pub removes_items: bool,
    /// Closing overwrites the due date, and a line of the description keeps the plan.
    pub plan_footer: bool,
    /// A card can change and leave no event, so only what a sync saw shows where it was.
    pub forgets: bool,
    pub text_chars: usize,
    pub archives: bool,
    pub one_assignee: bool,
    pub new_tags: &'static [TagKind],
    /// A card's position is its place, counted from 1, and the tracker renumbers the others.
    pub ranks: bool,
    pub closing_ticks_items: bool,
    /// The tracker holds its lists' limits, which otherwise are kept here.
    pub wip_limits: bool,
    pub amendments: bool,
    /// A new card may get the key of a deleted one.
    pub reuses_keys: bool,
    pub title_chars: usize,
    pub checklists: bool,
    pub estimates: bool,
    /// Due dates with a time of day.
    pub moments: bool,
    pub removes_blockers: bool,
    pub archives_lists: bool,
    pub list_history: bool,
    /// A card is completed exactly while it is in a done list.
    pub completes_by_list: bool,
    /// The tracker says what each list means, so that is no setting of ours.
    pub fixed_categories: bool,
    /// A card may not start after it is due.
    pub ordered_dates: bool,
    /// Descriptions and comments are HTML.
    pub html: bool,
    pub colors: bool,
    /// A place in a list is within a swimlane, and a new swimlane can have a description.
    pub swimlanes: bool,
    pub list_descriptions: bool,
    pub board_options: bool,
}

impl TrackerKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "a built-in board",
            Self::Trello => "Trello",
            Self::Kanboard => "Kanboard",
            Self::Plane => "Plane",
        }
    }

    /// Of a board's key and short link, the one that can never come to mean another board.
    pub fn lasting_id<'a>(self, key: &'a str, short_link: Option<&'a str>) -> &'a str {
        if self == Self::Plane { short_link.unwrap_or_default() } else { key }
    }

    /// The one that the board's owner chooses, and so is no more to be trusted than its name.
    pub fn identifier<'a>(self, key: &'a str, short_link: Option<&'a str>) -> Option<&'a str> {
        match self {
            Self::Kanboard => short_link,
            Self::Plane => Some(key),
            Self::Local | Self::Trello => None,
        }
    }

    pub fn capabilities(self) -> Capabilities {
        let usual = Capabilities {
            parents: true,
            blockers: true,
            points: true,
            priorities: true,
            whole_days: true,
            removes_items: true,
            plan_footer: false,
            forgets: false,
            text_chars: usize::MAX,
            archives: true,
            one_assignee: false,
            new_tags: if self == Self::Local { TagKind::ALL } else { &[TagKind::Label] },
            ranks: false,
            closing_ticks_items: false,
            wip_limits: false,
            amendments: false,
            reuses_keys: false,
            title_chars: usize::MAX,
            checklists: true,
            estimates: true,
            moments: true,
            removes_blockers: true,
            archives_lists: true,
            list_history: true,
            completes_by_list: self == Self::Local,
            fixed_categories: false,
            ordered_dates: false,
            html: false,
            colors: false,
            swimlanes: false,
            list_descriptions: self == Self::Local,
            board_options: false,
        };
        match self {
            Self::Local => usual,
            Self::Trello => Capabilities {
                parents: false,
                blockers: false,
                points: false,
                priorities: false,
                whole_days: false,
                removes_items: false,
                plan_footer: true,
                text_chars: 16_384,
                ..usual
            },
            Self::Kanboard => Capabilities {
                forgets: true,
                removes_items: false,
                archives: false,
                archives_lists: false,
                one_assignee: true,
                new_tags: &[TagKind::Label, TagKind::Swimlane, TagKind::Category],
                ranks: true,
                closing_ticks_items: true,
                wip_limits: true,
                amendments: true,
                reuses_keys: true,
                colors: true,
                swimlanes: true,
                list_descriptions: true,
                board_options: true,
                ..usual
            },
            Self::Plane => Capabilities {
                points: false,
                removes_items: false,
                title_chars: 255,
                checklists: false,
                estimates: false,
                moments: false,
                removes_blockers: false,
                archives_lists: false,
                list_history: false,
                completes_by_list: true,
                fixed_categories: true,
                ordered_dates: true,
                html: true,
                ..usual
            },
        }
    }
}
