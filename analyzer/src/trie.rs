//! A persistent map from hashes to values.
//!
//! Paths that fork share most of their state. Unlike the maps of the usual crates, this one can walk two versions
//! together and skip what they share, which is what makes merging paths cheap.

use std::rc::Rc;

const FAN_BITS: u32 = 3;
const FAN: usize = 1 << FAN_BITS;

#[derive(Debug)]
pub struct Trie<V>(Option<Rc<Node<V>>>);

#[derive(Clone, Debug)]
enum Node<V> {
    /// Boxed, so that a branch takes no more room than it needs.
    Leaf(u64, Box<V>),
    Branch([Trie<V>; FAN]),
}

impl<V> Clone for Trie<V> {
    fn clone(&self) -> Self {
        Trie(self.0.clone())
    }
}

impl<V> Default for Trie<V> {
    fn default() -> Self {
        Trie(None)
    }
}

fn slot(key: u64, level: u32) -> usize {
    (key >> (level * FAN_BITS)) as usize % FAN
}

impl<V: Clone> Trie<V> {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: u64) -> Option<&V> {
        self.get_at(key, 0)
    }

    fn get_at(&self, key: u64, mut level: u32) -> Option<&V> {
        let mut node = self.0.as_deref()?;
        loop {
            match node {
                Node::Leaf(found, value) => return (*found == key).then_some(value),
                Node::Branch(children) => node = children[slot(key, level)].0.as_deref()?,
            }
            level += 1;
        }
    }

    pub fn get_mut(&mut self, key: u64) -> Option<&mut V> {
        self.get(key)?;
        let (mut trie, mut level) = (self, 0);
        loop {
            match Rc::make_mut(trie.0.as_mut()?) {
                Node::Leaf(_, value) => return Some(value),
                Node::Branch(children) => trie = &mut children[slot(key, level)],
            }
            level += 1;
        }
    }

    pub fn insert(&mut self, key: u64, value: V) {
        self.insert_at(key, value, 0);
    }

    fn insert_at(&mut self, key: u64, value: V, level: u32) {
        match self.0.as_deref() {
            Some(&Node::Leaf(other, _)) if other != key => {
                let mut children: [Trie<V>; FAN] = Default::default();
                children[slot(other, level)] = std::mem::take(self);
                children[slot(key, level)].insert_at(key, value, level + 1);
                self.0 = Some(Rc::new(Node::Branch(children)));
            }
            None | Some(Node::Leaf(..)) => self.0 = Some(Rc::new(Node::Leaf(key, Box::new(value)))),
            Some(Node::Branch(_)) => {
                if let Some(Node::Branch(children)) = self.0.as_mut().map(Rc::make_mut) {
                    children[slot(key, level)].insert_at(key, value, level + 1);
                }
            }
        }
    }

    pub fn remove(&mut self, key: u64) {
        if self.get(key).is_some() {
            self.remove_at(key, 0);
        }
    }

    fn remove_at(&mut self, key: u64, level: u32) {
        if let Some(node) = self.0.as_mut().filter(|node| matches!(***node, Node::Branch(_)))
            && let Node::Branch(children) = Rc::make_mut(node)
        {
            children[slot(key, level)].remove_at(key, level + 1);
            if !children.iter().all(Trie::is_empty) {
                return;
            }
        }
        self.0 = None;
    }

    pub fn for_each<'a>(&'a self, visit: &mut impl FnMut(u64, &'a V)) {
        match self.0.as_deref() {
            None => {}
            Some(Node::Leaf(key, value)) => visit(*key, value),
            Some(Node::Branch(children)) => children.iter().for_each(|child| child.for_each(visit)),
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
        match (self.0.as_deref(), other.0.as_deref()) {
            (None, None) => {}
            (Some(left), Some(right)) if std::ptr::eq(left, right) => {}
            (Some(Node::Branch(left)), Some(Node::Branch(right))) => {
                left.iter().zip(right).for_each(|(left, right)| left.differences_at(right, level + 1, found));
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

/// A key for a name that is the same in every run.
pub fn name_key(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |key, byte| (key ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Combines two words into a well-spread key.
pub fn mix(a: u64, b: u64) -> u64 {
    let mut x = (a ^ 0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(29) ^ b;
    x = (x ^ (x >> 31)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (x ^ (x >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) ^ (x >> 32)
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
        #![proptest_config(crate::symbolic::tests::seeded())]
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
