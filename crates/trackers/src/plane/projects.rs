//! Finding a project, and reading its states, members, labels, cycles and modules.

use std::time::{Duration, Instant};

use kanbridge_model::advice::LIST_ALL;
use kanbridge_model::record::{BoardRecord, Layout};
use kanbridge_model::{Board, Code, Error, Result, TagKind, quoted};

use super::Plane;
use super::client::API;
use super::names::{self, Id, ProjectName, encoded};
use super::wire::{Group, Project, State, User};
use crate::{Call, Part, side_by_side};

const PROJECTS_LAST: Duration = Duration::from_secs(120);

/// Where a project is.
#[derive(Debug, Clone)]
pub(super) struct Place {
    pub workspace: String,
    pub id: Id,
    pub identifier: String,
}

impl Place {
    pub(super) fn of(workspace: &str, project: &Project) -> Self {
        Self { workspace: workspace.to_owned(), id: project.id.clone(), identifier: project.identifier.clone() }
    }

    pub(super) fn path(&self, rest: impl std::fmt::Display) -> String {
        format!("{API}/workspaces/{}/projects/{}/{rest}/", self.workspace, self.id)
    }

    pub(super) fn item_path(&self, item: &Id, rest: &str) -> String {
        self.path(format_args!("work-items/{item}/{rest}"))
    }

    /// Where a cycle's or a module's items are.
    pub(super) fn group_path(&self, kind: TagKind, group: &Id) -> String {
        self.path(format_args!("{kind}s/{group}/{kind}-issues"))
    }
}

impl Plane {
    pub(super) fn place(&self, board: &Board) -> Result<Place> {
        let key = board.key.as_deref().unwrap_or_default();
        let (workspace, identifier) = key.split_once('/').map_or((None, key), |(slug, key)| (Some(slug), key));
        let (workspace, id) = (self.slug(workspace)?, Id::stored(board.short_link.as_deref())?);
        Ok(Place { workspace, id, identifier: identifier.to_owned() })
    }

    /// A recent list if that `suffices`, else a fresh one.
    pub(super) fn projects(
        &self,
        call: Call<'_>,
        workspace: &str,
        suffices: impl Fn(&[Project]) -> bool,
    ) -> Result<Vec<Project>> {
        let kept = self.projects.lock().get(workspace).cloned();
        if let Some((_, projects)) = kept.filter(|(at, projects)| at.elapsed() < PROJECTS_LAST && suffices(projects)) {
            return Ok(projects);
        }
        let projects: Vec<Project> = self.client.all(call, &format!("{API}/workspaces/{workspace}/projects/"), "")?;
        self.projects.lock().insert(workspace.to_owned(), (Instant::now(), projects.clone()));
        Ok(projects)
    }

    pub(super) fn project(&self, call: Call<'_>, workspace: &str, name: &ProjectName) -> Result<Project> {
        let is_it = |project: &Project| match name {
            ProjectName::Id(id) => project.id == *id,
            ProjectName::Identifier(identifier) => project.identifier.to_uppercase() == *identifier,
        };
        let joined = |project: &Project| is_it(project) && project.is_member != Some(false);
        let projects = self.projects(call, workspace, |projects| projects.iter().any(joined))?;
        match projects.iter().find(|project| is_it(project)) {
            Some(project) if joined(project) => Ok(project.clone()),
            Some(project) => Err(Error::unresolved(format!(
                "the key's user has not joined the project {}; join it in Plane",
                project.identifier
            ))),
            // Only the service knows which of the others this caller may be told of.
            None => {
                Err(Error::unresolved(format!("{workspace} has no project {}; {LIST_ALL}", quoted(&name.to_string()))))
            }
        }
    }

    pub(super) fn project_keyed(&self, call: Call<'_>, key: &str) -> Result<(Place, BoardRecord)> {
        let unknown = || Error::unresolved(format!("{} is not a Plane project's identifier or id", quoted(key)));
        let (workspace, name) = names::within(key, ProjectName::parse).ok_or_else(unknown)?;
        let workspace = self.slug(workspace.as_deref())?;
        let project = self.project(call, &workspace, &name)?;
        Ok((Place::of(&workspace, &project), self.described(&workspace, project)?))
    }

    pub(super) fn described(&self, workspace: &str, project: Project) -> Result<BoardRecord> {
        Ok(BoardRecord {
            key: self.key_in(workspace, &project.identifier),
            short_link: Some(self.key_in(workspace, &project.id)),
            url: Some(format!("{}/{}/projects/{}/issues/", self.site()?, encoded(workspace), project.id)),
            name: project.name,
            closed: project.archived_at.is_some(),
            description: project.description,
        })
    }

    pub(super) fn read_layout(
        &self,
        call: Call<'_>,
        place: &Place,
        board: BoardRecord,
        parts: &[Part],
    ) -> Result<Layout> {
        let mut layout = Layout { board, ..Layout::default() };
        let mut read = side_by_side(parts, parts.len(), |part| self.layout_part(call, place, *part));
        // An outage of one part must not hide a refusal of another.
        read.sort_by_key(|part| part.as_ref().err().map(|error| error.code != Code::AuthError));
        for part in read {
            let part = part?;
            layout.lists.extend(part.lists);
            layout.tags.extend(part.tags);
            layout.group_facts.extend(part.group_facts);
        }
        Ok(layout)
    }

    fn layout_part(&self, call: Call<'_>, place: &Place, part: Part) -> Result<Layout> {
        let mut layout = Layout::default();
        match part {
            Part::Board => {}
            Part::Lists => {
                let states: Vec<State> = self.client.all(call, &place.path("states"), "")?;
                layout.lists.extend(states.into_iter().filter_map(State::record));
            }
            Part::Tags(TagKind::Member) => {
                let members: Vec<User> = self.client.all(call, &place.path("members"), "")?;
                layout.tags.extend(members.into_iter().filter_map(User::record));
            }
            Part::Tags(kind) => {
                for group in self.client.all::<Group>(call, &place.path(format_args!("{kind}s")), "")? {
                    let (tag, facts) = group.record(kind);
                    layout.group_facts.extend(facts.map(|facts| (tag.key.clone(), facts)));
                    layout.tags.push(tag);
                }
            }
        }
        Ok(layout)
    }
}
