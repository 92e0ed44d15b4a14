//! Checks symbolic arithmetic and its proofs against concrete evaluation.

use cudalint_base::hash::mix;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        cases: 2000,
        ..ProptestConfig::default()
    }
}

#[derive(Clone, Debug)]
enum Tree {
    Number(i128),
    Symbol(usize),
    Add(Box<Tree>, Box<Tree>),
    Sub(Box<Tree>, Box<Tree>),
    Mul(Box<Tree>, Box<Tree>),
    Op(Op, Box<Tree>, Box<Tree>),
    IfLess(Box<[Tree; 4]>),
}

fn symbol(index: usize) -> Poly {
    Poly::symbol(mix(index as u64, 0), Source::Input, if index == 0 { Range::new(-40, 40) } else { Range::new(0, 40) })
}

impl Tree {
    fn concrete(&self, values: &[i128; 3]) -> Option<i128> {
        match self {
            Tree::Number(value) => Some(*value),
            Tree::Symbol(index) => Some(values[*index]),
            Tree::Add(a, b) => a.concrete(values)?.checked_add(b.concrete(values)?),
            Tree::Sub(a, b) => a.concrete(values)?.checked_sub(b.concrete(values)?),
            Tree::Mul(a, b) => a.concrete(values)?.checked_mul(b.concrete(values)?),
            Tree::Op(op, a, b) => op.evaluate(a.concrete(values)?, b.concrete(values)?),
            Tree::IfLess(parts) => {
                let [a, b, yes, no] = [0, 1, 2, 3].map(|index| parts[index].concrete(values));
                Some(if a? < b? { (yes?, no?).0 } else { (yes?, no?).1 })
            }
        }
        .filter(|value| value.abs() < 1 << 60)
    }

    fn symbolic(&self) -> Poly {
        match self {
            Tree::Number(value) => (*value).into(),
            Tree::Symbol(index) => symbol(*index),
            Tree::Add(a, b) => &a.symbolic() + &b.symbolic(),
            Tree::Sub(a, b) => &a.symbolic() - &b.symbolic(),
            Tree::Mul(a, b) => &a.symbolic() * &b.symbolic(),
            Tree::Op(op, a, b) => Poly::apply(*op, &a.symbolic(), &b.symbolic()),
            Tree::IfLess(parts) => {
                let [a, b, yes, no] = [0, 1, 2, 3].map(|index| parts[index].symbolic());
                Poly::choice(&Condition::less(&a, &b), &yes, &no)
            }
        }
    }
}

fn tree() -> impl Strategy<Value = Tree> {
    let ops = [Op::Div, Op::Rem, Op::Min, Op::Max, Op::Shl, Op::Shr, Op::And, Op::Or, Op::Xor];
    prop_oneof![(-3..9i128).prop_map(Tree::Number), (0..3usize).prop_map(Tree::Symbol)].prop_recursive(
        3,
        10,
        2,
        move |inner| {
            let pair = || (inner.clone().prop_map(Box::new), inner.clone().prop_map(Box::new));
            prop_oneof![
                pair().prop_map(|(a, b)| Tree::Add(a, b)),
                pair().prop_map(|(a, b)| Tree::Sub(a, b)),
                pair().prop_map(|(a, b)| Tree::Mul(a, b)),
                (prop::sample::select(ops.to_vec()), pair()).prop_map(|(op, (a, b))| Tree::Op(op, a, b)),
                prop::array::uniform4(inner.clone()).prop_map(|parts| Tree::IfLess(Box::new(parts))),
            ]
        },
    )
}

fn values() -> impl Strategy<Value = [i128; 3]> {
    [-6..12i128, 0..12i128, 0..40i128]
}

/// The comparison of `tree` with zero that is true at these values.
fn true_condition(tree: &Tree, by_equality: bool, values: &[i128; 3]) -> Option<Condition> {
    let (poly, value) = (tree.symbolic(), tree.concrete(values)?);
    let (condition, holds) =
        if by_equality { (Condition::truth(&poly), value != 0) } else { (Condition::NonNegative(poly), value >= 0) };
    Some(if holds { condition } else { condition.negated() })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn arithmetic_agrees_with_concrete_evaluation(tree in tree(), values in values()) {
        let Some(expected) = tree.concrete(&values) else { return Ok(()) };
        let poly = tree.symbolic();
        prop_assert!(poly.bounds().contains(expected));
        let put_in = poly.substitute(&mut |atom| (0..3).find(|&i| symbol(i).as_atom() == Some(atom)).map(|i| values[i].into()));
        prop_assert!(put_in.as_constant() == Some(expected) || poly.sources().has(Source::Opaque));
    }

    #[test]
    fn true_facts_prove_nothing_false(
        known in prop::collection::vec((tree(), any::<bool>()), 0..4),
        asked in (tree(), any::<bool>()),
        values in values(),
    ) {
        let mut facts = Facts::default();
        for condition in known.iter().filter_map(|(tree, by_equality)| true_condition(tree, *by_equality, &values)) {
            prop_assert!(facts.assume(&condition));
        }
        let Some(value) = asked.0.concrete(&values) else { return Ok(()) };
        let (poly, question) = (asked.0.symbolic(), true_condition(&asked.0, asked.1, &values).unwrap());
        prop_assert_ne!(facts.decide(&question), Answer::No);
        prop_assert!(facts.range(&poly).contains(value));
        prop_assert!(!facts.proves_less(&poly, &value.into()) && !facts.proves_less(&value.into(), &poly));
    }
}

#[test]
fn bytes_exceed_elements_for_any_positive_count() {
    let count = &symbol(1) * &symbol(2);
    assert!(!Facts::default().proves_less(&count, &count.times(4)));
    assert!(Facts::default().with_sizes(&[&count]).proves_less(&count, &count.times(4)));
}

#[test]
fn a_grid_rounded_up_covers_its_count() {
    let blocks = Poly::apply(Op::Div, &symbol(1).plus(7), &8.into());
    assert!(Facts::default().proves_at_most(&symbol(1), &blocks.times(8)));
}

#[test]
fn a_default_beside_an_input_is_a_witness() {
    let size = Poly::choice(&Condition::less(&Poly::ONE, &symbol(1)), &symbol(2), &30.into());
    let above_twenty = |facts: &Facts, [size]: &[Poly; 1]| facts.proves_less(&20.into(), size);
    assert_eq!(Facts::default().witness([&size], &above_twenty), Some([30.into()]));
    let guarded = Facts::default().given(&Condition::less(&size, &10.into())).unwrap();
    assert_eq!(guarded.witness([&size], &above_twenty), None);
}
