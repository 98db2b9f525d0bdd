//! A kanbridge binary as its clients meet it: over standard input and output, or serving HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::thread::JoinHandle;

use serde_json::{Value, json};

/// The binary with `home` for its folder, and none of the caller's settings or credentials.
pub fn command(binary: impl AsRef<Path>, home: &Path) -> Command {
    let mut command = Command::new(binary.as_ref());
    let is_setting = |name: &str| {
        ["KANBRIDGE_", "TRELLO_", "KANBOARD_", "PLANE_", "LOG_LEVEL"].iter().any(|start| name.starts_with(start))
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.env("KANBRIDGE_HOME", home).env("TZ", "UTC");
    command
}

/// A process that is killed when dropped, and whose standard error is kept.
pub struct Process {
    child: Child,
    log: Option<JoinHandle<String>>,
}

/// An MCP server on standard input and output, past its handshake.
pub struct Client {
    pub process: Process,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// The notifications that arrived while a reply was awaited.
    pub notices: Vec<Value>,
}

/// A server that has printed its address.
pub struct Served {
    pub process: Process,
    /// With no trailing slash.
    pub url: String,
}

impl Process {
    fn watch(child: Child, mut errors: impl Read + Send + 'static) -> Self {
        let log = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            drop(errors.read_to_end(&mut bytes));
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Self { child, log: Some(log) }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Kills it as SIGKILL does, and returns its standard error.
    pub fn kill(&mut self) -> String {
        drop((self.child.kill(), self.child.wait()));
        self.log.take().and_then(|log| log.join().ok()).unwrap_or_default()
    }

    pub fn peak_memory(&self) -> Option<u64> {
        peak_memory(self.id())
    }
}

/// The most that a running process has held, in bytes. Only Linux says.
pub fn peak_memory(id: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim().strip_suffix(" kB")?.parse::<u64>().ok().map(|kilobytes| kilobytes * 1024)
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("the server starts");
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three were piped")
        };
        let output = BufReader::with_capacity(1 << 16, output);
        let mut client =
            Self { process: Process::watch(child, errors), input, output, last_id: 0, notices: Vec::new() };
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test-client", "version": "1" } });
        if client.request("initialize", hello).is_none() {
            panic!("the server ended before its handshake: {}", client.process.kill());
        }
        client.send_line(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }).to_string());
        client
    }

    /// The structured result, of a failure too.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments)
            .unwrap_or_else(|| panic!("the server ended during {tool}: {}", self.process.kill()))
    }

    /// `None` if the process ends first.
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Option<Value> {
        let mut reply = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        assert!(reply["result"].is_object(), "{tool} got a protocol error: {reply}");
        Some(reply["result"]["structuredContent"].take())
    }

    /// The whole JSON-RPC reply.
    pub fn request(&mut self, method: &str, params: Value) -> Option<Value> {
        let id = self.send(method, params);
        loop {
            match self.receive()? {
                reply if reply["id"] == id => return Some(reply),
                notice => self.notices.push(notice),
            }
        }
    }

    /// Returns the request's id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_line(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }).to_string(),
        );
        self.last_id
    }

    /// A process that has ended shows in the next `receive`.
    pub fn send_line(&mut self, line: &str) {
        drop(self.input.write_all(format!("{line}\n").as_bytes()));
    }

    pub fn receive(&mut self) -> Option<Value> {
        let line = self.receive_line()?;
        Some(
            serde_json::from_str(&line)
                .unwrap_or_else(|_| panic!("standard output holds more than the protocol: {line}")),
        )
    }

    pub fn receive_line(&mut self) -> Option<String> {
        let mut line = String::new();
        self.output.read_line(&mut line).ok()?;
        line.ends_with('\n').then_some(line)
    }
}

impl Served {
    /// `command` has its arguments, such as `serve --port 0`.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().expect("the server starts");
        let (mut errors, mut said) = (BufReader::new(child.stderr.take().expect("it was piped")), String::new());
        while !said.contains("http://") && errors.read_line(&mut said).is_ok_and(|count| count > 0) {}
        let address = said.split_once("http://").and_then(|(_, rest)| rest.split(['/', ' ', '"', '\n']).next());
        let url = format!("http://{}", address.unwrap_or_else(|| panic!("the server printed no address: {said}")));
        Self { process: Process::watch(child, std::io::Cursor::new(said).chain(errors)), url }
    }
}
