//! Headers, markers, and every record that is not a wave.

use wavetap_core::Generation::{self, Gfx9, Gfx11, Gfx12};
use wavetap_core::sqtt::encode::Encoder;
use wavetap_core::sqtt::token::{gfx9, rdna};
use wavetap_core::sqtt::{Category, Cause, Decoder, Error, EventKind, Header, Pc, Place, Record, Tables, Trace};
use wavetap_core::storage::Heap;
use wavetap_tests::assembly::pc;
use wavetap_tests::{Assembly, BASE, ENTRY, OTHER, Recording, WAVE, Writer, trace};

/// The records of one variant.
macro_rules! all {
    ($recording:expr, $variant:ident($it:ident) => $value:expr) => {
        $recording.pick(|record| if let Record::$variant($it) = record { Some($value) } else { None })
    };
}

fn decode(trace: &[u8]) -> Recording {
    Recording::of(trace, &Assembly::new("v_mov_b32"))
}

fn bare(generation: Generation, write: impl FnOnce(&mut Writer) -> &mut Writer) -> Vec<u8> {
    let mut encoder = Encoder::new(Header::new(generation), Vec::new());
    write(&mut encoder);
    encoder.finish()
}

fn one_wave(t: &mut Writer) -> &mut Writer {
    t.dispatch(BASE + ENTRY).after(8).start(WAVE).after(8).issue(WAVE, Category::Valu).end(WAVE)
}

#[test]
fn a_bad_header_names_its_fault_and_spoils_no_later_trace() {
    let (mut decoder, mut tables, code) =
        (Decoder::boxed().unwrap(), Tables::<Heap>::default(), Assembly::new("v_mov_b32"));
    let good = trace(Gfx11, one_wave);
    let cases = [
        (vec![], Error::Empty),
        (good[..5].to_vec(), Error::CutHeader),
        (vec![0; 100_000], Error::Zeros),
        (b"\x7fELF".repeat(5000), Error::NotATrace),
        (b"hello".to_vec(), Error::NotATrace),
        ((0x11u64 | 6 << 7).to_le_bytes().to_vec(), Error::NewerVersion(6)),
    ];
    for (bad, error) in cases {
        let mut got = Recording::default();
        assert_eq!(decoder.decode(&bad, &mut tables, &mut &code, &mut got), Err(error));
        assert_eq!(decoder.decode(&good, &mut tables, &mut &code, &mut got), Ok(()));
        assert_eq!(got, decode(&good));
    }
}

#[test]
fn a_header_is_read_as_it_was_written() {
    let gfx9 = Header { cu: 13, is_mi350: true, ..Header::new(Gfx9) };
    let gfx12 = Header {
        cu: 0x83,
        simd: 2,
        double_cycles: 32,
        double_derate: 4,
        hides_barrier_waits: true,
        ..Header::new(Gfx12)
    };
    for header in Generation::ALL.map(Header::new).into_iter().chain([gfx9, gfx12]) {
        assert_eq!(Header::parse(header.word()), Ok(header));
    }
}

#[test]
fn markers_name_the_code_that_is_loaded_at_the_time() {
    for generation in Generation::ALL {
        let got = decode(&bare(generation, |t| {
            one_wave(t.enable_markers().load(7, BASE, 0x2000, false)).unload(7);
            one_wave(one_wave(t).load(1 << 40, BASE - 0x100, 0x2000, false))
        }));
        let entries = [
            Pc { code_object: 7, ..pc(0) },
            Pc::absolute(BASE + ENTRY),
            Pc { code_object: 1 << 40, address: ENTRY + 0x100 },
        ];
        assert_eq!(Vec::from_iter(got.waves.iter().map(|it| it.wave.entry)), entries);
        assert_eq!(all!(got, Dispatch(it) => it.entry), entries);
        assert_eq!(
            all!(got, Event(it) => it.kind),
            [EventKind::Load(7), EventKind::Unload(7), EventKind::Load(1 << 40)]
        );
    }
}

struct Pieces(Vec<u8>, usize);

impl Trace for Pieces {
    fn read(&self, take: &mut dyn FnMut(&[u8]) -> bool) {
        self.0.chunks(self.1).all(take);
    }
}

