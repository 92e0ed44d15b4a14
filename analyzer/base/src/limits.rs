//! Every bound on the analysis, in one table, from which the manual's page is made.
//!
//! Code that meets a limit asks [`Limit::is_passed`] or calls [`Limit::note`]. The engine collects those notes after each
//! statement, so that every cut is counted with its place, however deep in the analyzer it happens.
//!
//! The front end takes only [`Limit::value`]. Units share its results, so a note would fall to whichever came first; it
//! keeps a notice with the result instead.

use std::cell::Cell;

pub struct Row {
    pub limit: Limit,
    /// The heading that it stands under in the manual.
    pub topic: &'static str,
    /// As reports show it.
    pub name: &'static str,
    pub value: usize,
    /// What is counted.
    pub what: &'static str,
    /// What happens past it.
    pub past: &'static str,
}

macro_rules! limits {
    ($([$topic:literal] $($limit:ident $name:literal = $value:literal, $what:literal, $past:literal;)*)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Limit { $($($limit,)*)* }

        pub const TABLE: &[Row] =
            &[$($(Row { limit: Limit::$limit, topic: $topic, name: $name, value: $value, what: $what, past: $past },)*)*];
    };
}

limits! {
    ["Steps and calls"]
    StepsOfMain "steps-of-main" = 30_000, "Steps of `main` at full precision",
        "Paths join wherever they meet, and loops are not unrolled. After half as many again, calls are not followed. \
         The functions that this touches become entry points";
    Steps "steps" = 5_000, "Steps of any other entry point at full precision", "As for `main`";
    SizeOfWrapper "size-of-wrapper" = 200, "Tokens of a function with a CUDA call of its own that is followed even past those steps",
        "The call is not followed, as a cut of the entry point's steps";
    SizeOfAccessor "size-of-accessor" = 60,
        "The same for a function that calls nothing. It also bounds the callees with no CUDA call that a survey follows",
        "As for `size-of-wrapper`. A survey takes the callee by itself";
    AllSteps "all-steps" = 1_000_000, "Steps of an entry point in all, or parts of objects that it goes through",
        "The rest of the function is skipped, with a notice";
    StepsOfKernel "steps-of-kernel" = 48_000, "Steps of one run of a kernel",
        "The rest of the kernel is not checked against that launch";
    StepsOfKernels "steps-of-kernels" = 4, "Steps of all the kernels of an entry point, in multiples of its own",
        "A launch that was checked once is not checked with other arguments";
    StepsOfCallee "steps-of-callee" = 6_000,
        "Steps of one callee over three or more calls, once the entry point has used half of its own",
        "The call is not followed, and what it could change becomes unknown";
    StepsOfPlainCallee "steps-of-plain-callee" = 1_000, "Steps of a callee that shows no sign of CUDA",
        "The call is not followed";
    SizeOfPlainCallee "size-of-plain-callee" = 400,
        "Tokens of a callee that cannot reach CUDA, or three times as many for a method", "The call is not followed";
    CallDepth "call-depth" = 24, "Calls inside each other", "The call is not followed";
    Recursion "recursion" = 7, "Runs of one function within one stack; two with the same template arguments",
        "The call is not followed";
    RunsOfCallback "runs-of-callback" = 8, "Runs of a lambda that is given to code out of sight, for one entry point",
        "It is not run with other captures";
    Trials "trials" = 24, "Runs of an entry point that find out which caller a fault belongs to",
        "A finding stays at the failing call";
    DepthOfStatus "depth-of-status" = 4, "Functions of the project through which a dropped status is traced",
        "Its loss is not reported";
    FailedEntries "failed-entries" = 16, "Entry points of one source in which cudalint itself fails",
        "The source is skipped, with a notice";

    ["Paths"]
    Paths "paths" = 6, "Paths that are kept apart", "Paths join, and what they disagree on becomes unknown";
    FailedPaths "failed-paths" = 2, "Paths on which a CUDA call has failed", "The oldest are dropped";
    StatementsAfterFailure "statements-after-failure" = 120,
        "Statements after a failed CUDA call; a tenth as many past `failures`", "That path is dropped";
    Failures "failures" = 24, "Failed calls that an entry point follows far", "A failure is followed only briefly";
    PathsInExpression "paths-in-expression" = 24, "Paths through one expression", "The others are dropped";
    Jumps "jumps" = 256, "Paths that leave one block by `return`, `break` and the like",
        "Of the others, only the latest 16 are kept";
    CaseLabels "case-labels" = 64, "Labels of one `switch` that a path remembers to have passed",
        "A later case does not rule out the earlier ones";

    ["Loops"]
    Passes "passes" = 8, "Passes of a counting loop that run one by one", "One pass stands for the rest";
    UncountedPasses "uncounted-passes" = 12, "The same for any other loop", "One pass stands for the rest";
    NestedPasses "nested-passes" = 64, "The same for loops inside each other, multiplied", "One pass stands for the rest";
    StepsOfLoop "steps-of-loop" = 2_000, "Steps of the passes that run one by one", "One pass stands for the rest";
    SampledPasses "sampled-passes" = 64, "Passes of a loop over a table of sizes, or that doubles one, that are checked singly",
        "The earlier ones are checked together";
    WideningRounds "widening-rounds" = 3, "Runs of the pass that stands for many, until it changes nothing new",
        "What the last run changes becomes unknown";
    GraphPasses "graph-passes" = 10, "Passes of a long loop that are checked singly where it uses graphs",
        "One pass stands for the rest";

    ["Objects"]
    WrittenRanges "written-ranges" = 16, "Ranges of one buffer that may have been written", "All of it may have been";
    BatchPointers "batch-pointers" = 16, "Pointers in the table of a batched library call", "The other buffers are not checked";
    Cells "cells" = 160, "Values kept in one object", "The oldest become unknown";
    ObjectsInArray "objects-in-array" = 8, "Objects of an array that are constructed or destroyed one by one",
        "The array is unknown";
    ListElements "list-elements" = 64, "Elements of an initializer list", "The rest are unknown";
    Copies "copies" = 8, "Elements of a container that are copied or filled one by one", "The copies are unknown";
    Arguments "arguments" = 16, "Elements of `argv` whose copies are known as input",
        "A copy of a later one is unknown text. No cut is counted";

    ["Kernels"]
    Guards "guards" = 64, "Tests of a thread's index in one kernel", "The grid is not compared with them";
    Products "products" = 6, "32-bit products that one number is known to be made of", "The others are not tested for overflow";
    Footprints "footprints" = 256, "Accesses of one kernel whose tests are compared", "Later ones are not compared";
    StepsOfReplay "steps-of-replay" = 6_000,
        "Steps of one replay of a block, in search of races and divergent barriers",
        "The rest of the kernel is not replayed";
    ReplayedThreads "replayed-threads" = 32, "Threads of a block in one replay", "A sample stands for the block";
    ReplayedPasses "replayed-passes" = 34, "Passes of a loop in a replay", "The other passes are left out";
    ReplayedBarrierPasses "replayed-barrier-passes" = 12, "The same for a loop with a barrier",
        "The other passes are left out";
    ReplayedCostlyPasses "replayed-costly-passes" = 2,
        "The same for a loop whose end is unknown, or that has used its share of the steps",
        "The other passes are left out";
    ReplayedBytes "replayed-bytes" = 32, "Bytes of one access in a replay", "The rest are not compared";
    RecentLoads "recent-loads" = 8, "Loads from global memory that a later store is compared with",
        "The store is not taken for an update";
    Visits "visits" = 12, "Accesses to one word that are kept between two barriers",
        "Of later ones, only plain writes are kept";

    ["Streams and graphs"]
    ConditionalBodies "conditional-bodies" = 4, "Bodies of one conditional node", "The others are unknown graphs";
    Queued "queued" = 48, "Operations that are queued and not yet waited for", "The oldest is taken to have finished";
    GraphNodes "graph-nodes" = 128, "Nodes of one graph", "The graph counts as partly unknown";
    Touches "touches" = 16, "Accesses of one kernel that are compared with other streams' work",
        "Later ones are not compared";
    NestedIndices "nested-indices" = 3, "Indices whose bounds depend on each other, in the range that a kernel touches",
        "The inner ones stay open in that range";
    Hops "hops" = 8, "Variables that a captured argument is traced back through",
        "A change to an earlier one is not seen";

    ["Names and types"]
    CopiesOfCount "copies-of-count" = 48, "Variables that a count is traced back through",
        "It is not known to be the same as another";
    UnitsOfWriters "units-of-writers" = 256, "Sources that are searched for what a field, a global or a parameter holds",
        "Its memory's kind and extent are not inferred";
    Callers "callers" = 256, "Functions that lead to an op, which are searched for a guard or a check",
        "One of them is taken to have it";
    Declarations "declarations" = 96, "Declarations searched for what a function may lead to",
        "It is taken that it may use CUDA and change any global";
    UnitsOfDefinitions "units-of-definitions" = 8, "Other sources that are opened to find a definition",
        "A definition in a farther one is out of sight";
    NestedConstants "nested-constants" = 24, "Constants and `decltype`s that need each other", "The inner one is unknown";
    Overloads "overloads" = 96, "Overloads of one name", "The call is not followed";
    Specializations "specializations" = 64, "Declarations of one class template, with its specializations",
        "Its instances are unknown types";
    Instances "instances" = 250, "Instances of the project's class and alias templates that one entry point adds",
        "Further ones are unknown types";
    AllInstances "all-instances" = 50_000, "The same, with those of the libraries' templates",
        "Further ones are unknown types";
    TypeDepth "type-depth" = 40, "Types and template arguments that need each other", "The inner one is unknown";

    ["Numbers and proofs"]
    Terms "terms" = 24, "Terms of a symbolic number", "It becomes unknown";
    Degree "degree" = 8, "Factors of a term", "The number becomes unknown";
    CoefficientBits "coefficient-bits" = 96, "Bits of a constant or a coefficient", "The number becomes unknown";
    Operations "operations" = 96, "Divisions, choices and their operands in a symbolic number", "It becomes unknown";
    Relations "relations" = 12, "Comparisons among several numbers that a path keeps for proofs", "The oldest are not used";
    ExcludedValues "excluded-values" = 256, "Values that a number is known not to have", "The oldest are forgotten";
    Splits "splits" = 3, "Choices that are taken apart to decide one condition", "The condition stays undecided";
    ProofAttempts "proof-attempts" = 48, "Attempts in one proof of an inequality", "It is not proved";
    DepthOfSizeProof "depth-of-size-proof" = 4, "Bounds and relations that are chained in a proof about sizes",
        "It is not proved. No cut is counted";
    DepthOfBranchProof "depth-of-branch-proof" = 2, "The same for a branch's condition",
        "It is not proved. No cut is counted";
    WitnessCases "witness-cases" = 4, "Choices and counters that are fixed to find a faulty case", "No case is found";
    OpenTests "open-tests" = 6, "Tests of unknown values that are tried both ways for one faulty thread",
        "That thread is not reported";
    Indices "indices" = 10, "Counters and thread indices in one search for a faulty thread", "The access is not checked";
    SearchNodes "search-nodes" = 120, "Cases tried in one search for a faulty thread", "The search finds nothing";
    InputChoices "input-choices" = 2_000, "Choices of inputs tried to show that a path can be taken",
        "The path's findings are not reported";

    ["Files and macros"]
    FileSize "file-size" = 32, "MiB of one file", "It is skipped, with a notice";
    FileTokens "file-tokens" = 3_000_000, "Tokens of one file", "It is skipped, with a notice";
    ListLiterals "list-literals" = 256, "Numbers or characters in a table that holds nothing else",
        "The table counts as one token, and its values are unknown";
    ListDepth "list-depth" = 3, "Levels of rows in such a table", "Only the inner tables count as one token each";
    MacroParameters "macro-parameters" = 4_096, "Parameters of a macro", "Its definition is skipped, with a notice";
    MacroTokens "macro-tokens" = 1_000_000, "Tokens made or moved for one use of a macro",
        "The use is skipped, with a notice";
    MacroDepth "macro-depth" = 200, "Macros inside each other, or operators in an `#if`",
        "The use or the condition is skipped, with a notice";
    SegmentTokens "segment-tokens" = 5_000_000, "Tokens made or moved by macros between two `#include` lines",
        "Later uses there are skipped, with a notice";
    UnitTokens "unit-tokens" = 20_000_000, "Tokens of a source with its headers", "The rest is skipped, with a notice";
    Includes "includes" = 20_000, "Files entered for one source", "The rest is skipped, with a notice";
    IncludeDepth "include-depth" = 100, "Includes inside each other", "The inner one is skipped, with a notice";

    ["Configurations and projects"]
    Configurations "configurations" = 32, "Configurations of a source that are analyzed, or compared on an error",
        "Code that needs another is skipped, with a notice. An error stands";
    TriedConfigurations "tried-configurations" = 128, "Configurations that are preprocessed to find those",
        "As for `configurations`";
    TriedTokens "tried-tokens" = 20_000_000, "Tokens of all that are preprocessed to reach hidden code",
        "The code is skipped, with a notice";
    SolverTokens "solver-tokens" = 2_000_000, "Tokens of conditions that are evaluated to solve those of one source",
        "As for `configurations`";
    AssignedMacros "assigned-macros" = 32, "Macros that one solution assigns", "As for `configurations`";
    BuildBytes "build-bytes" = 1_048_576, "Bytes that the variables of one build file expand to",
        "Further values are unknown, with a notice";
    MakeDepth "make-depth" = 16, "A makefile's variables or includes inside each other",
        "The value is unknown, or the file is not read, with a notice";
    Includers "includers" = 8, "Sources that are tried to find one that reaches a header",
        "The header is analyzed alone";
    Declarators "declarators" = 32, "Names of one declaration that the project's index links to its words",
        "The earlier names are indexed without them";

    ["Fixes"]
    ExpansionsOfCheck "expansions-of-check" = 32, "Ways in which the configurations may define a check and the macros in it",
        "No fix uses it. No cut is counted";
    FunctionsOfCheck "functions-of-check" = 200, "Functions that a check calls, or that lead to the call which it would check",
        "It is taken that it may throw or exit, or that a destructor leads there. No cut is counted";

    ["Parsing"]
    BodyTokens "body-tokens" = 500_000, "Tokens of a function's body or of one initializer, after expansion",
        "It is skipped, with a notice";
    SyntaxDepth "syntax-depth" = 200, "Statements and expressions inside each other",
        "The inner part is skipped, with a notice";
    AllSyntaxDepth "all-syntax-depth" = 230, "The same, with those of the lambdas and types inside them",
        "The inner part is skipped, with a notice";
    NestedTypes "nested-types" = 16, "Types and lambdas inside each other", "The inner part is skipped, with a notice";
    NestedNamespaces "nested-namespaces" = 64, "Namespaces inside each other",
        "The inner one is skipped, with a notice";
    Derivations "derivations" = 8, "Pointers, references, qualifiers and array bounds in one declarator",
        "The type is unknown, with a notice";
    DeclaratorDepth "declarator-depth" = 6, "Parentheses inside each other in one declarator",
        "It is not read as a declarator";
    UnknownWords "unknown-words" = 8,
        "Words that may be undefined macros before a declarator; twice as many after a function's parameters",
        "The declaration's head ends there";
    AngleTokens "angle-tokens" = 1_000, "Tokens and bracketed groups between `<` and `>`, or `<<<` and `>>>`",
        "They are not read as brackets";
    AngleDepth "angle-depth" = 64, "Template argument lists inside each other", "The outer `<` is read as a comparison";
    LocalNames "local-names" = 256, "Latest local names that help to tell a type from a value",
        "An earlier one is read as it would be outside the function";
    FunctionHead "function-head" = 500, "Tokens before a function's name, where unbalanced braces are repaired",
        "The function is not taken as the end of the one before";
    StrayBrace "stray-brace" = 500, "Tokens before a stray `}` whose variables become unknown",
        "Earlier variables keep their values";
}

