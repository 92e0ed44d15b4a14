//! Gives numbers to what the host left open, and picks the threads to replay.

use cudalint_base::limits::Limit;
use cudalint_domain::Int;
use cudalint_events::Launch;
use cudalint_events::hazard::{Thread, WARP};
use cudalint_symbolic::{Atom, AtomKind, Condition, Facts, Op, Poly, Range, Source, USUAL_SIZE};

use super::lanes::{Numbers, Set, Values, WIDTH};
use super::trace::{Action, Trace, each_step, may_order};

const MAX_THREADS: i64 = 1024;
/// A count for which a block that takes many elements at a time makes a second pass.
const LARGE: i128 = 1 << 16;
/// A count from memory that still reaches into the second warp.
const SMALL_DATA: i128 = 40;
/// Tried in turn where a scenario's own size is refused.
const OTHER_SIZES: [i128; 7] = [128, 16, 8, 4, 2, 1, 0];

#[derive(Clone, Copy)]
pub(super) struct Scenario {
    /// What a run-time input is taken to be.
    input: i128,
    /// The same for a value out of sight.
    hidden: i128,
    /// The same for one that the block's shape depends on.
    hidden_in_shape: i128,
    /// The same for a constant. `None` is the block's width.
    constant: Option<i128>,
    /// The same for the size of a type.
    type_size: i128,
    /// No two values out of sight are equal, and those from memory are small.
    is_uneven: bool,
    /// The arguments that only choose among branches have no value.
    leaves_flags: bool,
    /// Nor have the numbers that the kernel reads from memory.
    leaves_data: bool,
    is_last_block: bool,
    /// Its block is the widest that the kernel's arrays and assertions allow.
    is_fitted: bool,
}

impl Scenario {
    pub const FIRST: Scenario = Scenario::round(2048);
    /// The block at the end of the grid, where inputs may leave some threads without work.
    pub const EDGES: [Scenario; 2] = [
        Scenario { is_last_block: true, ..Scenario::round(2048) },
        Scenario { input: 1000, is_last_block: true, ..Scenario::round(2048) },
    ];

    const fn round(size: i128) -> Scenario {
        Scenario {
            input: size,
            hidden: size,
            hidden_in_shape: size,
            constant: None,
            type_size: USUAL_SIZE,
            is_uneven: false,
            leaves_flags: false,
            leaves_data: false,
            is_last_block: false,
            is_fitted: false,
        }
    }

    /// The first in which the kernel can run is the usual one.
    pub fn candidates(open: &Open) -> impl Iterator<Item = Scenario> {
        let fitted = [512, 256, 128].map(|side| Scenario { hidden_in_shape: side, is_fitted: true, ..Scenario::FIRST });
        let fitted = fitted.into_iter().filter(|_| open.in_shape == 1);
        [Scenario::FIRST].into_iter().chain(fitted).chain([64, 32, 8].map(Scenario::round))
    }

    /// Those that may lead to the accesses which this one has not reached.
    pub fn relatives(&self, open: &Open) -> impl Iterator<Item = Scenario> {
        let open_ended = Scenario { leaves_flags: true, ..*self };
        let with_flags = (!open.flags.is_empty()).then_some(open_ended);
        let with_data = (!open.loaded.is_empty()).then_some(Scenario { leaves_data: true, ..open_ended });
        [with_flags, with_data, open.has_constant().then_some(Scenario { constant: Some(4), ..open_ended })]
            .into_iter()
            .flatten()
    }

    /// With counts that take a loop round again, if one goes by a count.
    pub fn enlarged(&self, open: &Open) -> impl Iterator<Item = Scenario> {
        let large = Scenario { input: LARGE, hidden: LARGE, leaves_flags: true, ..*self };
        let with_small_steps = open.has_constant().then_some(Scenario { constant: Some(4), ..large });
        [Some(large), with_small_steps].into_iter().flatten().filter(|_| open.has_passes)
    }

    /// With as few threads as can meet.
    pub fn narrowest(&self) -> Scenario {
        Scenario { hidden_in_shape: 2, constant: Some(self.hidden), is_uneven: true, ..*self }
    }

