//! The three ways to call a tool. Each returns the reply unparsed, so that the clock sees none of the client's work.

use kanbridge_testkit::process::{Client, Served};
use serde_json::{Value, json};

use crate::boards::Home;

pub enum Interface<'a> {
    Stdio(Client),
    Http(Served, ureq::Agent),
    Shell(&'a Home),
}

impl<'a> Interface<'a> {
    pub fn all(home: &'a Home) -> [Self; 3] {
        [Self::Stdio(home.stdio()), Self::Http(home.serve(), ureq::agent()), Self::Shell(home)]
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> String {
        let params = json!({ "name": tool, "arguments": arguments });
        match self {
            Self::Stdio(client) => {
                client.send("tools/call", params);
                client.receive_line().expect("the server answers")
            }
            Self::Http(served, agent) => {
                let request =
                    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
                let response = agent.post(format!("{}/mcp", served.url)).content_type("application/json").send(request);
                response.and_then(|response| response.into_body().read_to_string()).expect("the server answers")
            }
            Self::Shell(home) => {
                String::from_utf8(home.run(&["call", tool, &arguments.to_string()]).stdout).expect("JSON is UTF-8")
            }
        }
    }

    pub fn peak_memory(&self) -> Option<u64> {
        match self {
            Self::Stdio(client) => client.process.peak_memory(),
            Self::Http(served, _) => served.process.peak_memory(),
            Self::Shell(_) => None,
        }
    }
}

/// The structured result in a reply, which must not be a failure: an error is always quick.
pub fn result(reply: &str) -> Value {
    let mut reply: Value = serde_json::from_str(reply).expect("the reply is JSON");
    let result = if reply.get("jsonrpc").is_some() { reply["result"]["structuredContent"].take() } else { reply };
    assert!(result.is_object() && result["ok"] != false, "a timed call failed: {result}");
    result
}
