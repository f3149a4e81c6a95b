//! Lowers a rust-hdl kernel: unrolls loops, expands links and resolves names.

use crate::prelude::ast::{
    VerilogBlockOrConditional, VerilogConditional, VerilogExpression, VerilogLink, VerilogMatch, VerilogOpUnary,
    VerilogStatement,
};

use super::expression::Value;
use super::nets::{Nets, Role};
use super::scope::Kernel;
use super::statement::Statement;
use super::term::Term;
use crate::primitives::SECOND_WORD;

impl Kernel {
    pub fn lower(nets: Nets, code: &[VerilogStatement]) -> Result<(Nets, Vec<Statement>), String> {
        let mut kernel = Self { nets, loops: Vec::new(), preamble: Vec::new() };
        let body = kernel.block(code)?;
        kernel.preamble.extend(body);
        Ok((kernel.nets, kernel.preamble))
    }

    fn block(&mut self, code: &[VerilogStatement]) -> Result<Vec<Statement>, String> {
        let mut out = Vec::new();
        for statement in code {
            match statement {
                VerilogStatement::Assignment(VerilogExpression::Signal(target), value) => {
                    out.extend(self.assign(target, value)?);
                }
                VerilogStatement::Assignment(..) | VerilogStatement::SliceAssignment { .. } => {
                    return Err("only whole signals can be assigned".to_owned());
                }
                VerilogStatement::If(conditional) => out.extend(self.conditional(conditional)?),
                VerilogStatement::Match(cases) => out.push(self.cases(cases)?),
                VerilogStatement::Loop(repeat) => {
                    for index in repeat.from.as_usize()..repeat.to.as_usize() {
                        self.loops.push((repeat.index.clone(), index));
                        out.extend(self.block(&repeat.block)?);
                        self.loops.pop();
                    }
                }
                VerilogStatement::Link(links) => {
                    for link in links {
                        out.extend(self.link(link)?);
                    }
                }
                VerilogStatement::Macro(inner) => out.extend(self.block(inner)?),
                VerilogStatement::Comment(_) => {}
            }
        }
        Ok(out)
    }

    fn assign(&mut self, target: &str, value: &VerilogExpression) -> Result<Option<Statement>, String> {
        let name = self.kernel_name(target)?;
        let mut target = self.nets.find(&name)?;
        let net = self.nets.all[target].clone();
        if net.role == Role::Register && !net.written {
            // A register holds its value without being told to.
            if matches!(value, VerilogExpression::Signal(source) if self.nets.find(&self.kernel_name(source)?) == Ok(target))
            {
                return Ok(None);
            }
        } else if net.role != Role::Register && !net.is_combinational() {
            return Err(format!("`{name}` cannot be assigned"));
        }
        let value = self.term_of(value, net.width)?;
        if net.is_combinational() && self.nets.all[target].is_read() {
            let earlier = target;
            target = self.nets.supersede(&name, earlier);
            self.preamble.push(Statement::Assign { target, value: self.nets.read_whole(earlier) });
        }
        self.nets.all[target].written = true;
        Ok(Some(Statement::Assign { target, value }))
    }

    fn link(&mut self, link: &VerilogLink) -> Result<Vec<Statement>, String> {
        let (target, source, member) = match link {
            VerilogLink::Forward(ends) => (&ends.other_name, &ends.owner_name, &ends.my_name),
            VerilogLink::Backward(ends) => (&ends.owner_name, &ends.other_name, &ends.my_name),
            VerilogLink::Bidirectional(_) => return Err("tristate signals are not supported".to_owned()),
        };
        let (target, source) =
            (self.kernel_name(&format!("{target}{member}"))?, self.kernel_name(&format!("{source}{member}"))?);
        let words = self.nets.words_of(&target).len();
        if words != self.nets.words_of(&source).len() {
            return Err(format!("`{target}` and `{source}` differ in width"));
        }
        let mut out = Vec::new();
        for ending in &["", SECOND_WORD][..words] {
            out.extend(
                self.assign(&format!("{target}{ending}"), &VerilogExpression::Signal(format!("{source}{ending}")))?,
            );
        }
        Ok(out)
    }

    /// The value of a test that is a one-bit constant, or its inverse.
    fn fixed(&self, test: &VerilogExpression) -> Option<bool> {
        match test {
            VerilogExpression::Unary(VerilogOpUnary::Not, inner) => self.fixed(inner).map(|value| !value),
            VerilogExpression::Signal(name) => match &self.nets.all[self.nets.find(name).ok()?].role {
                Role::Constant(digits) => Some(digits.ends_with('1')),
                _ => None,
            },
            _ => None,
        }
    }

    fn conditional(&mut self, conditional: &VerilogConditional) -> Result<Vec<Statement>, String> {
        let otherwise = match &conditional.otherwise {
            VerilogBlockOrConditional::Block(block) => block.as_slice(),
            VerilogBlockOrConditional::Conditional(next) => std::slice::from_ref(next.as_ref()),
            VerilogBlockOrConditional::None => &[],
        };
        let test = match self.fixed(&conditional.test) {
            Some(value) => Term::Literal { value: value.into(), width: 1 },
            None => self.term_of(&conditional.test, 1)?,
        };
        // A test on a constant or a loop index picks its branch now: the other may name a signal that is not there.
        match test {
            Term::Literal { value: 1, .. } => self.block(&conditional.then),
            Term::Literal { .. } => self.block(otherwise),
            _ => Ok(vec![Statement::If {
                test,
                then: self.block(&conditional.then)?,
                otherwise: self.block(otherwise)?,
            }]),
        }
    }

    fn cases(&mut self, cases: &VerilogMatch) -> Result<Statement, String> {
        let subject = self.evaluate(&cases.test)?;
        let width = subject.width().ok_or("a match needs a signal to match on")?;
        let subject = self.sized(subject, width)?;
        let mut arms = Vec::new();
        for (at, case) in cases.cases.iter().enumerate() {
            // Rust checked that the match is exhaustive, so its last arm takes whatever is left.
            let label = if at + 1 == cases.cases.len() { None } else { Some(self.label(&case.condition, width)?) };
            arms.push((label, self.block(&case.block)?));
        }
        Ok(Statement::Case { subject, arms })
    }

    fn label(&mut self, pattern: &str, width: usize) -> Result<Term, String> {
        let digits = pattern.replace('_', "");
        let number = match digits.split_at_checked(2) {
            Some(("0x", hex)) => u128::from_str_radix(hex, 16).ok(),
            Some(("0b", binary)) => u128::from_str_radix(binary, 2).ok(),
            _ => digits.parse().ok().or(digits.parse::<bool>().ok().map(u128::from)),
        };
        match number {
            Some(number) => self.sized(Value::Integer(number), width),
            None => self.term_of(&VerilogExpression::Signal(pattern.to_owned()), width),
        }
    }
}
