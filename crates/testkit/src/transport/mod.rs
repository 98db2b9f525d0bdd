//! A request's way from the socket to a stand-in and back: log, latency and faults.
//!
//! Each connection has a thread, and no lock is held while it sleeps, compresses or runs a hook.

mod fault;
mod http;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub(crate) use fault::Faults;
pub use fault::{Fault, Rule};
pub(crate) use http::{Incoming, Response, split_target};
use parking_lot::Mutex;
use serde_json::Value;

/// A request as it arrived.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub method: String,
    /// Without the API's own prefix and the query.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// Null without a body; a string if the body is not JSON.
    pub body: Value,
}

/// The tracker that a server stands in for.
pub(crate) trait Site: Send + Sync + 'static {
    /// What its paths begin with.
    const PREFIX: &str;
    const CREDENTIAL_HEADER: &str;

    /// With `pretend`, a write changes nothing.
    fn answer(&self, incoming: &Incoming, request: &Request, pretend: bool) -> Response;
    fn throttled() -> Response;
}

pub(crate) struct Server<S> {
    pub shared: Arc<Shared<S>>,
    acceptor: Option<JoinHandle<()>>,
}

pub(crate) struct Shared<S> {
    pub address: SocketAddr,
    pub site: S,
    pub traffic: Mutex<Traffic>,
    pub sockets: Mutex<Sockets>,
}

#[derive(Default)]
pub(crate) struct Traffic {
    pub log: Vec<Request>,
    pub latency: Duration,
    pub faults: Faults,
}

#[derive(Default)]
pub(crate) struct Sockets {
    pub accepted: usize,
    open: HashMap<usize, Arc<TcpStream>>,
    stopping: bool,
}

impl<S: Site> Server<S> {
    pub fn start(site: S) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let shared = Arc::new(Shared {
            address: listener.local_addr()?,
            site,
            traffic: Mutex::default(),
            sockets: Mutex::default(),
        });
        let acceptor = thread::spawn({
            let shared = Arc::clone(&shared);
            move || accept(&shared, &listener)
        });
        Ok(Self { shared, acceptor: Some(acceptor) })
    }
}

impl<S> Drop for Server<S> {
    fn drop(&mut self) {
        let mut sockets = self.shared.sockets.lock();
        sockets.stopping = true;
        for socket in sockets.open.values() {
            let _ = socket.shutdown(Shutdown::Both);
        }
        drop(sockets);
        // Only a connection wakes a thread that is blocked in `accept`.
        if let (Ok(_), Some(acceptor)) = (TcpStream::connect(self.shared.address), self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

fn accept<S: Site>(shared: &Arc<Shared<S>>, listener: &TcpListener) {
    for socket in listener.incoming().flatten().map(Arc::new) {
        let mut sockets = shared.sockets.lock();
        if sockets.stopping {
            return;
        }
        sockets.accepted += 1;
        let number = sockets.accepted;
        sockets.open.insert(number, Arc::clone(&socket));
        let shared = Arc::clone(shared);
        thread::spawn(move || {
            // Clients that vanish mid-request are part of the tests.
            let _ = shared.converse(&socket);
            shared.sockets.lock().open.remove(&number);
        });
    }
}

impl<S: Site> Shared<S> {
    fn converse(&self, mut socket: &TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut reader = BufReader::new(socket);
        loop {
            let incoming = Incoming::read(&mut reader)?;
            let request = parse(&incoming, S::PREFIX);
            let mut traffic = self.traffic.lock();
            traffic.log.push(request.clone());
            let (fault, latency) = (traffic.faults.next_for(&request), traffic.latency);
            drop(traffic);

            thread::sleep(latency / 2);
            let Some(response) = self.respond(&incoming, &request, fault) else { return Ok(()) };
            let last = response.cut_off || incoming.header("connection").eq_ignore_ascii_case("close");
            let wire = response.encode(incoming.header("accept-encoding").contains("gzip"))?;
            thread::sleep(latency / 2);
            socket.write_all(&wire)?;
            if last {
                return Ok(());
            }
        }
    }

    /// `None` closes the connection.
    fn respond(&self, incoming: &Incoming, request: &Request, fault: Option<Fault>) -> Option<Response> {
        let apply = || self.site.answer(incoming, request, false);
        let Some(fault) = fault else { return Some(apply()) };
        Some(match fault {
            Fault::Status(status, body) => Response::new(status, body),
            Fault::HtmlPage(status) => Response::html(status),
            Fault::RateLimited { retry_after } => {
                S::throttled().with_header("retry-after", retry_after.map(|seconds| seconds.to_string()))
            }
            Fault::EchoCredentials => {
                let authorization = incoming.header(S::CREDENTIAL_HEADER);
                Response::new(500, format!("failed with Authorization: {authorization} at {}", incoming.target))
            }
            Fault::Redirect => Response::new(302, "Found")
                .with_header("location", Some(format!("http://{}{}/redirected", self.address, S::PREFIX))),
            Fault::Ignore => self.site.answer(incoming, request, true),
            Fault::CutOffBody => {
                let mut response = apply();
                response.cut_off = true;
                response
            }

            Fault::DropRequest => return None,
            Fault::DropReply => {
                apply();
                return None;
            }
            Fault::Run { after_applying, hook } => {
                if after_applying {
                    apply();
                }
                hook();
                return None;
            }
        })
    }
}

fn parse(incoming: &Incoming, prefix: &str) -> Request {
    let (path, query) = split_target(incoming.target.strip_prefix(prefix).unwrap_or(&incoming.target));
    let body = match incoming.body.as_slice() {
        [] => Value::Null,
        bytes => serde_json::from_slice(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into()),
    };
    Request { method: incoming.method.clone(), path, query, body }
}
