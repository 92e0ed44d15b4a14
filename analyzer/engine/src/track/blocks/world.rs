//! Gives numbers to what the host left open, and picks the threads to replay.

use cudalint_base::limits::Limit;
use cudalint_domain::Int;
use cudalint_events::Launch;
use cudalint_events::hazard::{Thread, WARP};
use cudalint_symbolic::{Atom, AtomKind, Condition, Facts, Poly, Range, Source};

use super::lanes::{Numbers, Set, USUAL_SIZE, Values, WIDTH};
use super::trace::Trace;

const MAX_THREADS: i64 = 1024;
/// Tried in turn where a scenario's own size is refused.
const OTHER_SIZES: [i128; 7] = [128, 16, 8, 4, 2, 1, 0];

pub(super) struct Scenario {
    /// What a run-time input is taken to be.
    input: i128,
    /// The same for a value out of sight.
    hidden: i128,
    /// The same for one that the block's shape depends on.
    hidden_in_shape: i128,
    is_last_block: bool,
}

impl Scenario {
    pub const USUAL: [Scenario; 3] = [Scenario::round(2048), Scenario::round(64), Scenario::round(8)];
    /// The block at the end of the grid, where inputs may leave some threads without work.
    pub const EDGES: [Scenario; 2] = [
        Scenario { is_last_block: true, ..Scenario::round(2048) },
        Scenario { input: 1000, is_last_block: true, ..Scenario::round(2048) },
    ];

    const fn round(size: i128) -> Scenario {
        Scenario { input: size, hidden: size, hidden_in_shape: size, is_last_block: false }
    }

    /// With other values for what is out of sight.
    pub fn varied(&self, open: &Open, launch: &Launch) -> Scenario {
        let hidden_axes = launch.block.iter().filter(|axis| !axis.poly.sources().is_free()).count();
        let side = if hidden_axes > open.flat.len() + 1 { 8 } else { 64 };
        Scenario { hidden: self.hidden * 3 / 2, hidden_in_shape: self.hidden.min(side), ..*self }
    }
}

/// The host's symbols that a launch depends on, and what the host's path knows of them.
pub(super) struct Open {
    /// Those in the block's shape come first.
    symbols: Vec<(Atom, Range)>,
    in_shape: usize,
    flat: Vec<Atom>,
    conditions: Vec<Condition>,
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

impl Open {
    pub fn of(trace: &Trace, launch: &Launch, facts: &Facts) -> Open {
        let mut symbols = Vec::new();
        // An axis of unknown length that no offset tells threads apart by is taken to be flat.
        let axes = launch.block.iter().zip(&launch.thread_index).skip(1);
        let flat = axes.filter(|(_, index)| !trace.is_placed_by(index)).filter_map(|(axis, _)| axis.poly.as_atom());
        let flat: Vec<_> = flat.filter(|atom| !atom.sources().is_free()).cloned().collect();
        symbols.extend(flat.iter().cloned());
        launch.block.iter().for_each(|axis| collect(&axis.poly, &mut symbols));
        let in_shape = symbols.len() - flat.len();
        let arguments = launch.arguments.iter().chain([&launch.shared_bytes]).filter_map(|it| it.value.poly());
        let grid = launch.grid.iter().map(|axis| &axis.poly);
        grid.chain(arguments).chain(&trace.fields).for_each(|poly| collect(poly, &mut symbols));
        let conditions = facts.conditions_on(&|atom| symbols.contains(atom));
        let ranged = |atom: Atom| {
            let range = facts.range(&atom.clone().into());
            (atom, range)
        };
        Open { symbols: symbols.into_iter().skip(flat.len()).map(ranged).collect(), in_shape, flat, conditions }
    }

    /// Some symbol has a value of its own that the analysis cannot see, so any that it is given may be wrong.
    pub fn has_hidden(&self) -> bool {
        !self.flat.is_empty() || self.symbols.iter().any(|(atom, _)| !atom.sources().is_free())
    }

    /// Gives each symbol the first of its likely values that the path allows.
    fn settle(&self, symbols: &[(Atom, Range)], input: i128, hidden: i128, values: &mut Values) -> Option<()> {
        for (atom, range) in symbols {
            let likely = match atom.kind() {
                AtomKind::Index { low, .. } => values.one_of(low)?.into(),
                AtomKind::Symbol(Source::Status) => 0,
                AtomKind::Symbol(Source::SizeOf) => USUAL_SIZE,
                // The count of a program's arguments: with the fewest, it uses its defaults.
                AtomKind::Symbol(Source::Input) if atom.bounds().low == 1 => range.low,
                AtomKind::Symbol(Source::Input) => input,
                _ => hidden,
            };
            let others = OTHER_SIZES.into_iter().filter(|size| range.contains(*size));
            [likely.min(range.high).max(range.low)].into_iter().chain(others).find(|value| {
                values.bind(atom, Numbers::all(*value));
                self.conditions.iter().all(|condition| values.truth(condition).no == 0)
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
                open.settle(in_shape, sizes.0, sizes.1, &mut values)?;
                let shape = shape_of(&launch.block, &mut values)?;
                let count = shape.iter().try_fold(1, |count: i64, axis| count.checked_mul(*axis))?;
                (count <= MAX_THREADS).then_some((values, shape))
            })?;
        open.settle(others, scenario.input, scenario.hidden, &mut values)?;
        let block = match scenario.is_last_block {
            true => shape_of(&launch.grid, &mut values)?.map(|count| count - 1),
            false => [0; 3],
        };
        for (index, value) in launch.block_index.iter().zip(block) {
            index.as_atom().into_iter().for_each(|atom| values.bind(atom, Numbers::all(value.into())));
        }
        let [is_shape_certain, is_grid_certain] =
            [&launch.block, &launch.grid].map(|axes| axes.iter().all(|axis| axis.poly.sources().is_free()));
        let world = World { values, threads: Vec::new(), block, shape, is_shape_certain, is_grid_certain };
        Some(world.with_threads(launch, sample(shape)))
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

    pub fn everyone(&self) -> Set {
        Set::MAX >> (WIDTH - self.threads.len())
    }
}
