//! What a name finds.

use cudalint_cuda::MemoryKind;
use cudalint_project::settings::{Allocator, Settings};

use super::check_main;
use crate::harness::{check_files, check_under};

#[test]
fn a_class_hides_an_outer_namespace() {
    check_main(
        r"
        namespace outer {
        namespace Box { int size() { return 1; } }
        namespace inner {
        struct Box { int n = 2; int size(); };
        int Box::size() { return n; }
        }
        }",
        r"
        int a = outer::Box::size(), b = outer::inner::Box().size(); // probe: a = 1, b = 2",
    );
}

#[test]
fn a_function_does_not_hide_a_namespace() {
    check_main(
        r"
        namespace limits { const int most = 4; }
        struct Job { int limits() { return limits::most; } };",
        r"
        int n = Job().limits(); // probe: n = 4",
    );
}

#[test]
fn a_using_adds_overloads() {
    check_main(
        r"
        namespace a { int f(int) { return 1; } }
        namespace b { using a::f; int f(double) { return 2; } }
        struct Base { int g(int) { return 3; } int g(char) { return 5; } };
        struct Derived : Base { using Base::g; int g(char) { return 4; } };",
        r"
        int w = b::f(1), x = b::f(1.0), y = Derived().g(1), z = Derived().g('a'); // probe: w = 1, x = 2, y = 3, z = 4",
    );
}

#[test]
fn a_later_overload_is_seen_only_through_a_class() {
    check_main(
        r"
        struct Tag {};
        int f(void*) { return 1; }
        int plain(float* p) { return f(p); }
        template <class T> int generic(T* p) { return f(p); }
        int f(float*) { return 2; }
        int f(Tag*) { return 3; }",
        r"
        float x;
        Tag tag;
        int a = plain(&x), b = generic(&x), c = generic(&tag), d = f(&x); // probe: a = 1, b = 1, c = 3, d = 2",
    );
}

#[test]
fn arguments_bring_their_namespace() {
    check_main(
        r"
        namespace shapes { struct Box {}; int area(Box) { return 1; } }
        template <class T> int area(T) { return 2; }",
        r"
        int a = area(shapes::Box()), b = area(0); // probe: a = 1, b = 2",
    );
}

#[test]
fn a_program_specializes_a_template_of_the_library() {
    check_main(
        r"
        struct Cell { int* freed; };
        template <> struct std::default_delete<Cell> { void operator()(Cell* cell) const { *cell->freed = 1; } };",
        r"
        int freed = 0;
        Cell cell{&freed};
        std::unique_ptr<Cell>(&cell).reset();
        int n = freed; // probe: n = 1",
    );
}

#[test]
fn a_declared_allocator_is_known_by_its_qualified_name() {
    let declared = |name: &str| Allocator { name: name.into(), kind: MemoryKind::Device, size: Some(0), out: None };
    let allocators = ["gpu::take", "vendor::grab", "reserve"].map(declared).into();
    let source = r"
        namespace host { void* take(size_t bytes) { return malloc(bytes); } }
        namespace gpu { void* take(size_t); void* inside() { return take(3); } }
        namespace any { void* reserve(size_t); }
        int main() {
            cudaFree(0);
            void *a = host::take(1), *b = gpu::take(2), *c = gpu::inside(); // probe: a = pageable[1], b = device[2], c = device[3]
            void *d = vendor::grab(4), *e = other::grab(5), *f = any::reserve(6); // probe: d = device[4], e = ?, f = device[6]
        }";
    check_under(Settings { allocators, ..Settings::default() }, &[], &[("main.cu", source)]);
}

#[test]
fn a_prototype_finds_only_its_own_definition() {
    let caller = r#"
        extern "C" int bytes(int count);
        int kind(int);
        int kind(double);
        int main() {
            cudaFree(0);
            int a = bytes(3), b = kind(1), c = kind(1.0); // probe: a = 12, b = ?, c = 2
        }"#;
    let library = r#"
        extern "C" int bytes(size_t count) { return 4 * count; }
        int kind(double) { return 2; }"#;
    check_files(&[("main.cu", caller), ("library.cu", library)]);
}

#[test]
fn a_qualified_member_is_that_of_the_base() {
    check_main(
        r"
        namespace lib { struct Root { int id; int get() { return id; } }; }
        struct Left : lib::Root { int item; };
        struct Right : lib::Root { int item; int own() { return item; } };
        struct Both : Left, Right {
            using Second = Right;
            int item;
            int own() { return item; }
            int sum() { return Left::item + Right::item + Right::get(); }
        };",
        r"
        Both both = {{{1}, 2}, {{10}, 20}, 30};
        int a = both.Right::item, b = (&both)->Left::item, c = both.Right::id; // probe: a = 20, b = 2, c = 10
        int d = both.Second::own(), e = both.Right::get(), f = both.sum(); // probe: d = 20, e = 10, f = 32
        both.Right::item = 5;
        int g = both.item, h = both.Unseen::item; // probe: g = 30, h = ?",
    );
}

#[test]
fn only_forward_with_a_template_argument_is_the_librarys() {
    check_main(
        "",
        r"
        int n = 3;
        int a = std::forward<int>(n), b = forward(n); // probe: a = 3, b = ?",
    );
}

#[test]
fn a_declared_allocator_may_be_a_method() {
    let allocators = vec![Allocator { name: "Pool::take".into(), kind: MemoryKind::Device, size: Some(0), out: None }];
    let source = r"
        struct Pool { void* take(size_t bytes); };
        struct Stack { void* take(size_t bytes); };
        void run(Pool& pool, Stack* stack) {
            cudaFree(0);
            void *a = pool.take(8), *b = stack->take(8); // probe: a = device[8], b = ?
        }";
    check_under(Settings { allocators, ..Settings::default() }, &[], &[("main.cu", source)]);
}

#[test]
fn a_model_beats_a_copy_of_its_library() {
    crate::check(
        r"
        namespace thrust { template <class T> class device_vector : public detail::vector_base<T> {}; }
        void run() {
            thrust::device_vector<float> values(4);
            cudaMemset(thrust::raw_pointer_cast(values.data()), 0, 32); // expect: copy-out-of-bounds
        }",
    );
}
