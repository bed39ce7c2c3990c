//! The facts in rocprofv3's file names.

use std::path::Path;

/// What a trace's name says. Without rocprofv3's pattern, everything is zero or empty.
#[derive(Debug, Default, PartialEq)]
pub(super) struct TraceName {
    pub prefix: String,
    pub agent: u64,
    pub engine: u64,
    pub dispatch: u64,
}

/// The digits at the start of `text`. What follows them is left by whoever copied the file, as in `3 (1)`.
fn leading_number(text: &str) -> Option<u64> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

fn trailing_number(text: &str) -> Option<u64> {
    text.rsplit(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// Reads `<prefix>_<agent>_shader_engine_<engine>_<dispatch>.att`.
pub(super) fn trace(path: &Path) -> TraceName {
    let stem = stem(path);
    let parse = || {
        let (before, after) = stem.rsplit_once("_shader_engine_")?;
        let (prefix, agent) = before.rsplit_once('_').unwrap_or(("", before));
        let (engine, dispatch) = after.split_once('_')?;
        let (prefix, agent) = agent.parse().map_or((before, 0), |agent| (prefix, agent));
        Some(TraceName {
            prefix: prefix.into(),
            agent,
            engine: engine.parse().ok()?,
            dispatch: leading_number(dispatch)?,
        })
    };
    parse().unwrap_or_default()
}

/// Reads `<prefix>_<gfx>_code_object_id_<id>.out`, or else a name that merely ends in the id and so has no prefix.
pub(super) fn code_object(path: &Path) -> Option<(Option<String>, u64)> {
    let stem = stem(path);
    match stem.rsplit_once("_code_object_id_") {
        _ if !has_extension(path, "out") && !has_extension(path, "hsaco") => None,
        Some((before, id)) => Some((before.rsplit_once('_').map(|(prefix, _)| prefix.into()), leading_number(id)?)),
        None => Some((None, trailing_number(&stem)?)),
    }
}

/// Reads the agent and the dispatch from `ui_output_agent_<agent>_dispatch_<dispatch>`.
pub(super) fn ui_folder(folder: &Path) -> Option<(u64, u64)> {
    let name = folder.file_name()?.to_str()?;
    let (agent, dispatch) = name.strip_prefix("ui_output_agent_")?.split_once("_dispatch_")?;
    Some((agent.parse().ok()?, leading_number(dispatch)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_may_hold_underscores_and_a_copy_keeps_its_numbers() {
        let want = TraceName { prefix: "my_run".into(), agent: 48116, engine: 3, dispatch: 20 };
        assert_eq!(trace("a/my_run_48116_shader_engine_3_20.att".as_ref()), want);
        assert_eq!(trace("my_run_48116_shader_engine_3_20 (1).ATT".as_ref()), want);
        assert_eq!(trace("se3.att".as_ref()), TraceName::default());
    }

    #[test]
    fn a_code_object_needs_an_id() {
        assert_eq!(code_object("my_run_gfx942_code_object_id_7.out".as_ref()), Some((Some("my_run".into()), 7)));
        assert_eq!(code_object("kernels_12.hsaco".as_ref()), Some((None, 12)));
        assert_eq!(code_object("kernel.out".as_ref()), None);
        assert_eq!(code_object("notes_12.txt".as_ref()), None);
    }
}
