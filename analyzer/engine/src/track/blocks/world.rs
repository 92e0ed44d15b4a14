//! One block of a launch under one scenario: its shape in numbers, and the threads to replay.

use cudalint_base::limits::Limit;
use cudalint_domain::Int;
use cudalint_events::Launch;
use cudalint_events::hazard::{Thread, WARP};
use cudalint_symbolic::{Atom, AtomKind, Poly, Source};

use super::lanes::{Numbers, Set, Values, WIDTH};
use super::open::{OTHER_SIZES, Open};
use super::scenario::Scenario;

const MAX_THREADS: i64 = 1024;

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
