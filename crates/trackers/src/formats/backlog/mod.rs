//! A Backlog.md folder: a Markdown file for each task, in a subfolder that says what became of it.

mod body;
mod front_matter;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use kanbridge_model::record::{BoardRecord, CardRecord, Snapshot};
use kanbridge_model::{Category, Error, Link, Result, TagKind, limits, quoted};
use serde::Deserialize;

use self::body::Body;
use self::front_matter::FrontMatter;
use super::dates::{DateOrder, Dates};
use super::draft::Draft;
use super::{Source, text, unreadable};

const TASK_FOLDERS: [&str; 5] = ["tasks", "completed", "drafts", "archive/tasks", "archive/drafts"];
const CONFIG_FILES: [&str; 3] = ["config.yml", "config.yaml", "../backlog.config.yml"];
const USUAL_STATUSES: [&str; 3] = ["To Do", "In Progress", "Done"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    project_name: Option<String>,
    statuses: Option<Vec<String>>,
    default_status: Option<String>,
}

struct Folder<'a> {
    source: Source<'a>,
    bytes_read: u64,
    draft: Draft,
    config: Config,
    /// Titles by id.
    milestones: HashMap<String, String>,
    /// Keys by the number in them, for links that use another prefix or padding.
    numbered: HashMap<String, String>,
}

/// `source` may be the backlog folder, the project around it, or its `tasks`.
pub fn read(source: Source<'_>) -> Result<Snapshot> {
    let path = source.path;
    let above = path.parent().filter(|_| path.ends_with("tasks")).map(Path::to_owned);
    let mut roots = [path.join("backlog"), path.join(".backlog"), path.to_owned()].into_iter().chain(above);
    let root = roots.find(|root| root.join("tasks").is_dir() || root.join("completed").is_dir()).ok_or_else(|| {
        Error::invalid(
            "this is not a Backlog.md folder, which holds a folder called tasks; for anything else, give a file",
        )
    })?;
    let (draft, config, milestones, numbered) = Default::default();
    let mut folder =
        Folder { source: Source { path: &root, ..source }, bytes_read: 0, draft, config, milestones, numbered };
    folder.configure()?;
    for place in TASK_FOLDERS {
        for name in folder.files(place)? {
            folder.task(place, &name).map_err(|error| error.about(name.display()))?;
        }
    }
    for place in ["docs", "decisions"] {
        let count = folder.files(place)?.len();
        folder.draft.leave_out(&format!("files in {place}"), count);
    }
    let Folder { source, mut draft, config, numbered, .. } = folder;
    if numbered.is_empty() && config.project_name.is_none() {
        return Err(Error::invalid("the folder holds no Backlog.md task; for Task Master, give its tasks.json"));
    }
    draft.rename_links(|link| numbered.get(&number(link)).cloned());
    let name = config.project_name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "Backlog".into());
    draft.finish(BoardRecord { key: source.key("backlog"), name, ..BoardRecord::default() }, source.now.at)
}

/// The numbers in an id or at the start of a file's name: 2 and 10 for `task-02.10 - Title.md`.
fn numbers(id: &str) -> Vec<u64> {
    let digits = id.trim_start_matches(|c: char| !c.is_ascii_digit()).split(' ').next().unwrap_or_default();
    digits.split('.').map_while(|part| part.parse().ok()).collect()
}

/// Drafts are numbered apart from tasks.
fn number(id: &str) -> String {
    format!("{} {:?}", id.to_uppercase().starts_with("DRAFT"), numbers(id))
}