    /// With small counts, with small constants, and with types that have room for their members. A narrow block tells only of
    /// two stores.
    pub fn modest(&self, open: &Open, is_narrow: bool) -> impl Iterator<Item = Scenario> {
        let with_constant = |constant| Scenario { constant: Some(constant), ..*self };
        let narrow = is_narrow.then_some([32, 4].map(|side| Scenario { hidden_in_shape: side, ..*self }));
        let has_type = open.symbols.iter().any(|it| it.0.sources().has(Source::SizeOf));
        [Scenario { hidden: 8, ..*self }, with_constant(4), with_constant(32)]
            .into_iter()
            .chain(has_type.then_some(Scenario { type_size: 64, ..*self }))
            .chain(narrow.into_iter().flatten())
    }

    /// With other values for what is out of sight.
    pub fn varied(&self, open: &Open, launch: &Launch) -> Scenario {
        let hidden_axes = launch.block.iter().filter(|axis| !axis.poly.sources().is_free()).count();
        let side = if hidden_axes > open.flat.len() + 1 { 8 } else { 64 };
        Scenario {
            hidden: self.hidden * 3 / 2,
            hidden_in_shape: if self.is_fitted { self.hidden_in_shape } else { self.hidden.min(side) },
            constant: self.constant.map(|it| it * 2),
            is_uneven: true,
            ..*self
        }
    }
}

/// The host's symbols that a launch depends on, and what the host's path knows of them.
pub(super) struct Open {
    /// Those in the block's shape come first.
    symbols: Vec<(Atom, Range)>,
    in_shape: usize,
    /// The arguments that place no thread.
    flags: Vec<(Atom, Range)>,
    flat: Vec<Atom>,
    /// The symbols that the kernel reads from memory.
    loaded: Vec<Atom>,
    /// Those that a loop starts from, such as the `begin` of `i = begin; i < end`.
    starts: Vec<Atom>,
    /// A run-time number bounds a loop in which threads wait for each other.
    has_passes: bool,
    conditions: Vec<Condition>,
    /// What the kernel asserts on some path. A value that passes is the likelier one.
    claims: Vec<Condition>,
}

fn is_constant(atom: &Atom) -> bool {
    atom.is_symbol(Source::Constant)
}

fn collect(poly: &Poly, symbols: &mut Vec<Atom>) {
    for atom in poly.atoms() {
        match atom.kind() {
            AtomKind::Op(_, a, b) => [a, b].into_iter().for_each(|part| collect(part, symbols)),
            AtomKind::Choice(test, a, b) => [test.poly(), a, b].into_iter().for_each(|part| collect(part, symbols)),
            _ if symbols.contains(atom) => {}
            AtomKind::Index { low, high, .. } => {
                [low, high].into_iter().for_each(|part| collect(part, symbols));
                symbols.push(atom.clone());
            }
            AtomKind::Symbol(_) => symbols.push(atom.clone()),
        }
    }
}

/// The symbols that are taken from another in what is left for a loop to do.
fn collect_starts(left: &Poly, starts: &mut Vec<Atom>) {
    let is_opaque = |atom: &Atom| atom.is_symbol(Source::Opaque);
    let has_end = left.monomials().any(|(sign, factors)| sign > 0 && factors.iter().any(is_opaque));
    for (sign, factors) in left.monomials() {
        match factors {
            [start] if sign < 0 && has_end && is_opaque(start) => starts.push(start.clone()),
            [quotient] if sign > 0 => {
                if let AtomKind::Op(Op::Div, dividend, _) = quotient.kind() {
                    collect_starts(dividend, starts);
                }
            }
            _ => {}
        }
    }
}

