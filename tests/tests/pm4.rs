//! The commands that take a trace.

use wavetap_core::aql::{Kind, Launch, Packet, Signal};
use wavetap_core::pm4::trace::{self, Buffers, Control, Health, Plan, Settings, Streamed};
use wavetap_core::pm4::{Commands, Error, Gpu, IndirectBuffer};
use wavetap_core::sqtt::Announcement;
use wavetap_core::{Generation, Target};
use wavetap_tests::vectors::{self, Vector, list, number};

const GFX942: Gpu = Gpu { target: Target::Gfx942, dies: 8, engines: 32, arrays: 1, cus: 304 };
const GFX1100: Gpu = Gpu { target: Target::Gfx1100, dies: 1, engines: 6, arrays: 2, cus: 96 };

fn plan_of(vector: &Vector) -> Result<Plan, Error> {
    let (mut settings, mut counters) = (Settings::default(), Vec::new());
    for pair in list(&vector.json["input"]["aqlprofile_parameters"]) {
        match (number(&pair[0]), number(&pair[1])) {
            (0, cu) => settings.cu = cu as u8,
            (5, engines) => settings.engines = engines as u32,
            (8, simds) => settings.simds = simds as u8,
            (9, is_occupancy) => settings.has_instructions = is_occupancy == 0,
            (10, size) => settings.buffer_size = size,
            (11, high) => settings.buffer_size |= high << 32,
            (12, clock) => settings.has_clock = clock != 2,
            (241, rate) => settings.period = rate as u8 + 1,
            (242, counter) => counters.push(Streamed { event: counter as u16, simds: (counter >> 28) as u8 }),
            other => panic!("unknown parameter {other:?}"),
        }
    }
    Plan::new(vector.gpu(), &Settings { counters: &counters, ..settings })
}

fn assert_readback(vector: &Vector, plan: &Plan, buffers: Buffers, case: &serde_json::Value) {
    let place = format!("{} in {}", case["name"], vector.name);
    assert_eq!(
        Vec::from_iter(plan.engines().map(u64::from)),
        Vec::from_iter(list(&case["chunks"]).iter().map(|it| number(&it["se"])))
    );
    let mut status = 0;
    for (engine, chunk) in plan.engines().zip(list(&case["chunks"])) {
        let [word, pointer] =
            ["control_status", "control_wptr"].map(|key| number(&case[key][usize::from(engine)]) as u32);
        let written = plan.written(buffers, engine, &Control { status: word, pointer, ..Control::default() });
        let header = Some(&chunk["header"]).filter(|it| !it.is_null()).map(number);
        assert_eq!(
            (vector.address("trace") + written.offset, written.length + header.map_or(0, |_| 8), written.header),
            (number(&chunk["source_address"]), number(&chunk["size"]), header),
            "{place}"
        );
        status = status.max(match written.health {
            Health::Whole => 0,
            Health::Full | Health::PointerPastEnd(_) => 0x1008,
            Health::MemoryFault => 0x1016,
        });
    }
    assert_eq!(status, number(&case["status"]), "{place}");
}

#[test]
#[ignore = "needs AMD's command buffers, in the folder WAVETAP_PM4"]
fn starts_stops_and_readbacks_are_amds() {
    let mut readbacks = 0;
    for vector in vectors::all("thread_trace") {
        let plan = plan_of(&vector);
        assert_eq!(plan.is_err(), vector.is_rejected(), "{}: {plan:?}", vector.name);
        let Ok(plan) = plan else { continue };
        let buffers = Buffers::new(vector.address("trace"), vector.address("control")).unwrap();
        vector.assert_packet("start", |commands| plan.start(buffers, commands));
        vector.assert_packet("stop", |commands| plan.stop(buffers, commands));
        for case in vector.json["readback"].as_array().into_iter().flatten() {
            assert_readback(&vector, &plan, buffers, case);
            readbacks += 1;
        }
    }
    assert!(readbacks >= 35);
}

