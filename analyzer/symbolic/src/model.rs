//! Shows that some run takes a path, by finding inputs and passes of its loops that meet all that it has decided.
//!
//! Ranges and proofs miss some contradictions, as that of `n % 2 == 0` and `n == 3`. Numbers that fit miss none.

use cudalint_base::limits::Limit;

use super::{Atom, AtomKind, Condition, Facts, Poly, Source};

/// A range with no more values than this is tried in full.
const SMALL_RANGE: i128 = 32;
/// Values that often meet a test of size, or of being a multiple.
const ROUND: [i128; 10] = [0, 1, 2, 3, 4, 32, 1000, 1024, 1 << 20, -1];

/// Conditions that share symbols, and those symbols.
#[derive(Default)]
struct Group {
    symbols: Vec<Atom>,
    conditions: Vec<Condition>,
}

impl Facts {
    /// Whether some inputs and counters meet all the facts and `decisions` that are about those alone. A condition that
    /// has an unknown value or a thread in it is passed over.
    pub fn has_model<'a>(&self, decisions: impl IntoIterator<Item = &'a Condition>) -> bool {
        let mut conditions =
            self.conditions_on(&|atom| atom.sources().has(Source::Input) || atom.sources().has(Source::Counter));
        conditions.extend(decisions.into_iter().cloned());
        let mut groups: Vec<Group> = Vec::new();
        while let Some(condition) = conditions.pop() {
            let sources = condition.poly().sources();
            if sources.has_unknown() || sources.has(Source::Thread) || sources.has(Source::Block) {
                continue;
            }
            let symbols = condition.poly().symbols();
            let mut group = Group::default();
            for other in groups.extract_if(.., |group| symbols.iter().any(|it| group.symbols.contains(it))) {
                group.symbols.extend(other.symbols);
                group.conditions.extend(other.conditions);
            }
            for symbol in symbols {
                if group.symbols.contains(&symbol) {
                    continue;
                }
                if let AtomKind::Index { low, high, .. } = symbol.kind() {
                    let index = Poly::from(symbol.clone());
                    conditions.extend([Condition::at_most(low, &index), Condition::at_most(&index, high)]);
                }
                group.symbols.push(symbol);
            }
            group.conditions.push(condition);
            groups.push(group);
        }
        groups.iter().all(|group| self.solve(&group.symbols, &group.conditions, &mut 0))
    }

    fn solve(&self, symbols: &[Atom], conditions: &[Condition], tries: &mut usize) -> bool {
        // A condition that is left with no symbol and no value divides by zero.
        let Some((symbol, rest)) = symbols.split_first() else { return conditions.is_empty() };
        self.candidates(symbol, conditions).into_iter().any(|value| {
            *tries += 1;
            if Limit::InputChoices.is_passed(*tries) {
                return false;
            }
            let mut left = Vec::new();
            for condition in conditions.iter().map(|it| it.replace(symbol, &value.into())) {
                match condition.as_constant() {
                    Some(false) => return false,
                    Some(true) => {}
                    None => left.push(condition),
                }
            }
            self.solve(rest, &left, tries)
        })
    }

    /// The ends of the symbol's range, round numbers, and the values near where each comparison changes its answer.
    fn candidates(&self, symbol: &Atom, conditions: &[Condition]) -> Vec<i128> {
        let range = self.atom_range(symbol);
        if range.high - range.low <= SMALL_RANGE {
            return (range.low..=range.high).collect();
        }
        let mut near = vec![range.low, range.high];
        conditions.iter().for_each(|condition| turning_points(condition.poly(), &mut near));
        let mut values = Vec::new();
        for value in ROUND.into_iter().chain(near.iter().flat_map(|it| [*it, it + 1, it - 1])) {
            if range.contains(value) && !values.contains(&value) {
                values.push(value);
            }
        }
        values
    }
}

fn turning_points(poly: &Poly, found: &mut Vec<i128>) {
    for (coefficient, factors) in poly.monomials() {
        let root = -poly.constant_part() / coefficient;
        found.push(root);
        for atom in factors {
            match atom.kind() {
                AtomKind::Op(_, a, b) => {
                    let by = b.as_constant().unwrap_or(1);
                    found.extend([by, root.saturating_mul(by).clamp(i64::MIN.into(), i64::MAX.into())]);
                    [a, b].into_iter().for_each(|part| turning_points(part, found));
                }
                AtomKind::Choice(test, yes, no) => {
                    [test.poly(), yes, no].into_iter().for_each(|it| turning_points(it, found))
                }
                AtomKind::Symbol(_) | AtomKind::Index { .. } => {}
            }
        }
    }
}