impl Open {
    pub fn of(trace: &Trace, launch: &Launch, facts: &Facts) -> Open {
        let mut symbols = Vec::new();
        // An axis of unknown length that no offset tells threads apart by is taken to be flat.
        let axes = launch.block.iter().zip(&launch.thread_index).skip(1);
        let flat = axes
            .filter(|(_, index)| !trace.is_placed_by(index, &launch.block[0].poly))
            .filter_map(|(axis, _)| axis.poly.as_atom());
        let flat: Vec<_> = flat.filter(|atom| !atom.sources().is_free()).cloned().collect();
        symbols.extend(flat.iter().cloned());
        launch.block.iter().for_each(|axis| collect(&axis.poly, &mut symbols));
        let in_shape = symbols.len() - flat.len();
        launch.grid.iter().for_each(|axis| collect(&axis.poly, &mut symbols));
        let (mut passed, mut placing) = (Vec::new(), Vec::new());
        let arguments = launch.arguments.iter().chain([&launch.shared_bytes]).filter_map(|it| it.value.poly());
        arguments.chain(&trace.fields).for_each(|poly| collect(poly, &mut passed));
        trace.each_placing(&mut |poly| collect(poly, &mut placing));
        placing.retain(|atom| passed.contains(atom) || trace.uniform.has_symbol(atom));
        let loaded = placing.iter().filter(|it| trace.uniform.is_data(it.id())).cloned().collect();
        let (mut starts, mut has_passes) = (Vec::new(), false);
        each_step(&trace.steps, &mut |step| {
            let Action::Loop(inner) = &step.action else { return };
            for test in inner.tests.iter().flatten().filter(|it| matches!(it, Condition::NonNegative(_))) {
                collect_starts(test.poly(), &mut starts);
                has_passes |= may_order(&inner.body)
                    && test.poly().symbols().iter().any(|it| placing.contains(it) && !is_constant(it));
            }
        });
        placing.into_iter().for_each(|atom| collect(&atom.into(), &mut symbols));
        passed.retain(|atom| !symbols.contains(atom));
        let conditions = facts.conditions_on_any(&[&symbols[..], &passed].concat());
        let claims = trace.claims();
        let ranged = |atom: Atom| {
            let range = facts.range(&atom.clone().into());
            (atom, range)
        };
        let (symbols, flags) =
            (symbols.into_iter().skip(flat.len()).map(ranged).collect(), passed.into_iter().map(ranged).collect());
        Open { symbols, in_shape, flags, flat, loaded, starts, has_passes, conditions, claims }
    }

    fn has_constant(&self) -> bool {
        self.symbols.iter().any(|it| is_constant(&it.0))
    }

    /// Some symbol has a value of its own that the analysis cannot see, so any that it is given may be wrong.
    pub fn has_hidden(&self) -> bool {
        !self.flat.is_empty() || self.symbols.iter().chain(&self.flags).any(|(atom, _)| !atom.sources().is_free())
    }

    /// Gives each symbol the first of its likely values that the path allows.
    fn settle(
        &self,
        symbols: &[(Atom, Range)],
        [input, hidden, constant, type_size]: [i128; 4],
        is_uneven: bool,
        values: &mut Values,
    ) -> Option<()> {
        for ((atom, range), step) in symbols.iter().zip((0..).step_by(WIDTH)) {
            let own = std::slice::from_ref(atom);
            let likely = match atom.kind() {
                AtomKind::Index { low, .. } => values.one_of(low)?.into(),
                AtomKind::Symbol(Source::Status) => 0,
                AtomKind::Symbol(Source::SizeOf) => type_size,
                // The count of a program's arguments: with the fewest, it uses its defaults.
                AtomKind::Symbol(Source::Input) if atom.bounds().low == 1 => range.low,
                AtomKind::Symbol(Source::Input) => input,
                AtomKind::Symbol(Source::Constant) => constant,
                _ if self.starts.contains(atom) && range.contains(0) => 0,
                _ if is_uneven && self.loaded.contains(atom) => SMALL_DATA,
                _ => hidden + if is_uneven { step } else { 0 },
            };
            let others = OTHER_SIZES.into_iter().filter(|size| range.contains(*size));
            let tried = [likely.min(range.high).max(range.low)].into_iter().chain(others);
            let claims =
                Vec::from_iter(self.claims.iter().filter(|it| it.poly().has_any(own) && it.poly().symbols() == own));
            // The others have passed with the symbols before this one.
            let conditions = Vec::from_iter(self.conditions.iter().filter(|it| step == 0 || it.poly().has_any(own)));
            [&claims[..], &[]].into_iter().find_map(|claims| {
                tried.clone().find(|value| {
                    values.bind(atom, Numbers::all(*value));
                    conditions.iter().chain(claims).all(|condition| values.truth(condition).no == 0)
                })
            })?;
        }
        Some(())
    }
}

