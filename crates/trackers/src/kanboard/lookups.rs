//! What Kanboard is asked directly, past the mirror.

use kanbridge_model::record::{CardRecord, Layout};
use kanbridge_model::{Result, Tie};

use super::client::{Client, rpc};
use super::wire::{Int, Names};
use super::{link_types, search};
use crate::{Call, LinkType, Lookups, Profile};

impl Lookups for Client {
    fn profile(&self, call: Call<'_>) -> Result<Profile> {
        let user = self.user(call)?;
        Ok(Profile {
            name: user.name.given(),
            email: user.email.given(),
            role: Some(user.role),
            timezone: user.timezone.given(),
        })
    }

    fn assignable(&self, call: Call<'_>, board: &str) -> Result<Vec<String>> {
        self.ask(call, rpc!("getAssignableUsers", project_id: Int::of_key(board)?)).map(Names::ids)
    }

    fn relations(&self, call: Call<'_>, board: &str) -> Result<Vec<LinkType>> {
        link_types::list(self, call, Int::of_key(board)?)
    }

    fn identify(&self, call: Call<'_>, board: &str, card: &str, tie: &Tie) -> Result<Option<Tie>> {
        link_types::identify(self, call, Int::of_key(board)?, Int::of_key(card)?, tie)
    }

    fn has_filters(&self, query: &str) -> bool {
        search::has_filters(query)
    }

    fn filter(&self, call: Call<'_>, board: &str, query: &str) -> Result<(Layout, Vec<CardRecord>)> {
        search::filter(self, call, Int::of_key(board)?, query)
    }
}