#[test]
#[ignore = "needs AMD's command buffers, in the folder WAVETAP_PM4"]
fn markers_and_queue_enables_are_amds() {
    for vector in vectors::all("code_object_marker") {
        let input = &vector.json["input"];
        let [id, address, size] = ["id", "address", "size"].map(|key| number(&input[key]));
        let load = Announcement::Load { id, address, size, is_early: input["from_start"] == true };
        let announcement = if input["is_unload"] == true { Announcement::Unload(id) } else { load };
        vector.assert_packet("marker", |commands| _ = commands.announce(announcement));
    }
    for vector in vectors::all("queue_enable") {
        vector.assert_packet("enable", |commands| _ = commands.enable_queue());
    }
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let (base, counters) = (Settings::default(), [Streamed { event: 4, simds: 15 }; 9]);
    for (gpu, settings, error) in [
        (GFX942, Settings { cu: 16, ..base }, Error::Cu),
        (GFX942, Settings { simds: 0, ..base }, Error::Simds),
        (GFX1100, Settings { simds: 16, ..base }, Error::Simds),
        (GFX942, Settings { counters: &counters, period: 1, ..base }, Error::TooManyCounters),
        (GFX942, Settings { counters: &counters[..1], ..base }, Error::Period),
        (GFX942, Settings { period: 33, ..base }, Error::Period),
        (Gpu { target: Target::Gfx1010, ..GFX1100 }, base, Error::UnsupportedGpu),
        (Gpu { dies: 0, ..GFX942 }, base, Error::UnsupportedGpu),
        (Gpu { engines: 40, ..GFX942 }, base, Error::UnsupportedGpu),
    ] {
        assert_eq!(Plan::new(gpu, &settings), Err(error));
    }
    assert_eq!(Buffers::new(0x1800, 0), Err(Error::Address));
    assert_eq!(IndirectBuffer::new(Generation::Gfx9, 1 << 48, 1), Err(Error::Address));
    assert_eq!(IndirectBuffer::new(Generation::Gfx9, 0, 1 << 20), Err(Error::NoRoom(1 << 20)));
}

#[test]
fn the_limits_that_errors_name_are_exact() {
    for (gpu, engines) in [(GFX942, 1), (GFX942, u32::MAX), (GFX1100, 1), (GFX1100, 0b1011)] {
        let plan = |buffer_size| Plan::new(gpu, &Settings { engines, buffer_size, ..Settings::default() });
        let (Err(Error::BufferTooSmall(least)), Err(Error::BufferTooLarge(most))) = (plan(0), plan(u64::MAX)) else {
            panic!("no limits")
        };
        assert_eq!([least - 1, least, most, most + 1].map(|size| plan(size).is_ok()), [false, true, true, false]);
    }
}

#[test]
fn the_longest_commands_fit_their_stated_room_and_a_short_buffer_is_an_error() {
    let buffers = Buffers::new(0x1000, 0).unwrap();
    let settings =
        Settings { engines: u32::MAX, counters: &[Streamed::default(); 8], period: 1, ..Settings::default() };
    for target in [Target::Gfx942, Target::Gfx1030, Target::Gfx1100, Target::Gfx1200] {
        for write in [Plan::start, Plan::stop] {
            let mut words = [0; 8];
            let mut commands = Commands::new(target.generation(), &mut words);
            write(&Plan::new(Gpu { target, ..GFX942 }, &settings).unwrap(), buffers, &mut commands);
            assert!(matches!(commands.finish(0), Err(Error::NoRoom(9..=trace::MAX_WORDS))));
        }
    }
    let longest = Announcement::Load { id: u64::MAX, address: 0, size: 0, is_early: true };
    assert_eq!(Commands::new(Generation::Gfx9, &mut []).announce(longest).length(), trace::MAX_ANNOUNCEMENT_WORDS);
}

#[test]
fn a_pointer_past_the_end_is_not_taken_for_a_full_buffer() {
    let (plan, base) = (Plan::new(GFX1100, &Settings::default()).unwrap(), 0x7f12_f800_0000);
    let health = |length: u64| {
        let control = Control { pointer: ((base + length) / 32) as u32, ..Control::default() };
        let written = plan.written(Buffers::new(base, 0).unwrap(), 0, &control);
        (written.health, written.length)
    };
    let capacity = plan.capacity();
    assert_eq!(health(64), (Health::Whole, 64));
    assert_eq!(health(capacity), (Health::Full, capacity));
    assert_eq!(health(capacity + 96), (Health::PointerPastEnd(96), capacity));
}

#[test]
fn packets_have_hsas_layout() {
    let launch = Launch {
        kernel_object: 9,
        arguments: 10,
        grid: [4, 5, 6],
        workgroup: [1, 2, 3],
        private_size: 7,
        group_size: 8,
    };
    let dispatch = Packet::dispatch(&launch).in_order().fenced().completing(Signal(11));
    assert_eq!(dispatch.0, [0x0002_0001_0003_1502, 4 << 32 | 3, 6 << 32 | 5, 8 << 32 | 7, 9, 10, 0, 11]);
    assert_eq!((dispatch.kind(), dispatch.launch()), (Kind::Dispatch, launch));
    assert_eq!(Packet::barrier(Signal(5)).0, [0x0103, 5, 0, 0, 0, 0, 0, 0]);
    let kinds = [0x0003, 0x0005, 0x2_0000, 0x1_0000, 0x0004].map(|first| Packet([first, 0, 0, 0, 0, 0, 0, 0]).kind());
    assert_eq!(kinds, [Kind::Barrier, Kind::Barrier, Kind::Barrier, Kind::Opaque, Kind::Opaque]);
}
