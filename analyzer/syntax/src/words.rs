//! The reserved words of C++, CUDA and the usual compiler extensions, by what they do.

use crate::preprocess::PACKED;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// Not reserved.
    Name,
    /// Part of an arithmetic type's name, `void` or `auto`.
    Builtin,
    /// `const`, and what may stand in the same places.
    Cv,
    Specifier,
    /// Takes an operand in parentheses and may stand almost anywhere in a declaration.
    Attribute,
    ClassKey,
    TypeOf,
    /// Starts a statement, and never an expression.
    Statement,
    /// An operator spelled as a word.
    Operator,
    Other,
}

pub fn classify(text: &str) -> Word {
    match text {
        "void" | "bool" | "_Bool" | "char" | "short" | "int" | "long" | "signed" | "__signed__" | "unsigned"
        | "float" | "double" | "auto" | "wchar_t" | "char8_t" | "char16_t" | "char32_t" | "__int128" | "__int64"
        | "_Complex" | "__complex__" => Word::Builtin,
        "const" | "__const" | "volatile" | "__volatile__" | "__restrict" | "__restrict__" | "__grid_constant__"
        | "__cdecl" | "__stdcall" => Word::Cv,
        "static" | "extern" | "constexpr" | "consteval" | "constinit" | "virtual" | "inline" | "__inline"
        | "__inline__" | "__forceinline" | "__forceinline__" | "__noinline__" | "explicit" | "mutable" | "register"
        | "thread_local" | "_Thread_local" | "__thread" | "typedef" | "friend" | "typename" | "_Noreturn"
        | "__host__" | "__device__" | "__global__" | "__shared__" | "__constant__" | "__managed__" | PACKED => {
            Word::Specifier
        }
        "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" | "__align__" | "__builtin_align__"
        | "__launch_bounds__" | "__cluster_dims__" | "__maxnreg__" => Word::Attribute,
        "struct" | "class" | "union" | "enum" => Word::ClassKey,
        "decltype" | "__decltype" | "typeof" | "__typeof" | "__typeof__" => Word::TypeOf,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue" | "return"
        | "goto" | "try" | "catch" | "asm" | "__asm" | "__asm__" | "using" | "namespace" | "static_assert"
        | "_Static_assert" => Word::Statement,
        "and" | "or" | "xor" | "bitand" | "bitor" | "not_eq" | "and_eq" | "or_eq" | "xor_eq" => Word::Operator,
        "this" | "true" | "false" | "nullptr" | "__null" | "sizeof" | "alignof" | "_Alignof" | "__alignof__"
        | "__alignof" | "typeid" | "noexcept" | "new" | "delete" | "throw" | "operator" | "template" | "not"
        | "compl" | "static_cast" | "const_cast" | "reinterpret_cast" | "dynamic_cast" | "public" | "private"
        | "protected" | "__extension__" => Word::Other,
        _ => Word::Name,
    }
}
