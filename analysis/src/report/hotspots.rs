//! Cost by instruction, source line, function and category.

use super::code::{Code, Ran, Spot};
use crate::DispatchProfile;
use crate::code::FRAME_SEPARATOR;
use crate::totals::Cost;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use wavetap_core::sqtt::Category;

/// Which of an instruction's inlined frames its cost goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Frame {
    /// The code that was inlined.
    #[default]
    Innermost,
    /// The line of the kernel that called it.
    Outermost,
}

impl Frame {
    /// The one of these frames, which are innermost first.
    pub fn of<T>(self, mut frames: impl Iterator<Item = T>) -> Option<T> {
        if self == Self::Innermost { frames.next() } else { frames.last() }
    }
}

/// The cost of one instruction.
#[derive(Debug, Serialize)]
pub struct Hotspot {
    /// Its code object, or 0 if its address is absolute.
    pub code_object: u64,
    /// Its address.
    pub address: u64,
    /// Its text.
    pub text: String,
    /// Its source, as in [`Line::source`](crate::code::Line::source).
    pub source: String,
    /// Its cost.
    #[serde(flatten)]
    pub cost: Cost,
    /// The exposed cycles that are charged to it.
    pub exposed: i64,
}

/// The cost of the instructions of one source line, or of one function.
#[derive(Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct Group {
    pub name: String,
    /// How many instructions of the code it has that ran.
    pub instructions: u64,
    #[serde(flatten)]
    pub cost: Cost,
    pub exposed: i64,
}

/// The cost of one category of instructions. It needs no code.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct CategoryCost {
    pub category: &'static str,
    pub hits: u64,
    pub latency: i64,
    pub stall: i64,
    pub exposed: i64,
}

/// Each category, with its name.
pub const CATEGORIES: [(Category, &str); 14] = [
    (Category::None, "wave with no instruction"),
    (Category::Smem, "scalar memory"),
    (Category::Salu, "scalar ALU"),
    (Category::Vmem, "vector memory"),
    (Category::Flat, "flat memory"),
    (Category::Lds, "LDS"),
    (Category::Valu, "vector ALU"),
    (Category::Jump, "branch taken"),
    (Category::Next, "branch not taken"),
    (Category::Immediate, "wait or immediate"),
    (Category::Context, "trap or context switch"),
    (Category::Message, "message or barrier"),
    (Category::Bvh, "ray tracing"),
    (Category::Unfinished, "unfinished"),
];

pub(super) fn categories(profile: &DispatchProfile) -> Vec<CategoryCost> {
    let cost = |(category, name)| {
        let Cost { hits, latency, stall, .. } = profile.category(category);
        let exposed = profile.insights().map(|it| it.exposed.by_category[category as usize]).sum();
        (hits > 0 || exposed > 0).then_some(CategoryCost { category: name, hits, latency, stall, exposed })
    };
    let mut categories: Vec<_> = CATEGORIES.into_iter().filter_map(cost).collect();
    categories.sort_by_key(|it| Reverse((it.exposed, it.latency)));
    categories
}

impl Code<'_> {
    pub(super) fn hotspot(&self, &Ran { pc, cost, exposed, .. }: &Ran) -> Hotspot {
        let Spot { code_object, address, text, source } = self.spot(pc);
        Hotspot { code_object, address, text, source, cost, exposed }
    }

    /// Instructions with no source are left out.
    pub(super) fn lines(&self, frame: Frame) -> Vec<Group> {
        self.groups(|it| frame.of(self.line(it.pc)?.source.split(FRAME_SEPARATOR)).filter(|it| !it.is_empty()))
    }

    /// Without debug information, an instruction counts for the symbol that holds it.
    pub(super) fn functions(&self, frame: Frame) -> Vec<Group> {
        let mut groups = self.groups(|it| {
            let view = self.listings.view(&self.profile.dispatch.program, it.pc)?;
            frame.of(view.line()?.functions.iter()).map(|name| &**name).or_else(|| Some(&view.function()?.symbol))
        });
        groups
            .iter_mut()
            .for_each(|it| it.name = crate::code::demangled(&it.name).unwrap_or(std::mem::take(&mut it.name)));
        groups
    }

    fn groups<'a>(&self, name_of: impl Fn(&Ran) -> Option<&'a str>) -> Vec<Group> {
        let mut groups = FxHashMap::<_, Group>::default();
        for (name, ran) in self.ran.iter().filter_map(|it| Some((name_of(it)?, it))) {
            let group = groups.entry(name).or_insert_with(|| Group { name: name.into(), ..Group::default() });
            (group.instructions, group.exposed) = (group.instructions + 1, group.exposed + ran.exposed);
            group.cost += ran.cost;
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by(|a, b| (b.exposed, b.cost.latency, &a.name).cmp(&(a.exposed, a.cost.latency, &b.name)));
        groups
    }

    /// Why the source lines will not help, if they will not.
    pub(super) fn coarse_lines(&self, lines: &[Group], frame: Frame) -> Option<String> {
        const ENOUGH: u64 = 20;
        let all = self.ran.len() as u64;
        let Some(largest) = lines.iter().max_by_key(|it| it.instructions) else {
            return (all > 0).then(|| "the code has no source lines; compile with -g or -gline-tables-only".into());
        };
        (all >= ENOUGH && largest.instructions * 10 >= all * 8).then(|| {
            let other = if frame == Frame::Innermost { Frame::Outermost } else { Frame::Innermost };
            let remedy = match self.lines(other).iter().all(|it| it.instructions * 10 < all * 8) {
                true => format!("try --frame {}", format!("{other:?}").to_lowercase()),
                false => "go by instructions, or have the compiler keep each statement's line".into(),
            };
            let Group { name, instructions, .. } = largest;
            format!("the source lines are too coarse: {instructions} of {all} instructions are on {name}; {remedy}")
        })
    }
}
