//! Any bytes as the steps of three queues, their GPU and their hosts. The model asserts the interceptor's promises.

#![no_main]

use wavetap_core::aql::{Packet, Signal};
use wavetap_tests::intercept::{Lane, Shared, dispatch};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [sizes, steps @ ..] = bytes else { return };
    let mut lanes = [0, 1, 2].map(|id| Lane::new(id, 1 + usize::from(sizes >> (2 * id) & 3), sizes >> 7 != 0));
    let (mut shared, mut submitted) = (Shared::default(), [const { Vec::new() }; 3]);
    shared.session.start();
    for &step in steps {
        let at = usize::from(step >> 6) % 3;
        let (lane, submitted) = (&mut lanes[at], &mut submitted[at]);
        match step & 63 {
            pattern @ 1..16 => {
                let first = submitted.len();
                for bit in 0..=pattern.ilog2() {
                    let number = submitted.len() as u64 + 1;
                    let other = Packet([0x77_0000, number, 2, 3, 4, 5, 6, 0]).completing(Signal::NONE);
                    submitted.push(if pattern >> bit & 1 != 0 { dispatch(number) } else { other });
                }
                lane.submit(&submitted[first..], &shared);
            }
            16..36 => _ = lane.run(&mut shared),
            36..60 => _ = lane.serve(&mut shared),
            60 => lane.machine.give_up(),
            61 => lane.machine.close(),
            62 => shared.session.stop(),
            63 => _ = shared.session.start(),
            _ => _ = shared.session.close(),
        }
    }
    while lanes.iter_mut().any(|lane| lane.run(&mut shared) || lane.serve(&mut shared)) {}
    lanes.iter().zip(submitted).for_each(|(lane, submitted)| lane.assert_ran(&submitted));
    assert_eq!((shared.session.under_way(), shared.serialiser.holder()), (0, None));
});
