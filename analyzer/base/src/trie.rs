//! A persistent map from hashes to values.
//!
//! Paths that fork share most of their state. Unlike the maps of the usual crates, this one can walk two versions
//! together and skip what they share, which is what makes joining paths cheap.

use std::rc::Rc;

const FAN_BITS: u32 = 3;
const FAN: usize = 1 << FAN_BITS;

#[derive(Debug)]
pub struct Trie<V>(Node<V>);

#[derive(Debug)]
enum Node<V> {
    Empty,
    Leaf(Rc<Leaf<V>>),
    Branch(Rc<[Trie<V>; FAN]>),
}

/// The key comes first, so that it shares a cache line with the counts of the `Rc`.
#[derive(Clone, Debug)]
#[repr(C)]
struct Leaf<V>(u64, V);

impl<V> Clone for Trie<V> {
    #[inline]
    fn clone(&self) -> Self {
        Trie(match &self.0 {
            Node::Empty => Node::Empty,
            Node::Leaf(leaf) => Node::Leaf(leaf.clone()),
            Node::Branch(children) => Node::Branch(children.clone()),
        })
    }
}

impl<V> Default for Trie<V> {
    fn default() -> Self {
        Trie(Node::Empty)
    }
}

#[inline]
fn slot(key: u64, level: u32) -> usize {
    (key >> (level * FAN_BITS)) as usize % FAN
}

impl<V: Clone> Trie<V> {
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Node::Empty)
    }

    pub fn get(&self, key: u64) -> Option<&V> {
        self.get_at(key, 0)
    }

    fn get_at(&self, key: u64, mut level: u32) -> Option<&V> {
        let mut trie = self;
        loop {
            match &trie.0 {
                Node::Empty => return None,
                Node::Leaf(leaf) => return (leaf.0 == key).then_some(&leaf.1),
                Node::Branch(children) => trie = &children[slot(key, level)],
            }
            level += 1;
        }
    }

    /// The key's own leaf, or the empty place for it.
    fn place(&mut self, key: u64, level: u32) -> &mut Node<V> {
        if let Node::Leaf(leaf) = &self.0
            && leaf.0 != key
        {
            let (at, mut children) = (slot(leaf.0, level), <[Trie<V>; FAN]>::default());
            children[at] = std::mem::take(self);
            self.0 = Node::Branch(Rc::new(children));
        }
        match &mut self.0 {
            Node::Branch(children) => Rc::make_mut(children)[slot(key, level)].place(key, level + 1),
            place => place,
        }
    }

    pub fn get_mut(&mut self, key: u64) -> Option<&mut V> {
        self.get(key)?;
        if let Node::Leaf(leaf) = self.place(key, 0) { Some(&mut Rc::make_mut(leaf).1) } else { None }
    }

    pub fn insert(&mut self, key: u64, value: V) {
        *self.place(key, 0) = Node::Leaf(Rc::new(Leaf(key, value)));
    }

    pub fn remove(&mut self, key: u64) {
        if self.get(key).is_some() {
            self.remove_at(key, 0);
        }
    }

    fn remove_at(&mut self, key: u64, level: u32) {
        if let Node::Branch(children) = &mut self.0 {
            let children = Rc::make_mut(children);
            children[slot(key, level)].remove_at(key, level + 1);
            if !children.iter().all(Trie::is_empty) {
                return;
            }
        }
        self.0 = Node::Empty;
    }

    pub fn for_each<'a>(&'a self, visit: &mut impl FnMut(u64, &'a V)) {
        match &self.0 {
            Node::Empty => {}
            Node::Leaf(leaf) => visit(leaf.0, &leaf.1),
            Node::Branch(children) => children.iter().for_each(|child| child.for_each(visit)),
        }
    }

    pub fn entries(&self) -> Vec<(u64, &V)> {
        let mut entries = Vec::new();
        self.for_each(&mut |key, value| entries.push((key, value)));
        entries
    }

    /// The keys that one of the two has written since they parted, with the value on each side.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<(u64, Option<&'a V>, Option<&'a V>)> {
        let mut found = Vec::new();
        self.differences_at(other, 0, &mut found);
        found
    }

    fn differences_at<'a>(&'a self, other: &'a Self, level: u32, found: &mut Vec<(u64, Option<&'a V>, Option<&'a V>)>) {
        match (&self.0, &other.0) {
            (Node::Empty, Node::Empty) => {}
            (Node::Leaf(left), Node::Leaf(right)) if Rc::ptr_eq(left, right) => {}
            (Node::Branch(left), Node::Branch(right)) if Rc::ptr_eq(left, right) => {}
            (Node::Branch(left), Node::Branch(right)) => {
                left.iter().zip(&**right).for_each(|(left, right)| left.differences_at(right, level + 1, found));
            }
            _ => {
                self.for_each(&mut |key, left| match other.get_at(key, level) {
                    Some(right) if std::ptr::eq(left, right) => {}
                    right => found.push((key, Some(left), right)),
                });
                other.for_each(&mut |key, right| {
                    if self.get_at(key, level).is_none() {
                        found.push((key, None, Some(right)));
                    }
                });
            }
        }
    }

    /// Adds the entries that only `other` has.
    pub fn absorb(&mut self, other: &Self) {
        let mine = self.clone();
        for (key, left, right) in mine.differences(other) {
            if let (None, Some(value)) = (left, right) {
                self.insert(key, value.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    fn apply(trie: &mut Trie<u8>, model: &mut BTreeMap<u64, u8>, steps: &[(u64, Option<u8>)]) {
        for &(key, value) in steps {
            match value {
                Some(value) => (trie.insert(key, value), model.insert(key, value)),
                None => (trie.remove(key), model.remove(&key)),
            };
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(2026), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]
        #[test]
        fn versions_agree_with_an_ordinary_map(
            before in prop::collection::vec((0..200u64, any::<Option<u8>>()), 0..80),
            after in prop::collection::vec((0..200u64, any::<Option<u8>>()), 0..20),
        ) {
            let (mut old, mut old_model) = (Trie::default(), BTreeMap::new());
            apply(&mut old, &mut old_model, &before);
            let (mut new, mut new_model) = (old.clone(), old_model.clone());
            apply(&mut new, &mut new_model, &after);
            let differences = old.differences(&new);
            for key in 0..200 {
                prop_assert_eq!(old.get(key), old_model.get(&key));
                prop_assert_eq!(new.get(key), new_model.get(&key));
                prop_assert!(old.get(key) == new.get(key) || differences.contains(&(key, old.get(key), new.get(key))));
            }
        }
    }
}