impl Folder<'_> {
    /// The Markdown files of a subfolder, from the root, in order of number.
    fn files(&self, place: &str) -> Result<Vec<PathBuf>> {
        let entries = match std::fs::read_dir(self.source.path.join(place)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries
                .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
                .map_err(|error| unreadable(error).about(place))?,
        };
        let mut names: Vec<_> = entries.iter().map(std::fs::DirEntry::file_name).collect();
        names.retain(|name| {
            let name = name.to_string_lossy().to_lowercase();
            name.ends_with(".md") && !name.starts_with('.') && name != "readme.md"
        });
        names.sort_by_cached_key(|name| (numbers(&name.to_string_lossy()), name.clone()));
        Ok(names.into_iter().map(|name| Path::new(place).join(name)).collect())
    }

    fn text(&mut self, name: &Path) -> Result<String> {
        let path = self.source.path.join(name);
        // A cloned repository could otherwise link a task to a private file, or to a device that never ends.
        let details = path.symlink_metadata().map_err(unreadable)?;
        if !details.is_file() {
            return Err(Error::invalid("this is a link or a folder; only plain files are imported"));
        }
        self.bytes_read += details.len();
        if self.bytes_read > limits::IMPORT_BYTES {
            return Err(Error::invalid("the folder is larger than the limit of 1 GB"));
        }
        text(self.source.decode(File::open(path).map_err(unreadable)?.take(details.len()))?)
    }

    fn configure(&mut self) -> Result<()> {
        if let Some(name) = CONFIG_FILES.into_iter().find(|name| self.source.path.join(name).exists()) {
            let config = self.text(name.as_ref()).and_then(|text| front_matter::yaml::<Option<Config>>(&text));
            self.config = config.map_err(|error| error.about(name))?.unwrap_or_default();
        }
        let statuses = self.config.statuses.take().unwrap_or_else(|| USUAL_STATUSES.map(String::from).into());
        for status in &statuses {
            self.draft.list(status, None)?;
        }
        for name in [self.files("milestones")?, self.files("archive/milestones")?].concat() {
            let (front, _) = self
                .text(&name)
                .and_then(|text| FrontMatter::split(&text))
                .map_err(|error| error.about(name.display()))?;
            self.milestones.extend(front.id.zip(front.title));
        }
        Ok(())
    }

    fn task(&mut self, place: &str, name: &Path) -> Result<()> {
        let (front, body) = FrontMatter::split(&self.text(name)?)?;
        let (body, origin, archived) = (Body::parse(&body)?, name.display().to_string(), place.starts_with("archive"));
        let id = |text: &str| Some(text.trim().to_uppercase()).filter(|id| !id.is_empty());
        let mut key = front.id.as_deref().and_then(id).ok_or_else(|| Error::invalid("the front matter has no id"))?;
        // Backlog.md gives the id of a task that has left the board to the next new one.
        if place != "tasks" {
            key = self.draft.free_key(key);
        }
        self.numbered.entry(number(&key)).or_insert_with(|| key.clone());
        // Its times are in UTC, and its oldest files wrote the day first.
        let dates = Dates { order: self.source.dates, zone: TimeZone::UTC };
        let old_style = Dates { order: self.source.dates.or(Some(DateOrder::DayFirst)), zone: TimeZone::UTC };
        let time = |field: &str, text: &Option<String>| {
            let text = text.as_deref().unwrap_or_default();
            if text.len() == "31-01-24".len() { &old_style } else { &dates }
                .time(text)
                .map_err(|error| error.about(field))
        };
        let updated = time("updated_date", &front.updated_date)?;
        let created_at = time("created_date", &front.created_date)?.unwrap_or_default();
        let list = match front.status.as_ref().or(self.config.default_status.as_ref()) {
            _ if place.ends_with("drafts") => self.draft.list("Draft", Some(Category::Backlog))?,
            status => self.draft.list(status.map_or("", String::as_str), None)?,
        };
        let links = front.references.0.into_iter().chain(front.documentation.0);
        let mut card = CardRecord {
            key,
            list,
            archived,
            created_at,
            title: front.title.unwrap_or_default(),
            position: front.ordinal.filter(|ordinal| ordinal.abs() < 1e15).unwrap_or_default(),
            parent: front.parent_task_id.as_deref().and_then(id),
            blockers: front.dependencies.0.iter().filter_map(|other| id(other)).collect(),
            due: dates.when(&front.due_date.unwrap_or_default()).map_err(|error| error.about("due_date"))?,
            completed: place == "completed",
            closed_at: time("completed_date", &front.completed_date)?,
            active_at: updated.unwrap_or_default(),
            description: Some(body.description),
            checklists: Some(body.checklists),
            links: Some(links.map(|url| Link::new(url.clone(), url)).collect()),
            ..CardRecord::default()
        };
        self.draft.priority(&mut card, &front.priority.unwrap_or_default())?;
        let milestone = front.milestone.map(|id| self.milestones.get(&id).cloned().unwrap_or(id));
        let members = front.assignee.0.into_iter().map(|name| (TagKind::Member, name));
        let labels = front.labels.0.into_iter().map(|name| (TagKind::Label, name));
        let groups = milestone
            .map(|name| (TagKind::Module, name))
            .into_iter()
            .chain(front.kind.map(|name| (TagKind::Category, name)));
        for (kind, name) in members.chain(labels).chain(groups) {
            self.draft.tag(&mut card, kind, &name, None)?;
        }
        for (comment, number) in body.comments.into_iter().zip(1..) {
            let at = time("a comment", &comment.created)?.unwrap_or(created_at);
            self.draft.comment(&card, number, &comment.author, at, comment.text)?;
        }
        front
            .unread
            .iter()
            .for_each(|field| self.draft.leave_out(&format!("values of the field {}", quoted(field)), 1));
        self.draft.add(&origin, card)
    }
}
