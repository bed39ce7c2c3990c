//! Opens and decodes what the arguments name.

use crate::arguments::Choice;
use crate::failure::Failure;
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::BTreeSet;
use std::path::Path;
use wavetap_analysis::code::Given;
use wavetap_analysis::{Capture, Error, Profile};

/// Captures below this size decode before a progress bar could be read.
const LONG_WORK: u64 = 16 << 20;
/// The most names that a message lists.
const LISTED: usize = 20;

/// [`Profile::new`] or [`Profile::totals`].
pub type Decode<'a> = fn(&'a Capture, &(dyn Fn(u64) + Sync)) -> Result<Profile<'a>, Error>;

fn nothing_matches<T: ToString>(what: &str, all: BTreeSet<T>) -> Failure {
    let names = Vec::from_iter(all.iter().take(LISTED).map(T::to_string)).join(", ");
    format!(
        "no traced dispatch has that {what}; there are {names}{}",
        if all.len() > LISTED { " and more" } else { "" }
    )
    .into()
}

pub fn open(path: &Path, choice: &Choice) -> Result<Capture, Failure> {
    let given = choice.code.iter().map(|(path, address)| Given::open(path.clone(), *address, choice.target));
    let mut capture = Capture::open(path, &given.collect::<Result<Vec<_>, _>>()?)?;
    if let Some(id) = choice.dispatch {
        if capture.dispatches.iter().all(|it| it.id != id) {
            return Err(nothing_matches("id", capture.dispatches.iter().map(|it| it.id).collect()));
        }
        capture.choose(|it| it.id == id);
    }
    Ok(capture)
}

/// Decodes under a progress bar, if there is a terminal and the work is long.
pub fn decode<'a>(capture: &'a Capture, decode: Decode<'a>) -> Result<Profile<'a>, Error> {
    let size = capture.size();
    let bar = if size >= LONG_WORK { ProgressBar::new(size) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template("decoding {wide_bar} {bytes}/{total_bytes}").unwrap_or(bar.style()));
    let result = decode(capture, &|bytes| bar.inc(bytes));
    bar.finish_and_clear();
    result
}

/// The same, with only the chosen kernels.
pub fn profile<'a>(capture: &'a Capture, choice: &Choice, how: Decode<'a>) -> Result<Profile<'a>, Failure> {
    let (mut profile, mut names) = (decode(capture, how)?, BTreeSet::new());
    if let Some(pattern) = &choice.kernel {
        profile.dispatches.retain(|it| {
            let name = it.kernel_and_target().0;
            pattern.is_match(&name) || (names.insert(name), false).1
        });
        let counted = profile.counters.iter_mut().map(|it| {
            it.kernels.retain(|it| pattern.is_match(&it.kernel) || (names.insert(it.kernel.clone()), false).1);
            it.kernels.len()
        });
        if counted.sum::<usize>() == 0 && profile.dispatches.is_empty() {
            return Err(nothing_matches("kernel", names));
        }
    }
    Ok(profile)
}
