//! The page, in a real browser.

use crate::*;
use serde_json::json;
use wavetap_core::Generation::{Gfx9, Gfx11};
use wavetap_core::sqtt::Category::Valu;
use wavetap_tests::browser::Browser;
use wavetap_tests::{Assembly, WAVE, trace};

const SELECTED: &str = "document.querySelector('.code .selected')?.textContent";
const SPAN: &str = "(views[0].timeline.until - views[0].timeline.from)";

fn open(folder: &Folder, command: &str) -> Browser {
    folder.run(&format!("{command} page.html")).fails(0, "");
    Browser::open(&folder.path("page.html"))
}

/// The page asked for nothing but itself, and nothing in it failed or spoke up.
fn assert_quiet(browser: &Browser) {
    let of = |method: &'static str| browser.events.iter().filter(move |it| it["method"] == method);
    let urls = of("Network.requestWillBeSent").map(|it| it["params"]["request"]["url"].as_str().unwrap());
    assert!(urls.filter(|it| !it.starts_with("data:")).map(|it| it.starts_with("file:")).eq([true]));
    assert_eq!(of("Runtime.exceptionThrown").chain(of("Page.javascriptDialogOpening")).next(), None);
}

#[test]
#[ignore = "needs chromium"]
fn selecting_in_one_view_selects_in_the_others_and_the_timeline_zooms_to_instructions() {
    let listed =
        demo::kernel().into_iter().map(|it| json!([it.text, 0, 0, format!("row_sums.s:{}", it.line), 1, it.address]));
    let code =
        json!({ "code": Vec::from_iter([json!(["; row_sums", 0, 0, "", 1, 0x1000])].into_iter().chain(listed)) });
    let folder =
        Folder::new().with(TRACE, demo::trace(4)).with("code.json", code.to_string()).with("row_sums.s", demo::SOURCE);
    let mut page = open(&folder, "export . --format html -o");
    page.until(&format!(
        "{SELECTED}.includes('vmcnt(1)') && document.querySelector('.code .related').textContent.includes('dword v4')"
    ));
    page.click(".code .row", "v_fmac_f32_e32 v3, v4");
    page.until("document.querySelector('.source .selected').textContent.includes('76060904')");
    page.click(".source .row", "s_cmp_lg_u32");
    page.until(&format!("{SELECTED}.includes('0x1038')"));
    page.click(".findings li", "wait for vector memory");
    page.press("j j");
    page.until(&format!("{SELECTED}.includes('vmcnt(0)')"));

    let all = page.value(SPAN).as_f64().unwrap();
    let lane = "{ const it = views[0].timeline, box = it.canvas.getBoundingClientRect(); [box.x + 104 + it.width / 2, box.y + it.lanesTop + 4] }";
    page.mouse("mouseWheel", lane, json!({ "deltaX": 0, "deltaY": -200 }));
    page.until(&format!("{SPAN} < {all} / 2"));
    page.press("0 k k e");
    page.until(&format!("{SPAN} < {all} / 8 && !views[0].timeline.frame"));
    page.press("k");
    page.click_at(lane);
    page.until(&format!("{SELECTED}.includes('s_waitcnt vmcnt')"));

    page.press("/ d s _ r e a d Enter Escape");
    page.until(&format!("{SELECTED}.includes('ds_read_b32') && document.body.innerText.includes('1 found')"));
    let background = "getComputedStyle(document.body).backgroundColor";
    let light = page.value(background);
    page.press("t");
    assert_ne!(page.value(background), light);
    assert_quiet(&page);
}

#[test]
#[ignore = "needs chromium"]
fn hostile_names_stay_text_and_a_cut_trace_says_where() {
    let name = "</script><img src=x onerror=alert(1)>";
    let trace = trace(Gfx9, |t| t.start(WAVE).issue(WAVE, Valu));
    let code = Assembly::new(&format!("v_mov_b32 {name}")).code_json(name, &format!("{name}.hip"));
    let folder = Folder::stored().with(TRACE, trace).with("code.json", code).with(OBJECT, "");
    let mut page = open(&folder, "export . --format html -o");
    page.until(&format!(
        "document.querySelector('h1').textContent.startsWith({name:?}) && document.images.length == 0"
    ));
    page.until(
        "['partial', 'cut off at byte', 'SQ_WAVES', 'decode'].every(it => document.body.innerText.includes(it))",
    );
    assert_quiet(&page);
}

#[test]
#[ignore = "needs chromium"]
fn a_trace_with_too_much_detail_is_cut_short_and_the_page_says_where() {
    let mut noise = 1u64;
    let trace = trace(Gfx11, |t| {
        (0..5_000_000)
            .fold(t.start(WAVE), |t, _| {
                noise = noise.wrapping_mul(6364136223846793005).wrapping_add(1);
                t.after((noise >> 50) as i64).stall(WAVE).after((noise >> 32 & 0x3fff) as i64).issue(WAVE, Valu)
            })
            .end(WAVE)
    });
    let folder = Folder::new().with(TRACE, trace);
    let mut page = open(&folder, "export . --format html -o");
    assert!(folder.path("page.html").metadata().unwrap().len() < 25_000_000);
    page.until("document.body.innerText.includes('left out of the timeline for engine 0 from cycle')");
    page.press("+ + + + + + + +");
    page.until("views[0].timeline.engine.unpacked.size > 0");
    assert_quiet(&page);
}

#[test]
#[ignore = "needs chromium"]
fn a_comparison_has_both_captures_and_a_line_selects_in_each() {
    let folder = diff::pair();
    let mut page = open(&folder, "diff old new --html");
    page.click("tr.link", "gemm.hip:7");
    page.until("[...document.querySelectorAll('.code .selected')].map(it => it.textContent.match(/0x\\w{4}/)).join() == '0x100c,0x1018'");
    assert_quiet(&page);
}

#[test]
fn report_open_hands_a_private_page_to_the_desktop() {
    let folder =
        Folder::capture().with("bin/xdg-open", "#!/bin/sh\necho \"$1\" >opened.part; /bin/mv opened.part opened\n");
    std::fs::set_permissions(folder.path("bin/xdg-open"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let [bin, temporary] = ["bin", ""].map(|it| folder.path(it).display().to_string());
    run(folder.0.path(), ["report", ".", "--open"], &[("PATH", &bin), ("TMPDIR", &temporary)]).fails(0, "opening");
    (0..6000)
        .take_while(|_| !folder.path("opened").exists())
        .for_each(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
    assert!(folder.read(folder.read("opened").trim()).starts_with("<!doctype html>"));
}
