//! Workspaces, the defaults that the environment gives, and Plane's own search.

use kanbridge_model::record::BoardRecord;
use kanbridge_model::{Code, Error, Result, quoted};

use super::client::API;
use super::names::{self, Id, ItemName, ProjectName, encoded};
use super::projects::Place;
use super::wire::Found;
use super::{DEFAULT_IDENTIFIER, DEFAULT_PROJECT_ID, DEFAULT_WORKSPACE, Plane};
use crate::{Address, Call, Hit, Workspace, Workspaces};

/// A search of the workspace is cut off before it can be narrowed to one project.
const WIDE_SEARCH_ROWS: usize = 1000;

impl Plane {
    pub(super) fn slug(&self, given: Option<&str>) -> Result<String> {
        match (given, &self.default_workspace) {
            (Some(given), _) => names::slug(given),
            (None, Some(default)) => names::slug(default).map_err(|error| setting(DEFAULT_WORKSPACE, error)),
            (None, None) => Err(Error::new(
                Code::InvalidConfig,
                format!("no workspace is named; set {DEFAULT_WORKSPACE} to its slug, the first part of Plane's URLs"),
            )),
        }
    }

    pub(super) fn default_project(&self) -> Result<Option<ProjectName>> {
        let (id, identifier) = (self.default_project_id.as_deref(), self.default_identifier.as_deref());
        project_name(id, identifier)
            .map_err(|error| setting(if id.is_some() { DEFAULT_PROJECT_ID } else { DEFAULT_IDENTIFIER }, error))
    }

    fn project_at(&self, at: Address<'_>) -> Result<Option<ProjectName>> {
        project_name(at.board_id, at.prefix)?.map_or_else(|| self.default_project(), |name| Ok(Some(name)))
    }
}

impl Workspaces for Plane {
    fn list(&self, call: Call<'_>) -> Result<Option<Vec<Workspace>>> {
        match self.client.all(call, &format!("{API}/workspaces/"), "") {
            Err(error) if matches!(error.code, Code::Unsupported | Code::RefNotResolved) => Ok(None),
            listed => listed.map(Some),
        }
    }

    fn workspace(&self, given: Option<&str>) -> Result<String> {
        self.slug(given)
    }

    fn boards_in(&self, call: Call<'_>, workspace: Option<&str>) -> Result<Vec<BoardRecord>> {
        let workspace = self.slug(workspace)?;
        let projects = self.projects(call, &workspace, |_| false)?;
        projects.into_iter().map(|project| self.described(&workspace, project)).collect()
    }

    fn board(&self, at: Address<'_>) -> Result<String> {
        let workspace = self.slug(at.workspace)?;
        let unnamed = || {
            let how =
                format!("give project_id or project_identifier, or set {DEFAULT_PROJECT_ID} or {DEFAULT_IDENTIFIER}");
            Error::invalid(format!("no project is named; {how}"))
        };
        Ok(format!("plane:{workspace}/{}", self.project_at(at)?.ok_or_else(unnamed)?))
    }

    fn card(&self, at: Address<'_>, card: &str) -> Result<String> {
        let name = match ItemName::parse(card.trim()) {
            Some(ItemName::Id(id, _)) => ItemName::Id(id, self.project_at(at)?),
            Some(key) => key,
            None if self.named_by_url(card.trim()).is_some() => return Ok(card.trim().to_owned()),
            None => return Err(Error::invalid(format!("{} is neither a key such as SDK-12 nor a UUID", quoted(card)))),
        };
        Ok(format!("{}/{name}", self.slug(at.workspace)?))
    }

    fn search(&self, call: Call<'_>, at: Address<'_>, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let workspace = self.slug(at.workspace)?;
        let hit = |place: &Place, id: &Id, number, title| Hit {
            key: format!("{}-{number}", place.identifier),
            short_link: id.to_string(),
            title,
            board_lasting_id: self.key_in(&workspace, &place.id),
            board_link: place.id.to_string(),
        };
        // Plane would also find the same number in every other project.
        if let Some(key @ ItemName::Key(..)) = ItemName::parse(query) {
            match self.find_item(call, &format!("{workspace}/{key}")) {
                Ok((place, item)) => return Ok(vec![hit(&place, &item.id, item.sequence_id, item.name)]),
                // The project exists and the item does not.
                Err(error) if super::items::is_missing(&error) => return Ok(Vec::new()),
                // It only looks like a key, as UTF-8 does.
                Err(error) if error.code == Code::RefNotResolved => {}
                Err(error) => return Err(error),
            }
        }
        let project = self.project_at(at)?.map(|name| self.project(call, &workspace, &name)).transpose()?;
        let ask = |scope: String| {
            let (path, query) = (format!("{API}/workspaces/{workspace}/work-items/search/"), encoded(query));
            self.client.get::<Found>(call, &path, &format!("search={query}&{scope}")).map(|found| found.issues)
        };
        let mut found = match &project {
            Some(project) => ask(format!("limit={limit}&project_id={}", project.id))?,
            None => ask(format!("limit={limit}"))?,
        };
        if let Some(project) = &project {
            // Some servers find nothing when given a project.
            if found.is_empty() {
                found = ask(format!("limit={WIDE_SEARCH_ROWS}&workspace_search=true"))?;
            }
            found.retain(|found| found.project_id == project.id);
        }
        let hits = found.into_iter().take(limit).map(|found| {
            let place = Place { workspace: workspace.clone(), id: found.project_id, identifier: found.identifier };
            hit(&place, &found.id, found.sequence_id, found.name)
        });
        Ok(hits.collect())
    }
}

fn project_name(id: Option<&str>, identifier: Option<&str>) -> Result<Option<ProjectName>> {
    let (name, text, what) = match (id, identifier) {
        (Some(id), _) => (Id::parse(id).map(ProjectName::Id), id, "id, which is a UUID"),
        (_, Some(text)) => (names::identifier(text).map(ProjectName::Identifier), text, "identifier, such as SDK"),
        (None, None) => return Ok(None),
    };
    name.map(Some).ok_or_else(|| Error::invalid(format!("{} is not a project's {what}", quoted(text))))
}

fn setting(name: &str, error: Error) -> Error {
    Error { code: Code::InvalidConfig, ..error.about(name) }
}
