//! What a kernel's names stand for while it is lowered.

use evalexpr::{ContextWithMutableVariables, HashMapContext};

use super::nets::{NetId, Nets, Role};
use super::statement::Statement;
use super::term::Term;

pub(super) struct Kernel {
    pub nets: Nets,
    /// Loop variables in scope, with their present values.
    pub loops: Vec<(String, usize)>,
    /// Unconditional assignments that the lowering itself needs.
    pub preamble: Vec<Statement>,
}

impl Kernel {
    pub fn temporary(&mut self, value: Term, width: usize) -> NetId {
        let target = self.nets.add("term", width, Role::Wire);
        self.preamble.push(Statement::Assign { target, value });
        target
    }

    /// The name under which [`Nets`] knows a signal, with any array index worked out.
    pub fn kernel_name(&self, written: &str) -> Result<String, String> {
        let mut name: String = written.split_whitespace().collect::<String>().replace('.', "$");
        name = name.trim_start_matches("self$").trim_end_matches("$next").to_owned();
        while let Some((array, (index, rest))) = name.split_once('[').and_then(|(a, b)| Some((a, b.split_once(']')?))) {
            let mut variables = HashMapContext::new();
            for (variable, value) in &self.loops {
                variables.set_value(variable.clone(), (*value as i64).into()).map_err(|error| error.to_string())?;
            }
            let index = evalexpr::eval_int_with_context(index, &variables)
                .map_err(|_| format!("the index in `{written}` is not a constant"))?;
            name = self.nets.element(array, index) + rest;
        }
        Ok(name)
    }
}
