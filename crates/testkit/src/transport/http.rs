//! Just enough HTTP/1.1. It is written out here because the faults must break the protocol in ways that a server
//! library would not allow.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

pub(crate) struct Incoming {
    pub method: String,
    pub target: String,
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Incoming {
    pub fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let first = read_line(from)?;
        let mut parts = first.split(' ').map(String::from);
        let (method, target) = parts.next().zip(parts.next()).ok_or(io::ErrorKind::InvalidData)?;
        let mut headers = BTreeMap::new();
        while let Some((name, value)) = read_line(from)?.split_once(':') {
            headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        let mut incoming = Self { method, target, headers, body: Vec::new() };
        if incoming.header("transfer-encoding") == "chunked" {
            incoming.read_chunks(from)?;
        } else {
            incoming.read_body(from, incoming.header("content-length").parse().unwrap_or(0))?;
        }
        Ok(incoming)
    }

    /// Empty if absent. `name` is in lower case.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    fn read_chunks(&mut self, from: &mut impl BufRead) -> io::Result<()> {
        loop {
            let size = u64::from_str_radix(&read_line(from)?, 16).map_err(io::Error::other)?;
            self.read_body(from, size)?;
            read_line(from)?;
            if size == 0 {
                return Ok(());
            }
        }
    }

    fn read_body(&mut self, from: &mut impl Read, size: u64) -> io::Result<()> {
        let read = from.take(size).read_to_end(&mut self.body)?;
        if (read as u64) < size { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }
}

fn read_line(from: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    line.strip_suffix("\r\n").map(String::from).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

pub(crate) fn split_target(target: &str) -> (String, BTreeMap<String, String>) {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    (path.to_owned(), form_urlencoded::parse(query.as_bytes()).into_owned().collect())
}

pub(crate) struct Response {
    status: u16,
    pub headers: Vec<(String, String)>,
    body: String,
    pub cut_off: bool,
}

impl Response {
    pub fn new(status: u16, body: impl Into<String>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), cut_off: false }
    }

    pub fn html(status: u16) -> Self {
        let page = "<h1>ERROR</h1>\n<p>The request could not be satisfied.</p>";
        Self::new(
            status,
            format!("<!DOCTYPE html>\n<html><head><title>{status}</title></head><body>{page}</body></html>"),
        )
    }

    pub fn with_header(mut self, name: &str, value: Option<String>) -> Self {
        self.headers.extend(value.map(|value| (name.to_owned(), value)));
        self
    }

    pub fn encode(self, gzip: bool) -> io::Result<Vec<u8>> {
        let content_type = match self.body.as_bytes().first() {
            Some(b'{' | b'[') => "application/json",
            Some(b'<') => "text/html",
            _ => "text/plain",
        };
        let mut wire = Vec::new();
        write!(wire, "HTTP/1.1 {} \r\ncontent-type: {content_type}; charset=utf-8\r\n", self.status)?;
        for (name, value) in &self.headers {
            write!(wire, "{name}: {value}\r\n")?;
        }
        let mut body = self.body.into_bytes();
        if gzip && body.len() >= 1024 {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&body)?;
            body = encoder.finish()?;
            write!(wire, "content-encoding: gzip\r\n")?;
        }
        write!(wire, "content-length: {}\r\n\r\n", body.len())?;
        wire.extend(if self.cut_off { &body[..body.len() / 2] } else { &body });
        Ok(wire)
    }
}
