//! `wavetap report`, `demo` and `diff`.

use crate::arguments::{Choice, Comparison, Display, FrameName};
use crate::failure::{Failure, NO_INSTRUCTIONS, OVER_THRESHOLD};
use crate::{input, print, tell, text};
use std::io::{self, Write};
use std::path::Path;
use wavetap_analysis::diff::{Diff, Side};
use wavetap_analysis::report::Frame;
use wavetap_analysis::verdict::{Status, Verdict};
use wavetap_analysis::{Capture, Profile, Report, export};

impl From<FrameName> for Frame {
    fn from(name: FrameName) -> Self {
        match name {
            FrameName::Innermost => Self::Innermost,
            FrameName::Outermost => Self::Outermost,
        }
    }
}

fn json(value: &impl serde::Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from).and_then(|()| writeln!(out))
}

pub fn report(capture: &Capture, choice: &Choice, display: &Display) -> Result<u8, Failure> {
    let profile = input::profile(capture, choice, Profile::new)?;
    let top = match profile.dispatches.len() {
        _ if display.json => display.top,
        1 => Some(display.rows()),
        _ => Some(0),
    };
    let report = Report::by_frame(&profile, top, display.frame.into());
    print(|out| if display.json { json(&report, out) } else { text::write(&report, display, out) })?;
    if display.open {
        crate::export::show(&profile)?;
    }
    if report.dispatches.is_empty() && report.counters.is_none() && !report.marks.is_empty() {
        return Ok(0);
    }
    Ok(status(report.dispatches.iter().map(|it| &it.verdict).chain(report.counters.iter().map(|it| &it.verdict))))
}

pub fn status<'a>(mut verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> u8 {
    if verdicts.clone().any(|verdict| verdict.status != Status::Empty) {
        return 0;
    }
    let cause = verdicts
        .find_map(|verdict| verdict.problems.first())
        .map_or("no dispatch was traced", |problem| &problem.message);
    tell(&format!("the capture holds no instructions: {cause}"));
    NO_INSTRUCTIONS
}

pub fn diff(it: &Comparison) -> Result<u8, Failure> {
    let is_report = |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    let open = |path: &Path| (!is_report(path)).then(|| input::open(path, &it.choice)).transpose();
    let captures = [open(&it.before)?, open(&it.after)?];
    let [before, after] = captures
        .each_ref()
        .map(|capture| capture.as_ref().map(|capture| input::profile(capture, &it.choice, Profile::new)));
    let (before, after) = (before.transpose()?, after.transpose()?);
    let side = |path: &Path, profile: &Option<Profile>| match profile {
        Some(profile) => Side::new(&Report::by_frame(profile, Some(0), it.frame.into())),
        None => Side::read(path),
    };
    let diff = Diff::new(&side(&it.before, &before)?, &side(&it.after, &after)?)?;
    print(|out| if it.json { json(&diff, out) } else { text::diff::write(&diff, it.top, out) })?;
    if let Some(path) = &it.html {
        let profiles = Vec::from_iter(
            [("Before", &before), ("After", &after)].into_iter().filter_map(|it| Some((it.0, it.1.as_ref()?))),
        );
        export::html::write_diff(&diff, &profiles, path, it.sources.allowed())?;
    }
    let over =
        Vec::from_iter(diff.kernels.iter().filter(|kernel| it.fail_above.is_some_and(|limit| kernel.percent > limit)));
    over.iter().for_each(|it| {
        tell(&format!("{} takes {:.1}% more cycles per wave, which is over the threshold", it.kernel, it.percent))
    });
    Ok(if over.is_empty() { 0 } else { OVER_THRESHOLD })
}
