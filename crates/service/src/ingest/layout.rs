//! A source's lists, members and labels.

use std::collections::{HashMap, HashSet};

use kanbridge_model::record::{BoardRecord, Layout, TagRecord};
use kanbridge_model::{Board, Category, List, Result, Tag, TagId, TagKind};

use super::{Ingest, Kept, unlisted};

impl Ingest<'_> {
    /// On a built-in board, returns the local edits of lists that stand against the source.
    pub(crate) fn layout(&mut self, layout: &Layout) -> Result<Vec<Kept>> {
        self.describe(&layout.board)?;
        self.tags(layout, TagKind::ALL)?;
        self.lists(layout)
    }

    pub(crate) fn describe(&mut self, record: &BoardRecord) -> Result<()> {
        let (board, built_in) = (&self.board, self.board.is_built_in());
        let record = BoardRecord { name: if built_in { &board.name } else { &record.name }.clone(), ..record.clone() };
        let stored = (board.key.as_ref(), &board.name, &board.short_link, &board.url, board.closed);
        if stored != (Some(&record.key), &record.name, &record.short_link, &record.url, record.closed) {
            self.tx.describe_board(board.id, &record)?;
        }
        Ok(())
    }

    /// `layout` has all the tags of these kinds.
    pub(super) fn tags(&mut self, layout: &Layout, kinds: &[TagKind]) -> Result<()> {
        let mut listed = HashSet::new();
        for record in layout.tags.iter().filter(|record| kinds.contains(&record.kind)) {
            let facts = layout.group_facts.get(&record.key).cloned().map(Box::new);
            let tag = Tag { facts, ..self.tag(record, false)? };
            listed.insert(tag.id);
            self.save_tag(tag)?;
        }
        let left = self.board.tags.iter().filter(|tag| tag.key.is_some() && !listed.contains(&tag.id));
        for tag in left.filter(|tag| kinds.contains(&tag.kind)).cloned().collect::<Vec<_>>() {
            self.save_tag(Tag { gone: true, ..tag })?;
        }
        Ok(())
    }

    pub(super) fn put_tag(&mut self, record: &TagRecord, gone: bool) -> Result<TagId> {
        let tag = self.tag(record, gone)?;
        self.save_tag(tag.clone()).map(|()| tag.id)
    }

    fn tag(&self, record: &TagRecord, gone: bool) -> Result<Tag> {
        let TagRecord { kind, key, name, handle } = record.clone();
        let known = self.known_tag(kind, &key);
        let id = known.map_or_else(|| self.tx.next_tag(), |tag| Ok(tag.id))?;
        Ok(Tag { id, kind, key: Some(key), name, handle, gone, facts: known.and_then(|tag| tag.facts.clone()) })
    }

    pub(super) fn lists(&mut self, layout: &Layout) -> Result<Vec<Kept>> {
        let (built_in, mut kept, mut imported) = (self.board.is_built_in(), Vec::new(), Vec::new());
        let mut listed = HashSet::new();
        let (mut lists, mut arrived, mut next) = (HashMap::new(), HashSet::new(), self.tx.next_list()?);
        for record in layout.lists.iter().filter(|record| listed.insert(&record.key)) {
            let known = self.lists.get(&record.key).and_then(|id| self.board.list(*id)).cloned();
            let stored = known.unwrap_or_else(|| {
                let id = next;
                next.0 += 1;
                unlisted(id, &record.key, &record.name)
            });
            let id = stored.id;
            let (name, position, archived) = (record.name.clone(), record.position, record.archived);
            let mut list =
                List { name, position, archived, gone: false, is_default: record.is_default, ..stored.clone() };
            list.color.clone_from(&record.color);
            if !built_in {
                list.description.clone_from(&record.description);
            }
            if self.board.tracker.capabilities().wip_limits {
                list.wip_limit = record.wip_limit;
            }
            if let Some(category) = record.category.filter(|_| !built_in || stored.gone) {
                (list.category, list.guessed) = (category, false);
            }
            if built_in {
                let base = self.tx.imported_list(id)?.unwrap_or_else(|| stored.clone());
                imported.push(list.clone());
                macro_rules! local_wins {
                    ($($field:ident),+) => {$(
                        if stored.$field != base.$field && stored.$field != list.$field {
                            list.$field = stored.$field.clone();
                            kept.push(Kept { what: format!("the list {:?}", stored.name), field: stringify!($field) });
                        }
                    )+};
                }
                local_wins!(name, position, archived);
            }
            arrived.extend(stored.gone.then_some(id));
            lists.insert(id, list);
        }
        for list in &self.board.lists {
            lists.entry(list.id).or_insert_with(|| List { gone: list.gone || list.key.is_some(), ..list.clone() });
        }
        let mut board = Board { lists: lists.into_values().collect(), ..Board::default() };
        board.sort_lists();
        // A built-in board's rules hang on its categories, so a guess once made there stands.
        Category::guess(&mut board.lists, |list| !built_in || arrived.contains(&list.id));
        board.lists.into_iter().try_for_each(|list| self.save_list(list))?;
        imported.iter().try_for_each(|list| self.tx.save_imported_list(list))?;
        self.board.sort_lists();
        Ok(kept)
    }
}
