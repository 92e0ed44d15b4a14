//! The indivisible factors of a polynomial: symbols, and operations that are not sums or products.

use std::rc::Rc;

use cudalint_base::hash::mix;
use cudalint_base::limits::Limit;
use serde::{Deserialize, Serialize};

use super::facts::Memo;
use super::poly::divide;
use super::{Condition, Poly, Range};

/// Where a symbol's value comes from, which decides what may be concluded from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Chosen by whoever runs the program, so every value is possible.
    Input,
    /// Has some value that the analysis cannot see.
    Opaque,
    /// The compiler knows it and the analysis does not, as with an open template parameter. It counts as opaque.
    Constant,
    /// Changed by a loop.
    Widened,
    /// A loop's counter.
    Counter,
    /// A thread's index in its block.
    Thread,
    /// A block's index in its grid.
    Block,
    /// The size of a type whose layout is unknown.
    SizeOf,
    /// What a CUDA call returned: success, unless a path assumes otherwise.
    Status,
}

/// A set of [`Source`]s, and whether a choice is among the atoms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sources(u16);

impl Sources {
    const CHOICE: u16 = 1 << 15;

    fn of(source: Source) -> Sources {
        Sources(1 << if source == Source::Constant { Source::Opaque } else { source } as u8)
    }

    pub fn with(self, other: Sources) -> Sources {
        Sources(self.0 | other.0)
    }

    pub fn has(self, source: Source) -> bool {
        self.0 & Sources::of(source).0 != 0
    }

    pub fn has_choice(self) -> bool {
        self.0 & Sources::CHOICE != 0
    }

    /// Made of constants and inputs alone.
    pub fn is_free(self) -> bool {
        self.0 & !(Sources::CHOICE | Sources::of(Source::Input).0) == 0
    }

    /// Something in it has a value that neither the inputs nor an index decides.
    pub fn has_unknown(self) -> bool {
        self.has(Source::Opaque) || self.has(Source::Widened) || self.has(Source::SizeOf) || self.has(Source::Status)
    }

