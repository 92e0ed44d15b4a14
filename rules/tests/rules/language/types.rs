//! Qualifiers, integer types, enums, bit-fields and specializations.

use super::check_main;

#[test]
fn types_that_hold_the_same_values_differ() {
    check_main(
        "template <class A, class B> constexpr int same = std::is_same<A, B>::value;",
        r"
        int a = same<char, signed char>, b = same<long, long long>, c = same<wchar_t, int>; // probe: a = 0, b = 0, c = 0
        int d = same<const int, int>, e = same<const int*, int*>, f = same<decltype(nullptr), void*>; // probe: d = 0, e = 0, f = 0
        int g = same<long int, long>, h = same<decltype('a'), char>, i = same<decltype(1ll + 1ul), unsigned long long>; // probe: g = 1, h = 1, i = 1",
    );
}

#[test]
fn unknown_types_may_differ() {
    check_main(
        "",
        r"
        int a = std::is_same<Foo<int>, Bar<int>>::value, b = std::is_same<Foo, int>::value; // probe: a = ?, b = ?",
    );
}

#[test]
fn the_more_specialized_class_wins() {
    check_main(
        r"
        template <class T, class U = void> struct Kind { static const int n = 0; };
        template <class T> struct Kind<T*> { static const int n = 1; };
        template <class T> struct Kind<const T*> { static const int n = 2; };
        template <class T> struct Kind<const T> { static const int n = 3; };
        template <class T> struct Kind<T&> { static const int n = 4; };
        template <class... Ts> struct Count { static const int n = 0; };
        template <class T, class... Ts> struct Count<T, Ts...> { static const int n = 1 + Count<Ts...>::n; };",
        r"
        int a = Kind<int>::n, b = Kind<int*>::n, c = Kind<const int*>::n; // probe: a = 0, b = 1, c = 2
        int d = Kind<int* const>::n, e = Kind<int&>::n, f = Count<int, char, int>::n; // probe: d = 3, e = 4, f = 3",
    );
}

#[test]
fn decltype_keeps_references() {
    check_main(
        r"
        int stored[2];
        decltype(auto) at(int* all, int i) { return all[i]; }",
        r"
        int all[2] = {0, 0};
        at(all, 1) = 5;
        decltype(all[0]) first = all[0];
        first = 6;
        int a = all[0], b = all[1]; // probe: a = 6, b = 5",
    );
}

#[test]
fn an_enum_is_as_wide_as_its_values() {
    check_main(
        r"
        enum Flags { First = 1, Last = 1ULL << 33 };
        enum class Small : char { Only };
        namespace a { enum class Mode { Fast = 1 }; int f(Mode) { return 1; } }
        namespace b { enum class Mode { Fast = 2 }; int f(Mode) { return 2; } }
        using a::f;
        using b::f;",
        r"
        long w = sizeof(Flags), x = sizeof(Small), last = Last; // probe: w = 8, x = 1, last = 8589934592
        int y = (int)a::Mode::Fast + 10 * (int)b::Mode::Fast, z = f(b::Mode::Fast); // probe: y = 21, z = 2",
    );
}

#[test]
fn a_bit_field_wraps() {
    check_main(
        "struct Ring { unsigned slot : 2; int : 3; int delta : 4; unsigned spare : 3 = 5; };",
        r"
        Ring ring{3, 7};
        ring.slot++, ring.delta++;
        auto copy = ring.slot;
        copy += 100;
        int a = ring.slot, b = ring.delta, c = ring.spare; // probe: a = 0, b = -8, c = 5, copy = 100",
    );
}

#[test]
fn a_bit_field_of_unknown_width_holds_anything() {
    check_main(
        "struct Ring { unsigned slot : SLOT_BITS; };",
        r"
        Ring ring{9};
        int n = ring.slot; // probe: n = ?",
    );
}

#[test]
fn bytes_read_as_another_type_are_unknown() {
    check_main(
        "union Bits { float real; int whole; };",
        r"
        Bits a, b;
        a.real = 2.f, b.whole = 2;
        int c = a.whole, d = b.real; // probe: c = ?, d = ?",
    );
}

#[test]
fn bit_fields_share_their_units() {
    check_main(
        r"
        struct Packed { unsigned a : 3, b : 5; char c; };
        struct Shared { unsigned a : 3, b : 5, c : 9; };
        struct Astride { int a : 30, b : 4; };
        struct Parted { char a : 1; int : 0; char b : 1; };",
        r"
        Shared shared{1, 2, 3};
        int a = sizeof(Shared), b = sizeof(Astride), c = sizeof(Parted); // probe: a = 4, b = 8, c = 5
        int d = shared.a + 10 * shared.b + 100 * shared.c; // probe: d = 321
        Packed packed{1, 2, 3};
        int e = packed.a + 10 * packed.b + 100 * packed.c; // probe: e = 321",
    );
}

#[test]
fn an_enum_with_parts_out_of_sight_has_no_known_size() {
    check_main(
        "enum A { first = UNSEEN }; enum B : Unseen { second }; enum C { LIST(X) last }; enum class D { third = UNSEEN };",
        r"
        bool a = sizeof(A) == 4, b = sizeof(B) == 4, c = sizeof(C) == 4; // probe: a = 0..1, b = 0..1, c = 0..1
        int d = sizeof(D); // probe: d = 4",
    );
}

#[test]
fn members_of_anonymous_unions_read_back() {
    check_main(
        r"
        struct I { int e; float* p; };
        struct U { union { I i; }; };
        struct V { int tag; union { I i; struct { int x, y; }; struct { int z; } named; }; };",
        r"
        U u;
        V v = {};
        u.i.e = 3, v.y = 4, v.named.z = 5;
        cudaMalloc(&u.i.p, 8);
        float* p = u.i.p;
        int a = u.i.e, b = v.y, c = v.x; // probe: a = 3, b = 4, c = 5, p = device[8]",
    );
}

#[test]
fn a_member_of_an_anonymous_union_is_made_and_destroyed_only_by_hand() {
    check_main(
        r"
        int made = 0, gone = 0;
        struct Part { Part() { made++; } ~Part() { gone++; } };
        struct Maybe { union { Part part; }; Maybe() { new (&part) Part; } ~Maybe() { part.~Part(); } };",
        r"
        { Maybe maybe; }
        int a = made, b = gone; // probe: a = 1, b = 1",
    );
}

#[test]
fn decltype_gives_references() {
    check_main(
        r"
        struct Pair { int own; int& other; decltype(auto) get() { return other; } };
        decltype(auto) place(Pair& pair) { return (pair.own); }
        decltype(auto) copy(Pair& pair) { return pair.own; }",
        r"
        int a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
        decltype((a)) ra = a; decltype(auto) rb = (b); decltype(auto) rc = c; decltype(auto) rd = std::move(d);
        ra = rb = rc = rd = 1; // probe: a = 1, b = 1, c = 0, d = 1
        Pair pair{0, e};
        decltype(pair.other) rf = f; decltype(auto) own = copy(pair);
        place(pair) = 2, pair.get() = 3, rf = 4, own = 5;
        int g = pair.own; // probe: g = 2, e = 3, f = 4",
    );
}
