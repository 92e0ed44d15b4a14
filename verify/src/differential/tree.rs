//! A program as a tree of productions: how one is grown from a seed, and which smaller ones it has.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::grammar::{GRAMMAR, Production};

/// The share of programs that are given a fault. Some of those are never reached.
const FAULTY_PERCENT: u32 = 30;

/// How many plain nodes of a program are grown.
const GROWTHS: std::ops::RangeInclusive<u32> = 2..=12;

/// Most symbols of a library are eager, so it has its variety before it grows.
const LIBRARY_GROWTHS: std::ops::RangeInclusive<u32> = 0..=2;

#[derive(Clone)]
pub struct Tree {
    pub production: &'static Production,
    /// Settles the production's choices.
    pub seed: u64,
    /// One for each hole.
    pub children: Vec<Tree>,
}

/// Which productions programs are made of, beside the plain ones.
#[derive(clap::Args, Default)]
pub struct Selection {
    /// Write libraries, which are linted without the driver that calls them
    #[arg(long)]
    pub libraries: bool,
    /// Leave out the productions of these names
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = production_name)]
    pub without: Vec<String>,
    /// Choose the productions of these names far more often
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = production_name)]
    pub favor: Vec<String>,
}

fn production_name(name: &str) -> Result<String, &'static str> {
    let is_known = GRAMMAR.productions().any(|production| production.name == name);
    if is_known { Ok(name.into()) } else { Err("the grammar has no such production") }
}

/// The way from the root to a node.
type Path = Vec<usize>;

struct Grower<'a> {
    random: Rng,
    selection: &'a Selection,
}

impl Grower<'_> {
    fn choose(&mut self, productions: &'static [Production], is_fault: bool) -> Option<&'static Production> {
        let weight = |production: &Production| {
            let is_in = |names: &[String]| names.iter().any(|name| name == production.name);
            let is_allowed = production.is_fault == is_fault && !is_in(&self.selection.without);
            production.weight * u32::from(is_allowed) * if is_in(&self.selection.favor) { 50 } else { 1 }
        };
        let mut left = self.random.u32(..).checked_rem(productions.iter().map(weight).sum())?;
        productions.iter().find(|production| left.checked_sub(weight(production)).map(|rest| left = rest).is_none())
    }

    fn sprout(&mut self, symbol: &str) -> Tree {
        let symbol = &GRAMMAR.symbols[symbol];
        let chosen = symbol.is_eager.then(|| self.choose(&symbol.productions, false)).flatten();
        self.apply(chosen.unwrap_or(&symbol.productions[0]))
    }

    fn apply(&mut self, production: &'static Production) -> Tree {
        let children = production.holes.iter().map(|symbol| self.sprout(symbol)).collect();
        Tree { production, seed: self.random.u64(..), children }
    }

    /// Gives another production to a plain node at or below `within`, and returns the way to it.
    fn grow(&mut self, tree: &mut Tree, within: &[usize], is_fault: bool) -> Option<Path> {
        let mut paths = tree.paths();
        // Growing a node drops what is below it, so a fault only takes the place of a leaf.
        paths.retain(|path| path.starts_with(within) && tree.at(path).size() == 0);
        self.random.shuffle(&mut paths);
        paths.into_iter().find(|path| {
            let symbol = &GRAMMAR.symbols[tree.at(path).production.symbol];
            let chosen = (is_fault || !symbol.is_eager).then(|| self.choose(&symbol.productions[1..], is_fault));
            chosen.flatten().map(|production| *tree.at_mut(path) = self.apply(production)).is_some()
        })
    }
}

impl Tree {
    pub fn grow(seed: u32, number: u32, selection: &Selection) -> Self {
        let random = Rng::with_seed((u64::from(seed) << 32) | u64::from(number)).fork();
        let mut grower = Grower { random, selection };
        let (root, growths) = if selection.libraries { ("library", LIBRARY_GROWTHS) } else { ("program", GROWTHS) };
        let mut tree = grower.sprout(root);
        let mut last = Path::new();
        for _ in 0..grower.random.u32(growths) {
            // Half of the growth goes into the last, so that productions nest.
            let within = if grower.random.bool() { last } else { Path::new() };
            last = grower.grow(&mut tree, &within, false).unwrap_or_default();
        }
        if grower.random.u32(..100) < FAULTY_PERCENT {
            grower.grow(&mut tree, &[], true);
        }
        tree
    }