thread_local! {
    /// One bit for each limit that has been met since the last [`take_notes`].
    static NOTES: Cell<u128> = const { Cell::new(0) };
}

const _: () = assert!(TABLE.len() <= u128::BITS as usize);

impl Limit {
    #[inline]
    pub const fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    #[inline]
    pub const fn value(self) -> usize {
        self.row().value
    }

    /// The value with its thousands set apart.
    pub fn amount(self) -> String {
        let digits = self.value().to_string();
        Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy)).join(",")
    }

    #[inline]
    pub const fn steps(self) -> u64 {
        self.value() as u64
    }

    /// Whether `count` is above the limit, which is then noted as a cut.
    #[inline]
    pub fn is_passed(self, count: usize) -> bool {
        let is_passed = count > self.value();
        if is_passed {
            self.note();
        }
        is_passed
    }

    /// As [`Limit::is_passed`], for a number of the analyzed program.
    pub fn is_passed_by(self, number: i128) -> bool {
        self.is_passed(usize::try_from(number.max(0)).unwrap_or(usize::MAX))
    }

    /// As much of `count` as the limit allows.
    pub fn cap(self, count: usize) -> usize {
        if self.is_passed(count) { self.value() } else { count }
    }

    /// The limit has cut the analysis.
    #[inline]
    pub fn note(self) {
        NOTES.set(NOTES.get() | 1 << self as u32);
    }
}

/// The limits that this thread has met since the last call.
#[inline]
pub fn take_notes() -> impl Iterator<Item = Limit> {
    let notes = NOTES.take();
    TABLE
        .iter()
        .take(if notes == 0 { 0 } else { TABLE.len() })
        .map(|row| row.limit)
        .filter(move |it| notes >> *it as u32 & 1 == 1)
}

/// Keeps the notes of `work` apart from those of the work round it, since a thread that waits may take up another unit.
pub fn apart<T>(work: impl FnOnce() -> T) -> T {
    let outer = NOTES.take();
    let result = work();
    NOTES.set(outer);
    result
}
