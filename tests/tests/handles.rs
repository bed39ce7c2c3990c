//! The decoder's handles: loaded code, callbacks, and traces in chunks.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use wavetap_analysis::demo;
use wavetap_capi::decoder::Handle;
use wavetap_capi::decoder::abi::Status;
use wavetap_core::Generation::{Gfx9, Gfx11, Gfx12, Gfx1250};
use wavetap_core::sqtt::Category::Valu;
use wavetap_core::sqtt::Header;
use wavetap_tests::c_client::{Dump, PARSE, dump, dump_handle, parse_by_handle, run, scan};
use wavetap_tests::random::{Size, sample};
use wavetap_tests::{Assembly, WAVE, Writer, captures, elf, traces_in};

fn demo_object() -> Vec<u8> {
    elf::code_object("gfx942", "k", &demo::code())
}

fn attributed(dump: &Dump) -> usize {
    dump.waves.iter().flat_map(|wave| &wave.1).filter(|it| it.pc.code_object != 0).count()
}

#[test]
fn loaded_code_is_followed_until_it_is_unloaded_and_handles_share_nothing() {
    let (handle, other, trace) = (Handle::create(), Handle::create(), demo::trace(2));
    handle.load(1, 0, &demo_object(), drop).unwrap();
    std::thread::scope(|scope| {
        for (handle, expected) in [(handle, true), (other, false), (handle, true)] {
            let trace = &trace;
            scope.spawn(move || {
                (0..50).for_each(|_| assert_eq!(attributed(&dump_handle(handle, trace)) == 666, expected))
            });
        }
    });
    assert_eq!([handle.unload(1), handle.unload(1)], [Ok(()), Err(Status::ERROR)]);
    assert_eq!(dump_handle(handle, &trace), dump_handle(other, &trace));
    assert_eq!(handle.load(2, 0, b"no ELF", |why| assert!(why.contains("not an ELF"))), Err(Status::ERROR));
    assert_eq!([handle.destroy(), handle.destroy()], [Ok(()), Err(Status::INVALID_ARGUMENT)]);
    assert_eq!(dump_handle(handle, &trace).status, Status::INVALID_ARGUMENT);
}

/// Row 11 of the field failures.
#[test]
fn a_trace_with_no_markers_finds_its_code_by_the_load_address() {
    let (handle, mut writer) = (Handle::create(), Writer::new(Header::new(Gfx9), Vec::new()));
    writer.dispatch(0x5000_1000).start(WAVE).at(8).issue(WAVE, Valu).at(16).issue(WAVE, Valu).at(24).end(WAVE);
    let (trace, moves) = (writer.finish(), [0x7e00_0280u32, 0x7e00_0280, 0xbf81_0000].map(u32::to_le_bytes).concat());
    handle.load(9, 0x5000_0000, &elf::code_object("gfx942", "k", &moves), drop).unwrap();
    let found = dump_handle(handle, &trace);
    assert_eq!(Vec::from_iter(found.waves[0].1.iter().map(|it| it.pc.address)), [0x5000_1000, 0x5000_1004]);
}

#[test]
fn with_callbacks_a_handle_gives_what_parse_data_gives_and_stops_at_a_failure() {
    let sample = sample(Gfx12, Size { lines: 50, waves: 4, length: 200 }, 1);
    let traces = [&sample.trace[..]; 2];
    assert_eq!(dump(parse_by_handle, &traces, &sample.code), dump(PARSE, &traces, &sample.code));
    assert_eq!(run(parse_by_handle, &traces, &sample.code, &mut |_| Status(77)), Status(77));
}

