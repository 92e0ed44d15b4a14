//! Turns a statement of PTX into C++, as far as it ends the thread, tells the lanes apart or uses shared memory; and a
//! `static_assert` into a call.

use std::ops::Range;

use cudalint_base::integer::IntType;
use cudalint_base::source::{Origin, Span};

use super::simple_path;
use crate::ir::{Assembly, BinaryOp, Call, Expr, ExprKind, Stmt, StmtKind};
use crate::reader::Reader;
use crate::stream::View;

/// `"=r"(x)`
struct Operand {
    constraint: &'static str,
    open: usize,
}

impl Operand {
    fn is_output(&self) -> bool {
        self.constraint.contains(['=', '+'])
    }

    fn tokens(&self, view: View) -> Range<usize> {
        self.open + 1..view.partner(self.open)
    }
}

/// An access to shared memory at an operand.
struct SharedAccess<'a> {
    predicate: Option<&'a str>,
    operand: usize,
    offset: u64,
    size: u64,
    writes: bool,
}

impl Reader<'_> {
    /// A `static_assert` with `==`, `<=` or `>=` says what a template's arguments can be. Any other is left out.
    pub(super) fn static_assertion(&mut self, view: View, at: usize) -> StmtKind {
        let inside = view.is(at + 1, "(").then(|| view.inside(at + 1));
        let claim = inside.map(|it| it.until(it.item_end(at + 2)));
        match claim.filter(|it| (at + 2..it.end).any(|at| matches!(it.text(at), "==" | "<=" | ">="))) {
            Some(claim) => {
                StmtKind::Expr(call("__cudalint_claim", [self.expression(claim, at + 2)], view.span(at..claim.end)))
            }
            None => StmtKind::Empty,
        }
    }

    /// The statement runs from `at` to the end of the view.
    pub(super) fn assembly(&mut self, view: View, at: usize) -> StmtKind {
        let span = view.span(at..view.end);
        let start = (at..view.end).find(|it| view.is(*it, "(")).map_or(view.end, |open| open + 1);
        let end = (start..view.end).find(|it| matches!(view.text(*it), ":" | "::" | ")")).unwrap_or(view.end);
        let strings: Option<String> =
            (start..end).map(|it| view.text(it).strip_prefix('"')?.strip_suffix('"')).collect();
        let Some(text) = strings.map(|it| it.replace("\\n", " ").replace("\\t", " ")) else {
            return StmtKind::Unknown { mentions: view.names(at..view.end), assembly: Some(Assembly::MayWait) };
        };
        let words = Vec::from_iter(text.split([' ', '\t', ';', '{', '}', ',']).filter(|it| !it.is_empty()));
        let is_operand = |it: &usize| view.text(*it).starts_with('"') && view.is(it + 1, "(");
        let operands = (end..view.end).filter(is_operand).map(|it| Operand { constraint: view.text(it), open: it + 1 });
        let operands = Vec::from_iter(operands);
        let mut value = |operand: &Operand| self.expression(view.inside(operand.open), operand.open + 1);

        let result = match (&words[..], &operands[..]) {
            _ if words.iter().any(|it| matches!(*it, "exit" | "trap")) => {
                return StmtKind::Expr(call("__trap", [], span));
            }
            ([_, "%0", "%%laneid" | "%laneid"], [_]) => Some(call("__lane", [], span)),
            (["shfl.sync.idx.b32", "%0", "%1", "0", _, _], [_, from]) => {
                Some(call("__shfl_sync", [number(u32::MAX.into(), span), value(from), number(0, span)], span))
            }
            (_, [_, from]) if has(&words, &["cvta.to.shared"]) && !has(&words, &["ld", "st", "cp.", "mbarrier"]) => {
                Some(call("__cvta_generic_to_shared", [value(from)], span))
            }
            (_, [_] | [_, _]) if has(&words, &["elect.sync"]) => Some(call("__elect", [], span)),
            _ => None,
        };
        if let Some((result, output)) = result.zip(operands.first().filter(|it| it.is_output())) {
            return StmtKind::Expr(Expr { kind: ExprKind::Assign(None, value(output).into(), result.into()), span });
        }
        let accesses = text.split(';').filter_map(shared_access).filter_map(|it| {
            let base = value(operands.get(it.operand)?);
            let address =
                Expr { kind: ExprKind::Binary(BinaryOp::Add, base.into(), number(it.offset, span).into()), span };
            let arguments = [address, number(it.size, span), number(it.writes.into(), span)];
            let kind = StmtKind::Expr(call("__cudalint_shared", arguments, span));
            let Some(predicate) = it.predicate else { return Some(kind) };
            let condition = value(operands.get(tested_operand(&words, predicate)?)?);
            Some(StmtKind::If { condition, then: Stmt { kind, span }.into(), otherwise: None, constexpr: false })
        });
        let mut kinds = Vec::from_iter(accesses);
        // Any operand of 64 bits may be an address that is stored to.
        let changed = operands
            .iter()
            .filter(|it| it.is_output() || !matches!(it.constraint, "\"r\"" | "\"n\"" | "\"f\"" | "\"h\""));
        let mentions = changed.flat_map(|it| view.names(it.tokens(view))).collect();
        let rest = StmtKind::Unknown { mentions, assembly: Some(effect(&words)) };
        if kinds.is_empty() {
            return rest;
        }
        kinds.push(rest);
        StmtKind::Block(kinds.into_iter().map(|kind| Stmt { kind, span }).collect())
    }
}

