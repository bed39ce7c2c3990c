//! Each layer together with those before it, and then each interface.
//!
//! The inputs are simulated. If `WAVETAP_CAPTURES` is set, the largest trace of each real capture is added.

#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use std::hint::black_box;
use std::time::Duration;
use wavetap_analysis::{Capture, Profile, Report, demo, export};
use wavetap_capi::decoder::abi::Status;
use wavetap_core::sqtt::event::{EventSink, Events, Gfx9Event, Loads, RdnaEvent};
use wavetap_core::sqtt::token::{Token, TokenSink, Tokenizer};
use wavetap_core::sqtt::wave::{Stretch, Taken, WaveSink, Waves};
use wavetap_core::sqtt::{Amendment, Decoder, Instruction, Record, RecordSink, Sink, Site, Tables, Wave};
use wavetap_core::storage::Heap;
use wavetap_core::{Cycles, FromZeros, Generation, Target, isa};
use wavetap_tests::random::{Sample, Size, sample};
use wavetap_tests::{Assembly, c_client, captures, traces_in};

/// Takes the output of any layer, and keeps the compiler from leaving that layer's work out.
struct Drain;

impl RecordSink for Drain {
    fn record(&mut self, record: Record) {
        black_box(record);
    }
}

impl TokenSink for Drain {
    fn tokens(&mut self, tokens: &[Token]) {
        black_box(tokens);
    }
}

impl EventSink for Drain {
    fn gfx9(&mut self, slot: usize, time: Cycles, event: Gfx9Event) {
        black_box((slot, time, event));
    }

    fn rdna(&mut self, slot: usize, time: Cycles, event: RdnaEvent) {
        black_box((slot, time, event));
    }
}

impl WaveSink for Drain {
    fn begin(&mut self, _: &Wave) {}

    fn advance(&mut self, stretch: Stretch<'_>) -> Taken {
        Taken { instructions: black_box(stretch.instructions).len(), states: black_box(stretch.states).len() }
    }

    fn amend(&mut self, _: &Wave, _: Amendment) {}

    fn end(&mut self, _: &Wave) {}
}

impl Sink for Drain {
    fn instructions(&mut self, _: &Wave, instructions: &[Instruction], _: &[Site]) {
        black_box(instructions);
    }
}

fn inputs() -> Vec<(String, Assembly, Vec<u8>)> {
    let sizes = [
        ("tiny", Size { lines: 40, waves: 2, length: 50 }),
        ("long-waves", Size { lines: 500, waves: 8, length: 25_000 }),
        ("short-waves", Size { lines: 20, waves: 10_000, length: 10 }),
        ("much-code", Size { lines: 200_000, waves: 8, length: 25_000 }),
    ];
    let mut inputs = Vec::new();
    for generation in [Generation::Gfx9, Generation::Gfx11] {
        for (name, size) in sizes {
            let Sample { code, trace, .. } = sample(generation, size, 1);
            inputs.push((format!("simulated-{generation}-{name}"), code, trace));
        }
    }
    for folder in std::env::var_os("WAVETAP_CAPTURES").map_or(Vec::new(), |_| captures()) {
        let largest = traces_in(&folder).into_iter().max_by_key(|file| file.metadata().unwrap().len()).unwrap();
        let name = folder.file_name().unwrap().to_string_lossy().into_owned();
        inputs.push((name, Assembly::of_capture(&folder), std::fs::read(largest).unwrap()));
    }
    inputs
}

fn tokenize(tokenizer: &mut Tokenizer, trace: &[u8], sink: &mut impl TokenSink) {
    tokenizer.feed(trace, sink).and_then(|()| tokenizer.finish(sink)).unwrap();
}

fn layers(criterion: &mut Criterion) {
    let (mut tokenizer, mut decoder) = (Tokenizer::new_zeroed(), Decoder::boxed().unwrap());
    let (mut events, mut waves) = (Events::new_box_zeroed().unwrap(), Waves::new_box_zeroed().unwrap());
    let (mut loads, mut tables) = (Loads::<Heap>::default(), Tables::<Heap>::default());
    for (name, code, trace) in inputs() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("trace.att"), &trace).unwrap();
        std::fs::write(folder.path().join("code.json"), code.code_json("kernel", "kernel.hip")).unwrap();
        let open = || Capture::open(folder.path(), &[]).unwrap();

        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(trace.len() as u64));
        let mut time =
            |name: &str, work: &mut dyn FnMut()| _ = group.bench_function(name, |bencher| bencher.iter(&mut *work));
        time("tokens", &mut || tokenize(&mut tokenizer, &trace, &mut Drain));
        time("events", &mut || tokenize(&mut tokenizer, &trace, &mut events.connect(&mut loads, None, &mut Drain)));
        time("waves", &mut || {
            tokenize(&mut tokenizer, &trace, &mut events.connect(&mut loads, None, &mut waves.connect(&mut Drain)))
        });
        time("stitch", &mut || {
            tables.clear();
            decoder.decode(&trace, &mut tables, &mut &code, &mut Drain).unwrap();
        });
        time("c", &mut || _ = c_client::run(c_client::PARSE, &[&trace], &code, &mut |_| Status::SUCCESS));
        time("report", &mut || _ = black_box(Report::new(&Profile::new(&open(), &|_| {}).unwrap(), None)));
        time("csv", &mut || {
            _ = export::csv::write(&Profile::totals(&open(), &|_| {}).unwrap(), folder.path()).unwrap()
        });
    }
}

fn instructions(criterion: &mut Criterion) {
    let kernel = demo::kernel();
    let mut group = criterion.benchmark_group("isa");
    group.throughput(Throughput::Elements(kernel.len() as u64));
    group.bench_function("decode", |bencher| {
        bencher.iter(|| kernel.iter().for_each(|it| _ = black_box(isa::decode(Target::Gfx942, black_box(&it.bytes)))));
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = layers, instructions
}
criterion_main!(benches);
