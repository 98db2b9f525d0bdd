//! The web board over plain HTTP: its paging, its limits and its answers to bad input.

use std::io::{BufRead, BufReader};

use kanbridge_testkit::Shape;
use kanbridge_testkit::process::Served;
use serde_json::{Value, json};

use crate::trello::{BOARD, empty_board, stand_in};
use crate::world::{Setup, World, text};

pub struct Tab {
    served: Served,
    agent: ureq::Agent,
}

pub struct Reply {
    pub status: u16,
    pub code: Option<String>,
    pub body: String,
}

impl Tab {
    pub fn open(setup: &Setup) -> Self {
        // The server may close a connection whose body it refused unread, so none is used twice.
        let config = ureq::Agent::config_builder().max_idle_connections(0);
        let agent = config.http_status_as_error(false).proxy(None).build().into();
        Self { served: setup.serve(), agent }
    }

    pub fn get(&self, path: &str) -> Reply {
        Reply::of(self.agent.get(self.served.url.clone() + path).call())
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.post_with(path, ("Kanbridge-Tab", "1"), body)
    }

    fn post_with(&self, path: &str, (name, value): (&str, &str), body: &Value) -> Reply {
        let request = self.agent.post(self.served.url.clone() + path).header(name, value);
        Reply::of(request.content_type("application/json").send(body.to_string()))
    }
}

impl Reply {
    fn of(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Self {
        let mut response = response.unwrap();
        let code = response.headers().get("Kanbridge-Error").map(|code| code.to_str().unwrap().to_owned());
        Self { status: response.status().as_u16(), code, body: response.body_mut().read_to_string().unwrap() }
    }
}

/// Each value of the attribute, in order.
pub fn attribute<'a>(html: &'a str, name: &str) -> Vec<&'a str> {
    html.split(&format!(" {name}=\"")).skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

#[test]
fn windows_walk_a_column_in_the_order_that_the_tools_give() {
    let world = World::new();
    world.import(&Shape { cards: 900, actions: 2000, seed: 5, now: jiff::Timestamp::now() }.export(), "main").unwrap();
    let tab = Tab::open(&world.setup);
    let list = attribute(&tab.get("/").body, "data-number")[0].to_owned();

    let (mut seen, mut cursor) = (Vec::<String>::new(), String::new());
    loop {
        let html = tab.get(&format!("/parts/board?columns={list}{cursor}")).body;
        let column = html.split("<section").nth(1).unwrap();
        let (ids, cursors) = (attribute(column, "data-card"), attribute(column, "data-cursor"));
        assert!(cursors.len() <= 90);
        let known = seen.last().map_or(0, |last| ids.iter().position(|id| id == last).unwrap() + 1);
        seen.extend(ids[known..cursors.len()].iter().map(|id| (*id).to_owned()));
        if ids.len() == cursors.len() {
            break;
        }
        cursor = format!(":{}", cursors.last().unwrap());
    }

    let cards = world.all("get_board_cards", "cards", json!({ "listId": "Backlog" }));
    assert!(cards.len() > 100);
    assert_eq!(seen, Vec::from_iter(cards.iter().map(|card| text(&card["id"]))));
}

#[test]
fn a_board_of_many_lists_sends_cards_only_for_the_first_and_for_those_asked_for() {
    let world = World::new();
    let rows: String = (0..800).map(|card| format!("Card {card},List {}\n", card / 20)).collect();
    std::fs::write(world.setup.home().join("wide.csv"), format!("title,list\n{rows}")).unwrap();
    let file = world.setup.home().join("wide.csv");
    assert_eq!(world.setup.run(&["import", file.to_str().unwrap(), "--board", "main"]).code, 0);
    let tab = Tab::open(&world.setup);

    let page = tab.get("/").body;
    assert!(attribute(&page, "data-cursor").len() < 150 && !page.contains("Card 799"));
    let last = *attribute(page.split("List 39").next().unwrap(), "data-number").last().unwrap();
    assert!(tab.get(&format!("/parts/board?columns={last}")).body.contains("Card 799"));
}

