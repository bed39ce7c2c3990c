//! The two handlers, as a runtime that owns its queues calls them.

use crate::{GFX942, event};
use wavetap_core::counters::{Block, Set};
use wavetap_core::intercept::{Counted, Counting, Layout};
use wavetap_core::pm4::NOP;

fn layout(block: Block) -> Layout {
    Layout::new(&Set::new(GFX942, [event(block, 4)]).unwrap())
}

#[test]
fn each_dispatch_in_flight_has_a_packet_set_and_gets_its_own_data_back() {
    let (small, large) = (layout(Block::Sq), layout(Block::Ta));
    let (mut pool, mut memory) = (Counting::<2>::new(0x1000, small.size()), vec![7; 2 * small.size()]);
    let counted = |dispatch| Counted { dispatch, queue: 2, kernel: 3, user: 4, external_correlation: 5, queued: 6 };
    assert_eq!(pool.queued(&mut memory, &large, counted(0)), None);
    let [(first, commands), (second, others)] = [1, 2].map(|id| pool.queued(&mut memory, &small, counted(id)).unwrap());
    assert_eq!([Ok(commands), Ok(others)], [0, 8 * small.size() as u64].map(|offset| small.commands(0x1000 + offset)));
    assert_eq!(pool.queued(&mut memory, &small, counted(3)), None);

    *memory.last_mut().unwrap() = 99;
    let completed = pool.completed(&memory, second, None, 0).unwrap();
    assert_eq!((completed.dispatch, completed.times, completed.samples.iter().sum::<u64>()), (counted(2), [0, 0], 99));
    let (third, _) = pool.queued(&mut memory, &small, counted(3)).unwrap();
    assert_eq!(pool.completed(&memory, third, None, 0).unwrap().samples, [0; 32]);

    pool.disarm(&mut memory);
    assert!(memory.iter().all(|&word| word == u64::from(NOP) * 0x1_0000_0001));
    assert_eq!(pool.completed(&memory, first, None, 0), None);
}

#[test]
fn times_are_put_in_order_between_the_queueing_and_now() {
    let layout = layout(Block::Grbm);
    let (mut pool, mut memory) = (Counting::<1>::new(0, layout.size()), vec![0; layout.size()]);
    for (given, moved) in
        [([120, 150], [120, 150]), ([150, 120], [120, 150]), ([190, 230], [160, 200]), ([80, 110], [100, 130])]
    {
        let (ticket, _) = pool.queued(&mut memory, &layout, Counted { queued: 100, ..Counted::default() }).unwrap();
        assert_eq!(pool.completed(&memory, ticket, Some(given), 200).unwrap().times, moved);
    }
}
