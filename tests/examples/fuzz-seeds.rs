//! Writes starting inputs for the fuzz targets into `fuzz/corpus/`.

use wavetap_analysis::demo;
use wavetap_core::Generation;
use wavetap_tests::random::{Size, sample};
use wavetap_tests::{Assembly, elf};

fn main() -> std::io::Result<()> {
    let write = |target: &str, name: &str, bytes: &[u8]| {
        let folder = format!("{}/../fuzz/corpus/{target}", env!("CARGO_MANIFEST_DIR"));
        std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(format!("{folder}/{name}"), bytes))
    };
    for (generation, seed) in
        Generation::ALL.into_iter().flat_map(|generation| (0..4).map(move |seed| (generation, seed)))
    {
        let trace =
            sample(generation, Size { lines: 16, waves: 1 + seed, length: 200 / (1 + seed) }, seed as u64).trace;
        let name = format!("{generation}-{seed}");
        ["c_api", "capture"].iter().try_for_each(|target| write(target, &name, &trace))?;
        write(&generation.to_string(), &name, &trace[8..])?;
        write("stitch", &name, &[generation as u8, 16, seed as u8, 0, 4, 5, 6, 7, 8, 10, 11, 13])?;
    }
    write("intercept", "steps", &Vec::from_iter(1..=255))?;
    demo::kernel().iter().try_for_each(|it| write("isa", &it.line.to_string(), &it.bytes))?;
    write("isa", "text", b"s_cbranch_scc1 0xfffe // 0")?;
    write("capture", "object", &elf::code_object("gfx942", "_Z1kv", &demo::code()))?;
    write(
        "capture",
        "listing",
        Assembly::new("s_load_dword; s_branch 0; v_mov_b32").code_json("_Z1kv", "k.hip").as_bytes(),
    )?;
    let derived = "reduce(S, sum, [DIMENSION_XCC])\naccumulate(S, HIGH_RES)\nselect(X, [DIMENSION_SHADER_ENGINE=[0]]) / (C - 1.5)";
    write("expression", "derived", derived.as_bytes())?;
    write("expression", "ranges", b"[1, 3-5], 10-")?;
    let stored = [
        include_str!("../../cli/tests/stored/version-1/wavetap.json"),
        r#"{"started":1} {"kernel":{"id":3,"code_object":1,"name":"k"}} {"finished":3} {"error":"e"}"#,
        include_str!("../../cli/tests/stored/version-1/42_counter_collection.csv"),
        "A: &a {architectures: {gfx942: {block: SQ, event: 4}}}\nB: *a",
        include_str!("../../cli/tests/stored/version-1/42_regions.jsonl"),
        include_str!("../../cli/tests/stored/report-1.json"),
    ];
    stored
        .iter()
        .zip(0..)
        .try_for_each(|(text, at)| write("recorded", &at.to_string(), &[&[at], text.as_bytes()].concat()))?;
    write("capture", "trace-name", b"2_3_shader_engine_4_5.att")?;
    write("capture", "object-name", b"1_gfx942_code_object_id_1.out")
}
