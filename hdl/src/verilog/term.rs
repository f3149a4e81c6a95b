//! An expression in which every operand has its Rust width, and its Verilog.

use crate::prelude::ast::{VerilogOp, VerilogOpUnary};

use super::nets::{NetId, Nets};

/// Some bits of a net.
pub(super) type Read = (NetId, std::ops::Range<usize>);

#[derive(Clone)]
pub(super) enum Term {
    Literal {
        value: u128,
        width: usize,
    },
    /// The constant amount of a shift.
    Places(u128),
    Bits {
        net: NetId,
        low: usize,
        width: usize,
    },
    /// Zeros above a value. A concatenation also stops a carry from leaking upwards.
    Extended {
        zeros: usize,
        value: Box<Term>,
    },
    Unary(VerilogOpUnary, Box<Term>),
    Binary(Box<Term>, VerilogOp, Box<Term>),
    /// `base` with the bit at `offset` replaced. `bit` is as wide as `base`.
    WithBit {
        base: Box<Term>,
        offset: Box<Term>,
        bit: Box<Term>,
        width: usize,
    },
}

impl Term {
    pub fn binary(left: Self, operator: VerilogOp, right: Self) -> Self {
        Self::Binary(left.into(), operator, right.into())
    }

    /// The net, if this is all of one.
    pub fn whole_net(&self, nets: &Nets) -> Option<NetId> {
        match *self {
            Self::Bits { net, width, .. } if width == nets.all[net].width => Some(net),
            _ => None,
        }
    }

    pub fn reads(&self) -> Vec<Read> {
        match self {
            Self::Literal { .. } | Self::Places(_) => Vec::new(),
            Self::Bits { net, low, width } => vec![(*net, *low..low + width)],
            Self::Extended { value, .. } | Self::Unary(_, value) => value.reads(),
            Self::Binary(left, _, right) => [left.reads(), right.reads()].concat(),
            Self::WithBit { base, offset, bit, .. } => [base.reads(), offset.reads(), bit.reads()].concat(),
        }
    }

    /// Text that needs no further brackets as an operand.
    pub fn operand(&self, nets: &Nets) -> String {
        match self {
            Self::Unary(..) | Self::Binary(..) | Self::WithBit { .. } => format!("({})", self.text(nets)),
            _ => self.text(nets),
        }
    }

    pub fn text(&self, nets: &Nets) -> String {
        match self {
            Self::Literal { value: value @ ..1024, width } => format!("{width}'d{value}"),
            Self::Literal { value, width } => format!("{width}'h{value:x}"),
            Self::Places(places) => places.to_string(),
            Self::Bits { net, low, width } => match &nets.all[*net] {
                whole if whole.width == *width => whole.name.clone(),
                net if *width == 1 => format!("{}[{low}]", net.name),
                net => format!("{}[{}:{low}]", net.name, low + width - 1),
            },
            Self::Extended { zeros, value } => format!("{{{zeros}'d0, {}}}", value.operand(nets)),
            Self::Unary(operator, value) => format!("{}{}", unary_symbol(operator), value.operand(nets)),
            Self::Binary(left, operator, right) => {
                format!("{} {} {}", left.operand(nets), symbol(operator), right.operand(nets))
            }
            Self::WithBit { base, offset, bit, width } => {
                let [base, offset, bit] = [base, offset, bit].map(|it| it.operand(nets));
                format!("({base} & ~({width}'d1 << {offset})) | ({bit} << {offset})")
            }
        }
    }
}

fn unary_symbol(operator: &VerilogOpUnary) -> &'static str {
    match operator {
        VerilogOpUnary::Not => "~",
        VerilogOpUnary::Neg => "-",
        VerilogOpUnary::All => "&",
        VerilogOpUnary::Any => "|",
        VerilogOpUnary::Xor => "^",
    }
}

fn symbol(operator: &VerilogOp) -> &'static str {
    match operator {
        VerilogOp::Add => "+",
        VerilogOp::Sub => "-",
        VerilogOp::Mul => "*",
        VerilogOp::LogicalAnd => "&&",
        VerilogOp::LogicalOr => "||",
        VerilogOp::BitXor => "^",
        VerilogOp::BitAnd => "&",
        VerilogOp::BitOr => "|",
        VerilogOp::Shl => "<<",
        VerilogOp::Shr => ">>",
        VerilogOp::Eq => "==",
        VerilogOp::Lt => "<",
        VerilogOp::Le => "<=",
        VerilogOp::Ne => "!=",
        VerilogOp::Ge => ">=",
        VerilogOp::Gt => ">",
    }
}
