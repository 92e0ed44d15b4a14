//! The C++ standards, and the feature-test macros that come with each.

/// The last digits of each standard's year, its name as a draft, and its value of `__cplusplus`. Oldest first.
const STANDARDS: [(&str, &str, &str); 6] = [
    ("11", "0x", "201103L"),
    ("14", "1y", "201402L"),
    ("17", "1z", "201703L"),
    ("20", "2a", "202002L"),
    ("23", "2b", "202302L"),
    ("26", "2c", "202400L"),
];

/// The value of `__cplusplus` where nothing names a standard.
pub const DEFAULT: &str = "201703L";

/// For each standard, the features that it adds or gives a new value, without `__cpp_`.
const FEATURES: [&str; STANDARDS.len()] = [
    "alias_templates=200704 attributes=200809 constexpr=200704 decltype=200707 delegating_constructors=200604
     initializer_lists=200806 lambdas=200907 nsdmi=200809 range_based_for=200907 ref_qualifiers=200710
     rvalue_references=200610 static_assert=200410 user_defined_literals=200809 variadic_templates=200704",
    "binary_literals=201304 constexpr=201304 decltype_auto=201304 generic_lambdas=201304 init_captures=201304
     return_type_deduction=201304 sized_deallocation=201309 variable_templates=201304 lib_integer_sequence=201304
     lib_make_unique=201304",
    "aligned_new=201606 capture_star_this=201603 constexpr=201603 deduction_guides=201703 fold_expressions=201603
     guaranteed_copy_elision=201606 if_constexpr=201606 inline_variables=201606 noexcept_function_type=201510
     nontype_template_parameter_auto=201606 range_based_for=201603 static_assert=201411 structured_bindings=201606
     lib_byte=201603 lib_filesystem=201703 lib_optional=201606 lib_string_view=201606 lib_variant=201606",
    "char8_t=201811 concepts=201907 conditional_explicit=201806 consteval=201811 constexpr=201907 constinit=201907
     deduction_guides=201907 designated_initializers=201707 generic_lambdas=201707 impl_coroutine=201902
     impl_three_way_comparison=201907 init_captures=201803 using_enum=201907 lib_bit_cast=201806 lib_concepts=202002
     lib_format=201907 lib_jthread=201911 lib_ranges=201911 lib_source_location=201907 lib_span=202002",
    "constexpr=202211 explicit_this_parameter=202110 if_consteval=202106 multidimensional_subscript=202211
     size_t_suffix=202011 static_call_operator=202207 lib_expected=202211 lib_mdspan=202207 lib_print=202207",
    "pack_indexing=202311 placeholder_variables=202306",
];

/// The value of `__cplusplus` for `c++20`, `gnu++2a`, `20` and the like.
pub fn named(spelling: &str) -> Option<&'static str> {
    let year = spelling.rsplit_once("++").map_or(spelling, |it| it.1);
    STANDARDS.iter().find(|it| year == it.0 || year == it.1).map(|it| it.2)
}

/// The `20` of C++20, for its value of `__cplusplus`.
pub fn year(value: &str) -> Option<&'static str> {
    STANDARDS.iter().find(|it| it.2 == value).map(|it| it.0)
}

/// Every value of `__cplusplus`: those after the default, and then the others from the default down.
pub fn values() -> impl Iterator<Item = &'static str> {
    let all = || STANDARDS.iter().map(|it| it.2);
    all().filter(|&it| it > DEFAULT).chain(all().rev().filter(|&it| it <= DEFAULT))
}

fn features_of(standard: usize) -> impl Iterator<Item = (&'static str, &'static str)> {
    FEATURES[standard].split_whitespace().filter_map(|feature| feature.split_once('='))
}

pub fn is_feature(name: &str) -> bool {
    let is_listed = |name| (0..STANDARDS.len()).flat_map(features_of).any(|it| it.0 == name);
    name.strip_prefix("__cpp_").is_some_and(is_listed)
}

/// The directives that set `__cplusplus` and every feature as this standard has them.
pub fn directives(value: &str) -> String {
    let (mut undefined, mut defined) = (String::new(), format!("#define __cplusplus {value}\n"));
    for (index, standard) in STANDARDS.iter().enumerate() {
        for (name, since) in features_of(index) {
            if standard.2 <= value {
                defined += &format!("#define __cpp_{name} {since}L\n");
            } else {
                undefined += &format!("#undef __cpp_{name}\n");
            }
        }
    }
    undefined + &defined
}
