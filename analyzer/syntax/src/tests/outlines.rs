use cudalint_base::source::Origin;

use super::*;
use crate::ir::{Body, Declaration, ExprKind, StmtKind};

fn shown(items: &[Item]) -> String {
    let show = |item: &Item| match item {
        Item::Include(outline) => format!("include[{}]", shown(&outline.items)),
        Item::Namespace { name, inline, items } => {
            format!("{}{}{{{}}}", if *inline { "inline " } else { "" }, name.show(), shown(items))
        }
        Item::NamespaceAlias { name, target } => format!("{name}=({})", target.show()),
        Item::UsingNamespace(path) => format!("using({})", path.show()),
        Item::Decl(decl) => {
            let scope: String = decl.qualifier.iter().map(|name| format!("{name}::")).collect();
            decl.names.iter().map(|(name, kind)| format!("{scope}{name}:{kind:?}")).collect::<Vec<_>>().join(",")
        }
    };
    items.iter().map(show).collect::<Vec<_>>().join(" ")
}

fn outlined(source: &str) -> String {
    shown(&Setup::new(&[("/a.cu", source)]).outline("/a.cu").items)
}

#[test]
fn names_and_namespaces() {
    assert_eq!(
        outlined("namespace a::b { extern \"C\" { void f(); } inline namespace v { int x, y; } } namespace { }"),
        "a{b{f:Prototype inline v{x:Variable,y:Variable}}} {}"
    );
    assert_eq!(outlined("namespace c = a::b; using namespace ::a;"), "c=(a, b) using(a)");
    assert_eq!(
        outlined("template <class U> void a::B<U>::f() {} S::~S() = default;"),
        "a::B::f:Function S::~S:Function"
    );
    assert_eq!(outlined("typedef enum { x, y = 2 } E; enum class F { z };"), "x:Enumerator,y:Enumerator,E:Type F:Type");
}

#[test]
fn unbalanced_braces_cost_no_later_declaration() {
    assert_eq!(outlined("void f() { } } void g() {}"), "f:Function g:Function");
    assert_eq!(
        outlined("void f() { if (a) { h(); }\nint g() { return 0; }\nint x;"),
        "f:Function g:Function x:Variable"
    );
    assert_eq!(outlined("namespace q { void f() { h(; } void g() {}"), "q{f:Function g:Function}");
    assert_eq!(outlined("struct S { int x; } void f() {} int y\nvoid g() {}"), "S:Type f:Function g:Function");
    assert_eq!(outlined("@ 1 2; void g() {}"), "g:Function");
}

#[test]
fn includes_keep_their_place() {
    let source =
        "int x;\nnamespace q {\n#include \"h.h\"\n}\nint t[] = {\n#include \"t.inc\"\n};\n#include \"h.h\"\nint z;";
    let setup = Setup::new(&[("/a.cu", source), ("/h.h", "int y;"), ("/t.inc", "1, 2")]);
    let outline = setup.outline("/a.cu");
    assert_eq!(shown(&outline.items), "x:Variable q{include[y:Variable]} t:Variable include[y:Variable] z:Variable");
    assert_eq!(decls(&outline.items)[2].parse(&meaning).declarations.show(), "t: i32[]{1, 2}");
}

#[test]
fn units_share_a_header_whatever_it_includes() {
    let setup = Setup::new(&[
        ("/a.cu", "#include \"outer.h\""),
        ("/b.cu", "#include \"inner.h\"\n#include \"outer.h\""),
        ("/outer.h", "int before;\n#include \"inner.h\"\nint after;"),
        ("/inner.h", "#pragma once\nint inner;"),
    ]);
    let [a, b] = ["/a.cu", "/b.cu"].map(|path| decls(&setup.outline(path).items));
    assert!(Arc::ptr_eq(&a[1], &b[0]) && Arc::ptr_eq(&a[2], &b[2]));
}

#[test]
fn a_result_is_kept_for_each_set_of_answers() {
    let decl = &decls(&Setup::new(&[("/a.cu", "int x = (w) - 1;")]).outline("/a.cu").items)[0];
    let (as_type, as_value) = (decl.parse(&|_| Meaning::Type), decl.parse(&|_| Meaning::Value));
    assert_eq!(as_type.declarations.show(), "x: i32 = ((Minus 1) as w)");
    assert_eq!(as_value.declarations.show(), "x: i32 = (w Sub 1)");
    assert!(std::ptr::eq(as_value, decl.parse(&|_| Meaning::Value)));
}

#[test]
fn listed_calls_have_the_spans_of_lowered_calls() {
    let source = "#define WRAP(x) x\n#define HIDE inner()\nvoid run(int p) { WRAP(q::f<T>(p)); p->g(); HIDE; k[p]<<<1, 1>>>(); }";
    let setup = Setup::new(&[("/a.cu", source)]);
    let decl = &decls(&setup.outline("/a.cu").items)[0];
    let listed: Vec<_> =
        decl.calls().iter().map(|(name, span)| (name.as_str(), setup.sources.snippet(*span))).collect();
    assert_eq!(listed, [("f", "f"), ("g", "g"), ("inner", "HIDE"), (LAUNCH, "k")]);
    assert_eq!(decl.mentions().to_vec().show(), "run, p, q, f, T, g, inner, k");

    let [Declaration::Function(function)] = &decl.parse(&meaning).declarations[..] else { panic!("no function") };
    let Body::Code(crate::ir::Stmt { kind: StmtKind::Block(statements), .. }) = &function.body else {
        panic!("no body")
    };
    assert_eq!(statements.len(), 4);
    for (statement, (name, span)) in statements.iter().zip(decl.calls()) {
        let StmtKind::Expr(crate::ir::Expr { kind: ExprKind::Call(call), .. }) = &statement.kind else {
            panic!("no call")
        };
        assert_eq!(call.name_span, *span);
        assert_eq!(matches!(call.origin, Origin::Body(_)), name == "inner");
    }
    assert_eq!(setup.sources.snippet(statements[1].span), "p->g();");
}