fn has(words: &[&str], starts: &[&str]) -> bool {
    words.iter().any(|word| starts.iter().any(|it| word.starts_with(it)))
}

fn effect(words: &[&str]) -> Assembly {
    const IN_STEP: [&str; 12] = [
        "bar.warp",
        "shfl.",
        "vote.",
        "redux.",
        "match.",
        "elect.",
        "mma.",
        "wmma.",
        "ldmatrix.",
        "stmatrix.",
        "fence.",
        "membar.",
    ];
    // The two loads are here because a thread may spin on a flag that it loads in those ways.
    const WAITS: [&str; 7] = ["bar.", "barrier.", "mbarrier.", "call", "bra", "ld.volatile.shared", "ld.acquire"];
    let may_wait = |word: &&str| has(&[word], &WAITS) && !has(&[word], &["bar.warp", "mbarrier.init"]);
    match () {
        () if words.iter().any(may_wait) => Assembly::MayWait,
        () if words.is_empty() || has(words, &IN_STEP) => Assembly::Collective,
        () => Assembly::Plain,
    }
}

/// The `k` of `setp.ne.b32 predicate, %k, 0`.
fn tested_operand(words: &[&str], predicate: &str) -> Option<usize> {
    let is_it = |it: &&[&str]| it[0].starts_with("setp.ne.") && it[1] == predicate && it[3] == "0";
    words.windows(4).find(is_it)?[2].strip_prefix('%')?.parse().ok()
}

fn shared_access(instruction: &str) -> Option<SharedAccess<'_>> {
    let mut words =
        instruction.split([' ', '\t', '{', '}']).filter(|it| !it.is_empty() && !it.ends_with(':')).peekable();
    let predicate = words.next_if(|it| it.starts_with('@')).map(|it| &it[1..]);
    let name = words.next()?;
    let is = |starts: &[&str]| has(&[name], starts);
    let bits = name.rsplit('.').next()?.trim_start_matches(char::is_alphabetic).parse::<u64>().unwrap_or(8);
    let lanes = [(".v2.", 2), (".v4.", 4)].into_iter().find(|it| name.contains(it.0)).map_or(1, |it| it.1);
    let (size, writes) = match () {
        () if is(&["cp.async.cg.shared"]) => (16, true),
        () if is(&["cp.async.ca.shared"]) => (4, true),
        () if is(&["ld.shared", "st.shared"]) => (bits / 8 * lanes, is(&["st"])),
        () if is(&["ldmatrix.", "stmatrix."]) => (16, is(&["st"])),
        () if is(&["mbarrier.init", "mbarrier.arrive", "mbarrier.try_wait", "mbarrier.test_wait"]) => {
            (8, is(&["mbarrier.init"]))
        }
        () => return None,
    };
    let address = instruction.split_once('[')?.1.split_once(']')?.0.trim().strip_prefix('%')?;
    let (operand, offset) = address.split_once('+').unwrap_or((address, "0"));
    Some(SharedAccess {
        predicate,
        operand: operand.trim().parse().ok()?,
        offset: offset.trim().parse().ok()?,
        size,
        writes,
    })
}

fn number(value: u64, span: Span) -> Expr {
    Expr { kind: ExprKind::Int(value, IntType::standard(32, false)), span }
}

fn call<const N: usize>(name: &str, args: [Expr; N], span: Span) -> Expr {
    let callee = Expr { kind: ExprKind::Name(simple_path(name.into())), span };
    let call = Call { callee, args: args.into(), launch: None, name_span: span, origin: Origin::Plain };
    Expr { kind: ExprKind::Call(Box::new(call)), span }
}
