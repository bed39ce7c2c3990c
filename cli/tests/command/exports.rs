//! What holds for every format, and the `ui` folders.

use crate::*;
use serde_json::json;
use std::collections::BTreeMap;
use wavetap_core::Generation::{Gfx9, Gfx12};
use wavetap_core::sqtt::Category::Valu;
use wavetap_tests::{Assembly, WAVE, trace};

const FORMATS: [&str; 5] = ["csv", "ui", "perfetto", "parquet", "html"];

/// Every file under a path, hidden ones too.
fn tree(path: &Path) -> BTreeMap<String, Vec<u8>> {
    let Ok(entries) = path.read_dir() else {
        return BTreeMap::from_iter(std::fs::read(path).map(|it| (String::new(), it)));
    };
    let below = |entry: std::fs::DirEntry| {
        tree(&entry.path()).into_iter().map(move |it| (format!("/{}{}", entry.file_name().display(), it.0), it.1))
    };
    entries.flatten().flat_map(below).collect()
}

fn parsed(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(&format!("{UI}/{name}"))).unwrap()
}

#[test]
fn every_format_has_the_same_bytes_on_any_number_of_threads_and_when_written_again() {
    let folder = (1..6).fold(Folder::stored(), |it, n| {
        it.with(&format!("42_7_shader_engine_{n}_{}.att", 3 + n % 2), demo::trace(9 * n))
    });
    for format in FORMATS {
        let out = Folder::new();
        let [one, many] = ["1", "5"].map(|threads| {
            let variables = [("RAYON_NUM_THREADS", threads), ("WAVETAP_DISASSEMBLER", "")];
            run(
                out.0.path(),
                ["export", folder.0.path().to_str().unwrap(), "--format", format, "-o", "out"],
                &variables,
            )
            .fails(0, "");
            tree(out.0.path())
        });
        assert!(
            one == many && !one.is_empty() && one.keys().all(|it| !it.contains("/.")),
            "{format}: {:?}",
            one.keys()
        );
    }
}

/// A limit on the size of files stands in for a full disk, and for a kill where its signal is not ignored.
#[test]
fn a_failed_or_killed_export_leaves_nothing_that_looks_whole_and_harms_no_older_one() {
    for (format, signal) in FORMATS.into_iter().flat_map(|format| [(format, "trap '' XFSZ"), (format, ":")]) {
        let (folder, script) = (
            Folder::capture(),
            format!("{signal}; ulimit -f 1; WAVETAP_DISASSEMBLER= $0 export . --format {format} -o out/it"),
        );
        let fail = || {
            let output = Command::new("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_wavetap")])
                .current_dir(folder.0.path())
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(
                !output.status.success()
                    && (signal == ":" || said.contains("cannot write out/it") && said.contains("too large")),
                "{said}"
            );
            let is_shown = |name: &str| !(name.ends_with(".verdict.json") || signal == ":" && name.contains("/."));
            BTreeMap::from_iter(tree(&folder.path("out")).into_iter().filter(|it| is_shown(&it.0)))
        };
        assert!(fail().is_empty(), "{format}");
        folder.run(&format!("export . --format {format} -o out/it")).fails(0, "");
        let whole = tree(&folder.path("out"));
        assert!(fail().iter().all(|(name, bytes)| whole.get(name) == Some(bytes)) && !fail().is_empty(), "{format}");
    }
}

#[test]
fn captures_share_a_tree_of_tables_and_a_selection_replaces_only_its_own_files() {
    let folder = Folder::capture().with("42_7_shader_engine_0_4.att", demo::trace(2));
    let files = |arguments: &str| {
        folder.run(&format!("export {arguments} --format parquet -o .fleet")).fails(0, "");
        tree(&folder.path(".fleet")).into_keys().filter(|it| it.starts_with("/dispatches/")).count()
    };
    let other = Folder::capture();
    assert_eq!([". --dispatch 3", ".", ". --dispatch 4", other.0.path().to_str().unwrap()].map(files), [1, 2, 2, 3]);
}

