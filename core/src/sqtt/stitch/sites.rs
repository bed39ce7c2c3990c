//! The instructions that waves have reached, each classified once and linked to its successors.

use super::Code;
use crate::Generation;
use crate::isa::Class;
use crate::sqtt::{Category, Pc, SiteId};
use crate::storage::{Full, List, Storage, Supply};

/// An instruction of the code. Two sites can have one address, if silent instructions lead up to it.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// Its address.
    pub pc: Pc,
    /// Where a wave enters it: `pc`, or the first of the silent instructions before it.
    entry: u64,
    /// The next site in its hash chain.
    chain: SiteId,
}

/// What is known of a site.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Knowledge {
    /// A wave may go there, but none has yet.
    Unread,
    /// There is no code there.
    Missing,
    Read,
    /// It is a barrier wait that has been seen to leave no token.
    Hidden,
}

/// The part of a site that every instruction visits.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Step {
    /// The next site, and the site after a taken branch.
    pub links: [SiteId; 2],
    /// The categories that match it with no more ado, one bit each.
    pub accepts: u16,
    pub class: Class,
    pub knowledge: Knowledge,
    pub landmark: bool,
    /// How many silent instructions lead up to it.
    pub silent: u16,
}

impl Step {
    const UNREAD: Self = Self {
        links: [SiteId::NONE; 2],
        accepts: 0,
        class: Class::Unknown,
        knowledge: Knowledge::Unread,
        landmark: false,
        silent: 0,
    };

    #[inline(always)]
    pub fn accepts(&self, category: Category) -> bool {
        u32::from(self.accepts).wrapping_shr(category as u32) & 1 != 0
    }

    /// The site that follows an execution with this category.
    #[inline(always)]
    pub fn after(&self, category: Category) -> SiteId {
        self.links[usize::from(category == Category::Jump)]
    }

    /// Makes it an ordinary instruction of this class.
    pub fn classify(&mut self, class: Class) {
        const fn set(category: Category) -> u16 {
            1u16.wrapping_shl(category as u32)
        }
        self.class = class;
        self.accepts = match class {
            Class::Smem => set(Category::Smem),
            Class::Salu => set(Category::Salu),
            Class::Vmem => set(Category::Vmem) | set(Category::Flat),
            Class::Flat => set(Category::Flat),
            Class::Lds => set(Category::Lds),
            Class::Valu => set(Category::Valu),
            Class::Bvh => set(Category::Bvh),
            Class::Branch => set(Category::Jump) | set(Category::Next),
            Class::Immediate => set(Category::Immediate) | set(Category::Message),
            _ => 0,
        };
    }
}

/// The longest run of silent instructions. Anything longer is not a program.
const MAX_SILENT: u16 = 1024;

/// The table of sites.
pub struct Sites<S: Storage> {
    generation: Generation,
    pub(super) steps: S::Sites<Step>,
    sites: S::Sites<Site>,
    /// The heads of the hash chains. Their number is a power of two.
    buckets: S::Sites<SiteId>,
}

impl<S: Storage> Default for Sites<S> {
    fn default() -> Self {
        Self {
            generation: Generation::Gfx9,
            steps: Default::default(),
            sites: Default::default(),
            buckets: Default::default(),
        }
    }
}

impl<S: Storage> Sites<S> {
    pub(crate) fn supplied(supply: &mut impl Supply<S>) -> Self {
        Self { generation: Generation::Gfx9, steps: supply.sites(), sites: supply.sites(), buckets: supply.sites() }
    }

    /// What each [`SiteId`] stands for.
    pub fn as_slice(&self) -> &[Site] {
        &self.sites
    }

    /// Forgets the code, and keeps the memory.
    pub fn clear(&mut self) {
        self.steps.truncate(0);
        self.sites.truncate(0);
        self.buckets.truncate(0);
    }

    pub(super) fn set_generation(&mut self, generation: Generation) {
        if core::mem::replace(&mut self.generation, generation) != generation {
            self.clear();
        }
    }

    pub(super) fn pc(&self, id: SiteId) -> Pc {
        self.sites.get(id.index()).map_or(Pc::NONE, |site| site.pc)
    }