#[test]
fn a_late_marker_is_found_in_a_whole_trace_and_reported_in_a_stream() {
    for (generation, shift) in Generation::ALL.into_iter().flat_map(|generation| [(generation, 0), (generation, 1)]) {
        let trace = bare(generation, |t| {
            // A vector token is three nibbles long, so this tries markers in both halves of a byte.
            (0..2000 + shift)
                .fold(one_wave(t), |t, _| t.issue(OTHER, Category::Immediate))
                .enable_markers()
                .load(1, BASE, 0x2000, true)
        });
        for size in [1, 2, 3, 5, 7, 4096] {
            let (mut got, code) = (Recording::default(), Assembly::new("v_mov_b32"));
            let pieces = Pieces(trace.clone(), size);
            Decoder::boxed().unwrap().decode(&pieces, &mut Tables::<Heap>::default(), &mut &code, &mut got).unwrap();
            assert_eq!((got.waves[0].lines(), got.losses()), (vec![0], vec![]));
            assert_eq!(all!(got, Occupancy(it) => it.entry), [pc(0); 2]);
        }
        let streamed = Recording::of_pieces([&trace[..]], &Assembly::new("v_mov_b32"));
        assert_eq!(streamed.waves[0].lines(), [-1]);
        assert!(streamed.losses().contains(&Cause::LateMarker));
    }
}

#[test]
fn a_later_load_does_not_name_earlier_waves() {
    let got = decode(&bare(Gfx11, |t| one_wave(t.enable_markers()).load(1, BASE, 0x2000, false)));
    assert_eq!(got.waves[0].wave.entry, Pc::absolute(BASE + ENTRY));
}

#[test]
fn a_whole_marker_counts_without_the_enable_word() {
    let got = decode(&bare(Gfx9, |t| one_wave(t.realtime(77).realtime_frequency(100_000).load(1, BASE, 0x2000, true))));
    assert_eq!(got.waves[0].lines(), [0]);
    assert_eq!(
        (all!(got, Realtime(it) => it.ticks), all!(got, RealtimeFrequency(it) => it)),
        (vec![77], vec![100_000_000])
    );
}

#[test]
fn another_drivers_words_are_not_markers() {
    // Every heading of a load, but interrupted, and then a tail alone.
    let words = [0x204, 0, 0x304, 0x7f12, 0xdead, 0x104, u32::MAX, 0x404, 0, 4, 6, 4, 10, 0x186a_0006];
    for generation in Generation::ALL {
        let got =
            decode(&bare(generation, |t| one_wave(words.into_iter().fold(t, |t, word| t.register(0xc342, word)))));
        assert_eq!(got.waves[0].wave.entry, Pc::absolute(BASE + ENTRY));
        assert_eq!((all!(got, Event(it) => it), all!(got, RealtimeFrequency(it) => it)), (vec![], vec![]));
    }
}

#[test]
fn occupancy_covers_every_cu_and_waves_older_than_the_trace() {
    let (far, old) = (Place { cu: 3, simd: 1, slot: 9 }, Place { cu: 4, simd: 2, slot: 1 });
    for generation in Generation::ALL {
        let got = decode(&trace(generation, |t| t.at(8).start(far).at(40).end(old).at(80).end(far)));
        let old_end = if generation == Gfx9 { 0 } else { 40 };
        let want =
            [(8, far, true, pc(0)), (0, old, true, Pc::NONE), (old_end, old, false, Pc::NONE), (80, far, false, pc(0))];
        assert_eq!(all!(got, Occupancy(it) => (it.time.0, it.place, it.is_start, it.entry)), want);
        assert!(got.waves.is_empty());
    }
}

#[test]
fn a_dispatch_has_its_registers() {
    for generation in Generation::ALL {
        let got = decode(&bare(generation, |t| {
            let writes =
                [(7, 64), (8, 2), (9, 1), (0xe, 0x40), (0xf, 0x7f), (0x12, 5 | 2 << 7), (0x13, 1 | 6 << 1 | 4 << 15)];
            writes.into_iter().fold(t, |t, (register, value)| t.compute_register(register, value)).dispatch(0x4200)
        }));
        let sgprs = if generation == Gfx9 { 48 } else { 128 };
        let (vgprs, lds) = if generation == Generation::Gfx1250 { (96, 4096) } else { (48, 2048) };
        assert_eq!(
            all!(got, Dispatch(it) => (it.workgroup, it.packet, it.vgprs, it.sgprs, it.user_sgprs, it.lds, it.flags.bits(), it.entry.address)),
            [([64, 2, 1], 0x7f_0000_0040, vgprs, sgprs, 6, lds, 8, 0x4200)]
        );
    }
}

