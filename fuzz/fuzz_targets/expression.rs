//! Any text as a derived counter, whose first lines define the names that it may use; and any text as ranges.

#![no_main]

use wavetap_core::Target;
use wavetap_core::counters::expression::{Expression, Meaning, Step};
use wavetap_core::counters::{Block, Event, Set};
use wavetap_core::pm4::Gpu;
use wavetap_manifest::Ranges;

const GPUS: [Gpu; 2] = [
    Gpu { target: Target::Gfx942, dies: 8, engines: 32, arrays: 1, cus: 304 },
    Gpu { target: Target::Gfx1200, dies: 1, engines: 4, arrays: 2, cus: 64 },
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(ranges) = text.parse::<Ranges>() {
        assert_eq!(ranges.to_string().parse(), Ok(ranges));
    }
    let event = |block| Some(Meaning::Event(Event { block, number: 4, accumulate: None }));
    let meaning = |name: &str| match name {
        "S" => event(Block::Sq),
        "T" => event(Block::Ta),
        "G" => event(Block::Grbm),
        "C" => Some(Meaning::Constant(3.0)),
        _ => text.lines().nth(["X", "Y"].iter().position(|it| *it == name)?).map(Meaning::Expression),
    };
    for gpu in GPUS {
        let mut steps = [Step::default(); 256];
        match Expression::compile(text.lines().last().unwrap_or_default(), gpu, &meaning, &mut steps) {
            Err(error) => assert!(!error.to_string().is_empty()),
            Ok(expression) => {
                let Ok(set) = Set::new(gpu, expression.events()) else { continue };
                let (samples, mut stack) = (Vec::from_iter(0..set.samples() as u64), vec![0.0; expression.stack_size]);
                assert!(expression.evaluate(&set, &samples, &mut stack).is_some_and(|values| !values.is_empty()));
            }
        }
    }
});
