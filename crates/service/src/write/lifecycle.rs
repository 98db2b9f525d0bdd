//! The tools with which an agent takes a card and hands it back.

use kanbridge_model::facts::{CardFilter, Readiness};
use kanbridge_model::plan::{Finish, Plan};
use kanbridge_model::{CardState, Piece, Result, TagKind, Verb, WriteTool, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Focus, Looks, PlanView, Request, Subject, WriteArgs, Written};
use crate::read::rank;
use crate::resolve::given;
use crate::{Caller, Service};

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartArgs {
    pub task_id: Option<String>,
    pub list_id: Option<String>,
    pub label: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FinishArgs {
    pub task_id: String,
    pub outcome: Finish,
    pub comment: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

impl Service {
    pub fn start_task(&self, caller: &Caller<'_>, args: &StartArgs) -> Result<Written> {
        let task = given(args.task_id.as_deref());
        let request = Request {
            target: Some("wip"),
            whole_board: task.is_none(),
            names_tags: false,
            looks: Looks { tags: args.label.iter().map(|_| TagKind::Label).collect(), ..Looks::default() },
            ..Request::new(
                WriteTool::StartTask,
                Verb::Move,
                args,
                &args.write,
                task.map_or(Subject::Board, Subject::Card),
            )
        };
        self.write(caller, &request, &|plan, view| {
            let focus = match view.site.card {
                None => self.next_ready(plan, view, args)?,
                card => Focus { card, reason: None },
            };
            focus.card.map_or(Ok(()), |card| plan.start(card)).map(|()| focus)
        })
    }

    /// Chosen while no other writer can act, so two agents never get the same card.
    fn next_ready(&self, plan: &Plan<'_>, view: &PlanView<'_>, args: &StartArgs) -> Result<Focus> {
        let (board, cards) = (plan.board(), self.card_states(view.tx, &view.tx.head(view.site.board)?)?);
        let policy = self.settings.policy(board.tracker);
        let list = given(args.list_id.as_deref()).map(|list| policy.find_list(board, list)).transpose()?;
        let label =
            given(args.label.as_deref()).map(|label| board.find_tag(&[TagKind::Label], policy.labels.expand(label)));
        let tags = label.transpose()?.map(|label| label.id).into_iter().collect();
        let filter = CardFilter { list: list.map(|list| list.id), tags, ..CardFilter::default() };
        let (readiness, admitted) =
            (Readiness::of(board, &cards, view.now), |card: &CardState| filter.admits(board, card));
        let best =
            readiness.ready().filter(|card| admitted(card)).min_by_key(|card| rank(card, readiness.factors(card), 0));
        Ok(Focus { card: best.map(|card| card.id), reason: best.is_none().then(|| readiness.why_none(admitted)) })
    }

    pub fn finish_task(&self, caller: &Caller<'_>, args: &FinishArgs) -> Result<Written> {
        let [comment, commit, branch] = [&args.comment, &args.commit, &args.branch].map(|text| given(text.as_deref()));
        commit
            .into_iter()
            .chain(branch)
            .try_for_each(|text| limits::chars("commit or branch", text, limits::TITLE_CHARS))?;
        let verb = if args.outcome == Finish::Done { Verb::Close } else { Verb::Comment };
        let request = Request {
            target: Some("done"),
            looks: Looks {
                pieces: Vec::from_iter((args.outcome == Finish::Done).then_some(Piece::Comments)),
                ..Looks::default()
            },
            names_tags: args.outcome == Finish::Failed,
            ..Request::new(WriteTool::FinishTask, verb, args, &args.write, Subject::Card(&args.task_id))
        };
        self.write_card(caller, &request, |plan, card, _| match args.outcome {
            Finish::Done => plan.finish_done(card, comment, commit, branch),
            Finish::Failed => plan.finish_failed(card, comment),
            Finish::Released => plan.release(card, comment),
        })
    }
}