/// One block of one launch, in numbers.
#[derive(Clone)]
pub(super) struct World {
    pub values: Values,
    /// In the order of their ranks.
    pub threads: Vec<Thread>,
    pub block: [i64; 3],
    shape: [i64; 3],
    /// The block's shape rests on nothing hidden.
    pub is_shape_certain: bool,
    /// The same for the grid's.
    pub is_grid_certain: bool,
    /// For a kernel with no launch, the block's width, which any launch may choose.
    any_width: Option<Poly>,
}

fn shape_of(axes: &[Int; 3], values: &mut Values) -> Option<[i64; 3]> {
    let [x, y, z] = axes.each_ref().map(|axis| values.one_of(&axis.poly).filter(|count| *count > 0));
    Some([x?, y?, z?])
}

/// Threads that are likely to meet: neighbours along each axis, the ends of warps and of the block, powers of two.
fn sample([x, y, z]: [i64; 3]) -> Vec<i64> {
    let (count, plane) = (x * y * z, x * y);
    let near = [0, 1, 2, 31, 32, 33, count - 1, count - 2, count - 32, count - 33, count / 2, count / 2 - 1];
    let rows = [x - 1, x, x + 1, 2 * x - 1, 2 * x, 2 * x + 1, 2 * x + 2, 3 * x + 1, plane - x, plane, plane + x + 1];
    let middle = [z / 2 * plane + y / 2 * x + x / 2, z / 2 * plane + y / 2 * x];
    let mut ranks = Vec::new();
    for rank in
        near.into_iter().chain(rows).chain(middle).chain([64, 128, 256, 4, 8, 16, 63, 3, 34, 30, 65, 96]).chain(5..WARP)
    {
        if (0..count).contains(&rank) && !ranks.contains(&rank) && !Limit::ReplayedThreads.is_passed(ranks.len() + 1) {
            ranks.push(rank);
        }
    }
    ranks.sort_unstable();
    ranks
}

impl World {
    /// `None` where the scenario gives no launch that could run.
    pub fn new(launch: &Launch, open: &Open, scenario: &Scenario) -> Option<World> {
        let (in_shape, others) = open.symbols.split_at(open.in_shape);
        let smaller = OTHER_SIZES.into_iter().filter(|size| *size < scenario.input).map(|size| (size, size));
        let (mut values, shape) =
            [(scenario.input, scenario.hidden_in_shape)].into_iter().chain(smaller).find_map(|sizes| {
                let mut values = Values::default();
                open.flat.iter().for_each(|atom| values.bind(atom, Numbers::all(1)));
                open.settle(in_shape, [sizes.0, sizes.1, sizes.1, scenario.type_size], false, &mut values)?;
                let shape = shape_of(&launch.block, &mut values)?;
                let count = shape.iter().try_fold(1, |count: i64, axis| count.checked_mul(*axis))?;
                (count <= MAX_THREADS).then_some((values, shape))
            })?;
        let likely =
            [scenario.input, scenario.hidden, scenario.constant.unwrap_or(shape[0].into()), scenario.type_size];
        let others = others.iter().filter(|it| !(scenario.leaves_data && open.loaded.contains(&it.0)));
        open.settle(&Vec::from_iter(others.cloned()), likely, scenario.is_uneven, &mut values)?;
        open.settle(if scenario.leaves_flags { &[] } else { &open.flags }, likely, scenario.is_uneven, &mut values)?;
        let block = match scenario.is_last_block {
            true => shape_of(&launch.grid, &mut values)?.map(|count| count - 1),
            false => [0; 3],
        };
        let [is_shape_certain, is_grid_certain] =
            [&launch.block, &launch.grid].map(|axes| axes.iter().all(|axis| axis.poly.sources().is_free()));
        let any_width = launch.is_imagined().then(|| launch.block[0].poly.clone());
        let world = World { values, threads: Vec::new(), block, shape, is_shape_certain, is_grid_certain, any_width };
        let mut world = world.in_block(launch, block).with_threads(launch, sample(shape));
        let mut on_threads = open.claims.iter().filter(|it| it.poly().sources().has(Source::Thread));
        on_threads.all(|claim| world.values.truth(claim).no & world.everyone() == 0).then_some(world)
    }

