//! A library with no allocator, whose panic handler calls a function that does not exist.
//! It links only if the optimiser has removed every path from `core` to a panic.

#![no_std]

use core::hint::black_box;
use wavetap_core::aql::{Packet, Signal};
use wavetap_core::counters::expression::{Expression, Meaning, Step};
use wavetap_core::counters::{Event, Set};
use wavetap_core::intercept::{Batch, Counted, Counting, FixedPool, Layout, Queue, Serialiser, Session, Switch, Wrap};
use wavetap_core::isa::{self, Shape};
use wavetap_core::pm4::trace::{Buffers, Control, Plan, Settings};
use wavetap_core::pm4::{Commands, Gpu};
use wavetap_core::sqtt::Announcement;
use wavetap_core::sqtt::event::Outline;
use wavetap_core::sqtt::token::Tokenizer;
use wavetap_core::sqtt::{Amendment, Decoder, Instruction, Pc, Record, RecordSink, Sink, Site, Span, Tables, Wave};
use wavetap_core::storage::Fixed;
use wavetap_core::{Generation, Target};

#[link(name = "c")]
unsafe extern "C" {
    safe fn core_can_panic() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core_can_panic()
}

struct Opaque;

impl RecordSink for Opaque {
    fn record(&mut self, record: Record) {
        black_box(record);
    }
}

impl Sink for Opaque {
    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        black_box((wave, instructions, sites));
    }

    fn states(&mut self, _: &Wave, states: &[Span]) {
        black_box(states);
    }

    fn amend(&mut self, _: &Wave, amendment: Amendment) {
        black_box(amendment);
    }

    fn end(&mut self, wave: &Wave, _: &[Site]) {
        black_box(wave);
    }
}

#[unsafe(no_mangle)]
fn outline(tokenizer: &mut Tokenizer, word: u64, bytes: &[u8]) -> Option<()> {
    let mut outline = Outline::<Fixed<0, 16>>::new(word).ok()?;
    outline.scan(bytes, tokenizer, &mut Opaque);
    outline.restate(|bytes| _ = black_box(bytes));
    Some(())
}

#[unsafe(no_mangle)]
fn switch(switch: &mut Switch<u64>, thread: u32) -> bool {
    let change = black_box(switch.set(7, thread));
    black_box(switch.enter(black_box(thread)));
    black_box(&mut *switch).leave();
    black_box(switch).is_done(change)
}

#[unsafe(no_mangle)]
fn decode(decoder: &mut Decoder, tables: &mut Tables<Fixed<4096, 16>>, bytes: &[u8], target: Target) -> bool {
    if cfg!(feature = "planted-fault") {
        black_box(bytes[7]);
    }
    let mut code = |generation: Generation, pc: Pc| match black_box(pc).code_object {
        0 => isa::decode(target, black_box(bytes)).map(|decoded| decoded.shape),
        size => Some(Shape::from_text(generation, black_box(bytes), size as u32)),
    };
    decoder.decode(&bytes, tables, &mut code, &mut Opaque).is_ok()
        && decoder.feed(bytes, tables, &mut code, &mut Opaque).is_ok()
        && decoder.finish(tables, &mut code, &mut Opaque).is_ok()
}

#[unsafe(no_mangle)]
fn build(gpu: Gpu, settings: &Settings, control: &Control, words: &mut [u32], code: Announcement) -> Option<Packet> {
    let (plan, buffers) = (black_box(Plan::new(gpu, settings).ok()?), Buffers::new(black_box(0), black_box(0)).ok()?);
    let mut commands = Commands::new(gpu.target.generation(), words);
    plan.start(buffers, commands.enable_queue());
    plan.stop(buffers, commands.announce(code));
    plan.engines().for_each(|engine| _ = black_box(plan.written(buffers, engine, control)));
    Some(Packet::pm4(commands.finish(black_box(0)).ok()?))
}

#[unsafe(no_mangle)]
fn intercept(
    queue: &mut Queue<FixedPool<u64, 64>>,
    gpu: &mut Serialiser,
    session: &Session,
    packets: [&mut [Packet]; 2],
) {
    let [input, output] = packets;
    black_box(input.first().map(|packet| (packet.kind(), Packet::dispatch(&packet.launch()).completing(Signal::NONE))));
    let mut batch = Batch::new(input, output);
    black_box(queue.admit(&mut batch, black_box(0), &black_box(Wrap::default()), 0).is_ok());
    black_box(batch.finish());
    for event in [Queue::progress, Queue::give_up, Queue::close, Queue::abandon] {
        event(black_box(queue));
    }
    black_box(queue).poll(gpu);
    black_box((session.start(), session.admit(), session.close()));
    session.retire();
}

#[unsafe(no_mangle)]
fn count(
    gpu: Gpu,
    events: &[Event],
    pool: &mut Counting<4>,
    memory: &mut [u64],
    expression: Expression<&[Step]>,
) -> Option<()> {
    let layout = black_box(Layout::new(&black_box(Set::new(gpu, events.iter().copied()).ok()?)));
    let (ticket, _) = black_box(pool.queued(memory, &layout, Counted::default())?);
    let completed = black_box(pool.completed(memory, ticket, black_box(None), black_box(0))?);
    black_box(expression.evaluate(layout.set(), completed.samples, black_box(&mut [])));
    pool.disarm(memory);
    Some(())
}

#[unsafe(no_mangle)]
fn compile(gpu: Gpu, text: &str, meaning: Option<Meaning>, steps: &mut [Step]) {
    black_box(Expression::compile(text, gpu, &|_| black_box(meaning), steps).ok());
}
