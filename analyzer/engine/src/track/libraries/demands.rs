//! Turns the checks in a row of shapes into what they ask of one call's arguments.

use cudalint_base::limits::Limit;
use cudalint_cuda::shapes::{Clause, Row, Term, Verb};
use cudalint_events::Argument;
use cudalint_events::library::{Demand, Stretch};
use cudalint_symbolic::{Answer, Poly};

use super::scope::Scope;

const POINTER_BYTES: i128 = 8;

/// The elements of one vector or matrix: `lines` runs of `length`, which start `step` apart.
struct OperandLayout {
    length: Poly,
    lines: Poly,
    step: Poly,
}

fn name(term: &Term) -> Option<&'static str> {
    if let Term::Name(name) = term { Some(name) } else { None }
}

impl Scope<'_> {
    pub fn demands(&self, row: &Row) -> Vec<Demand> {
        let (mut demands, mut operands) = (Vec::new(), Vec::new());
        for clause in &row.clauses {
            match clause {
                Clause::Check(verb @ (Verb::Vector | Verb::Matrix | Verb::Band), terms) => {
                    operands.extend(self.layout(*verb, terms, &mut demands));
                }
                Clause::Check(Verb::Use, terms) => {
                    for descriptor in terms.iter().filter_map(|it| self.descriptor(name(it)?)) {
                        let own = Scope { state: self.state, bindings: descriptor.bindings.clone() };
                        demands.extend(
                            own.demands(descriptor.row).into_iter().filter(|it| matches!(it, Demand::Extent(_))),
                        );
                    }
                }
                Clause::Check(verb, terms) => demands.extend(self.relation(*verb, terms)),
                Clause::Let(..) => {}
            }
        }
        // With an empty operand or a factor of 0, the call need not read the others.
        let is_empty = |number: &Poly| self.constant(number).is_some_and(|it| it <= 0);
        let is_idle = operands.iter().any(|(_, it)| is_empty(&it.length) || is_empty(&it.lines))
            || self.get("batch").and_then(|it| it.value.poly()).is_some_and(is_empty)
            || self.get("alpha").is_some_and(|it| self.points_to_zero(it) == Some(true));
        for (operand, layout) in operands.iter().filter(|(_, it)| !is_idle && !is_empty(&it.step)) {
            demands.extend(self.stretches(operand, layout).into_iter().flatten().map(Demand::Extent));
        }
        demands
    }

    fn argument(&self, term: &Term) -> Option<Argument> {
        self.get(name(term)?).cloned()
    }

    fn table(&self, operand: &str) -> Option<&Argument> {
        self.bindings.iter().find(|(name, _)| name.strip_suffix("[]") == Some(operand)).map(|(_, table)| table)
    }

    /// The name and the layout of a vector or a matrix. What a matrix asks of its leading dimension is added to
    /// `demands`.
    fn layout(&self, verb: Verb, terms: &[Term], demands: &mut Vec<Demand>) -> Option<(&'static str, OperandLayout)> {
        let operand = name(terms.first()?)?;
        let (rows, lines) = match &terms[1..] {
            [count] => {
                let step = self.attribute(operand, "inc").map_or(Some(Poly::ONE), |it| self.number_of(&it.value))?;
                return Some((operand, OperandLayout { length: Poly::ONE, lines: self.number(count)?, step }));
            }
            [rows, columns] => (self.number(rows)?, self.number(columns)?),
            [rows, columns, turned] => (self.choose(turned, columns, rows)?, self.choose(turned, rows, columns)?),
            _ => return None,
        };
        let (matrix, leading) = (self.get(operand).or(self.table(operand))?, self.attribute(operand, "ld")?);
        let step = self.number_of(&leading.value)?;
        if self.constant(&lines).is_none_or(|lines| lines > 0) {
            let (matrix, leading) = (matrix.clone(), leading.clone());
            demands.push(Demand::Leading { matrix, leading, given: step.clone(), least: rows.clone() });
        }
        // A band's last column may hold one element alone.
        Some((operand, OperandLayout { length: if verb == Verb::Band { Poly::ONE } else { rows }, lines, step }))
    }

    fn stretches(&self, operand: &str, OperandLayout { length, lines, step }: &OperandLayout) -> Option<Vec<Stretch>> {
        if self.attribute(operand, "factor").is_some_and(|it| self.points_to_zero(it) != Some(false)) {
            return None;
        }
        let mut elements = &(&lines.plus(-1) * step) + length;
        let mut dimensions = vec![length.clone(), lines.clone(), step.clone()];
        let batch = self.get("batch").and_then(|it| self.number_of(&it.value));
        if let Some(stride) = self.attribute(operand, "stride").or(self.get("stride")) {
            elements = &elements + &(&batch.as_ref()?.plus(-1) * &self.number_of(&stride.value)?);
            dimensions.extend(batch.clone());
        }
        let bytes = self.element_size(operand).map(|size| &elements * &size);
        let from = |start| Some(Stretch { start, bytes: bytes.clone()?, dimensions: dimensions.clone() });
        let Some((table, batch)) = self.table(operand).zip(batch) else {
            return from(self.get(operand)?.clone()).map(|it| vec![it]);
        };
        let count = usize::try_from(self.constant(&batch).unwrap_or(1)).unwrap_or(0);
        let entries = (0..Limit::BatchPointers.cap(count) as i128).filter_map(|at| {
            let value = self.read(&table.pointer().plus(&(at * POINTER_BYTES).into()), POINTER_BYTES)?;
            from(Argument { value, ..table.clone() })
        });
        let own = Stretch { start: table.clone(), bytes: batch.times(POINTER_BYTES), dimensions: vec![batch.clone()] };
        Some([own].into_iter().chain(entries).collect())
    }

    fn relation(&self, verb: Verb, terms: &[Term]) -> Option<Demand> {
        let constant = |term| self.constant(&self.number(term)?);
        match (verb, terms) {
            (Verb::Distinct, [a, b, test]) if self.test(test)?.1 == Answer::Yes => {
                Some(Demand::Distinct([self.argument(a)?, self.argument(b)?]))
            }
            (Verb::Agree, [a, first, b, second]) => Some(Demand::Agree([
                (self.argument(a)?, self.number(first)?),
                (self.argument(b)?, self.number(second)?),
            ])),
            (Verb::Transform, [plan, planned, called]) => Some(Demand::Transform {
                plan: self.argument(plan)?,
                planned: constant(planned)?,
                called: constant(called)?,
            }),
            _ => None,
        }
    }
}
