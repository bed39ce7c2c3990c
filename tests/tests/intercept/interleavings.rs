//! Every order in which two queues, their hosts, and whoever starts, stops and destroys can take their steps.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use wavetap_core::intercept::Miss;
use wavetap_tests::intercept::{Lane, Shared, dispatch};

/// The dispatches of each queue.
const DISPATCHES: [u64; 2] = [2, 1];

#[derive(Clone, Hash)]
struct World {
    shared: Shared,
    lanes: [Lane; 2],
    submitted: [u64; 2],
    toggles_left: u8,
}

impl World {
    fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }

    /// Steps that will come. Each returns whether it could be taken.
    fn step(&mut self, lane: usize, step: u8) -> bool {
        match step {
            0 if self.submitted[lane] < DISPATCHES[lane] => {
                self.submitted[lane] += 1;
                self.lanes[lane].submit(&[dispatch(self.submitted[lane])], &self.shared);
                true
            }
            0 => false,
            1 => self.lanes[lane].run(&mut self.shared),
            _ => self.lanes[lane].serve(&mut self.shared),
        }
    }

    fn toggle(&mut self) {
        if let Some(left) = self.toggles_left.checked_sub(1) {
            self.toggles_left = left;
            if self.shared.session.is_started() { self.shared.session.stop() } else { _ = self.shared.session.start() }
        }
    }
}

/// Walks every state, with `chances` as steps that may or may not come. Returns the states in which all is quiet.
fn walk(holds_completion: bool, toggles: u8, chances: &[fn(&mut World)]) -> Vec<World> {
    let lanes = [0, 1].map(|id| Lane::new(id, 2, holds_completion));
    let first = World { shared: Shared::default(), lanes, submitted: [0; 2], toggles_left: toggles };
    first.shared.session.start();
    let (mut known, mut open, mut quiet) = (HashSet::from([first.key()]), vec![first], Vec::new());
    while let Some(world) = open.pop() {
        let mut next = Vec::new();
        for (lane, step) in (0..2).flat_map(|lane| (0..3).map(move |step| (lane, step))) {
            let mut world = world.clone();
            next.extend(world.step(lane, step).then_some(world));
        }
        if next.is_empty() {
            for (lane, count) in world.lanes.iter().zip(DISPATCHES) {
                lane.assert_ran(&Vec::from_iter((1..=count).map(dispatch)));
            }
            let Shared { session, serialiser, tracing } = &world.shared;
            assert_eq!((session.under_way(), serialiser.holder(), *tracing), (0, None, None));
            quiet.push(world.clone());
        }
        for chance in chances {
            next.push(world.clone());
            next.last_mut().into_iter().for_each(chance);
        }
        open.extend(next.into_iter().filter(|world| known.insert(world.key())));
    }
    quiet
}

fn has_miss(worlds: &[World], miss: Miss) -> bool {
    worlds.iter().flat_map(|it| &it.lanes).flat_map(|it| &it.seen.missed).any(|it| it.1 == miss as u8)
}

#[test]
fn left_alone_every_dispatch_is_traced() {
    for holds_completion in [false, true] {
        let worlds = walk(holds_completion, 0, &[]);
        assert!(
            !worlds.is_empty()
                && worlds.iter().all(|it| it.lanes.each_ref().map(|it| &it.seen.collected[..]) == [&[1, 2][..], &[1]])
        );
    }
}

#[test]
fn starts_stops_and_destruction_may_come_at_any_step() {
    let close: [fn(&mut World); 2] = [|it| it.lanes[0].machine.close(), |it| it.lanes[1].machine.close()];
    let worlds = walk(false, 2, &[World::toggle, close[0], close[1]]);
    let outcomes: HashSet<_> = worlds.iter().map(|it| it.lanes.each_ref().map(|it| &it.seen.collected)).collect();
    assert!(outcomes.len() == 8 && has_miss(&worlds, Miss::Closed), "{outcomes:?}");
}

#[test]
fn the_watchdog_and_the_sessions_end_may_come_at_any_step() {
    let give_up: [fn(&mut World); 2] = [|it| it.lanes[0].machine.give_up(), |it| it.lanes[1].machine.give_up()];
    let worlds =
        walk(true, 0, &[give_up[0], give_up[1], |it| _ = it.shared.session.close(), |it| it.lanes[0].machine.close()]);
    assert!(has_miss(&worlds, Miss::Timeout));
}
