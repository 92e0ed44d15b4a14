//! The list of what went wrong in a run, and its figures.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::case::Case;

pub fn list(cases: &[Case], out: &mut impl Write) -> io::Result<()> {
    for case in cases {
        if let Some(error) = case.false_error() {
            writeln!(out, "{}: FALSE ERROR at {}", case.name(), case.describe(error))?;
        } else if let Some(flaw) = case.flaw_of_grammar() {
            writeln!(out, "{}: FLAW OF THE GRAMMAR: {flaw}", case.name())?;
        } else if let Some(warning) = case.false_warning() {
            writeln!(out, "{}: false warning at {}", case.name(), case.describe(warning))?;
        }
    }
    Ok(())
}

pub fn summarize(cases: &[Case], lists_numbers: bool, out: &mut impl Write) -> io::Result<()> {
    let are_libraries = cases.iter().any(|case| case.tree.is_library());
    let passing = Vec::from_iter(cases.iter().filter(|case| case.truth.never_fails()));
    let failing = Vec::from_iter(cases.iter().filter(|case| case.fails()));
    let (all, not_judged) = (cases.len(), cases.len() - passing.len() - failing.len());
    let noun = if are_libraries { "libraries" } else { "programs" };
    writeln!(out, "{all} {noun}: {} never fail, {} fail, {not_judged} not judged", passing.len(), failing.len())?;
    let mut figure = |among: &[&Case], words: &str, holds: fn(&Case) -> bool| {
        let numbers = Vec::from_iter(among.iter().filter(|case| holds(case)).map(|case| case.number.to_string()));
        let percent = 100.0 * numbers.len() as f64 / among.len().max(1) as f64;
        let listed = if lists_numbers { format!(": {}", numbers.join(",")) } else { String::new() };
        writeln!(out, "{:7} ({percent:5.1}%) {words}{listed}", numbers.len())
    };
    figure(&passing, "never fail and draw a false error", |case| case.false_error().is_some())?;
    figure(&passing, "of these, only at calls that no run reaches", |case| {
        case.false_error().is_some() && case.errors().all(|it| !case.is_on(it, case.truth.reached.iter().copied()))
    })?;
    figure(&passing, "never fail and draw a warning", |case| case.findings.iter().any(|it| !it.is_error()))?;
    if are_libraries {
        figure(&passing, "of these, have no fault and draw a false warning", |case| case.false_warning().is_some())?;
    }
    figure(&failing, "fail and draw an error", draws_error)?;
    figure(&failing, "of these, one at a line where no run fails first", |case| {
        case.errors().any(|error| !case.is_on(error, case.truth.failures.iter().map(|(line, _)| *line)))
    })?;
    figure(&failing, "fail and draw no error", |case| !draws_error(case))?;
    if are_libraries {
        figure(&failing, "of these, draw a warning of a fault", draws_only_warning)?;
        by_fault(&failing, out)?;
    }
    Ok(())
}

fn by_fault(failing: &[&Case], out: &mut impl Write) -> io::Result<()> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for case in failing {
        groups.entry(case.tree.fault().unwrap_or("none")).or_default().push(*case);
    }
    writeln!(out, "\n   fail   error warning  fault")?;
    for (fault, cases) in groups {
        let count = |holds: fn(&Case) -> bool| cases.iter().filter(|case| holds(case)).count();
        writeln!(out, "{:7} {:7} {:7}  {fault}", cases.len(), count(draws_error), count(draws_only_warning))?;
    }
    Ok(())
}

fn draws_error(case: &Case) -> bool {
    case.errors().next().is_some()
}

fn draws_only_warning(case: &Case) -> bool {
    !draws_error(case) && case.warnings_of_faults().next().is_some()
}
