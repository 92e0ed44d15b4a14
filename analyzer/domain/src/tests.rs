//! The operations on a path's state, with no program round them.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_symbolic::{Condition, Poly, Range, Source};
use rustc_hash::FxHashMap;

use super::*;

struct NoClosures;

impl Captures for NoClosures {
    fn captured_by(&self, _: FunctionId) -> Vec<RegionId> {
        Vec::new()
    }
}

fn variable(state: &mut PathState, ids: &mut Ids) -> Pointer {
    let (id, birth) = (RegionId(ids.fresh()), Birth::Local(Name::default(), Span::BUILT_IN));
    state.regions.insert(id.0, Region::new(MemoryKind::Pageable, Some(16.into()), birth, Rest::Unset));
    id.start()
}

fn load(state: &PathState, at: &Pointer, size: u32) -> Value {
    state.region(at.region).unwrap().read(at.region, &at.offset, size)
}

fn input(ids: &mut Ids) -> Poly {
    Poly::symbol(ids.fresh(), Source::Input, Range::new(0, 3))
}

/// The two outcomes of a test of an input, and the condition of the first.
fn fork(state: &PathState, ids: &mut Ids) -> (PathState, PathState, Condition) {
    let condition = Condition::truth(&input(ids));
    let [yes, no] = [condition.clone(), condition.negated()].map(|outcome| {
        let mut side = state.clone();
        side.facts.assume(&outcome);
        side.decided(outcome);
        side
    });
    (yes, no, condition)
}

#[test]
fn a_load_gives_what_was_stored_in_those_very_bytes() {
    let (mut state, ids) = (PathState::default(), &mut Ids::default());
    let x = variable(&mut state, ids);
    state.store(&x, 4, &Value::number(7), ids);
    assert_eq!(load(&state, &x, 4), Value::number(7));
    assert_eq!(load(&state, &x.at(4), 4), Value::Unset);
    assert!(matches!(load(&state, &x.at(2), 4), Value::Unknown(_)));
}

#[test]
fn a_store_at_an_unknown_index_spares_the_other_fields_of_each_element() {
    let (mut state, ids) = (PathState::default(), &mut Ids::default());
    let x = variable(&mut state, ids);
    state.store(&x, 4, &Value::number(1), ids);
    state.store(&x.at(4), 4, &Value::number(2), ids);
    state.store(&x.plus(&input(ids).times(8)), 4, &Value::number(3), ids);
    assert!(matches!(load(&state, &x, 4), Value::Unknown(_)));
    assert_eq!(load(&state, &x.at(4), 4), Value::number(2));
}

#[test]
fn invalidation_follows_pointers_and_keeps_extents() {
    let (mut state, ids) = (PathState::default(), &mut Ids::default());
    let [outer, inner, other] = [(); 3].map(|()| variable(&mut state, ids));
    state.store(&outer, 8, &inner.clone().into(), ids);
    state.store(&inner, 4, &Value::number(1), ids);
    state.store(&other, 4, &Value::number(2), ids);
    assert_eq!(state.invalidate(outer.region, &NoClosures, ids), [Value::number(1)]);
    assert!(matches!(load(&state, &inner, 4), Value::Unknown(_)));
    assert!(state.region(inner.region).is_some_and(|it| it.escaped && it.extent == Some(16.into())));
    assert_eq!(load(&state, &other, 4), Value::number(2));
}

#[test]
fn a_pointer_escapes_where_its_bytes_become_unknown() {
    let (mut state, ids) = (PathState::default(), &mut Ids::default());
    let [holder, held] = [(); 2].map(|()| variable(&mut state, ids));
    assert!(state.store(&holder, 8, &held.clone().into(), ids));
    state.invalidate_range(&holder.at(8), Some(&8.into()), ids);
    assert!(!state.region(held.region).unwrap().escaped);
    state.invalidate_range(&holder.at(4), Some(&1.into()), ids);
    assert!(state.region(held.region).unwrap().escaped);
}

#[test]
fn a_join_makes_a_choice_of_numbers_that_differ() {
    let (mut state, ids) = (PathState::default(), &mut Ids::default());
    let x = variable(&mut state, ids);
    let (mut yes, mut no, condition) = fork(&state, ids);
    yes.store(&x, 4, &Value::number(1), ids);
    no.store(&x, 4, &Value::number(2), ids);
    let (joined, lost) = Fork::between(&yes, &no, ids).join(&FxHashMap::default(), false).unwrap();
    let value = load(&joined, &x, 4);
    let given = |outcome| joined.facts.given(outcome).unwrap().constant(value.poly().unwrap());
    assert_eq!((given(&condition), given(&condition.negated()), lost), (Some(1), Some(2), Vec::new()));
    assert_eq!(joined.trail.depth(), 0);
}

#[test]
fn paths_that_disagree_about_a_kind_stay_apart_unless_forced() {
    let (mut state, ids) = (PathState::default(), &mut Ids::default());
    let x = variable(&mut state, ids);
    let (mut yes, no, _) = fork(&state, ids);
    yes.region_mut(x.region).kind = Some(MemoryKind::Registered);
    assert!(Fork::between(&yes, &no, ids).join(&FxHashMap::default(), false).is_none());
    let (forced, _) = Fork::between(&yes, &no, ids).join(&FxHashMap::default(), true).unwrap();
    assert_eq!(forced.region(x.region).unwrap().kind, None);
}

#[test]
fn the_two_outcomes_of_a_test_assume_nothing_together() {
    let assuming = |side| {
        let mut all = Assumptions::default();
        all.push(
            1,
            Assumption { claim: Claim::Branch(Branch { side, ..Branch::unnamed(9, false) }), span: Span::BUILT_IN },
        );
        all
    };
    let (mut yes, no) = (assuming(true), assuming(false));
    assert_eq!(yes.either(&no, 10, false).iter().count(), 0);
    // What the values of one side rest on, those of the joined path do.
    yes.push(2, Assumption { claim: Claim::ByValue, span: Span::BUILT_IN });
    assert_eq!(Vec::from_iter(yes.either(&no, 10, false).iter().map(|it| &it.claim)), [&Claim::ByValue]);
}

#[test]
fn widening_sees_all_that_a_pass_changes_but_its_counter() {
    let (mut before, ids) = (PathState::default(), &mut Ids::default());
    let [counter, sum, steady] = [(); 3].map(|()| variable(&mut before, ids));
    for place in [&counter, &sum, &steady] {
        before.store(place, 4, &Value::ZERO, ids);
    }
    let mut after = before.clone();
    for (place, value) in [(&counter, 1), (&sum, 5), (&steady, 0)] {
        after.store(place, 4, &Value::number(value), ids);
    }
    let changes = widen::changes(&before, &after, Some(counter.region), &FxHashMap::default());
    let changes = Vec::from_iter(changes.into_iter().map(|(region, earlier, cell)| (region, earlier, cell.value)));
    assert_eq!(changes, [(sum.region, Value::ZERO, Value::number(5))]);
    assert!(widen::any_number(&Poly::ONE.into(), ids.fresh()).poly.sources().has_unknown());
}
