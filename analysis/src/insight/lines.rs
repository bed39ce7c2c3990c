//! The instructions that ran in a trace, numbered once each, with their roles.

use crate::code::{Program, Role};
use rustc_hash::FxHashMap;
use wavetap_core::Generation;
use wavetap_core::sqtt::{Pc, Site, SiteId};

/// An instruction's number in [`Lines`]. 0 stands for every execution that has no address.
pub type LineId = u32;

/// The instructions that ran. The decoder may give one of them several sites, but it has one line.
pub struct Lines<'a> {
    program: &'a Program,
    pub(super) generation: Generation,
    /// For each site, twice its line, plus one unless it is plain. It is 0 until the site has run.
    by_site: Vec<u32>,
    by_pc: FxHashMap<Pc, LineId>,
    lines: Vec<Line>,
}

struct Line {
    pc: Pc,
    role: Role,
    /// For a backward branch, the first line from its target on that leaves a token.
    header: LineId,
}

impl<'a> Lines<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        let lines = vec![Line { pc: Pc::NONE, role: Role::Plain, header: 0 }];
        Self { program, generation: Generation::Gfx9, by_site: Vec::new(), by_pc: FxHashMap::default(), lines }
    }

    /// One more than the highest line.
    pub fn count(&self) -> usize {
        self.lines.len()
    }

    /// A line's address.
    pub fn pc(&self, line: LineId) -> Pc {
        self.lines[line as usize].pc
    }

    /// A line's role.
    #[inline]
    pub fn role(&self, line: LineId) -> &Role {
        &self.lines[line as usize].role
    }

    pub(super) fn header(&self, branch: LineId) -> LineId {
        self.lines[branch as usize].header
    }

    pub(super) fn notable(&self) -> impl Iterator<Item = (Pc, Role)> {
        self.lines.iter().map(|it| (it.pc, it.role)).filter(|it| it.1 != Role::Plain)
    }

    /// A site's line, and whether it is more than plain.
    #[inline(always)]
    pub(super) fn find(&mut self, site: SiteId, sites: &[Site]) -> (LineId, bool) {
        let found = match self.by_site.get(site.index()) {
            Some(&found @ 1..) => found,
            _ if site == SiteId::NONE => 0,
            _ => self.learn(site, sites),
        };
        (found >> 1, found & 1 != 0)
    }

    #[cold]
    fn learn(&mut self, site: SiteId, sites: &[Site]) -> u32 {
        let pc = sites[site.index()].pc;
        let line = self.line(pc);
        if let Role::BackwardBranch(address) = *self.role(line) {
            self.lines[line as usize].header =
                self.line(self.program.first_traced(self.generation, Pc { address, ..pc }));
        }
        self.by_site.resize(sites.len().max(self.by_site.len()), 0);
        self.by_site[site.index()] = line << 1 | u32::from(*self.role(line) != Role::Plain);
        self.by_site[site.index()]
    }

    fn line(&mut self, pc: Pc) -> LineId {
        *self.by_pc.entry(pc).or_insert_with(|| {
            self.lines.push(Line { pc, role: self.program.role(self.generation, pc), header: 0 });
            self.lines.len() as LineId - 1
        })
    }
}
