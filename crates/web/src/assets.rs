//! The styles and scripts, which each page carries inline.
//!
//! A browser spends longer on twenty small requests than on drawing the board, and an MCP App may make none.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, PreEscaped, Render, html};
use sha2::{Digest, Sha256};

macro_rules! embed {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../assets/", $name)))),+] };
}

const FILES: &[(&str, &str)] = embed![
    "actions.js",
    "app.css",
    "app.js",
    "board.css",
    "board.js",
    "boards.js",
    "card.css",
    "card.js",
    "columns.js",
    "dialogs.js",
    "dom.js",
    "drag.js",
    "editor.js",
    "filters.js",
    "insights.css",
    "insights.js",
    "keyboard.js",
    "live.js",
    "morph.js",
    "move.js",
    "notes.js",
    "panels.js",
    "past.js",
    "server.js",
    "shell.js",
    "theme.css",
    "theme.js",
    "tips.js",
];

pub(crate) static SIGN_IN: LazyLock<Bundle> = LazyLock::new(|| Bundle::of(&[], &[]));
pub(crate) static PROBLEM: LazyLock<Bundle> = LazyLock::new(|| Bundle::of(&[], &["shell.js"]));
pub(crate) static BOARD: LazyLock<Bundle> =
    LazyLock::new(|| Bundle::of(&["board.css", "card.css"], &["shell.js", "board.js"]));
pub(crate) static INSIGHTS: LazyLock<Bundle> =
    LazyLock::new(|| Bundle::of(&["board.css", "insights.css"], &["shell.js", "insights.js", "tips.js"]));
pub(crate) static HISTORY: LazyLock<Bundle> =
    LazyLock::new(|| Bundle::of(&["board.css", "insights.css"], &["shell.js", "past.js"]));
pub(crate) static APP: LazyLock<Bundle> =
    LazyLock::new(|| Bundle::of(&["board.css", "insights.css", "app.css"], &["app.js", "tips.js"]));

pub(crate) static THEME_SCRIPT: LazyLock<String> = LazyLock::new(|| joined(&["theme.js"]));
pub(crate) static ICON_URL: LazyLock<String> = LazyLock::new(|| {
    format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(include_bytes!("../assets/icon.svg")))
});

/// One page's styles, and its modules as one script.
pub(crate) struct Bundle {
    style: String,
    script: String,
}

impl Bundle {
    fn of(styles: &[&str], modules: &[&'static str]) -> Self {
        let (mut linked, mut script) = (Vec::new(), String::from("const modules = {};\n"));
        modules.iter().for_each(|module| link(module, &mut linked, &mut script));
        Self { style: joined(&[&["theme.css"], styles].concat()), script }
    }
}

impl Render for Bundle {
    fn render(&self) -> Markup {
        html! { style { (PreEscaped(&self.style)) } script type="module" { (PreEscaped(&self.script)) } }
    }
}

/// The part of a content security policy that admits the web pages' own styles and scripts, and no others.
pub(crate) fn policy() -> String {
    let hash = |text: &String| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let pages = [&SIGN_IN, &PROBLEM, &BOARD, &INSIGHTS, &HISTORY];
    let (styles, scripts) = (pages.map(|page| hash(&page.style)), pages.map(|page| hash(&page.script)));
    format!("style-src {}; script-src {} {}", styles.join(" "), scripts.join(" "), hash(&THEME_SCRIPT))
}

/// By line, because a browser hashes the text with `\n`, however Git checked it out.
fn lines(name: &str) -> std::str::Lines<'static> {
    FILES.iter().find(|(file, _)| *file == name).expect("every asset is listed").1.lines()
}

fn joined(names: &[&str]) -> String {
    Vec::from_iter(names.iter().flat_map(|name| lines(name))).join("\n")
}

/// Appends the module after those that it imports, each in a scope of its own.
///
/// The modules keep to one-line imports by name, exported declarations, and no cycles.
fn link(module: &'static str, linked: &mut Vec<&'static str>, script: &mut String) {
    if linked.contains(&module) {
        return;
    }
    linked.push(module);
    let (mut body, mut exports) = (String::new(), Vec::new());
    for line in lines(module) {
        if let Some((names, source)) = line.strip_prefix("import ").and_then(|import| import.split_once("\"./")) {
            let source = source.trim_end_matches("\";");
            link(source, linked, script);
            body.extend(names.strip_suffix(" from ").map(|names| format!("const {names} = modules[{source:?}];")));
        } else if let Some(declaration) = line.strip_prefix("export ") {
            exports.extend(declaration.trim_start_matches("async ").split([' ', '(']).nth(1));
            body += declaration;
        } else {
            body += line;
        }
        body.push('\n');
    }
    *script += &format!("modules[{module:?}] = (() => {{\n{body}return {{ {} }};\n}})();\n", exports.join(", "));
}
