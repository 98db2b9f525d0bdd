//! The bounds on what the gateway holds and does at once. A request waits here, where it costs only a socket and
//! its body.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{StatusCode, header};

use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use kanbridge_model::{TrackerKind, limits};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::credentials::Credentials;

/// Room for requests, counted in what a small one costs: 2,048 small ones, or 15 of the largest.
const ROOM: usize = 2048;
const UNIT_BYTES: usize = 32 << 10;
const BODY_ARRIVES_IN: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const CALLS_OF_A_CALLER: usize = 4;
/// Callers are spread over this many queues by a hash, so nothing is kept about any of them.
const QUEUES: usize = 1024;

pub(super) struct Door {
    room: Room,
    turns: Turns,
    served: Vec<TrackerKind>,
}

/// Left in the request's extensions. Its turn lasts until the last copy is dropped.
pub(super) struct Admitted {
    pub credentials: kanbridge_model::Result<Credentials>,
    /// A caller's writes go one by one, so a retry finds what its first try made.
    pub writes: Arc<Semaphore>,
    _turn: Vec<OwnedSemaphorePermit>,
}

struct Room(Arc<Semaphore>);

struct Turns {
    workers: Arc<Semaphore>,
    queues: Vec<Queue>,
    hasher: RandomState,
}

struct Queue {
    calls: Arc<Semaphore>,
    writes: Arc<Semaphore>,
}

impl Door {
    pub(super) fn new(workers: usize, served: &[TrackerKind]) -> Self {
        Self { room: Room::default(), turns: Turns::new(workers), served: served.to_vec() }
    }

    /// The request once its turn has come, with the room that its body takes up.
    pub(super) async fn admit(&self, request: Request) -> Result<(Request, OwnedSemaphorePermit), StatusCode> {
        let (mut head, body) = request.into_parts();
        let received = timeout(BODY_ARRIVES_IN, self.room.receive(body)).await;
        let (body, room) = received.map_err(|_| StatusCode::REQUEST_TIMEOUT)??;
        let credentials = Credentials::read(&head.headers, &self.served);
        let queue = self.turns.queue_of(credentials.as_ref().ok());
        let turn = timeout(LONGEST_WAIT, self.turns.wait(queue)).await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
        head.extensions.insert(Arc::new(Admitted { credentials, writes: Arc::clone(&queue.writes), _turn: turn }));
        Ok((Request::from_parts(head, body.into()), room))
    }
}

impl Default for Room {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(ROOM)))
    }
}

pub(super) fn refusal(status: StatusCode) -> Response {
    if status == StatusCode::SERVICE_UNAVAILABLE {
        let advice = "The gateway is full, so nothing was done; try again in a moment.\n";
        return (status, [(header::RETRY_AFTER, "1")], advice).into_response();
    }
    (status, "A request's body must be at most 4 MB, and arrive whole within 15 s.\n").into_response()
}

impl Room {
    /// Room is taken as the body arrives, so a slow sender holds little of it.
    async fn receive(&self, body: Body) -> Result<(Vec<u8>, OwnedSemaphorePermit), StatusCode> {
        let take = |units: usize| {
            Arc::clone(&self.0).try_acquire_many_owned(units as u32).map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
        };
        let (mut held, mut bytes, mut chunks) = (take(1)?, Vec::new(), body.into_data_stream());
        while let Some(chunk) = chunks.next().await {
            bytes.extend(chunk.map_err(|_| StatusCode::BAD_REQUEST)?);
            if bytes.len() > limits::REQUEST_BYTES {
                return Err(StatusCode::PAYLOAD_TOO_LARGE);
            }
            held.merge(take(1 + bytes.len() / UNIT_BYTES - held.num_permits())?);
        }
        Ok((bytes, held))
    }
}

impl Turns {
    fn new(workers: usize) -> Self {
        let places = |count| Arc::new(Semaphore::new(count));
        let queues = (0..QUEUES).map(|_| Queue { calls: places(CALLS_OF_A_CALLER), writes: places(1) }).collect();
        Self { workers: places(workers), queues, hasher: RandomState::new() }
    }

    fn queue_of(&self, caller: impl Hash) -> &Queue {
        &self.queues[self.hasher.hash_one(caller) as usize % QUEUES]
    }

    /// The caller's own queue comes first, so that no caller takes all the workers.
    async fn wait(&self, queue: &Queue) -> Vec<OwnedSemaphorePermit> {
        let mut held = Vec::new();
        for places in [&queue.calls, &self.workers] {
            held.extend(Arc::clone(places).acquire_owned().await);
        }
        held
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn bodies_are_refused_past_their_own_limit_and_past_the_room_for_all() {
        let room = Room::default();
        let receive = |bytes: usize| room.receive(vec![0; bytes].into()).now_or_never().unwrap().map(|(_, held)| held);

        assert_eq!(receive(limits::REQUEST_BYTES + 1).unwrap_err(), StatusCode::PAYLOAD_TOO_LARGE);
        let mut held: Vec<_> = (0..15).map(|_| receive(limits::REQUEST_BYTES).unwrap()).collect();
        assert_eq!(receive(limits::REQUEST_BYTES).unwrap_err(), StatusCode::SERVICE_UNAVAILABLE);
        assert!(receive(100).is_ok());
        held.pop();
        assert!(receive(limits::REQUEST_BYTES).is_ok());
    }

    #[test]
    fn one_caller_gets_only_a_few_of_the_workers() {
        let turns = Turns::new(CALLS_OF_A_CALLER + 1);
        let turns_of = |queue| Vec::from_iter((0..10).filter_map(|_| turns.wait(&turns.queues[queue]).now_or_never()));

        let first = turns_of(0);
        assert_eq!((first.len(), turns_of(1).len()), (CALLS_OF_A_CALLER, 1));
    }
}
