//! Finding cards that wait for one another, in time linear in the links.

/// One loop among nodes numbered from 0, with its first node again at the end.
pub(super) fn find(edges: &[Vec<usize>]) -> Option<Vec<usize>> {
    let (mut entered, mut left) = (vec![false; edges.len()], vec![false; edges.len()]);
    for root in 0..edges.len() {
        // A chain of dependencies can be longer than the call stack is deep.
        let mut path = vec![(root, edges[root].iter())];
        while let Some((node, onward)) = path.last_mut() {
            entered[*node] = true;
            match onward.next().copied() {
                Some(next) if left[next] => {}
                Some(next) if entered[next] => {
                    return Some(
                        path.iter().map(|(node, _)| *node).skip_while(|node| *node != next).chain([next]).collect(),
                    );
                }
                Some(next) => path.push((next, edges[next].iter())),
                None => {
                    left[*node] = true;
                    path.pop();
                }
            }
        }
    }
    None
}