    fn in_block(mut self, launch: &Launch, block: [i64; 3]) -> World {
        for (index, value) in launch.block_index.iter().zip(block) {
            index.as_atom().into_iter().for_each(|atom| self.values.bind(atom, Numbers::all(value.into())));
        }
        World { block, ..self }
    }

    /// The second block along each axis that is sure to have one, or whose index is `used`.
    pub fn neighbours(&self, launch: &Launch, used: &[Atom]) -> Vec<World> {
        let has_second = |axis: &usize| {
            let count = &launch.grid[*axis].poly;
            self.values.clone().one_of(count).is_some_and(|it| it > 1)
                && (count.sources().is_free()
                    || launch.block_index[*axis].as_atom().is_some_and(|it| used.contains(it)))
        };
        let second = |axis| self.clone().in_block(launch, std::array::from_fn(|at| i64::from(at == axis)));
        (0..3).filter(has_second).map(second).collect()
    }

    fn with_threads(mut self, launch: &Launch, ranks: impl IntoIterator<Item = i64>) -> World {
        let [x, y, z] = self.shape;
        let axes = if z > 1 { 3 } else { 1 + usize::from(y > 1) };
        let thread = |rank| Thread { index: [rank % x, rank / x % y, rank / (x * y)], rank, axes };
        self.threads = ranks.into_iter().map(thread).collect();
        for (axis, index) in launch.thread_index.iter().enumerate() {
            let values = std::array::from_fn(|at| self.threads.get(at).map_or(0, |thread| thread.index[axis]));
            index.as_atom().into_iter().for_each(|atom| self.values.bind(atom, Numbers { known: Set::MAX, values }));
        }
        self
    }

    /// The same block, once with the threads of each of its warps.
    pub fn warps(&self, launch: &Launch) -> impl Iterator<Item = World> {
        let count: i64 = self.shape.iter().product();
        (0..count).step_by(WIDTH).map(move |first| self.clone().with_threads(launch, first..count.min(first + WARP)))
    }

    /// Whether a value depends on one that is out of sight, and so was only guessed.
    pub fn hides(&self, poly: &Poly) -> bool {
        let is_guess = |atom: &Atom| {
            matches!(atom.kind(), AtomKind::Symbol(source) if matches!(source, Source::Opaque | Source::Constant | Source::SizeOf))
                && self.any_width.as_ref().and_then(Poly::as_atom) != Some(atom)
        };
        (poly.sources().has(Source::Opaque) || poly.sources().has(Source::SizeOf))
            && poly.symbols().iter().any(is_guess)
    }

    /// The threads that the real block has too. One with no launch has as many as its bound, or else more than a warp.
    pub fn existing(&self) -> Set {
        let count = match self.any_width.as_ref().map(Poly::as_constant) {
            _ if self.is_shape_certain => return Set::MAX,
            Some(Some(bound)) => bound as i64,
            Some(None) => WARP + 1,
            None => 1,
        };
        (0..self.threads.len()).filter(|at| self.threads[*at].rank < count).fold(0, |set, at| set | 1 << at)
    }

    pub fn is_imagined(&self) -> bool {
        self.any_width.is_some()
    }

    pub fn everyone(&self) -> Set {
        Set::MAX >> (WIDTH - self.threads.len())
    }
}
