//! The C library, and the primitives that the prelude's C++ models are built on.

use std::rc::Rc;

use super::Engine;
use super::arithmetic::common_type;
use super::call::Given;
use super::paths::{Run, Stop};
use super::region::{Allocation, Allocator, Rest};
use super::value::{Category, Int, Notes, Operand, Unit, Value};
use crate::Name;
use crate::cuda::MemoryKind;
use crate::cuda::api::Releaser;
use crate::ir::{BinaryOp, Call};
use crate::program::{INT, LONG, SIZE, Type};
use crate::source::Span;
use crate::symbolic::{Op, Poly, Range, Source};
use crate::trie::mix;

/// What a function of the C library, or a primitive, does.
#[derive(Clone, Copy)]
enum Effect {
    /// Takes its size from these arguments, multiplied.
    Allocate(&'static [usize], Rest),
    AllocateInto,
    Reallocate,
    Free,
    Copy,
    Set,
    Compare,
    /// `fread` or `fwrite`
    Stream {
        writes: bool,
    },
    /// Stores input through its arguments from this one on.
    Scan(usize),
    Parse,
    Exit,
    Extreme(Op),
    Round {
        up: bool,
    },
    /// Returns its argument, in this category if it has one.
    Pass(Option<Category>),
    /// Looks at its arguments and changes none.
    Harmless,
    /// Writes text into its first argument.
    Format,
    /// A function of numbers alone.
    Mathematical,
    Primitive,
}

fn effect_of(name: &str) -> Option<Effect> {
    Some(match name {
        "malloc" | "valloc" | "_mm_malloc" | "_aligned_malloc" => Effect::Allocate(&[0], Rest::Unset),
        "aligned_alloc" | "memalign" => Effect::Allocate(&[1], Rest::Unset),
        "calloc" => Effect::Allocate(&[0, 1], Rest::Zero),
        "posix_memalign" => Effect::AllocateInto,
        "realloc" => Effect::Reallocate,
        "free" | "_mm_free" | "_aligned_free" => Effect::Free,
        "memcpy" | "memmove" | "__builtin_memcpy" => Effect::Copy,
        "memset" | "__builtin_memset" => Effect::Set,
        "memcmp" => Effect::Compare,
        "fread" => Effect::Stream { writes: true },
        "fwrite" => Effect::Stream { writes: false },
        "scanf" => Effect::Scan(1),
        "fscanf" | "sscanf" => Effect::Scan(2),
        "atoi" | "atol" | "atoll" | "strtol" | "strtoll" | "strtoul" | "strtoull" | "stoi" | "stol" | "stoll"
        | "stoul" | "stoull" => Effect::Parse,
        "exit"
        | "_exit"
        | "_Exit"
        | "quick_exit"
        | "abort"
        | "terminate"
        | "__builtin_unreachable"
        | "__builtin_trap"
        | "__trap"
        | "longjmp"
        | "err"
        | "errx"
        | "MPI_Abort"
        | "pthread_exit" => Effect::Exit,
        "min" | "umin" | "llmin" | "ullmin" => Effect::Extreme(Op::Min),
        "max" | "umax" | "llmax" | "ullmax" => Effect::Extreme(Op::Max),
        "ceil" | "ceilf" => Effect::Round { up: true },
        "floor" | "floorf" => Effect::Round { up: false },
        "move" => Effect::Pass(Some(Category::Expiring)),
        "forward" | "ref" | "cref" | "__builtin_expect" | "launder" | "as_const" => Effect::Pass(None),
        "printf"
        | "fprintf"
        | "vprintf"
        | "vfprintf"
        | "puts"
        | "fputs"
        | "putchar"
        | "fputc"
        | "perror"
        | "fflush"
        | "fopen"
        | "fclose"
        | "fseek"
        | "ftell"
        | "rewind"
        | "feof"
        | "strlen"
        | "strcmp"
        | "strncmp"
        | "strcasecmp"
        | "strncasecmp"
        | "strstr"
        | "strchr"
        | "strrchr"
        | "strerror"
        | "getenv"
        | "atof"
        | "strtod"
        | "strtof"
        | "stof"
        | "stod"
        | "rand"
        | "srand"
        | "random"
        | "srandom"
        | "drand48"
        | "srand48"
        | "clock"
        | "sleep"
        | "usleep"
        | "getchar"
        | "system"
        | "to_string"
        | "setw"
        | "setprecision"
        | "setfill"
        | "omp_get_wtime"
        | "omp_get_thread_num"
        | "omp_get_num_threads"
        | "omp_get_max_threads"
        | "omp_set_num_threads"
        | "runtime_error"
        | "logic_error"
        | "invalid_argument"
        | "static_assert"
        | "__builtin_offsetof"
        | "alignof"
        | "__alignof__"
        | "nvtxRangePush"
        | "nvtxRangePushA"
        | "nvtxRangePop"
        | "MPI_Finalize"
        | "MPI_Barrier"
        | "MPI_Wtime" => Effect::Harmless,
        "sprintf" | "snprintf" | "vsnprintf" | "strcpy" | "strncpy" | "strcat" | "fgets" => Effect::Format,
        "abs" | "fabs" | "fabsf" | "sqrt" | "sqrtf" | "rsqrtf" | "pow" | "powf" | "exp" | "expf" | "log" | "logf"
        | "log2" | "log2f" | "log10" | "sin" | "sinf" | "cos" | "cosf" | "tan" | "tanh" | "tanhf" | "fmin"
        | "fminf" | "fmax" | "fmaxf" | "fmod" | "round" | "roundf" | "isnan" | "isinf" => Effect::Mathematical,
        _ if name.starts_with("__cudalint_") => Effect::Primitive,
        _ => return None,
    })
}

impl<'p> Engine<'p> {
    /// Calls whose arguments are not simply evaluated.
    pub(super) fn call_special_form(&mut self, name: Name, call: &'p Call, span: Span) -> Run<Option<Operand>> {
        let Some(claim) = call.args.first().filter(|_| name == "__cudalint_assert") else { return Ok(None) };
        let site = self.site("assert".into(), span);
        let outer = self.assertion.replace(site);
        let condition = self.condition(claim);
        self.assertion = outer;
        let condition = condition?;
        if condition.poly().sources().has(Source::Status) {
            self.assume_success(&condition);
        }
        self.record_claim(&condition);
        if self.blind || self.state.facts.assume(&condition) { Ok(Some(Operand::void(span))) } else { Err(Stop) }
    }

