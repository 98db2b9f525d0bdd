//! Which paths exist, who may use them, and what answers each.

use serde_json::{Value, json};

use super::world::{MEMBER, Result, USERS, World, id_of, is_uuid, merged, text};
use super::{Plane, groups, history, items, projects, render};
use crate::transport::Request;

const IN_WORKSPACE: &str = "members projects work-items/search work-items/KEY";
const IN_PROJECT: &str = " members states states/* labels labels/* work-items work-items/* work-items/*/comments \
    work-items/*/comments/* work-items/*/activities work-items/*/relations cycles cycles/* cycles/*/cycle-issues \
    cycles/*/cycle-issues/* modules modules/* modules/*/module-issues modules/*/module-issues/*";

/// A request that has found its route.
pub(super) struct Asked<'a> {
    pub request: &'a Request,
    pub user: &'a str,
    /// Empty outside a project.
    pub project: &'a str,
    /// Within the workspace or the project, with `*` for each id.
    route: String,
    /// The ids in the path, or the item's key.
    pub ids: Vec<&'a str>,
}

impl Asked<'_> {
    pub fn body(&self) -> &Value {
        &self.request.body
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.request.query.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

/// These refusals come before the rate limit, so they do not count against it.
pub(super) fn admit<'a>(world: &World, user: &'a str, request: &'a Request) -> Result<Asked<'a>> {
    let no_route = || (404, json!({ "error": "Page not found." }));
    let parts: Vec<&str> = request.path.trim_matches('/').split('/').collect();
    // Relations came after the renaming, and exist only under the new name.
    let has_new_name = parts.contains(&"work-items");
    if (has_new_name && world.quirks.old_paths) || (!has_new_name && parts.contains(&"relations")) {
        return Err(no_route());
    }
    let (workspace, project, rest) = match &parts[..] {
        ["users", "me"] => return Ok(Asked { request, user, project: "", route: "me".into(), ids: Vec::new() }),
        ["workspaces", workspace, "projects", project, rest @ ..] if is_uuid(project) => (*workspace, *project, rest),
        ["workspaces", workspace, rest @ ..] => (*workspace, "", rest),
        _ => return Err(no_route()),
    };
    let is_key = |part: &str| project.is_empty() && part.contains('-') && part != "work-items";
    let ids: Vec<&str> = rest.iter().copied().filter(|part| is_uuid(part) || is_key(part)).collect();
    let pattern = |part: &&'a str| match *part {
        "issues" => "work-items",
        part if is_key(part) => "KEY",
        part if is_uuid(part) => "*",
        part => part,
    };
    let route = rest.iter().map(pattern).collect::<Vec<_>>().join("/");
    if !if project.is_empty() { IN_WORKSPACE } else { IN_PROJECT }.split(' ').any(|known| known == route) {
        return Err(no_route());
    }
    let is_allowed = match (route.as_str(), request.method.as_str()) {
        ("work-items/KEY", method) => {
            let prefix = ids[0].rsplit_once('-').map_or("", |(prefix, _)| prefix);
            let mut projects = world.having("projects", "identifier", prefix);
            method == "GET" && projects.any(|project| world.role(&id_of(project), user).is_some())
        }
        _ if project.is_empty() => true,
        (route, method) => world
            .role(project, user)
            .is_some_and(|role| role >= MEMBER || method == "GET" || route.contains("comments")),
    };
    if workspace != Plane::WORKSPACE || !is_allowed {
        return Err((403, json!({ "detail": "You do not have permission to perform this action." })));
    }
    Ok(Asked { request, user, project, route, ids })
}

pub(super) fn answer(world: &mut World, asked: &Asked<'_>) -> Result {
    let method = asked.request.method.as_str();
    let group = if asked.route.starts_with("cycle") { &groups::CYCLE } else { &groups::MODULE };
    match (method, asked.route.as_str()) {
        ("GET", "me") => Ok((200, world.get("users", asked.user)?.clone())),
        ("GET", "members") if asked.project.is_empty() => {
            let users = world.rows("users").iter().zip(USERS).rev();
            Ok((200, users.map(|(user, (_, role))| merged(user.clone(), &json!({ "role": role }))).collect()))
        }
        ("GET", "members") => {
            let members = world.having("members", "project", asked.project).rev();
            Ok((200, members.map(|row| world.get("users", text(&row["member"])).cloned()).collect::<Result<_>>()?))
        }
        ("POST", "members") => Ok(projects::add_member(world, asked)),
        ("GET", "projects") => projects::list(world, asked),
        ("POST", "projects") => projects::create(world, asked),
        ("GET", "") => Ok((200, projects::shown(world, world.get("projects", asked.project)?, asked.user))),
        ("GET", "states") => {
            let states = world.having("states", "project", asked.project);
            render::page(world, asked, states.cloned().collect(), "sequence")
        }
        ("GET", "labels") => render::page(
            world,
            asked,
            world.having("labels", "project", asked.project).cloned().collect(),
            "-created_at",
        ),
        ("POST", "states") => projects::add_state(world, asked),
        ("PATCH", "states/*") => projects::edit_state(world, asked),
        ("POST", "labels") => projects::add_label(world, asked),
        ("PATCH", "labels/*") => Ok((200, world.edit("labels", asked.ids[0], asked.user, asked.body())?)),
        ("DELETE", "labels/*") => projects::delete_label(world, asked.ids[0]),
        ("GET", "work-items/search") => Ok(items::search(world, asked)),
        ("GET", "work-items/KEY") => items::by_key(world, asked),
        ("GET", "work-items") => items::list(world, asked),
        ("POST", "work-items") => items::create(world, asked),
        ("GET", "work-items/*") => {
            Ok((200, render::row(world, asked, items::visible(world, asked.project, asked.ids[0])?)))
        }
        ("PATCH", "work-items/*") => items::edit(world, asked),
        ("DELETE", "work-items/*") => items::delete(world, asked),
        ("GET", "work-items/*/activities") => history::activities(world, asked),
        ("GET", "work-items/*/comments" | "work-items/*/comments/*") => history::comments(world, asked),
        ("POST", "work-items/*/comments") => history::add_comment(world, asked),
        ("PATCH" | "DELETE", "work-items/*/comments/*") => history::change_comment(world, asked),
        ("GET", "work-items/*/relations") => Ok(groups::relations(world, asked.ids[0])),
        ("POST", "work-items/*/relations") => groups::relate(world, asked),
        ("GET", "cycles" | "modules" | "cycles/*" | "modules/*") => groups::read(world, asked, group),
        ("POST", "cycles") => groups::add_cycle(world, asked),
        ("POST", "modules") => Ok(groups::add_module(world, asked)),
        ("GET", "cycles/*/cycle-issues" | "modules/*/module-issues") => groups::items(world, asked, group),
        ("POST", "cycles/*/cycle-issues") => groups::join_cycle(world, asked),
        ("POST", "modules/*/module-issues") => groups::join_module(world, asked),
        ("GET", "cycles/*/cycle-issues/*") => Ok((200, groups::link(world, asked, group)?)),
        ("DELETE", "cycles/*/cycle-issues/*" | "modules/*/module-issues/*") => groups::leave(world, asked, group),
        _ => Err((405, json!({ "detail": format!("Method \"{method}\" not allowed.") }))),
    }
}
