//! Follows the products that are computed in 32 bits into the numbers that they become part of.

use cudalint_base::integer::IntType;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Int, Product, Unit, Widening};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;
use cudalint_syntax::ir::BinaryOp;

use super::Executor;

impl Executor<'_, '_> {
    /// The products in the result of an operator, whose exact value is `result`.
    pub(super) fn products_in(
        &self,
        op: BinaryOp,
        [a, b]: [&Int; 2],
        result: &Poly,
        ty: Option<IntType>,
        span: Span,
    ) -> Vec<Product> {
        use BinaryOp::{Add, Div, Mul, Shl, Sub};
        let is_wide = ty.is_some_and(|ty| ty.bits > 32);
        let mut products = Vec::new();
        for (own, other) in [(a, b), (b, a)].into_iter().filter(|_| matches!(op, Add | Sub | Mul | Shl | Div)) {
            // A literal or a `sizeof` has 64 bits without anyone's meaning it to.
            let is_wide = is_wide && other.poly.as_constant().is_none() && matches!(other.unit(), Unit::Plain);
            // What is scaled in 64 bits is a row's number, and no offset.
            let kept = own.products().iter().filter(|_| !is_wide || matches!(op, Add | Sub));
            products.extend(kept.map(|it| if is_wide { self.widened_by(it, Widening::Combined) } else { it.clone() }));
        }
        // In `3 * cells`, the product is where `cells` was computed.
        let is_rescaled = [a, b].iter().any(|it| it.poly.as_constant().is_some())
            && !products.is_empty()
            && !products.iter().any(|it| span.contains(it.site.span));
        if op == Mul && !is_wide && !is_rescaled && !span.is_built_in() && result.monomials().any(|it| it.1.len() > 1) {
            // What a caller has multiplied is the caller's to widen.
            products.retain(|it| it.widening.is_some() || it.site.stack.depth < self.context.stack.depth);
            products.push(Product {
                site: self.context.site_at(span),
                value: result.clone(),
                ty,
                widening: None,
                is_fresh: true,
            });
        }
        products.truncate(Limit::Products.cap(products.len()));
        products
    }

    pub(super) fn convert_products(&self, int: Int, from: &Type, to: IntType) -> Int {
        if int.products().is_empty() {
            return int;
        }
        let converted = |product: &Product| match (product.widening, to.bits) {
            (None, 32) => Some(Product { ty: product.ty.or(Some(to)), ..product.clone() }),
            (None, 64) if from.integer().is_some_and(|it| it.bits == 32) => {
                Some(self.widened_by(product, Widening::Converted))
            }
            (_, 64) => product.ty.map(|_| product.clone()),
            _ => None,
        };
        let products = int.products().iter().filter_map(converted).collect();
        int.with_products(products)
    }

    /// Marks a product as widened, if the running statement has computed it, itself or by a call. Only that statement
    /// shows what is meant by it, and the type of a callee's parameter does not:
    ///
    /// ```text
    /// size_t offset = row * width;   // widened
    /// advance(row * width);          // not, even if `advance` takes a `size_t`
    /// ```
    fn widened_by(&self, product: &Product, widening: Widening) -> Product {
        let (statement, stack) = (self.context.statement_span, &self.context.stack);
        let is_fresh = product.site.stack.id == stack.id && statement.contains(product.site.span);
        let mut calls = product.site.stack.chain().filter_map(|it| it.caller.as_ref());
        let is_returned = calls.any(|(call, caller)| caller.id == stack.id && statement.contains(*call));
        match product.widening.is_none() && (is_fresh || is_returned) && !self.context.is_passing {
            true => Product { widening: Some((widening, statement)), is_fresh, ..product.clone() },
            false => product.clone(),
        }
    }
}
