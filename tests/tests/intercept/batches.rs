//! Many packets in one call, as newer runtimes send them.

use wavetap_core::aql::{Kind, Packet, Signal};
use wavetap_core::intercept::{Batch, FixedPool, MAX_EXPANSION, Miss, Queue, Signals, Wrap, pool_size};
use wavetap_tests::intercept::{Lane, Shared, dispatch};

fn started() -> Shared {
    let shared = Shared::default();
    shared.session.start();
    shared
}

/// Dispatches, mixed with barriers and with packets of every other type, which are full of noise.
fn mixed(count: usize, rng: &mut fastrand::Rng) -> Vec<Packet> {
    let packet = |number| match rng.choice([0, 1, 3, 4, 5, 200, 2, 2, 2, 2]).unwrap() {
        2 => dispatch(number).completing(Signal::NONE),
        kind => Packet(std::array::from_fn(|at| if at == 0 { rng.u64(..) << 8 | kind } else { rng.u64(1..) }))
            .completing(Signal::NONE),
    };
    (1..=count as u64).map(packet).collect()
}

fn dispatches(packets: &[Packet]) -> Vec<u64> {
    packets.iter().filter(|it| it.kind() == Kind::Dispatch).map(|it| it.launch().kernel_object).collect()
}

/// Submits as the runtime does: a batch is taken only when all that came before it is in the ring.
fn run(ring: usize, batch: usize, packets: &[Packet]) -> Lane {
    let (mut shared, mut lane) = (started(), Lane::new(0, pool_size(ring), false));
    for batch in packets.chunks(batch) {
        lane.submit(batch, &shared);
        while lane.seen.ring.len() > ring {
            assert!(lane.run(&mut shared) || lane.serve(&mut shared), "stuck");
        }
    }
    while lane.run(&mut shared) || lane.serve(&mut shared) {}
    lane.assert_ran(packets);
    assert_eq!(shared.session.under_way(), 0);
    lane
}

#[test]
fn batches_up_to_a_whole_ring_are_all_traced() {
    for batch in 1..=64 {
        let packets = Vec::from_iter((1..=200).map(dispatch));
        assert_eq!(run(64, batch, &packets).seen.collected, dispatches(&packets), "batches of {batch}");
    }
}

#[test]
fn past_the_pool_dispatches_run_unprofiled_and_are_told() {
    for batch in [65, 127, 128, 129, 500, 504, 2000] {
        let packets = Vec::from_iter((1..=2 * batch as u64).map(dispatch));
        let seen = run(64, batch, &packets).seen;
        assert!(seen.missed.iter().all(|it| it.1 == Miss::NoRoom as u8) && (batch < 129 || !seen.missed.is_empty()));
        let mut told = Vec::from_iter(seen.missed.iter().map(|it| it.0).chain(seen.collected));
        told.sort();
        assert_eq!(told, dispatches(&packets));
    }
}

#[test]
fn graphs_keep_their_other_packets_byte_for_byte() {
    let packets = mixed(2000 * 200, &mut fastrand::Rng::with_seed(1));
    assert_eq!(run(2048, 2000, &packets).seen.collected, dispatches(&packets));
}

#[test]
fn a_batch_with_nothing_chosen_is_the_input_itself() {
    let packets = mixed(64, &mut fastrand::Rng::with_seed(2));
    assert!(std::ptr::eq(Batch::new(&packets, &mut []).finish(), &packets[..]));
}

#[test]
fn short_scratch_space_loses_no_packet() {
    let [progress, entry, exit, kernel] = [1, 2, 3, 4].map(Signal);
    let packets = Vec::from_iter((1..=4).map(dispatch));
    for room in 0..=4 * MAX_EXPANSION {
        let mut queue = Queue::new(Signals { progress, entry, exit, kernel }, FixedPool::<(), 4>::new());
        let mut scratch = vec![Packet::default(); room];
        let mut batch = Batch::new(&packets, &mut scratch);
        let wrapped = (0..4).filter(|&index| queue.admit(&mut batch, index, &Wrap::default(), ()).is_ok()).count();
        assert_eq!(dispatches(batch.finish()), [1, 2, 3, 4]);
        assert!((wrapped > 0) == (room >= 3 + MAX_EXPANSION) && (wrapped == 4 || room < 4 * MAX_EXPANSION));
    }
}