#[test]
fn shader_data_and_clocks_are_delivered() {
    for generation in Generation::ALL {
        let got = decode(&trace(generation, |t| {
            t.at(40).shader_data(OTHER, 0xfeed_f00d).at(80).realtime(5 << 32).at(9000).realtime(6 << 32)
        }));
        assert_eq!(all!(got, ShaderData(it) => (it.time.0, it.place, it.value)), [(40, OTHER, 0xfeed_f00d)]);
        assert_eq!(all!(got, Realtime(it) => (it.time.0, it.ticks)), [(80, 5 << 32), (9000, 6 << 32)]);
    }
}

#[test]
fn gfx12_averages_two_clock_readings_of_one_moment() {
    for (generation, want) in [(Gfx11, &[100, 104][..]), (Gfx12, &[102])] {
        assert_eq!(
            all!(decode(&trace(generation, |t| t.at(80).realtime(100).realtime(104))), Realtime(it) => it.ticks),
            want
        );
    }
}

#[test]
fn streamed_counters_fall_to_zero_in_their_gaps() {
    use gfx9::counters::*;
    let reading = CU.put(2) | BANK.put(1) | VALUES[0].put(9) | VALUES[3].put(8191);
    let got = decode(&trace(Gfx9, |t| {
        [108, 172, 508]
            .into_iter()
            .fold(t.counter_interval(64), |t, time| t.at(time).gfx9(gfx9::Kind::Counters, reading))
    }));
    let (busy, none) = ([9, 0, 0, 8191], [0; 4]);
    assert_eq!(
        all!(got, Counters(it) => (it.time.0, it.values)),
        [(100, busy), (164, busy), (500, none), (500, busy), (564, none)]
    );
}

#[test]
fn the_other_simds_accesses_belong_to_no_wave() {
    let got = decode(&trace(Gfx12, |t| t.start(WAVE).at(50).operation(WAVE, 190)));
    assert_eq!(all!(got, OtherSimd(it) => (it.time.0, it.category, it.cycles)), [(50, Category::Vmem, 3)]);
    assert!(got.waves[0].instructions.is_empty());
}

#[test]
fn a_long_gfx12_start_has_a_workgroup_or_more_bytes() {
    let start = rdna::Format::of(Gfx12).start;
    let mut bytes = bare(Gfx12, |t| t.rdna(rdna::Kind::LongWaveStart, start.is_allocation.put(1)));
    bytes[13] = 0xff;
    bytes.extend(
        &bare(Gfx12, |t| t.rdna(rdna::Kind::LongWaveStart, start.place.slot.put(1) | start.workgroup.put(21)))[8..],
    );
    assert_eq!(
        all!(decode(&bytes), Occupancy(it) => (it.time.0, it.place.slot, it.workgroup)),
        [(0, 0, None), (0, 1, Some(21))]
    );
}

#[test]
fn damage_has_a_cause_and_a_position() {
    for generation in Generation::ALL {
        let losses = |trace: &[u8]| all!(decode(trace), Loss(it) => (it.cause, it.offset));
        assert_eq!(losses(&bare(generation, |t| t.lose_tokens())), [(Cause::Dropped, Some(8))]);
        assert_eq!(losses(&bare(generation, |t| t.register(1, 1).register(1, 1))[..19]), [(Cause::CutToken, Some(16))]);
        let impossible = match generation {
            Gfx9 => bare(Gfx9, |t| t.end(Place { slot: 10, ..WAVE })),
            _ => bare(generation, |t| t.rdna(rdna::Kind::Invalid, 0)),
        };
        assert_eq!(losses(&impossible), [(Cause::BadToken, Some(8))]);
    }
}

#[test]
fn a_cut_clock_token_makes_no_reading() {
    let trace = bare(Gfx11, |t| t.realtime(9 << 32).realtime((9 << 32) + 500));
    assert_eq!(all!(decode(&trace[..18]), Realtime(it) => it.ticks), [9 << 32]);
}
