//! Waiting for several requests at once.

/// `work` on each of `items`, at most `width` at a time, with the results in order.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], width: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if width <= 1 || items.len() <= 1 {
        return items.iter().map(work).collect();
    }
    let queue = parking_lot::Mutex::new(items.iter().enumerate());
    let take = || queue.lock().next();
    let drain = || std::iter::from_fn(take).map(|(at, item)| (at, work(item))).collect::<Vec<_>>();
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..width.min(items.len())).map(|_| scope.spawn(drain)).collect();
        let mut results = drain();
        results.extend(helpers.into_iter().flat_map(joined));
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs two pieces of work at once.
pub fn both<A: Send, B>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (a, b) = (scope.spawn(a), b());
        (joined(a), b)
    })
}

/// The same where both may wait. A thread costs more than a request that needs no waiting.
pub fn both_if<A: Send, B>(both_wait: bool, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B) -> (A, B) {
    if both_wait { both(a, b) } else { (a(), b()) }
}

fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
