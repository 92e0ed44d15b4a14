//! Whatever the engine takes to be so without proof.
//!
//! An assumption lies on a path, or on a region and so on every pointer to it, from the moment it is made. The engine
//! only records them. What may be reported in spite of one is decided in one place, the gate of the rules.

use std::rc::Rc;
use std::sync::Arc;

use cudalint_base::source::Span;

use crate::RegionId;

#[derive(Clone, Debug, PartialEq)]
pub struct Assumption {
    pub claim: Claim,
    /// The test, loop, call or allocation that it is about.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    /// A test that cannot be evaluated came out one way.
    Branch(Branch),
    /// A loop whose count is not known makes the passes that the path has followed.
    LoopRuns,
    /// A pass that stands for many has tested its counter. The passes before it, which were not followed, may have
    /// prepared for that:
    ///
    /// ```text
    /// for (int i = 0; i < n; i++) { if (i == 20) allocate(&p); if (i == 30) use(p); }
    /// ```
    LaterPass,
    /// This arm of an `if constexpr` is compiled.
    Compiled,
    /// Two names from a header out of sight have one value. They may be two enumerators, which never do.
    NamesAgree,
    /// This CUDA call has failed.
    CallFailed,
    /// Every branch is taken and no call is followed, to reach the calls that no path did.
    EveryBranch,
    /// An allocation that only some runs make has been made.
    Allocated,
    /// A field, a global or a parameter holds what this allocation gives, since all the code in sight that sets it agrees.
    LikeItsWriters,
    /// A pointer is from this allocation, which is one of those that its variable is given.
    FromWriter,
    /// An object is destroyed as this constructor leaves it.
    AsConstructed,
    /// An object lies in the same kind of memory as this one of its class, and as all the others that are made in sight.
    LikeOtherObjects,
    /// A container has the kind of memory that it has by default, and room for its elements alone.
    AsMade,
    /// A tensor from out of sight has room for its own elements alone.
    WholeTensor,
    /// A tensor that a kernel is given is on the GPU, and not pinned.
    OnGpu,
    /// An allocator that caches blocks gives this one to other work.
    Reused,
    /// A variable of a module that is loaded at run time is not `__managed__`.
    NotManaged,
    /// An object is of the one class in the project that implements this method.
    SoleImplementation,
    /// An entry of a table is like the one that this allocation gives.
    LikeOtherEntries,
    /// A call with no declaration in sight does not change a variable that it is given.
    ByValue,
    /// A call with no declaration in sight reads an element that it is given.
    Reads,
    /// An undeclared call returns. It may be a macro that tests a condition, which has this value, or stand where a
    /// program leaves.
    Returns(bool),
    /// A function with a library's name is no method of a base class that is out of sight.
    NotInherited,
    /// A name that nothing declares keeps its value.
    Constant,
    /// Code out of sight throws in this `try` block, or does not.
    Throws(bool),
    /// Something calls this lambda or function.
    Called,
    /// Pointers that a loop exchanges end up as the followed passes left them.
    SameOrder,
}

cudalint_base::ids! {
/// The same for both outcomes of one test.
ForkId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub fork: ForkId,
    /// Tells the two outcomes apart.
    pub side: bool,
    /// The outcome in the words of the source, where the span is the whole test.
    pub holds: Option<bool>,
    /// The path has met one that went the other way, and the two were kept apart.
    pub has_rival: bool,
    /// The path has tested and called nothing unseen since, so nothing can have turned it back.
    pub is_last: bool,
    pub in_kernel: bool,
    /// The pointers that were given to the unseen code whose answer is tested.
    pub asks_about: Option<Arc<[RegionId]>>,
}

impl Claim {
    /// It comes from what the project's other functions do to a variable.
    pub fn is_inferred(&self) -> bool {
        matches!(self, Claim::LikeItsWriters | Claim::LikeOtherObjects | Claim::FromWriter | Claim::AsConstructed)
    }

    /// Whether the claim is about what variables hold, as against the way that the path took. Such a claim outlasts a
    /// join.
    pub fn is_about_values(&self) -> bool {
        matches!(self, Claim::ByValue | Claim::Constant | Claim::Throws(false))
    }
}

impl Branch {
    /// Some choice that cannot be named.
    pub fn unnamed(fork: u64, in_kernel: bool) -> Branch {
        Branch {
            fork: ForkId(fork),
            side: true,
            holds: None,
            has_rival: false,
            is_last: false,
            in_kernel,
            asks_about: None,
        }
    }
}

impl Assumption {
    pub fn branch(&self) -> Option<&Branch> {
        match &self.claim {
            Claim::Branch(branch) => Some(branch),
            _ => None,
        }
    }
}

/// The assumptions of one path, oldest first, each with the time at which it was made.
#[derive(Clone, Debug, Default)]
pub struct Assumptions(Option<Rc<Vec<(u64, Assumption)>>>);

