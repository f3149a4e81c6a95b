//! Gives every operand of a kernel's expressions its Rust width.

use crate::prelude::ast::{VerilogExpression as Expression, VerilogOp, VerilogOpUnary};

use super::instance::hex_digits;
use super::nets::{NetId, Role};
use super::scope::Kernel;
use super::term::Term;

#[derive(Clone)]
pub(super) enum Value {
    /// A literal or loop index, which takes its width from where it is used.
    Integer(u128),
    /// Some bits of a net.
    Bits { net: NetId, low: usize, width: usize },
    /// Anything else.
    Computed { term: Term, width: usize },
}

impl Value {
    pub fn width(&self) -> Option<usize> {
        match self {
            Self::Integer(_) => None,
            Self::Bits { width, .. } | Self::Computed { width, .. } => Some(*width),
        }
    }
}

impl Kernel {
    /// `expression` in exactly `width` bits.
    pub fn term_of(&mut self, expression: &Expression, width: usize) -> Result<Term, String> {
        let value = self.evaluate(expression)?;
        self.sized(value, width)
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value, String> {
        match expression {
            Expression::Signal(name) => self.signal(name),
            Expression::Literal(literal) => u128::from_str_radix(&hex_digits(literal), 16)
                .map(Value::Integer)
                .map_err(|_| format!("the literal {literal} is out of range")),
            Expression::Paren(inner) => self.evaluate(inner),
            Expression::Cast(inner, width) => match self.evaluate(inner)? {
                wide if wide.width() >= Some(*width) => self.slice(wide, 0, *width),
                narrow => Ok(Value::Computed { term: self.sized(narrow, *width)?, width: *width }),
            },
            Expression::Unary(operator, inner) => self.unary(operator, inner),
            Expression::Binary(left, operator, right) => {
                let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                self.binary(left, operator, right)
            }
            Expression::Index(base, offset) => self.select(base, offset, 1),
            Expression::Slice(base, width, offset) => self.select(base, offset, *width),
            Expression::IndexReplace(base, offset, bit) => self.replace_bit(base, offset, bit),
            Expression::Signed(_) | Expression::Unsigned(_) => Err("signed types are not supported".to_owned()),
        }
    }

    fn signal(&mut self, name: &str) -> Result<Value, String> {
        if let Some((_, index)) = self.loops.iter().rev().find(|(variable, _)| variable == name) {
            return Ok(Value::Integer(*index as u128));
        }
        let name = self.kernel_name(name)?;
        let id = self.nets.find(&name)?;
        let net = &self.nets.all[id];
        if (net.is_combinational() && !net.written) || (net.role == Role::Register && name.ends_with("$d")) {
            return Err(format!("`{name}` is read before it has a value"));
        }
        Ok(Value::Bits { net: id, low: 0, width: net.width })
    }

    /// Zero-extends or truncates.
    pub fn sized(&mut self, value: Value, width: usize) -> Result<Term, String> {
        match value {
            Value::Integer(number) if width < 128 && number >> width != 0 => {
                Err(format!("{number} does not fit in {width} bits"))
            }
            Value::Integer(value) => Ok(Term::Literal { value, width }),
            Value::Bits { width: own, .. } | Value::Computed { width: own, .. } if own < width => {
                Ok(Term::Extended { zeros: width - own, value: self.sized(value, own)?.into() })
            }
            Value::Bits { net, low, .. } => Ok(self.nets.read(net, low..low + width)),
            Value::Computed { term, width: own } if own == width => Ok(term),
            wide @ Value::Computed { .. } => {
                let low_bits = self.slice(wide, 0, width)?;
                self.sized(low_bits, width)
            }
        }
    }

    fn natural(&mut self, value: Value) -> Result<(Term, usize), String> {
        let width = value.width().ok_or("a bare literal has no width here")?;
        Ok((self.sized(value, width)?, width))
    }

    fn slice(&mut self, value: Value, offset: usize, width: usize) -> Result<Value, String> {
        match value {
            Value::Bits { net, low, width: own } if offset + width <= own => {
                Ok(Value::Bits { net, low: low + offset, width })
            }
            Value::Computed { width: own, .. } if offset == 0 && own == width => Ok(value),
            // With no name, a bit is worked out only in the branch that needs it.
            Value::Computed { term, width: own } if width == 1 && offset < own => {
                let mask =
                    Term::binary(Term::Literal { value: 1, width: own }, VerilogOp::Shl, Term::Places(offset as u128));
                let term = Term::Unary(VerilogOpUnary::Any, Term::binary(term, VerilogOp::BitAnd, mask).into());
                Ok(Value::Computed { term, width })
            }
            // Verilog can slice only a name.
            Value::Computed { term, width: own } if offset + width <= own => {
                Ok(Value::Bits { net: self.temporary(term, own), low: offset, width })
            }
            _ => Err(format!("bits {offset} to {} are out of range", offset + width - 1)),
        }
    }

    fn select(&mut self, base: &Expression, offset: &Expression, width: usize) -> Result<Value, String> {
        match (self.evaluate(base)?, self.evaluate(offset)?) {
            (base, Value::Integer(offset)) => self.slice(base, offset as usize, width),
            (base, offset) => {
                let shifted = self.binary(base, &VerilogOp::Shr, offset)?;
                self.slice(shifted, 0, width)
            }
        }
    }

    fn replace_bit(&mut self, base: &Expression, offset: &Expression, bit: &Expression) -> Result<Value, String> {
        let (base, offset, bit) = (self.evaluate(base)?, self.evaluate(offset)?, self.evaluate(bit)?);
        let (base, width) = self.natural(base)?;
        let (offset, bit) = (self.shift_amount(offset)?, self.sized(bit, width)?);
        Ok(Value::Computed {
            term: Term::WithBit { base: base.into(), offset: offset.into(), bit: bit.into(), width },
            width,
        })
    }

    fn shift_amount(&mut self, amount: Value) -> Result<Term, String> {
        match amount {
            Value::Integer(places) => Ok(Term::Places(places)),
            signal => Ok(self.natural(signal)?.0),
        }
    }

    fn unary(&mut self, operator: &VerilogOpUnary, inner: &Expression) -> Result<Value, String> {
        let inner = self.evaluate(inner)?;
        let (term, width) = self.natural(inner)?;
        let width = if matches!(operator, VerilogOpUnary::Not | VerilogOpUnary::Neg) { width } else { 1 };
        Ok(Value::Computed { term: Term::Unary(operator.clone(), term.into()), width })
    }

    fn binary(&mut self, left: Value, operator: &VerilogOp, right: Value) -> Result<Value, String> {
        use VerilogOp::{Eq, Ge, Gt, Le, Lt, Mul, Ne, Shl, Shr};
        if let (Value::Integer(left), Value::Integer(right)) = (&left, &right) {
            return fold(*left, operator, *right)
                .map(Value::Integer)
                .ok_or_else(|| "a constant is out of range".to_owned());
        }
        // Loops over words leave these behind.
        if matches!((operator, &right), (VerilogOp::BitOr, Value::Integer(0))) {
            return Ok(left);
        }
        let widths = [left.width(), right.width()];
        let width = match operator {
            Shl | Shr => widths[0].or(widths[1]),
            Mul => Some(widths.iter().flatten().sum()),
            _ => widths[0].max(widths[1]),
        };
        let width = width.unwrap_or(1);
        let left = self.sized(left, width)?;
        let right = if matches!(operator, Shl | Shr) { self.shift_amount(right)? } else { self.sized(right, width)? };
        let width = if matches!(operator, Eq | Ne | Lt | Le | Gt | Ge) { 1 } else { width };
        Ok(Value::Computed { term: Term::binary(left, operator.clone(), right), width })
    }
}

fn fold(left: u128, operator: &VerilogOp, right: u128) -> Option<u128> {
    match operator {
        VerilogOp::Add => left.checked_add(right),
        VerilogOp::Sub => left.checked_sub(right),
        VerilogOp::Mul => left.checked_mul(right),
        VerilogOp::Shl => left.checked_shl(right.try_into().ok()?),
        VerilogOp::Shr => left.checked_shr(right.try_into().ok()?),
        VerilogOp::BitAnd | VerilogOp::LogicalAnd => Some(left & right),
        VerilogOp::BitOr | VerilogOp::LogicalOr => Some(left | right),
        VerilogOp::BitXor => Some(left ^ right),
        VerilogOp::Eq => Some((left == right).into()),
        VerilogOp::Ne => Some((left != right).into()),
        VerilogOp::Lt => Some((left < right).into()),
        VerilogOp::Le => Some((left <= right).into()),
        VerilogOp::Gt => Some((left > right).into()),
        VerilogOp::Ge => Some((left >= right).into()),
    }
}
