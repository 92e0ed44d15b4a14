//! Where the bases and the fields of a class lie.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::integer::{IntKind, IntType};
use cudalint_syntax::ir::{Declaration, Variable};
use cudalint_syntax::{Decl, DeclKind};

use crate::written::Footprint;
use crate::{ClassId, LONG, Resolver, Sema, Type};

pub struct Layout<'p> {
    pub bases: Vec<(Type, u64)>,
    pub fields: Vec<Field<'p>>,
    pub footprint: Footprint,
    /// Its first eight bytes hold its dynamic type.
    pub polymorphic: bool,
    /// Bytes follow its last member.
    has_tail_padding: bool,
}

#[derive(Clone)]
pub struct Field<'p> {
    pub name: Name,
    pub ty: Type,
    pub is_const: bool,
    pub offset: u64,
    pub variable: &'p Variable,
    /// Shares its bytes with the field before it, in a union.
    pub overlays: bool,
    /// A member of a union, which the class neither constructs nor destroys unasked.
    pub is_variant: bool,
}

impl Sema<'_> {
    /// The type of a base or a field, or unknown if that class is still being laid out. No class holds itself, but one
    /// seems to where a `static` or a template argument is out of sight.
    fn as_part(&self, ty: Type) -> Type {
        if ty.innermost().class().is_some_and(|class| self.class(class).is_being_laid_out) { Type::Unknown } else { ty }
    }
}

impl<'p> Resolver<'_, 'p> {
    pub fn base_offset(&mut self, class: ClassId, base: ClassId) -> Option<u64> {
        if class == base {
            return Some(0);
        }
        self.layout(class)
            .bases
            .iter()
            .find_map(|(parent, offset)| Some(offset + self.base_offset(parent.class()?, base)?))
    }

    /// With its offset in `class`, which may have it from a base.
    pub fn field(&mut self, class: ClassId, name: Name) -> Option<Field<'p>> {
        let layout = self.layout(class);
        layout.fields.iter().find(|field| field.name == name).cloned().or_else(|| {
            layout.bases.iter().find_map(|(base, offset)| {
                self.field(base.class()?, name).map(|field| Field { offset: offset + field.offset, ..field })
            })
        })
    }

    pub fn layout(&mut self, class: ClassId) -> Rc<Layout<'p>> {
        if let Some(known) = &self.class(class).layout {
            return known.clone();
        }
        let footprint = Footprint { size: 8, align: 8, exact: false };
        let unknown = Rc::new(Layout {
            bases: Vec::new(),
            fields: Vec::new(),
            footprint,
            polymorphic: false,
            has_tail_padding: true,
        });
        self.class_mut(class).layout = Some(unknown.clone());
        self.class_mut(class).is_being_laid_out = true;
        let layout = self.nested(|resolver| resolver.lay_out(class)).map_or(unknown, Rc::new);
        self.class_mut(class).is_being_laid_out = false;
        self.class_mut(class).layout.insert(layout).clone()
    }

    /// Gives a bit-field its offset, and its type: an integer of its own width.
    fn place_bit_field(&mut self, room: &mut Room, field: &Variable, declared: Type, width: Option<u8>) -> (Type, u64) {
        let unit = self.footprint(&declared);
        let ty = match (declared, width) {
            (Type::Int(int), Some(bits)) if bits < int.bits => {
                Type::Int(IntType { bits, kind: IntKind::BitField(int.bits), ..int })
            }
            (Type::Int(int), None) => Type::Int(IntType { kind: IntKind::AnyBitField, ..int }),
            (declared @ (Type::Int(_) | Type::Bool | Type::Enum(..)), _) => declared,
            _ => Type::Int(IntType { kind: IntKind::AnyBitField, ..LONG }),
        };
        let own = self.footprint(&ty);
        let is_plain = |width: &u64| unit.exact && unit.size > 0 && *width <= unit.size * 8 && field.align.is_none();
        let offset = match width.map(u64::from).filter(is_plain) {
            Some(width) => room.place_bits(unit, width, (!field.name.is_empty()).then_some(own.size)),
            None => room.place(Footprint { exact: false, ..own }, field.align),
        };
        (ty, offset)
    }

    fn lay_out(&mut self, class: ClassId) -> Layout<'p> {
        let (ir, scope) = (self.class(class).ir, self.class(class).scope.clone());
        let bases: Vec<_> = self.bases(class).iter().map(|base| self.as_part(base.clone())).collect();
        let inherits_table = bases.iter().filter_map(Type::class).any(|base| self.layout(base).polymorphic);
        let polymorphic = inherits_table || ir.members.iter().any(|decl| decl.is_virtual);
        let mut room = Room { end: 0, bits: 0, align: 1, exact: !ir.irregular, is_union: ir.is_union };
        if polymorphic && !inherits_table {
            room.place(Footprint { size: 8, align: 8, exact: true }, None);
        }
        let mut layout = Layout {
            bases: Vec::new(),
            fields: Vec::new(),
            footprint: room.total(None),
            polymorphic,
            has_tail_padding: false,
        };
        for base in &bases {
            let inner = base.class().map(|base| self.layout(base));
            let is_empty =
                inner.as_ref().is_some_and(|it| it.fields.is_empty() && it.footprint.size == 1 && it.footprint.exact);
            let footprint = self.footprint(base);
            // A derived class may use its base's padding.
            room.exact &= is_empty || (footprint.align <= 4 && inner.is_some_and(|it| !it.has_tail_padding));
            layout.bases.push((base.clone(), if is_empty { 0 } else { room.place(footprint, None) }));
        }
        let is_data =
            |decl: &Decl| decl.names.is_empty() || decl.names.iter().any(|(_, kind)| *kind == DeclKind::Variable);
        for decl in ir.members.iter().filter(|decl| !decl.is_friend && !decl.is_template && is_data(decl)) {
            let declarations = self.parse(decl, &scope);
            room.exact &= !declarations.is_empty() || decl.mentions().is_empty();
            for declaration in declarations {
                match declaration {
                    Declaration::Variable(variable) if !variable.qualifiers.is_static => {
                        let (ty, is_const) = self.qualified_type(&variable.ty, &scope).split_const();
                        let ty = self.as_part(ty);
                        let (ty, offset) = match &variable.bit_field {
                            Some(width) => {
                                let width = self.0.constant_of(width, &scope).and_then(|(width, _)| width.constant());
                                self.place_bit_field(&mut room, variable, ty, width.and_then(|it| it.try_into().ok()))
                            }
                            None => (ty.clone(), room.place(self.footprint(&ty), variable.align)),
                        };
                        if variable.name.is_empty() {
                            continue;
                        }
                        let overlays = ir.is_union && !layout.fields.is_empty();
                        layout.fields.push(Field {
                            name: variable.name,
                            ty,
                            is_const,
                            offset,
                            variable,
                            overlays,
                            is_variant: ir.is_union,
                        });
                    }
                    Declaration::Class(inner) if inner.name.is_none() && declarations.len() == 1 => {
                        let Some(inner) = self.plain_class(inner, &scope).class() else { continue };
                        let inner = self.layout(inner);
                        let offset = room.place(inner.footprint, None);
                        let overlays = ir.is_union && !layout.fields.is_empty();
                        layout.fields.extend(inner.fields.iter().map(|it| Field {
                            offset: offset + it.offset,
                            overlays: overlays || it.overlays,
                            is_variant: ir.is_union || it.is_variant,
                            ..it.clone()
                        }));
                    }
                    _ => {}
                }
            }
        }
        let footprint = room.total(ir.align);
        Layout { footprint, has_tail_padding: room.bits.div_ceil(8) < footprint.size, ..layout }
    }

    /// The names of the class's fields and of its bases' fields, if all the bases are in sight.
    pub fn field_names(&mut self, class: ClassId) -> Option<Vec<Name>> {
        let (layout, mut names) = (self.layout(class), Vec::new());
        for (base, _) in &layout.bases {
            names.extend(self.field_names(base.class()?)?);
        }
        names.extend(layout.fields.iter().map(|field| field.name));
        Some(names)
    }
}

