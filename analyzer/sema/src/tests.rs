//! Names, layouts, overloads and ids, with an evaluator that knows only literals and named constants.

use std::collections::HashMap;
use std::path::PathBuf;

use cudalint_base::configuration::Configuration;
use cudalint_project::Project;
use cudalint_project::settings::Settings;
use cudalint_syntax::ir::ExprKind;

use super::*;

struct Literals<'p>(Sema<'p>);

impl<'p> Evaluator<'p> for Literals<'p> {
    fn sema(&self) -> &Sema<'p> {
        &self.0
    }

    fn sema_mut(&mut self) -> &mut Sema<'p> {
        &mut self.0
    }

    fn constant_of(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Option<(Constant, Type)> {
        match &expr.kind {
            ExprKind::Int(value, ty) => Some((Constant::number((*value).into()), Type::Int(*ty))),
            ExprKind::Name(path) => match Resolver::new(self).lookup_path(scope, path)? {
                Entity::Constant(value, ty) => Some((value, ty)),
                _ => None,
            },
            _ => None,
        }
    }

    fn constant_in(&mut self, _: Entity<'p>, _: &'p Path, _: &Scope<'p>) -> Option<(Constant, Type)> {
        None
    }

    fn decltype(&mut self, _: &'p Expr, _: &Scope<'p>) -> Type {
        Type::Unknown
    }

    fn running_unit(&self) -> UnitId {
        UnitId::OWN
    }

    fn is_speculating(&self) -> bool {
        false
    }

    fn is_exhausted(&self) -> bool {
        false
    }
}

/// Asks about the unit of the first file, in a project under `folder`.
fn in_unit<T>(folder: &str, files: &[(&str, &str)], ask: impl FnOnce(&mut Resolver) -> T) -> T {
    let path = |name: &str| PathBuf::from(folder).join(name);
    let contents: HashMap<_, _> = files.iter().map(|(name, text)| (path(name), text.as_bytes().to_vec())).collect();
    let mut paths = Vec::from_iter(contents.keys().cloned());
    paths.sort();
    let (project, outlines) = (Project::new(Box::new(contents), paths, Settings::default()), Outlines::new());
    let root = project.sources.id(&path(files[0].0));
    let program = Program::new(&project, root, Configuration::default(), &outlines).unwrap();
    ask(&mut Resolver::new(&mut Literals(Sema::new(program))))
}

fn resolve<T>(source: &str, ask: impl FnOnce(&mut Resolver) -> T) -> T {
    in_unit("/project", &[("main.cu", source)], ask)
}

fn global<'p>(resolver: &mut Resolver<'_, 'p>, name: &str) -> Entity<'p> {
    resolver.lookup(&Scope::of_namespace(UnitId::OWN, NamespaceId::GLOBAL), name.into()).unwrap()
}

fn ty(resolver: &mut Resolver, name: &str) -> Type {
    let Entity::Type(ty) = global(resolver, name) else { panic!("`{name}` is no type") };
    ty
}

fn size(resolver: &mut Resolver, name: &str) -> Option<i128> {
    let ty = ty(resolver, name);
    resolver.size_of(&ty)?.as_constant()
}

#[test]
fn a_name_is_looked_up_from_the_inside_out() {
    let source = "
        using Word = char;
        namespace a { using Word = short; namespace b { struct Pair { Word x, y; }; } }
        using Inner = a::b::Pair;
        struct Outer { Word x, y; };";
    assert_eq!(resolve(source, |it| [size(it, "Inner"), size(it, "Outer")]), [Some(4), Some(2)]);
}

#[test]
fn a_layout_has_its_padding_and_is_not_exact_with_a_part_out_of_sight() {
    let source = "struct Known { char tag; double value; int rest[3]; }; struct Partly { Unseen part; int n; };";
    resolve(source, |resolver| {
        let class = ty(resolver, "Known").class().unwrap();
        assert_eq!(Vec::from_iter(resolver.layout(class).fields.iter().map(|field| field.offset)), [0, 8, 16]);
        assert_eq!([size(resolver, "Known"), size(resolver, "Partly")], [Some(32), None]);
    });
}

#[test]
fn the_most_specialized_template_is_instantiated() {
    let source = "
        template <class T, int N> struct Box { T items[N]; };
        template <class T> struct Box<T*, 1> { char only; };
        using General = Box<int*, 2>;
        using Special = Box<int*, 1>;";
    assert_eq!(resolve(source, |it| [size(it, "General"), size(it, "Special")]), [Some(16), Some(1)]);
}

#[test]
fn an_overload_is_chosen_by_the_types_alone() {
    let source = "struct Base {}; struct Derived : Base {}; char f(int); short f(double); long f(const Base&);";
    resolve(source, |resolver| {
        let Entity::Functions(overloads) = global(resolver, "f") else { panic!("`f` is no function") };
        let derived = ty(resolver, "Derived");
        let results = [Type::Bool, Type::Float(32), derived, Type::Void.pointer(), Type::Unknown].map(|ty| {
            match resolver.select(&overloads, Request::of(&[ArgumentType::of(ExprType::value(ty))])) {
                Choice::One(chosen) => resolver.resolve_type(&chosen.function.result, &chosen.scope).to_string(),
                Choice::NoneFits => "none".to_owned(),
                Choice::Undecided => "undecided".to_owned(),
            }
        });
        assert_eq!(results, ["char", "short", "long", "none", "undecided"]);
    });
}

#[test]
fn ids_are_the_same_in_every_unit_thread_and_checkout() {
    let header = ("lib/box.h", "namespace lib { template <class T> struct Box { T item; }; enum Side { Left }; }");
    let uses =
        "#include \"lib/box.h\"\nusing Ints = lib::Box<int>; using Floats = lib::Box<float>; using Side = lib::Side;";
    let busy = format!("namespace other {{ struct Box {{}}; }} using First = other::Box;\n{uses}");
    let ids = |folder: &str, source: &str, names: &[&str]| {
        let ask = |resolver: &mut Resolver| Vec::from_iter(names.iter().map(|name| ty(resolver, name).id()));
        std::thread::scope(|scope| scope.spawn(|| in_unit(folder, &[("a.cu", source), header], ask)).join().unwrap())
    };
    let plain = ids("/here", uses, &["Ints", "Floats", "Side"]);
    let other = ids("/some/where/else", &busy, &["First", "Side", "Floats", "Ints"]);
    assert_eq!(plain, [other[3], other[2], other[1]]);
    assert!(plain[0] != plain[1] && !plain.contains(&other[0]));
}

#[test]
fn classes_of_one_name_in_two_files_are_two_classes() {
    let id =
        |file| in_unit("/project", &[(file, "struct Config { int n; };"), ("z.h", "")], |it| ty(it, "Config").id());
    assert_ne!(id("a.cu"), id("b.cu"));
}