    pub fn has_index(self) -> bool {
        self.has(Source::Counter) || self.has(Source::Thread) || self.has(Source::Block)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Op {
    Div,
    Rem,
    Min,
    Max,
    Shl,
    Shr,
    And,
    Or,
    Xor,
}

impl Op {
    #[inline]
    pub fn evaluate(self, a: i128, b: i128) -> Option<i128> {
        let shift = u32::try_from(b).ok().filter(|&bits| bits < 64);
        match self {
            Op::Div => (b != 0).then(|| divide(a, b).0),
            Op::Rem => (b != 0).then(|| divide(a, b).1),
            Op::Min => Some(a.min(b)),
            Op::Max => Some(a.max(b)),
            Op::Shl => a.checked_mul(1 << shift?),
            Op::Shr => Some(a >> shift?),
            Op::And => Some(a & b),
            Op::Or => Some(a | b),
            Op::Xor => Some(a ^ b),
        }
    }

    pub(super) fn range(self, a: Range, b: Range) -> Range {
        if let Some(value) = a.single().zip(b.single()).and_then(|(a, b)| self.evaluate(a, b)) {
            return Range::exactly(value);
        }
        match self {
            Op::Div => a.divided(b),
            Op::Rem => {
                let most = (b.low.abs().max(b.high.abs()) - 1).max(0);
                Range::new(a.low.min(0).max(-most), a.high.max(0).min(most))
            }
            Op::Min => Range::new(a.low.min(b.low), a.high.min(b.high)),
            Op::Max => Range::new(a.low.max(b.low), a.high.max(b.high)),
            Op::Shl => a.times(Range::new(1 << b.low.clamp(0, 63), 1 << b.high.clamp(0, 63))),
            Op::Shr => Range::new(a.low.min(0), a.high.max(0)),
            Op::And if a.low >= 0 && b.low >= 0 => Range::new(0, a.high.min(b.high)),
            Op::And if a.low >= 0 || b.low >= 0 => Range::new(0, if a.low >= 0 { a.high } else { b.high }),
            Op::Or if a.low >= 0 && b.low >= 0 => Range::new(a.low.max(b.low), a.high + b.high),
            Op::Xor if a.low >= 0 && b.low >= 0 => Range::new(0, a.high + b.high),
            Op::And | Op::Or | Op::Xor => Range::ALL,
        }
    }
}

#[derive(Debug)]
pub enum AtomKind {
    Symbol(Source),
    /// A counter, thread or block index between two bounds. If `attained`, it really takes the value `high`.
    Index {
        source: Source,
        serial: u64,
        low: Poly,
        high: Poly,
        attained: bool,
    },
    Op(Op, Poly, Poly),
    /// `condition ? a : b`
    Choice(Condition, Poly, Poly),
}

#[derive(Debug)]
struct Data {
    kind: AtomKind,
    id: u64,
    range: Range,
    sources: Sources,
    weight: u32,
}

/// Atoms compare by a hash of their structure.
#[derive(Clone, Debug)]
pub struct Atom(Rc<Node>);

#[derive(Debug)]
struct Node {
    data: Data,
    memo: Memo,
    filter: Filter,
}

/// A Bloom filter of atoms. It tells at once that most polynomials lack a given one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Filter(u64);

impl Filter {
    pub fn of(atoms: &[Atom]) -> Filter {
        atoms.iter().map(|atom| Filter::of_id(atom.id())).fold(Filter::default(), Filter::with)
    }

    fn of_id(id: u64) -> Filter {
        Filter(1 << (id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58))
    }

    pub fn with(self, other: Filter) -> Filter {
        Filter(self.0 | other.0)
    }

    pub fn meets(self, other: Filter) -> bool {
        self.0 & other.0 != 0
    }
}

impl PartialEq for Atom {
    fn eq(&self, other: &Atom) -> bool {
        self.id() == other.id()
    }
}

impl Atom {
    fn new(data: Data) -> Atom {
        let inner = match &data.kind {
            AtomKind::Op(_, a, b) => a.filter().with(b.filter()),
            AtomKind::Choice(test, a, b) => test.poly().filter().with(a.filter()).with(b.filter()),
            AtomKind::Symbol(_) | AtomKind::Index { .. } => Filter::default(),
        };
        let filter = Filter::of_id(data.id).with(inner);
        Atom(Rc::new(Node { data, memo: Memo::default(), filter }))
    }

    /// The filter of this atom, and of those that [`Poly::find`] comes to inside it.
    pub(super) fn filter(&self) -> Filter {
        self.0.filter
    }

    pub(super) fn memo(&self) -> &Memo {
        &self.0.memo
    }

    pub fn symbol(id: u64, source: Source, range: Range) -> Atom {
        Atom::new(Data { kind: AtomKind::Symbol(source), id, range, sources: Sources::of(source), weight: 1 })
    }

    pub fn index(serial: u64, source: Source, low: Poly, high: Poly, attained: bool) -> Atom {
        let range = Range::new(low.bounds().low, high.bounds().high.max(low.bounds().low));
        let kind = AtomKind::Index { source, serial, low, high, attained };
        Atom::new(Data { kind, id: mix(serial, 1), range, sources: Sources::of(source), weight: 1 })
    }

    pub(super) fn op(op: Op, a: Poly, b: Poly) -> Atom {
        let id = mix(mix(op as u64, a.id()), b.id());
        let (range, sources) = (op.range(a.bounds(), b.bounds()), a.sources().with(b.sources()));
        Atom::bounded(Data { id, range, sources, weight: 1 + a.weight() + b.weight(), kind: AtomKind::Op(op, a, b) })
    }

    pub(super) fn choice(condition: Condition, a: Poly, b: Poly) -> Atom {
        let id = mix(mix(condition.id(), a.id()), b.id());
        let sources = condition.poly().sources().with(a.sources()).with(b.sources()).with(Sources(Sources::CHOICE));
        let weight = 1 + condition.poly().weight() + a.weight() + b.weight();
        Atom::bounded(Data {
            id,
            range: condition.range_of_choice([(&a, a.bounds()), (&b, b.bounds())]),
            sources,
            weight,
            kind: AtomKind::Choice(condition, a, b),
        })
    }

    /// A large atom loses its structure, so that no program can make a value grow without end.
    fn bounded(data: Data) -> Atom {
        if Limit::Operations.is_passed(data.weight as usize) {
            Atom::opaque_from(data.id, data.sources, data.range)
        } else {
            Atom::new(data)
        }
    }

    /// An opaque stand-in for a value that is too large to keep. It remembers what the value depended on.
    pub fn opaque_from(id: u64, sources: Sources, range: Range) -> Atom {
        let sources = Sources(sources.0 & !Sources::CHOICE).with(Sources::of(Source::Opaque));
        Atom::new(Data { kind: AtomKind::Symbol(Source::Opaque), id, range, sources, weight: 1 })
    }

    pub fn id(&self) -> u64 {
        self.0.data.id
    }

    pub fn kind(&self) -> &AtomKind {
        &self.0.data.kind
    }

    pub fn is_symbol(&self, source: Source) -> bool {
        matches!(self.kind(), AtomKind::Symbol(own) if *own == source)
    }

    /// What holds on every path.
    pub fn bounds(&self) -> Range {
        self.0.data.range
    }

    pub fn sources(&self) -> Sources {
        self.0.data.sources
    }

    pub(super) fn weight(&self) -> u32 {
        self.0.data.weight
    }
}