    /// The site that a wave enters at `pc`. It is [`SiteId::NONE`] if the storage is full.
    pub(super) fn enter(&mut self, pc: Pc) -> SiteId {
        let mut id = self.bucket(pc.code_object, pc.address).map_or(SiteId::NONE, |head| *head);
        while let Some(site) = self.sites.get(id.index()) {
            if site.entry == pc.address && site.pc.code_object == pc.code_object {
                return id;
            }
            id = site.chain;
        }
        self.add(pc).unwrap_or(SiteId::NONE)
    }

    /// The step of a site, if there is code there.
    #[inline]
    pub(super) fn step(&mut self, id: SiteId, code: &mut impl Code) -> Option<Step> {
        self.read(id, code);
        self.steps.get(id.index()).copied().filter(|step| step.knowledge != Knowledge::Missing)
    }

    /// Reads a site's instruction, unless that has been done.
    #[inline(always)]
    pub(super) fn read(&mut self, id: SiteId, code: &mut impl Code) {
        if self.steps.get(id.index()).is_some_and(|step| step.knowledge == Knowledge::Unread) {
            let step = self.classify(id, code).unwrap_or(Step { knowledge: Knowledge::Missing, ..Step::UNREAD });
            if let Some(unread) = self.steps.get_mut(id.index()) {
                *unread = step;
            }
        }
    }

    #[inline(always)]
    fn classify(&mut self, id: SiteId, code: &mut impl Code) -> Option<Step> {
        let mut pc = self.pc(id);
        for silent in 0..MAX_SILENT {
            let shape = code.shape(self.generation, pc)?;
            let next = Pc { address: pc.address.wrapping_add(shape.size.max(4).into()), ..pc };
            if shape.class != Class::Silent {
                self.sites.get_mut(id.index())?.pc = pc;
                let next = self.enter(next);
                let target = shape.branch_target(pc.address).map_or(next, |address| self.enter(Pc { address, ..pc }));
                let mut step = Step {
                    links: [next, target],
                    knowledge: Knowledge::Read,
                    landmark: shape.landmark,
                    silent,
                    ..Step::UNREAD
                };
                step.classify(shape.class);
                return Some(step);
            }
            pc = next;
        }
        None
    }

    fn add(&mut self, pc: Pc) -> Result<SiteId, Full> {
        let id = u32::try_from(self.sites.len()).ok().map(SiteId).filter(|&id| id != SiteId::NONE).ok_or(Full)?;
        self.sites.try_push(Site { pc, entry: pc.address, chain: SiteId::NONE })?;
        if self.steps.try_push(Step::UNREAD).is_err() {
            self.sites.truncate(id.index());
            return Err(Full);
        }
        let is_crowded = self.sites.len() >= self.buckets.len() && self.sites.len().is_power_of_two();
        if is_crowded {
            self.grow();
        } else {
            self.link(id);
        }
        Ok(id)
    }

    /// Makes more buckets, and links every site anew.
    #[cold]
    fn grow(&mut self) {
        let wanted = self.sites.len().saturating_mul(4).max(256);
        self.buckets.truncate(0);
        while self.buckets.len() < wanted && self.buckets.try_push(SiteId::NONE).is_ok() {}
        self.buckets.truncate(self.buckets.len().checked_ilog2().map_or(0, |log| 1usize.wrapping_shl(log)));
        (0..self.sites.len() as u32).for_each(|id| _ = self.link(SiteId(id)));
    }

    fn link(&mut self, id: SiteId) -> Option<()> {
        let site = *self.sites.get(id.index())?;
        let former = core::mem::replace(self.bucket(site.pc.code_object, site.entry)?, id);
        self.sites.get_mut(id.index())?.chain = former;
        Some(())
    }

    /// Neighbours in the code get neighbouring buckets, and each kilobyte starts somewhere else.
    fn bucket(&mut self, code_object: u64, address: u64) -> Option<&mut SiteId> {
        let start = (address >> 10 ^ code_object.rotate_left(40)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let at = start.wrapping_add(address >> 2) as usize & self.buckets.len().wrapping_sub(1);
        self.buckets.get_mut(at)
    }
}