/// Lays members out by the Itanium ABI.
///
/// Each bit-field's value is kept in bytes of its own, in the padding round it. Where there is too little of that, the
/// members after it move, and the layout is not exact.
struct Room {
    /// The end of the bytes that hold values.
    end: u64,
    /// The end of the members as the ABI places them, in bits.
    bits: u64,
    align: u64,
    exact: bool,
    is_union: bool,
}

impl Room {
    fn place(&mut self, member: Footprint, aligned: Option<u32>) -> u64 {
        let align = member.align.max(aligned.unwrap_or(1).into());
        let proper = if self.is_union { 0 } else { self.bits.div_ceil(8).next_multiple_of(align) };
        let offset = if self.is_union { 0 } else { self.end.next_multiple_of(align).max(proper) };
        self.end = self.end.max(offset + member.size).min(1 << 50);
        self.bits = self.bits.max((offset + member.size).min(1 << 50) * 8);
        self.align = self.align.max(align);
        self.exact &= member.exact && aligned != Some(0) && offset == proper;
        offset
    }

    /// A bit-field lies within one `unit` of its declared type. One with a name needs `bytes` for its value.
    fn place_bits(&mut self, unit: Footprint, width: u64, bytes: Option<u64>) -> u64 {
        let (next, boundary) =
            if self.is_union { (0, 0) } else { (self.bits, self.bits.next_multiple_of(unit.size * 8)) };
        let start = if width == 0 || next + width > boundary { boundary } else { next };
        let offset = if self.is_union { 0 } else { self.end.max(start / 8) };
        self.bits = self.bits.max(start + width);
        if let Some(bytes) = bytes {
            (self.end, self.align) = (self.end.max(offset + bytes), self.align.max(unit.align));
        }
        offset
    }

    fn total(&self, aligned: Option<u32>) -> Footprint {
        let align = self.align.max(aligned.unwrap_or(1).into());
        let proper = self.bits.div_ceil(8).max(1).next_multiple_of(align);
        let size = self.end.next_multiple_of(align).max(proper);
        Footprint { size, align, exact: self.exact && aligned != Some(0) && size == proper }
    }
}
