//! Who a request comes from, and what that account may see and do.

use std::collections::HashMap;

use super::board::Board;
use super::refusal::{Refusal, Result};
use super::{Request, Trello};

/// What a token may do.
#[derive(Clone, Debug)]
pub struct Access {
    write: bool,
    boards: Option<Vec<String>>,
}

impl Access {
    pub fn read_write() -> Self {
        Self { write: true, boards: None }
    }

    pub fn read_only() -> Self {
        Self { write: false, boards: None }
    }

    /// Hides all boards but these (ids or short links) and the ones that the account goes on to create.
    pub fn only(self, boards: &[&str]) -> Self {
        Self { boards: Some(boards.iter().map(|&board| board.to_owned()).collect()), ..self }
    }
}

#[derive(Clone)]
pub(super) struct Caller {
    pub member: String,
    access: Access,
    unrestricted: bool,
}

impl Caller {
    pub fn with_token(member: &str, access: Access) -> Self {
        Self { member: member.to_owned(), access, unrestricted: false }
    }

    pub fn unrestricted(member: &str) -> Self {
        Self { unrestricted: true, ..Self::with_token(member, Access::read_write()) }
    }

    pub fn may_write(&self) -> bool {
        self.access.write
    }

    pub fn may_edit_comment_by(&self, author: &str) -> bool {
        self.unrestricted || self.member == author
    }

    pub fn sees(&self, board: &Board) -> bool {
        let listed = self.access.boards.as_ref().is_none_or(|boards| boards.iter().any(|id| board.goes_by(id)));
        listed || board.created_here_by.as_ref() == Some(&self.member)
    }
}

#[derive(Default)]
pub(super) struct Tokens(HashMap<String, Caller>);

impl Tokens {
    pub fn add(&mut self, token: &str, caller: Caller) {
        self.0.insert(token.to_owned(), caller);
    }

    pub fn revoke(&mut self, token: &str) {
        self.0.remove(token);
    }

    /// Returns the token too, since rate limits go by it.
    pub fn authenticate(&self, authorization: &str, request: &Request) -> Result<(&str, &Caller)> {
        let credential = |in_header, in_query| {
            oauth_parameter(authorization, in_header).or_else(|| request.query.get(in_query).map(String::as_str))
        };
        if credential("oauth_consumer_key", "key") != Some(Trello::KEY) {
            return Err(Refusal::new(401, "invalid key"));
        }
        let token = credential("oauth_token", "token").ok_or_else(Refusal::unauthorized)?;
        let (token, caller) = self.0.get_key_value(token).ok_or_else(|| Refusal::new(401, "invalid token"))?;
        Ok((token, caller))
    }
}

fn oauth_parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = header.strip_prefix("OAuth ")?.split(',').filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(key, _)| *key == name).map(|(_, value)| value.trim_matches('"'))
}
