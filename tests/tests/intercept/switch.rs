//! Every order of a queue's calls and two threads' changes of its interceptor.

use std::collections::HashSet;
use wavetap_core::intercept::{Change, Switch};

const CALLERS: [u32; 3] = [1, 2, 3];

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct World {
    switch: Switch<u8>,
    /// The interceptors are numbered as they are set.
    latest: u8,
    calls: u8,
    /// A thread, and the interceptor that it is in.
    running: Option<(u32, u8)>,
    /// For the threads 1 and 2, the change that each waits for, and the interceptor that it set.
    waiting: [Option<(Change, u8)>; 2],
}

fn steps(world: &World) -> Vec<World> {
    let mut next = Vec::new();
    let mut step = |change: &dyn Fn(&mut World)| change(next.push_mut(world.clone()));
    let is_free = |thread: u32| world.waiting.get(thread as usize - 1).is_none_or(Option::is_none);
    match world.running {
        Some((thread, _)) if is_free(thread) => step(&|it| it.running = (it.switch.leave(), None).1),
        Some(_) => {}
        None => CALLERS.into_iter().filter(|&thread| is_free(thread) && world.calls < 3).for_each(|thread| {
            step(&|it| {
                assert_eq!(it.switch.enter(thread), it.latest);
                (it.running, it.calls) = (Some((thread, it.latest)), it.calls + 1);
            })
        }),
    }
    for (at, thread) in [(0, 1), (1, 2)] {
        match world.waiting[at] {
            None if world.latest < 4 => step(&|it| {
                it.latest += 1;
                it.waiting[at] = Some((it.switch.set(it.latest, thread), it.latest));
            }),
            None => {}
            Some((change, own)) => {
                let must_wait = world.running.is_some_and(|(other, interceptor)| other != thread && interceptor < own);
                assert_eq!(world.switch.is_done(change), !must_wait);
                (!must_wait).then(|| step(&|it| it.waiting[at] = None));
            }
        }
    }
    next
}

#[test]
fn a_change_waits_for_a_former_interceptor_on_another_thread_and_for_nothing_else() {
    let (mut seen, mut pending) = (HashSet::new(), vec![World::default()]);
    while let Some(world) = pending.pop() {
        let next = steps(&world);
        assert!(!next.is_empty() || (world.running.is_none() && world.waiting == [None; 2]), "a deadlock");
        pending.extend(next.into_iter().filter(|it| seen.insert(it.clone())));
    }
    assert!(seen.len() > 500);
}
