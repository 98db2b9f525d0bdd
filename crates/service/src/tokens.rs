//! Making and revoking tokens, and turning a secret into a `Grant`.
//!
//! Nothing is cached, so a revoked token is refused by every process from its next request on.

use kanbridge_model::{Code, Error, Result, Time, limits, quoted, same_name};
use kanbridge_store::{Token, Tx};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_with::skip_serializing_none;
use sha2::{Digest, Sha256};

use crate::mirror::Need;
use crate::{Caller, Grant, Role, Service, Via};

pub const SIGN_IN_DAYS: i64 = 30;
const NAME_CHARS: usize = 64;

/// What a request shows of who sent it.
#[derive(Debug, Clone)]
pub enum Credential {
    Token(SecretString),
    /// What `sign_in` gave a browser.
    Cookie(SecretString),
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenRow {
    pub name: String,
    pub role: Role,
    pub boards: Option<Vec<String>>,
    pub created_at: Time,
}

impl Service {
    /// With no `boards` it opens every board. The secret cannot be had again.
    pub fn create_token(&self, name: &str, role: Role, boards: &[String]) -> Result<SecretString> {
        let name = limits::line("the token's name", name, NAME_CHARS)?;
        if name.contains('/') {
            return Err(Error::invalid("a token's name cannot hold /, which sets it apart from an agent's name"));
        }
        let boards = boards.iter().map(|board| self.lasting_id(board)).collect::<Result<Vec<_>>>()?;
        let (secret, boards) = (new_secret(), Some(boards).filter(|boards| !boards.is_empty()));
        let token = Token { hash: hash(&secret), name, role, boards, created_at: self.now().at };
        self.store.write(|tx| {
            if tx.tokens()?.iter().any(|other| same_name(&other.name, &token.name)) {
                let message = format!("a token is already called {:?}; revoke it, or choose another name", token.name);
                return Err(Error::new(Code::Conflict, message));
            }
            tx.add_token(&token)
        })?;
        Ok(secret)
    }

    pub fn tokens(&self) -> Result<Vec<TokenRow>> {
        let row = |Token { name, role, boards, created_at, .. }| TokenRow { name, role, boards, created_at };
        Ok(self.store.read(|tx| tx.tokens())?.into_iter().map(row).collect())
    }

    /// Its name is then free for a new token, which takes over its claims and its changes.
    pub fn revoke_token(&self, name: &str) -> Result<()> {
        self.store.write(|tx| {
            let tokens = tx.tokens()?;
            let Some(token) = tokens.iter().find(|token| same_name(&token.name, name)) else {
                let names: Vec<String> = tokens.into_iter().map(|token| token.name).collect();
                return Err(Error::choose(&format!("no token is called {}", quoted(name)), &names));
            };
            tx.revoke_token(&token.hash, self.now().at)
        })
    }

    pub fn authenticate(&self, credential: &Credential) -> Result<Grant> {
        self.store.look_up(|tx| self.live_token(tx, credential)).map(Grant::of)
    }

    /// `None` where it would block.
    pub fn authenticate_at_once(&self, credential: &Credential) -> Option<Result<Grant>> {
        self.store.look_up_at_once(|tx| self.live_token(tx, credential).map(Grant::of))
    }

    /// Trades a token for a cookie's value, so that the browser never keeps the token itself.
    pub fn sign_in(&self, token: SecretString) -> Result<SecretString> {
        let token = self.store.look_up(|tx| self.live_token(tx, &Credential::Token(token)))?;
        let (cookie, now) = (new_secret(), self.now().at);
        self.store.write(|tx| tx.add_sign_in(&hash(&cookie), &token, now, now.plus(SIGN_IN_DAYS * Time::DAY)))?;
        Ok(cookie)
    }

    pub fn sign_out(&self, cookie: &SecretString) -> Result<()> {
        self.store.write(|tx| tx.end_sign_in(&hash(cookie)))
    }

    /// For a call that has been waiting, during which its token may have been revoked.
    pub(crate) fn confirm(&self, grant: &Grant) -> Result<()> {
        let Some(token) = &grant.token else { return Ok(()) };
        self.store.look_up(|tx| tx.token(&token.hash))?.map(drop).ok_or_else(refused)
    }

    fn live_token(&self, tx: &Tx<'_>, credential: &Credential) -> Result<Token> {
        let token = match credential {
            Credential::Token(secret) => tx.token(&hash(secret)),
            Credential::Cookie(secret) => tx.signed_in_token(&hash(secret), self.now().at),
        }?;
        token.ok_or_else(refused)
    }

    /// Unlike a tracker's name for a board, this cannot come to mean another one.
    fn lasting_id(&self, board: &str) -> Result<String> {
        let (caller, name) = (Caller::new(Via::Shell, ""), limits::line("board", board, limits::TITLE_CHARS)?);
        let (id, _) = self.open_board(&caller, &self.resolve_board(&caller, Some(&name))?, Need::default())?;
        let board = self.store.read(|tx| tx.head(id))?.board;
        Ok(format!("{}:{}", board.tracker, board.lasting_id()))
    }
}

fn refused() -> Error {
    Error::new(Code::AuthError, "this token is unknown or has been revoked; ask whoever runs the server for a new one")
}

/// 122 bits from the system's random source. The prefix lets secret scanners know it.
fn new_secret() -> SecretString {
    format!("kb_{}", uuid::Uuid::new_v4().simple()).into()
}

/// A secret is too random to be guessed from its hash, so a slow or salted one would add nothing.
fn hash(secret: &SecretString) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(secret.expose_secret()))
}