#[test]
fn a_ui_folder_has_waves_that_point_into_its_listing_and_their_waits_links() {
    let folder = Folder::capture();
    assert_eq!(folder.run("export . --format ui -o .").stdout, format!("./{UI}\n"));
    let (names, code) = (parsed(&folder, "filenames.json"), parsed(&folder, "code.json")["code"].take());
    let entry = &names["wave_filenames"]["0"]["3"]["0"]["0"];
    let wave = parsed(&folder, entry[0].as_str().unwrap())["wave"].take();
    assert_eq!([&entry[1], &entry[2], &names["gfxv"]], [&wave["begin"], &wave["end"], &json!("vega")]);
    let text = |row: &Value| code[row.as_u64().unwrap() as usize][0].as_str().unwrap();
    let ran = Vec::from_iter(wave["instructions"].as_array().unwrap().iter().map(|it| text(&it[4])));
    assert_eq!(
        (ran.len() as u64, ran[0], ran[332], text(&json!(0))),
        (PATH_LENGTH, "s_load_dwordx4", "s_endpgm", "; _Z8row_sumsPfS_")
    );
    assert_eq!(wave["waitcnt"], json!([[6, [[1, 0]]], [12, [[7, 0]]], [14, [[8, 0]]], [20, [[17, 0], [19, 0]]]]));
    let occupancy = parsed(&folder, "occupancy.json");
    assert_eq!(occupancy["dispatches"], json!({ "0": "0 / 0x0", "1": "row_sums(float*, float*)" }));
    assert!(
        occupancy["0"].as_array().unwrap().len() == 8
            && occupancy["0"][0][5] == 1
            && occupancy["events"]["0"][1]["kind"] == "dispatch"
    );
}

#[test]
fn a_ui_folder_has_the_clock_shader_data_and_the_other_simd() {
    let trace = trace(Gfx12, |t| {
        t.realtime_frequency(100_000).at(10).realtime(5).start(WAVE).at(20).shader_data(WAVE, 77).operation(WAVE, 190)
    });
    let folder = Folder::new().with(TRACE, trace);
    folder.run("export . --format ui -o .");
    let names = parsed(&folder, "filenames.json");
    assert_eq!(
        [&names["shaderdata_filenames"]["0"], &names["other_simd_filenames"]["0"]],
        [&json!([["shaderdata_0_0.json", 20, 20]]), &json!([["other_simd_se0_0.json", 20, 23]])]
    );
    assert_eq!(parsed(&folder, "shaderdata_0_0.json")["records"], json!([[20, 77, 0, 0, 2, 0]]));
    assert_eq!(parsed(&folder, "other_simd_se0_0.json")["instructions"], json!([[20, 3, 3]]));
    assert_eq!(parsed(&folder, "realtime.json")["SE0"], json!([[10, 5]]));
}

#[test]
fn source_files_are_copied_unless_that_is_forbidden_but_no_other_file_is() {
    let trace = trace(Gfx9, |t| t.start(WAVE).issue(WAVE, Valu).end(WAVE));
    let code = Assembly::new("v_mov_b32").code_json("k", "src/k.hip:1 -> secret:1 -> link.h");
    let folder =
        Folder::new().with(TRACE, trace).with("code.json", code).with("src/k.hip", "kernel").with("secret", "key");
    std::os::unix::fs::symlink("secret", folder.path("link.h")).unwrap();
    folder.run("export . --format ui -o .");
    assert_eq!(parsed(&folder, "snapshots.json"), json!({ "src": { "k.hip": "source_0_k.hip" } }));
    // The copy now stands in for the file.
    std::fs::remove_file(folder.path("src/k.hip")).unwrap();
    folder.run("export . --format ui -o .");
    assert_eq!(folder.read(&format!("{UI}/source_0_k.hip")), "kernel");
    folder.run("export . --format ui -o . --no-source");
    assert!(tree(&folder.path(UI)).keys().all(|it| !it.contains("source_") && !it.contains("snapshots")));
}