#[test]
fn chunks_are_scanned_in_any_order_and_a_cut_stands_alone() {
    for generation in [Gfx9, Gfx12, Gfx1250] {
        let mut writer = Writer::new(Header::new(generation), Vec::new());
        writer.enable_markers().load(1, 0x5000_0000, 0x2000, true).load(2, 0x6000_0000, 0x2000, true).unload(2);
        writer
            .compute_register(7, 64)
            .dispatch(0x6000_1000)
            .dispatch(0x5000_1000)
            .start(WAVE)
            .issue(WAVE, Valu)
            .end(WAVE);
        // The first chunk ends between a marker's heading and its value.
        let (trace, handle) = (writer.finish(), Handle::create());
        let (first, second) = trace.split_at(8 + 4 * 8);
        let found = std::thread::scope(|scope| {
            let later = scope.spawn(|| scan(handle, 1, second));
            assert_eq!(scan(handle, 0, first), Ok(vec![]));
            later.join().unwrap().unwrap()
        });
        let seen =
            Vec::from_iter(found.iter().map(|it| (it.entry.code_object, it.entry.address, it.workgroup[0], it.time)));
        assert_eq!(seen, [(0, 0x6000_1000, 64, 0), (1, 0x1000, 64, 0)]);

        let chunks = handle.chunks().unwrap();
        let (before, part) = chunks.cut(1, second, found[1].offset as usize..second.len()).unwrap();
        let code = Assembly::new("v_mov_b32; s_endpgm");
        let [cut, whole] = [&[&before, part].concat(), &trace].map(|it| dump(PARSE, &[it], &code));
        assert!(attributed(&cut) == 1 && cut.waves == whole.waves);
        assert_eq!(cut.records.iter().filter(|it| it.starts_with("Dispatch") && it.contains("[64, 0, 0]")).count(), 1);
        assert_eq!(
            [(7, 0..9), (1, 0..second.len() + 1)].map(|(at, part)| chunks.cut(at, second, part).err()),
            [Some(Status::INVALID_ARGUMENT); 2]
        );
    }
    let refused = [Header::new(Gfx11).word(), 77].map(|word| scan(Handle::create(), 0, &word.to_le_bytes()).err());
    assert_eq!(refused, [Some(Status::NOT_IMPLEMENTED), Some(Status::INVALID_SHADER_DATA)]);
}

#[test]
#[ignore = "needs the real captures with their code objects, in WAVETAP_CAPTURES"]
fn with_code_objects_a_handle_gives_the_records_that_their_text_gives() {
    let mut compared = 0;
    for capture in captures() {
        let (handle, files) = (Handle::create(), capture.read_dir().unwrap().map(|it| it.unwrap().path()));
        let id = |path: &std::path::Path| {
            path.to_str()?.strip_suffix(".out")?.rsplit_once("_code_object_id_")?.1.parse().ok()
        };
        let load = |path: std::path::PathBuf| {
            id(&path).map(|id| handle.load(id, 0, &std::fs::read(path).unwrap(), drop).unwrap())
        };
        if files.filter_map(load).count() > 0 {
            let (code, mut totals) = (Assembly::of_capture(&capture), BTreeMap::<_, [i64; 3]>::new());
            for trace in traces_in(&capture).into_iter().map(|path| std::fs::read(path).unwrap()) {
                let found = dump_handle(handle, &trace);
                assert!(found == dump(PARSE, &[&trace], &code), "{capture:?}");
                for it in found.waves.iter().flat_map(|wave| &wave.1).filter(|it| it.pc.address != 0) {
                    let [hits, latency, stall] = totals.entry((it.pc.code_object, it.pc.address)).or_default();
                    (*hits, *latency, *stall) =
                        (*hits + 1, *latency + i64::from(it.duration), *stall + i64::from(it.category_and_stall >> 8));
                }
            }
            for row in std::fs::read_to_string(capture.join("stats.tsv")).unwrap().lines() {
                let cells = Vec::from_iter(row.split('\t'));
                let left =
                    totals.entry((cells[1].parse().unwrap(), u64::from_str_radix(cells[2], 16).unwrap())).or_default();
                left.iter_mut().zip(&cells[3..]).for_each(|(left, cell)| *left -= cell.parse::<i64>().unwrap());
            }
            assert!(totals.values().all(|left| *left == [0; 3]), "{capture:?}");
            compared += 1;
        }
    }
    assert!(compared > 0);
}