impl Assumptions {
    fn entries(&self) -> &[(u64, Assumption)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    fn entries_mut(&mut self) -> &mut Vec<(u64, Assumption)> {
        Rc::make_mut(self.0.get_or_insert_default())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Assumption> {
        self.entries().iter().map(|(_, assumption)| assumption)
    }

    pub fn has_rival(&self) -> bool {
        self.iter().any(|it| it.branch().is_some_and(|branch| branch.has_rival))
    }

    /// Something unseen has had a say in where the path goes.
    pub fn pass_unseen(&mut self) {
        if self.iter().any(|it| it.branch().is_some_and(|branch| branch.is_last)) {
            for (_, assumption) in self.entries_mut() {
                if let Claim::Branch(branch) = &mut assumption.claim {
                    branch.is_last = false;
                }
            }
        }
    }

    pub fn push(&mut self, time: u64, assumption: Assumption) {
        self.pass_unseen();
        self.entries_mut().push((time, assumption));
    }

    pub fn any_since(&self, time: u64) -> bool {
        self.entries().last().is_some_and(|(made, _)| *made >= time)
    }

    /// Drops those that were made since `time` and are `settled`.
    pub fn discharge(&mut self, time: u64, settled: impl Fn(&Assumption) -> bool) {
        if self.any_since(time) {
            self.entries_mut().retain(|(made, assumption)| *made < time || !settled(assumption));
        }
    }

    pub fn update_since(&mut self, time: u64, update: impl Fn(&mut Assumption)) {
        if self.any_since(time) {
            self.entries_mut().iter_mut().filter(|(made, _)| *made >= time).for_each(|(_, it)| update(it));
        }
    }

    /// The path's values also rest on what those of `other` do.
    pub fn inherit<'a>(&mut self, other: impl IntoIterator<Item = &'a Assumption>) {
        for assumption in other.into_iter().filter(|it| it.claim.is_about_values()) {
            if self.iter().all(|it| it.claim != assumption.claim) {
                self.push(self.entries().last().map_or(0, |last| last.0), assumption.clone());
            }
        }
    }

    /// The other outcome of the newest test is on its way to the same code.
    pub fn expect_rival(&mut self) {
        if let Some((_, Assumption { claim: Claim::Branch(branch), .. })) = self.entries_mut().last_mut() {
            (branch.has_rival, branch.is_last) = (true, false);
        }
    }

    /// How many of the oldest the two paths have in common.
    fn shared_with(&self, other: &Assumptions) -> usize {
        let side = |it: &Assumption| it.branch().map(|branch| (branch.fork, branch.side));
        let pairs = self.entries().iter().zip(other.entries());
        pairs.take_while(|(a, b)| a.0 == b.0 && a.1.span == b.1.span && side(&a.1) == side(&b.1)).count()
    }

    /// The two paths have met, and stay apart. Returns whether any assumption tells them apart.
    pub fn mark_rivals(&mut self, other: &mut Assumptions) -> bool {
        let shared = self.shared_with(other);
        let mut differ = false;
        for list in [self, other].into_iter().filter(|list| list.entries().len() > shared) {
            differ = true;
            for (_, assumption) in &mut list.entries_mut()[shared..] {
                if let Claim::Branch(branch) = &mut assumption.claim {
                    branch.has_rival = true;
                }
            }
        }
        differ
    }

    /// The assumptions of the path that joins these two. `fork` is a new id. Where the joined path `is_partial`, it is
    /// taken only for some inputs, so the assumptions of the two sides do not cancel out.
    pub fn either(&self, other: &Assumptions, fork: u64, is_partial: bool) -> Assumptions {
        let shared = self.shared_with(other);
        let (mine, theirs) = (&self.entries()[shared..], &other.entries()[shared..]);
        if mine.is_empty() && theirs.is_empty() {
            return self.clone();
        }
        let mut joined = Assumptions(Some(Rc::new(self.entries()[..shared].to_vec())));
        let (mut mine, mut theirs) = (mine.to_vec(), theirs.to_vec());
        // What the values of either side rest on, those of the joined path do.
        let lasting: Vec<_> = [&mut mine, &mut theirs]
            .into_iter()
            .flat_map(|side| side.extract_if(.., |it| it.1.claim.is_about_values()))
            .collect();
        joined.inherit(lasting.iter().map(|(_, assumption)| assumption));
        let (mine, theirs) = (&mine[..], &theirs[..]);
        // The two outcomes of one test, with nothing assumed after either.
        let are_opposite = matches!((mine, theirs), ([a], [b]) if a.0 == b.0 && a.1.span == b.1.span);
        if (mine.is_empty() && theirs.is_empty())
            || (!is_partial && (are_opposite || mine.is_empty() || theirs.is_empty()))
        {
            return joined;
        }
        let (mine, theirs) =
            (if mine.is_empty() { theirs } else { mine }, if theirs.is_empty() { mine } else { theirs });
        let all = || mine.iter().chain(theirs);
        // Either side's assumptions are enough to get here, so the lighter are kept.
        let heaviest = |side: &[(u64, Assumption)]| side.iter().find(|(_, it)| it.branch().is_none()).cloned();
        let (time, mut kept) = match (heaviest(mine), heaviest(theirs)) {
            (Some(heavy), Some(_)) => heavy,
            (Some(_), None) => theirs[0].clone(),
            (None, _) => mine[0].clone(),
        };
        if let Claim::Branch(branch) = &mut kept.claim {
            let has_rival = all().any(|(_, it)| it.branch().is_some_and(|branch| branch.has_rival));
            *branch = Branch { has_rival, ..Branch::unnamed(fork, branch.in_kernel) };
        }
        joined.push(time, kept);
        joined
    }
}
