//! Registers, commands and the places of samples.

use crate::{GFX942, GFX1201, event};
use serde_json::Value;
use std::collections::HashMap;
use wavetap_core::counters::{Block, Dimension, Error, Event, MAX_REGISTERS, Resolution, Set};
use wavetap_core::pm4::Gpu;
use wavetap_core::{Generation, Target};
use wavetap_tests::vectors::{self, Vector, list, number};

fn event_of(counter: &Value) -> Event {
    let accumulate = [None, Some(Resolution::Low), Some(Resolution::High)][number(&counter["accumulate"]) as usize];
    Event {
        block: Block::from_name(counter["block"].as_str().unwrap()).unwrap(),
        number: number(&counter["event"]) as u16,
        accumulate,
    }
}

/// The engine, array and WGP that AMD's own read selects for each slot.
fn selected(vector: &Vector) -> HashMap<u64, [u8; 3]> {
    let (mut index, mut places) = (0, HashMap::new());
    for command in list(&vector.json["packets"]["read"]["pm4"]) {
        match Vec::from_iter(command.as_str().unwrap().split(' ').map(|word| number(&word.into())))[..] {
            [0xc001_7900, 0x200, value] => index = value,
            [0xc004_4000, _, _, _, low, high] => {
                let slot = ((high << 32 | low) - vector.address("output")) / 8;
                places.insert(slot, [(index >> 16) as u8, (index >> 8) as u8, index as u8 >> 2]);
            }
            _ => {}
        }
    }
    places
}

fn assert_readback(vector: &Vector, set: &Set, counter: &Value, readback: &Value) {
    let (event, place) = (event_of(counter), format!("{} in {}", counter["name"], vector.name));
    let numbers = |value: &Value| Vec::from_iter(list(value).iter().map(number));
    let slots = Vec::from_iter(set.slots(event).unwrap().map(|slot| slot as u64));
    assert_eq!(
        (&slots, Vec::from_iter(0..slots.len() as u64)),
        (&numbers(&readback["slot"]), numbers(&readback["sample_id"])),
        "{place}"
    );

    let shape = event.block.shape(&vector.gpu());
    let shape = if event.block == Block::Gl2c {
        shape.with(Dimension::Instance, number(&counter["instances"]) as u8)
    } else {
        shape
    };
    let positions = Vec::from_iter((0..shape.count()).map(|sample| shape.position(sample)));
    let along = |dimension: Dimension| Vec::from_iter(positions.iter().map(|it| u64::from(it[dimension as usize])));
    assert_eq!(along(Dimension::Instance), numbers(&readback["block_index"]), "{place}");
    let has_wgps = shape.0[Dimension::Wgp as usize] != 0;
    for theirs in list(&readback["dimensions"]) {
        let name = theirs["name"].as_str().unwrap();
        let dimension =
            Dimension::ALL[["XCD", "INSTANCE", "SE", "SA", "WGP"].iter().position(|it| *it == name).unwrap()];
        assert_eq!(u64::from(shape.0[dimension as usize]), number(&theirs["extent"]), "{name} of {place}");
        assert!(has_wgps || along(dimension) == numbers(&readback["coordinates"][name]), "{name} of {place}");
    }
    // AMD labels these samples in another order than it reads them, so the read is what counts.
    if has_wgps {
        let selected = selected(vector);
        assert!(slots.iter().zip(&positions).all(|(slot, position)| selected[slot] == position[2..]), "{place}");
    }
}

#[test]
#[ignore = "needs AMD's command buffers, in the folder WAVETAP_PM4"]
fn starts_reads_stops_and_readbacks_are_amds() {
    for vector in vectors::all("counters") {
        let counters = list(&vector.json["input"]["counters"]);
        let instances =
            |block| counters.iter().find(|it| event_of(it).block == block).map(|it| number(&it["instances"]) as u8);
        let set = Set::with_instances(vector.gpu(), counters.iter().map(event_of), instances);
        assert_eq!(set.is_err(), vector.is_rejected(), "{}: {set:?}", vector.name);
        let Ok(set) = set else { continue };
        vector.assert_packet("start", |commands| set.start(commands));
        vector.assert_packet("read", |commands| set.read(vector.address("output"), commands));
        vector.assert_packet("stop", |commands| set.stop(commands));
        let readbacks = list(&vector.json["readback"]["counters"]);
        assert_eq!(counters.len(), readbacks.len());
        counters
            .iter()
            .zip(readbacks)
            .for_each(|(counter, readback)| assert_readback(&vector, &set, counter, readback));
    }
}

#[test]
fn gfx12_has_its_real_limits() {
    assert_eq!(Block::Gl2c.shape(&GFX1201).count(), 32);
    assert_eq!(Block::Gl2c.shape(&Gpu { engines: 2, cus: 32, ..GFX1201 }).count(), 16);
    let sq =
        |count| Set::new(GFX1201, (0..count).map(|number| event(Block::Sq, number))).map(|set| set.used(Block::Sq));
    assert_eq!([sq(8), sq(9)], [Ok(8), Err(Error::TooMany(Block::Sq, 8))]);
}

#[test]
fn duplicates_collapse_and_each_sum_follows_its_own_level() {
    let level = event(Block::Sq, 74);
    let [low, high] = [Resolution::Low, Resolution::High].map(|it| Event { accumulate: Some(it), ..level });
    let used = |events: &[Event]| Set::new(GFX942, events.iter().copied()).unwrap().used(Block::Sq);
    assert_eq!(
        [used(&[level, level]), used(&[high]), used(&[high, level, high]), used(&[high, low, level])],
        [1, 2, 2, 4]
    );
}

#[test]
fn what_a_gpu_cannot_count_is_refused() {
    let summed = |block| Event { accumulate: Some(Resolution::High), ..event(block, 5) };
    for (gpu, event, error) in [
        (GFX1201, event(Block::Tcc, 1), Error::NoSuchBlock(Block::Tcc)),
        (GFX942, event(Block::Grbm, 64), Error::NoSuchEvent(event(Block::Grbm, 64))),
        (GFX942, summed(Block::Ta), Error::NoAccumulator),
        (GFX1201, summed(Block::Sq), Error::NoAccumulator),
        (Gpu { target: Target::Gfx1010, ..GFX1201 }, Event::CLOCK, Error::UnsupportedGpu),
    ] {
        assert_eq!(Set::new(gpu, [event]), Err(error));
    }
}

#[test]
fn every_register_can_be_used_at_once() {
    let events = Block::ALL
        .into_iter()
        .flat_map(|block| (0..block.limit(Generation::Gfx9) as u16).map(move |it| event(block, it)));
    let set = Set::new(GFX942, events.clone()).unwrap();
    let mut slots = Vec::from_iter(events.clone().flat_map(|event| set.slots(event).unwrap()));
    slots.sort();
    assert_eq!((events.count(), slots), (MAX_REGISTERS, Vec::from_iter(0..set.samples())));
}