#[test]
fn an_open_remote_card_is_read_again_only_when_it_has_changed() {
    let (trello, setup) = stand_in(vec![empty_board()]);
    let list = trello.export(BOARD)["lists"][0]["id"].take();
    let add = |name| text(&trello.call("POST", "/cards", json!({ "idList": list, "name": name }))["id"]).to_owned();
    let (card, tab) = (add("Open"), Tab::open(&setup));
    let sync = || assert_eq!(tab.post(&format!("/sync?board={BOARD}"), &json!({})).code, None);
    sync();
    let part = format!("/parts/cards/{card}?board={BOARD}");
    let again = format!("{part}&seen={}", attribute(&tab.get(&part).body, "data-edition")[0]);

    add("Another");
    sync();
    trello.clear_requests();
    assert_eq!((&*tab.get(&again).body, trello.requests().len()), ("", 0));

    trello.call("PUT", &format!("/cards/{card}"), json!({ "desc": "New words" }));
    sync();
    assert!(tab.get(&again).body.contains("New words"));
}

#[test]
fn the_stream_tells_only_of_its_own_board() {
    let world = World::new();
    world.ok("manage_board", json!({ "action": "create_board", "name": "other" }));
    let tab = Tab::open(&world.setup);
    let stream = tab.agent.get(tab.served.url.clone() + "/live").call().unwrap().into_body().into_reader();
    let mut events = BufReader::new(stream).lines().map(Result::unwrap).filter(|line| !line.is_empty());
    let first = events.next().unwrap();

    world.create(json!({ "title": "elsewhere", "board": "other" }));
    let change = world.ok("create_task", json!({ "title": "here" }))["changeId"].take();

    assert_eq!(events.find(|event| *event != first).unwrap(), format!("data: {change}"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let world = World::new();
    world.create(json!({ "title": "a" }));
    let tab = Tab::open(&world.setup);
    let refusals = [
        (tab.get("/nowhere"), 404, "no page"),
        (tab.get("/?board=nowhere"), 404, "No board is called"),
        (tab.get("/?priority=soonish"), 400, "urgent"),
        (tab.get("/cards/0"), 404, "names no card"),
        (tab.get("/cards/9"), 404, "no card #9; search for its title"),
        (tab.post("/import?board=main", &empty_board()), 409, "under “Board name”"),
        (tab.get("/parts/board?columns=1:x"), 400, "ursor"),
        (tab.get("/parts/board?columns=x"), 400, "numbers of lists"),
        (tab.post("/actions/forget", &json!({})), 404, "no action"),
        (tab.post("/actions/create_task", &json!({})), 400, "title"),
        (tab.post("/actions/create_task", &json!([])), 400, "map"),
        (tab.post("/parts/preview", &json!({ "text": "x".repeat(2 << 20) })), 400, "1 MB"),
        (tab.post_with("/actions/undo", ("Kanbridge-Tab", "agent:a"), &json!({})), 400, "letters and digits"),
    ];

    for (reply, status, cause) in refusals {
        assert!(reply.status == status && reply.body.contains(cause), "{cause}: {} {}", reply.status, reply.body);
    }
}

#[test]
fn only_the_page_itself_can_write_and_never_as_an_agent() {
    let world = World::new();
    let (tab, card) = (Tab::open(&world.setup), json!({ "title": "a", "agent": "robot" }));

    for foreign in [("Origin", "http://other.example"), ("Origin", "null"), ("Sec-Fetch-Site", "same-site")] {
        assert_eq!(tab.post_with("/actions/create_task", foreign, &card).status, 403);
    }
    assert_eq!(tab.post_with("/actions/create_task", ("Origin", &tab.served.url), &card).status, 200);

    assert_eq!(world.ok("get_board_cards", json!({}))["total"], 1);
    assert!(!tab.get("/parts/activity").body.contains("robot"));
}
