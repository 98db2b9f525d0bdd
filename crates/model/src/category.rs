//! What a list means for the work in it, and the guess made when nobody has said.

use crate::{List, search};

crate::words! {
    Category {
        Backlog = "backlog",
        Unstarted = "unstarted",
        Started = "started",
        Done = "done",
        Cancelled = "cancelled",
    }
}

/// Folded phrases, tried in order: "not done" must be seen before "done", and "ready for review" before "ready".
const PHRASES: &[(Category, &str)] = &[
    (Category::Cancelled, "cancelled,canceled,won t do,won t fix,wontfix,rejected,abandoned,dropped,cancelado"),
    (Category::Unstarted, "not done,not started,definition of done,to be done,sprint backlog,por hacer,a fazer"),
    (Category::Done, "done,closed,complete,completed,finished,shipped,released,deployed,resolved,published"),
    (Category::Done, "terminado,finalizado,hecho,concluido,feito,termine,fait,erledigt,fertig,готово,完 成,完 了"),
    (Category::Started, "doing,in progress,wip,active,review,testing,test,qa,blocked,working,development,ongoing"),
    (Category::Started, "haciendo,en proceso,en progreso,en curso,pruebas,bloqueo,fazendo,em andamento,en cours"),
    (Category::Started, "in arbeit,в работе,进 行 中,進 行 中"),
    (Category::Backlog, "backlog,icebox,ideas,someday,later,inbox"),
    (Category::Unstarted, "to do,todo,new,ready,next,planned,open,pendiente,a faire"),
];

/// Shortly before a phrase that ends work, these say that it has not ended: "not yet done", "to be released".
const HEDGES: &str = "not t to almost nearly partly partially half awaiting waiting pending being \
    no sin casi nao quase non pas presque nicht fast не почти 未 待";

impl Category {
    /// Work here is over, one way or the other.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }

    /// Gives the best guess to each of the `chosen` lists whose category is a guess. `lists` are in board order.
    ///
    /// A name decides where it can. A list that stands between started and done lists is started.
    pub fn guess(lists: &mut [List], chosen: impl Fn(&List) -> bool) {
        let known: Vec<Option<Self>> =
            lists.iter().map(|list| if list.guessed { Self::named(&list.name) } else { Some(list.category) }).collect();
        let first =
            |wanted| known.iter().zip(&*lists).position(|(known, list)| *known == Some(wanted) && list.is_open());
        let (started, done) = (first(Self::Started), first(Self::Done));
        for (place, list) in lists.iter_mut().enumerate().filter(|(_, list)| chosen(list)) {
            let between = started.is_some_and(|at| at < place) && done.is_some_and(|at| place < at);
            list.category = known[place].unwrap_or(if between { Self::Started } else { Self::Unstarted });
        }
    }

    fn named(name: &str) -> Option<Self> {
        let words = format!(" {} ", search::fold(name));
        let starts = Vec::from_iter(words.match_indices(' ').map(|(at, _)| at));
        let stands_at =
            |phrase: &str, at: usize| words[at + 1..].strip_prefix(phrase).is_some_and(|rest| rest.starts_with(' '));
        let place = |phrases: &str| {
            phrases.split(',').find_map(|phrase| starts.iter().copied().find(|at| stands_at(phrase, *at)))
        };
        let (category, at) = PHRASES.iter().find_map(|(category, phrases)| Some((*category, place(phrases)?)))?;
        let is_hedged = words[..at].rsplit(' ').take(2).any(|word| HEDGES.split(' ').any(|hedge| hedge == word));
        (!(category.is_final() && is_hedged)).then_some(category)
    }
}

#[cfg(test)]
mod tests {
    use super::Category::*;
    use super::*;

    #[test]
    fn names_decide_first_and_position_fills_in() {
        let expected = [
            ("Notes", Unstarted),
            ("Product Backlog", Backlog),
            ("COSAS POR HACER", Unstarted),
            ("In-Progress 🔨", Started),
            ("Design", Started),
            ("Ready for review", Started),
            ("已完成", Done),
            ("Won't do", Cancelled),
            ("Abandonment research", Unstarted),
        ];
        let mut lists: Vec<List> = expected.iter().map(|(name, _)| List::named(name)).collect();
        Category::guess(&mut lists, |_| true);

        assert_eq!(lists.iter().map(|list| (list.name.as_str(), list.category)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_name_that_says_not_finished_is_never_final() {
        let unfinished = [
            "To be deployed",
            "Ready to be released",
            "Not completed",
            "Not yet done",
            "Isn't done",
            "Almost done",
            "To complete",
            "To be cancelled",
            "Nicht erledigt",
            "Não concluído",
            "Не готово",
            "未完成",
        ];
        for name in unfinished {
            let mut lists = ["Doing", name, "Done"].map(List::named);
            Category::guess(&mut lists, |_| true);
            assert_eq!(lists[1].category, Started, "{name}");
        }
        for name in ["Done", "Deployed to production", "Done, not invoiced", "No longer needed, closed"] {
            assert_eq!(Category::named(name), Some(Done), "{name}");
        }
    }
}
