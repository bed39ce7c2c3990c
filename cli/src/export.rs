//! `wavetap export`, and `report --open`.

use crate::arguments::{Export, Format};
use crate::failure::Failure;
use crate::{input, print, report, tell, text};
use std::io::Write;
use wavetap_analysis::Profile;
use wavetap_analysis::export::{self, Sources};

pub fn export(Export { input: source, format, output, sources }: &Export) -> Result<u8, Failure> {
    let capture = input::open(&source.path, &source.choice)?;
    let how: input::Decode = if matches!(format, Format::Csv | Format::Ui) { Profile::totals } else { Profile::new };
    let profile = input::profile(&capture, &source.choice, how)?;
    let written = match format {
        Format::Csv => export::csv::write(&profile, output),
        Format::Ui => export::ui::write(&profile, output, sources.allowed()),
        Format::Perfetto => export::perfetto::write(&profile, output),
        Format::Parquet => export::parquet::write(&profile, output),
        Format::Html => export::html::write(&profile, output, sources.allowed()),
    }?;
    let mut names = Vec::from_iter(written.files.iter().map(|(path, _)| text::visible(&path.display().to_string())));
    for (name, (_, verdict)) in names.iter().zip(&written.files) {
        verdict
            .problems
            .iter()
            .for_each(|it| tell(&format!("{name} is {}: {}", text::status(verdict.status), it.message)));
    }
    names.dedup();
    print(|out| names.iter().try_for_each(|name| writeln!(out, "{name}")))?;
    text::notes(capture.recorded.packets_not_inspected, &capture.recorded.errors)
        .iter()
        .chain(&written.notes)
        .for_each(|note| tell(note));
    if written.lacks_operands {
        tell(text::NO_OPERANDS);
    }
    let has_more = match format {
        Format::Csv | Format::Ui => false,
        Format::Perfetto => !profile.marks.is_empty(),
        Format::Parquet | Format::Html => !profile.marks.is_empty() || profile.counters.is_some(),
    };
    Ok(if has_more && profile.dispatches.is_empty() {
        0
    } else {
        report::status(written.files.iter().map(|(_, verdict)| verdict))
    })
}

/// Writes the page where only its user can read it, and has a browser open it.
pub fn show(profile: &Profile) -> Result<(), Failure> {
    let folder = tempfile::Builder::new()
        .prefix("wavetap-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir();
    let folder = folder.map_err(|error| format!("cannot make a folder for the page ({error}); set TMPDIR"))?;
    export::html::write(profile, &folder.path().join("report.html"), Sources::Included)?;
    let page = folder.keep().join("report.html");
    match open::that_detached(&page) {
        Ok(()) => tell(&format!("opening {}", page.display())),
        Err(_) => tell(&format!("no browser could be started; open {} in one", page.display())),
    }
    Ok(())
}