    /// The allocators, releasers and checkers that the user has declared.
    pub(super) fn call_configured(
        &mut self,
        name: Name,
        given: &[Given<'p>],
        call: &'p Call,
        span: Span,
    ) -> Run<Option<Operand>> {
        let settings = &self.program.project.settings;
        let is_it = |declared: &str| declared.rsplit("::").next() == Some(&name);
        if settings.status_checkers.iter().any(|checker| is_it(checker)) {
            return Ok(Some(self.call_unseen(None, given, true, span)));
        }
        if let Some(releaser) = settings.releasers.iter().find(|it| is_it(&it.name) && it.pointer < given.len()) {
            let target = self.argument(given[releaser.pointer].clone())?;
            self.release(&self.call_site(name, Some(call), span), Releaser::Other, &target);
            return Ok(Some(self.unknown(Type::Unknown, span)));
        }
        let Some(allocator) = settings.allocators.iter().find(|it| is_it(&it.name)) else { return Ok(None) };
        let mut argument =
            |at: Option<usize>| at.and_then(|at| given.get(at)).map(|it| self.argument(it.clone())).transpose();
        let (size, out) = (argument(allocator.size)?, argument(allocator.out)?);
        let size = size.map(|size| self.int(&size.value));
        let allocation =
            Allocation { size, ..Allocation::new(self.call_site(name, Some(call), span), Allocator::Other) };
        let made = self.allocate(allocator.kind, allocation, Rest::default());
        Ok(Some(match out {
            Some(out) => {
                self.store(&out.pointer(), &Type::Void.pointer(), made.into(), out.span);
                self.unknown(Type::Unknown, span)
            }
            None => Operand::value(made, Type::Void.pointer(), span),
        }))
    }

    /// `None` where the name is not a known function, or not with these arguments.
    pub(super) fn call_library(&mut self, name: Name, given: &[Given<'p>], span: Span) -> Run<Option<Operand>> {
        if let Some(result) = self.call_device_library(name, given, span)? {
            return Ok(Some(result));
        }
        let Some(effect) = effect_of(&name).filter(|_| given.iter().all(|it| it.list().is_none())) else {
            return Ok(None);
        };
        if let (Effect::Pass(category), [first, ..]) = (effect, given) {
            let category = category.filter(|_| first.operand.is_place()).unwrap_or(match first.operand.category {
                // What a forwarding reference was bound to is not kept, and a move is the likelier of the two.
                Category::Place if name == "forward" && self.is_temporary(&first.operand) => Category::Expiring,
                own => own,
            });
            return Ok((given.len() < 3).then(|| Operand { category, ..first.operand.clone() }));
        }
        let values = given.iter().map(|it| self.scalar(it.operand.clone())).collect::<Run<Vec<_>>>()?;
        let untyped = |value: Value| Operand::value(value, Type::Void.pointer(), span);
        let site = self.site(name, span);
        Ok(Some(match (effect, &values[..]) {
            (Effect::Allocate(factors, rest), _) if factors.iter().all(|at| *at < values.len()) => {
                let wide = |at: &usize| Operand { ty: Type::Int(SIZE), ..values[*at].clone() };
                let size =
                    factors.iter().map(wide).reduce(|a, b| self.binary(BinaryOp::Mul, &a, &b, span)).ok_or(Stop)?;
                let size = self.int(&size.value);
                untyped(self.allocate_on_heap(Allocator::Libc, size, None, rest, site).into())
            }
            (Effect::AllocateInto, [out, _, size]) => {
                let size = self.int(&size.value);
                let made = self.allocate_on_heap(Allocator::Libc, size, None, Rest::Unset, site);
                self.store(&out.value.address(), &Type::Void.pointer(), made.into(), out.span);
                Operand::value(Value::ZERO, Type::Int(INT), span)
            }
            (Effect::Reallocate, [old, size]) => {
                let size = self.int(&size.value);
                self.forget(old.value.address().region);
                untyped(self.allocate_on_heap(Allocator::Libc, size, None, Rest::default(), site).into())
            }
            (Effect::Free, [_]) => {
                let target = self.argument(given[0].clone())?;
                self.release(&site, Releaser::Libc, &target);
                Operand::void(span)
            }
            (Effect::Copy, [to, from, size]) => {
                let size = self.int(&size.value).poly;
                self.touch_by(name, &from.value, &size, false, span);
                self.touch_by(name, &to.value, &size, true, span);
                self.copy_contents(&to.value.address(), &from.value.address(), &size);
                untyped(to.value.clone())
            }
            (Effect::Set, [to, byte, size]) => {
                let size = self.int(&size.value).poly;
                self.touch_by(name, &to.value, &size, true, span);
                match byte.value.constant() {
                    Some(0) => self.zero(&to.value.address(), &size),
                    _ => self.scramble(&to.value.address(), Some(&size)),
                }
                untyped(to.value.clone())
            }
            (Effect::Compare, [a, b, size]) => {
                let size = self.int(&size.value).poly;
                [a, b].iter().for_each(|side| self.touch_by(name, &side.value, &size, false, span));
                self.unknown(Type::Int(INT), span)
            }
            (Effect::Stream { writes }, [buffer, each, count, _]) => {
                let size = &self.int(&each.value).poly * &self.int(&count.value).poly;
                // A read stops at the end of its file, so only its first byte is certain.
                self.touch_by(name, &buffer.value, if writes { &Poly::ONE } else { &size }, writes, span);
                if writes {
                    self.take_input(buffer, Some(&size));
                }
                self.unknown(Type::Int(SIZE), span)
            }
            (Effect::Scan(first), _) => {
                values.iter().skip(first).for_each(|target| self.take_input(target, None));
                self.unknown(Type::Int(INT), span)
            }
            (Effect::Parse, [text, rest @ ..]) => {
                rest.iter().filter_map(|it| it.value.region()).for_each(|end| self.forget(end));
                let ty = if name.ends_with('i') {
                    INT
                } else if name.contains("ul") {
                    SIZE
                } else {
                    LONG
                };
                // One text gives one number. A buffer's text changes, and its epoch with it.
                let id = mix(self.unknown_member(&text.value.address(), "").region.0, 9);
                let is_literal =
                    given[0].expr.is_some_and(|expr| matches!(expr.kind, crate::ir::ExprKind::String { .. }));
                let source = if is_literal { Source::Opaque } else { Source::Input };
                self.inputs.insert(id, span);
                Operand::value(Poly::symbol(id, source, Range::of(ty)), Type::Int(ty), span)
            }
            (Effect::Exit, _) => return self.exit(values.first().filter(|_| name == "exit").map(|code| &code.value)),
            (Effect::Extreme(op), [a, b]) => match (&a.value, &b.value) {
                (Value::Int(x), Value::Int(y)) => {
                    let unit = if matches!((x.unit(), y.unit()), (Unit::Plain, Unit::Plain)) {
                        Unit::Plain
                    } else {
                        Unit::Mixed
                    };
                    let notes = Notes { unit, overflow: x.overflow().or(y.overflow()).cloned(), ..Notes::default() };
                    Operand::value(
                        Int::noted(Poly::apply(op, &x.poly, &y.poly), notes),
                        common_type(&a.ty, &b.ty),
                        span,
                    )
                }
                _ => self.unknown(common_type(&a.ty, &b.ty), span),
            },
            (Effect::Round { up }, [number]) => Operand::value(self.rounded(number, up), Type::Float(64), span),
            (Effect::Harmless, _) => {
                values.iter().for_each(|value| self.note_statuses_read(&value.value));
                let ty = if name == "rand" { Type::Int(INT) } else { Type::Unknown };
                self.unknown(ty, span)
            }
            (Effect::Format, [text, ..]) => {
                self.scramble(&text.value.address(), None);
                self.unknown(Type::Unknown, span)
            }
            (Effect::Mathematical, [first, ..]) => {
                let value = match (&*name, constants(&values).as_deref()) {
                    ("sqrt" | "sqrtf", Some([x])) => Value::Float(x.sqrt()),
                    ("pow" | "powf", Some([x, y])) => Value::Float(x.powf(*y)),
                    ("log2" | "log2f", Some([x])) => Value::Float(x.log2()),
                    _ => Value::Unknown(values.iter().map(|it| it.value.key()).fold(crate::trie::name_key(&name), mix)),
                };
                let ty = if name == "abs" { first.ty.clone() } else { Type::Float(64) };
                Operand::value(super::memory::typed(value, &ty), ty, span)
            }
            (Effect::Primitive, _) => return self.call_primitive(name, given, &values, span).map(Some),
            _ => return Ok(None),
        }))
    }

    fn is_temporary(&self, operand: &Operand) -> bool {
        self.state
            .region(operand.value.address().region)
            .is_some_and(|it| matches!(it.birth, super::region::Birth::Unnamed))
    }

    fn rounded(&mut self, number: &Operand, up: bool) -> Value {
        match self.convert_scalar(number.value.clone(), &Type::Unknown, &Type::Float(64)) {
            Value::Float(value) => Value::Float(if up { value.ceil() } else { value.floor() }),
            Value::Ratio(ratio) => {
                let dividend = if up { (&ratio.0 + &ratio.1).plus(-1) } else { ratio.0.clone() };
                Value::Ratio(Rc::new((Poly::apply(Op::Div, &dividend, &ratio.1), Poly::ONE)))
            }
            other => Value::Unknown(mix(other.key(), up.into())),
        }
    }

    /// An access that a library function makes for its caller.
    fn touch_by(&mut self, name: Name, pointer: &Value, size: &Poly, writes: bool, span: Span) {
        self.establish(pointer.address().region);
        if !self.is_muted() && !size.is_zero() {
            let site = self.site(name, span);
            let access = crate::event::Access {
                site,
                pointer: pointer.address(),
                size: size.clone(),
                writes,
                launch: self.launch.clone(),
            };
            self.emit(&crate::event::Event::Access(&access));
        }
    }

    /// What is read from outside the program may be any number.
    fn take_input(&mut self, pointer: &Operand, size: Option<&Poly>) {
        let (address, ty) = (pointer.value.address(), pointer.ty.pointee().cloned().unwrap_or_default());
        match ty
            .integer()
            .filter(|int| int.bits > 8 && size.is_none_or(|size| size.as_constant() == Some((int.bits / 8).into())))
        {
            Some(int) => {
                let id = self.fresh();
                self.inputs.insert(id, pointer.span);
                let input = Poly::symbol(id, Source::Input, Range::of(int));
                self.write(&address, &ty, input.into());
            }
            None if matches!(ty, Type::Float(_)) && size.is_none() => self.scramble_object(&address, &ty),
            None => self.scramble(&address, size),
        }
    }

    /// `<<` or `>>` on something that is no number, and so likely a stream.
    pub(super) fn stream_operator(&mut self, reads: bool, stream: Operand, item: Operand, span: Span) -> Run<Operand> {
        if reads && item.is_place() {
            let is_stream = matches!(&stream.ty, Type::Named(name) if name.ends_with("stream"));
            let pointer = Operand::value(item.value.clone(), item.ty.clone().pointer(), span);
            match is_stream && item.ty.integer().is_some() {
                true => self.take_input(&pointer, None),
                false => self.scramble_object(&item.value.address(), &item.ty),
            }
        } else {
            self.load(item)?;
        }
        Ok(self.unknown(if stream.ty.is_unknown() { stream.ty } else { Type::Unknown }, span))
    }

    /// The prelude's `__cudalint_*` functions, which `prelude/std.h` describes.
    fn call_primitive(&mut self, name: Name, given: &[Given<'p>], values: &[Operand], span: Span) -> Run<Operand> {
        let site = self.site(self.library_function(), span);
        let region = values.first().map(|first| first.value.address().region);
        match (name.trim_start_matches("__cudalint_"), values, region) {
            (verb @ ("allocate" | "allocate_device"), [size, like], _) => {
                let kind = if verb == "allocate" { MemoryKind::Pageable } else { MemoryKind::Device };
                let (size, element) = (Some(self.int(&size.value)), self.element_of(&like.ty));
                let made = self.allocate(
                    kind,
                    Allocation { size, element, ..Allocation::new(site, Allocator::Container) },
                    Rest::default(),
                );
                return Ok(Operand::value(made, like.ty.clone(), span));
            }
            ("resize", [_, size], Some(region)) if self.state.region(region).is_some() => {
                let extent = size.value.poly().cloned().filter(|size| size.as_constant() != Some(-1));
                let region = self.state.region_mut(region);
                region.extent = region.extent.take().and(extent);
            }
            ("release", [_], _) => {
                let target = self.argument(given[0].clone())?;
                self.release(&site, Releaser::Other, &target);
            }
            (verb @ ("read" | "write"), [pointer, size], _) => {
                let size = self.int(&size.value).poly;
                self.touch_by(site.name, &pointer.value, &size, verb == "write", span);
                if verb == "write" {
                    self.scramble(&pointer.value.address(), Some(&size));
                }
            }
            ("copy", [to, from, size], _) => {
                let size = self.int(&size.value).poly;
                self.copy_contents(&to.value.address(), &from.value.address(), &size);
            }
            (verb @ ("share" | "is_last"), [count], Some(region)) => {
                let (owners, ty) = (count.value.address().at(8), Type::Int(LONG));
                let before = self
                    .read(&owners, &ty)
                    .constant()
                    .filter(|_| self.state.region(region).is_some_and(|it| !it.escaped));
                let after = before.map(|before| before + if verb == "share" { 1 } else { -1 });
                match after {
                    Some(after) => self.write(&owners, &ty, Value::number(after)),
                    None => self.escape(region),
                }
                return Ok(Operand::value(Value::number((after == Some(0)).into()), Type::Bool, span));
            }
            ("escape", [_], Some(region)) => self.escape(region),
            ("forget", [_], Some(region)) => self.forget(region),
            ("is_object", [pointer], _) => {
                let owns = pointer.ty.pointee().is_some_and(|ty| ty.is_unknown() || self.needs_destruction(ty));
                return Ok(Operand::value(Value::number(owns.into()), Type::Bool, span));
            }
            ("device_work", ..) => self.unseen_work_ran(given),
            _ => return Ok(self.unknown(Type::Unknown, span)),
        }
        Ok(Operand::void(span))
    }
}

fn constants(values: &[Operand]) -> Option<Vec<f64>> {
    let constant = |operand: &Operand| match &operand.value {
        Value::Float(value) => Some(*value),
        other => other.constant().map(|value| value as f64),
    };
    values.iter().map(constant).collect()
}
