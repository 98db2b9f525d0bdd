//! What can go wrong with a request, and which requests it happens to.

use std::sync::Arc;

use super::Request;

/// A write is not applied unless the variant says so.
#[derive(Clone)]
pub enum Fault {
    Status(u16, String),
    /// A proxy's error page, with this status.
    HtmlPage(u16),
    /// The request is applied, and the connection closes halfway through the reply's body.
    CutOffBody,
    /// A 429, with `Retry-After` in seconds if given.
    RateLimited {
        retry_after: Option<u64>,
    },
    /// A 500 whose body repeats the URL and the credential.
    EchoCredentials,
    /// A 302 to `/redirected` on the same server, so that the request log shows a client that follows it.
    Redirect,
    /// The connection closes with no reply.
    DropRequest,
    /// The request is applied, and the connection closes with no reply.
    DropReply,
    /// The reply is that of a successful write, but nothing changes.
    Ignore,
    /// Calls `hook` with no lock held, then closes the connection with no reply.
    Run {
        after_applying: bool,
        hook: Arc<dyn Fn() + Send + Sync>,
    },
}

/// A fault and the requests that it hits.
#[derive(Clone)]
pub struct Rule {
    fault: Fault,
    method: Option<String>,
    path: String,
    writes_only: bool,
    skip: usize,
    times: usize,
}

impl Rule {
    /// Hits the next request, once.
    pub fn new(fault: Fault) -> Self {
        Self { fault, method: None, path: String::new(), writes_only: false, skip: 0, times: 1 }
    }

    pub fn method(self, method: &str) -> Self {
        Self { method: Some(method.to_owned()), ..self }
    }

    /// Matches every method but GET.
    pub fn writes(self) -> Self {
        Self { writes_only: true, ..self }
    }

    /// Matches paths that contain `part`; the query is not searched.
    pub fn path(self, part: &str) -> Self {
        Self { path: part.to_owned(), ..self }
    }

    /// Lets this many matching requests through first.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn forever(self) -> Self {
        self.times(usize::MAX)
    }

    fn matches(&self, request: &Request) -> bool {
        self.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
            && !(self.writes_only && request.method == "GET")
            && request.path.contains(&self.path)
    }
}

#[derive(Default)]
pub(crate) struct Faults(Vec<Rule>);

impl Faults {
    pub fn add(&mut self, rule: Rule) {
        self.0.push(rule);
    }

    pub fn next_for(&mut self, request: &Request) -> Option<Fault> {
        let mut fault = None;
        for rule in self.0.iter_mut().filter(|rule| rule.matches(request)) {
            if rule.skip > 0 {
                rule.skip -= 1;
            } else if rule.times > 0 && fault.is_none() {
                rule.times -= 1;
                fault = Some(rule.fault.clone());
            }
        }
        fault
    }
}
