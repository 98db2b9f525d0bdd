//! From the names in a question's filters to what they mean on one board.

use kanbridge_model::facts::CardFilter;
use kanbridge_model::{CardId, ListId, Result, Tag, TagId, TagKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{AskedBoard, Asking};
use crate::mirror::known_account;
use crate::resolve::given;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardFilterArgs {
    pub list_id: Option<String>,
    pub member_id: Option<String>,
    pub label: Option<String>,
}

impl Asking<'_> {
    pub(crate) fn card_filter(&self, asked: &AskedBoard, args: &CardFilterArgs) -> Result<CardFilter> {
        let member = self.member(asked, args.member_id.as_deref())?;
        let label = self.label(asked, args.label.as_deref())?;
        let list = self.list(asked, args.list_id.as_deref())?;
        Ok(CardFilter { list, tags: member.into_iter().chain(label).collect(), ..CardFilter::default() })
    }

    pub(crate) fn list(&self, asked: &AskedBoard, wanted: Option<&str>) -> Result<Option<ListId>> {
        let policy = self.service.settings.policy(asked.board.tracker);
        given(wanted).map(|wanted| Ok(policy.find_list(&asked.board, wanted)?.id)).transpose()
    }

    pub(crate) fn label(&self, asked: &AskedBoard, wanted: Option<&str>) -> Result<Option<TagId>> {
        let aliases = &self.service.settings.policy(asked.board.tracker).labels;
        given(wanted).map(|wanted| Ok(asked.board.find_tag(&[TagKind::Label], aliases.expand(wanted))?.id)).transpose()
    }

    pub(crate) fn group(&self, asked: &AskedBoard, wanted: Option<&str>) -> Result<Option<TagId>> {
        given(wanted).map(|wanted| Ok(asked.board.find_group(wanted, self.now.at)?.id)).transpose()
    }

    /// `me` is a member of every board: one who has done nothing there gets an id that nothing carries.
    pub(crate) fn member(&self, asked: &AskedBoard, wanted: Option<&str>) -> Result<Option<TagId>> {
        let Some(wanted) = given(wanted) else { return Ok(None) };
        let (board, aliases) = (&asked.board, &self.service.settings.policy(asked.board.tracker).members);
        if !wanted.eq_ignore_ascii_case("me") {
            return Ok(Some(board.find_tag(&[TagKind::Member], aliases.expand(wanted))?.id));
        }
        let account = self.service.tracker(board.tracker).map(|tracker| known_account(self.tx, &**tracker));
        let account = account.transpose()?.flatten().map(|account| account.member_key);
        let is_me = |tag: &&Tag| {
            tag.kind == TagKind::Member
                && if board.is_built_in() { tag.is_called(&self.caller.shown()) } else { tag.key == account }
        };
        Ok(Some(board.tags.iter().find(is_me).map_or(TagId::default(), |tag| tag.id)))
    }

    pub(crate) fn card(&self, asked: &AskedBoard, wanted: Option<&str>) -> Result<Option<CardId>> {
        given(wanted).map(|wanted| self.service.card_on(self.tx, &asked.board, wanted)).transpose()
    }
}
