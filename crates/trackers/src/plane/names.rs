//! How projects and work items are named. Nothing goes into a path without passing through here.
//!
//! A key is `SDK` or `SDK-12`. Outside the default workspace it is `acme/SDK` or `acme/SDK-12`.

use std::fmt;

use kanbridge_model::{Error, Result, quoted};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use uuid::fmt::Hyphenated;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// A UUID, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Id(String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum ProjectName {
    Id(Id),
    /// In upper case.
    Identifier(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum ItemName {
    Key(String, u32),
    /// Plane finds an item by id only within its project, so that is tried first if it is known.
    Id(Id, Option<ProjectName>),
}

/// A name, and its workspace if that was given.
pub(super) type Within<T> = (Option<String>, T);

impl Id {
    pub(super) fn parse(text: &str) -> Option<Self> {
        text.parse::<Hyphenated>().ok().map(|id| Self(id.to_string()))
    }

    /// The id in a key or short link that this tracker gave out.
    pub(super) fn stored(link: Option<&str>) -> Result<Self> {
        let id = link.and_then(|link| Self::parse(link.rsplit('/').next()?));
        id.ok_or_else(|| Error::unresolved("that is not on Plane"))
    }
}

impl TryFrom<String> for Id {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("an id that is not a UUID")
    }
}

impl ProjectName {
    pub(super) fn parse(text: &str) -> Option<Self> {
        Id::parse(text).map(Self::Id).or_else(|| identifier(text).map(Self::Identifier))
    }
}

impl ItemName {
    pub(super) fn parse(text: &str) -> Option<Self> {
        if let Some((project, id)) = text.split_once(':') {
            return Some(Self::Id(Id::parse(id)?, Some(ProjectName::parse(project)?)));
        }
        Id::parse(text).map(|id| Self::Id(id, None)).or_else(|| {
            let (prefix, number) = text.rsplit_once('-')?;
            let number = Some(number).filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()))?;
            Some(Self::Key(identifier(prefix)?, number.parse().ok()?))
        })
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Display for ProjectName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(out),
            Self::Identifier(identifier) => identifier.fmt(out),
        }
    }
}

impl fmt::Display for ItemName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(prefix, number) => write!(out, "{prefix}-{number}"),
            Self::Id(id, None) => id.fmt(out),
            Self::Id(id, Some(project)) => write!(out, "{project}:{id}"),
        }
    }
}

pub(super) fn identifier(text: &str) -> Option<String> {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_plain && (1..=12).contains(&text.chars().count())).then(|| text.to_uppercase())
}

pub(super) fn slug(text: &str) -> Result<String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_plain && (1..=48).contains(&text.len()) {
        return Ok(text.to_owned());
    }
    Err(Error::invalid(format!("{} is not a workspace slug, which is the first part of Plane's URLs", quoted(text))))
}

pub(super) fn encoded(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, RESERVED)
}

pub(super) fn within<T>(text: &str, parse: impl Fn(&str) -> Option<T>) -> Option<Within<T>> {
    match text.split_once('/') {
        Some((workspace, name)) => Some((Some(slug(workspace).ok()?), parse(name)?)),
        None => Some((None, parse(text)?)),
    }
}

/// What a page of Plane's web app shows. `path` begins with the workspace.
pub(super) fn in_web_path(path: &str) -> Option<Within<(ProjectName, Option<ItemName>)>> {
    let parts: Vec<&str> = path.split(['?', '#']).next()?.split('/').collect();
    let shown = match parts.get(1..)? {
        ["browse", key, ..] => {
            let key = percent_encoding::percent_decode_str(key).decode_utf8().ok()?;
            (ProjectName::parse(key.rsplit_once('-')?.0)?, Some(ItemName::parse(&key)?))
        }
        ["projects", project, rest @ ..] => {
            let project = ProjectName::Id(Id::parse(project)?);
            let item = if let ["issues", id, ..] = rest { Id::parse(id) } else { None };
            (project.clone(), item.map(|id| ItemName::Id(id, Some(project))))
        }
        _ => return None,
    };
    Some((Some(slug(parts[0]).ok()?), shown))
}