    fn plain(symbol: &str, seed: u64) -> Self {
        let production = &GRAMMAR.symbols[symbol].productions[0];
        Self { production, seed, children: production.holes.iter().map(|symbol| Self::plain(symbol, seed)).collect() }
    }

    fn is_plain(&self) -> bool {
        std::ptr::eq(self.production, &GRAMMAR.symbols[self.production.symbol].productions[0])
    }

    /// Every node, parents first.
    pub fn paths(&self) -> Vec<Path> {
        let below = self.children.iter().enumerate().flat_map(|(index, child)| {
            child.paths().into_iter().map(move |path| std::iter::once(index).chain(path).collect())
        });
        std::iter::once(Path::new()).chain(below).collect()
    }

    fn at(&self, path: &[usize]) -> &Self {
        path.iter().fold(self, |tree, index| &tree.children[*index])
    }

    fn at_mut(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |tree, index| &mut tree.children[*index])
    }

    /// The number of nodes that are not plain.
    pub fn size(&self) -> usize {
        usize::from(!self.is_plain()) + self.children.iter().map(Self::size).sum::<usize>()
    }

    pub fn is_library(&self) -> bool {
        self.production.symbol == "library"
    }

    /// The name of the production that is a fault. A tree has at most one.
    pub fn fault(&self) -> Option<&'static str> {
        self.production.is_fault.then_some(self.production.name).or_else(|| self.children.iter().find_map(Self::fault))
    }

    /// The names of the productions that are not plain.
    pub fn features(&self) -> BTreeSet<&'static str> {
        let own = (!self.is_plain()).then_some(self.production.name);
        self.children.iter().flat_map(Self::features).chain(own).collect()
    }

    /// The trees of a lesser size in which one node is made plain. One of the nodes below it may then take the place of
    /// any of the same symbol.
    fn smaller_at(&self, path: &[usize]) -> impl Iterator<Item = Self> {
        let node = self.at(path);
        let plain = Self::plain(node.production.symbol, node.seed);
        let mut replacements = vec![plain.clone()];
        let (slots, is_plain) = (plain.paths(), node.is_plain());
        for below in node.paths().iter().map(|path| node.at(path)).filter(|it| !is_plain && it.size() > 0) {
            for slot in slots.iter().filter(|slot| plain.at(slot).production.symbol == below.production.symbol) {
                replacements.push(plain.with(slot, below.clone()));
            }
        }
        replacements.retain(|it| it.size() < node.size());
        replacements.sort_by_key(Self::size);
        replacements.into_iter().map(move |replacement| self.with(path, replacement))
    }

    fn with(&self, path: &[usize], node: Self) -> Self {
        let mut tree = self.clone();
        *tree.at_mut(path) = node;
        tree
    }

    /// Makes the tree smaller for as long as it stays of interest.
    pub fn shrink(mut self, is_of_interest: impl Fn(&Self) -> bool) -> Self {
        loop {
            let (size, mut next) = (self.size(), 0);
            while let Some(path) = self.paths().get(next) {
                let smaller = self.smaller_at(path).find(&is_of_interest);
                match smaller {
                    Some(smaller) => self = smaller,
                    None => next += 1,
                }
            }
            if self.size() == size {
                return self;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trees(selection: &Selection) -> Vec<Tree> {
        (0..200).map(|number| Tree::grow(1, number, selection)).collect()
    }

    #[test]
    fn shrinking_keeps_what_is_of_interest_and_little_else() {
        let has_it = |tree: &Tree| tree.features().contains("catch-by-type");
        let mut trees = trees(&Selection { favor: vec!["catch-by-type".into()], ..Selection::default() });
        trees.retain(|tree| has_it(tree) && tree.size() > 10);
        assert!(trees.len() > 10);
        for tree in trees.into_iter().take(10).map(|tree| tree.shrink(has_it)) {
            assert!(has_it(&tree) && tree.size() <= 5, "{:?}", tree.features());
        }
    }

    #[test]
    fn a_production_can_be_left_out() {
        let has_it = |trees: Vec<Tree>| trees.iter().any(|tree| tree.features().contains("managed"));
        assert!(has_it(trees(&Selection::default())));
        assert!(!has_it(trees(&Selection { without: vec!["managed".into()], ..Selection::default() })));
    }
}
