//! The linter's half of every fixture.

use cudalint_events::finding::Finding;
use cudalint_fixtures::{Behaviour, Fixture};
use cudalint_rules::RULES;

use crate::findings;

fn disagreements(fixture: &Fixture) -> Vec<String> {
    let lint =
        |source: &str| findings(&[("main.cu", source)], |rule| rule.enabled_by_default || rule.name == fixture.rule);
    let (found, mut problems) = (lint(&fixture.program()), Vec::new());
    let mut places: Vec<_> = found.iter().map(|((_, line, _), finding)| (*line, finding.rule)).collect();
    places.sort();
    places.dedup();
    let expected: Vec<_> = fixture.expected().iter().map(|it| (it.line, it.rule)).collect();
    if places != expected {
        problems.push(format!("expected {expected:?}, found {places:?}"));
    }
    let claim = fixture.claim().unwrap();
    let program = fixture.program();
    let fails_at = |finding: &Finding| {
        let span = finding.chain.last().map_or(finding.span, |step| step.span);
        1 + program[..span.start as usize].matches('\n').count()
    };
    let own = found
        .iter()
        .find(|((_, line, _), it)| (*line == claim.line || fails_at(it) == claim.line) && it.rule == fixture.rule);
    // This ties the two halves together: the call that the GPU rejects is the one that the finding leads to.
    if claim.behaviour.status().is_some() && own.is_none() {
        problems.push(format!("no finding leads to line {}; use `later returns` if that is meant", claim.line));
    }
    match (claim.behaviour, own.and_then(|(_, finding)| finding.predicted)) {
        (Behaviour::Returns(status) | Behaviour::Refused(status), Some(predicted)) if predicted == status => {}
        (behaviour, Some(predicted)) => problems.push(format!("predicts {predicted}, but the GPU gives {behaviour:?}")),
        (_, None) => {}
    }
    problems.extend(
        lint(fixture.twin).iter().map(|(place, finding)| format!("the twin draws {place:?}: {}", finding.message)),
    );
    problems.iter().map(|problem| format!("{}: {problem}", fixture.id())).collect()
}

#[test]
fn every_fixture_draws_what_it_expects_and_its_twin_nothing() {
    let problems: Vec<_> = cudalint_fixtures::all().iter().flat_map(disagreements).collect();
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

#[test]
fn every_rule_has_a_fixture() {
    let bare: Vec<_> =
        RULES.iter().map(|rule| rule.name).filter(|name| cudalint_fixtures::of_rule(name).next().is_none()).collect();
    assert_eq!(bare, [""; 0]);
}
