//! Kernel statements whose expressions are already Verilog text.

use super::nets::{NetId, Nets};

#[derive(Clone)]
pub(super) enum Statement {
    Assign {
        target: NetId,
        value: String,
    },
    If {
        test: String,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// The last arm is labelled `default`.
    Case {
        subject: String,
        arms: Vec<(String, Vec<Statement>)>,
    },
}

/// The statements that assign a net for which `keep` holds, with the branches that lead to them.
pub(super) fn project(block: &[Statement], keep: &dyn Fn(NetId) -> bool) -> Vec<Statement> {
    let one = |statement: &Statement| match statement {
        Statement::Assign { target, .. } => keep(*target).then(|| statement.clone()),
        Statement::If { test, then, otherwise } => {
            let (then, otherwise) = (project(then, keep), project(otherwise, keep));
            (!then.is_empty() || !otherwise.is_empty()).then(|| Statement::If { test: test.clone(), then, otherwise })
        }
        Statement::Case { subject, arms } => {
            let arms: Vec<_> = arms.iter().map(|(label, body)| (label.clone(), project(body, keep))).collect();
            arms.iter().any(|(_, body)| !body.is_empty()).then(|| Statement::Case { subject: subject.clone(), arms })
        }
    };
    block.iter().filter_map(one).collect()
}

/// Whether every path through `block` assigns something.
pub(super) fn always_assigns(block: &[Statement]) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Assign { .. } => true,
        Statement::If { then, otherwise, .. } => always_assigns(then) && always_assigns(otherwise),
        Statement::Case { arms, .. } => arms.iter().all(|(_, body)| always_assigns(body)),
    })
}

pub(super) fn assignments(block: &[Statement]) -> usize {
    let count = |statement: &Statement| match statement {
        Statement::Assign { .. } => 1,
        Statement::If { then, otherwise, .. } => assignments(then) + assignments(otherwise),
        Statement::Case { arms, .. } => arms.iter().map(|(_, body)| assignments(body)).sum(),
    };
    block.iter().map(count).sum()
}

/// One net's statements as a conditional expression, given the value they start from.
///
/// A net whose tests are constants needs one: an `always @*` that reads no signal never runs.
pub(super) fn as_expression(block: &[Statement], start: &str) -> String {
    block.iter().fold(start.to_owned(), |before, statement| match statement {
        Statement::Assign { value, .. } => value.clone(),
        Statement::If { test, then, otherwise } => {
            format!("({test}) ? ({}) : ({})", as_expression(then, &before), as_expression(otherwise, &before))
        }
        Statement::Case { subject, arms } => arms.iter().rev().fold(before.clone(), |rest, (label, body)| {
            let value = as_expression(body, &before);
            if label == "default" { value } else { format!("(({subject}) == {label}) ? ({value}) : ({rest})") }
        }),
    })
}

/// Appends `block` as procedural code, assigning with `operator`.
pub(super) fn print(out: &mut String, block: &[Statement], nets: &Nets, operator: &str, depth: usize) {
    let pad = "  ".repeat(depth);
    for statement in block {
        match statement {
            Statement::Assign { target, value } => {
                *out += &format!("{pad}{} {operator} {value};\n", nets.all[*target].name);
            }
            Statement::If { test, then, otherwise } => {
                *out += &format!("{pad}if ({test}) begin\n");
                print(out, then, nets, operator, depth + 1);
                let mut rest = otherwise;
                while let [Statement::If { test, then, otherwise }] = rest.as_slice() {
                    *out += &format!("{pad}end else if ({test}) begin\n");
                    print(out, then, nets, operator, depth + 1);
                    rest = otherwise;
                }
                if !rest.is_empty() {
                    *out += &format!("{pad}end else begin\n");
                    print(out, rest, nets, operator, depth + 1);
                }
                *out += &format!("{pad}end\n");
            }
            Statement::Case { subject, arms } => {
                *out += &format!("{pad}case ({subject})\n");
                for (label, body) in arms {
                    *out += &format!("{pad}  {label}: begin\n");
                    print(out, body, nets, operator, depth + 2);
                    *out += &format!("{pad}  end\n");
                }
                *out += &format!("{pad}endcase\n");
            }
        }
    }
}
